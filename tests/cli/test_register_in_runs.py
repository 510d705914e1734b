import subprocess
import sys
from pathlib import Path

import pytest

from disputatio.core.claims import Register
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError
from disputatio.core.runs import begin, register
from tests.support import debates
from tests.support.product import assert_resumes_at_every_cut, play

HIGH = {"scope": 0.8, "reversibility": 0.2, "stakes": 0.8}
CRITICAL = {"scope": 1, "reversibility": 0, "stakes": 1}
DISPUTE = ("--max-rounds", 1, "--json")


def clash(topic="orders database", **impact):
    for name in ("Postgres", "SQLite"):
        Register().add(f"The {topic} is {name}", topic=topic, value=name, **impact)


@pytest.fixture
def debate(server, project):
    return debates.arrange(server, project)


@pytest.fixture
def deadlock(server, project):
    return debates.arrange(server, project, debates.DEADLOCK)


def test_a_run_with_no_register_loads_none_and_makes_none(debate, server):
    code = (
        "import sys; from disputatio.cli.main import run; code = run(sys.argv[1:])\n"
        "print(code == 0, *sorted(name.rpartition('.')[2] for name in sys.modules if '.core.claims.' in name))"
    )
    seats = ("--a", "ollama:a", "--b", "ollama:b")
    done = subprocess.run([sys.executable, "-c", code, *debate, *seats, "--recall"], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "True location lookup"
    assert not Register().path.exists()


def test_an_open_objection_is_remembered_once_as_a_contradiction(cli, deadlock):
    done = cli(*deadlock, "--remember", *DISPUTE)
    assert done.json["details"]["remembered"] == {"claims": ["C1", "C2"], "contradictions": ["X1"]}
    assert "Filed in the register: 2 claims (C1, C2) and 1 contradiction (X1)." in done.err
    assert cli("resume", "last", "--remember", "--json").code == 1
    assert register.remember(Store.of().find("last")).startswith("Already in the register")
    (record,) = Register().contradictions()
    assert [claim.statement for claim in record.claims] == ["The index build blocks writes.", "Why I rebut O1."]
    assert (record.status, record.recurrence_count) == ("active", 0)
    assert record.claims[0].source == f"debate {done.json['run']}, critic"


def test_a_finished_run_can_be_remembered_later(cli, deadlock, server):
    cli(*deadlock, *DISPUTE)
    assert not Register().path.exists()
    assert "X1" in cli("resume", "last", "--remember").out
    assert (len(Register().claims()), len(server.requests)) == (2, 2)


def test_only_a_result_is_remembered(cli, debate):
    assert cli(*debate, "--remember", "--max-calls", 1).code == 3
    with pytest.raises(InputError, match="no outcome"):
        register.remember(Store.of().find("last"))
    assert "nothing to remember" in cli("resume", "last", "--answer", "continue").err
    assert not Register().path.exists()


def test_a_filing_that_fails_keeps_the_result_and_is_tried_again(cli, deadlock):
    cli(*deadlock, *DISPUTE)
    Register().path.write_text("not a database " * 100)
    result = cli("resume", "last", "--remember", "--json").json
    assert (result["outcome"], "not filed" in result["warnings"][0]) == ("dispute_remains", True)
    assert "not filed" in Path(result["report"]).read_text()
    Register().path.unlink()
    assert cli("resume", "last", "--json").json["details"]["remembered"]["contradictions"] == ["X1"]


def test_recall_shows_related_entries_only_when_asked(cli, debate, server):
    clash()
    Register().add("An index build on a live table takes an hour")
    Register().add("Lunch is at noon, at the long table")
    cli(*debate)
    assert not any("Postgres" in request.text for request in server.requests)
    assert "Postgres" in cli(*debate, "--recall", "--dry-run", "--json").json["sections"]["recalled"]
    assert cli(*debate, "--recall", "--json").json["details"]["recalled"] == ["X1", "C3"]
    shown = server.wait_for("debate/critic-r1", 2).text
    assert ("Postgres" in shown, "takes an hour" in shown, "Lunch" in shown) == (True, True, False)


def test_a_resume_sees_what_was_recalled_at_the_start(cli, deadlock, server):
    clash()
    cli(*deadlock, "--recall", "--max-calls", 0, *DISPUTE)
    Register().add("The orders table has a new index")
    assert cli("resume", "last", "--max-calls", 99, "--json").json["details"]["recalled"] == ["X1"]
    assert not any("a new index" in request.text for request in server.requests)


@pytest.mark.slow
def test_a_crash_at_any_point_files_the_result_once(cli, deadlock, server):
    result = cli(*deadlock, "--remember", *DISPUTE).json
    assert_resumes_at_every_cut(server, result)
    assert len(Register().claims()) == 2


def test_a_high_contradiction_pauses_only_a_run_that_draws_on_it(cli, debate, server):
    clash("lunch menu", **HIGH)
    assert cli(*debate, "--recall").code == 0
    clash(**HIGH)
    assert cli(*debate).code == 0
    calls = len(server.requests)
    paused = cli(*debate, "--recall", "--json")
    assert (paused.code, len(server.requests)) == (3, calls)
    assert "X2 on 'orders database' is high" in paused.json["question"]["text"]
    assert cli("resume", "last").code == 3
    assert cli("resume", "last", "--answer", "continue").code == 0
    assert "X2  active, high" in server.requests[calls].text


def test_a_run_paused_for_a_high_one_sees_how_it_was_resolved(cli, debate, server):
    clash(**HIGH)
    cli(*debate, "--recall")
    Register().resolve("X1", keep="C1")
    assert cli("resume", "last").code == 0
    assert "Resolved by a person, who kept C1" in server.requests[0].text


def test_a_critical_contradiction_stops_any_run_until_a_person_resolves_it(cli, debate, server):
    clash("lunch menu", **CRITICAL)
    stopped = cli(*debate, "--json")
    assert (stopped.code, stopped.json["status"]) == (3, "waiting")
    assert "X1 on 'lunch menu' is critical" in stopped.err
    assert "disputatio claims resolve X1 --keep" in stopped.err
    assert [cli("resume", "last", *more).code for more in ((), ("--answer", "continue"))] == [3, 3]
    assert server.requests == []
    Register().resolve("X1", keep="C1")
    assert cli("resume", "last", "--answer", "continue").code == 0


def test_one_that_comes_up_during_a_run_stops_it_before_the_next_call(cli, debate, server):
    def critic(request):
        clash(**CRITICAL)
        return debates.AGREEMENT["debate/critic-r1"]

    server.script({"debate/critic-r1": critic})
    assert (cli(*debate).code, server.roles()) == (3, ["debate/critic-r1"])
    Register().resolve("X1", synthesis="Both")
    assert (cli("resume", "last").code, len(server.requests)) == (0, 3)


def test_an_answer_is_kept_when_a_critical_one_stops_the_run(cli, deadlock, server):
    cli(*deadlock, "--mode", "deadlock")
    clash(**CRITICAL)
    calls = len(server.requests)
    stopped = cli("resume", "last", "--answer", "uphold", "--json")
    assert ("X1" in stopped.json["question"]["text"], len(server.requests)) == (True, calls)
    Register().resolve("X1", keep="C1")
    assert cli("resume", "last", "--json").json["ledger"][0]["status"] == "resolved"


async def test_a_moderator_is_asked_once_for_calls_that_start_together(debate, server):
    def resolve(question):
        Register().resolve("X1", keep="C1")
        return "continue"

    def arise(event):
        if event.type == "phase_started":
            clash(**CRITICAL)

    server.script({"debate/critic-r1": debates.agrees()})
    session = begin.start(
        RunRequest("debate", {"paths": ["plan.md"], "b": [server.party(model=name) for name in "xy"]})
    )
    view = await play(session, ["continue", resolve], arise)
    assert (view.outcome.name, len(view.decisions)) == ("agreement", 2)
