"""The one rule by which a number decides anything, in every method that measures."""

import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Literal

from disputatio.core.corpus.intervals.sampling import FEWEST
from disputatio.core.measuring.blocks import interval_text
from disputatio.core.measuring.replies import Condition, Taken

Judged = Literal["supported", "refuted", "uncertain", "partial"]
Verdict = Literal["supported", "refuted", "uncertain", "partial", "disputed", "unverified"]
Influence = Mapping[str, Sequence[float]]

_ROUNDING = 1e-12  # a sum that should be zero comes out a little off it, by an amount that depends on its order
_AT_THE_THRESHOLD = 0.02  # of the interval's width: so near, the distance is all noise
_FOR_FOUR_IN_FIVE = 2.0  # an interval that is expected just to clear a threshold does so only half the time


def judge(taken: Taken, supports_if: Condition, refutes_if: Condition) -> Judged:
    """`supported` if the whole interval meets the first condition. If none of it does, the number tells the rest.

    A number that is due no interval, because it is exact or of a census, is an interval of no width.
    """
    assert taken.value is not None
    interval = taken.interval or (taken.value, taken.value)
    if taken.no_interval or (taken.interval and supports_if.is_equality):
        return "uncertain"
    if supports_if.holds_throughout(*interval):
        return "supported"
    if not supports_if.opposite.holds_throughout(*(taken.strict_interval or interval)):
        return "uncertain"
    return "refuted" if refutes_if.holds(taken.value) else "partial"


def favoured(taken: Taken, x_wins_if: Condition, y_wins_if: Condition) -> Literal["X", "Y", "neither"] | None:
    """Between two sides, of which neither is the claim. None if the number cannot tell."""
    for_x, for_y = judge(taken, x_wins_if, y_wins_if), judge(taken, y_wins_if, x_wins_if)
    if "supported" in (for_x, for_y):
        return "X" if for_x == "supported" else "Y"
    return "neither" if for_x == for_y == "partial" else None


def supported_together(tests: Sequence[tuple[Taken, Condition]]) -> bool:
    """Whether the summed distances of numbers from their thresholds are more than chance would give.

    Each distance is in units of its own interval's reach. One without an interval adds nothing.
    """
    tests = [(taken, when) for taken, when in tests if taken.interval and not when.is_equality]
    signs = [1 if when.op.startswith(">") else -1 for _, when in tests]
    pairs = list(itertools.product(zip(signs, (taken.influence for taken, _ in tests), strict=True), repeat=2))
    # Numbers that share rows, units or times err together. Where that cannot be seen, they are taken to do so fully.
    variances = [
        sum(sign * other_sign * found if (found := _correlation(first, second, dealt)) is not None else 1
            for (sign, first), (other_sign, second) in pairs)
        for dealt in {dealt for taken, _ in tests for dealt in taken.influence} or [""]
    ]  # fmt: skip
    return sum(_distance(taken, when) for taken, when in tests) > math.sqrt(max(len(tests), *variances))


def _distance(taken: Taken, when: Condition) -> float:
    assert taken.value is not None and taken.interval
    reach = abs(taken.interval[taken.value < when.value] - taken.value) or taken.interval[1] - taken.interval[0]
    return abs(taken.value - when.value) / reach * (1 if when.holds(taken.value) else -1)


def _correlation(first: Influence, second: Influence, dealt: str) -> float | None:
    """With the rows dealt in this way if both numbers were tried so, or else in any way that both were."""
    shared = [key for key in (dealt, *first) if any(first.get(key, ())) and any(second.get(key, ()))]
    return sum(map(operator.mul, first[shared[0]], second[shared[0]])) if shared else None


def judged(supports_if: Condition, refutes_if: Condition, value: float) -> Verdict:
    """By the number alone."""
    return judge(Taken(value=value), supports_if, refutes_if)


def verdict_of(
    supports_if: Condition, refutes_if: Condition, measured: Taken, recomputed: float | None, tolerance: float
) -> Verdict:
    if (value := measured.value) is None:
        return "unverified"
    if recomputed is None or not math.isclose(value, recomputed, rel_tol=tolerance, abs_tol=_ROUNDING):
        return "disputed"
    if judged(supports_if, refutes_if, value) != judged(supports_if, refutes_if, recomputed):
        return "disputed"
    return judge(measured, supports_if, refutes_if)


def why_uncertain(taken: Taken, *conditions: Condition) -> str:
    if not taken.interval:
        return f"no sound interval can be had: {taken.no_interval}"
    low, high = taken.interval
    if any(when.is_equality for when in conditions):
        return "only an exact number can be said to equal a value"
    if any(low <= when.value <= high for when in conditions):
        return f"its 95% interval, {interval_text(taken.interval)}, lies on both sides of the threshold"
    return (
        f"its 95% interval, {interval_text(taken.interval)}, misses the threshold too narrowly for one test of several"
    )


def rows_to_tell(taken: Taken, *conditions: Condition) -> int | None:
    """Roughly how many rows would take its interval clear of the thresholds, if the number stayed where it is.

    None if it is clear already, or if no amount would do.
    """
    if taken.group:
        return _roughly(taken.rows * _FOR_FOUR_IN_FIVE * FEWEST / taken.group)
    if taken.value is None or not taken.interval:
        return None
    value, times = taken.value, 0.0
    for when in [when for when in conditions if when.holds(value)] or conditions:
        low, high = taken.interval if when.holds(value) else taken.strict_interval or taken.interval
        if abs(when.value - value) <= _AT_THE_THRESHOLD * (high - low):
            return None
        if low <= when.value <= high:
            times = max(times, (((high if when.value > value else low) - value) / (when.value - value)) ** 2)
    return _roughly(taken.rows * _FOR_FOUR_IN_FIVE * times) or None


def _roughly(rows: float) -> int:
    return round(float(f"{rows:.2g}"))
