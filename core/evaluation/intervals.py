"""95% intervals for a rate, and for the difference between two rates over the same pairs."""

import math
from collections.abc import Sequence
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(count: int, total: int) -> tuple[float, float]:
    centre = count + _Z**2 / 2
    half = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0.0, (centre - half) / (total + _Z**2)), min(1.0, (centre + half) / (total + _Z**2))


def newcombe(first: Sequence[bool], second: Sequence[bool]) -> tuple[float, float]:
    """Of the first rate less the second: method 10 of Newcombe, Statistics in Medicine 17 (1998), 2635-2650."""
    total, ones, twos = len(first), sum(first), sum(second)
    both = sum(one and two for one, two in zip(first, second, strict=True))
    excess: float = both * total - ones * twos
    if excess > 0:
        excess = max(excess - total / 2, 0)
    margins = ones * (total - ones) * twos * (total - twos)
    correlation = excess / math.sqrt(margins) if margins else 0.0

    def joined(one: float, two: float) -> float:
        return math.sqrt(one**2 - 2 * correlation * one * two + two**2)

    p1, p2 = ones / total, twos / total
    (low1, high1), (low2, high2) = wilson(ones, total), wilson(twos, total)
    return p1 - p2 - joined(p1 - low1, high2 - p2), p1 - p2 + joined(high1 - p1, p2 - low2)
