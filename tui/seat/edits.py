"""From a text as the person left it to edits, each of which names old text that occurs exactly once."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

Edit = dict[str, Any]


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _occurs_once(old: str, text: str) -> bool:
    return bool(old.strip()) and text.find(old) == text.rfind(old) >= 0


def changes(before: str, after: str) -> list[tuple[str, str]]:
    """Old and new text. Each fits `before` alone, and also after those before it."""
    old, new = _lines(before), _lines(after)
    spans = [list(span) for tag, *span in SequenceMatcher(None, old, new).get_opcodes() if tag != "equal"]
    at, reach = 0, 1
    while at < len(spans):
        start, end, new_start, new_end = spans[at]
        text, so_far = "".join(old[start:end]), "".join(new[:new_start] + old[start:])
        if (start, end) == (0, len(old)) or (_occurs_once(text, before) and _occurs_once(text, so_far)):
            at, reach = at + 1, 1
            continue
        above = min(reach, start - (spans[at - 1][1] if at else 0))
        below = min(reach, (spans[at + 1][0] if at + 1 < len(spans) else len(old)) - end)
        reach *= 2
        if above or below:
            spans[at] = [start - above, end + below, new_start - above, new_end + below]
        else:  # it touches its neighbours, so it joins one
            at = max(at - 1, 0)
            first, second = spans[at], spans.pop(at + 1)
            spans[at] = [first[0], second[1], first[2], second[3]]
    return [("".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in spans]


def applied(text: str, edits: Iterable[Edit]) -> tuple[str, list[Edit]]:
    """The text after those of the edits that fit, and which they were."""
    used = []
    for edit in edits:
        if edit["old"] == text or _occurs_once(edit["old"], text):
            text = text.replace(edit["old"], edit["new"])
            used.append(edit)
    return text, used
