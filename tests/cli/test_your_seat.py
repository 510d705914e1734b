"""The party `you`."""

import json

import pytest
from jsonschema import Draft202012Validator

import disputatio
from tests.support import debates
from tests.support.kills import SCENARIOS
from tests.support.product import events_of
from tests.support.workers import work_in_process

DEFENCE = debates.AGREEMENT["debate/lead-r1"]


@pytest.fixture
def waiting(server, cli, project, monkeypatch):
    """A debate in which it is your turn as the lead, with only the critic's key set."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = cli(*debates.arrange(server, project), "--a", "you", "--json")
    assert (done.code, "--reply" in done.err) == (3, True)
    return done.json


def test_you_defend_a_plan_at_no_cost(waiting, server, cli, project):
    question = waiting["question"]
    assert (question["role"], "There is no way back" in question["prompt"]) == ("lead-r1", True)
    Draft202012Validator.check_schema(question["schema"])
    Draft202012Validator(question["schema"]).validate(DEFENCE)
    (project / "reply.json").write_text(json.dumps(DEFENCE), "utf-16")
    result = cli("resume", "last", "--reply", "reply.json", "--json").json
    assert (result["outcome"], result["seats"]["a"], result["degraded"]) == ("agreement", "you", False)
    assert (result["usage"]["calls"], server.roles()) == (2, ["debate/critic-r1", "debate/critic-r2"])
    assert "Keep the old table for a week" in server.requests[-1].text
    assert "Lead: you" in cli("show", "last").out.replace("*", "")
    assert cli("fork", "last", "--at", "lead-r1", "--json").json["question"]["role"] == "lead-r1"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (json.dumps(debates.lead(O1="concede")), "leaves out O2"),
        (json.dumps(debates.lead(O1="ignore", O2="rebut")), "ruling"),
        ("{}", "no JSON object with the fields"),
        ("[]", "one JSON object"),
        ("{", "not valid JSON"),
    ],
)
def test_a_reply_that_breaks_the_rules_changes_nothing(waiting, cli, reply, cause):
    events = events_of(waiting)
    done = cli("resume", "last", "--reply", "-", stdin=reply)
    assert (done.code, cause in done.err) == (2, True), done.err
    assert events_of(waiting) == events
    assert cli("resume", "last", "--reply", "-", stdin=json.dumps(DEFENCE)).code == 0


def test_a_reply_that_was_given_before_a_crash_is_not_asked_for_again(waiting, cli):
    journal = disputatio.resume("last", reply=DEFENCE).dir + "/events.jsonl"
    cut = next(event["seq"] for event in events_of(waiting) if event.get("answer", {}).get("reply"))
    with open(journal, "r+b") as file:  # noqa: PTH123
        file.truncate(sum(map(len, file.readlines()[:cut])))
    assert cli("resume", "last").code == 0


def test_a_program_is_told_why_its_reply_was_refused(waiting):
    problems = []

    def speak(question):
        problems.append(question.problem)
        return DEFENCE if question.problem else debates.lead(O1="concede")

    assert disputatio.resume("last", moderator=speak).outcome == "agreement"
    assert (problems[0], "leaves out O2" in problems[1]) == (None, True)


@pytest.mark.parametrize("seats", [("--b", "you"), ("--b", "openai", "--b", "you"), ("--role", "critic-r2=you")])
def test_you_cannot_be_a_binding_critic(server, cli, project, seats):
    done = cli(*debates.arrange(server, project), "--binding", *seats)
    assert (done.code, "cannot be the critic" in done.err, server.requests) == (2, True, [])


def test_you_do_not_stand_in_for_a_missing_critic(server, cli, project, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert cli(*debates.arrange_advocate(server, project), "--a", "you", "--b", "openai").code == 4


@pytest.mark.parametrize("seat", "ab")
@pytest.mark.parametrize("scenario", ["discuss", "advocate", "lift", "loop", "infer"])
def test_in_every_method_you_see_and_may_say_what_a_model_would(scenario, seat, server, cli, project, monkeypatch):
    work_in_process(monkeypatch)
    arguments = SCENARIOS[scenario](server, project)
    played = cli(*arguments, "--json").json
    said = {}
    for event in events_of(played):
        if event["type"] == "replied" and event["seat"] == seat:
            said.setdefault(event["role"], []).append(event["reply"])

    def speak(question):
        return said[question.role].pop(0) if question.role else next(o.key for o in question.options if not o.needs)

    # The same run again from its first call, since a lift's draw goes by the run's id.
    first = next(event for event in events_of(played) if event["type"] == "call_started")
    with open(played["dir"] + "/events.jsonl", "r+b") as file:  # noqa: PTH123
        file.truncate(sum(map(len, file.readlines()[: first["seq"] - 1])))
    result = disputatio.resume("last", moderator=speak, **{seat: "you"})
    assert (result.outcome, [entry.status for entry in result.ledger]) == (
        played["outcome"],
        [entry["status"] for entry in played["ledger"]],
    )
    assert not any(replies for role, replies in said.items() if role != "preflight")
    assert result.usage.calls < played["usage"]["calls"]
