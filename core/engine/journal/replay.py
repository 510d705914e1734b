"""What the engine must know of the past in order to go on: a fold of the journal, kept current as it grows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from disputatio.core.engine.acts import Act, LedgerAct, Note
from disputatio.core.engine.journal import events as ev


@dataclass
class Conversation:
    """The recorded turns of a call that has no reply yet."""

    party: str = ""
    prompt: str | None = None
    turns: list[ev.TurnFinished] = field(default_factory=list)
    tools: dict[tuple[int, str], ev.ToolUsed] = field(default_factory=dict)
    refusals: dict[int, str] = field(default_factory=dict)


class Replay:
    def __init__(self, started: ev.RunStarted) -> None:
        self.started = started
        self.settings = started.settings
        self.length = 0
        self.written: set[str] = set()  # the keys of facts
        self.values: dict[str, ev.Recorded] = {}
        self.replies: dict[str, ev.Replied] = {}
        self.answers: dict[str, ev.Answered] = {}
        self.question: ev.Asked | None = None
        self.asked: set[str] = set()
        self.ended: ev.RunEnded | None = None
        self.conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self.turns: Counter[str] = Counter()  # by call
        self.attempts: Counter[str] = Counter()  # by role
        self.quirks: defaultdict[str, set[str]] = defaultdict(set)  # by party
        self.pending: dict[int, Act] = {}
        self.applied: defaultdict[str, list[LedgerAct]] = defaultdict(list)  # by checkpoint
        self.notes: list[Note] = []
        self.acts: list[Act] = []  # all that were received
        self.entries: list[ev.EntryChanged] = []
        self.paid: list[ev.CallStarted] = []  # the calls that were not taken from an earlier journal
        self.warnings: set[str] = set()
        self.informed: list[ev.ToolUsed] = []  # those that a reply came after, in the same conversation
        self.degraded = False
        self.resumes = 0
        self.calls = started.carried.calls if started.carried else 0  # this run's own, without inherited ones
        self.cost = (started.carried and started.carried.cost) or 0.0

    @classmethod
    def of(cls, events: Sequence[ev.Event]) -> Self:
        assert isinstance(events[0], ev.RunStarted)
        replay = cls(events[0])
        for event in events:
            replay.apply(event)
        return replay

    def apply(self, event: ev.Event) -> None:
        self.length = event.seq
        match event:
            case ev.CallEvent():
                self._apply_call(event)
            case ev.RunResumed():
                self.resumes += 1
                self.ended = None
            case ev.RunEnded():
                self.ended = event
                if event.status != "waiting":
                    self.question = None
            case ev.SettingsChanged():
                self.settings = event.settings
            case ev.Recorded():
                self.values[event.key] = event
            case ev.Asked():
                self.question = event
                self.asked.add(event.key)
            case ev.Answered():
                if self.question and self.question.key == event.key:
                    self.question = None
                if event.answer.key != "stop":
                    self.answers[event.key] = event
            case ev.ActApplied():
                act = self.pending.pop(event.received)
                if not event.refused and isinstance(act, Note):
                    self.notes.append(act)
                elif not event.refused and isinstance(act, LedgerAct):
                    self.applied[event.key].append(act)
            case ev.ActReceived():
                self.pending[event.seq] = event.act
                self.acts.append(event.act)
                self.written.add(event.key)
            case ev.EntryChanged():
                self.entries.append(event)
                self.written.add(event.key)
            case ev.Warned():
                self.warnings.add(event.text)
                self.degraded |= event.degrades
            case _:
                self.written.add(event.key)

    def _apply_call(self, event: ev.CallEvent) -> None:
        conversation = self.conversations[event.key]
        if isinstance(event, ev.TurnFinished | ev.CallFailed) and not (event.inherited or event.reused):
            self.calls += 1
            self.cost += event.cost or 0.0
        match event:
            case ev.CallStarted():
                self.attempts[event.role] = max(self.attempts[event.role], int(event.folder.rpartition("-")[2]))
                if conversation.party != event.party:  # one provider's turns mean nothing to another
                    conversation = self.conversations[event.key] = Conversation(event.party)
                conversation.prompt = event.prompt
                self.paid += [] if event.reused else [event]
            case ev.TurnFinished():
                self.turns[event.key] = event.turn
                conversation.turns.append(event)
            case ev.CallFailed() if event.quirk:
                self.quirks[event.party].add(event.quirk)
            case ev.ToolUsed():
                conversation.tools[event.turn, event.call_id] = event
            case ev.ReplyRefused() if not event.final:
                conversation.refusals[event.turn] = event.problem
            case ev.ReplyRefused():
                del self.conversations[event.key]
            case ev.Replied():
                self.replies[event.key] = event
                self.informed += conversation.tools.values()
                del self.conversations[event.key]
