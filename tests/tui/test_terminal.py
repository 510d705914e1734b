"""The real command in a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from disputatio.core.engine.journal.store import Store
from disputatio.core.report import loading
from disputatio.core.runs import history
from tests.support.debates import AGREEMENT, critic, point
from tests.support.product import fork
from tests.support.server import Held

pty = pytest.importorskip("pty")


class Terminal:
    def __init__(self, end, process):
        self.end, self.process, self.output = end, process, b""

    def read_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.output[-2000:]
            with suppress(OSError):
                self.output += os.read(self.end, 1 << 16) if select.select([self.end], [], [], 0.05)[0] else b""

    def sees(self, words):
        self.read_until(lambda: words.encode() in self.output)

    def exit_code(self):
        self.read_until(lambda: self.process.poll() is not None)
        return self.process.returncode


@contextmanager
def in_terminal(*arguments):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
    with fork(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)


def test_no_escape_reaches_the_terminal_and_a_signal_leaves_a_run_to_resume(script):
    replies = {"debate/critic-r1": critic(point("Bad \x1b]0;owned\x07 text.")), "debate/lead-r1": Held({})}
    with in_terminal(*script(AGREEMENT, replies), "--a", "openai:lead") as terminal:
        terminal.sees("lead-r1")
        terminal.sees("owned")
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.exit_code() == 130
        terminal.sees("disputatio resume")
    assert b"\x1b]0;owned" not in terminal.output
    assert history.result(Store.of().find("last"))["status"] == "interrupted"


def test_ctrl_z_gives_the_shell_and_fg_gives_the_run_back_with_a_burst_of_keys_whole(script):
    arguments = [*script({"debate/critic-r1": Held({})}), "--a", "ollama:lead", "--b", "ollama:critic"]
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30", "PS1": "ready> "}
    shell = [sys.executable, "-c", "import os; os.login_tty(0); os.execvp('sh', ['sh', '-i'])"]
    with subprocess.Popen(shell, stdin=theirs, env=env) as process:
        os.close(theirs)
        terminal = Terminal(ours, process)

        def send(keys, then):
            terminal.output = b""
            os.write(ours, keys.encode())
            terminal.sees(then)

        try:  # the inner shell stands for a wrapper such as make
            send(f"sh -c '{sys.executable} -m disputatio.cli {' '.join(arguments)}; true'\n", "thinking")
            send("\x1a", "ready> ")
            assert b"\x1b[?1049l" in terminal.output  # the shell has its own screen back
            send("fg\n", "Objections")
            send("na long note\r\x11y", "ready> ")
        finally:
            os.close(ours)  # which hangs up on whatever still runs there
    _, view = loading.load(Store.of().find("last"))
    assert [record.act.text for record in view.acts.values()] == ["a long note"]


def test_a_missing_subject_closes_the_console_with_exit_2(server):
    with in_terminal("debate", "absent.md") as terminal:
        assert terminal.exit_code() == 2
        terminal.sees("absent.md")


def test_open_shows_a_stored_run_and_the_kitty_protocol_is_not_asked_for(script, cli):
    cli(*script(AGREEMENT))
    assert cli("open").code == 2
    with in_terminal("open") as terminal:
        terminal.sees("to apply")
        os.write(terminal.end, "o请写明回滚\r".encode())
        terminal.sees("You raised")
        os.write(terminal.end, b"q")
        assert terminal.exit_code() == 0
    assert not re.search(rb"\x1b\[>\d+u", terminal.output)
    assert history.result(Store.of().find("last"))["ledger"][-1]["text"] == "请写明回滚"
