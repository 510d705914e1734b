from functools import partial
from pathlib import Path

import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.moderator import Answer
from disputatio.core.runs import begin
from tests.support import inferences
from tests.support.inferences import hypotheses, review
from tests.support.product import assert_resumes_at_every_cut, events_of, play
from tests.support.server import Status

ERRORS = "SELECT count(*) FROM lines WHERE text LIKE '%ERROR%'"  # 2
BROKEN = "SELECT count(*) FROM nowhere"
experiment = partial(inferences.experiment, exact=True)  # these tests count the lines of a tiny log


@pytest.fixture
def small(server, project):
    (project / "app.log").write_text("ok\nERROR disk full\nERROR disk full\n")
    server.script(
        {
            "infer/hypotheses-r1": hypotheses("The disk is full.", "The network is down."),
            "infer/hypotheses-*": hypotheses("The quota is spent.", "The clock is wrong."),
            "infer/experiment-*": experiment(ERRORS, H1="> 0", H2="== 0"),
            "infer/review-*": review(),
        }
    )
    return ["infer", "Saving fails", "--corpus", "app.log", "--json"]


def statuses(result):
    return [entry["status"] for entry in result["ledger"]]


def text_of(server, role, index=0):
    return [request.text for request in server.requests if request.role == f"infer/{role}"][index]


def test_it_finds_the_planted_cause_in_a_log_too_long_to_show(server, project, cli):
    done = cli(*inferences.arrange(server, project, lines=100_000), "--json")
    result, details = done.json, done.json["details"]
    assert (done.code, result["outcome"], details["cause"]) == (0, "cause_found", inferences.CAUSE)
    assert statuses(result) == ["eliminated", "supported", "eliminated"]
    strays = sum(number % 10 != 7 for number in range(0, 100_000, 1009))
    assert details["experiments"][1]["value"] == pytest.approx(2_500 / (2_500 + strays))
    assert [(request.role, request.api, bool(request.tools)) for request in server.requests] == [
        ("infer/hypotheses-r1", "openai", True),
        ("infer/experiment-r1", "anthropic", True),
        ("infer/experiment-r2", "anthropic", True),
        ("infer/review-r2", "openai", True),
    ]
    assert max(len(request.text) for request in server.requests) < 14_000
    report = Path(result["report"]).read_text()
    for part in (details["fix"], details["prevention"], *(one["measure"]["code"] for one in details["experiments"])):
        assert part in report
    [memory] = events_of(result)[-1]["outcome"]["memories"]
    assert (memory["topic"], memory["sides"][0]["statement"]) == (inferences.PROBLEM, inferences.CAUSE)


@pytest.mark.slow
def test_new_rivals_follow_the_last_elimination_and_it_resumes_at_every_cut(server, small, cli):
    server.script(
        {
            "infer/experiment-r1": experiment(ERRORS, "@first", H1="> 5", H2="== 0"),
            "infer/experiment-r2": experiment(ERRORS, H1="> 0", H4="== 0"),
            "infer/experiment-r3": experiment(ERRORS, H3="> 0"),
            "infer/experiment-r4": experiment(ERRORS, H3="== 2", H5="< 2"),
            "infer/review-r3": review(False, "@doubt", rivals=[{"text": "The inodes are gone."}]),
        }
    )
    result = cli(*small).json
    assert (result["outcome"], result["rounds"], result["details"]["cause_id"]) == ("cause_found", 4, "H3")
    assert statuses(result) == ["eliminated", "eliminated", "supported", "eliminated", "eliminated"]
    assert "infer/review-r2" not in server.roles()  # H3 was the last one left, but had passed no test
    assert "@first" in text_of(server, "hypotheses-r2")
    assert "@doubt" in text_of(server, "experiment-r4")
    assert_resumes_at_every_cut(server, result)


def test_a_handed_back_measure_cannot_move_the_registered_expectations(server, small, cli):
    designs = [experiment(BROKEN, H1="> 0", H2="== 0"), experiment(ERRORS, H1="== 0", H2="> 0")]
    server.script({"infer/experiment-r1": designs})
    result = cli(*small).json
    assert result["details"]["cause"] == "The disk is full."
    assert BROKEN in text_of(server, "experiment-r1", 1)
    events = events_of(result)
    registered = [event["seq"] for event in events if event.get("move") == "put to a test"]
    assert max(registered) < min(event["seq"] for event in events if "/measures-" in event.get("key", ""))


def test_a_constant_decides_nothing_and_the_cap_is_inconclusive(server, small, cli):
    server.script({"infer/experiment-r1": experiment("SELECT 1", H1="> 0", H2="== 0")})
    done = cli(*small, "--max-rounds", "1")
    assert (done.code, done.json["outcome"], done.json["details"]["cause"]) == (1, "inconclusive", None)
    assert statuses(done.json) == ["open", "open"]
    assert done.json["details"]["experiments"][0]["status"] == "unverified"


def test_headless_defers_what_a_person_must_run(server, small, cli):
    server.script(
        {"infer/experiment-r1": experiment(None, "Run df and enter the free share.", H1="< 0.01", H2="> 0.1")}
    )
    done = cli(*small)
    assert (done.code, done.json["outcome"], done.json["rounds"]) == (1, "inconclusive", 1)
    assert statuses(done.json) == ["open", "open"]
    assert "Only deferred tests remain" in done.json["headline"]
    assert "Tests left for you to run\n\n> Run df" in Path(done.json["report"]).read_text()


def test_with_no_data_the_moderator_runs_it_and_the_result_is_marked_as_theirs(server, small, cli):
    waiting = cli("infer", "Saving fails", "--mode", "deadlock", "--json")
    assert (waiting.code, server.requests[-1].tools) == (3, [])
    assert cli("resume", "last", "--answer", "result", "--note", "many").code == 2
    result = cli("resume", "last", "--answer", "result", "--note", "7", "--json").json
    assert (result["outcome"], result["details"]["experiments"][0]["by"]) == ("cause_found", "moderator")
    assert "7 (entered by the moderator)" in text_of(server, "review-r1")
    assert "moderator entered" in result["headline"]


async def test_the_moderator_may_add_context_when_all_are_eliminated(server, small):
    server.script(
        {
            "infer/experiment-r1": experiment(ERRORS, H1="> 5", H2="== 0"),
            "infer/experiment-r2": experiment(None, H3="> 5", H4="== 0"),
        }
    )
    session = begin.start(RunRequest("infer", {"problem": "Saving fails", "corpus": ["app.log"]}))
    view = await play(session, [Answer(key="context", text="@context"), "stop"])
    assert "@context" in text_of(server, "hypotheses-r2")
    assert (view.status, view.details["cause"]) == ("stopped", None)
    assert "no cause is established)\n\n- H3 (open)" in session.folder.report.read_text()


@pytest.mark.parametrize("log_option", ["--corpus", "--file"])
def test_a_log_is_measured_however_it_is_named_and_notes_beside_a_corpus_are_not(
    server, small, project, cli, log_option
):
    (project / "notes.md").write_text("We saw an ERROR at noon.")
    result = cli("infer", "Saving fails", log_option, "app.log", "--file", "notes.md", "--json").json
    assert result["details"]["experiments"][0]["value"] == (2 if log_option == "--corpus" else 3)
    assert all("at noon" in request.text for request in server.requests)


def test_without_b_it_goes_on_degraded_unless_both_are_required(server, small, cli):
    server.script({"infer/hypotheses-r1": lambda r: Status(403) if r.api == "openai" else hypotheses("Disk.", "Net.")})
    done = cli(*small)
    assert (done.code, done.json["degraded"]) == (0, True)
    assert cli(*small, "--require-both").code == 4


@pytest.mark.parametrize("arguments", [[" "], ["It fails", "--corpus", "missing"], ["It fails", "--file", "missing"]])
def test_bad_orders_exit_2_before_any_call(server, cli, arguments):
    assert (cli("infer", *arguments).code, server.requests) == (2, [])
