"""What the run screen draws: a run's events so far, the text that is still arriving, and where the user is looking."""

from collections.abc import Sequence

from disputatio.core.run.journal import events as ev
from disputatio.core.views.run_view import Phase, RunView
from disputatio.tui.run.live import Delta, News, Progress


class RunState:
    def __init__(self, events: Sequence[ev.Event], view: RunView | None = None) -> None:
        self.events = list(events)
        self.now = view or RunView(events)
        self.arriving: dict[str, str] = {}  # raw text, by call
        self.progress: Progress | None = None
        self.past: Phase | None = None  # the phase at whose end the user is looking
        self._then = self.now

    @property
    def view(self) -> RunView:
        return self._then if self.past else self.now

    def take(self, news: News) -> None:
        if isinstance(news, Delta):
            self.arriving[news.key] = self.arriving.get(news.key, "") + news.text
        elif isinstance(news, Progress):
            self.progress = None if news.total and news.done >= news.total else news
        else:
            self.events.append(news)
            self.now.apply(news)
            self.progress = None  # work that is still going on soon says so again
            if isinstance(news, ev.CallStarted | ev.Replied):
                self.arriving.pop(news.key, None)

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
