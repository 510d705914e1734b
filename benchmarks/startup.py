"""Commands that call no model."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.rows import Row, medians
from benchmarks.scratch import scratch_project, time_of
from tests.support import debates
from tests.support.product import COMMAND, cli

FEW, MANY = 10, 10_000


def _help() -> Row:
    ours, theirs = medians(
        lambda: time_of(*COMMAND, "--help"),
        lambda: time_of(sys.executable, "-m", "aragora_debate", "--help"),
        repeats=11,
    )
    return Row("`--help`", f"{ours:.3f} s", f"{theirs:.3f} s, aragora-debate", "no slower", ours <= theirs)


def _copies(run: Path, count: int) -> None:
    """Of the files that a listing and a search read."""
    for number in range(count):
        copy = run.with_name(f"20200101-000000-{number:04}")
        if not copy.exists():
            copy.mkdir()
            for name in ("events.jsonl", "summary.json", "report.md"):
                shutil.copy2(run / name, copy / name)


def _runs() -> list[Row]:
    with scratch_project() as (server, few):
        many = few.with_name("many")
        many.mkdir()
        for project, count in ((few, FEW), (many, MANY)):
            os.chdir(project)
            _copies(Path(cli(*debates.arrange(server, project), "--json").json["dir"]), count - 1)

        def listing(project: Path, *flags: str) -> float:
            os.chdir(project)
            return time_of(*COMMAND, "runs", *flags)

        large, small, search = medians(
            lambda: listing(many), lambda: listing(few), lambda: listing(many, "--search", "index writes")
        )
    measured = f"{large:.3f} s ({large / small:.2f}x)"
    return [
        Row(f"`runs` with {MANY:,} stored runs", measured, f"{small:.3f} s with {FEW}", "2x", large <= 2 * small),
        Row("`runs --search` over them", f"{search:.2f} s", "", "1 s", search <= 1),
    ]


def measure() -> list[Row]:
    return [_help(), *_runs()]
