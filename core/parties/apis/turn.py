"""One response, gathered from its events."""

import json
from abc import ABC, abstractmethod
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.protocol import OnDelta, ToolCall, Usage, ignore
from disputatio.core.parties.tokens import estimate_tokens

Json = dict[str, Any]

# A server that keeps to the output cap stays far below both bounds: a token is about 4 characters, in an event of
# about 300 bytes. The spare is for what the cap does not count, such as summaries, signatures and echoed requests.
_CHARACTERS_PER_TOKEN, _SPARE_CHARACTERS = 16, 2**16
_BYTES_PER_TOKEN, _SPARE_BYTES = 1_000, 2**22


class Turn(ABC):
    def __init__(
        self, cap: int, on_delta: OnDelta = ignore, on_thought: OnDelta = ignore, *, only_json: bool = False
    ) -> None:
        """`cap` is the output cap. With `only_json`, text is passed on only if it starts like a reply."""
        self.usage = Usage()  # as the server reported it
        self.has_begun = False
        self.has_ended = False
        self.was_shown = False
        self._cap = cap
        self._on_delta = on_delta
        self._on_thought = on_thought
        self._only_json = only_json
        self._parts: list[str] = []
        self._thoughts: list[str] = []
        self._output: list[str] = []  # text, reasoning and tool arguments
        self._characters = self._bytes = self._unseen_tokens = 0
        self._first = ""
        self._start()

    @abstractmethod
    def _start(self) -> None:
        """Set up what this API gathers."""

    @abstractmethod
    def take(self, event: Json) -> None: ...

    def take_whole(self, body: Json) -> None:
        """Take a response that was not streamed."""
        self.take(body)

    @abstractmethod
    def finish(self) -> list[ToolCall]:
        """Raises unless the turn ended well."""

    @abstractmethod
    def blocks(self) -> list[Json]:
        """The turn as its provider wants it back."""

    def count_bytes(self, count: int) -> None:
        """Raises once the response is too long, which also ends a line or an error page that never does."""
        self._bytes += count
        if self._bytes > self._cap * _BYTES_PER_TOKEN + _SPARE_BYTES:
            self._unseen_tokens = self._cap
            raise faults.endless(self._cap)

    def count_output(self, text: str) -> None:
        """Raises once the model has written far more than the cap allows."""
        self._output.append(text)
        self._characters += len(text)
        if self._characters > self._cap * _CHARACTERS_PER_TOKEN + _SPARE_CHARACTERS:
            raise faults.endless(self._cap)

    def say(self, text: str | None) -> None:
        if not text:
            return
        self.count_output(text)
        self._first = self._first or text.lstrip()[:1]
        self._parts.append(text)
        if self._first == "{" or not self._only_json:
            self.was_shown = True
            self._on_delta(text)

    def think(self, text: str | None) -> None:
        if text:
            self.count_output(text)
            self._thoughts.append(text)
            self._on_thought(text)

    def start_paragraph(self) -> None:
        """Set the next part of a summary off from the last."""
        if self._thoughts:
            self.think("\n\n")

    @property
    def text(self) -> str:
        return "".join(self._parts)

    @property
    def reasoning(self) -> str:
        return "".join(self._thoughts)

    def used(self, prompt_tokens: int, *, was_cancelled: bool = False) -> Usage:
        """What the response is paid for. Most servers count at its end, so one that broke off is estimated."""
        if self.has_ended or not (self._characters or self._unseen_tokens or (was_cancelled and self.has_begun)):
            return self.usage
        output = max(self.usage.output_tokens, self._unseen_tokens, estimate_tokens("".join(self._output)))
        return self.usage.model_copy(
            update={"input_tokens": self.usage.input_tokens or prompt_tokens, "output_tokens": output}
        )


def arguments_of(call: ToolCall) -> Json:
    """For an API that takes a call back as an object. Broken arguments were already answered as such."""
    try:
        given = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return given if isinstance(given, dict) else {}
