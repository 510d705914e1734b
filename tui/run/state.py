"""What the run screen draws: a run's events so far, the text that is still arriving, and where the user is looking."""

from collections.abc import Sequence

from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.parties.naming import is_person
from disputatio.core.report.run_view import Phase, RunView
from disputatio.core.review.stored_review import Review
from disputatio.tui.live import Delta, Progress, Update
from disputatio.tui.subject.dispute import Dispute

_FACTS = (ev.Published, ev.EntryChanged, ev.DetailsSet, ev.Said, ev.Revised)


class RunState:
    def __init__(self, folder: RunFolder, events: Sequence[ev.Event], view: RunView | None = None) -> None:
        self.folder, self.events = folder, list(events)
        self.now = view or RunView(events)
        self.arriving: dict[str, str] = {}  # raw text, by call
        self.thoughts: dict[str, str] = {}  # the provider's summary of a call's reasoning, until its reply is in
        self.requests: dict[str, ev.CallStarted] = {}  # each call's latest
        self.progress: dict[str, Progress] = {}  # of the work that is going on, by its words
        self.progress_lines = 0  # the most at once since the last call; the panes would jump if the lines came and went
        self.past: Phase | None = None  # the phase at whose end the user is looking
        self._shown: RunView | None = None  # where that is not `now`
        self._dispute: tuple[int, Dispute] | None = None

    @property
    def dispute(self) -> Dispute:
        view = self.view
        if not self._dispute or self._dispute[0] != view.seq or self._dispute[1].view is not view:
            self._dispute = view.seq, Dispute(Review(view, self.folder))
        return self._dispute[1]

    @property
    def view(self) -> RunView:
        if not (self.past or self.withheld()):
            return self.now
        self._shown = self._shown or RunView(self.shown_events())
        return self._shown

    def shown_events(self) -> list[ev.Event]:
        """Up to where the user is looking, without what the method made of a reply that is withheld."""
        events = self.events[: self.past.last_seq] if self.past else self.events
        since = min((self.now.transcript.speeches[key].first_seq for key in self.withheld()), default=None)
        return [event for event in events if since is None or event.seq < since or not isinstance(event, _FACTS)]

    def withheld(self) -> set[str]:
        """The sealed calls that a person who holds a seat may not see until they have given their own reply."""
        own = {seat for seat, party in self.now.settings.seats.items() if is_person(party)}
        if not own or self.now.status == "finished":
            return set()
        speeches = self.now.transcript.speeches.values()
        replied = max((s.ended or 0 for s in speeches if s.seat in own and s.reply is not None), default=0)
        return {s.key for s in speeches if s.sealed and s.seat not in own and s.started >= replied}

    def take(self, update: Update) -> None:
        if isinstance(update, Delta):
            texts = self.thoughts if update.is_thought else self.arriving
            texts[update.key] = texts.get(update.key, "") + update.text
        elif isinstance(update, Progress):
            self.progress = {what: one for what, one in self.progress.items() if not one.total and what != update.what}
            if not update.total or update.done < update.total:
                self.progress[update.what] = update
            self.progress_lines = max(self.progress_lines, len(self.progress))
        else:
            self.events.append(update)
            self.now.apply(update)
            self._shown = self._shown if self.past else None
            if isinstance(update, ev.CallStarted | ev.Replied):
                self.arriving.pop(update.key, None)
                self.thoughts.pop(update.key, None)
            if isinstance(update, ev.CallStarted):
                self.requests[update.key] = update
            if isinstance(update, ev.CallStarted | ev.Replied | ev.Asked | ev.RunEnded):
                self.progress, self.progress_lines = {}, 0  # not all work says when it has ended

    def replace(self, events: Sequence[ev.Event], view: RunView) -> None:
        """With the journal as it has been read again."""
        self.events, self.now, self._shown = list(events), view, None

    def look_at(self, phase: Phase | None) -> None:
        """A phase that has not ended is the present."""
        self.past = phase if phase and phase.last_seq else None
        self._shown = None

    def step(self, by: int) -> None:
        """To the end of the phase before or after, and past the last of them to the present."""
        ended = [phase for phase in self.now.phases if phase.depth == 0 and phase.last_seq]
        here = self.past.last_seq or 0 if self.past else self.now.seq + 1
        if by > 0:
            self.look_at(next((phase for phase in ended if (phase.last_seq or 0) > here), None))
        elif earlier := [phase for phase in ended if (phase.last_seq or 0) < here]:
            self.look_at(earlier[-1])
