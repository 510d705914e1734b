"""The one way to play a session outside an event loop: on a thread with a loop of its own."""

import asyncio
import threading
from collections.abc import Callable

from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.engine.moderator import Moderator
from disputatio.core.runs.session import Session


class SessionThread:
    """The watcher, the moderator and `on_end` are called on this thread."""

    def __init__(
        self,
        session: Session,
        watcher: Watcher,
        moderator: Moderator | None = None,
        on_end: Callable[[], None] | None = None,
    ) -> None:
        self.session = session
        self.crash: Exception | None = None
        self._watcher, self._moderator, self._on_end = watcher, moderator, on_end
        self._started = False
        self._done = threading.Event()

    @property
    def running(self) -> bool:
        """Until the run has ended and given up its lock."""
        return self._started and not self.ended

    @property
    def ended(self) -> bool:
        return self._done.is_set()

    def start(self) -> None:
        self._started = True
        threading.Thread(target=self._play, name="engine", daemon=True).start()

    def wait(self, seconds: float | None = None) -> None:
        self._done.wait(seconds)

    def end(self) -> None:
        """Interrupt the run if it is going on, and wait for it."""
        if self.running:
            self.session.interrupt()
            self.wait()

    def play(self) -> None:
        """To the run's next ending. Ctrl-C interrupts the run before it reaches the caller."""
        self.start()
        try:
            self.wait()
        finally:
            self.end()
        if self.crash:
            raise self.crash

    def _play(self) -> None:
        loop = asyncio.new_event_loop()
        try:
            loop.run_until_complete(self.session.run(self._watcher, self._moderator))
            loop.run_until_complete(loop.shutdown_asyncgens())
        except Exception as error:
            self.crash = error
        finally:
            loop.close()  # unlike asyncio.run, this does not wait for a download's thread
            self._done.set()
            if self._on_end:
                self._on_end()
