"""What the engine adds to its calls: in time, in depth and in prompt size."""

import statistics
import sys
from itertools import pairwise

from benchmarks.rows import REPEATS, Row, medians
from benchmarks.scratch import scratch_project, time_of
from tests.support import debates, lifts
from tests.support.product import COMMAND, cli
from tests.support.server import Received, Slow

CALL_SECONDS = 2.0
SUBJECT_BYTES = 10_000


def _overhead() -> list[Row]:
    gaps: list[float] = []

    def beyond_its_calls() -> float:
        with scratch_project() as (server, project):
            replies = {role: Slow(reply, CALL_SECONDS) for role, reply in debates.AGREEMENT.items()}
            whole = time_of(*COMMAND, *debates.arrange(server, project, replies), "--json")
            gaps.append(
                max(later.started - earlier.ended for earlier, later in pairwise(server.requests[1:]))
            )  # the first waits for an SDK
            return whole - CALL_SECONDS * len(server.requests)

    ours, importing = medians(beyond_its_calls, lambda: time_of(sys.executable, "-c", "import openai"))
    gap = statistics.median(gaps) * 1000
    return [
        Row(
            "A headless debate's time beyond its three calls",
            f"{ours:.2f} s ({ours / importing:.2f}x)",
            f"{importing:.2f} s to `import openai`",
            "1.75x",
            ours <= 1.75 * importing,
        ),
        Row("From a reply's end to the next request, after a run's first gap", f"{gap:.0f} ms", "", "25 ms", gap <= 25),
    ]


def _depth(requests: list[Received]) -> int:
    """The longest chain of calls of which each began after the one before it had ended."""
    depths: list[int] = []
    for request in requests:
        before = (depth for depth, other in zip(depths, requests, strict=False) if other.ended <= request.started)
        depths.append(1 + max(before, default=0))
    return max(depths)


def _lift_depth() -> Row:
    depths = []
    for _ in range(REPEATS):
        with scratch_project() as (server, _project):
            lifts.script_lift(server)
            server.script({"lift/solver-a": Slow(lifts.solution(lifts.BUILD), 0.3)})
            server.script({"lift/solver-b": Slow(lifts.solution(lifts.BUY), 0.3)})
            server.script({"lift/steelman-*": Slow(lifts.steelman(), 0.3), "lift/review-*": Slow(lifts.review(), 0.3)})
            cli("lift", lifts.QUESTION)
            depths.append(_depth(server.requests))
    depth = statistics.median(depths)
    return Row(
        "Depth of a lift with no repair or experiment",
        f"{depth} calls",
        f"{len(server.requests)} calls in all",
        "7",
        depth <= 7,
    )


def _prompt_growth() -> Row:
    with scratch_project() as (server, project):
        arguments = debates.arrange(server, project, debates.ENDLESS)
        (project / "plan.md").write_text((debates.PLAN * 100)[:SUBJECT_BYTES])
        cli(*arguments, "--max-rounds", 10)
        second, tenth = (len(server.wait_for(f"*/critic-r{number}").text) for number in (2, 10))
    measured = f"{tenth:,} characters ({tenth / second:.2f}x)"
    return Row(
        "Prompt in round 10, for a 10 KB subject", measured, f"{second:,} in round 2", "1.5x", tenth <= 1.5 * second
    )


def measure() -> list[Row]:
    return [*_overhead(), _lift_depth(), _prompt_growth()]
