"""The console in a real pseudo-terminal: its first frame, and its event loop while two panes stream."""

import fcntl
import json
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.rows import REPEATS, Row, medians
from tests.support import debates
from tests.support.server import ModelServer, Silence, Slow

_ROOT = Path(__file__).parent.parent
_SIZE = (48, 160)
_PATIENCE = 120.0
_CHUNKS_A_SECOND = 200
_STREAM_SECONDS = 6
_DISPUTATIO = ("-m", "disputatio.cli")
_MINIMAL = """
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    def compose(self):
        yield Static("minimal")
Minimal().run()
"""


@contextmanager
def _in_terminal(arguments: tuple[str, ...], server: ModelServer) -> Iterator[tuple[int, Path]]:
    """Python with these arguments, in a scratch project. Gives the terminal's other end, and the project."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "plan.md").write_text(debates.PLAN)
        env = {k: v for k, v in os.environ.items() if not re.match("ANTHROPIC_|OPENAI_|DISPUTATIO_|NO_COLOR", k)}
        env |= server.env() | {"DISPUTATIO_HOME": f"{scratch}/home", "TERM": "xterm-256color", "PYTHONPATH": str(_ROOT)}
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *_SIZE, 0, 0))
        command = [sys.executable, *arguments]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=scratch, env=env) as process:
            os.close(theirs)
            try:
                yield ours, Path(scratch)
            finally:
                process.kill()
                os.close(ours)


def _wait_for(terminal: int, words: str) -> None:
    seen, deadline = b"", time.monotonic() + _PATIENCE
    with suppress(OSError):
        while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            seen = seen[-2000:] + os.read(terminal, 1 << 16)
            if words.encode() in seen:
                return
    raise RuntimeError(f"{words!r} never came. The last output was: {seen[-2000:]!r}")


def _time_to(words: str, arguments: tuple[str, ...], server: ModelServer) -> float:
    start = time.perf_counter()
    with _in_terminal(arguments, server) as (terminal, _):
        _wait_for(terminal, words)
        return time.perf_counter() - start


def _first_frames(server: ModelServer) -> list[Row]:
    server.script({"debate/*": Silence})
    debate = (*_DISPUTATIO, "debate", "plan.md")
    minimal, home, first, panes = medians(
        lambda: _time_to("minimal", ("-c", _MINIMAL), server),
        lambda: _time_to("advocate", _DISPUTATIO, server),
        lambda: _time_to("Seating", debate, server),
        lambda: _time_to("Objections", debate, server),
    )
    reference = f"a minimal Textual app: {minimal:.2f} s"

    def row(what: str, taken: float, most: float | None = 2) -> Row:
        target = f"{most}x" if most else "none"
        return Row(
            what, f"{taken:.2f} s ({taken / minimal:.1f}x)", reference, target, not most or taken <= most * minimal
        )

    return [
        row("first frame: home", home),
        row("first frame: `debate` (a title, while the engine loads)", first),
        row("`debate` until its panes and ledger are drawn", panes, None),
    ]


def _streamed(server: ModelServer, turns: int) -> dict[str, float]:
    with _in_terminal(("-m", "benchmarks.console_load", str(turns), str(_STREAM_SECONDS - 1)), server) as (end, folder):
        _wait_for(end, "MEASURED")
        figures: dict[str, float] = json.loads((folder / "figures.json").read_text())
        return figures


def _lags(server: ModelServer) -> list[Row]:
    words = "The index build takes a lock that stops every write until it is done. " * 5
    reply = debates.critic(*[debates.point(words)] * 12)
    server.script({"debate/critic-*": Slow(reply, _STREAM_SECONDS, _STREAM_SECONDS * _CHUNKS_A_SECOND)})
    taken = [[_streamed(server, turns) for turns in (10, 1000)] for _ in range(REPEATS)]
    few, many = ({name: statistics.median(run[n][name] for run in taken) for name in taken[0][0]} for n in (0, 1))
    what = f"event-loop lag at p95, two panes at {_CHUNKS_A_SECOND} chunks/s each"
    return [
        Row(f"{what}, 10 turns", f"{few['lag']:.0f} ms", "", "50 ms", few["lag"] <= 50),
        Row(
            f"{what}, 1,000 turns",
            f"{many['lag']:.0f} ms",
            f"10 turns: {few['lag']:.0f} ms",
            "50 ms",
            many["lag"] <= 50,
        ),
        Row(
            "the console's peak memory at 1,000 turns",
            f"{many['memory']:.0f} MB",
            f"10 turns: {few['memory']:.0f} MB",
            "250 MB",
            many["memory"] < 250,
        ),
    ]


def measure() -> list[Row]:
    with ModelServer() as server:
        return [*_first_frames(server), *_lags(server)]
