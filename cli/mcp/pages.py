"""Results that fit a client, which cuts at about 10,000 tokens. What does not fit waits for the tool `page`."""

import hashlib
import json
from bisect import bisect_right
from typing import Any

from disputatio.cli.mcp.tool import Result, Tool, plain_tool
from disputatio.core.base.options import Option
from disputatio.core.errors import InputError

MOST_BYTES = 29_000  # bytes, since a character of another script takes more tokens
_ROOM_FOR_MORE = 3_000
_LEAST_SHARE = 2_000  # so that one result has few cursors
_KEPT = 200


def _json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _size(value: Any) -> int:
    return len(_json(value))


class Pages:
    def __init__(self) -> None:
        self._rests: dict[str, Any] = {}

    def keep(self, rest: Any) -> str:
        """Gives the cursor that leads to it."""
        cursor = hashlib.sha256(_json(rest)).hexdigest()[:12]
        others = [(name, value) for name, value in self._rests.items() if name != cursor]
        self._rests = dict([*others[-_KEPT:], (cursor, rest)])
        return cursor

    def fitted(self, result: Result) -> Result:
        """The long values are cut, and `pages` has a cursor for the rest of each, by its path."""
        if _size(result) <= MOST_BYTES:
            return result
        own = dict(result)
        more: dict[str, str] = dict(own.pop("pages", {}))
        return {**self._cut(own, MOST_BYTES - _ROOM_FOR_MORE, "", more), "pages": more}

    def _cut(self, value: Any, room: int, path: str, more: dict[str, str]) -> Any:
        if _size(value) <= room:
            return value
        if isinstance(value, dict) and (shares := _shares(value, room)):
            return {key: self._cut(item, shares[key], f"{path}.{key}".lstrip("."), more) for key, item in value.items()}
        items = list(value.items()) if isinstance(value, dict) else value
        whole = bisect_right(range(1, min(len(items), room)), room, key=lambda count: _size(items[:count]))
        kept = items[:whole]
        if not whole and isinstance(value, list):
            kept, whole = [self._cut(items[0], room - 2, f"{path}.0", more)], 1
        elif not whole:
            key, item = items[0]
            kept, whole = [(key[:200], self._cut(item, room - _size(key[:200]) - 4, f"{path}.{key[:40]}", more))], 1
        if items[whole:]:
            more[path] = self.keep(type(value)(items[whole:]))
        return type(value)(kept)

    def page(self, cursor: str) -> Result:
        if cursor not in self._rests:
            raise InputError("That page is no longer kept. Call `status` or the first tool again, for a new cursor.")
        return {"rest": self._rests[cursor]}

    def tool(self) -> Tool:
        about = "Go on reading a value that was cut. A result's `pages` has a cursor for each; so may this one's."
        return plain_tool("page", about, self.page, Option("cursor", "One from `pages`."), needs=1, only_reads=True)


def _shares(value: dict[str, Any], room: int) -> dict[str, int]:
    """Small values stay whole, and the large share what is left. Empty if that leaves each too little."""
    sizes = {key: _size(item) for key, item in value.items()}
    left, shares = room - (_size(value) - sum(sizes.values())), {}
    for done, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
        shares[key] = min(sizes[key], left // (len(sizes) - done))
        if shares[key] < min(sizes[key], _LEAST_SHARE):
            if sizes[key] >= _LEAST_SHARE or sizes[key] > left:
                return {}
            shares[key] = sizes[key]
        left -= shares[key]
    return shares
