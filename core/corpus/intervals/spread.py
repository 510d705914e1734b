"""How far a number could be off, and its interval at any level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special

Interval = tuple[float, float]


@dataclass(frozen=True)
class Rare:
    """A count of few events within a measure, or of few cases without the event."""

    events: float
    cases: float
    slope: float  # what one more event adds to the measure

    @property
    def variance(self) -> float:
        """Its share of the measure's, as resamples show it. With no event they show none."""
        return self.slope**2 * self.events * (1 - self.events / self.cases)

    def reach(self, side: int, tail: float, effect: float) -> float:
        """How far the measure moves to one side at Clopper and Pearson's limit of the count.

        Dependence multiplies variances by `effect`, and so leaves that many times fewer cases (Korn and Graubard).
        """
        events, others = self.events / effect, (self.cases - self.events) / effect
        if side * self.slope > 0:
            rate = special.betaincinv(events + 1, others, 1 - tail) if others else 1
        else:
            rate = special.betaincinv(events, others + 1, tail) if events else 0
        return abs(self.slope * (float(rate) * self.cases - self.events))


@dataclass(frozen=True)
class Spread:
    error: float
    freedom: float
    influence: Sequence[float] = ()  # how much each block of units adds to the number
    skew: float = 0.0  # the acceleration: a sixth of the skewness of the number
    seen: Interval = (math.inf, -math.inf)  # the middle 95% of its resamples
    bounds: Interval = (-math.inf, math.inf)  # that its resamples met, such as a rate of zero

    def interval(self, value: float, alpha: float, rare: Sequence[Rare] = (), effect: float = 1.0) -> Interval:
        low, high = (value + side * self._reach(side, alpha / 2, rare, effect) for side in (-1, 1))
        least, most = self.bounds
        if rare:  # resamples of few events pile up anywhere, so only the bounds of a rate are believed
            return max(low, 0) if least == 0 < value else low, min(high, 1) if most == 1 > value else high
        return max(min(low, self.seen[0]), least), min(max(high, self.seen[1]), most)

    def _reach(self, side: int, tail: float, rare: Sequence[Rare], effect: float) -> float:
        """Exact limits replace the normal ones of rare counts, and the parts add as squares (Zou and Donner)."""
        student = float(special.stdtrit(self.freedom, 1 - tail))
        counted = effect * sum(one.variance for one in rare)
        rest = max(self.error**2 - counted, 0)
        exact = sum(one.reach(side, tail, effect) ** 2 for one in rare)
        # A sample from a skewed law most often understates its long tail. Hall's transformation (1992) allows for that.
        if (skew := side * self.skew) > 1e-9 and counted < rest:
            student = min((1 - math.cbrt(1 - 6 * skew * (student + skew))) / (2 * skew), 2 * student)
        return math.sqrt(student**2 * rest + exact)


def added(spreads: Sequence[Spread]) -> Spread:
    """The spread that independent sources of error give together, with Satterthwaite's degrees of freedom."""
    error = math.hypot(*(one.error for one in spreads))
    if len(spreads) == 1 or not error:
        return spreads[0]
    freedom = 1 / sum((one.error / error) ** 4 / one.freedom for one in spreads)
    return Spread(error, freedom, skew=sum(one.skew * (one.error / error) ** 3 for one in spreads))


def is_wider(spread: Spread, than: Spread, chance: float) -> bool:
    """Whether an F test finds its variance the larger."""
    if not than.error:
        return False
    return bool(special.fdtrc(spread.freedom, than.freedom, (spread.error / than.error) ** 2) < chance)
