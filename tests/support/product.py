"""Ways to drive the whole product: its command in this process or in another, and its engine with a moderator."""

import gc
import importlib
import io
import json
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from disputatio.cli.main import main, run
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.engine.moderator import Answer

COMMAND = (sys.executable, "-m", "disputatio.cli")


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"exit {self.code} with no output: {self.err}"
        return json.loads(self.out)


def cli(*arguments, stdin=b""):
    """The command, headless, in this process. It runs its own event loop, so call it from a plain test."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape", "", write_through=True), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", piped):
        code = run([str(argument) for argument in arguments])
    if code == 70:
        raise AssertionError(Path(err.getvalue().rpartition("The log is at ")[2].splitlines()[0]).read_text())
    return Done(int(code), out.buffer.getvalue().decode(errors="surrogateescape"), err.getvalue())


def spawn(*arguments, **options):
    """The command as a process of its own."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **(pipes | options))


def fork(*arguments, **options):
    """As `spawn`, but a copy of this process, which need not import the engine and an SDK again."""
    importlib.import_module("openai")

    def command():
        try:
            gc.freeze()  # or a collected socket of the tests' would close a number that is in use again
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # to Popen, this says that the program has started
            sys.stdin, sys.stdout, sys.stderr = (os.fdopen(number, mode) for number, mode in enumerate("rww"))
            sys.__stdin__, sys.__stdout__, sys.__stderr__ = sys.stdin, sys.stdout, sys.stderr
            sys.argv = ["disputatio", *map(str, arguments)]
            signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
            main()
        finally:
            os._exit(70)

    return spawn(preexec_fn=command, restore_signals=False, **options)


class ScriptedModerator:
    """Each answer is a key, an Answer, or a function of the question that gives one."""

    def __init__(self, answers):
        self.answers = list(answers)
        self.questions = []

    async def ask(self, question):
        self.questions.append(question)
        assert self.answers, f"no answer is scripted for: {question.text}"
        answer = self.answers.pop(0)
        answer = answer(question) if callable(answer) else answer
        return Answer(key=answer) if isinstance(answer, str) else answer


async def play(session, answers=None, on_event=None):
    """Run a session to its next ending and give its view. With `answers`, even none, a moderator is present."""
    watcher = Watcher()
    watcher.on_event = on_event or watcher.on_event
    view = await session.run(watcher, None if answers is None else ScriptedModerator(answers))
    if view.exit_code == 70:
        raise AssertionError(Path(view.error.message.rpartition("The log is at ")[2]).read_text())
    return view


def events_of(result):
    lines = Path(result["dir"], "events.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def essence(result):
    """What a resume must reproduce."""
    return {key: result[key] for key in ("status", "outcome", "headline", "rounds", "degraded", "ledger", "details")}


def assert_resumes_at_every_cut(server, result, *, first=1, every=1, ignore=()):
    """Cut a finished headless run's journal after each line and resume it: same result, no finished call repeated.

    The server's replies must not depend on how often they were asked for. `ignore` names details that may differ.
    """

    def compared(result):
        return essence(result) | {"details": {k: v for k, v in result["details"].items() if k not in ignore}}

    journal = Path(result["dir"], "events.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    events = events_of(result)
    facts = Counter(event["type"] for event in events if event["type"] not in ("call_started", "run_resumed"))
    for cut in range(first, len(lines), every):
        journal.write_bytes(b"".join(lines[:cut]))
        before = len(server.requests)
        resumed = cli("resume", result["run"], "--json").json
        assert compared(resumed) == compared(result), f"cut after {events[cut - 1]}"
        due = [event["role"] for event in events[cut:] if event["type"] == "turn_finished"]
        assert sorted(role.partition("/")[2] for role in server.roles()[before:]) == sorted(due), f"cut {cut}"
        again = Counter(e["type"] for e in events_of(resumed) if e["type"] not in ("call_started", "run_resumed"))
        assert again == facts, f"an event was lost or written twice, cut after {events[cut - 1]}"
    journal.write_bytes(b"".join(lines))
