from collections import Counter

import pytest

from tests.support import debates, lifts
from tests.support.lifts import EVERY_TURN, report, script_lift
from tests.support.product import assert_resumes_at_every_cut, events_of, fork
from tests.support.server import Held

ONE_IN_EACH_PHASE = {
    "contract": lifts.contract(),
    "solver-b": lifts.solution(lifts.BUY),
    "mapper": EVERY_TURN["mapper"],
    "arbiter-d3": EVERY_TURN["arbiter-d3"],
    "repair-b": lifts.steelman(),
    "audit-r2": lifts.audit(),
}


@pytest.mark.slow
def test_a_resume_at_every_cut_of_a_short_lift(server, lift):
    assert_resumes_at_every_cut(server, lift({"mapper": lifts.mapping()}).json)


@pytest.mark.slow
def test_a_resume_at_cuts_after_the_mapping(server, lift):
    result = lift(EVERY_TURN).json
    [mapped] = [e["seq"] for e in events_of(result) if e["type"] == "replied" and e["role"] == "mapper"]
    assert result["outcome"] == "lifted"
    assert_resumes_at_every_cut(server, result, first=mapped)


def test_a_resume_around_a_measure_reaches_the_same_number(server, cli, project):
    result = cli(*lifts.arrange(server, project), "--json").json
    [measured] = [e["seq"] for e in events_of(result) if e["type"] == "recorded" and "/measure" in e["key"]]
    assert_resumes_at_every_cut(server, result, first=measured - 1, every=1000)
    assert_resumes_at_every_cut(server, result, first=measured, every=1000)


def test_killed_in_a_phase_it_repeats_no_finished_call(server, cli, project):
    arguments = [*lifts.arrange(server, project), "--a", server.party(model="m1"), "--b", server.party(model="m2")]
    killed_in = list(ONE_IN_EACH_PHASE)
    server.script({f"lift/{role}": [Held(reply := ONE_IN_EACH_PHASE[role]), reply] for role in killed_in})
    for role in killed_in:
        with fork(*arguments) as process:
            try:
                server.wait_for(f"lift/{role}", timeout=60)
            finally:
                process.kill()
        assert cli("runs", "--json").json[0]["status"] == "interrupted"
        arguments = ["resume", "last"]

    result = cli("resume", "last", "--json").json
    assert result["outcome"] == "lifted"
    assert [entry["status"] for entry in result["ledger"]] == ["lifted", "dissolved", "settled", "deferred", "minor"]
    finished = Counter(event["role"] for event in events_of(result) if event["type"] == "turn_finished")
    assert (len(finished), set(finished.values())) == (17, {1})
    assert all(server.roles().count(f"lift/{role}") == 2 for role in killed_in)


def test_a_resume_does_not_need_the_named_file(server, cli, lift, project):
    (project / "notes.md").write_text("We bill monthly.")
    assert lift(None, "--file", "notes.md", "--max-calls", 1).code == 3
    (project / "notes.md").unlink()
    assert cli("resume", "last", "--answer", "continue", "--json").json["outcome"] == "lifted"
    assert "We bill monthly." in server.wait_for("lift/mapper").text


@pytest.mark.slow
def test_a_deadlock_is_lifted_and_both_sides_get_the_result_as_a_note(server, cli, project):
    script_lift(server)
    assert cli(*debates.arrange(server, project, debates.DEADLOCK), "--mode", "deadlock").code == 3
    result = cli("resume", "last", "--answer", "lift", "--json").json
    assert (result["method"], result["outcome"]) == ("debate", "agreement")
    assert ([entry["id"] for entry in result["ledger"]], result["rounds"]) == (["O1"], 3)
    assert "key" not in result["details"]

    asked = server.wait_for("lift/contract").text
    assert all(words in asked for words in ("The index build blocks writes.", "Why I rebut O1.", "Drop the old table"))
    assert "Drop the old table" in server.wait_for("lift/solver-b").text
    note = server.wait_for("debate/critic-r3").text
    assert lifts.attempt()["mechanism"] in note
    assert lifts.attempt()["for_this_case"] in note
    assert "The lift" in report(result)

    [answered] = [e["seq"] for e in events_of(result) if e["type"] == "answered" and e["answer"]["key"] == "lift"]
    assert_resumes_at_every_cut(server, result, first=answered, every=7)
