"""The one rule by which a number decides anything, in every method that measures."""

import math
from typing import Literal

from disputatio.core.corpus.intervals.estimate import FEWEST
from disputatio.core.measuring.blocks import interval_text
from disputatio.core.measuring.replies import Condition, Taken

Judged = Literal["supported", "refuted", "uncertain", "partial"]
Verdict = Literal["supported", "refuted", "uncertain", "partial", "disputed", "unverified"]

_ROUNDING = 1e-12  # a sum that should be zero comes out a little off it, by an amount that depends on its order
_FOR_FOUR_IN_FIVE = 2.0  # an interval that is expected just to clear a threshold does so only half the time


def judge(taken: Taken, first: Condition, second: Condition) -> Judged:
    """`supported` if the whole interval meets the first, and `refuted` if it meets the second.

    A number that is due no interval, because it is exact or of a census, decides by itself.
    """
    assert taken.value is not None
    met = next((when for when in (first, second) if when.holds(taken.value)), None)
    if met is None:
        return "partial"
    if taken.no_interval or (taken.interval and not met.holds_throughout(*taken.interval)):
        return "uncertain"
    return "supported" if met is first else "refuted"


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


def why_uncertain(taken: Taken) -> str:
    if taken.interval:
        return f"its 95% interval, {interval_text(taken.interval)}, lies on both sides of the threshold"
    return f"no sound interval can be had: {taken.no_interval}"


def rows_to_tell(taken: Taken, *conditions: Condition) -> int | None:
    """Roughly how many rows would take its interval clear of the thresholds, if the number stayed where it is.

    None if it is clear already, or if no amount would do.
    """
    if taken.group:
        return _roughly(taken.rows * _FOR_FOUR_IN_FIVE * FEWEST / taken.group)
    if taken.value is None or not taken.interval:
        return None
    value, (low, high) = taken.value, taken.interval
    met = [when for when in conditions if when.holds(value)]
    inside = [when.value for when in met or conditions if low <= when.value <= high]
    if not inside or any(abs(threshold - value) <= 1e-6 * (high - low) for threshold in inside):
        return None
    times = max((((high if threshold > value else low) - value) / (threshold - value)) ** 2 for threshold in inside)
    return _roughly(taken.rows * _FOR_FOUR_IN_FIVE * times)


def _roughly(rows: float) -> int:
    return round(float(f"{rows:.2g}"))
