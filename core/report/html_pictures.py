"""Where the parts of a chart go on a page. A place runs from 0 to 1, from the left or from the top."""

import math
import unicodedata
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from disputatio.core.engine.blocks import Chart, Shape
from disputatio.core.report.chart_data import Plot, plot_of
from disputatio.core.report.chart_scales import GaugeLayout, Scale

# Series differ in shape as well as colour, for print and for those who see few colours.
_SYMBOLS = (
    "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "M-4-4h8v8h-8z",
    "M0-5.5 5.5 4.5h-11z",
    "M0-6 6 0 0 6-6 0z",
    "M0 5.5 5.5-4.5h-11z",
    "M-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
    "M-5.5 0 4.5-5.5v11z",
    "M5.5 0-4.5-5.5v11z",
)
_HEIGHT = 260  # pixels
_ACROSS = 72  # the characters that fit along the axis; on a narrow screen, half as many
_WIDEST_NAME = 24
_MOST_SIDEWAYS = 40  # names


@dataclass(frozen=True)
class Label:
    place: float
    text: str
    line: str = ""  # the class of its line across the plot
    minor: bool = False  # a narrow screen has no room for it
    anchor: str = "middle"


@dataclass(frozen=True)
class Box:
    left: float
    right: float
    top: float
    bottom: float


@dataclass
class Layer:
    """One series. Bars and dots come with the words that show when the pointer rests on them."""

    name: str
    symbol: str
    bars: list[tuple[Box, str]] = field(default_factory=list)
    dots: list[tuple[Box, str]] = field(default_factory=list)
    errors: list[Box] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Figure:
    shape: Shape
    description: str
    height: int
    left_title: str
    left: list[Label]
    left_room: float  # rem
    below_title: str
    below: list[Label]
    layers: list[Layer]
    dot_size: float
    notes: tuple[str, ...]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    return text[: sum(used < width for used in accumulate(map(_width, text)))].rstrip() + "…"


def _labels(scale: Scale, *, named: bool, upwards: bool = False) -> list[Label]:
    return [
        Label(
            1 - scale.place(tick.value) if upwards else scale.place(tick.value),
            _cut(tick.label, _WIDEST_NAME),
            "" if named else "grid" if tick.value else "zero",
        )
        for tick in scale.ticks
    ]


def _thinned(labels: list[Label]) -> list[Label]:
    """Every so many, where they would run into each other."""
    needed = len(labels) * (max((_width(label.text) for label in labels), default=0) + 2)
    every = math.ceil(needed / _ACROSS) or 1
    crowded = needed / every > _ACROSS / 2
    return [
        Label(label.place, label.text, label.line, minor=crowded and index % 2 == 1)
        for index, label in enumerate(labels[::every])
    ]


def _layers(plot: Plot, *, sideways: bool) -> list[Layer]:
    def box(xs: tuple[float, float], ys: tuple[float, float]) -> Box:
        start, end = map(plot.x.place, xs)
        low, high = sorted(map(plot.y.place, ys))
        return Box(low, high, start, end) if sideways else Box(start, end, 1 - high, 1 - low)

    layers = []
    places = [point.x for series in plot.series for point in series.points]
    lanes = len(plot.series) if plot.named and plot.shape != "line" and len(set(places)) < len(places) else 1
    room = min(0.8, 0.2 * len(plot.x.ticks)) / lanes
    for index, series in enumerate(plot.series):
        layer = Layer(series.name, _SYMBOLS[1 if plot.shape == "bars" else index])
        for point in series.points:
            if point.y is None:
                continue
            x = point.x + (index % lanes - (lanes - 1) / 2) * room
            tip = f"{point.x_text}, {series.name}: {point.y_text}"
            if plot.shape == "bars":
                layer.bars.append((box((x - room * 0.46, x + room * 0.46), (0, point.y)), tip))
            else:
                layer.dots.append((box((x, x), (point.y, point.y)), tip))
            if point.bounds:
                layer.errors.append(box((x, x), point.bounds))
        if plot.shape == "line":
            for _, unbroken in groupby(series.points, lambda point: point.y is None):
                spots = [box((p.x, p.x), (p.y, p.y)) for p in unbroken if p.y is not None]
                if len(spots) > 1:
                    layer.lines.append(" ".join(f"{spot.left * 100:.2f},{spot.top * 100:.2f}" for spot in spots))
        layers.append(layer)
    return layers


def figure_of(chart: Chart) -> Figure | None:
    """Names that have no room under the plot go down its left side."""
    if (plot := plot_of(chart)) is None:
        return None
    along = _labels(plot.x, named=plot.named)
    fits = len(along) * (max((_width(label.text) for label in along), default=0) + 2) <= _ACROSS / 2
    is_sequence = plot.shape == "line" or all(label.text.lstrip("-")[:1].isdigit() for label in along)
    sideways = plot.named and not fits and not is_sequence and len(along) <= _MOST_SIDEWAYS
    across = _labels(plot.y, named=False, upwards=not sideways)
    left, below = (along, across) if sideways else (across, along)
    layers = _layers(plot, sideways=sideways)
    most_dots = max(len(layer.dots) for layer in layers)
    return Figure(
        shape=plot.shape,
        description=f"{plot.y_title} by {plot.x_title}. The numbers follow in a table.",
        height=len(along) * max(28, 11 * len(layers)) if sideways else _HEIGHT,
        left_title=plot.x_title if sideways else plot.y_title,
        left=left,
        left_room=round(1 + 0.48 * max(_width(label.text) for label in left), 1),
        below_title=plot.y_title if sideways else plot.x_title,
        below=_thinned(below),
        layers=layers,
        dot_size=1.2 if most_dots <= 12 else 0.45 if plot.shape == "line" and most_dots > 40 else 0.8,
        notes=plot.notes,
    )


def limit_labels(layout: GaugeLayout) -> list[Label]:
    """The outermost two thresholds, turned away from each other where they are close."""
    limits = sorted({(place, text) for place, text, _ in layout.limits})
    if len(limits) < 2:
        return [Label(place, text) for place, text in limits]
    close = limits[-1][0] - limits[0][0] < 0.2
    return [
        Label(*limits[0], anchor="end" if close else "middle"),
        Label(*limits[-1], anchor="start" if close else "middle"),
    ]
