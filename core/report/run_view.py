"""A run as it stands after some events. The console, reports and the JSON result all read this one fold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from disputatio.core.engine.acts import Act, Applied
from disputatio.core.engine.blocks import Entry, Outcome, Section
from disputatio.core.engine.halts import Failure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.method_spec import ROUNDS
from disputatio.core.engine.moderator import Question
from disputatio.core.report.masks import without_secrets
from disputatio.core.report.transcript import Tally, Transcript

Status = Literal["running"] | ev.Ending


@dataclass
class Phase:
    path: str
    title: str
    depth: int
    first_seq: int
    started: float
    last_seq: int | None = None  # fold up to this to see the run as it stood at the phase's end
    ended: float | None = None
    tally: Tally = field(default_factory=Tally)


@dataclass
class Thread:
    """A ledger entry as it now stands, and everything that happened to it."""

    entry: Entry
    within: str
    moves: list[ev.EntryChanged] = field(default_factory=list)


@dataclass
class ActRecord:
    act: Act
    phase: str
    applied: bool = False
    refused: str = ""


@dataclass(frozen=True)
class Decision:
    """A question that the moderator answered."""

    question: Question
    answer: ev.Answered
    phase: str


class RunView:
    def __init__(self, events: Iterable[ev.Event], *, masks: bool = True) -> None:
        started, *rest = events
        self.masks = masks
        assert isinstance(started, ev.RunStarted)
        self.started = started
        self.id = started.run
        self.title = without_secrets(started.title)
        self.card = started.card
        self.settings = started.settings
        self.seq = started.seq
        self.updated = started.at
        self.status: Status = "running"
        self.exit_code: int | None = None
        self.ended_at = 0  # the line of its latest ending
        self.outcome: Outcome | None = None
        self.error: Failure | None = None
        self.asked: ev.Asked | None = None
        self.paused = False
        self.degraded = False
        self.rounds = 0
        self.phases: list[Phase] = []
        self.transcript = Transcript()
        if past := started.carried:
            self.transcript.own = Tally(past.calls, past.input_tokens, past.output_tokens, past.cost)
        self.threads: dict[tuple[str, str, str], Thread] = {}  # by inner run, group and id
        self.sections: dict[tuple[str, str], Section] = {}  # by inner run and id
        self.details: dict[str, Any] = {}
        self.revisions: list[ev.Revised] = []
        self.said: list[str] = []
        self.warnings: list[str] = []
        self.acts: dict[int, ActRecord] = {}
        self.decisions: list[Decision] = []
        self._open_phases: dict[str, Phase] = {}
        self._first_own_phase = 0
        self._questions: dict[str, ev.Asked] = {}  # these outlive a resume, which may bring an answer
        for event in rest:
            self.apply(event)

    @property
    def question(self) -> Question | None:
        return self.asked.question if self.asked else None

    @property
    def phase(self) -> str:
        """Where the run is, such as "Round 2 · Induction"."""
        return " · ".join(phase.title for phase in self._open_phases.values())

    @property
    def ledger(self) -> list[Thread]:
        """The run's own entries, without those of inner runs."""
        return [thread for thread in self.threads.values() if not thread.within]

    def seat_title(self, seat: str) -> str:
        """What to call whoever made a move: a seat, the moderator or code."""
        if seat not in self.settings.seats:
            return seat.capitalize()
        title = self.card.seats[seat != "a"]
        return f"{title} {seat[1:] or 1}" if seat != "a" and len(self.settings.critics) > 1 else title

    def upcoming(self) -> list[str]:
        """The titles of the phases that may still come."""
        if self.status == "finished":
            return []
        planned: list[str] = []
        for title in self.card.phases:
            numbers = range(1, self.settings.max_rounds + 1)
            planned.extend([title.format(n=number) for number in numbers] if title == ROUNDS else [title])
        begun = {phase.title for phase in self.phases[self._first_own_phase :] if phase.depth == 0}
        return planned[max((index + 1 for index, title in enumerate(planned) if title in begun), default=0) :]

    def mark_interrupted(self) -> None:
        """The journal cannot tell that its process died; whoever knows says so."""
        if self.status == "running":
            self.apply(ev.RunEnded(seq=self.seq, at=self.updated, status="interrupted", exit_code=130))

    def apply(self, event: ev.Event) -> None:
        self.seq, self.updated = event.seq, event.at
        if self.masks and not isinstance(event, ev.Recorded | ev.TurnFinished):  # no view shows what those hold
            event = without_secrets(event.model_copy(update={"text": ""}) if isinstance(event, ev.ToolUsed) else event)
        match event:
            case ev.CallEvent():
                self.transcript.apply(event, self.phase)
                if isinstance(event, ev.TurnFinished | ev.CallFailed):
                    for phase in self._open_phases.values():
                        phase.tally.add(event)
            case ev.RunResumed() | ev.RunEnded():
                self._apply_status(event)
            case ev.PhaseStarted():
                self.phases.append(Phase(event.path, event.title, event.depth, event.seq, event.at))
                self._open_phases[event.path] = self.phases[-1]
                self.rounds = max(self.rounds, event.round or 0) if not event.within else self.rounds
            case ev.PhaseEnded() if event.path in self._open_phases:
                ended = self._open_phases.pop(event.path)
                ended.last_seq, ended.ended = event.seq, event.at
            case ev.Asked() | ev.Answered() | ev.ActReceived() | ev.ActApplied():
                self._apply_moderation(event)
            case _:
                self._apply_fact(event)

    def _apply_status(self, event: ev.RunResumed | ev.RunEnded) -> None:
        self.transcript.halt(event.at)
        self.paused = False
        if isinstance(event, ev.RunResumed):
            self.status, self.exit_code, self.outcome, self.error, self.asked = "running", None, None, None, None
            return
        self.status, self.exit_code, self.ended_at = event.status, event.exit_code, event.seq
        self.outcome, self.error = event.outcome, event.error
        if event.status != "waiting":
            self.asked = None

    def _apply_moderation(self, event: ev.Asked | ev.Answered | ev.ActReceived | ev.ActApplied) -> None:
        match event:
            case ev.Asked():
                self.asked = self._questions[event.key] = event
            case ev.Answered() if event.key in self._questions:
                question = self._questions.pop(event.key).question
                if event.answer.by == "moderator" and event.answer.reply is None:
                    self.decisions.append(Decision(question, event, self.phase))
                if self.asked and self.asked.key == event.key:
                    self.asked = None
            case ev.ActReceived():
                self.acts[event.seq] = ActRecord(event.act, self.phase)
            case ev.ActApplied():
                record = self.acts[event.received]
                record.applied, record.refused = not event.refused, event.refused
                if record.act.kind in ("pause", "proceed"):
                    self.paused = record.act.kind == "pause"
                if isinstance(act := record.act, Applied):
                    others = [id for id in self.details.get("applied", ()) if id not in act.ids]
                    self.details["applied"] = others if act.undone else [*others, *act.ids]

    def _apply_fact(self, event: ev.Event) -> None:
        match event:
            case ev.SettingsChanged():
                self.settings = event.settings
            case ev.MethodSwitched():
                self.card = event.card
                self._first_own_phase = len(self.phases)
            case ev.EntryChanged():
                key = (event.within, event.entry.group, event.entry.id)
                thread = self.threads.setdefault(key, Thread(event.entry, event.within))
                thread.entry = event.entry
                thread.moves.append(event)
            case ev.Published() if event.section.blocks:
                self.sections[event.within, event.section.id] = event.section
            case ev.Published():
                self.sections.pop((event.within, event.section.id), None)
            case ev.DetailsSet() if not event.within:
                self.details |= event.details
            case ev.Revised():
                self.revisions.append(event)
            case ev.Said():
                self.said.append(event.text)
            case ev.Warned():
                self.warnings.append(event.text)
                self.degraded |= event.degrades
