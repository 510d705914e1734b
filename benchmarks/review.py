"""What a large diff costs beyond its calls."""

import os
import statistics
import subprocess
import sys
import time

from benchmarks.rows import REPEATS, Row
from benchmarks.scratch import scratch_project
from tests.support import repositories
from tests.support.debates import agrees
from tests.support.product import COMMAND
from tests.support.server import Received, Slow

FILES = 500
LINES = 25  # removed from each file, and as many added: 2 MB of diff in all
CALL_SECONDS = 0.5


def _in_calls(requests: list[Received]) -> tuple[float, int]:
    """For how long any call was in flight, and the most at once."""
    moments = sorted((at, step) for one in requests for at, step in ((one.started, 1), (one.ended or 0.0, -1)))
    busy, running, most, last = 0.0, 0, 0, 0.0
    for at, step in moments:
        busy += at - last if running else 0.0
        running, last = running + step, at
        most = max(most, running)
    return busy, most


def _review(files: int, *flags: str) -> tuple[float, float, int]:
    """Seconds beyond its calls, megabytes at the peak, and parts at once."""
    with scratch_project() as (server, project):
        repositories.start()
        for version in ("old", "new"):
            for number in range(files):
                lines = (f"{version}_{number:03}_{line:02} = {'x' * 64!r}\n" for line in range(LINES))
                (project / f"module{number}.py").write_text("".join(lines))
            repositories.commit()
        server.script({"*/critic-*": Slow(agrees(), CALL_SECONDS), "*/exploration*": Slow({"notes": ""}, CALL_SECONDS)})
        began = time.monotonic()
        command = [*COMMAND, "debate", "--diff", "HEAD~1..HEAD", "--json", *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        whole, process.returncode = time.monotonic() - began, os.waitstatus_to_exitcode(status)
        assert process.returncode == 0
        busy, most = _in_calls(server.requests)
        return whole - busy, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), most


def measure(files: int = FILES, repeats: int = REPEATS) -> list[Row]:
    rows = []
    for kind, flags in {"A review": (), "A binding review": ("--binding",)}.items():
        samples = [_review(files, *flags) for _ in range(repeats)]
        beyond, peak, most = (statistics.median(column) for column in zip(*samples, strict=True))
        what = f"{kind} of a diff of {files / FILES * 2:g} MB in {files} files"
        rows += [
            Row(f"{what}, beyond its calls", f"{beyond:.1f} s", f"{most:g} parts at once", "under 5 s", beyond < 5),
            Row(f"{what}, peak memory", f"{peak:.0f} MB", "", "under 400 MB", peak < 400),
        ]
    return rows
