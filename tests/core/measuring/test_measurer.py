import asyncio
import hashlib
from pathlib import Path

import pytest

from disputatio.core.base import places
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.moderator import Answer
from disputatio.core.errors import InputError
from disputatio.core.runs.begin import start
from tests.support.product import assert_resumes_at_every_cut, cli, play
from tests.support.server import Status, UseTools


def sql(code):
    return {"language": "sql", "code": code}


COUNT = sql("SELECT count(*) FROM records")
BROKEN = sql("SELECT avg(wingspan) FROM records")


def survey(answers=None, **values):
    session = start(RunRequest("survey", {"corpus": ["birds.csv"], "sampling": "census"} | values))
    view = asyncio.run(play(session, answers))
    return cli("show", view.id, "--json").json


def changing(change, reply):
    def answer(request):
        change()
        return reply

    return answer


def add_a_bird():
    Path("birds.csv").write_text(Path("birds.csv").read_text() + "owl,300\n")


def test_a_role_explores_and_code_states_what_was_found(server):
    reply = {"measures": {"P1": COUNT, "P2": None}, "examples": ["kind=crow, mass=500", "kind=crow, mass=10"]}
    server.script({"survey/*": [UseTools(("measure", sql("SELECT sum(mass) FROM records"))), reply]})
    result = survey()
    assert result["details"]["r1"] == {"P1": "3", "examples": [True, False]}
    assert "Table records: 3 rows" in server.requests[0].text
    assert "522" in server.requests[1].text
    journal = Path(result["dir"], "events.jsonl").read_text()
    assert hashlib.sha256(Path("birds.csv").read_bytes()).hexdigest() in journal
    assert COUNT["code"] in cli("show", result["run"]).out
    assert list((places.cache_dir() / "snapshots").iterdir()) == []


def test_only_failed_measures_are_taken_again_and_twice_at_most(server):
    first = {"measures": {"P1": COUNT, "P2": BROKEN, "P3": sql("SELECT 0.9"), "P4": BROKEN}}
    second = {"measures": {"P1": sql("SELECT max(mass) FROM records"), "P2": COUNT, "P4": None, "P9": COUNT}}
    server.script({"survey/*": [first, second, {"measures": {"P3": sql("SELECT NULL + max(mass) FROM records")}}]})
    found = survey()["details"]["r1"]
    assert found == {"P1": "3", "P2": "3", "P3": "unverified: The measure came to NULL, which is not a finite number."}
    assert server.roles() == ["survey/surveyor-r1"] * 3
    assert ["wingspan" in request.text for request in server.requests] == [False, True, False]
    assert "reads nothing" in server.requests[2].text


@pytest.mark.slow
def test_a_resume_from_any_point_reaches_the_same_numbers(server):
    server.script({"survey/*": lambda asked: {"measures": {"P1": COUNT if "wingspan" in asked.text else BROKEN}}})
    result = survey()
    assert result["details"]["r1"] == {"P1": "3"}
    assert_resumes_at_every_cut(server, result, every=2)


def test_finished_steps_need_no_files(server):
    server.script({"survey/*": {"measures": {"P1": COUNT}, "by_hand": "Weigh the owl."}})
    waiting = survey(mode="interactive")
    Path("birds.csv").unlink()
    assert cli("resume", waiting["run"], "--answer", "result", "--note", "heavy").code == 2
    result = cli("resume", waiting["run"], "--answer", "result", "--note", "300", "--json").json
    assert result["details"]["r1"] == {"P1": "3", "hand": "300 (entered by the moderator)"}


@pytest.mark.parametrize(
    ("answers", "shown"),
    [(None, "deferred"), (["defer"], "deferred"), ([Answer(key="result", text="0")], "0 (entered by the moderator)")],
)
def test_a_person_runs_an_experiment_or_defers_it(server, answers, shown):
    server.script({"survey/*": {"measures": {}, "by_hand": "Count the eggs."}})
    assert survey(answers)["details"]["r1"] == {"hand": shown}


def test_a_round_sees_one_snapshot_and_the_next_sees_the_change(server):
    reply = {"measures": {"P1": COUNT}}
    server.script({"survey/*": reply, "survey/surveyor-r1": changing(add_a_bird, reply)})
    result = survey(max_rounds=3)
    assert [result["details"][f"r{number}"]["P1"] for number in (1, 2, 3)] == ["3", "4", "4"]
    assert result["warnings"] == ["The corpus changed between rounds and was loaded again: birds.csv."]
    assert result["warnings"][0] in cli("show", result["run"]).out


def test_files_that_vanish_leave_the_snapshot_in_use(server):
    server.script({"survey/*": changing(lambda: Path("birds.csv").unlink(True), {"measures": {"P1": COUNT}})})
    result = survey(max_rounds=2)
    assert result["details"]["r2"] == {"P1": "3"}
    assert "earlier snapshot stays" in result["warnings"][0]


def test_a_resume_says_when_the_files_are_gone_or_changed(server):
    server.script({"survey/*": [Status(400), {"measures": {"P1": COUNT}}]})
    run = survey()["run"]
    Path("birds.csv").rename("moved.csv")
    failed = cli("resume", run, "--json").json
    assert (failed["outcome"], "birds.csv" in failed["error"]["message"]) == (None, True)
    Path("moved.csv").rename("birds.csv")
    add_a_bird()
    result = cli("resume", run, "--json").json
    assert (result["details"]["r1"], len(server.requests)) == ({"P1": "4"}, 2)
    assert "changed while the run was stopped" in result["warnings"][0]


def test_bad_data_is_refused_before_any_call(server):
    Path("empty.csv").touch()
    for name in ("absent.csv", "empty.csv"):
        with pytest.raises(InputError, match=name):
            survey(corpus=[name], file=["birds.csv"])
    Path("birds.csv").write_text("kind;mass\nswan;9,500\n")
    refused = survey()
    assert (refused["exit_code"], "--decimal" in refused["error"]["message"], server.requests) == (2, True, [])
    server.script({"survey/*": {"measures": {"P1": sql("SELECT max(mass) FROM records")}}})
    assert survey(decimal="comma")["details"]["r1"] == {"P1": "9.5"}


def test_named_files_can_be_measured(server):
    Path("app.log").write_text("ok\nERROR a\nERROR b\n")
    server.script({"survey/*": {"measures": {"P1": sql("SELECT count(*) FROM lines WHERE text LIKE 'ERROR%'")}}})
    assert survey(corpus=[], file=["app.log"])["details"]["r1"] == {"P1": "2"}


def test_with_no_corpus_nothing_is_verified_or_handed_back(server):
    server.script({"survey/*": {"measures": {"P1": COUNT}, "examples": ["wren"]}})
    assert survey(corpus=[])["details"]["r1"] == {
        "P1": "unverified: There is no corpus to measure.",
        "examples": [None],
    }
    assert [request.tools for request in server.requests] == [[]]
