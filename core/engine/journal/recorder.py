"""The one way for an event to happen: it reaches the journal first, then the engine's memory, then whoever watches."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal import scope
from disputatio.core.engine.journal.drift import Mark, Trail, mark_of
from disputatio.core.engine.journal.file import Journal, read_journal
from disputatio.core.engine.journal.replay import Replay
from disputatio.core.engine.journal.reuse import Reuse
from disputatio.core.engine.journal.store import RunFolder

E = TypeVar("E", bound=ev.Event)

# What was paid for or typed is forced to disk. The rest follows from it on replay.
_DURABLE = (ev.TurnFinished, ev.Answered, ev.ActReceived, ev.RunEnded)


class Watcher:
    """A display. The engine never waits for one, so these must return at once; they may be called from any thread."""

    def on_event(self, event: ev.Event) -> None:
        pass

    def on_delta(self, key: str, text: str) -> None:
        """More of the raw text of the call at `key`, since its latest CallStarted."""

    def on_thought(self, key: str, text: str) -> None:
        """More of the provider's summary of that call's reasoning. It is for the moderator's eyes alone."""

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        pass


class EndOfJournal(Exception):
    """A rehearsal has come to something new."""


class Recorder:
    def __init__(self, folder: RunFolder, journal: Journal | None, past: Sequence[ev.Event], watcher: Watcher) -> None:
        self.folder = folder
        self.watcher = watcher
        self.state = Replay.of(past)
        self.trail = Trail(past)
        self._journal = journal
        self._uses: Counter[str] = Counter()
        carried = self.state.started.carried
        self.reuse = Reuse(
            read_journal(folder.path / carried.journal).events if carried else (), self.state, self.write
        )

    def go_live(self) -> Journal:
        """The flow is about to do something that the journal does not have."""
        if self._journal is None:
            raise EndOfJournal
        return self._journal

    def write(self, event: E) -> E:
        here = scope.current.get()
        stamp = {"seq": self.state.length + 1, "at": round(time.time(), 3), "within": here.within}
        event = event.model_copy(update=stamp | {"lanes": dict(here.lanes)})
        self.go_live().append(event, durable=isinstance(event, _DURABLE))
        self.state.apply(event)
        self.watcher.on_event(event)
        return event

    def key(self, name: str) -> str:
        """The path for `name` here. Using a name again in one scope counts up: `measure`, `measure#2`."""
        key = scope.current.get().key(name)
        self._uses[key] += 1
        return key if self._uses[key] == 1 else f"{key}#{self._uses[key]}"

    def meet(self, mark: Mark) -> bool:
        """Whether an earlier pass over the flow has been here. Drift if it did something else."""
        here = scope.current.get()
        if here.step and mark.counts:
            raise RuntimeError(f"{mark} is inside `{here.step}`, so a replay would never come to it")
        return self.trail.meet(mark, here.lanes)

    def fact(self, name: str, event: ev.Event) -> None:
        """Write a fact of the flow, unless an earlier pass has."""
        event = event.model_copy(update={"key": self.key(name)})
        if not ((mark := mark_of(event)) and self.meet(mark)):
            self.write(event)

    def once(self, name: str, event: ev.Event) -> None:
        """Write something that follows the flow's end, unless the journal has it."""
        key = self.key(name)
        if key not in self.state.written:
            self.write(event.model_copy(update={"key": key}))

    def warn(self, text: str, *, degrades: bool = False) -> None:
        if text not in self.state.warnings:
            self.write(ev.Warned(text=text, degrades=degrades))

    def change(self, **changes: Any) -> None:
        settings = self.state.settings.model_copy(update=changes)
        if settings != self.state.settings:
            self.write(ev.SettingsChanged(settings=settings))


class Rehearsal(Recorder):
    """It has no journal to write to, so a flow that runs on it ends where its past does."""

    def __init__(self, folder: RunFolder, past: Sequence[ev.Event]) -> None:
        super().__init__(folder, None, past, Watcher())

    def warn(self, text: str, *, degrades: bool = False) -> None:
        pass

    def change(self, **changes: Any) -> None:
        pass
