"""Anthropic's Messages API."""

import json
import os
import re
from types import ModuleType
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.apis.streaming import Json, StreamingParty, Turn, with_schema
from disputatio.core.parties.protocol import Completion, Message, OnDelta, Request, ToolCall, Usage, UserMessage
from disputatio.core.parties.schemas import Dialect, in_dialect

_CACHED = {"cache_control": {"type": "ephemeral"}}
_EFFORTS = {"none": "low", "minimal": "low"}
_BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-3|-4-[015](-|$)|-4-\d{8}")
# Apart from its stated limits, the API has an unstated one on the size of a schema's grammar.
_QUIRKS = {"schema_in_prompt": r"grammar is too large|too complex|not support (output.format|structured)"}
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class _MessagesTurn(Turn):
    def __init__(self, on_delta: OnDelta) -> None:
        super().__init__(on_delta)
        self._blocks: dict[int, Json] = {}
        self._arguments: dict[int, str] = {}
        self._counts: dict[str, Any] = {}
        self._reason: str | None = None
        self._ended = False

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
                self.say(event["content_block"].get("text"))
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self._reason = event["delta"].get("stop_reason") or self._reason
                self._count(event.get("usage"))
            case "message_stop":
                self._ended = True

    def _extend(self, index: int, delta: Json) -> None:
        if delta["type"] == "input_json_delta":
            self._arguments[index] = self._arguments.get(index, "") + delta["partial_json"]
        elif field := _DELTA_FIELDS.get(delta["type"]):
            self._blocks[index][field] = (self._blocks[index].get(field) or "") + delta[field]
            self.say(delta.get("text"))

    def _count(self, counts: Json | None) -> None:
        """Counts are cumulative, and this API's input_tokens leaves out what the cache read or wrote."""
        self._counts |= {name: count for name, count in (counts or {}).items() if count is not None}
        read, written = (self._counts.get(f"cache_{use}_input_tokens", 0) for use in ("read", "creation"))
        self.usage = Usage(
            input_tokens=self._counts.get("input_tokens", 0) + read + written,
            output_tokens=self._counts.get("output_tokens", 0),
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    def finish(self) -> tuple[list[ToolCall], list[Json]]:
        if not self._ended or self._reason is None:
            raise faults.ended_early()
        if self._reason not in ("end_turn", "tool_use", "stop_sequence"):
            raise faults.stopped(self._reason)
        calls, blocks = [], []
        for index, block in self._blocks.items():
            if block.get("type") == "tool_use":
                arguments = self._arguments.get(index) or json.dumps(block.get("input") or {})
                calls.append(ToolCall(id=block.get("id", ""), name=block.get("name", ""), arguments=arguments))
                blocks.append(block | _tool_use(calls[-1]))
            elif block.get("type") != "text" or block.get("text", "").strip():  # a blank one is refused
                blocks.append(block)
        return calls, blocks


class MessagesParty(StreamingParty):
    path = "/v1/messages"
    turn = _MessagesTurn

    def _open(self, **options: Any) -> tuple[ModuleType, Any]:
        import anthropic

        url = self.spec.url or os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        return anthropic, anthropic.AsyncAnthropic(api_key=self._key, base_url=url, **options)

    def _body(self, request: Request) -> Json:
        system = request.system
        output: Json = {"format": {"type": "json_schema", "schema": in_dialect(request.schema, Dialect.STRICT)}}
        if "schema_in_prompt" in request.quirks:
            system, output = with_schema(request), {}
        messages = [self._message(message) for message in request.messages]
        body: Json = {"max_tokens": self._cap(request), "messages": messages, "output_config": output}
        if system:
            body["system"] = _texts(system, **_CACHED)
        if effort := self._effort(request):
            output["effort"] = _EFFORTS.get(effort, effort)
            if effort not in _EFFORTS and not _BEFORE_ADAPTIVE_THINKING.search(self.spec.model):
                body["thinking"] = {"type": "adaptive"}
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

    def _dispensable(self, request: Request) -> dict[str, str]:
        return _QUIRKS | super()._dispensable(request)

    def _message(self, message: Message) -> Json:
        if isinstance(message, UserMessage):
            return {"role": "user", "content": _texts(message.stable, **_CACHED) + _texts(message.text)}
        if isinstance(message, Completion):
            rebuilt = _texts(message.text) + [_tool_use(call) for call in message.tool_calls]
            return {"role": "assistant", "content": self._own_blocks(message) or rebuilt}
        results = [
            {"type": "tool_result", "tool_use_id": answer.call_id, "content": answer.text, "is_error": answer.failed}
            for answer in message.answers
        ]
        return {"role": "user", "content": results}


def _texts(text: str, **more: Any) -> list[Json]:
    return [{"type": "text", "text": text, **more}] if text.strip() else []


def _tool_use(call: ToolCall) -> Json:
    try:
        given = json.loads(call.arguments)
    except (ValueError, RecursionError):
        given = None
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": given if isinstance(given, dict) else {}}
