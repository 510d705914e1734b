"""From a measure's values on samples to its interval. Nothing here knows how the measure is computed.

The units (rows, clusters or counted cases) are dealt at random into blocks. Leaving out each block in turn shows how
skewed the units' influence is, and putting blocks together shows how small the smallest group is that the number needs.
"""

import bisect
import math
import random
import statistics
from collections.abc import Sequence
from typing import Protocol

Values = list[float | None]  # None where a sample gives no number
Blocks = tuple[int, ...]  # a sample, as the blocks that it holds; one that is named twice is there twice
Interval = tuple[float, float]

FEWEST = 8  # units in a group
SMALL_BLOCKS = 60
LARGE_BLOCKS = 30

_SMALL_GROUP = 30
_MOST_FAILURES = 0.02
_MOST_LEAN = 1.5  # standard errors
_SEARCHES = 4
_HALVES = 100
_Z = statistics.NormalDist().inv_cdf(0.975)

_NEVER_VARIES = "it is the same on every resample, which says nothing of how far it could be off"
_EXTREME = "it rests on an extreme or on one or two {unit}s, whose error resamples cannot show"
_DISTORTED = "repeated rows distort it: on resamples it lies well away from its value on the data"


class Unsound(Exception):
    """No sound interval can be had. The message says why, as a clause about the measure."""

    def __init__(self, reason: str, group: int = 0) -> None:
        super().__init__(reason)
        self.group = group  # its size, where a group is too small


class Samples(Protocol):
    """A measure, over samples of the units of one table."""

    units: int
    unit: str  # what to call one

    def on_resamples(self, count: int) -> Values:
        """On up to so many samples, each drawn with replacement and as large as the table."""

    def on_blocks(self, blocks: int, samples: Sequence[Blocks]) -> Values:
        """With the units dealt into so many blocks."""


def by_resampling(value: float, samples: Samples, count: int) -> Interval:
    """For a small table. The bootstrap gives the standard error, which is then widened for small groups and skew."""
    blocks = min(samples.units, SMALL_BLOCKS)
    group = _smallest_group(samples, blocks)
    drawn = _numbers(samples.on_resamples(count))
    error = _error_of_resamples(value, drawn, samples.unit) * math.sqrt(len(group) / (len(group) - 1))
    influence = _left_out(value, samples, blocks)
    _require_variation(samples, blocks, group, error)
    low, high = _around(value, error, *_shape(influence, group))
    drawn.sort()
    tail = len(drawn) // 40
    # Resamples that pile up at one end have met a bound, such as a rate of zero.
    return (
        drawn[0] if _same(drawn[0], drawn[tail]) else min(low, drawn[tail]),
        drawn[-1] if _same(drawn[-1], drawn[-1 - tail]) else max(high, drawn[-1 - tail]),
    )


def by_few_resamples(value: float, samples: Samples, count: int) -> Interval:
    """For a large table of counts, which would cost too much to deal into blocks."""
    drawn = _numbers(samples.on_resamples(count))
    return _around(value, _error_of_resamples(value, drawn, samples.unit), len(drawn) - 1, 0)


def by_parts(value: float, samples: Samples) -> Interval:
    """For a large table, at about the cost of one more run: the measure on each block alone, scaled to the whole."""
    parts = _numbers(samples.on_blocks(LARGE_BLOCKS, [(block,) for block in range(LARGE_BLOCKS)]))
    if _constant(parts):
        raise Unsound(_NEVER_VARIES)
    # A mean stays as it is when the rows are doubled, and a sum doubles.
    largest = max(range(LARGE_BLOCKS), key=lambda block: abs(parts[block]))
    [doubled] = _numbers(samples.on_blocks(LARGE_BLOCKS, [(largest, largest)]))
    power = 1 if math.isclose(doubled, 2 * parts[largest], rel_tol=0.1) else 0
    scaled = [part * LARGE_BLOCKS**power for part in parts]
    error = statistics.stdev(scaled) / math.sqrt(LARGE_BLOCKS)
    if abs(statistics.fmean(scaled) - value) > error:
        raise Unsound(_DISTORTED)
    return _around(value, error, LARGE_BLOCKS - 1, _lean(scaled))


def by_leaving_out(value: float, samples: Samples, *, small: bool, may_repeat: bool) -> Interval:
    """The jackknife over blocks. It keeps a rare group almost whole, and needs no unit to be there twice."""
    blocks = min(samples.units, SMALL_BLOCKS if small else LARGE_BLOCKS)
    group = _smallest_group(samples, blocks)
    influence = _left_out(value, samples, blocks)
    if _constant([value - one for one in influence]):
        raise Unsound(_NEVER_VARIES)
    error = statistics.pstdev(influence) * math.sqrt(blocks - 1)
    if small:  # the jackknife can be far too low for a median, and the spread over halves is not
        chooser = random.Random(0)
        halves = [tuple(chooser.sample(range(blocks), blocks // 2)) for _ in range(_HALVES)]
        if len(values := [one for one in samples.on_blocks(blocks, halves) if one is not None]) > 1:
            error = max(error, statistics.stdev(values))
    if may_repeat:
        [twice] = samples.on_blocks(blocks, [tuple(range(blocks // 2)) * 2])
        if twice is not None and abs(twice - value) > 5 * error:
            raise Unsound(_DISTORTED)
    _require_variation(samples, blocks, group, error)
    return _around(value, error, *_shape(influence, group))


def combined(value: float, intervals: Sequence[Interval]) -> Interval:
    """Of a measure over independent tables, from the interval that each gives when the others are held still."""
    if len(intervals) == 1:
        return intervals[0]
    below, above = (math.hypot(*(interval[side] - value for interval in intervals)) for side in (0, 1))
    return value - below, value + above


def student(freedom: float) -> float:
    """The 97.5th percentile of Student's t, by Fisher's expansion. It is good to 0.001 from 7 degrees of freedom."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


def _around(value: float, error: float, freedom: float, lean: float) -> Interval:
    reach = student(freedom)
    return value - error * (reach + max(-lean, 0)), value + error * (reach + max(lean, 0))


def _shape(influence: Sequence[float], group: Sequence[int]) -> tuple[float, float]:
    """The degrees of freedom, by Welch's rule for the smallest group and the rest, and the lean."""
    own = [influence[block] for block in group]
    influence = own + [one for block, one in enumerate(influence) if one and block not in group]  # that it reads
    others = len(influence) - len(group)
    if others < len(group) or _constant(influence):
        return len(group) - 1, _lean(influence)
    mean = statistics.fmean(influence)
    share = sum((one - mean) ** 2 for one in own) / sum((one - mean) ** 2 for one in influence)
    freedom = 1 / (share**2 / (len(group) - 1) + (1 - share) ** 2 / (others - 1))
    hidden = others > 2 * len(group) and share > 0.5  # its skew would be lost among the many others
    return freedom, _lean(own, by_signs=False) if hidden else _lean(influence)


def _lean(influence: Sequence[float], *, by_signs: bool = True) -> float:
    """The standard errors to add on the side of the long tail, where a sample most often understates the truth.

    Both the third moment and the balance of signs must show the skew, since one outlier alone moves the first. The
    factors were chosen by simulation, as about the least that keep each side's misses under 5% on 30 lognormal rows.
    """
    if _constant(influence):
        return 0.0
    mean, spread = statistics.fmean(influence), statistics.pstdev(influence)
    scores = [(one - mean) / spread for one in influence]
    moment = 5 * sum(score**3 for score in scores) / len(scores) ** 1.5
    on_short_side = sum(math.copysign(1, -score * moment) for score in scores)
    balance = 35 * max(on_short_side - 1, 0) / len(scores) ** 1.5 if by_signs else math.inf
    return math.copysign(min(abs(moment), balance, _MOST_LEAN), moment)


def _error_of_resamples(value: float, drawn: Sequence[float], unit: str) -> float:
    if _constant([value, *drawn]):
        raise Unsound(_NEVER_VARIES)
    error = statistics.stdev(drawn)
    if abs(statistics.fmean(drawn) - value) > 1.5 * error:
        raise Unsound(_DISTORTED)
    if _same(value, min(value, *drawn)) or _same(value, max(value, *drawn)):
        raise Unsound("no resample falls on one side of it, as with an extreme or a number at its bound")
    return error


def _left_out(value: float, samples: Samples, blocks: int) -> list[float]:
    """How much each block adds to the number."""
    rest = [tuple(other for other in range(blocks) if other != block) for block in range(blocks)]
    values = _numbers(samples.on_blocks(blocks, rest), most_failures=0)
    if 0 < sum(not _same(value, one) for one in values) <= 2:
        raise Unsound(_EXTREME.format(unit=samples.unit))
    return [0.0 if _same(value, one) else value - one for one in values]


def _smallest_group(samples: Samples, blocks: int) -> list[int]:
    """The fewest blocks found without which there is no number: those that hold the smallest group that it needs."""
    if samples.units < FEWEST:
        raise _too_few(samples.units, samples.unit, "it rests on only")

    smallest = order = list(range(blocks))
    found: list[list[int]] = []
    for _ in range(_SEARCHES):
        if not (needed := _fewest_first(samples, blocks, order)):  # as for a count
            break
        start, others = order[: needed - 1], order[needed - 1 :]
        values = samples.on_blocks(blocks, [(*start, block) for block in others])
        group = sorted(block for block, one in zip(others, values, strict=True) if one is not None)
        rest = [block for block in order if block not in group]
        if not rest or not group or group in found:
            break
        if samples.on_blocks(blocks, [tuple(rest)]) != [None]:  # these blocks bring two groups at once
            order = rest + group
            continue
        found.append(group)
        smallest = min(smallest, group, key=len)
        if not start or len({block for one in found for block in one}) == blocks:
            break
        order = group[:3] + rest + group[3:]  # so that another group is the last to come
    if len(smallest) < FEWEST:
        about = "" if blocks == samples.units else " about"
        raise _too_few(len(smallest), samples.unit, f"it rests on a group of only{about}")
    return smallest


def _fewest_first(samples: Samples, blocks: int, order: list[int]) -> int:
    """How many blocks, taken in this order, first give a number. Mostly a few do, so those are tried together."""

    def gives(count: int) -> bool:
        return samples.on_blocks(blocks, [tuple(order[:count])]) != [None]

    few = samples.on_blocks(blocks, [tuple(order[:count]) for count in range(FEWEST)])
    first = next((count for count, value in enumerate(few) if value is not None), None)
    return bisect.bisect_left(range(blocks), True, FEWEST, key=gives) if first is None else first


def _require_variation(samples: Samples, blocks: int, group: list[int], error: float) -> None:
    """A small group with no event in it adds nothing to the error, though its rate is the least known of all."""
    alone = blocks == samples.units
    if len(group) >= _SMALL_GROUP or len(group) == blocks or (not alone and len(group) > blocks / 2):
        return
    rest = tuple(block for block in range(blocks) if block not in group)
    values = [one for one in samples.on_blocks(blocks, [(*rest, block) for block in group]) if one is not None]
    if _constant(values) or (not alone and statistics.stdev(values) < error / 2):
        raise Unsound(f"it rests on a small group of {samples.unit}s that never vary, so their error is not known")


def _too_few(count: int, unit: str, lead: str) -> Unsound:
    return Unsound(f"{lead} {count} {unit}{'' if count == 1 else 's'}, and an interval needs {FEWEST}", count)


def _numbers(values: Values, most_failures: float = _MOST_FAILURES) -> list[float]:
    if (failures := values.count(None)) > most_failures * len(values):
        raise Unsound(f"it gives no number on {failures} of {len(values)} resamples")
    return [value for value in values if value is not None]


def _same(first: float, second: float) -> bool:
    """But for rounding, which depends on the order of a sum."""
    return math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15)


def _constant(values: Sequence[float]) -> bool:
    return not values or _same(min(values), max(values))
