"""What the engine asks of a provider. An adapter makes one attempt; retries and time limits are the engine's."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict

ROLE_HEADER = "X-Disputatio-Role"


class _Stored(BaseModel):
    """These go into the journal as they are, so a field can be added but never renamed."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class PartySpec(_Stored):
    """All that is needed to reach a party again. It names a key's variable, never a key."""

    name: str  # as the user wrote it
    kind: str  # its provider
    model: str
    url: str | None = None
    key_variable: str | None = None
    effort: str | None = None
    window: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    headers: dict[str, str] = {}
    header_variables: dict[str, str] = {}  # for secret headers: the variable that holds each
    body: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash((self.name, self.kind, self.model, self.url))

    @property
    def label(self) -> str:
        return f"{self.kind}:{self.model}" if self.model else self.kind


class Usage(_Stored):
    input_tokens: int = 0  # all of them, cached or not
    output_tokens: int = 0  # reasoning included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    long_cache_write_tokens: int = 0  # among those, the dearer ones that are kept for an hour

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class ToolCall(_Stored):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it


class Completion(_Stored):
    """One whole provider turn: a reply, or a request for tools."""

    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    opaque: tuple[dict[str, Any], ...] = ()  # blocks that the provider wants back in a tool loop
    usage: Usage
    warnings: tuple[str, ...] = ()

    def blocks_for(self, party: PartySpec) -> list[dict[str, Any]] | None:
        """None for a turn of another party, whose signed blocks this one would refuse."""
        return next((kept["blocks"] for kept in self.opaque if kept.get("party") == party.label), None)

    @property
    def whole(self) -> str:
        return "\n".join([self.text, *(f"{call.name}({call.arguments})" for call in self.tool_calls)])


@dataclass(frozen=True)
class UserMessage:
    text: str
    stable: str = ""  # goes before `text`; repeats from call to call, so it is worth caching

    @property
    def whole(self) -> str:
        gap = "\n\n" if self.stable and not self.stable.endswith("\n") else ""
        return self.stable + gap + self.text


@dataclass(frozen=True)
class ToolAnswer:
    call_id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class ToolAnswers:
    answers: tuple[ToolAnswer, ...]

    @property
    def whole(self) -> str:
        return "\n\n".join(answer.text for answer in self.answers)


Message = UserMessage | Completion | ToolAnswers


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


OnDelta = Callable[[str], None]
OnProgress = Callable[[str, int, int | None], None]  # what, how much is done, out of how much; from any thread


def ignore(*_: object) -> None:
    pass


def is_one_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


@dataclass(frozen=True)
class Request:
    """`schema` is a JSON Schema without references, in which any node may carry these hints:

    - `maxLength`, `maxItems`, `minItems`: bounds that steer small models; never sent to a vendor.
    - `x-ids` on an array of objects: exactly one item for each of these values of `id`, in order.
    - `x-grammar`: keywords merged into the node where a grammar enforces the schema.
    - `x-tiny`: keywords merged after those, for the trial model alone.
    """

    role: str  # METHOD/ROLE, sent as ROLE_HEADER
    system: str
    messages: tuple[Message, ...]
    schema: dict[str, Any]
    tools: tuple[ToolSpec, ...] = ()
    tools_spent: bool = False  # the tools stay declared, but the model must now answer
    effort: str | None = None
    max_output_tokens: int | None = None  # None: the party's own ample default
    quirks: frozenset[str] = frozenset()  # what earlier faults of this run taught about the party
    long_cache: bool = False  # the start of the prompt is worth the provider's longer cache lifetime
    accepts: Callable[[str], bool] = is_one_object  # whether a text is a valid reply
    enforce_schema: bool = True  # an adapter turns this off to let the model choose a tool
    on_thought: OnDelta = ignore  # gets the reasoning, or its summary, as it streams
    on_cancel: Callable[[Usage], None] = ignore  # gets what a call had used when it was cancelled

    @property
    def whole(self) -> str:
        return "\n\n".join([self.system, *(message.whole for message in self.messages)])


FaultKind = Literal[
    "passing",  # worth another try
    "quirk",  # the server refused one feature; try again at once with `quirk` set
    "unavailable",  # no key, key or model refused, program missing
    "failed",  # anything else that stopped the call
    "unusable",  # it answered, but was cut off, empty, refused or filtered
]
FaultCause = Literal[
    "load",  # the server is overloaded or limits our rate, which may last for a while
    "chance",  # the reply went wrong in a way that the same request may not repeat
    "size",  # the prompt does not fit the window
]


@dataclass
class Fault(Exception):
    """The provider's failure, as opposed to a bug of ours. `message` is one line and holds no key."""

    kind: FaultKind
    message: str
    usage: Usage = field(default_factory=Usage)
    retry_after: float | None = None
    quirk: str | None = None
    cause: FaultCause | None = None

    def __str__(self) -> str:
        return self.message


class Party(Protocol):
    async def prepare(self, on_progress: OnProgress) -> None:
        """Do the slow set-up (import an SDK, fetch and start a model) without blocking the loop. Safe to repeat."""

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        """Stream one turn, or raise `Fault`. Cancelling it ends the request and any process that it started."""

    async def aclose(self) -> None: ...
