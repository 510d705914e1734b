"""What the run screen draws: a run's events so far, the text that is still arriving, and where the user is looking."""

from collections.abc import Sequence

from disputatio.core.run.journal import events as ev
from disputatio.core.views.run_view import Phase, RunView
from disputatio.tui.live import Delta, Progress, Update


class RunState:
    def __init__(self, events: Sequence[ev.Event], view: RunView | None = None) -> None:
        self.events = list(events)
        self.now = view or RunView(events)
        self.arriving: dict[str, str] = {}  # raw text, by call
        self.progress: dict[str, Progress] = {}  # of the work that is going on, by its words
        self.past: Phase | None = None  # the phase at whose end the user is looking
        self._then = self.now

    @property
    def view(self) -> RunView:
        return self._then if self.past else self.now

    def take(self, update: Update) -> None:
        if isinstance(update, Delta):
            self.arriving[update.key] = self.arriving.get(update.key, "") + update.text
        elif isinstance(update, Progress):
            self.progress = {what: one for what, one in self.progress.items() if not one.total and what != update.what}
            if not update.total or update.done < update.total:
                self.progress[update.what] = update
        else:
            self.events.append(update)
            self.now.apply(update)
            if isinstance(update, ev.CallStarted | ev.Replied):
                self.arriving.pop(update.key, None)
            if isinstance(update, ev.CallStarted | ev.Replied | ev.Asked | ev.RunEnded):
                self.progress = {}  # not all work says when it has ended

    def look_at(self, phase: Phase | None) -> None:
        """A phase that has not ended is the present."""
        self.past = phase if phase and phase.last_seq else None
        if self.past:
            self._then = RunView(self.events[: self.past.last_seq])

    def step(self, by: int) -> None:
        """To the end of the phase before or after, and past the last of them to the present."""
        ended = [phase for phase in self.now.phases if phase.depth == 0 and phase.last_seq]
        here = self.past.last_seq or 0 if self.past else self.now.seq + 1
        if by > 0:
            self.look_at(next((phase for phase in ended if (phase.last_seq or 0) > here), None))
        elif earlier := [phase for phase in ended if (phase.last_seq or 0) < here]:
            self.look_at(earlier[-1])
