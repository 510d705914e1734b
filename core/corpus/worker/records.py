"""Records out of JSON as programs and people write it, whichever layout its suffix promises."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

Record = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
_NOT_DATA = ("//", "#", "```")
# A string is matched too, so that nothing inside one is taken for a comment or a trailing comma.
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|(?://|#|```)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.DOTALL)
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def documents(text: str) -> list[Any] | None:
    """The values that make up the text, one after another; None when it is not JSON."""
    return _values(text) or _values(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))


def line_records(lines: Iterable[str], unreadable: list[int]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if (line := line.strip(" \t\n\0\ufeff")) and not line.startswith(_NOT_DATA):
            values = documents(line)
            if values and all(isinstance(value, dict) for value in values):
                yield from values
            else:
                unreadable.append(number)


def document_records(values: list[Any]) -> tuple[list[Record], str]:
    """A list of records, an object that wraps one such list, or records in a row; and what was left out, if any."""
    items, remark = values, ""
    if all(isinstance(value, list) for value in values):
        items = [item for value in values for item in value]
    elif len(values) == 1 and isinstance(wrapper := values[0], dict):
        lists = [key for key, value in wrapper.items() if value and isinstance(value, list)]
        if len(lists) == 1 and "id" not in wrapper and all(isinstance(item, dict) for item in wrapper[lists[0]]):
            items = wrapper[lists[0]]
            if others := [key for key in wrapper if key != lists[0]]:
                remark = f"the rows are those under {lists[0]!r}, without {', '.join(others[:8])}"
    return [item if isinstance(item, dict) else {"value": item} for item in items], remark


def _values(text: str) -> list[Any] | None:
    values, position = [], 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            return None
        if not isinstance(value, dict | list):
            return None
        values.append(value)
    return values or None
