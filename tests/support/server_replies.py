"""What the stand-in server can be told to do. A plain dict is sent as JSON text, and a str as it is."""

import threading
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Reply:
    """A reply with its particulars. `stop` is "end", "cap", "refusal", "filter", or a provider's own word."""

    content: Any = ""
    input_tokens: int | None = None  # 100, or all of a long prompt where fewer would mean that it was cut
    output_tokens: int = 50
    cached_tokens: int = 0  # among the input tokens
    stop: str = "end"
    reasoning: str = ""  # sent in the provider's own reasoning block
    calls: tuple = ()
    stop_details: dict | None = None  # Anthropic's


class UseTools(Reply):
    """`UseTools(("read_file", {"path": "a"}), ...)`. Arguments given as a str are sent as they are."""

    def __init__(self, *calls, **particulars):
        super().__init__(calls=calls, **{"reasoning": "I should look first.", **particulars})


class OutputCap(Reply):
    def __init__(self, content='{"cut": "of', **particulars):
        super().__init__(content, stop="cap", **particulars)


class Refusal(Reply):
    def __init__(self, content="I cannot help with that.", **particulars):
        super().__init__(content, stop="refusal", **particulars)


class Filtered(Reply):
    """Anthropic has no filter apart from its refusals, and gets one of those."""

    def __init__(self, content="", **particulars):
        super().__init__(content, stop="filter", **particulars)


@dataclass
class Slow:
    """The reply in `chunks` pieces, spread over `seconds`."""

    reply: Any
    seconds: float = 1.0
    chunks: int = 10


@dataclass
class Held:
    """Nothing is sent until `gate` is set."""

    reply: Any
    gate: threading.Event = field(default_factory=threading.Event)


@dataclass
class Status:
    """An HTTP error. With 200 it is an error object in a 200 body, for which `error` gives the provider's name."""

    code: int
    message: str = ""
    retry_after: Any = None
    error: str | None = None
    body: Any = None  # in place of the API's usual one
    headers: dict = field(default_factory=dict)


class Quota(Status):
    def __init__(self):
        super().__init__(429, "You have no credit left.", error="insufficient_quota")


@dataclass
class Cut:
    """All the text and no terminal event. The stream ends cleanly, or with `drop` the connection is lost."""

    reply: Any = "{}"
    drop: bool = False


@dataclass
class ErrorEvent:
    """HTTP 200 and some text, then an error event that stands for the status `code`."""

    code: int = 529
    message: str = "Overloaded"
    error: str | None = None


@dataclass
class Page:
    """HTTP 200 with a body of any other kind."""

    body: str = "<!doctype html><html><body>Please sign in</body></html>"
    media: str = "text/html; charset=utf-8"


class Silence:
    """The stream starts, and then nothing comes."""


@dataclass
class Trickle:
    """A character now and then, without end."""

    every: float = 0.05


@dataclass
class Endless:
    """A flood without end, of "text", "reasoning" or tool "arguments"; or of one "line", or of an "error" page."""

    of: str = "text"


class Hangup:
    """The connection is closed before any answer."""
