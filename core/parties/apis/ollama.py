"""Ollama's native API. Its Chat Completions address has no way to set the window, and cuts a prompt to fit."""

import json
import secrets
from collections.abc import AsyncIterator
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.apis import fallbacks
from disputatio.core.parties.apis.party import HttpParty
from disputatio.core.parties.apis.transport import Transport
from disputatio.core.parties.apis.turn import Json, Turn, arguments_of
from disputatio.core.parties.protocol import (
    ROLE_HEADER,
    Completion,
    Fault,
    Message,
    Request,
    ToolCall,
    Usage,
    UserMessage,
)

DENSE_TEXT = "dense_text"

_WINDOW_STEP = 8_192  # each change of the window loads the model again
_USUAL_ERROR, _DENSE_ERROR = 1.5, 4  # of our estimate: some tokenizers spend a token on each digit


class _OllamaTurn(Turn):
    def _start(self) -> None:
        self._calls: list[ToolCall] = []
        self._reason = "stop"

    def take(self, event: Json) -> None:
        message = event.get("message") or {}
        self.say(message.get("content"))
        self.think(message.get("thinking"))
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], json.dumps(call["function"].get("arguments") or {})
            self.count_output(name + arguments)
            self._calls.append(ToolCall(id=call.get("id") or secrets.token_hex(6), name=name, arguments=arguments))
        if event["done"]:
            self.has_ended, self._reason = True, event.get("done_reason") or self._reason
            self.usage = Usage(
                input_tokens=event.get("prompt_eval_count") or 0, output_tokens=event.get("eval_count") or 0
            )

    def finish(self) -> list[ToolCall]:
        if not self.has_ended:
            raise faults.ended_early()
        if self._reason != "stop":
            raise faults.stopped(self._reason)
        return self._calls

    def blocks(self) -> list[Json]:
        return [{"thinking": self.reasoning}]


class OllamaParty(HttpParty):
    path = "/api/chat"
    turn = _OllamaTurn
    _window = 0

    def _open(self, url: str, transport: Transport) -> Any:
        import httpx2

        return httpx2.AsyncClient(**transport.options)

    async def _exchange(self, request: Request, body: Json, turn: Turn) -> None:
        import httpx2

        headers = {ROLE_HEADER: request.role, "content-type": "application/json"}
        try:
            async with self._client.stream("POST", self._url, content=json.dumps(body), headers=headers) as response:
                if response.is_error:
                    await response.aread()
                    raise self._refused(request, faults.parsed(response.text), response.status_code, response.headers)
                await self._read(request, response, self._events(request, response), turn)
        except httpx2.RequestError as error:
            raise self._lost(error) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Fault("passing", f"{self._url} sent a broken stream") from None
        except Exception as error:
            raise self.provider.explain(error) or error from None

    async def _events(self, request: Request, response: Any) -> AsyncIterator[Any]:
        if "json" not in response.headers.get("content-type", "json"):
            return
        rest = b""
        async for data in response.aiter_bytes():  # not by lines of text, which would also end at U+2028
            *lines, rest = (rest + data).split(b"\n")
            for line in filter(bytes.strip, lines):
                yield self._event(request, line)
        if rest.strip():
            yield self._event(request, rest)

    def _event(self, request: Request, line: bytes) -> Any:
        event = json.loads(line)
        if isinstance(event, dict) and event.get("error"):
            raise self._refused(request, event, event.get("status"), {})
        return event

    def _body(self, request: Request) -> Json:
        names = {call.id: call.name for m in request.messages if isinstance(m, Completion) for call in m.tool_calls}
        turns = [turn for message in request.messages for turn in self._turns(message, names)]
        body: Json = {
            "messages": fallbacks.with_system(self._system(request), turns, request.quirks),
            "options": {"num_ctx": self._num_ctx(request), "num_predict": self._cap(request)},
            "truncate": False,
            "shift": False,  # or a long reply would push the start of the prompt out
        }
        if schema := self._schema(request):
            body["format"] = schema
        if level := self._level(request):
            body["think"] = False if level == "none" else level
        if self._has_tools(request) and not request.tools_spent:  # it has no way to declare a tool and forbid it
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        return body

    def _num_ctx(self, request: Request) -> int:
        error = _DENSE_ERROR if DENSE_TEXT in request.quirks else _USUAL_ERROR
        needed = int(self._estimate(request) * error) + self._cap(request)
        self._window = max(self._window, -(-needed // _WINDOW_STEP) * _WINDOW_STEP)
        return self.spec.window or self._window

    def _dispensable(self, request: Request) -> dict[str, str]:
        words = super()._dispensable(request)
        if self.spec.window:
            words.pop(DENSE_TEXT, None)
        return words

    def _turns(self, message: Message, names: dict[str, str]) -> list[Json]:
        if isinstance(message, UserMessage):
            return [{"role": "user", "content": message.whole}]
        if isinstance(message, Completion):
            thinking = (message.blocks_for(self.spec) or [{}])[0].get("thinking")
            calls = [
                {"id": c.id, "function": {"name": c.name, "arguments": arguments_of(c)}} for c in message.tool_calls
            ]
            more = {name: value for name, value in (("thinking", thinking), ("tool_calls", calls)) if value}
            return [{"role": "assistant", "content": message.text, **more}]
        return [
            {"role": "tool", "tool_call_id": one.call_id, "tool_name": names.get(one.call_id, ""), "content": one.text}
            for one in message.answers
        ]

    async def _close(self, client: Any) -> None:
        await client.aclose()
