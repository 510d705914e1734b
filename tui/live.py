"""A run that this console plays. The engine only appends to a buffer here, so it never waits for the display."""

import asyncio
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import NamedTuple

from disputatio.core.engine.journal.events import Event
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.engine.moderator import Answer, Question
from disputatio.core.runs.session import Session
from disputatio.core.runs.threads import SessionThread


class Delta(NamedTuple):
    key: str
    text: str
    is_thought: bool = False


class Progress(NamedTuple):
    what: str
    done: int
    total: int | None


class Pending(NamedTuple):
    question: Question
    answer: Future[Answer]

    def give(self, answer: Answer) -> None:
        with suppress(InvalidStateError):  # it lapsed a moment ago
            self.answer.set_result(answer)


Update = Event | Delta | Progress


class LiveRun(Watcher):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.thread = SessionThread(session, self, self, self._wake)
        self.asking: Pending | None = None
        self._updates: deque[Update] = deque()
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._is_told = False

    def _wake(self) -> None:
        if not self._is_told:
            self._is_told = True
            with suppress(RuntimeError):  # the console has closed
                self._loop.call_soon_threadsafe(self._changed.set)

    async def changed(self) -> None:
        """Wait until there is an update, a question or an ending."""
        await self._changed.wait()
        self._changed.clear()
        self._is_told = False

    def _add(self, update: Update) -> None:
        self._updates.append(update)
        self._wake()

    def drain(self) -> Iterator[Update]:
        for _ in range(len(self._updates)):
            yield self._updates.popleft()

    def on_event(self, event: Event) -> None:
        self._add(event)

    def on_delta(self, key: str, text: str) -> None:
        self._add(Delta(key, text))

    def on_thought(self, key: str, text: str) -> None:
        self._add(Delta(key, text, is_thought=True))

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        self._add(Progress(what, done, total))

    async def ask(self, question: Question) -> Answer:
        self.asking = asking = Pending(question, Future())
        self._wake()
        try:
            return await asyncio.wrap_future(asking.answer)
        finally:
            if self.asking is asking:
                self.asking = None
                self._wake()
