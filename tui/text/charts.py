"""Bars, lines and scatters in a terminal's cells. The series and scales are the core's, as for the HTML page."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from rich.text import Text

from disputatio.core.engine.blocks import Chart
from disputatio.core.report.chart_data import Plot, Point, plot_of
from disputatio.core.report.chart_scales import number_label
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import wrapped

NARROWEST = 30  # below this a chart is shown as its table
_WIDEST = 100
_LINES = 10  # of a plot, at the least
_COLOURS = (styles.ACCENT, styles.WARN, styles.CRITIC, styles.GOOD, styles.LEAD, styles.BAD, "", styles.MUTED)
_MARKERS = "●▲■◆○△□◇"  # a series never rests on colour alone
_BRAILLE = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # each dot of a cell, by line and column


def _padded(words: Text, width: int) -> Text:
    words.truncate(width, overflow="ellipsis", pad=True)
    return words


def _bar(value: float, low: float, high: float, width: int) -> str:
    """From zero, which lies between `low` and `high`. A value that is not zero always shows."""
    zero, end = (round((at - low) / (high - low or 1) * width) for at in (0, value))
    length = max(abs(end - zero), 1) if value else 0
    start = max(min(zero - length if value < 0 else zero, width - length), 0)
    return (" " * start + "▇" * length).ljust(width)


def _amount(point: Point) -> str:
    if point.y is None:
        return "missing"
    return point.y_text + (" ({} to {})".format(*map(number_label, point.bounds)) if point.bounds else "")


def _bars(plot: Plot, width: int) -> Iterator[Text]:
    bars = sorted(((p.x, n, p) for n, series in enumerate(plot.series) for p in series.points), key=lambda b: b[:2])
    names = [untrusted.line(tick.label) for tick in plot.x.ticks]
    left = min(max(name.cell_len for name in names), width // 3)
    right = min(max(len(_amount(point)) for _, _, point in bars), width // 3)
    several = len(plot.series) > 1
    cells = width - left - right - (4 if several else 2)
    values = [0, *(point.y or 0 for _, _, point in bars)]
    for index, (x, number, point) in enumerate(bars):
        name = names[int(x)] if index == 0 or bars[index - 1][0] != x else Text()
        bar = _bar(point.y or 0, min(values), max(values), cells)
        yield Text.assemble(
            _padded(name, left),
            (f" {_MARKERS[number]} " if several else " ", _COLOURS[number]),
            (bar, _COLOURS[number]),
            " ",
            _padded(untrusted.line(_amount(point), styles.MUTED), right),
        )


def _cells(plot: Plot, width: int, height: int) -> dict[tuple[int, int], tuple[str, str]]:
    """By column and line. Lines are of braille dots, two by four to a cell."""
    cells: dict[tuple[int, int], tuple[str, str]] = {}
    dots: dict[tuple[int, int], int] = defaultdict(int)
    markers = {}

    def place(x: float, y: float) -> tuple[float, float]:
        return plot.x.place(x) * (width - 1) + 0.5, (1 - plot.y.place(y)) * (height - 1) + 0.5

    for series, colour, marker in zip(plot.series, _COLOURS, _MARKERS, strict=False):
        points = [None if point.y is None else place(point.x, point.y) for point in series.points]
        for point in series.points:
            if point.bounds:
                (column, bottom), (_, top) = (place(point.x, end) for end in point.bounds)
                cells |= {(int(column), line): ("│", colour) for line in range(int(top), int(bottom) + 1)}
        for start, end in pairwise(points if plot.shape == "line" else ()):
            if not (start and end):
                continue
            steps = int(max(2 * abs(end[0] - start[0]), 4 * abs(end[1] - start[1]))) + 1
            for step in range(steps + 1):
                x, y = (a + (b - a) * step / steps for a, b in zip(start, end, strict=True))
                cell = int(x), int(y)
                dots[cell] |= _BRAILLE[int(y % 1 * 4)][int(x % 1 * 2)]
                cells[cell] = chr(0x2800 + dots[cell]), colour
        crowded = plot.shape == "line" and len(points) > width // 3
        for before, at, after in zip([None, *points], points, [*points[1:], None], strict=False):
            if at and not (crowded and before and after):
                markers[int(at[0]), int(at[1])] = marker, colour
    return cells | markers


def _plotted(plot: Plot, width: int) -> Iterator[Text]:
    steps = max(len(plot.y.ticks) - 1, 1)
    height = steps * math.ceil(_LINES / steps) + 1  # so that the ticks lie evenly
    ticks = {round((1 - plot.y.place(tick.value)) * (height - 1)): tick.label for tick in plot.y.ticks}
    left = min(max(map(len, ticks.values()), default=0), width // 3)
    inner = width - left - 2
    cells = _cells(plot, inner, height)
    for line in range(height):
        axis = f"{ticks.get(line, '')[:left]:>{left}} {'┤' if line in ticks else '│'}"
        yield Text.assemble((axis, styles.MUTED), *(cells.get((column, line), " ") for column in range(inner)))
    places = [(plot.x.place(tick.value), tick.label) for tick in plot.x.ticks]
    marked = {round(place * (inner - 1)) for place, _ in places}
    rule = "".join("┬" if column in marked else "─" for column in range(inner))
    yield Text.styled(f"{'':{left}} └{rule}", styles.MUTED)
    yield Text.assemble(" " * (left + 2), styles.labelled(places, inner))


def chart_lines(chart: Chart, width: int) -> list[Text] | None:
    """None where there is nothing to draw, or no room."""
    width = min(width, _WIDEST)
    if width < NARROWEST or (plot := plot_of(chart, x_ticks=max(width // 14, 2))) is None:
        return None
    axes = untrusted.text(f"{plot.y_title} by {plot.x_title}", styles.MUTED)
    lines = wrapped(Text.assemble(untrusted.text(chart.title, "bold"), "  ", axes) if chart.title else axes, width)
    lines += _bars(plot, width) if plot.shape == "bars" else _plotted(plot, width)
    if len(plot.series) > 1:
        keys = zip(plot.series, _COLOURS, _MARKERS, strict=False)
        lines += styles.flowed((Text.assemble((f"{m} ", c), untrusted.line(s.name)) for s, c, m in keys), width)
    return lines + [line for note in plot.notes for line in wrapped(untrusted.text(note, styles.MUTED), width)]
