"""Where the moderator meets the run: questions, acts, pauses and checkpoints."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, assert_never

from disputatio.core.base.config import load_config
from disputatio.core.base.options import MODES
from disputatio.core.engine import acts
from disputatio.core.engine.acts import Act, LedgerAct, RunAct
from disputatio.core.engine.calls.seating import reseat
from disputatio.core.engine.halts import ActRefused, Stopped, Waiting
from disputatio.core.engine.independence import Cast
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import STEP, Mark
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.moderator import Answer, Moderator, Question
from disputatio.core.engine.settings import for_role
from disputatio.core.errors import InputError
from disputatio.core.parties.naming import parse_party

A = TypeVar("A")
ApplyAct = Callable[[LedgerAct], None]  # raises ActRefused, having changed nothing


class Moderation:
    def __init__(
        self,
        recorder: Recorder,
        moderator: Moderator | None,
        given: Mapping[str, Answer] | None = None,
        cast: Cast | None = None,
    ) -> None:
        """`given` answers the question on which the run last halted, by that question's key."""
        self._recorder = recorder
        self._state = recorder.state
        self._moderator = moderator
        self._cast = cast or Cast()
        self._given = dict(given or {})
        self._changed = asyncio.Event()
        self._one_question = asyncio.Lock()
        self._busy = 0
        self._paused = False
        self._waiting = False
        self._stopped = False
        self.cancellable: set[asyncio.Task[Any]] = set()

    @property
    def attended(self) -> bool:
        return self._moderator is not None

    def given(self, key: str) -> Answer | None:
        return self._given.get(key)

    def drop_given(self, key: str) -> None:
        self._given.pop(key, None)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def receive(self, act: Act) -> None:
        self._recorder.write(ev.ActReceived(act=act))
        self.catch_up()
        self._wake()

    def catch_up(self) -> None:
        for received, act in list(self._state.pending.items()):
            if isinstance(act, RunAct):
                self._settle(received, "", act, self._apply_at_once)

    def _settle(self, received: int, checkpoint: str, act: A, apply: Callable[[A], None] = lambda _: None) -> None:
        try:
            apply(act)
            refused = ""
        except (ActRefused, InputError) as error:
            refused = str(error)
        self._recorder.write(ev.ActApplied(key=checkpoint, received=received, refused=refused))

    def _apply_at_once(self, act: RunAct) -> None:
        """These need no checkpoint: whatever a flow decides from the settings is itself a recorded step."""
        settings = self._state.settings
        match act:
            case acts.Pause() | acts.Proceed():
                self._paused = isinstance(act, acts.Pause)
            case acts.Cancel():
                _require(bool(self.cancellable), "No call is running.")
                for call in self.cancellable:
                    call.cancel()
            case acts.SetMode():
                _require(act.text in MODES, "That is not a valid mode.")
                self._recorder.change(mode=act.text)
            case acts.Extend():
                _require(act.rounds > 0, "The cap can only be extended by one round or more.")
                self._recorder.change(max_rounds=settings.max_rounds + act.rounds, chosen_cap=True)
            case acts.Reseat():
                _require(act.seat in settings.seats, "That is not a valid seat.")
                self.seat(act.seat, act.text)
            case acts.Applied():
                pass
            case _:
                assert_never(act)

    def seat(self, seat: str, name: str, role: str = "") -> None:
        settings = self._state.settings
        party = parse_party(name.strip(), load_config())
        if for_role(settings.roles, role):
            changed = settings.model_copy(update={"roles": settings.roles | {role: party}})
        else:
            changed = settings.model_copy(update={"seats": settings.seats | {seat: party}})
        reseat(self._recorder, changed, self._cast)

    def raise_if_stopped(self, key: str) -> None:
        for received, act in list(self._state.pending.items()):
            if isinstance(act, acts.Stop):
                self._settle(received, key, act)
                self._stopped = True
        if self._stopped:
            raise Stopped

    async def hold(self, key: str, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Honour a stop or a pause."""
        while True:
            meanwhile()
            self.raise_if_stopped(key)
            if not self._paused:
                return
            await self._changed.wait()

    async def checkpoint(self, name: str, decide: ApplyAct, announce: Callable[[], None]) -> None:
        """Apply the acts that were applied here before and then, unless the run has been past here, the waiting ones.

        An act's facts are announced only after its ActApplied, so that no crash can leave them without it.
        """
        key = self._recorder.key(name)
        for act in list(self._state.applied[key]):
            decide(act)
            announce()

        def apply_waiting() -> None:
            for received, act in list(self._state.pending.items()):
                if isinstance(act, LedgerAct):
                    self._settle(received, key, act, decide)
                    announce()

        if key in self._state.values:
            self._recorder.meet(Mark(STEP, key))
        else:
            self._recorder.go_live()
            self._recorder.reuse.acts(key)
            await self.hold(key, apply_waiting)
            self._recorder.write(ev.Recorded(key=key, value=None))

    def notes_for(self, seat: str, key: str) -> str:
        """Every role starts fresh, so a note goes into all later prompts of its seat."""
        for received, act in list(self._state.pending.items()):
            if isinstance(act, acts.Note) and act.seat in ("", seat):
                self._settle(received, key, act)
        notes = [note for note in self._state.notes if note.seat in ("", seat)]
        return "\n\n".join(note.text for note in notes)

    @contextmanager
    def working(self) -> Iterator[None]:
        """No question is put while other steps are working."""
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1
            self._wake()

    async def put(self, key: str, question: Question, unless: Callable[[], bool] = lambda: False) -> Answer | None:
        """Get an answer and journal it. With no moderator, leave the question on record and halt.

        There is no answer if `unless` holds by the time that the question's turn comes.
        """
        answer = self._given.pop(key, None)
        if answer is None:
            async with self._one_question:
                await asyncio.sleep(0)  # steps started beside this one count as working from their first move
                while self._busy:
                    await self._changed.wait()
                self.raise_if_stopped(key)
                if unless():
                    return None
                answer = await self._ask(key, question)
        self._recorder.write(ev.Answered(key=key, answer=answer))
        if answer.key == "stop":
            self._stopped = True
            raise Stopped
        return answer

    async def _ask(self, key: str, question: Question) -> Answer:
        if not self._waiting:
            self._recorder.write(ev.Asked(key=key, question=question))
        if self._moderator is None or self._waiting:
            self._waiting = True
            raise Waiting
        asking = asyncio.ensure_future(self._moderator.ask(question))
        asking.add_done_callback(lambda _: self._wake())
        try:
            while not asking.done():
                await self._changed.wait()
                self.raise_if_stopped(key)
        finally:
            asking.cancel()
        self._waiting |= isinstance(asking.exception(), Waiting)  # a program that moderates may leave it to later
        question.check(asking.result())
        return asking.result()


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ActRefused(otherwise)
