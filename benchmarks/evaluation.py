"""An evaluation of the bundled plans, against the time that its calls alone would take."""

import math

from benchmarks.rows import Row
from benchmarks.scratch import scratch_project, time_of
from tests.support.debates import agrees, critic, point, rule_all
from tests.support.product import COMMAND
from tests.support.server import Slow

JOBS, CALL_SECONDS = 8, 1.0


def measure() -> list[Row]:
    rows = []
    for arms in ("single", "single,vote,debate"):
        with scratch_project() as (server, _):
            replies = {
                "critic-r1": critic(point()),
                "lead-r1": rule_all("concede"),
                "critic-r2": agrees(O1="satisfied"),
            }
            server.script({f"debate/{role}": Slow(reply, CALL_SECONDS) for role, reply in replies.items()})
            taken = time_of(*COMMAND, "eval", "run", "plans", "--arms", arms, "--jobs", JOBS)
            calls = len(server.requests)
        ideal = math.ceil(calls / JOBS) * CALL_SECONDS
        what = f"`eval run plans --arms {arms} --jobs {JOBS}`: {calls} calls of {CALL_SECONDS:g} s, start included"
        rows.append(Row(what, f"{taken:.1f} s", f"{ideal:g} s", "at most 1.5 times", taken <= 1.5 * ideal))
    return rows
