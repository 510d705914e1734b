"""From rows to a chart, and from a chart to series on two scales."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.blocks import CHART_ROWS, Chart, Shape
from disputatio.core.report.chart_scales import EPOCH, Scale, drawable, name_scale, number_scale, time_scale

MOST_SERIES = 8  # more cannot be told apart
MISSING = "(missing)"


@dataclass(frozen=True)
class Point:
    x: float  # on a scale of names, the name's index
    y: float | None  # a line breaks where it is missing
    bounds: tuple[float, float] | None
    x_text: str
    y_text: str


@dataclass(frozen=True)
class Series:
    name: str
    points: tuple[Point, ...]  # in the order of x


@dataclass(frozen=True)
class Plot:
    shape: Shape
    x_title: str
    y_title: str
    x: Scale
    y: Scale
    named: bool  # x is a scale of names, as it always is for bars
    series: tuple[Series, ...]
    notes: tuple[str, ...]  # what the picture leaves out, to be shown with it


def chart_of(
    shape: Shape,
    columns: Sequence[str],
    rows: Sequence[Sequence[object]],
    title: str = "",
    bounds: tuple[str, str] | None = None,
) -> Chart:
    """Of a query's result. The title says so if there were too many rows."""
    if len(rows) > CHART_ROWS:
        title = f"{title} (first {CHART_ROWS} rows)".strip()
    cells = zip(*(_cells(column) for column in zip(*rows[:CHART_ROWS], strict=True)), strict=True)
    return Chart(shape=shape, title=title, columns=tuple(columns), rows=tuple(cells), bounds=bounds)


def _cells(column: Sequence[object]) -> list[str]:
    """Fractions keep five digits, or as many as it takes to show how they differ."""
    values = [float(value) if isinstance(value, Decimal) else value for value in column]
    fractions = [value for value in values if isinstance(value, float) and drawable(value)]
    size, spread = max(map(abs, fractions), default=0), max(fractions, default=0) - min(fractions, default=0)
    digits = min(15, max(5, 4 + math.ceil(math.log10(size / spread)))) if spread else 6

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        if math.isnan(value):
            return ""
        return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"

    return [cell(value) for value in values]


def _number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(cell)
    except ValueError:
        return None


def _drawn(cell: str) -> float | None:
    number = _number(cell)
    return number if number is not None and drawable(number) else None


def _seconds(cell: str) -> float | None:
    try:
        moment = datetime.fromisoformat(f"{cell}-01" if len(cell) == len("2024-01") else cell)
    except ValueError:
        return None
    if not 1 < moment.year < 9999:  # databases put these for "never"
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds()


def _numeric(cells: Iterable[str]) -> bool:
    return all(_number(cell) is not None for cell in cells if cell)


def _along(cells: Sequence[str], ticks: int, *, zero: bool) -> tuple[list[float | None], Scale] | None:
    """Where each row lies, if the cells are numbers or dates."""
    if _numeric(cells) and (known := [x for x in map(_drawn, cells) if x is not None]):
        scale = number_scale(known, ticks, zero=zero)
        if all(x.is_integer() for x in known):  # there is no year 2,020.5
            years = all(1000 <= x < 3000 for x in known)
            whole = (tick for tick in scale.ticks if abs(tick.value - round(tick.value)) < 1e-9)
            kept = (replace(tick, label=f"{tick.value:.0f}") if years else tick for tick in whole)
            scale = replace(scale, ticks=tuple(kept))
        return list(map(_drawn, cells)), scale
    if any(cells) and all(_seconds(cell) is not None for cell in cells if cell):
        moments = list(map(_seconds, cells))
        return moments, time_scale([x for x in moments if x is not None], ticks)
    return None


def _by_name(cells: Sequence[str], groups: Sequence[str]) -> tuple[list[float | None], Scale]:
    """A name that comes again within a series gets a place of its own, so that no bar hides another."""
    seen: Counter[tuple[str, str]] = Counter()
    places: dict[tuple[str, int], int] = {}
    found: list[float | None] = []
    for cell, group in zip(cells, groups, strict=True):
        found.append(places.setdefault((cell, seen[cell, group]), len(places)))
        seen[cell, group] += 1
    return found, name_scale(one_line(cell) or MISSING for cell, _ in places)


def plot_of(chart: Chart, x_ticks: int = 6, y_ticks: int = 5) -> Plot | None:
    """None where there is no number to draw."""
    names = [one_line(name) for name in chart.columns]
    columns = [[row[i].strip() if i < len(row) else "" for row in chart.rows] for i in range(len(names))]
    ends = [chart.columns.index(name) for name in chart.bounds or () if name in chart.columns]
    rest = [i for i in range(1, len(names)) if i not in ends and any(columns[i])]
    numbers = [i for i in rest if _numeric(columns[i])]
    words = [i for i in rest if i not in numbers]
    if not numbers:
        return None
    groups = [" · ".join(one_line(columns[i][row]) or MISSING for i in words) for row in range(len(chart.rows))]
    along = None if chart.shape == "bars" else _along(columns[0], x_ticks, zero=chart.from_zero)
    # In a scatter, rows of one name share its place.
    xs, x_scale = along or _by_name(
        columns[0], list(map(str, range(len(groups)))) if chart.shape == "scatter" else groups
    )
    found: dict[str, list[Point]] = {}
    left_out = 0
    for column in numbers:
        for row, (x, group) in enumerate(zip(xs, groups, strict=True)):
            y = _drawn(columns[column][row])
            left_out += x is None or y is None
            known = [end for i in ends if (end := _drawn(columns[i][row])) is not None]
            bounds = (min(known), max(known)) if len(known) == 2 and column == numbers[0] else None
            name = group if group and len(numbers) == 1 else " · ".join(filter(None, (group, names[column])))
            if x is not None:
                found.setdefault(name, []).append(Point(x, y, bounds, one_line(columns[0][row]), columns[column][row]))
    filled = [(name, points) for name, points in found.items() if any(point.y is not None for point in points)]
    if not filled:
        return None
    series = tuple(Series(name, tuple(sorted(points, key=lambda p: p.x))) for name, points in filled[:MOST_SERIES])
    values = [y for one in series for p in one.points if p.y is not None for y in (p.y, *(p.bounds or ()))]
    y_scale = number_scale(values, y_ticks, zero=chart.shape == "bars" or chart.from_zero)
    notes = [f"Not drawn: {counted(left_out, 'missing value')}."] if left_out else []
    if len(filled) > MOST_SERIES:
        notes.append(f"Only the first {MOST_SERIES} of {len(filled)} series are drawn.")
    y_title = ", ".join(names[i] for i in numbers)
    x_title, y_title = (
        f"{title} (log scale)" if scale.log else title for title, scale in ((names[0], x_scale), (y_title, y_scale))
    )
    return Plot(chart.shape, x_title, y_title, x_scale, y_scale, along is None, series, tuple(notes))
