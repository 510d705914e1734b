"""One streamed attempt through a vendor's SDK: all that the three HTTP APIs have in common.

Requests go through the SDKs' `post` as plain data. Their typed methods would walk every prompt against its type and
build a model for every delta, which costs more than the whole gap that is allowed between a reply and the next request.
"""

import asyncio
import importlib
import json
import re
import threading
from abc import ABC, abstractmethod
from dataclasses import replace
from types import ModuleType
from typing import Any, ClassVar

from disputatio.core.parties import faults
from disputatio.core.parties.protocol import (
    ROLE_HEADER,
    Completion,
    Fault,
    OnDelta,
    OnProgress,
    PartySpec,
    Request,
    ToolCall,
    Usage,
)
from disputatio.core.parties.provider import Provider
from disputatio.core.parties.schemas import Dialect, in_dialect

Json = dict[str, Any]

_CONNECT_SECONDS = 20
_EFFORT_REFUSED = r"effort|not support thinking|thinking is not supported"
# Imports hold the interpreter, so two at once would only make the first call wait for both.
_loading = threading.Lock()


def preload(module: str) -> None:
    with _loading:
        importlib.import_module(module)


def with_schema(request: Request) -> str:
    """The system prompt for a model that is not shown the schema in any other way."""
    shape = json.dumps(in_dialect(request.schema, Dialect.STRICT), ensure_ascii=False)
    return f"{request.system}\n\nYour reply is one JSON object that fits this schema, and nothing else:\n{shape}"


class Turn(ABC):
    """Gathers the events of one stream."""

    def __init__(self, on_delta: OnDelta) -> None:
        self.usage = Usage()
        self._on_delta = on_delta
        self._parts: list[str] = []

    @abstractmethod
    def take(self, event: Json) -> None: ...

    @abstractmethod
    def finish(self) -> tuple[list[ToolCall], list[Json]]:
        """The tool calls, and the turn as its provider wants it back. Raises unless the turn ended well."""

    def say(self, text: str | None) -> None:
        if text:
            self._parts.append(text)
            self._on_delta(text)

    @property
    def text(self) -> str:
        return "".join(self._parts)


class StreamingParty(ABC):
    path: ClassVar[str]
    turn: ClassVar[type[Turn]]

    def __init__(self, spec: PartySpec, provider: Provider, key: str | None = None) -> None:
        self.spec = spec
        self.provider = provider
        self._key = provider.key(spec) if key is None else key
        self._client: Any = None
        self._prices: asyncio.Future[None] | None = None

    @abstractmethod
    def _open(self, **options: Any) -> tuple[ModuleType, Any]:
        """Import the SDK and make its client."""

    @abstractmethod
    def _body(self, request: Request) -> Json: ...

    def _dispensable(self, request: Request) -> dict[str, str]:
        """A quirk for each feature that this request can do without, with the words by which a server refuses it."""
        effort = self._effort(request)
        return {f"no_effort_{effort}": _EFFORT_REFUSED} if effort else {}

    def _warnings(self, request: Request, usage: Usage) -> list[str]:
        asked = request.effort or self.spec.effort
        return [f"it refuses the effort {asked}, so it works at its own."] if asked != self._effort(request) else []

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

            timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
            try:
                self._sdk, self._client = self._open(max_retries=0, timeout=timeout)
            except (httpx2.InvalidURL, ValueError, OSError) as error:
                raise Fault("failed", faults.scrubbed(f"bad address, proxy or certificates: {error}")) from None

    def _load_prices(self) -> None:
        with _loading:
            self.provider.cost(self.spec, Usage(input_tokens=1, output_tokens=1))

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        await self.prepare(lambda *_: None)
        turn = self.turn(on_delta)
        try:
            await self._stream(request, turn)
            calls, blocks = turn.finish()
            if not calls and not turn.text.strip():
                raise faults.empty()
        except Fault as fault:
            raise replace(fault, message=faults.scrubbed(fault.message, self._key), usage=turn.usage) from None
        if self._prices is not None and not self._prices.done():
            await asyncio.shield(self._prices)
        opaque = ({"party": self.spec.label, "blocks": blocks},) if calls else ()
        warnings = tuple(self._warnings(request, turn.usage))
        return Completion(text=turn.text, tool_calls=tuple(calls), opaque=opaque, usage=turn.usage, warnings=warnings)

    async def _stream(self, request: Request, turn: Turn) -> None:
        import httpx2

        sdk, body = self._sdk, self._body(request)
        try:
            stream = await self._client.post(
                self.path,
                body={"model": self.spec.model, "stream": True, **body},
                options={"headers": {ROLE_HEADER: request.role}},
                cast_to=object,
                stream=True,
                stream_cls=sdk.AsyncStream[object],
            )
            async with stream:
                await self._read(stream, turn)
        except sdk.APIStatusError as error:
            raise self._refused(request, error.body, error.status_code, error.response.headers) from None
        except (sdk.APIConnectionError, httpx2.RequestError) as error:
            cause = str(error.__cause__ or "") or str(error)
            raise Fault("passing", f"the connection to {self._url} failed: {cause}") from None
        except sdk.APIError as error:
            raise self._refused(request, error.body or error.message, None, {}) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Fault("passing", f"{self._url} sent a broken stream") from None

    async def _read(self, stream: Any, turn: Turn) -> None:
        media = stream.response.headers.get("content-type", "").partition(";")[0]
        not_a_stream = Fault("failed", f"{self._url} sent {media or 'something'}, not a model's stream: check the URL")
        if media == "application/json":
            await stream.response.aread()
            body = stream.response.json()
            raise faults.from_error(body) if isinstance(body, dict) and body.get("error") else not_a_stream
        if media == "text/html":
            raise replace(not_a_stream, message=f"{self._url} sent an HTML page, not a model's reply: check the URL")
        heard = False
        async for event in stream:
            heard = True
            try:
                turn.take(event)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise Fault("failed", f"{self._url} sent an event that this API does not have: {event}") from error
        if not heard and media != "text/event-stream":
            raise not_a_stream

    def _refused(self, request: Request, body: object, status: int | None, headers: Any) -> Fault:
        fault = faults.from_error(body, status, headers)
        if fault.kind == "failed" or status in (500, 501):
            for quirk, words in self._dispensable(request).items():
                if quirk not in request.quirks and re.search(words, str(body), re.IGNORECASE):
                    return replace(fault, kind="quirk", quirk=quirk)
        return replace(fault, message=f"{fault.message} [{self._url}]") if status in (404, 405) else fault

    @property
    def _url(self) -> str:
        return str(self._client.base_url).rstrip("/") + self.path

    def _cap(self, request: Request) -> int:
        return request.max_output_tokens or self.provider.output_tokens(self.spec, self._effort(request))

    def _effort(self, request: Request) -> str | None:
        effort = request.effort or self.spec.effort
        return None if f"no_effort_{effort}" in request.quirks else effort

    def _own_blocks(self, turn: Completion) -> list[Json] | None:
        """None for a turn of another party, whose signed blocks this one would refuse."""
        return next((kept["blocks"] for kept in turn.opaque if kept.get("party") == self.spec.label), None)

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()
