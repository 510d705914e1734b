"""A number and its interval against its thresholds."""

from rich.text import Text

from disputatio.core.engine.blocks import Gauge
from disputatio.core.report.chart_scales import gauge_layout, gauge_tone, number_label
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, wrapped


def _colour(tone: str) -> str:
    return styles.TONES[tone][1]


def gauge_bar(gauge: Gauge, width: int) -> Text:
    """The ranges in their tones, the thresholds as ticks, the interval as a heavy line, and the number as a dot."""
    layout, last = gauge_layout(gauge), width - 1
    cells = [("─", styles.MUTED)] * width
    for span in layout.ranges:
        for index in range(round(span.start * last), round(span.end * last) + 1):
            cells[index] = ("─", _colour(span.tone))
    covered = range(0)
    if layout.interval:
        covered = range(round(layout.interval[0] * last), round(layout.interval[1] * last) + 1)
    for index in covered:
        cells[index] = ("━", f"bold {_colour(layout.tone)}")
    for place, _, tone in layout.limits:
        cells[round(place * last)] = ("┿" if round(place * last) in covered else "┼", _colour(tone))
    if layout.value is not None:
        cells[round(layout.value * last)] = ("●", f"bold {_colour(layout.tone)}")
    return Text.assemble(*cells)


def _number(gauge: Gauge) -> Text:
    if gauge.value is None:
        return Text.styled("no number", styles.MUTED)
    interval = "  {} to {}".format(*map(number_label, gauge.interval)) if gauge.interval else ""
    return Text.assemble((number_label(gauge.value), "bold"), (interval, styles.MUTED))


def gauge_passage(gauge: Gauge) -> Passage:
    verdict = styles.status(gauge.verdict, gauge_tone(gauge)) + "  " if gauge.verdict else Text()
    title = Text.assemble(verdict, untrusted.text(gauge.label))
    rule = "; ".join(f"{mark.label} if {mark.op} {number_label(mark.value, 6)}" for mark in gauge.marks)

    def draw(width: int) -> list[Text]:
        cells = max(min(width // 2 - 2, 48), 5)
        limits = styles.labelled([(place, label) for place, label, _ in gauge_layout(gauge).limits], cells)
        texts = (_number(gauge), untrusted.text(rule, styles.MUTED))
        beside = [line for text in texts for line in wrapped(text, width - cells - 2)]
        left = [gauge_bar(gauge, cells), limits, *[Text(" " * cells)] * len(beside)]
        picture = [Text.assemble(one, "  ", other) for one, other in zip(left, beside, strict=False)]
        return [*(wrapped(title, width) if title else []), *picture]

    return Passage(draw, " ".join(filter(None, (title.plain, _number(gauge).plain, untrusted.editable(rule)))))
