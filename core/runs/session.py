"""One stretch of a run in this process: from a start, a resume or a fork, to its next ending."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

from disputatio.core.engine.acts import Act
from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.calls.caller import Caller
from disputatio.core.engine.calls.prompts import load_template
from disputatio.core.engine.calls.seating import Seating
from disputatio.core.engine.flow import flow_of
from disputatio.core.engine.halts import CallFailure, Failure, Stopped, Waiting
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal import scope
from disputatio.core.engine.journal.file import Journal
from disputatio.core.engine.journal.recorder import Recorder, Watcher
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.moderator import Answer, Moderator
from disputatio.core.engine.run import Run
from disputatio.core.errors import Exit, InputError, StoreError
from disputatio.core.methods.table import METHODS
from disputatio.core.report.contents import DEGRADED
from disputatio.core.report.run_view import RunView
from disputatio.core.runs import flows, history, register
from disputatio.core.runs.crash import log_crash

T = TypeVar("T")

_IDLE_DELAY = 0.05  # seconds after a request, when the engine has nothing to do but wait


class Session:
    """Holds the run's lock from its creation until `run` returns, or `close` is called.

    A front end folds `events` (all that came before) and then what its watcher gets.
    """

    def __init__(self, folder: RunFolder, events: Sequence[ev.Event], size: int, held: ExitStack) -> None:
        self.folder = folder
        self.events = list(events)
        self.view = RunView(events)  # the engine's own: read it only on its thread, or after `run`
        self.given: Mapping[str, Answer] = {}  # the answer that came with a resume, by its question
        self._held = held
        journal = Journal(folder.journal, size)
        held.callback(journal.close)
        self._tee = _Tee(self)
        self.recorder = Recorder(folder, journal, events, self._tee)
        self._guard = threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._early: list[Callable[[], None]] = []
        self._moderation: Moderation | None = None
        self._work: asyncio.Task[Any] | None = None
        self._state_due: asyncio.TimerHandle | None = None

    def act(self, act: Act) -> None:
        """From any thread. An act that comes after the ending is dropped."""
        self._soon(lambda: self._receive(act))

    def interrupt(self) -> None:
        """From any thread, or a signal handler. Every finished step is kept."""
        self._soon(self._cancel)

    def keeping(self, held: ExitStack) -> Self:
        """Take over the lock and the open journal from whoever set the session up."""
        self._held = held.pop_all()
        return self

    def close(self) -> None:
        self._held.close()

    def _soon(self, work: Callable[[], None]) -> None:
        with self._guard:
            if self._loop is None:
                self._early.append(work)
            else:
                self._loop.call_soon_threadsafe(work)

    def _receive(self, act: Act) -> None:
        if self._moderation and self._work and not self._work.done():
            with suppress(StoreError), scope.outermost():  # the flow meets the same error at its next event
                self._moderation.receive(act)

    def _cancel(self) -> None:
        if self._work and not self._work.cancelling():
            self._work.cancel()

    async def run(self, watcher: Watcher | None = None, moderator: Moderator | None = None) -> RunView:
        """Never raises for what happens in the run: the view tells how it ended."""
        self._tee.watcher = watcher or Watcher()
        with self._held:
            try:
                if self.view.status != "finished":
                    await self._play(moderator)
                    self._moderation = None
                await self._tidy_up()
            finally:
                with self._guard:
                    self._loop = None
                if self._state_due:
                    self._state_due.cancel()
        return self.view

    def _begin(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """From here on, acts and interruptions reach this work."""
        self._work = task = asyncio.create_task(work)
        with self._guard:
            self._loop = asyncio.get_running_loop()
            while self._early:
                self._early.pop(0)()
        return task

    async def _tidy_up(self) -> None:
        try:
            if self.view.card.acts:
                from disputatio.core.review import decisions

                decisions.after_run(self.recorder, self.view)
            register.after_run(self.recorder, self.view)
            with suppress(asyncio.CancelledError):  # the outcome stands, and the claims stay unchecked
                await self._begin(register.check_remembered(self.recorder, self.view))
            history.save(self.folder, self.view)
        except InputError as error:
            self._tee.on_event(ev.Warned(seq=self.view.seq, at=self.view.updated, text=str(error)))

    async def _play(self, moderator: Moderator | None) -> None:
        spec = METHODS[self.view.started.card.name]
        self._moderation = moderation = Moderation(self.recorder, moderator, self.given, flow_of(spec).cast)
        seating = Seating(self.recorder, [role for role in flow_of(spec).roles if role.name in self.view.started.roles])
        host = flows.Flows(self.view.started)
        run = Run(self.recorder, moderation, Caller(self.recorder, moderation, seating), host)

        async def flow() -> Outcome:
            moderation.catch_up()
            return await host.play_whole(run, self.view.started, answered=bool(self.given))

        try:
            self._end(await self._ending(self._begin(flow())))
        finally:
            await run.cleanup.aclose()
            await seating.aclose()

    async def _ending(self, flow: Awaitable[Outcome]) -> ev.RunEnded:
        unpaid = Exit.USAGE  # promises that no model was called
        try:
            outcome = await flow
        except Waiting:
            return ev.RunEnded(status="waiting", exit_code=Exit.WAITING)
        except Stopped:
            return ev.RunEnded(status="stopped", exit_code=Exit.UNSETTLED)
        except asyncio.CancelledError:
            return ev.RunEnded(status="interrupted", exit_code=Exit.INTERRUPTED)
        except CallFailure as failure:
            refused = failure.kind == "too_large" and not self.recorder.state.attempts
            return ev.RunEnded(
                status="failed", exit_code=unpaid if refused else failure.exit_code, error=failure.failure
            )
        except InputError as error:
            return self._failed(str(error), Exit.CALL_FAILED if self.recorder.state.attempts else unpaid)
        except Exception as error:
            return self._failed(log_crash(error), Exit.BUG)
        if self.recorder.state.degraded:
            outcome = outcome.model_copy(update={"headline": f"{outcome.headline} {DEGRADED}"})
        code = Exit.SETTLED if outcome.settled else Exit.UNSETTLED
        return ev.RunEnded(status="finished", exit_code=code, outcome=outcome)

    def _failed(self, message: str, code: Exit) -> ev.RunEnded:
        return ev.RunEnded(status="failed", exit_code=code, error=Failure(message=message))

    def _end(self, ending: ev.RunEnded) -> None:
        try:
            if account := self.recorder.reuse.account():
                self.recorder.warn(account)
            self.recorder.write(ending)
        except StoreError as error:  # an ending that is not on record is no outcome
            lost = ending if ending.status == "failed" else self._failed(str(error), Exit.CALL_FAILED)
            self._tee.on_event(lost.model_copy(update={"seq": self.view.seq + 1, "at": self.view.updated}))

    def _use_the_wait(self) -> None:
        if self._loop and self._state_due is None:
            self._state_due = self._loop.call_later(_IDLE_DELAY, self._while_waiting)

    def _while_waiting(self) -> None:
        self._state_due = None
        for role in flow_of(METHODS[self.view.card.name]).roles:
            load_template(self.view.card.name, role)
        with suppress(StoreError):  # the journal is what counts, and its own writes report a full disk
            history.save_state(self.folder, self.view)


class _Tee(Watcher):
    def __init__(self, session: Session) -> None:
        self._session = session
        self.watcher: Watcher | None = None

    def on_event(self, event: ev.Event) -> None:
        self._session.view.apply(event)
        if isinstance(event, ev.CallStarted | ev.Asked):
            self._session._use_the_wait()
        if self.watcher:
            self.watcher.on_event(event)
        else:
            self._session.events.append(event)

    def on_delta(self, key: str, text: str) -> None:
        if self.watcher:
            self.watcher.on_delta(key, text)

    def on_thought(self, key: str, text: str) -> None:
        if self.watcher:
            self.watcher.on_thought(key, text)

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        if self.watcher:
            self.watcher.on_progress(what, done, total)
