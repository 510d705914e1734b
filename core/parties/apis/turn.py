"""One response, gathered from its events."""

import json
from abc import ABC, abstractmethod
from typing import Any

from disputatio.core.parties.protocol import OnDelta, ToolCall, Usage

Json = dict[str, Any]


class Turn(ABC):
    def __init__(self, on_delta: OnDelta, *, only_json: bool = False) -> None:
        """With `only_json`, text is passed on only if it starts like a reply."""
        self.usage = Usage()
        self.has_ended = False
        self.was_shown = False
        self.reasoning = ""  # where a server may have put the reply by mistake
        self._on_delta = on_delta
        self._only_json = only_json
        self._parts: list[str] = []
        self._first = ""

    @abstractmethod
    def take(self, event: Json) -> None: ...

    @abstractmethod
    def take_whole(self, body: Json) -> None:
        """A response that was not streamed."""

    @abstractmethod
    def finish(self) -> list[ToolCall]:
        """Raises unless the turn ended well."""

    @abstractmethod
    def blocks(self) -> list[Json]:
        """The turn as its provider wants it back."""

    def say(self, text: str | None) -> None:
        if not text:
            return
        self._first = self._first or text.lstrip()[:1]
        self._parts.append(text)
        if self._first == "{" or not self._only_json:
            self.was_shown = True
            self._on_delta(text)

    @property
    def text(self) -> str:
        return "".join(self._parts)


def arguments_of(call: ToolCall) -> Json:
    """For an API that takes a call back as an object. Broken arguments were already answered as such."""
    try:
        given = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return given if isinstance(given, dict) else {}
