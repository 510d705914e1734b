"""The Run that a method talks to.

A flow is run again from its start on every resume. Whatever is not repeatable must therefore be a step (`ask`, `step`,
`consult`), which returns its recorded result at once; facts (`say`, `enter`, `publish`...) are written only once. Keys
are paths, so parallel branches need names or scopes that differ, and ids are handed out after `together` returns.
"""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from disputatio.core.base.tools import Tool
from disputatio.core.engine.acts import Act, Note
from disputatio.core.engine.blocks import Block, Entry, MethodInfo, Outcome, Section
from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.caller import Caller
from disputatio.core.engine.calls.person import question_key
from disputatio.core.engine.calls.prompts import UndeclaredSection
from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply
from disputatio.core.engine.calls.schema import Hints
from disputatio.core.engine.halts import CallFailure, Halt, Stopped
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE, CALL, QUESTION, STEP, Drift, Mark
from disputatio.core.engine.journal.recorder import EndOfJournal, Recorder, Rehearsal
from disputatio.core.engine.journal.scope import Scope, current, entered
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.method_spec import ROUNDS, MethodSpec
from disputatio.core.engine.moderation import ApplyAct, Moderation
from disputatio.core.engine.moderator import STOP, Answer, Choice, Question
from disputatio.core.engine.roles import Role
from disputatio.core.engine.settings import Independence, Mode, Settings
from disputatio.core.parties.protocol import OnProgress

T = TypeVar("T")
R = TypeVar("R", bound=Reply)

_GO_ON = (Choice(key="continue", label="Go on"), STOP)


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Host(Protocol):
    """What a run needs from outside the engine: the methods that it can hand over to, and leave to make a call."""

    async def before_call(self, run: "Run") -> None: ...

    def spec(self, method: str) -> MethodSpec: ...

    def plan(self, method: str, values: Mapping[str, Any], texts: Mapping[str, str], cwd: Path) -> str: ...

    async def play(self, run: "Run", method: str, inputs: str) -> Outcome: ...


def method_info(spec: MethodSpec) -> MethodInfo:
    return MethodInfo(**{name: getattr(spec, name) for name in MethodInfo.model_fields})


class Run:
    def __init__(self, recorder: Recorder, moderation: Moderation, caller: Caller, host: Host) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._moderation = moderation
        self._caller = caller
        self._host = host
        self._asked_since_pause = False
        self.cleanup = AsyncExitStack()  # closed when the run ends, however it ends
        self._offered: dict[str, str] = {}

    @property
    def folder(self) -> RunFolder:
        return self._recorder.folder

    @property
    def cwd(self) -> Path:
        """The folder in which the run was started; its paths are relative to that."""
        return Path(self._state.started.cwd)

    @property
    def settings(self) -> Settings:
        """As they are now, not as they were at this point of the flow: branch on them only inside a `step`."""
        return self._state.settings

    @property
    def degraded(self) -> bool:
        """Whether independence has been lost by now. Branch on it only inside a `step`."""
        return self._state.degraded

    @property
    def max_rounds(self) -> int:
        """For showing. `at_cap` decides."""
        return current.get().cap or self.settings.max_rounds

    @property
    def progress(self) -> OnProgress:
        return self._recorder.watcher.on_progress

    @property
    def acts(self) -> Sequence[Act]:
        """All that the moderator has done so far, also later in the flow than this point."""
        return self._state.acts

    def offer(self, section: str, text: str) -> None:
        """Give this section to every role that declares it, from here on."""
        self._offered[section] = text

    def tools_used(self) -> list[ev.ToolUsed]:
        """The tool uses on which the replies in the current scope rest. Branch on them only inside a `step`."""
        return [use for use in self._state.informed if use.key.startswith(current.get().key(""))]

    # Steps

    async def ask(
        self,
        role: Role[R],
        sections: Mapping[str, str],
        *,
        suffix: str = "",
        seat: str = "",
        facts: Mapping[str, Any] | None = None,
        hints: Hints | None = None,
        check: Callable[[R], None] | None = None,
        tools: Sequence[Tool] = (),
        files: Sequence[str] = (),
        editable: Mapping[str, str] | None = None,
        on_failure: Callable[[CallFailure], Awaitable[None]] | None = None,
    ) -> R:
        """Have a party play a role. `check` raises BadReply for what a schema cannot hold.

        `files` names the files whose text is in `sections`, and `editable` holds the texts that the reply may edit, for
        a person's editor. When the call fails, the moderator is asked what to do; or else `on_failure` is, which
        returns to have the call made again, or raises.
        """
        name = f"{role.name}-{suffix}" if suffix else role.name
        key = self._recorder.key(name)
        if undeclared := {tool.name for tool in tools} - set(role.tools):
            raise UndeclaredSection(f"{name} may not use {', '.join(sorted(undeclared))}")
        self._asked_since_pause = True
        self._recorder.meet(Mark(CALL, key, frozenset([name])))
        if key not in self._state.replies:
            self._recorder.reuse.reply(key, name, lambda old: _is_valid(old, role.reply, check))
        if recorded := self._state.replies.get(key):
            return _read_back(recorded, role.reply, recorded.reply)
        shown = {**sections, **{name: text for name, text in self._offered.items() if name in role.sees}}
        who = (key, current.get().method, role, name, seat or role.seat)
        call = Call(*who, shown, facts or {}, hints, check, tools, files, editable or {})
        if isinstance(self._recorder, Rehearsal):
            self._caller.check_given_reply(call)
        self._recorder.go_live()
        self._drop_stale_answer(question_key(key))
        await self._host.before_call(self)
        with entered(step=key):
            return await self._caller.reply(call, on_failure)

    def _drop_stale_answer(self, key: str) -> None:
        if self._recorder.reuse.has_moved_on(key):
            self._moderation.drop_given(key)

    async def draw(self, name: str, kind: type[T], work: Callable[[], Awaitable[T] | T]) -> T:
        """A step that keeps its result even when the run is carried over to a later release, as a random draw must."""
        return await self.step(name, kind, work, _kept=True)

    async def step(self, name: str, kind: type[T], work: Callable[[], Awaitable[T] | T], *, _kept: bool = False) -> T:
        """Do something that is not repeatable, once. `kind` is any type that pydantic can store."""
        key = self._recorder.key(name)
        self._recorder.meet(Mark(STEP, key))
        if _kept and key not in self._state.values:
            self._recorder.reuse.draw(key)
        if key not in self._state.values:
            self._recorder.go_live()
            with self._moderation.working(), entered(step=key):
                result = work()
                value = await result if inspect.isawaitable(result) else result
            self._record(key, kind, value)
        return self._recorded(key, kind)

    async def detour(self, name: str, kind: type[T], work: Callable[[], Awaitable[T]]) -> T:
        """A step around other steps and questions: once it has a result, a resume does not enter it again."""
        key = self._recorder.key(name)
        if key not in self._state.values:
            with entered(path=key):
                value = await work()
            self._record(key, kind, value)
        self._recorder.trail.pass_over(key)
        self._recorder.meet(Mark(STEP, key))
        return self._recorded(key, kind)

    def _record(self, key: str, kind: type[T], value: T) -> None:
        self._recorder.write(ev.Recorded(key=key, value=_adapter(kind).dump_python(value, mode="json")))

    def _recorded(self, key: str, kind: type[T]) -> T:
        return _read_back(self._state.values[key], kind, self._state.values[key].value)

    async def consult(
        self, name: str, question: Question, *, default: str, modes: Sequence[Mode] = (), if_present: bool = False
    ) -> Answer:
        """Ask the moderator in these `modes`, and with `if_present` whenever there is one. Else take `default`."""
        key = self._recorder.key(name)
        self._recorder.meet(mark := Mark(QUESTION, key))
        if key not in self._state.answers:
            self._recorder.reuse.answer(key, ev.Asked(key=key, question=question), question.accepts)
            self._drop_stale_answer(key)
        if key not in self._state.answers:
            if isinstance(self._recorder, Rehearsal) and not mark.counts:
                return Answer(key=default, by="default")
            self._recorder.go_live()
            if self.settings.mode in modes or (if_present and self._moderation.attended) or self._moderation.given(key):
                await self._moderation.put(key, question)
            else:
                self._recorder.write(ev.Answered(key=key, answer=Answer(key=default, by="default")))
        return self._state.answers[key].answer

    async def interject(self, name: str, question: Question, *, if_present: bool = False) -> Answer | None:
        """Ask about the present, which is not replayed. With no moderator the run halts, unless `if_present`."""
        return await self._moderation.put(name, question) if self._moderation.attended or not if_present else None

    async def at_cap(self, rounds_done: int) -> bool:
        return await self.step("cap", bool, lambda: rounds_done >= self.max_rounds)

    async def checkpoint(self, name: str, apply: ApplyAct, announce: Callable[[], None]) -> None:
        """A place where the moderator's acts on the ledger take effect. `announce` writes the facts of each."""
        await self._moderation.checkpoint(name, apply, announce)

    async def together(self, *branches: Awaitable[T]) -> list[T]:
        """Run branches at once. All of them finish before one's failure or question halts the run."""
        group = self._recorder.key("together")

        async def in_lane(index: int, branch: Awaitable[T]) -> T:
            with entered(lanes={**current.get().lanes, group: index}):
                return await branch

        tasks = [asyncio.ensure_future(in_lane(index, branch)) for index, branch in enumerate(branches)]
        await asyncio.gather(*tasks, return_exceptions=True)
        if errors := [error for task in tasks if (error := task.exception())]:
            raise min(errors, key=_urgency)
        return [task.result() for task in tasks]

    # Structure

    def scope(self, name: str) -> AbstractContextManager[Scope]:
        return entered(path=self._recorder.key(name))

    def aside(self, name: str) -> AbstractContextManager[object]:
        """A scope for what a flow does on its way out after a halt. A resume does not take it for the flow's past."""
        return entered(path=f"{ASIDE}/{name}-{self._state.resumes}")

    @asynccontextmanager
    async def phase(
        self, name: str, title: str, *, pause: bool = True, round: int | None = None
    ) -> AsyncIterator[None]:
        """A scope that shows on the timeline. With `pause`, interactive mode asks at its end whether to go on."""
        depth = current.get().depth
        with entered(path=self._recorder.key(name), depth=depth + 1) as here:
            self._recorder.fact("begin", ev.PhaseStarted(path=here.path, title=title, depth=depth, round=round))
            yield
            self._recorder.fact("end", ev.PhaseEnded(path=here.path))
            if pause and self._asked_since_pause:
                self._asked_since_pause = False
                question = Question(text=f"{title} is done.", options=_GO_ON)
                await self.consult("go-on", question, default="continue", modes=("interactive",))

    def round(self, number: int, *, pause: bool = True) -> AbstractAsyncContextManager[None]:
        return self.phase(f"r{number}", ROUNDS.format(n=number), pause=pause, round=number)

    async def inner(self, method: str, values: Mapping[str, Any], texts: Mapping[str, str] | None = None) -> Outcome:
        """Run another method inside this one, with its own ledger and cap. InputError if it refuses the order."""
        path = self._recorder.key(method)
        with entered(method=method, path=path, within=path, cap=self._host.spec(method).rounds):
            inputs = await self._planned(method, values, texts)
            outcome = await self._host.play(self, method, inputs)
            self.say(f"{method}: {outcome.name}. {outcome.headline}")
            return outcome

    async def switch(self, method: str, values: Mapping[str, Any], texts: Mapping[str, str] | None = None) -> Outcome:
        """Go on as another method; call it outside any phase, and return its outcome as the flow's own."""
        spec = self._host.spec(method)
        with entered(method=method, path=self._recorder.key(method)):
            inputs = await self._planned(method, values, texts)
            if not current.get().within:
                await self.step("own-cap", NoneType, lambda: self._default_cap(spec.rounds))
                self._recorder.fact("switch", ev.MethodSwitched(card=method_info(spec)))
            return await self._host.play(self, method, inputs)

    def _default_cap(self, rounds: int) -> None:
        if not self.settings.chosen_cap:
            self._recorder.change(max_rounds=rounds)

    async def _planned(self, method: str, values: Mapping[str, Any], texts: Mapping[str, str] | None) -> str:
        def plan() -> str:
            return self.folder.put(self._host.plan(method, values, texts or {}, self.cwd))

        return self.folder.get(await self.step("inputs", str, plan))

    # Facts

    def say(self, text: str) -> None:
        self._recorder.fact("say", ev.Said(text=text))

    def warn(self, text: str, *, degrades: bool = False) -> None:
        self._recorder.warn(text, degrades=degrades)

    def enter(self, entry: Entry, by: str, move: str, reason: str = "", blocks: Sequence[Block] = ()) -> None:
        """Put an entry in the ledger as it now stands, and add to its thread who did what, and why."""
        change = ev.EntryChanged(entry=entry, by=by, move=move, reason=reason, blocks=tuple(blocks))
        self._recorder.fact(f"entry:{entry.id}", change)

    def publish(self, id: str, title: str, *blocks: Block, order: int = 10) -> None:
        """Publish as you go, and an interim report has what exists so far. No blocks takes the section away."""
        self._recorder.fact(
            f"section:{id}", ev.Published(section=Section(id=id, title=title, blocks=blocks, order=order))
        )

    def detail(self, **details: Any) -> None:
        self._recorder.fact("details", ev.DetailsSet(details=details))

    def revise(self, label: str, diff: str) -> None:
        self._recorder.fact("revision", ev.Revised(label=label, diff=diff))

    def note(self, text: str, by: str) -> None:
        """A note for all parties, as if from the moderator."""
        self._recorder.fact("note", ev.ActReceived(act=Note(text=text, by=by)))

    def require(self, independence: Independence) -> None:
        self._recorder.change(independence=independence)


def _is_valid(reply: dict[str, Any], kind: type[R], check: Callable[[R], None] | None) -> bool:
    try:
        read_reply(json.dumps(reply), kind, check)
    except BadReply:
        return False
    return True


def _read_back(event: ev.Event, kind: type[T], stored: object) -> T:
    try:
        value: T = _adapter(kind).validate_python(stored)
    except ValidationError:
        raise Drift(f"line {event.seq} of its journal has another kind of result for `{event.key}`") from None
    return value


def _urgency(error: BaseException) -> int:
    """Drift or our own bug first, then a failure, then a stop, then a question."""
    if isinstance(error, EndOfJournal):
        return 4
    if not isinstance(error, Halt):
        return 0
    return 1 if isinstance(error, CallFailure) else 2 if isinstance(error, Stopped) else 3
