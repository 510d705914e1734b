"""Adding a claim by topic to a large register against a small one, and importing the large one."""

import csv
import itertools
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.rows import Row, medians, seconds

SMALL, LARGE = 100, 100_000
MOST_IMPORT_SECONDS = 30


def _write_claims(path: Path, count: int) -> Path:
    """One claim in fifty contradicts the one before it."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["statement", "topic", "value", "source"])
        for n in range(count):
            service = n - (n % 50 == 49)
            writer.writerow([f"Service {service} times out after {n} ms", f"timeout-{service}", n, f"runbook {n % 97}"])
    return path


def _claims(home: Path, *arguments: object) -> float:
    environment = {name: text for name, text in os.environ.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))}
    environment["DISPUTATIO_HOME"] = str(home)
    command = [sys.executable, "-m", "disputatio.cli", "claims", *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, cwd=home.parent, env=environment, check=True, capture_output=True))


def _plain_load(source: Path, target: Path) -> None:
    with source.open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(target)) as db, db:
        db.execute("CREATE VIRTUAL TABLE claims USING fts5(statement, topic, value, source)")
        db.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", csv.reader(file))


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, serial = Path(scratch), itertools.count()
        many = _write_claims(folder / "many.csv", LARGE)
        importing, plain = medians(
            lambda: _claims(folder / f"large-{next(serial)}", "import", many),
            lambda: seconds(lambda: _plain_load(many, folder / f"plain-{next(serial)}")),
        )
        _claims(folder / "small", "import", _write_claims(folder / "few.csv", SMALL))

        def add(home: str) -> float:
            return _claims(folder / home, "add", "A rival", "--topic", "timeout-7", "--value", f"v{next(serial)}")

        large, small = medians(lambda: add("large-0"), lambda: add("small"))
    return [
        Row(
            f"`claims add` by topic, with {LARGE:,} claims",
            f"{large:.2f} s ({large / small:.2f}x)",
            f"{small:.2f} s with {SMALL}",
            "2x",
            large <= 2 * small,
        ),
        Row(
            f"`claims import` of {LARGE:,} claims",
            f"{importing:.1f} s",
            f"{plain:.1f} s to load them unchecked into one FTS5 table",
            f"{MOST_IMPORT_SECONDS} s",
            importing <= MOST_IMPORT_SECONDS,
        ),
    ]
