"""A session on its own thread and loop. The engine only appends to a buffer here, so it never waits for the display."""

import asyncio
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import NamedTuple

from disputatio.core.launch.session import Session
from disputatio.core.run.journal.events import Event
from disputatio.core.run.journal.recorder import Watcher
from disputatio.core.run.moderator import Answer, Question


class Delta(NamedTuple):
    key: str
    text: str


class Progress(NamedTuple):
    what: str
    done: int
    total: int | None


class Asking(NamedTuple):
    question: Question
    answer: Future[Answer]

    def give(self, answer: Answer) -> None:
        with suppress(InvalidStateError):  # it lapsed a moment ago
            self.answer.set_result(answer)


News = Event | Delta | Progress


class LiveRun(Watcher):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.asking: Asking | None = None
        self.crash: Exception | None = None
        self._news: deque[News] = deque()
        self._thread = threading.Thread(target=self._run, name="engine")

    @property
    def running(self) -> bool:
        """Until the run has ended and given up its lock."""
        return self._thread.is_alive()

    @property
    def ended(self) -> bool:
        return self._thread.ident is not None and not self.running

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        """Interrupt the run if it is going on, and wait for it."""
        if self.running:
            self.session.interrupt()
            self._thread.join()

    def _run(self) -> None:
        try:
            asyncio.run(self.session.run(self, self))
        except Exception as error:
            self.crash = error

    def drain(self) -> Iterator[News]:
        for _ in range(len(self._news)):
            yield self._news.popleft()

    def on_event(self, event: Event) -> None:
        self._news.append(event)

    def on_delta(self, key: str, text: str) -> None:
        self._news.append(Delta(key, text))

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        self._news.append(Progress(what, done, total))

    async def ask(self, question: Question) -> Answer:
        self.asking = asking = Asking(question, Future())
        try:
            return await asyncio.wrap_future(asking.answer)
        finally:
            if self.asking is asking:
                self.asking = None
