"""`ask`, `runs --search`, `compare` and `adopt`."""

import json
import os
import shlex
from pathlib import Path

import pytest

from tests.support import debates
from tests.support.server import Status

ANSWERS = {"debate/followup": lambda request: {"answer": f"So says {request.model}."}}


def without_followups(result):
    return result | {"usage": None, "details": {k: v for k, v in result["details"].items() if k != "followups"}}


def test_a_followup_is_kept_and_changes_neither_the_outcome_nor_the_record(server, cli, project):
    seats = ("--a", "anthropic:lead", "--b", "openai:critic")
    result = cli(*debates.arrange_binding(server, project), *seats, "--max-calls", 3, "--json").json
    server.script(ANSWERS)
    assert cli("ask", "last", "Why is O1 critical?").out == "So says critic.\n"
    assert cli("ask", "last", "And you?", "--seat", "a", "--json").json["answer"] == "So says lead."
    prompt = server.requests[-1].text
    assert all(
        words in prompt for words in ("Copy the orders", "no way back", "Why is O1", "So says critic", "And you?")
    )
    after = cli("show", "last", "--json").json
    assert [(one["seat"], one["question"]) for one in after["details"]["followups"]] == [
        ("b", "Why is O1 critical?"),
        ("a", "And you?"),
    ]
    assert without_followups(after) == without_followups(result)
    assert (after["usage"]["calls"], "So says lead." in cli("show", "last").out) == (5, True)
    assert cli("verify", result["details"]["record"]).code == 0


@pytest.mark.parametrize("reply", [{"answer": "Because."}, Status(401), "No JSON."])
def test_a_waiting_run_still_waits_after_a_followup_however_that_ends(server, cli, project, reply):
    waiting = cli(*debates.arrange(server, project, debates.DEADLOCK), "--mode", "deadlock", "--json").json
    server.script({"debate/followup": reply})
    asked = cli("ask", "last", "Why?", "--json")
    assert (asked.code, asked.json["answer"]) == {dict: (0, "Because."), Status: (4, None), str: (5, None)}[type(reply)]
    assert without_followups(cli("show", "last", "--json").json) == without_followups(waiting)
    assert cli("resume", "last", "--answer", "dismiss", "--json").json["outcome"] == "agreement"


def test_only_a_seat_with_a_model_can_be_asked(server, cli, project):
    cli(*debates.arrange(server, project), "--a", "you")
    assert [cli("ask", "last", *more).code for more in (["Why?", "--seat", "a"], ["Why?", "--seat", "c"], [" "])] == [
        2
    ] * 3


def test_a_search_looks_in_titles_ledgers_and_reports(server, cli, project):
    def found(words):
        return [result["run"] for result in cli("runs", "--search", words, "--json").json]

    first = cli(*debates.arrange(server, project), "--json").json
    odd = debates.point("Größe of <b> in snake_case & *stars*")
    server.script({"debate/critic-r1": debates.critic(odd), "debate/lead-r1": debates.lead(O1="rebut")})
    second = cli("debate", "plan.md", "--max-rounds", 1, "--json").json
    assert found("PLAN.md") == [second["run"], first["run"]]
    assert found("index blocks") == found("for a week") == found(first["run"][-4:]) == [first["run"]]
    assert found("GRÖSSE") == found("<b> snake_case") == found("*stars* &") == [second["run"]]
    assert found("index snake_case") == found("projects") == []
    for name in ("report.md", "state.md", "summary.json"):
        Path(first["dir"], name).unlink()
    assert found("index blocks") == [first["run"]]


def test_compare_pairs_the_findings_of_a_fork_and_its_source(server, cli, project):
    first = cli(*debates.arrange(server, project), "--json").json["run"]
    points = debates.point("It locks the table.", quote="on the live table"), debates.point("No owner is named.")
    server.script({"debate/critic-r1": debates.critic(*points), "debate/lead-r1": debates.rule_all("rebut")})
    cli("fork", first, "--at", "critic-r1", "--max-rounds", 1)
    compared = cli("compare", first[-4:], "last", "--json").json
    assert [run["outcome"] for run in compared["runs"]] == ["agreement", "dispute_remains"]
    assert [(pair["first"]["id"], pair["second"]["id"]) for pair in compared["both"]] == [("O2", "O1")]
    assert [[one["id"] for one in compared[only]] for only in ("only_first", "only_second")] == [["O1"], ["O2"]]
    assert all(words in cli("compare", first, "last").out for words in ("No owner is named.", "3 calls", first))


def test_a_summary_of_another_version_is_worked_out_again(server, cli, project):
    result = cli(*debates.arrange(server, project), "--json").json
    path = Path(result["dir"], "summary.json")
    summary = json.loads(path.read_text())
    path.write_text(json.dumps({"journal": summary["journal"], "result": {"run": "stale"}}))
    assert (cli("runs", "--json").json, json.loads(path.read_text())) == ([result], summary)


def test_a_moved_project_is_told_how_to_adopt_its_runs_and_its_register(server, cli, project):
    (project / ".git").mkdir()
    (project / "docs").mkdir()
    os.chdir(project / "docs")
    run = cli(*debates.arrange(server, Path.cwd()), "--write", "--max-calls", 1, "--json").json["run"]
    cli("claims", "add", "The port is 443.", "--topic", "port", "--value", "443")
    claims = cli("claims", "list", "--json").json
    moved = project.rename(project.with_name("new name"))
    os.chdir(moved)
    lost = cli("resume", run, "--answer", "continue")
    assert (lost.code, "disputatio adopt" in cli("runs").err) == (2, True)
    assert cli(*shlex.split(lost.err.rpartition("run: disputatio ")[2])).code == 0
    assert cli("resume", run, "--answer", "continue").code == 0
    assert "for a week" in (moved / "docs/plan.md").read_text()
    assert cli("claims", "list", "--json").json == claims
    assert cli("adopt", project).code == 2
