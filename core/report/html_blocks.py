"""A diff as the lines that a page draws, with the changed words marked."""

import operator
import re
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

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
