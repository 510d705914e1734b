"""`kill -9` at seeded random moments, across the methods."""

import sys
import traceback
from collections import Counter
from itertools import cycle

from benchmarks.rows import Row
from benchmarks.scratch import scratch_project
from tests.support import evaluations
from tests.support.kills import SCENARIOS, kill_and_resume

KILLS = 200


def measure() -> list[Row]:
    """A kill that comes after the run's last event proves nothing, and is not counted."""
    fates: Counter[str] = Counter()
    for seed, scenario in enumerate(cycle([*SCENARIOS, "eval"])):
        if fates["interrupted"] + fates["wrong"] == KILLS:
            break
        with scratch_project() as (server, project):
            try:
                if scenario == "eval":
                    fates[evaluations.kill_and_resume(server, project, seed)] += 1
                else:
                    fates[kill_and_resume(server, project, scenario, seed)] += 1
            except AssertionError:
                fates["wrong"] += 1
                print(f"{scenario}, seed {seed}: {traceback.format_exc()}", file=sys.stderr)
    what = "Killed runs that resume to the same result and repeat no finished call"
    return [Row(what, f"{fates['interrupted']} of {KILLS}", "the same run, undisturbed", "all", not fates["wrong"])]
