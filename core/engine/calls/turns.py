"""One turn with a provider. Retries and time limits are owned here, and nowhere else."""

import asyncio
import random
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from disputatio.core.engine.calls.files import CallFiles
from disputatio.core.engine.calls.limits import Limits
from disputatio.core.engine.calls.prompts import Prompt
from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply, well_formed
from disputatio.core.engine.calls.seating import Seating
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.roles import Role
from disputatio.core.parties import prices
from disputatio.core.parties.protocol import Completion, Fault, PartySpec, Request, Usage
from disputatio.core.parties.table import provider_of

T = TypeVar("T")

BACKOFF = 1.0  # seconds before the first retry; doubled for the second
LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Speaker:
    """One role's call, as played by one party."""

    key: str
    role: Role[Reply]
    name: str
    seat: str
    party: PartySpec

    @property
    def fields(self) -> dict[str, Any]:
        return {"key": self.key, "role": self.name, "seat": self.seat, "party": self.party.label}

    def accepts(self, text: str) -> bool:
        try:
            read_reply(text, self.role.reply)
        except BadReply:
            return False
        return True

    def failure(self, kind: str, message: str) -> CallFailure:
        return CallFailure(kind, message, party=self.party.label, role=self.name, seat=self.seat)


@dataclass(frozen=True)
class Turn:
    request: Request
    purpose: Literal["reply", "tools", "correction"]
    prompt: Prompt
    tokens: int  # estimated, of the whole request
    files: Sequence[str]


class _Cancelled(Exception):
    """By the moderator, as opposed to the whole run being interrupted."""


class Turns:
    def __init__(self, recorder: Recorder, moderation: Moderation, seating: Seating, limits: Limits) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._moderation = moderation
        self._seating = seating
        self._limits = limits
        self._folders: dict[str, CallFiles] = {}

    def note_refusal(self, speaker: Speaker, problem: str) -> None:
        if files := self._folders.get(speaker.key):
            files.refused(problem)

    async def take(self, speaker: Speaker, turn: Turn) -> None:
        """Leave a TurnFinished in the journal, or raise CallFailure."""
        retries = 0
        try:
            while True:
                fault, wait = await self._attempt(speaker, turn, retries)
                if fault is None:
                    return
                if wait is None:
                    raise speaker.failure(fault.kind, _final_word(fault, retries))
                retries += fault.kind == "passing"
                await self._cancellable(asyncio.sleep(wait))
        except _Cancelled:
            raise speaker.failure("cancelled", "the moderator cancelled the call") from None
        except Fault as fault:  # from setting the party up: no request went out
            raise speaker.failure(fault.kind, fault.message) from None

    async def _cancellable(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        self._moderation.cancellable.add(task)
        try:
            return await task
        except asyncio.CancelledError:
            running = asyncio.current_task()
            if running and running.cancelling():
                raise
            raise _Cancelled from None
        finally:
            self._moderation.cancellable.discard(task)

    def _most(self, speaker: Speaker, turn: Turn) -> float:
        if self._state.settings.budget is None:
            return 0.0
        request = turn.request
        requests = provider_of(speaker.party).requests_per_turn(bool(request.tools) and not request.tools_spent)
        return requests * (most_cost(speaker.party, turn.tokens, request.max_output_tokens, request.effort) or 0.0)

    def _wait(self, speaker: Speaker, request: Request, fault: Fault, retries: int) -> float | None:
        """How long until the next try, or None when there is none."""
        if fault.kind == "quirk":  # a parallel call may have learnt it meanwhile, but this one has not tried it yet
            return None if fault.quirk in request.quirks else 0.0
        if fault.kind != "passing" or retries >= speaker.role.retries:
            return None
        if fault.retry_after is not None:
            return max(fault.retry_after, 0.0) if fault.retry_after <= LONGEST_WAIT else None
        return round(BACKOFF * 2.0**retries * random.uniform(0.5, 1.0), 2)

    async def _attempt(self, speaker: Speaker, turn: Turn, retries: int) -> tuple[Fault | None, float | None]:
        party = await self._cancellable(self._seating.ready(speaker.party))
        quirks = frozenset(self._state.quirks[speaker.party.label])
        request = replace(turn.request, quirks=quirks, accepts=speaker.accepts)
        timeout = min(self._state.settings.timeout, speaker.role.timeout or float("inf"))
        received: list[str] = []

        def on_delta(text: str) -> None:
            received.append(text)
            self._recorder.watcher.on_delta(speaker.key, text)

        with self._limits.reserve(speaker.name, self._most(speaker, turn)):
            number, files = self._begin(speaker, turn, request)
            began = time.monotonic()
            result: Completion | Fault | _Cancelled
            try:
                async with asyncio.timeout(timeout):
                    result = await self._cancellable(party.call(request, on_delta))
            except TimeoutError:
                result = Fault("failed", f"timed out: no whole reply within {timeout:g} s (see --timeout)")
            except (Fault, _Cancelled) as error:
                result = error
            usage = Usage() if isinstance(result, _Cancelled) else result.usage
            cost = prices.cost(speaker.party, usage)
            meta = speaker.fields | {"effort": request.effort, "usage": usage.model_dump(), "cost_usd": cost}
            meta["seconds"] = round(time.monotonic() - began, 3)
            if isinstance(result, Completion):
                completion = result.model_copy(update={"text": well_formed(result.text)})
                self._recorder.write(ev.TurnFinished(**speaker.fields, turn=number, completion=completion, cost=cost))
                files.ended(meta, completion)
                return None, None
            fault = result if isinstance(result, Fault) else None
            wait = self._wait(speaker, request, fault, retries) if fault else None
            kind, message, quirk = (
                (fault.kind, fault.message, fault.quirk) if fault else ("cancelled", "cancelled", None)
            )
            failed = {"kind": kind, "message": message, "quirk": quirk, "retry_in": wait}
            self._recorder.write(ev.CallFailed(**speaker.fields, **failed, usage=usage, cost=cost))
            files.ended(meta, "".join(received), error=message)
            if fault is None:
                raise _Cancelled
            return fault, wait

    def _begin(self, speaker: Speaker, turn: Turn, request: Request) -> tuple[int, CallFiles]:
        folder = self._recorder.folder
        name = f"{speaker.name}-{self._state.attempts[speaker.name] + 1}"
        number = self._state.turns[speaker.key] + 1
        files = self._folders[speaker.key] = CallFiles(folder, name)
        files.sent(request, turn.prompt.sections, turn.files)
        self._recorder.write(
            ev.CallStarted(
                **speaker.fields,
                folder=name,
                turn=number,
                purpose=turn.purpose,
                sealed=speaker.role.sealed,
                prompt=folder.put(turn.prompt.model_dump_json()) if request.tools else None,
            )
        )
        return number, files


def most_cost(
    party: PartySpec, input_tokens: int, max_output_tokens: int | None, effort: str | None = None
) -> float | None:
    """An upper bound for one request: its input is only estimated, and may be billed as a cache write."""
    output = max_output_tokens or prices.default_output_tokens(party, effort)
    return prices.cost(party, Usage(input_tokens=round(input_tokens * 1.5), output_tokens=output))


def _final_word(fault: Fault, retries: int) -> str:
    if fault.kind == "passing" and (fault.retry_after or 0) > LONGEST_WAIT:
        return f"{fault.message} (it asks for a wait of {fault.retry_after:.0f} s, over the {LONGEST_WAIT:.0f} s limit)"
    return f"{fault.message} (tried {retries + 1} times)" if retries else fault.message
