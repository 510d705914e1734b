"""Questions and due, with the moderator present and headless."""

import asyncio
from pathlib import Path

import pytest

from disputatio.core.engine import acts
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.moderator import Answer
from disputatio.core.runs.begin import start
from tests.support import debates
from tests.support.debates import agrees, critic, lead, point
from tests.support.product import assert_resumes_at_every_cut, essence, events_of, play
from tests.support.server import Held, Silence, Status


def keys(result):
    return [option["key"] for option in result["question"]["options"]]


@pytest.mark.parametrize(
    ("answer", "status"), [("uphold", "resolved"), ("dismiss", "dismissed"), ("continue", "resolved")]
)
def test_a_deadlock_waits_for_an_answer_which_the_report_attributes(server, cli, project, answer, status):
    done = cli(*debates.arrange(server, project, debates.DEADLOCK), "--mode", "deadlock", "--json")
    assert (done.code, done.json["status"], done.json["outcome"]) == (3, "waiting", None)
    assert keys(done.json) == ["uphold", "dismiss", "continue", "lift", "stop"]
    assert "--answer KEY" in done.err
    assert (cli("resume", "last").code, cli("resume", "last", "--answer", "maybe").code) == (3, 2)
    result = cli("resume", "last", "--answer", answer, "--note", "MIND THE LOCK", "--json").json
    assert (result["outcome"], result["ledger"][0]["status"]) == ("agreement", status)
    assert server.roles()[4:] == ["debate/lead-r2"] * (answer == "uphold") + ["debate/critic-r3"] * (
        answer != "dismiss"
    )
    assert all("MIND THE LOCK" in request.text for request in server.requests[4:])
    told = "dismissed. MIND THE LOCK" if answer == "dismiss" else f"moderator answered {answer}"
    assert told in Path(result["report"]).read_text()


def test_an_upheld_objection_cannot_be_rebutted(server, cli, project):
    replies = debates.DEADLOCK | {"debate/lead-r2": lead(O1="rebut", moved=False)}
    cli(*debates.arrange(server, project, replies), "--mode", "deadlock")
    done = cli("resume", "last", "--answer", "uphold", "--json")
    assert (done.code, done.json["ledger"][0]["status"]) == (5, "open")


@pytest.mark.parametrize("mover", ["debate/critic-r2", "debate/lead-r2"])
def test_there_is_no_deadlock_while_a_side_moves(server, cli, project, mover):
    moved = {"debate/critic-r2": critic(O1="maintain"), "debate/lead-r2": lead(O1="rebut")}
    assert (
        cli(*debates.arrange(server, project, debates.DEADLOCK | {mover: moved[mover]}), "--mode", "deadlock").code == 0
    )


def test_a_waiting_run_can_go_on_in_auto_mode(server, cli, project):
    cli(*debates.arrange(server, project, debates.DEADLOCK), "--mode", "deadlock")
    result = cli("resume", "last", "--mode", "auto", "--json").json
    assert (result["outcome"], result["ledger"][0]["stuck"], len(server.requests)) == ("dispute_remains", True, 4)


def test_interactive_mode_lets_the_moderator_flip_and_rewrite_a_ruling(server, cli, project):
    waiting = cli(*debates.arrange(server, project), "--mode", "interactive", "--json").json
    assert (keys(waiting), len(server.requests)) == (["accept", "stop"], 2)
    assert cli("resume", "last", "--answer", "accept", "--set", "O2=perhaps").code == 2
    edits = ("--set", "O2=defer", "--set", "O2.reason=ASK OPS", "--set", "edits=drop")
    result = cli("resume", "last", "--answer", "accept", *edits, "--json").json
    assert (result["ledger"][1]["ruling"], result["details"]["diff"]) == ("deferred", "")
    assert "moderator deferred: ASK OPS" in server.requests[2].text
    assert "The moderator deferred it: ASK OPS" in cli("show", "last").out


def chaired(server, project, replies, due, answers=(), **values):
    """Run a debate in which the moderator does `due[role]` while that role's first request is out."""
    debates.arrange(server, project, {f"debate/{role}": reply for role, reply in replies.items()})
    session = start(RunRequest("debate", {"paths": ["plan.md"], **values}))

    def on_event(event):
        if isinstance(event, ev.CallStarted):
            for act in due.pop(event.role, ()):
                session.act(act)

    return asyncio.run(play(session, answers, on_event))


@pytest.mark.slow
def test_acts_on_the_ledger_take_effect_at_the_next_checkpoint_and_survive_any_resume(server, cli, project):
    replies = {
        "critic-r1": critic(point("One."), point("Two."), point("Three."), point("Four.")),
        "*": debates.rule_all("rebut"),
        "lead-r1": lambda request: debates.rule_all("concede" if "upheld this" in request.text else "rebut")(request),
        "critic-r2": agrees(O5="withdraw", O6="withdraw", O7="withdraw", O8="satisfied"),
    }
    due = {
        "critic-r1": [
            acts.Dismiss(ids=("o1",), text="Out of scope."),
            acts.Split(ids=("O2",), parts=("Two a.", "Two b.")),
            acts.Merge(ids=("O3", "O4"), text="Three and four."),
            acts.Object(text="Mine.", severity="critical"),
            acts.Dismiss(ids=("O99",)),
        ],
        "lead-r1": [acts.Uphold(ids=("O8",))],
    }
    view = chaired(server, project, replies, due)
    assert [thread.entry.status for thread in view.ledger] == [
        *("dismissed", "split", "merged", "merged", "withdrawn", "withdrawn", "withdrawn", "resolved")
    ]
    report = cli("show", "last", "--full").out
    for line in ("dismissed o1: Out of scope.", "raised an objection (critical): Mine.", "There is no objection O99"):
        assert line in report
    result = cli("show", "last", "--json").json
    last_act = max(event["seq"] for event in events_of(result) if event["type"] == "act_received")
    assert_resumes_at_every_cut(server, result, first=last_act)


def test_the_moderators_objection_keeps_an_agreement_from_ending_the_debate(server, project):
    replies = {"critic-r1": agrees(), "lead-r1": lead(O1="rebut")}
    view = chaired(server, project, replies, {"critic-r1": [acts.Object(text="Mine.")]}, max_rounds=1)
    assert view.outcome.name == "dispute_remains"


STUBBORN = {"critic-r1": critic(point()), "critic-*": critic(O1="maintain"), "lead-*": lead(O1="rebut")}


def test_a_note_reaches_only_its_seat(server, project):
    chaired(server, project, STUBBORN, {"critic-r1": [acts.Note(text="FOR THE CRITIC", seat="b")]}, max_rounds=2)
    assert ["FOR THE CRITIC" in request.text for request in server.requests] == [False, False, True, False]


def test_the_cap_mode_and_seat_can_change_in_mid_run(server, project):
    due = [acts.Extend(), acts.SetMode(text="interactive"), acts.Reseat(seat="b", text="openai:other")]
    view = chaired(server, project, STUBBORN, {"lead-r1": due}, ["accept", "accept"], max_rounds=1)
    assert (view.rounds, view.degraded, len(view.decisions)) == (2, True, 2)
    assert server.wait_for("*/critic-r2").model == "other"


def test_a_stop_keeps_the_running_call_and_gives_an_interim_report(server, cli, project):
    view = chaired(server, project, STUBBORN, {"critic-r1": [acts.Stop()]}, max_rounds=1)
    assert (view.status, view.exit_code, view.outcome, len(view.ledger)) == ("stopped", 1, None, 1)
    assert "interim" in cli("show", "last").out
    assert cli("resume", "last", "--json").json["outcome"] == "dispute_remains"
    assert server.roles() == ["debate/critic-r1", "debate/lead-r1"]


async def test_a_pause_holds_the_next_call_until_the_moderator_goes_on(server, project):
    debates.arrange(server, project)
    session = start(RunRequest("debate", {"paths": ["plan.md"]}))
    heard = asyncio.Event()

    def on_event(event):
        if isinstance(event, ev.CallStarted) and event.role == "critic-r1":
            session.act(acts.Pause())
        if isinstance(event, ev.EntryChanged):
            heard.set()

    running = asyncio.create_task(play(session, [], on_event))
    await heard.wait()
    await asyncio.sleep(0.1)
    assert (session.view.paused, list(session.view.transcript.speeches)) == (True, ["r1/critic-r1"])
    session.act(acts.Proceed())
    assert (await running).outcome.name == "agreement"


def test_a_cancelled_call_can_be_given_to_another_party(server, project):
    replies = {"critic-r1": lambda request: agrees() if request.model == "other" else Silence()}
    answers = [Answer(key="seat", text="nonsense"), Answer(key="seat", text="openai:other")]
    view = chaired(server, project, replies, {"critic-r1": [acts.Cancel()]}, answers)
    assert (view.outcome.name, view.degraded) == ("agreement", True)


@pytest.mark.parametrize(("answer", "status", "code"), [("retry", "finished", 0), ("stop", "failed", 4)])
def test_after_a_failure_a_moderator_who_is_present_is_asked(server, project, answer, status, code):
    view = chaired(server, project, {"critic-r1": [Status(400), agrees()]}, {}, [answer])
    assert (view.status, view.exit_code, view.degraded) == (status, code, False)


def test_an_act_that_was_received_before_an_interruption_is_applied_after_it(server, cli, project):
    held = Held(critic(point()))
    debates.arrange(server, project, {"debate/critic-r1": held, "debate/critic-r2": agrees()})
    session = start(RunRequest("debate", {"paths": ["plan.md"]}))

    def on_event(event):
        if isinstance(event, ev.CallStarted):
            session.act(acts.Dismiss(ids=("O1",)))
            session.interrupt()

    assert asyncio.run(play(session, [], on_event)).status == "interrupted"
    held.gate.set()
    assert essence(cli("resume", "last", "--json").json)["ledger"][0]["status"] == "dismissed"
