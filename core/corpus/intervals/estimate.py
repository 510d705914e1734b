"""From a measure's values on samples to its spread. Nothing here knows how the measure is computed.

The units (rows, clusters, counted cases or stretches of time) are dealt into blocks. Leaving out each block in turn
shows its influence, and putting blocks together shows how small the smallest group is that the number needs.
"""

import bisect
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy

from disputatio.core.corpus.intervals.sampling import FEWEST
from disputatio.core.corpus.intervals.spread import Spread

Values = list[float | None]  # None where a sample gives no number
Blocks = tuple[int, ...]  # a sample, as the blocks that it holds; one that is named twice is there twice

SMALL_BLOCKS = 60
LARGE_BLOCKS = 30

_SMALL_GROUP = 30
_MOST_FAILURES = 0.02
_SEARCHES = 4
_DEALS = [random.Random(seed).sample(range(SMALL_BLOCKS), SMALL_BLOCKS) for seed in range(6)]
_TENTHS = [tuple(deal[start::10]) for deal in _DEALS for start in range(10)]
_HALVES = 100
_MOST_CORRELATION = 0.999

_NEVER_VARIES = "it is the same on every resample, which says nothing of how far it could be off"
_EXTREME = "it rests on an extreme or on one or two {unit}s, whose error resamples cannot show"
_DISTORTED = "repeated rows distort it: on resamples it lies well away from its value on the data"


class Unsound(Exception):
    """No sound interval can be had. The message says why, as a clause about the measure."""

    def __init__(self, reason: str, group: int = 0) -> None:
        super().__init__(reason)
        self.group = group  # its size, where a group is too small


class Distorted(Unsound):
    """Repeated rows distort the measure. Whole stretches of time may still be left out."""


class Samples(Protocol):
    """A measure, over samples of the units of one table."""

    value: float
    units: int
    unit: str  # what to call one
    hardly_varies: bool  # it counts events that are so few that it may rightly be the same on many samples

    def on_resamples(self, count: int) -> Values:
        """On up to so many samples, each drawn with replacement and as large as the table."""

    def on_blocks(self, blocks: int, samples: Sequence[Blocks]) -> Values:
        """With the units dealt into so many blocks."""

    def without_each(self, blocks: int) -> Values:
        """With each of so many blocks left out in turn."""


def by_resampling(samples: Samples, count: int) -> Spread:
    """For a small table. The bootstrap gives the standard error, and the blocks give the shape."""
    blocks = min(samples.units, SMALL_BLOCKS)
    group = _smallest_group(samples, blocks)
    drawn = sorted(_numbers(samples.on_resamples(count)))
    error = _error_of_resamples(samples, drawn) * math.sqrt(len(group) / (len(group) - 1))
    spread = _shaped(samples, error, influence_of(samples, blocks), group)
    tail = len(drawn) // 40
    # Resamples that pile up at one end have met a bound, such as a rate of zero.
    low = drawn[0] if _same(drawn[0], drawn[tail]) else -math.inf
    high = drawn[-1] if _same(drawn[-1], drawn[-1 - tail]) else math.inf
    return replace(spread, seen=(drawn[tail], drawn[-1 - tail]), bounds=(low, high))


def by_few_resamples(samples: Samples, count: int) -> Spread:
    """For a large table of counts, which would cost too much to deal into blocks."""
    drawn = _numbers(samples.on_resamples(count))
    return Spread(_error_of_resamples(samples, drawn), len(drawn) - 1)


def by_parts(samples: Samples, count: int) -> Spread:
    """For a large table, at about the cost of one more run: the measure on each block alone, scaled to the whole.

    `count` is a multiple of LARGE_BLOCKS.
    """
    parts = _numbers(samples.on_blocks(count, [(block,) for block in range(count)]), most_failures=0)
    if _constant(parts) and not samples.hardly_varies:
        raise Unsound(_NEVER_VARIES)
    largest = max(range(count), key=lambda block: abs(parts[block]))
    scaled = numpy.array(parts) * (count if doubles(samples, count, largest, parts[largest]) else 1)
    error = float(scaled.std(ddof=1)) / math.sqrt(count)
    if abs(scaled.mean() - samples.value) > error + 1e-12 * abs(samples.value):
        raise Distorted(_DISTORTED)
    return Spread(error, count - 1, scaled.reshape(-1, LARGE_BLOCKS).sum(axis=0).tolist(), _skew(scaled.tolist()))


def by_leaving_out(samples: Samples, *, small: bool, may_repeat: bool, in_every_block: bool = False) -> Spread:
    """The jackknife over blocks. It keeps a rare group almost whole, and needs no unit to be there twice.

    `in_every_block` says that each block alone is known to give a number, which spares the search for a small group.
    """
    blocks = min(samples.units, SMALL_BLOCKS if small else LARGE_BLOCKS)
    group = list(range(blocks)) if in_every_block else _smallest_group(samples, blocks)
    influence = influence_of(samples, blocks)
    if _constant([samples.value - one for one in influence]) and not samples.hardly_varies:
        raise Unsound(_NEVER_VARIES)
    error = jackknife(influence).error
    if small:  # the jackknife can be far too low for a median, and the spread over halves is not
        chooser = random.Random(0)
        halves = [tuple(chooser.sample(range(blocks), blocks // 2)) for _ in range(_HALVES)]
        if len(values := [one for one in samples.on_blocks(blocks, halves) if one is not None]) > 1:
            error = max(error, _deviation(values))
    if may_repeat and error:
        [twice] = samples.on_blocks(blocks, [tuple(range(blocks // 2)) * 2])
        if twice is not None and abs(twice - samples.value) > 5 * error:
            raise Distorted(_DISTORTED)
    return _shaped(samples, error, influence, group)


def over_time(influence: Sequence[float], least_error: float) -> Spread:
    """From the influence of each stretch of a series: the jackknife, widened by as much as neighbours are alike.

    `least_error` is that of independent rows, since the jackknife can be far too low for a median.
    """
    moving = [one for one in influence if one]
    if len(moving) < FEWEST:
        raise _too_few(len(moving), "time", "it rests on only")
    squares = (numpy.array(moving) - numpy.median(moving)) ** 2
    if len(moving) >= _SMALL_GROUP and squares[0] + squares[-1] > 0.9 * squares.sum() > 0:
        raise Unsound("it rests on the two ends of the series. Take the changes with lag() in SQL")
    count = effective_count(moving)
    if count < 2:
        raise Unsound("it drifts so slowly that the series cannot show its error. Measure changes, not levels")
    error = max(jackknife(influence).error, least_error) * math.sqrt(len(moving) / count)
    return Spread(error, count / 2, influence)


def effective_count(series: Sequence[float]) -> float:
    """How many independent values would tell as much. A lag-1 correlation comes out too low, which is allowed for."""
    centred = numpy.array(series) - numpy.mean(series)
    found = 0.0 if _constant(series) else float(centred[1:] @ centred[:-1] / (centred @ centred))
    correlation = min(max(found + (2 + 4 * found) / len(series), 0), _MOST_CORRELATION)
    return len(series) * (1 - correlation) / (1 + correlation)


def influence_of(samples: Samples, blocks: int) -> list[float]:
    """How much each block adds to the number. Unsound if there is no number without one of them."""
    values = _numbers(samples.without_each(blocks), most_failures=0)
    return [0.0 if _same(samples.value, one) else samples.value - one for one in values]


def influence_despite_ties(samples: Samples, blocks: int) -> list[float]:
    """One block less may not move a median at all. Many more copies of the block do."""
    influence = influence_of(samples, blocks)
    if len({f"{one:.9g}" for one in influence}) > blocks / 4:
        return influence
    copies = blocks // 4 + 1
    more = [(*range(blocks), *[block] * copies) for block in range(blocks)]
    twice, *values = samples.on_blocks(blocks, [tuple(range(blocks)) * 2, *more])
    if twice is None or not math.isclose(twice, samples.value, rel_tol=0.1):  # a total has no ties
        return influence
    changes = [0.0 if one is None or _same(samples.value, one) else one - samples.value for one in values]
    moving = sum(map(bool, changes))
    return max(influence, [change / (copies + 1) + change / max(moving, 1) for change in changes], key=_deviation)


def jackknife(influence: Sequence[float]) -> Spread:
    moving = sum(map(bool, influence))
    return Spread(float(numpy.std(influence)) * math.sqrt(len(influence) - 1), max(moving - 1, 1), influence)


def doubles(samples: Samples, blocks: int, block: int, alone: float) -> bool:
    """A mean stays as it is when the rows are doubled, and a total doubles."""
    [doubled] = samples.on_blocks(blocks, [(block, block)])
    return doubled is not None and bool(alone) and math.isclose(doubled, 2 * alone, rel_tol=0.1)


def _shaped(samples: Samples, error: float, influence: list[float], group: list[int]) -> Spread:
    """With its skew, and degrees of freedom by Welch's rule for the smallest group and the rest."""
    if not samples.hardly_varies:
        if 0 < sum(map(bool, influence)) <= 2:
            raise Unsound(_EXTREME.format(unit=samples.unit))
        _require_variation(samples, len(influence), group, error)
    own = [influence[block] for block in group]
    read = own + [one for block, one in enumerate(influence) if one and block not in group]
    others, freedom = len(read) - len(group), len(group) - 1.0
    if others >= len(group) and not _constant(read):
        squares = (numpy.array(read) - numpy.mean(read)) ** 2
        share = float(squares[: len(own)].sum() / squares.sum())
        freedom = 1 / (share**2 / (len(group) - 1) + (1 - share) ** 2 / (others - 1))
    return Spread(error, freedom, influence, _skew(read))


def _skew(influence: Sequence[float]) -> float:
    if _constant(influence):
        return 0.0
    scores = (numpy.array(influence) - numpy.mean(influence)) / numpy.std(influence)
    return float((scores**3).sum() / (6 * len(scores) ** 1.5))


def _error_of_resamples(samples: Samples, drawn: Sequence[float]) -> float:
    value, error = samples.value, _deviation(drawn)
    if samples.hardly_varies:
        return error
    if _constant([value, *drawn]):
        raise Unsound(_NEVER_VARIES)
    if abs(numpy.mean(drawn) - value) > 1.5 * error:
        raise Distorted(_DISTORTED)
    if _same(value, min(value, *drawn)) or _same(value, max(value, *drawn)):
        raise Unsound("no resample falls on one side of it, as with an extreme or a number at its bound")
    return error


def _deviation(values: Sequence[float]) -> float:
    return 0.0 if _constant(values) else float(numpy.std(values, ddof=1))


def _smallest_group(samples: Samples, blocks: int) -> list[int]:
    """The fewest blocks found without which there is no number: those that hold the smallest group that it needs."""
    if samples.units < FEWEST:
        raise _too_few(samples.units, samples.unit, "it rests on only")

    smallest = order = list(range(blocks))
    # Mostly there is no small group, and one query shows that: nearly every tenth of the blocks gives a number.
    if samples.units > blocks == SMALL_BLOCKS and samples.on_blocks(blocks, _TENTHS).count(None) <= 2:
        return order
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
    if _constant(values) or (not alone and _deviation(values) < error / 2):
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
