"""A model in the embedded llama.cpp, reached like any Chat Completions server."""

import asyncio
import json
from dataclasses import replace

from disputatio.core.parties.apis.chat import ChatParty, ChatProvider
from disputatio.core.parties.apis.party import preload
from disputatio.core.parties.apis.turn import Json, Turn
from disputatio.core.parties.local import runtime
from disputatio.core.parties.local.presets import is_trial
from disputatio.core.parties.protocol import (
    Completion,
    Fault,
    OnDelta,
    OnProgress,
    PartySpec,
    Request,
    ToolSpec,
)
from disputatio.core.parties.schemas import Dialect, in_dialect

READY = ToolSpec("ready_to_reply", "Call this when you need no other tool.", {"type": "object", "properties": {}})

_THINKING_EFFORTS = ("medium", "high", "xhigh", "max")
_COMPACT = {"x-guidance": {"whitespace_flexible": False}}


class LocalParty:
    def __init__(self, spec: PartySpec, provider: ChatProvider) -> None:
        self.spec = spec
        self._provider = provider
        self._runtime: runtime.Runtime | None = None
        self._chat: ChatParty | None = None

    async def prepare(self, on_progress: OnProgress) -> None:
        await self._ready(on_progress)

    async def _ready(self, on_progress: OnProgress) -> ChatParty:
        if self._runtime is None:
            if cause := self._provider.missing(self.spec):
                raise Fault("unavailable", cause)
            self._runtime = runtime.join(self.spec, self._provider.window(self.spec), self)
            # The SDK is imported while the server starts.
            asyncio.get_running_loop().run_in_executor(None, preload, "openai")
        key, url = self._runtime.key, await self._runtime.url(on_progress)
        if self._chat is None or self._chat.spec.url != url:
            kind = TrialChat if is_trial(self.spec) else EmbeddedChat
            stale, self._chat = self._chat, kind(self.spec.model_copy(update={"url": url}), self._provider, key)
            if stale is not None:
                await stale.aclose()
        await self._chat.prepare(on_progress)
        return self._chat

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        return await (await self._ready(lambda *_: None)).call(request, on_delta)

    async def aclose(self) -> None:
        chat, runtime, self._chat, self._runtime = self._chat, self._runtime, None, None
        if runtime is not None:
            await runtime.leave(self)
        if chat is not None:
            await chat.aclose()


class EmbeddedChat(ChatParty):
    """llama.cpp holds a turn to a schema or to tools, never to both. So the model first picks a tool or `READY`."""

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        return await super().call(replace(request, tools=(*request.tools, READY) if request.tools else ()), on_delta)

    async def _ask_for_tools(self, request: Request, turn: Turn, turns: list[Turn]) -> Completion | None:
        try:
            choice = await self._completion(request, self._new_turn(request), turns)
        except Fault as fault:
            if fault.kind != "unusable":
                raise
            return None
        calls = tuple(call for call in choice.tool_calls if call.name != READY.name)
        return Completion(text="", tool_calls=calls, usage=choice.usage) if calls else None

    def _body(self, request: Request) -> Json:
        body = super()._body(request)
        if not request.enforce_schema:
            body["tool_choice"] = "required"
        # On a laptop thinking takes minutes, so it has to be asked for.
        return body | {"chat_template_kwargs": {"enable_thinking": self._effort(request) in _THINKING_EFFORTS}}


class TrialChat(ChatParty):
    """The trial model gets a grammar of its own: the server's would allow a code fence and whitespace, at its cost."""

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        return await super().call(replace(request, tools=(), quirks=frozenset()), on_delta)

    def _body(self, request: Request) -> Json:
        import xllamacpp

        body = super()._body(request)
        del body["response_format"]
        body.pop("reasoning_effort", None)
        schema = in_dialect(request.schema, Dialect.TINY) | _COMPACT
        return body | {"grammar": xllamacpp.json_schema_to_grammar(json.dumps(schema))}
