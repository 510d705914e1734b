"""One turn with a provider. Retries and time limits are owned here, and nowhere else."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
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
from disputatio.core.parties.protocol import Fault, PartySpec, Request, Usage
from disputatio.core.parties.table import provider_of

T = TypeVar("T")

BACKOFF = 1.0  # seconds before the first retry; doubled for each later one
LONGEST_WAIT = 120.0

_RETRIES_UNDER_LOAD, _SECONDS_UNDER_LOAD = 6, 60.0  # six doubling waits add up to about that
_LEAST_SECONDS = 600.0
_SECONDS_PER_TOKEN = 3_600 / 128_000  # what Anthropic's SDK expects of a reply
_LONG_CACHE_PRICE = 2 / 1.25  # against a usual write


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


@dataclass
class Retries:
    """The retries of one turn."""

    allowed: int
    waits: list[float] = field(default_factory=list)
    counted: int = 0  # against `allowed`

    def next_wait(self, fault: Fault) -> float | None:
        """How long until the next try, or None when there is none."""
        is_under_load = fault.cause == "load" and len(self.waits) < _RETRIES_UNDER_LOAD
        has_patience = is_under_load and self.allowed > 0 and sum(self.waits) < _SECONDS_UNDER_LOAD
        may_pass = fault.kind == "passing" or fault.cause == "chance"
        so_far = len(self.waits) if fault.cause == "load" else self.counted
        if not may_pass or (so_far >= self.allowed and not has_patience) or (fault.retry_after or 0) > LONGEST_WAIT:
            return None
        backoff = round(BACKOFF * 2.0**so_far * random.uniform(0.8, 1.0), 2)
        self.waits.append(backoff if fault.retry_after is None else max(fault.retry_after, 0.0))
        self.counted += fault.cause != "load"
        return self.waits[-1]

    def final_word(self, fault: Fault) -> str:
        if fault.kind == "passing" and (fault.retry_after or 0) > LONGEST_WAIT:
            asked = f"it asks for a wait of {fault.retry_after:.0f} s, over the {LONGEST_WAIT:.0f} s limit"
            return f"{fault.message} ({asked})"
        return f"{fault.message} (tried {len(self.waits) + 1} times)" if self.waits else fault.message


class Turns:
    def __init__(self, recorder: Recorder, moderation: Moderation, seating: Seating, limits: Limits) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._moderation = moderation
        self._seating = seating
        self._limits = limits
        self._folders: dict[str, CallFiles] = {}
        self._first_sent: float | None = None
        self._last_sent: dict[tuple[str, str], float] = {}  # by seat, and role without its round

    def note_refusal(self, speaker: Speaker, problem: str) -> None:
        if files := self._folders.get(speaker.key):
            files.refused(problem)

    async def take(self, speaker: Speaker, turn: Turn) -> None:
        """Leave a TurnFinished in the journal, or raise CallFailure."""
        retries = Retries(speaker.role.retries)
        turn = replace(turn, request=replace(turn.request, long_cache=self._wants_long_cache(speaker, turn)))
        try:
            while True:
                fault, wait = await self._attempt(speaker, turn, retries)
                if fault is None:
                    return
                if wait is None:
                    read_too_much = fault.cause == "size" and turn.purpose == "tools"
                    raise speaker.failure("too_large" if read_too_much else fault.kind, retries.final_word(fault))
                await self._cancellable(asyncio.sleep(wait))
        except _Cancelled:
            raise speaker.failure("cancelled", "the moderator cancelled the call") from None
        except Fault as fault:  # from setting the party up: no request went out
            raise speaker.failure(fault.kind, fault.message) from None

    def _wants_long_cache(self, speaker: Speaker, turn: Turn) -> bool:
        """The next round is taken to last as long as this one, or in the first, twice as long as the run so far."""
        now, who = time.monotonic(), (speaker.seat, re.sub(r"-r\d+", "", speaker.name))
        self._first_sent = self._first_sent or now
        waited = now - self._last_sent[who] if who in self._last_sent else 2 * (now - self._first_sent)
        self._last_sent[who] = now
        in_round = re.search(r"-r(\d+)", speaker.name)
        may_return = in_round is not None and int(in_round[1]) < self._state.settings.max_rounds
        return may_return and turn.purpose == "reply" and provider_of(speaker.party).long_cache_pays(waited)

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
        tokens = round(turn.tokens * _LONG_CACHE_PRICE) if request.long_cache else turn.tokens
        return requests * (most_cost(speaker.party, tokens, request.max_output_tokens, request.effort) or 0.0)

    def _time_limit(self, speaker: Speaker, request: Request) -> float:
        cap = request.max_output_tokens or prices.default_output_tokens(speaker.party, request.effort)
        limit = self._state.settings.timeout or max(_LEAST_SECONDS, round(cap * _SECONDS_PER_TOKEN))
        return min(limit, speaker.role.timeout or limit)

    async def _attempt(self, speaker: Speaker, turn: Turn, retries: Retries) -> tuple[Fault | None, float | None]:
        party = await self._cancellable(self._seating.ready(speaker.party))
        received: list[str] = []
        used: list[Usage] = []  # by a call that was ended from here
        request = replace(
            turn.request,
            quirks=frozenset(self._state.quirks[speaker.party.label]),
            accepts=speaker.accepts,
            on_thought=partial(self._recorder.watcher.on_thought, speaker.key),
            on_cancel=used.append,
        )
        limit = self._time_limit(speaker, request)

        def on_delta(text: str) -> None:
            received.append(text)
            self._recorder.watcher.on_delta(speaker.key, text)

        def meta(usage: Usage) -> dict[str, Any]:
            paid = {"usage": usage.model_dump(), "cost_usd": prices.cost(speaker.party, usage)}
            return speaker.fields | {"effort": request.effort, **paid, "seconds": round(time.monotonic() - began, 3)}

        def record_failure(kind: str, message: str, usage: Usage, **more: Any) -> None:
            cost = prices.cost(speaker.party, usage)
            failed = ev.CallFailed(**speaker.fields, kind=kind, message=message, usage=usage, cost=cost, **more)
            self._recorder.write(failed)
            files.ended(meta(usage), "".join(received), error=message)

        with self._limits.reserve(speaker.name, self._most(speaker, turn)):
            number, files = self._begin(speaker, turn, request, limit)
            began = time.monotonic()
            try:
                async with asyncio.timeout(limit):
                    completion = await self._cancellable(party.call(request, on_delta))
            except TimeoutError:
                late = f"timed out: no whole reply within {limit:g} s (see --timeout)"
                fault = Fault("failed", late, sum(used, Usage()))
            except Fault as error:
                fault = error
            except _Cancelled:
                record_failure("cancelled", "cancelled", sum(used, Usage()))
                raise
            except asyncio.CancelledError:
                if (usage := sum(used, Usage())) != Usage():  # the run is interrupted, but this much is paid for
                    record_failure("cancelled", "interrupted", usage)
                raise
            else:
                completion = completion.model_copy(update={"text": well_formed(completion.text)})
                cost = prices.cost(speaker.party, completion.usage)
                self._recorder.write(ev.TurnFinished(**speaker.fields, turn=number, completion=completion, cost=cost))
                files.ended(meta(completion.usage), completion)
                return None, None
            # A parallel call may have learnt the quirk meanwhile, but this one has not tried it yet.
            is_new_quirk = fault.kind == "quirk" and fault.quirk not in request.quirks
            wait = 0.0 if is_new_quirk else retries.next_wait(fault)
            record_failure(fault.kind, fault.message, fault.usage, quirk=fault.quirk, retry_in=wait)
            return fault, wait

    def _begin(self, speaker: Speaker, turn: Turn, request: Request, limit: float) -> tuple[int, CallFiles]:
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
                limit=limit,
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
