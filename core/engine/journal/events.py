"""Everything that can happen in a run. The journal is a list of these, and every view is a fold of that list."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from disputatio.core.base.stored import Stored
from disputatio.core.engine.acts import Act
from disputatio.core.engine.blocks import Block, Entry, MethodInfo, Outcome, Section
from disputatio.core.engine.halts import Failure
from disputatio.core.engine.moderator import Answer, Question
from disputatio.core.engine.settings import Settings
from disputatio.core.parties.protocol import Completion, Usage

FORMAT = 3  # it goes up with each release that changes a flow, which marks the runs to carry over

Ending = Literal["finished", "waiting", "failed", "stopped", "interrupted"]


class Event(Stored):
    seq: int = 0
    at: float = 0.0  # seconds since the epoch
    key: str = ""  # the path of the step or fact
    within: str = ""  # the path of the inner run that it belongs to
    lanes: dict[str, int] = {}  # for each enclosing `together`, which branch
    inherited: bool = False  # copied from the run that this one was forked from
    reused: bool = False  # copied from the journal that an earlier release wrote for this run


class CarriedOver(Stored):
    """What a run keeps of its past under an earlier release."""

    journal: str  # the name of the old journal, which lies beside the new one
    stale: tuple[str, ...] = ()  # globs of the roles whose old prompts lacked something that today's have
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


class RunStarted(Event):
    type: Literal["run_started"] = "run_started"
    format: int = FORMAT
    run: str
    card: MethodInfo
    title: str
    cwd: str
    inputs: str  # the hash of the method's stored inputs
    material: str = ""  # the hash of the sections that were known at the start, as JSON
    values: dict[str, Any] = {}  # the method's own options as they were given, to start another like it
    settings: Settings
    roles: tuple[str, ...] = ()  # those that this order may call on
    writes: bool = False  # among the user's files
    grants: tuple[str, ...] = ()  # what else its options let it do, which an agent may not take further unasked
    command: str = ""  # that began it, where that is not the method's name
    branch: str = ""  # that a review is about
    recall: bool = False
    about: str = ""  # the contradiction in the register that this run works on
    forked_from: str | None = None
    carried: CarriedOver | None = None


class RunResumed(Event):
    type: Literal["run_resumed"] = "run_resumed"


class RunEnded(Event):
    type: Literal["run_ended"] = "run_ended"
    status: Ending
    exit_code: int
    outcome: Outcome | None = None
    error: Failure | None = None


class MethodSwitched(Event):
    type: Literal["method_switched"] = "method_switched"
    card: MethodInfo


class SettingsChanged(Event):
    type: Literal["settings_changed"] = "settings_changed"
    settings: Settings


class PhaseStarted(Event):
    type: Literal["phase_started"] = "phase_started"
    path: str
    title: str
    depth: int = 0
    round: int | None = None


class PhaseEnded(Event):
    type: Literal["phase_ended"] = "phase_ended"
    path: str


class CallEvent(Event):
    """`key` is the path of the call; its turns and tool uses are steps below it."""

    role: str
    seat: str
    party: str


class CallStarted(CallEvent):
    """One request to a provider is about to go out."""

    type: Literal["call_started"] = "call_started"
    folder: str  # under RUN/calls
    turn: int
    purpose: Literal["reply", "tools", "correction"] = "reply"
    sealed: bool = False
    limit: float | None = None  # the seconds that it may take; None for a person
    prompt: str | None = None  # the hash of the stored prompt, where a tool loop must go on with it unchanged


class TurnFinished(CallEvent):
    type: Literal["turn_finished"] = "turn_finished"
    turn: int
    completion: Completion
    cost: float | None


class CallFailed(CallEvent):
    """A request failed, and counts as a call. `retry_in` is set when it will be tried again unasked."""

    type: Literal["call_failed"] = "call_failed"
    kind: str
    message: str
    usage: Usage
    cost: float | None
    retry_in: float | None = None
    quirk: str | None = None


class ToolUsed(CallEvent):
    type: Literal["tool_used"] = "tool_used"
    turn: int
    call_id: str
    tool: str
    summary: str
    text: str
    paths: tuple[str, ...] = ()
    failed: bool = False
    spans: tuple[tuple[str, str, int, int], ...] = ()


class ReplyRefused(CallEvent):
    """A turn broke the reply's rules. When `final`, the exchange is given up and a retry starts afresh."""

    type: Literal["reply_refused"] = "reply_refused"
    turn: int
    problem: str
    final: bool


class Replied(CallEvent):
    type: Literal["replied"] = "replied"
    reply: dict[str, Any]


class Recorded(Event):
    """The result of a step that is not a call: a measure, a draw, a file read, a side effect."""

    type: Literal["recorded"] = "recorded"
    value: Any


class Asked(Event):
    type: Literal["asked"] = "asked"
    question: Question


class Answered(Event):
    type: Literal["answered"] = "answered"
    answer: Answer


class ActReceived(Event):
    type: Literal["act_received"] = "act_received"
    act: Act


class ActApplied(Event):
    """`key` is the checkpoint at which it took effect, or was refused."""

    type: Literal["act_applied"] = "act_applied"
    received: int  # the `seq` of its ActReceived
    refused: str = ""


class EntryChanged(Event):
    type: Literal["entry_changed"] = "entry_changed"
    entry: Entry
    by: str  # a seat, "moderator" or "code"
    move: str  # what happened, in a word or two
    reason: str = ""
    blocks: tuple[Block, ...] = ()


class Published(Event):
    type: Literal["published"] = "published"
    section: Section


class DetailsSet(Event):
    type: Literal["details_set"] = "details_set"
    details: dict[str, Any]


class Revised(Event):
    type: Literal["revised"] = "revised"
    label: str
    diff: str


class Said(Event):
    type: Literal["said"] = "said"
    text: str


class Warned(Event):
    type: Literal["warned"] = "warned"
    text: str
    degrades: bool = False


AnyEvent = Annotated[
    RunStarted | RunResumed | RunEnded | MethodSwitched | SettingsChanged | PhaseStarted | PhaseEnded
    | CallStarted | TurnFinished | CallFailed | ToolUsed | ReplyRefused | Replied | Recorded
    | Asked | Answered | ActReceived | ActApplied
    | EntryChanged | Published | DetailsSet | Revised | Said | Warned,
    Field(discriminator="type"),
]  # fmt: skip


@cache
def _reader() -> TypeAdapter[Event]:
    return TypeAdapter(AnyEvent)


def parse_event(line: bytes) -> Event:
    return _reader().validate_json(line)


def event_json(event: Event) -> dict[str, Any]:
    """The event as plain values, its type first and without the common fields that are empty."""
    values = event.model_dump()
    unset = [name for name in ("key", "within", "lanes", "inherited", "reused") if not values[name]]
    return {"type": values["type"]} | {name: value for name, value in values.items() if name not in unset}
