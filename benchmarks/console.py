"""The console in a real pseudo-terminal: its first frame, its cost while it waits, and its event loop under load."""

import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.rows import REPEATS, Row, medians
from benchmarks.scratch import scratch_project
from tests.support import debates
from tests.support.server import ModelServer, Silence, Slow

_ROOT = Path(__file__).parent.parent
_SIZE = (48, 160)
_PATIENCE = 120.0
_CHUNKS_A_SECOND = 200
_STREAM_SECONDS = 6
_QUIET_SECONDS = 6  # for loading to end before a wait is measured
_WAIT_SECONDS = 12
DISPUTATIO = ("-m", "disputatio.cli")
_MINIMAL = """
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    def compose(self):
        yield Static("minimal")
Minimal().run()
"""


@contextmanager
def in_terminal(*arguments: str) -> Iterator[tuple[int, int]]:
    """Python with these arguments. Gives the terminal's other end, and the process's id."""
    env = os.environ | {"TERM": "xterm-256color", "PYTHONPATH": str(_ROOT)}
    env.pop("NO_COLOR", None)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *_SIZE, 0, 0))
    with subprocess.Popen([sys.executable, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        try:
            yield ours, process.pid
        finally:
            process.kill()
            os.close(ours)


def wait_for(terminal: int, words: str) -> None:
    seen, deadline = b"", time.monotonic() + _PATIENCE
    with suppress(OSError):
        while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            seen = seen[-2000:] + os.read(terminal, 1 << 16)
            if words.encode() in seen:
                return
    raise RuntimeError(f"{words!r} never came. The last output was: {seen[-2000:]!r}")


def time_to(words: str, *arguments: str) -> float:
    start = time.perf_counter()
    with in_terminal(*arguments) as (terminal, _):
        wait_for(terminal, words)
        return time.perf_counter() - start


def _first_frames(server: ModelServer) -> list[Row]:
    server.script({"debate/*": Silence})
    debate = (*DISPUTATIO, "debate", "plan.md")
    minimal, home, panes, seated = medians(
        lambda: time_to("minimal", "-c", _MINIMAL),
        lambda: time_to("advocate", *DISPUTATIO),
        lambda: time_to("Objections", *debate),
        lambda: time_to("auto mode", *debate),
    )
    reference = f"a minimal Textual app: {minimal:.2f} s"

    def row(what: str, taken: float, most: float | None = 2) -> Row:
        target = f"{most}x" if most else "none"
        return Row(
            what, f"{taken:.2f} s ({taken / minimal:.1f}x)", reference, target, not most or taken <= most * minimal
        )

    return [
        row("first frame: home", home),
        row("`debate` until its panes and ledger are drawn (empty, while the engine loads)", panes),
        row("`debate` until the run has begun, and its panes name the parties", seated, None),
    ]


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def drain(terminal: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def _waiting(what: str, words: str, *arguments: str, keys: bytes = b"") -> Row:
    with in_terminal(*DISPUTATIO, *arguments) as (terminal, pid):
        wait_for(terminal, words)
        os.write(terminal, keys)
        drain(terminal, _QUIET_SECONDS)
        before = _cpu_seconds(pid)
        drain(terminal, _WAIT_SECONDS)
        share = (_cpu_seconds(pid) - before) / _WAIT_SECONDS
    return Row(f"a console that waits {what}", f"{share:.2%} of a core", "", "1%", share < 0.01)


def _waits(server: ModelServer) -> list[Row]:
    server.script({"debate/critic-r1": Silence})
    for_a_model = _waiting("for a model, with its clocks running", "cancels", "debate", "plan.md")
    server.script(debates.DEADLOCK)
    return [
        for_a_model,
        _waiting("for an answer, in a dialog", "has not moved", "debate", "plan.md", "--mode", "deadlock", keys=b"n"),
        _waiting("on home", "plan.md"),
    ]


def _streamed(turns: int) -> dict[str, float]:
    with in_terminal("-m", "benchmarks.console_load", str(turns), str(_STREAM_SECONDS - 1)) as (terminal, _):
        wait_for(terminal, "MEASURED")
    figures: dict[str, float] = json.loads(Path("figures.json").read_text())
    return figures


def _lags(server: ModelServer) -> list[Row]:
    words = "The index build takes a lock that stops every write until it is done. " * 5
    reply = debates.critic(*[debates.point(words)] * 12)
    server.script({"debate/critic-r1": Slow(reply, _STREAM_SECONDS, _STREAM_SECONDS * _CHUNKS_A_SECOND)})
    taken = [[_streamed(turns) for turns in (10, 1000)] for _ in range(REPEATS)]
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
    with scratch_project() as (server, project):
        (project / "plan.md").write_text(debates.PLAN)
        return [*_first_frames(server), *_waits(server), *_lags(server)]
