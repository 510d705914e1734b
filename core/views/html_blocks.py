"""The two blocks that take some working out before a page can draw them: diffs and gauges."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from disputatio.core.run.blocks import Gauge, Tone

_OPS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
_KINDS = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}


@dataclass
class DiffLine:
    kind: str
    before: str
    changed: str = ""  # the words in which it differs from its counterpart
    after: str = ""


def _shared_start(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _mark_change(old: DiffLine, new: DiffLine) -> None:
    both = [re.findall(r"\s+|\S+", line.before[1:]) for line in (old, new)]
    head = _shared_start(*both)
    tail = _shared_start(*(words[head:][::-1] for words in both))
    for line, words in zip((old, new), both, strict=True) if head or tail else ():
        end = len(words) - tail
        line.before = line.before[0] + "".join(words[:head])
        line.changed, line.after = "".join(words[head:end]), "".join(words[end:])


def diff_lines(diff: str) -> list[DiffLine]:
    lines = [DiffLine(_KINDS.get(text[:1], "same"), text) for text in diff.rstrip("\n").split("\n")]
    for old, new, hunk in zip(lines, lines[1:], lines[2:], strict=False):
        if old.before.startswith("--- ") and new.before.startswith("+++ ") and hunk.kind == "hunk":
            old.kind = new.kind = "file"
    for (first, removed), (second, added) in pairwise((k, list(run)) for k, run in groupby(lines, lambda x: x.kind)):
        if (first, second) == ("removed", "added"):
            for old, new in zip(removed, added, strict=False):
                _mark_change(old, new)
    return lines


@dataclass(frozen=True)
class Stretch:
    """Of a gauge's bar, in per cent. A threshold and the value have no width."""

    kind: str
    tone: Tone
    start: float
    width: float = 0.0


def _tone_at(gauge: Gauge, value: float) -> Tone:
    return next((mark.tone for mark in gauge.marks if _OPS[mark.op](value, mark.value)), "muted")


def scale(gauge: Gauge) -> Iterator[Stretch]:
    """Nothing, where the numbers fit no scale."""
    limits = sorted({mark.value for mark in gauge.marks})
    points = limits + ([] if gauge.value is None else [gauge.value])
    low, high = min(points, default=0.0), max(points, default=0.0)
    margin = (high - low) / 4 or abs(high) / 4 or 1.0
    low, high = low - margin, high + margin
    if not all(map(math.isfinite, [*points, high - low])):
        return

    def place(value: float) -> float:
        return round((value - low) / (high - low) * 100, 2)

    for start, end in pairwise([low, *limits, high]):
        yield Stretch("range", _tone_at(gauge, start / 2 + end / 2), place(start), round(place(end) - place(start), 2))
    yield from (Stretch("limit", mark.tone, place(mark.value)) for mark in gauge.marks)
    if gauge.value is not None:
        yield Stretch("value", _tone_at(gauge, gauge.value), place(gauge.value))
