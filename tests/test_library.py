import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

import disputatio
from tests.support import debates
from tests.support.product import events_of
from tests.support.server import Held, Status


def test_a_result_is_that_of_json_and_nothing_is_printed(server, cli, project, capfd):
    debates.arrange(server, project)
    events = []
    result = disputatio.run("debate", paths=[Path("plan.md")], a="anthropic", b="openai", on_event=events.append)
    assert (result.outcome, result.exit_code, result.ledger[0].severity) == ("agreement", 0, "critical")
    assert result.ledger[0].quote == "Drop the old table"
    assert json.loads(result.to_json()) == result.to_dict() == cli("show", "last", "--json").json
    assert (
        disputatio.load("last") == disputatio.load(result.run[-4:]) == disputatio.runs(search="way back")[0] == result
    )
    assert json.loads(json.dumps(events)) == events_of(result.to_dict())
    assert capfd.readouterr() == ("", "")


def test_a_failed_or_waiting_run_is_a_result_and_can_be_resumed(server, project):
    debates.arrange(server, project, {"debate/critic-r1": Status(401)})
    failed = disputatio.run("debate", text=debates.PLAN, mode="deadlock")
    assert (failed.status, failed.exit_code, failed.error.role) == ("failed", 4, "critic-r1")
    server.script(debates.DEADLOCK)
    waiting = disputatio.resume(failed.run)
    assert (waiting.exit_code, "dismiss" in [option.key for option in waiting.question.options]) == (3, True)
    assert disputatio.resume(waiting, answer="dismiss").outcome == "agreement"
    forked = disputatio.fork(waiting, at="critic-r2", mode="auto")
    assert (forked.forked_from, forked.inherited_usage.calls > 0) == (waiting.run, True)


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("argue", {}, "no method"),
        ("debate", {"paths": ["none.md"]}, "none.md"),
        ("debate", {"topic": "x", "rounds": 2}, "rounds"),
        ("debate", {"topic": "x", "max_rounds": "2"}, "whole number"),
        ("debate", {"topic": "x", "cwd": "nowhere"}, "not a folder"),
    ],
)
def test_bad_input_raises_and_stores_nothing(server, method, arguments, cause):
    with pytest.raises(disputatio.InputError, match=cause):
        disputatio.run(method, **arguments)
    assert (disputatio.runs(), server.requests) == ([], [])


def test_a_dry_run_calls_nothing(server):
    assert disputatio.run("debate", topic="x", dry_run=True)["max_calls"] > 0 == len(server.requests)


async def dismiss(question):
    return {"answer": "dismiss", "note": "Sundays are quiet."}


@pytest.mark.parametrize(
    ("moderator", "status"),
    [(lambda question: "dismiss", "finished"), (dismiss, "finished"), (lambda _: None, "waiting")],
)
def test_a_moderator_answers_or_leaves_the_run_waiting(server, project, moderator, status):
    debates.arrange(server, project, debates.DEADLOCK)
    result = disputatio.run("debate", paths="plan.md", mode="deadlock", moderator=moderator)
    assert (result.status, result.ledger[0].status == "dismissed") == (status, status == "finished")


@pytest.mark.parametrize(
    ("callback", "error"),
    [
        ({"moderator": lambda question: "perhaps"}, disputatio.InputError),
        ({"moderator": lambda question: 1 / 0}, ZeroDivisionError),
        ({"on_event": lambda event: event["type"] == "replied" and 1 / 0}, ZeroDivisionError),
    ],
)
def test_a_callback_that_raises_loses_nothing(server, project, callback, error):
    debates.arrange(server, project, debates.DEADLOCK)
    with pytest.raises(error):
        disputatio.run("debate", paths="plan.md", mode="deadlock", **callback)
    assert disputatio.resume("last", moderator=lambda question: "dismiss").outcome == "agreement"
    assert server.roles().count("debate/critic-r1") == 1


async def test_inside_a_loop_runs_overlap_and_a_cancelled_one_resumes(server, project, tmp_path):
    held = Held(debates.agrees())
    debates.arrange(server, project, {"debate/critic-r1": held})
    apart = {"store": tmp_path / "apart"}
    first, second = (asyncio.create_task(disputatio.arun("debate", paths="plan.md", **more)) for more in ({}, apart))
    await asyncio.to_thread(server.wait_for, "debate/critic-r1", 2)
    first.cancel()
    with pytest.raises(asyncio.CancelledError):
        await first
    held.gate.set()
    assert await second == disputatio.load("last", **apart)
    assert [result.status for result in disputatio.runs()] == ["interrupted"]
    assert (await disputatio.aresume("last")).outcome == "agreement"
    assert disputatio.run("debate", paths="plan.md").outcome == "agreement"  # as in a notebook


def test_the_import_is_cheap_and_every_public_name_exists():
    script = "import sys; before = set(sys.modules); import disputatio; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == ["disputatio"]
    manual = (Path(__file__).parents[1] / "docs/library.md").read_text()
    assert [name for name in disputatio.__all__ if not getattr(disputatio, name) or f"`{name}" not in manual] == []
