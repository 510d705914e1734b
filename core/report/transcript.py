"""Who said what, and what it cost."""

from dataclasses import dataclass, field
from typing import Any, Literal

from disputatio.core.base.plain import counted
from disputatio.core.engine.journal import events as ev


@dataclass
class Tally:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # None once any call had no known price

    def add(self, event: ev.TurnFinished | ev.CallFailed) -> None:
        usage = event.completion.usage if isinstance(event, ev.TurnFinished) else event.usage
        self.calls += 1
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cost = None if self.cost is None or event.cost is None else self.cost + event.cost

    @property
    def price(self) -> str:
        if self.cost is None:
            return "cost unknown"
        return f"${self.cost:.4f}" if 0 < self.cost < 0.01 else f"${self.cost:.2f}"

    def __str__(self) -> str:
        tokens = self.input_tokens + self.output_tokens
        size = f"{tokens / 1000:.1f}k" if tokens >= 1000 else str(tokens)
        return f"{counted(self.calls, 'call')} · {size} tokens · {self.price}"


@dataclass
class Speech:
    """One role's call, from its first request to its reply."""

    key: str  # also names it to `fork`
    role: str
    seat: str
    party: str
    phase: str
    first_seq: int
    started: float
    sealed: bool
    inherited: bool
    state: Literal["writing", "done", "failed", "interrupted"] = "writing"
    ended: float | None = None
    reply: dict[str, Any] | None = None
    activity: list[str] = field(default_factory=list)  # tool uses, retries and corrections, a line each
    folders: list[str] = field(default_factory=list)  # under RUN/calls, one for each request


def activity_line(event: ev.CallEvent) -> str | None:
    match event:
        case ev.ToolUsed():
            return event.summary
        case ev.CallFailed(retry_in=None):
            return f"failed: {event.message}"
        case ev.CallFailed():
            return f"{event.message}; retrying in {event.retry_in:g} s"
        case ev.ReplyRefused():
            return f"{'unusable' if event.final else 'asked to correct'}: {event.problem}"
    return None


class Transcript:
    def __init__(self) -> None:
        self.speeches: dict[str, Speech] = {}
        self.writing: dict[str, Speech] = {}
        self.own = Tally()
        self.inherited = Tally()
        self.failures: list[ev.CallFailed | ev.ReplyRefused] = []
        self.files_read: dict[str, None] = {}

    def _end(self, key: str, state: Literal["done", "failed", "interrupted"], at: float) -> None:
        self.speeches[key].state, self.speeches[key].ended = state, at
        self.writing.pop(key, None)

    def halt(self, at: float) -> None:
        for key in list(self.writing):
            self._end(key, "interrupted", at)

    def apply(self, event: ev.CallEvent, phase: str) -> None:
        if isinstance(event, ev.CallStarted):
            self._start(event, phase)
            return
        speech = self.speeches[event.key]
        if line := activity_line(event):
            speech.activity.append(line)
        # What an earlier release paid for is counted from the start, whether or not it is used again.
        if isinstance(event, ev.TurnFinished | ev.CallFailed) and (event.inherited or not event.reused):
            (self.inherited if event.inherited else self.own).add(event)
        match event:
            case ev.ToolUsed():
                self.files_read.update(dict.fromkeys(event.paths))
            case ev.CallFailed(retry_in=None) | ev.ReplyRefused(final=True):
                self.failures.append(event)
                self._end(event.key, "failed", event.at)
            case ev.CallFailed():
                self.failures.append(event)
            case ev.Replied():
                speech.reply = event.reply
                self._end(event.key, "done", event.at)

    def _start(self, event: ev.CallStarted, phase: str) -> None:
        who = (event.key, event.role, event.seat, event.party)
        new = Speech(*who, phase, event.seq, event.at, event.sealed, event.inherited)
        speech = self.writing[event.key] = self.speeches.setdefault(event.key, new)
        if speech.state != "writing":
            speech.state, speech.started, speech.ended = "writing", event.at, None
        speech.party, speech.inherited = event.party, event.inherited
        speech.folders.append(event.folder)
