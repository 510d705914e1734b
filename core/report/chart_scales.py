"""Scales and ticks, for whatever draws a picture. A place runs from 0 to 1."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from disputatio.core.engine.blocks import Gauge, Tone

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OPS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
_LARGEST, _SMALLEST = 1e300, 1e-300  # between these, no arithmetic on a scale overflows or gives zero
_LOG_FROM = 10_000  # the largest value over the smallest
_DAY = 86_400
_CLOCK_STEPS = (
    1,
    5,
    15,
    30,
    60,
    300,
    900,
    1800,
    3600,
    3 * 3600,
    6 * 3600,
    12 * 3600,
    *(n * _DAY for n in (1, 2, 7, 14)),
)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)))


@dataclass(frozen=True)
class Tick:
    value: float
    label: str


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: tuple[Tick, ...] = ()
    log: bool = False

    def place(self, value: float) -> float:
        """A value beyond an end is put at that end."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return (math.log(value) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        return (value - self.low) / (self.high - self.low)


def drawable(value: float) -> bool:
    return abs(value) <= _LARGEST  # false of NaN too


def number_label(value: float, digits: int = 4) -> str:
    """Short, with all the digits before the point of an everyday number."""
    if 1 <= abs(value) < 1e9:
        text = f"{value:,.{max(0, digits - len(str(int(abs(value)))))}f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    return f"{value + 0.0:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def _extent(values: Iterable[float]) -> tuple[float, float]:
    """Never empty: values that are equal, or as good as, lie in the middle of it."""
    points = [value for value in values if drawable(value)]
    low, high = min(points, default=0.0), max(points, default=1.0)
    size = max(abs(low), abs(high))
    if size < _SMALLEST:
        return -1.0, 1.0
    return (low, high) if high - low > size * 1e-12 else (low - size / 10, high + size / 10)


def _tick(value: float, step: float) -> Tick:
    """With the digits that it takes to tell it from its neighbours."""
    return Tick(value, number_label(value, math.floor(math.log10(abs(value) / step + 1)) + 2))


def number_scale(values: Iterable[float], ticks: int = 5, *, zero: bool = False) -> Scale:
    """From one round number to another, in about `ticks` steps. With `zero` it includes zero, as bars need.

    Otherwise it is logarithmic where the values are positive, and so far apart that most would lie on one spot.
    """
    points = sorted(value for value in values if drawable(value))
    if not zero and points and points[0] >= _SMALLEST:
        crowded = points[(len(points) - 1) // 2] < points[-1] / 100
        if crowded and points[-1] / _LOG_FROM >= points[0]:
            return _log_scale(points[0], points[-1], ticks)
    low, high = _extent([*points, 0.0] if zero else points)
    if zero and not any(points):
        low = 0.0
    rough = (high - low) / max(ticks, 1)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times * 1.2 >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    marks = [index * step for index in range(first, last + 1)]
    return Scale(marks[0], marks[-1], tuple(_tick(mark, step) for mark in marks))


def _log_scale(low: float, high: float, ticks: int) -> Scale:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    powers = [10.0**power for power in range(first, last + 1, math.ceil((last - first) / max(ticks, 1)))]
    return Scale(10.0**first, 10.0**last, tuple(_tick(power, power) for power in powers), log=True)


def time_scale(seconds: Iterable[float], ticks: int = 5) -> Scale:
    """Of seconds since `EPOCH`, with at most `ticks` steps that fall on whole hours, days, months or years."""
    points = list(seconds)
    low, high = min(points), max(points)
    if high - low < 1:
        return Scale(low - _DAY, high + _DAY, (Tick(low, _moment(low).isoformat(" ")[: 19 if low % _DAY else 10]),))
    rough = (high - low) / max(ticks, 2)
    if step := next((step for step in _CLOCK_STEPS if step >= rough), 0):
        one_day = low // _DAY == high // _DAY
        text = slice(11 if one_day else 5, 19 if step < 60 else 16) if step < _DAY else slice(10)
        marks = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    else:
        months = next(step for step in _MONTH_STEPS if step * 30.5 * _DAY >= rough)
        text = slice(7 if months < 12 else 4)
        first, last = (12 * _moment(end).year + _moment(end).month - 1 for end in (low, high))
        starts = (datetime(n // 12, n % 12 + 1, 1, tzinfo=UTC) for n in range(first, last + 1) if n % months == 0)
        marks = [mark for start in starts if (mark := int((start - EPOCH).total_seconds())) >= low]
    margin = (high - low) / 40
    labelled = (Tick(mark, _moment(mark).isoformat(" ")[text]) for mark in marks or (low, high))
    return Scale(low - margin, high + margin, tuple(labelled))


def _moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def name_scale(names: Iterable[str]) -> Scale:
    """The first name is at 0, the next at 1, and each has the same room on both sides."""
    ticks = tuple(Tick(index, name) for index, name in enumerate(names))
    return Scale(-0.5, max(len(ticks), 1) - 0.5, ticks)


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    tone: Tone


@dataclass(frozen=True)
class GaugeLayout:
    """All in places."""

    ranges: tuple[Span, ...]  # the whole bar, cut at each threshold
    limits: tuple[tuple[float, str, Tone], ...]  # each threshold, with its number as text
    interval: tuple[float, float] | None
    value: float | None
    tone: Tone  # of the value and its interval


def _tone_of(gauge: Gauge, *values: float) -> Tone:
    met = (mark.tone for mark in gauge.marks if all(_OPS[mark.op](value, mark.value) for value in values))
    return next(met, "muted")


def gauge_tone(gauge: Gauge) -> Tone:
    if gauge.tone or gauge.value is None:
        return gauge.tone or "muted"
    low, high = sorted(gauge.interval or (gauge.value, gauge.value))
    return _tone_of(gauge, gauge.value, low, high, *(mark.value for mark in gauge.marks if low < mark.value < high))


def gauge_layout(gauge: Gauge) -> GaugeLayout:
    """An infinite number lies at an end of the bar, and NaN nowhere."""
    marks = [mark for mark in gauge.marks if drawable(mark.value)]
    limits = sorted({mark.value for mark in marks})
    value = None if gauge.value is None or math.isnan(gauge.value) else gauge.value
    ends = sorted(gauge.interval) if gauge.interval and not any(map(math.isnan, gauge.interval)) else []
    low, high = _extent([*limits, *ends, *([] if value is None else [value])])
    scale = Scale(low - (high - low) / 5, high + (high - low) / 5)
    return GaugeLayout(
        ranges=tuple(
            Span(scale.place(start), scale.place(end), _tone_of(gauge, start / 2 + end / 2))
            for start, end in pairwise([scale.low, *limits, scale.high])
        ),
        limits=tuple((scale.place(mark.value), number_label(mark.value, 6), mark.tone) for mark in marks),
        interval=(scale.place(ends[0]), scale.place(ends[1])) if ends else None,
        value=None if value is None else scale.place(value),
        tone=gauge_tone(gauge),
    )
