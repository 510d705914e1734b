"""Whether a server read the whole prompt, judged by the number of tokens that it says it read.

A low count is either a cut or a cache that the server leaves out of its count. Where the counts so far cannot tell
which, the prompt is sent again behind a random line, which no cache holds.
"""

import re
import secrets
from bisect import bisect
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace

from disputatio.core.parties.protocol import Request

_MOST_CHARACTERS = 6.7  # to a token. Tokenizers get about 4 of prose, and fewer of code or of other scripts
_NOISE = 800  # tokens; a smaller gap says more about our estimate than about the server
_SMALLEST_WINDOW = 512
_USUAL_WINDOW = 2_048  # below this, the part of a prompt that no cache held is too often of a window's size by chance
_PLAINLY_MORE = 5  # characters to a token
_EDGE = 6  # a server keeps a few tokens of its window for itself
_REMEMBERED = 8
_PROBE_OUTPUT = 16


class CutCheck:
    def __init__(self) -> None:
        self._whole: deque[str] = deque(maxlen=_REMEMBERED)  # prompts that may be in the server's cache
        self._longest = 0  # in characters, of the prompts that it read whole
        self._most_read = 0

    async def was_cut(self, request: Request, read: int, count: Callable[[Request], Awaitable[int]]) -> bool:
        """`count` sends a request, and gives the tokens that the server read."""
        text = request.whole
        is_short, fills_a_window = _is_short(text, read), _fills_a_window(text, read)
        if fills_a_window and read >= _USUAL_WINDOW - _EDGE and len(text) > read * _PLAINLY_MORE:
            return True
        if (fills_a_window or is_short) and not self._is_cached(request, read):
            system = f"{secrets.token_hex(24)}\n{request.system}"
            again = await count(replace(request, system=system, max_output_tokens=_PROBE_OUTPUT))
            if again <= read or _is_short(text, again):
                return True
            read = again
        self._whole.append(text)
        self._longest, self._most_read = max(self._longest, len(text)), max(self._most_read, read)
        return False

    def _is_cached(self, request: Request, read: int) -> bool:
        text = request.whole
        shared = max((_shared(text, earlier) for earlier in self._whole), default=0)
        # A cut within one message leaves at least half a window. A server may also drop whole messages, and leave less.
        is_below_any_cut = len(request.messages) == 1 and read < self._most_read / 2
        return not _is_short(text[shared:], read) and (len(text) <= self._longest or is_below_any_cut)


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    return bisect(range(1, len(one) + 1), False, key=lambda length: not other.startswith(one[:length]))


def _is_short(text: str, read: int) -> bool:
    if len(text) / _MOST_CHARACTERS - _NOISE <= read:
        return False
    # A run of spaces, or a ruled line, is a token or two however long it is.
    return len(re.sub(r"([ \t\n=*#_.-])\1{3,}", r"\1\1\1", text)) / _MOST_CHARACTERS - _NOISE > read


def _fills_a_window(text: str, read: int) -> bool:
    window = 1 << (read + _EDGE).bit_length() - 1
    return window >= _SMALLEST_WINDOW and abs(read - window) <= _EDGE and len(text.encode(errors="replace")) > 2 * read
