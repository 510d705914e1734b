"""One turn with a model behind an HTTP API: all that the APIs have in common."""

import asyncio
import importlib
import json
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from disputatio.core.parties import faults
from disputatio.core.parties.apis import fallbacks
from disputatio.core.parties.apis.server import HttpProvider
from disputatio.core.parties.apis.transport import Transport, count_bytes
from disputatio.core.parties.apis.truncation import CutCheck
from disputatio.core.parties.apis.turn import Json, Turn
from disputatio.core.parties.protocol import (
    Completion,
    Fault,
    OnDelta,
    OnProgress,
    PartySpec,
    Request,
    Usage,
    UserMessage,
    ignore,
    is_one_object,
)
from disputatio.core.parties.provider import variable
from disputatio.core.parties.schemas import Dialect, in_dialect
from disputatio.core.parties.tokens import estimate_tokens

# Imports hold the interpreter, so two at once would only make the first call wait for both.
_loading = threading.Lock()


def preload(module: str) -> None:
    with _loading:
        importlib.import_module(module)


class HttpParty(ABC):
    path: ClassVar[str]
    turn: ClassVar[type[Turn]]

    def __init__(self, spec: PartySpec, provider: HttpProvider, key: str | None = None) -> None:
        self.spec = spec
        self.provider = provider
        self._key = provider.key(spec) if key is None else key
        self._client: Any = None
        self._prices: asyncio.Future[None] | None = None
        self._cuts = CutCheck()

    @abstractmethod
    def _open(self, url: str, transport: Transport) -> Any:
        """Import what is needed, and make the client."""

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    @abstractmethod
    async def _exchange(self, request: Request, body: Json, turn: Turn) -> None:
        """Send the body, and give the response to `_read` or its error to `_refused`."""

    @abstractmethod
    async def _close(self, client: Any) -> None: ...

    async def prepare(self, on_progress: OnProgress) -> None:
        if cause := self.provider.missing(self.spec):
            raise Fault("unavailable", cause)
        if self._client is None:
            await asyncio.to_thread(self._load)
        if self._prices is None:  # not needed before the first reply, so the first request does not wait for it
            self._prices = asyncio.ensure_future(asyncio.to_thread(self._load_prices))

    def _load(self) -> None:
        with _loading:
            if self._client is not None:
                return
            import httpx2

            spec, provider = self.spec, self.provider
            url = provider.endpoint(spec)
            secret = {name: variable(holder) for name, holder in spec.header_variables.items()}
            added = provider.key_headers(self._key) | spec.headers | secret
            headers = {name.lower(): value for name, value in added.items()}
            try:
                self._transport = Transport(
                    url, headers, only_these=not provider.trusts_its_sdk, use_proxy=provider.uses_proxy(url)
                )
                self._client = self._open(url, self._transport)
            except (httpx2.InvalidURL, ValueError, OSError, ImportError) as error:
                raise Fault("failed", faults.scrubbed(f"bad address, proxy or certificates: {error}")) from None
            self._url = url.rstrip("/") + self.path

    def _load_prices(self) -> None:
        with _loading:
            self.provider.cost(self.spec, Usage(input_tokens=1, output_tokens=1))

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        await self.prepare(ignore)
        turns: list[Turn] = []  # every request of this turn is paid for, whatever becomes of it
        try:
            completion = await self._answer(request, on_delta, turns)
            if self._prices is not None and not self._prices.done():
                await asyncio.shield(self._prices)
        except asyncio.CancelledError:
            request.on_cancel(self._total(request, turns, was_cancelled=True))
            raise
        except Fault as fault:
            secrets = (self._key, *map(variable, self.spec.header_variables.values()), *self._transport.credentials)
            message = faults.scrubbed(fault.message, *secrets)
            if fault.kind == "unusable" and any(reason in message for reason in self.provider.chance_stops):
                fault.cause = "chance"
            raise replace(fault, message=message, usage=self._total(request, turns)) from None
        return completion.model_copy(update={"usage": self._total(request, turns)})

    def _total(self, request: Request, turns: list[Turn], *, was_cancelled: bool = False) -> Usage:
        prompt = 0 if all(turn.has_ended for turn in turns) else self._estimate(request)
        return sum((turn.used(prompt, was_cancelled=was_cancelled) for turn in turns), Usage())

    def _new_turn(self, request: Request, on_delta: OnDelta = ignore, *, only_json: bool = False) -> Turn:
        return self.turn(self._cap(request), on_delta, request.on_thought, only_json=only_json)

    async def _answer(self, request: Request, on_delta: OnDelta, turns: list[Turn]) -> Completion:
        """A grammar that holds a reply to its schema leaves no way to call a tool, so tools are offered without it."""
        if not (self.provider.separates_tools and self._has_tools(request) and not request.tools_spent):
            return await self._completion(request, self._new_turn(request, on_delta), turns)
        first = self._new_turn(request, on_delta, only_json=True)
        if completion := await self._ask_for_tools(replace(request, enforce_schema=False), first, turns):
            return completion
        second = self._new_turn(request, ignore if first.was_shown else on_delta)
        return await self._completion(replace(request, tools_spent=True), second, turns)

    async def _ask_for_tools(self, request: Request, turn: Turn, turns: list[Turn]) -> Completion | None:
        """None when the model wants no tool, and has not written a valid reply of its own accord."""
        completion = await self._completion(request, turn, turns, may_be_empty=True)
        is_correction = len(request.messages) > 1 and isinstance(request.messages[-1], UserMessage)
        return completion if completion.tool_calls or (not is_correction and request.accepts(completion.text)) else None

    async def _completion(
        self, request: Request, turn: Turn, turns: list[Turn], *, may_be_empty: bool = False
    ) -> Completion:
        await self._send(request, turn, turns)
        if turn.has_ended:  # a cut comes first: it is also why a reply runs on to the cap
            await self._check_for_a_cut(request, turn.usage.input_tokens, turns)
        calls = turn.finish()
        if not calls and not turn.text.strip():
            if is_one_object(turn.reasoning) and request.accepts(turn.reasoning):
                turn.say(turn.reasoning)
            elif not may_be_empty:
                raise faults.empty()
        blocks = turn.blocks() if calls or (request.tools and self.provider.keeps_all_reasoning) else None
        completion = Completion(
            text=turn.text,
            tool_calls=tuple(calls),
            opaque=({"party": self.spec.label, "blocks": blocks},) if blocks else (),
            usage=turn.usage,
            warnings=tuple(self._warnings(request, turn.usage)),
        )
        if turn.usage == Usage():  # a call that was not counted is still not free
            turn.usage = Usage(input_tokens=self._estimate(request), output_tokens=estimate_tokens(completion.whole))
        return completion

    async def _send(self, request: Request, turn: Turn, turns: list[Turn]) -> None:
        turns.append(turn)
        count_bytes.set(turn.count_bytes)
        body = {"model": self.spec.model, "stream": fallbacks.NO_STREAM not in request.quirks, **self._body(request)}
        await self._exchange(request, _merged(body, self.spec.body), turn)

    async def _check_for_a_cut(self, request: Request, read: int, turns: list[Turn]) -> None:
        async def count(probe: Request) -> int:
            await self._send(probe, turn := self.turn(self._cap(request)), turns)
            if not turn.has_ended:
                raise faults.ended_early()
            return turn.usage.input_tokens

        if (cure := self.provider.cure_for_a_cut) and read and await self._cuts.was_cut(request, read, count):
            counts = f"it read {read:,} of about {self._estimate(request):,} tokens"
            raise Fault(
                "failed", f"the server cut the prompt ({counts}), so the reply was not used. {cure}", cause="size"
            )

    async def _read(self, request: Request, response: Any, events: AsyncIterator[Any], turn: Turn) -> None:
        media = response.headers.get("content-type", "").partition(";")[0]
        not_a_reply = Fault("failed", f"{self._url} sent {media or 'something'}, not a model's reply: check the URL")
        if media == "text/html":
            raise replace(not_a_reply, message=f"{self._url} sent an HTML page, not a model's reply: check the URL")
        if media == "application/json":
            await response.aread()
            body = response.json()
            if isinstance(body, dict) and body.get("error") and not body.get("usage"):
                raise self._refused(request, body, None, {})
            try:
                return turn.take_whole(body)
            except (LookupError, TypeError, AttributeError, ValueError):
                raise not_a_reply from None
        async for event in events:
            turn.has_begun = True
            try:
                turn.take(event)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise Fault("failed", f"{self._url} sent an event that this API does not have: {event}") from error
        if not turn.has_begun and not re.search("event-?stream|ndjson", media):
            raise not_a_reply
        return None

    def _refused(self, request: Request, body: object, status: int | None, headers: Mapping[str, str]) -> Fault:
        fault = faults.from_error(body, status, headers)
        if fault.kind == "failed" or status in self.provider.refusal_statuses:
            quirk = fallbacks.named_limit(str(body), request.quirks, self._estimate(request), self._cap(request))
            for name, words in self._dispensable(request).items():
                is_worth_it = name not in request.quirks and (name != fallbacks.NO_STREAM or fault.kind == "failed")
                if is_worth_it and re.search(words, str(body), re.IGNORECASE):
                    quirk = quirk or name
            if quirk:
                return replace(fault, kind="quirk", quirk=quirk)
        cures = [cure for words, cure in self.provider.cures.items() if re.search(words, fault.message)]
        where = [f"[{self._url}]"] if status in (404, 405) else []
        return replace(fault, message=" ".join([fault.message, *where, *cures]).replace("{model}", self.spec.model))

    def _lost(self, error: BaseException) -> Fault:
        cause = str(error.__cause__ or "") or str(error) or type(error).__name__
        return Fault("passing", f"the connection to {self._url} failed: {cause}")

    def _dispensable(self, request: Request) -> dict[str, str]:
        """A quirk for each feature that this request can do without, with the words by which a server refuses it."""
        words = dict(self.provider.fallbacks)
        if not self._has_tools(request):
            words.pop(fallbacks.NO_TOOLS, None)
        if not request.enforce_schema:
            words.pop(fallbacks.SCHEMA_IN_PROMPT, None)
        effort = self._effort(request)
        return ({f"no_effort_{effort}": fallbacks.EFFORT_REFUSED} if effort else {}) | words

    def _warnings(self, request: Request, usage: Usage) -> list[str]:
        asked = request.effort or self.spec.effort
        applies = {
            f"it refuses the effort {asked}, so it works at its own.": asked != self._effort(request),
            "it cannot use tools, so it saw only what was in its prompt.": request.tools
            and not self._has_tools(request),
            "it reports no usage, so its tokens are estimates, and a cut prompt would go unseen.": usage == Usage(),
        }
        return [warning for warning, is_so in applies.items() if is_so]

    def _system(self, request: Request) -> str:
        """A grammar holds a model to the schema without showing it, and the fields' descriptions are in there."""
        if self._schema(request) and not self.provider.shows_schema(self.spec):
            return request.system
        shape = json.dumps(in_dialect(request.schema, Dialect.STRICT), ensure_ascii=False)
        return f"{request.system}\n\nYour reply is one JSON object that fits this schema, and nothing else:\n{shape}"

    def _schema(self, request: Request) -> Json | None:
        """The schema for the server to enforce, if any."""
        if not request.enforce_schema or fallbacks.SCHEMA_IN_PROMPT in request.quirks:
            return None
        return in_dialect(request.schema, self.provider.dialect(self.spec))

    def _has_tools(self, request: Request) -> bool:
        return bool(request.tools) and fallbacks.NO_TOOLS not in request.quirks

    def _estimate(self, request: Request) -> int:
        tools = (json.dumps(vars(tool)) for tool in request.tools)
        return sum(map(estimate_tokens, [self._system(request), *tools, *(one.whole for one in request.messages)]))

    def _cap(self, request: Request) -> int:
        cap = request.max_output_tokens or self.provider.output_tokens(self.spec, self._effort(request))
        return fallbacks.fitting_cap(request.quirks, self._estimate(request), cap) if request.quirks else cap

    def _effort(self, request: Request) -> str | None:
        effort = request.effort or self.spec.effort
        return None if f"no_effort_{effort}" in request.quirks else effort

    def _level(self, request: Request) -> str | None:
        """The effort under the provider's own name for it."""
        effort = self._effort(request)
        return effort and self.provider.efforts.get(effort, effort)

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await self._close(client)


def _merged(ours: Json, theirs: Json) -> Json:
    both = [key for key, value in theirs.items() if isinstance(value, dict) and isinstance(ours.get(key), dict)]
    return ours | theirs | {key: _merged(ours[key], theirs[key]) for key in both}
