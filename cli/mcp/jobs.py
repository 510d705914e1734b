"""The runs that the MCP server has going. Each has a thread of its own, and outlives the request that began it."""

import asyncio
import threading
import time
from collections.abc import Callable

from disputatio.cli.mcp.tool import Tell
from disputatio.core.base.plain import one_line
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.report.progress import progress_line
from disputatio.core.runs.session import Session
from disputatio.core.runs.threads import SessionThread

_POLL = 0.05  # seconds
_HEARTBEAT = 10  # seconds of silence, after which a client is told that the run still lives
_LAST_WORDS = 1.5  # seconds; a client kills a server soon after it has closed its input


class _Job(Watcher):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.lines = [f"{session.view.card.name} · run {session.view.id}"]
        self.thread = SessionThread(session, self)

    def on_event(self, event: ev.Event) -> None:
        if line := progress_line(self.session.view, event):
            self.lines.append(line)

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        line = one_line(what) + (f" {10 * done // total}0%" if total and 10 * done >= total else "")
        if line != self.lines[-1] and not done == total == 1:
            self.lines.append(line)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}
        self._guard = threading.Lock()
        self._closed = False

    def launch(self, begin: Callable[[], Session]) -> RunFolder:
        """It blocks while `begin` reads the inputs. Call it in a thread, so that no cancellation orphans a lock."""
        job = _Job(begin())
        with self._guard:
            if self._closed:
                job.session.interrupt()
            self._jobs = {name: other for name, other in self._jobs.items() if other.thread.running}
            self._jobs[job.session.folder.id] = job
            job.thread.start()
        return job.session.folder

    def _job(self, folder: RunFolder) -> _Job | None:
        with self._guard:
            return self._jobs.get(folder.id)

    async def follow(self, folder: RunFolder, seconds: float, tell: Tell, *, from_start: bool) -> str | None:
        """Until the run halts or the time is up. Gives its latest line, if it is one of this server's."""
        job, deadline, spoke = self._job(folder), time.monotonic() + seconds, time.monotonic()
        lines = job.lines if job else []
        told = 0 if from_start else len(lines)
        while True:
            going = (job and job.thread.running) or await asyncio.to_thread(folder.is_live)
            news = lines[told:]
            told += len(news)
            if not news and time.monotonic() - spoke > _HEARTBEAT:
                news = ["still running"]
            for line in news:
                spoke = time.monotonic()
                await tell(line)
            if not going or time.monotonic() >= deadline:
                return lines[-1] if lines else None
            await asyncio.sleep(_POLL)

    def interrupt(self, folder: RunFolder) -> None:
        if (job := self._job(folder)) and job.thread.running:
            job.session.interrupt()
        elif folder.is_live():
            raise InputError(f"Run {folder.id} is going on in another process, and can be stopped only there.")

    def close(self) -> None:
        """Interrupt every run, keeping its finished steps."""
        with self._guard:
            self._closed, jobs = True, list(self._jobs.values())
        for job in jobs:
            job.session.interrupt()
        deadline = time.monotonic() + _LAST_WORDS
        for job in jobs:
            job.thread.wait(max(deadline - time.monotonic(), 0))
