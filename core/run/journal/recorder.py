"""The one way for an event to happen: it reaches the journal first, then the engine's memory, then whoever watches."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

from disputatio.core.run.journal import events as ev
from disputatio.core.run.journal import scope
from disputatio.core.run.journal.file import Journal
from disputatio.core.run.journal.replay import Replay
from disputatio.core.run.journal.store import RunFolder

E = TypeVar("E", bound=ev.Event)

# What was paid for or typed is forced to disk. The rest follows from it on replay.
_DURABLE = (ev.TurnFinished, ev.Answered, ev.ActReceived, ev.RunEnded)


class Watcher:
    """A display. The engine never waits for one, so these must return at once; they may be called from any thread."""

    def on_event(self, event: ev.Event) -> None:
        pass

    def on_delta(self, key: str, text: str) -> None:
        """More of the raw text of the call at `key`, since its latest CallStarted."""

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        pass


class Recorder:
    def __init__(self, folder: RunFolder, journal: Journal, past: Sequence[ev.Event], watcher: Watcher) -> None:
        self.folder = folder
        self.watcher = watcher
        self.state = Replay.of(past)
        self._journal = journal
        self._uses: Counter[str] = Counter()

    def write(self, event: E) -> E:
        here = scope.current.get()
        stamp = {"seq": self.state.length + 1, "at": round(time.time(), 3), "within": here.within}
        event = event.model_copy(update=stamp | {"lanes": dict(here.lanes)})
        self._journal.append(event, durable=isinstance(event, _DURABLE))
        self.state.apply(event)
        self.watcher.on_event(event)
        return event

    def key(self, name: str) -> str:
        """The path for `name` here. Using a name again in one scope counts up: `measure`, `measure#2`."""
        key = scope.current.get().key(name)
        self._uses[key] += 1
        return key if self._uses[key] == 1 else f"{key}#{self._uses[key]}"

    def once(self, name: str, event: ev.Event) -> None:
        """Write a fact, unless an earlier pass over the flow has."""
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
