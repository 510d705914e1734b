"""`disputatio open` on a large review, in a real pseudo-terminal: its first picture, its keys and its memory."""

import os
import re
import select
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks.console import DISPUTATIO, drain, in_terminal, time_to, wait_for
from benchmarks.rows import Row, medians
from benchmarks.scratch import scratch_project
from tests.support import repositories
from tests.support.debates import critic, point, rule_all
from tests.support.product import COMMAND
from tests.support.server import ModelServer, Received

FILES, FINDINGS = 500, 200
_LINES = 25  # removed from each file, and as many added: 2 MB of diff in all
_DRAWN = "new_000_00"
_QUIET = 0.15  # seconds without output, after which a key counts as answered in full
# Through the ledger, then the files, then the subject by line, by page, by change and by file.
_KEYS = (*"j" * 40, "\t", *"j" * 20, "\t", *"j" * 40, *["\x04"] * 10, *"}" * 10, *">" * 10, *"J" * 10)


def _reviewed(server: ModelServer, folder: Path, files: int, findings: int) -> str:
    """Gives the run's id."""
    for version in ("old", "new"):
        for number in range(files):
            lines = (f"{version}_{number:03}_{line:02} = {'x' * 64!r}\n" for line in range(_LINES))
            (folder / f"module{number:03}.py").write_text("".join(lines))
        repositories.commit()

    def criticise(request: Received) -> Any:
        shown = sorted({int(number) for number in re.findall(r"\+new_(\d+)_03", request.text)})
        own = [number for number in shown if number * findings % files < findings]
        points = [point(f"Flaw {n}. " * 30, quote=f"new_{n:03}_03", citation=f"module{n:03}.py:4") for n in own]
        return critic(*points, verdict="DISPUTE REMAINS" if points else "AGREEMENT")

    server.script({"debate/critic-*": criticise, "debate/*": rule_all("concede")})
    command = [*COMMAND, "debate", "--diff", "HEAD~1..HEAD", "--max-rounds", "1", "--part-size", "10000", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert result.count('"fingerprint"') == findings
    return str(re.findall(r'"run": "(.*?)"', result)[0])


def _answer_time(terminal: int, key: str) -> float:
    """Until the last byte that it brings."""
    start = last = time.perf_counter()
    os.write(terminal, key.encode())
    while select.select([terminal], [], [], _QUIET if last > start else 2)[0]:
        os.read(terminal, 1 << 16)
        last = time.perf_counter()
    return last - start


def measure() -> list[Row]:
    with scratch_project() as (server, project):
        repositories.start()
        small, large = _reviewed(server, project, 2, 1), _reviewed(server, project, FILES, FINDINGS)
        few, many = medians(
            lambda: time_to(_DRAWN, *DISPUTATIO, "open", small), lambda: time_to(_DRAWN, *DISPUTATIO, "open", large)
        )
        with in_terminal(*DISPUTATIO, "open", large) as (terminal, pid):
            wait_for(terminal, _DRAWN)
            drain(terminal, 2)
            times = [_answer_time(terminal, key) * 1000 for key in _KEYS]
            peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
    what, key = (
        f"`open` on 2 MB of diff in {FILES} files with {FINDINGS} findings",
        statistics.quantiles(times, n=20)[-1],
    )
    drawn = f"{many:.2f} s ({many / few:.1f}x)"
    return [
        Row(f"{what}, until the subject is drawn", drawn, f"100 lines: {few:.2f} s", "2x", many <= 2 * few),
        Row(f"{what}, a key at p95", f"{key:.0f} ms", f"median: {statistics.median(times):.0f} ms", "50 ms", key <= 50),
        Row(f"{what}, peak memory", f"{peak:.0f} MB", "", "300 MB", peak < 300),
    ]
