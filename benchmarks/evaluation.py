"""An evaluation of the bundled plans, against the time that its calls alone would take."""

import math
import statistics

from benchmarks.rows import REPEATS, Row
from benchmarks.scratch import scratch_project, time_of
from tests.support.debates import agrees, critic, point, rule_all
from tests.support.product import COMMAND
from tests.support.server import Slow

JOBS, CALL_SECONDS = 8, 1.0
_REPLIES = {"critic-r1": critic(point()), "lead-r1": rule_all("concede"), "critic-r2": agrees(O1="satisfied")}


def _row(arms: str, repeats: int) -> Row:
    with scratch_project() as (server, _):
        server.script({f"debate/{role}": Slow(reply, CALL_SECONDS) for role, reply in _REPLIES.items()})
        times = [time_of(*COMMAND, "eval", "run", "plans", "--arms", arms, "--jobs", JOBS) for _ in range(repeats)]
        calls = len(server.requests) // repeats
    taken, ideal = statistics.median(times), math.ceil(calls / JOBS) * CALL_SECONDS
    what = f"`eval run plans --arms {arms} --jobs {JOBS}`: {calls} calls of {CALL_SECONDS:g} s, start included"
    spread = f"; {min(times):.2f} to {max(times):.2f} s" if repeats > 1 else ""
    return Row(what, f"{taken:.2f} s ({taken / ideal:.2f}x){spread}", f"{ideal:g} s", "1.5x", taken <= 1.5 * ideal)


def measure() -> list[Row]:
    return [_row("single", REPEATS), _row("single,vote,debate", 1)]
