"""A reply as lines for people, whole or still arriving. It goes by the shape of the JSON, so it fits any role."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

_TAGS = ("id", "severity", "stance", "ruling", "type")  # short fields that head an item
_BODIES = ("text", "reason", "hypothesis", "evidence")
_QUIET = ("moved", "language")
_DEEPEST = 6
_OBJECT_START = re.compile(r'\{\s*("|$)')


@dataclass(frozen=True)
class Line:
    """Its text is outside text, and may hold line breaks."""

    label: str
    text: str = ""
    indent: int = 0


def _named(field: str) -> str:
    return field.replace("_", " ").capitalize()


def _worded(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return " ".join(_worded(part) for part in value.values())
    return str(value)


def _is_empty(value: Any) -> bool:
    return value is None or value in ("", [], {})


def _fields(data: dict[str, Any], indent: int) -> Iterator[Line]:
    for name, value in data.items():
        if _is_empty(value) or name in _QUIET or indent > _DEEPEST:
            continue
        if isinstance(value, list):
            yield Line(_named(name), "", indent)
            for item in value:
                yield from _item(item, indent + 1)
        elif isinstance(value, dict) and value.keys() - {"op", "value"}:
            yield Line(_named(name), "", indent)
            yield from _fields(value, indent + 1)
        else:
            yield Line(_named(name), _worded(value), indent)


def _item(item: Any, indent: int) -> Iterator[Line]:
    if not isinstance(item, dict):
        yield Line("•", _worded(item), indent)
        return
    tags = [name for name in _TAGS if isinstance(item.get(name), str)]
    body = next((name for name in _BODIES if isinstance(item.get(name), str)), "")
    yield Line(" ".join(item[name] for name in tags) or "•", item.get(body, ""), indent)
    yield from _fields({name: value for name, value in item.items() if name not in (*tags, body)}, indent + 1)


def reply_lines(reply: dict[str, Any]) -> list[Line]:
    return list(_fields(reply, 0))


def partial_lines(raw: str) -> list[Line]:
    """What can be read so far. Reasoning, code fences and JSON syntax are left out."""
    head, closed, tail = raw.partition("</think>")
    if closed and not head.lstrip().startswith("{"):
        raw = tail
    elif raw.lstrip().startswith("<think>"):
        return [Line("", "thinking…")]
    start = _OBJECT_START.search(raw)
    if start is None:
        words = raw.partition("```")[0].strip("`\n ")
        return [Line("", words)] if words else []
    body = raw[start.start() :].encode("utf-8", "replace")
    # The text may stop inside an escape, or go on past the object's end; step back until it parses.
    for end in (len(body), body.rfind(b"\\"), body.rfind(b"}") + 1, body.rfind(b",")):
        try:
            data = from_json(body[:end], allow_partial="trailing-strings")
        except ValueError:
            continue
        return reply_lines(data) if isinstance(data, dict) else []
    return []
