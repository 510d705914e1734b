"""`python -m benchmarks [NAME...]` prints the table of docs/performance.md."""

import os
import platform
import sys
from importlib import import_module

NAMES = (
    "startup",
    "calls",
    "cache",
    "console",
    "console_subject",
    "review",
    "follow_up",
    "proofs",
    "corpus",
    "intervals",
    "claims",
    "evaluation",
    "kills",
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(NAMES):
        print(f"No benchmark {', '.join(sorted(unknown))}. There are: {', '.join(NAMES)}.", file=sys.stderr)
        return 2
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once, not at every start
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| What | Measured | Reference | Target | Met |\n|---|---|---|---|---|", flush=True)
    for name in names or NAMES:
        for row in import_module(f"benchmarks.{name}").measure():
            cells = (row.what, row.measured, row.reference, row.target, "yes" if row.met else "**no**")
            print(f"| {' | '.join(cells)} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
