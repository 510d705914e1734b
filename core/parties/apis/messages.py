"""Anthropic's Messages API."""

import json
import re
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.apis.fallbacks import NO_STREAM, NO_SUMMARY, SCHEMA_IN_PROMPT, STREAM_REFUSED
from disputatio.core.parties.apis.sdk import SdkParty
from disputatio.core.parties.apis.server import HttpProvider
from disputatio.core.parties.apis.turn import Json, Turn, arguments_of
from disputatio.core.parties.protocol import (
    Completion,
    Message,
    Party,
    PartySpec,
    Request,
    ToolCall,
    Usage,
    UserMessage,
)
from disputatio.core.parties.provider import variable

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CACHED_LONG = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
_NO_LONG_CACHE = "no_long_cache"
_NO_THINKING = ("none", "minimal")
_BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-3|-4-[015]([-@]|$)|-4[-@]\d{8}")
_THINKS_UNASKED = re.compile(r"claude-opus-[5-9]")
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class _MessagesTurn(Turn):
    def _start(self) -> None:
        self._blocks: dict[int, Json] = {}
        self._arguments: dict[int, str] = {}
        self._counts: dict[str, Any] = {}
        self._reason: str | None = None
        self._details: Json = {}  # of a refusal

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
                self.say(event["content_block"].get("text"))
                self.think(event["content_block"].get("thinking"))
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self._reason = event["delta"].get("stop_reason") or self._reason
                self._details = event["delta"].get("stop_details") or self._details
                self._count(event.get("usage"))
            case "message_stop":
                self.has_ended = True

    def take_whole(self, body: Json) -> None:
        for index, block in enumerate(body["content"]):
            self.take({"type": "content_block_start", "index": index, "content_block": block})
        self._count(body.get("usage"))
        self._reason, self.has_ended = body["stop_reason"], True
        self._details = body.get("stop_details") or {}

    def _extend(self, index: int, delta: Json) -> None:
        if delta["type"] == "input_json_delta":
            self.count_output(delta["partial_json"])
            self._arguments[index] = self._arguments.get(index, "") + delta["partial_json"]
        elif field := _DELTA_FIELDS.get(delta["type"]):
            self._blocks[index][field] = (self._blocks[index].get(field) or "") + delta[field]
            self.say(delta.get("text"))
            self.think(delta.get("thinking"))

    def _count(self, counts: Json | None) -> None:
        """Counts are cumulative, and this API's input_tokens leaves out what the cache read or wrote."""
        self._counts |= {name: count for name, count in (counts or {}).items() if count is not None}
        read, written = (self._counts.get(f"cache_{use}_input_tokens", 0) for use in ("read", "creation"))
        self.usage = Usage(
            input_tokens=self._counts.get("input_tokens", 0) + read + written,
            output_tokens=self._counts.get("output_tokens", 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
            long_cache_write_tokens=self._counts.get("cache_creation", {}).get("ephemeral_1h_input_tokens") or 0,
        )

    def finish(self) -> list[ToolCall]:
        if not self.has_ended or self._reason is None:
            raise faults.ended_early()
        if self._reason not in ("end_turn", "tool_use", "stop_sequence"):
            explained = (str(said) for field in ("category", "explanation") if (said := self._details.get(field)))
            raise faults.stopped(self._reason, ": ".join(explained))
        return [self._call(index) for index, block in self._blocks.items() if block.get("type") == "tool_use"]

    def blocks(self) -> list[Json]:
        return [
            block | _tool_use(self._call(index)) if block.get("type") == "tool_use" else block
            for index, block in self._blocks.items()
            if block.get("type") != "text" or block.get("text", "").strip()  # a blank one is refused
        ]

    def _call(self, index: int) -> ToolCall:
        block = self._blocks[index]
        arguments = self._arguments.get(index) or json.dumps(block.get("input") or {})
        return ToolCall(id=block.get("id", ""), name=block.get("name", ""), arguments=arguments)


class MessagesParty(SdkParty):
    sdk = "anthropic"
    path = "/v1/messages"
    turn = _MessagesTurn

    def _body(self, request: Request) -> Json:
        start = _CACHED_LONG if request.long_cache and _NO_LONG_CACHE not in request.quirks else _CACHED
        messages = [self._message(message, start) for message in request.messages]
        body: Json = {"max_tokens": self._cap(request), "messages": messages}
        if system := self._system(request):
            body["system"] = _texts(system, **start)
        if schema := self._schema(request):
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if level := self._level(request):
            body.setdefault("output_config", {})["effort"] = level
        if self._thinks(request):
            body["thinking"] = {"type": "adaptive"} | (
                {} if NO_SUMMARY in request.quirks else {"display": "summarized"}
            )
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
            if request.tools_spent:
                body["tool_choice"] = {"type": "none"}
            else:  # the next turn of the loop repeats all of this one
                *earlier, last = messages[-1]["content"]
                messages[-1]["content"] = [*earlier, last | _CACHED]
        return body

    def _thinks(self, request: Request) -> bool:
        if effort := self._effort(request):
            return effort not in _NO_THINKING and not _BEFORE_ADAPTIVE_THINKING.search(self.spec.model)
        # These models think anyway, and are told to only so that they send a summary.
        return bool(_THINKS_UNASKED.search(self.spec.model)) and NO_SUMMARY not in request.quirks

    def _message(self, message: Message, mark: Json) -> Json:
        if isinstance(message, UserMessage):
            return {"role": "user", "content": _texts(message.stable, **mark) + _texts(message.text)}
        if isinstance(message, Completion):
            rebuilt = _texts(message.text) + [_tool_use(call) for call in message.tool_calls]
            return {"role": "assistant", "content": message.blocks_for(self.spec) or rebuilt}
        results = [
            {"type": "tool_result", "tool_use_id": answer.call_id, "content": answer.text, "is_error": answer.failed}
            for answer in message.answers
        ]
        return {"role": "user", "content": results}


def _texts(text: str, **more: Any) -> list[Json]:
    return [{"type": "text", "text": text, **more}] if text.strip() else []


def _tool_use(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}


class MessagesProvider(HttpProvider):
    output_cap = 32_000
    efforts = {"none": "low", "minimal": "low"}
    cache_seconds = (300, 3_600)
    trusts_its_sdk = True
    chance_stops = ("schema_enforcement_failed",)
    fallbacks = {
        # Apart from its stated limits, the API has an unstated one on the size of a schema's grammar.
        SCHEMA_IN_PROMPT: (
            r"grammar is too large|too complex|not support (output.format|structured)"
            r"|output_config(\.format)?\W+Extra inputs|structured_outputs"
        ),
        NO_SUMMARY: r"thinking\b.*\bdisplay|\badaptive\b",
        _NO_LONG_CACHE: r"\bttl\b",
        NO_STREAM: STREAM_REFUSED,
    }

    def connect(self, spec: PartySpec) -> Party:
        return MessagesParty(spec, self)

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        is_token = self.key_variable(spec) == "ANTHROPIC_AUTH_TOKEN"
        return sdk.AsyncAnthropic(**{"auth_token" if is_token else "api_key": key}, **options)


def without_custom_headers(sdk: Any) -> dict[str, Any]:
    """The SDK would send a cloud the headers that are meant for ANTHROPIC_BASE_URL, where a gateway's key often is."""
    lines = variable("ANTHROPIC_CUSTOM_HEADERS").split("\n")
    return {line.partition(":")[0].strip(): sdk.Omit() for line in lines if ":" in line}
