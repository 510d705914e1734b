"""OpenAI's Responses API. Nothing is stored there, so reasoning travels back, encrypted, in a tool loop."""

import hashlib
import re
from typing import Any, ClassVar

from disputatio.core.parties import faults
from disputatio.core.parties.apis.fallbacks import NO_STREAM, NO_SUMMARY, STREAM_REFUSED
from disputatio.core.parties.apis.sdk import SdkParty
from disputatio.core.parties.apis.server import HttpProvider
from disputatio.core.parties.apis.turn import Json, Turn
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

_NO_CACHE_FIELDS = "no_cache_fields"
_NO_ENCRYPTED_REASONING = "no_encrypted_reasoning"
_TAKES_BREAKPOINTS = re.compile(r"gpt-(5\.[6-9]|[6-9])")


class _ResponsesTurn(Turn):
    def _start(self) -> None:
        self._items: list[Json] = []
        self._asides: set[str] = set()
        self._calls: list[ToolCall] = []
        self._stop: str | None = None

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_item.added" if event["item"].get("phase") == "commentary":
                self._asides.add(event["item"]["id"])
            case "response.output_text.delta" if event.get("item_id") not in self._asides:
                self.say(event["delta"])
            case "response.reasoning_summary_part.added":
                self.start_paragraph()
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.think(event["delta"])
            case "response.output_text.delta" | "response.refusal.delta" | "response.function_call_arguments.delta":
                self.count_output(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event["type"], event["response"])
            case "error":
                raise faults.from_error(event)

    def take_whole(self, body: Json) -> None:
        status = body["status"]
        self._end(f"response.{status if status in ('completed', 'failed') else 'incomplete'}", body)

    def _end(self, how: str, response: Json) -> None:
        self.has_ended = True
        counts = response.get("usage") or {}
        cached = counts.get("input_tokens_details") or {}
        self.usage = Usage(
            input_tokens=counts.get("input_tokens") or 0,
            output_tokens=counts.get("output_tokens") or 0,
            cache_read_tokens=cached.get("cached_tokens") or 0,
            cache_write_tokens=cached.get("cache_write_tokens") or 0,
        )
        if how == "response.failed" or response.get("error"):
            raise faults.from_error(response.get("error"))
        self._items = response.get("output") or self._items
        messages = [item for item in self._items if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = [part for message in messages for part in message["content"]]
        if how == "response.incomplete" or response.get("status") == "incomplete":
            self._stop = (response.get("incomplete_details") or {}).get("reason") or "incomplete"
        elif any(part["type"] == "refusal" for part in parts):
            self._stop = "refusal"
        elif not self.text:  # a gateway that sends no deltas
            self.say("".join(part.get("text", "") for part in parts))
        self._calls = [
            ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
            for item in self._items
            if item["type"] == "function_call"
        ]

    def finish(self) -> list[ToolCall]:
        if not self.has_ended:
            raise faults.ended_early()
        if self._stop:
            raise faults.stopped(self._stop)
        return self._calls

    def blocks(self) -> list[Json]:
        return without_summaries(self._items)


def without_summaries(items: list[Json]) -> list[Json]:
    """A summary is for the moderator alone. The model gets its reasoning back from the encrypted part."""
    return [item | {"summary": []} if item["type"] == "reasoning" else item for item in items]


class ResponsesParty(SdkParty):
    sdk = "openai"
    path = "/responses"
    turn = _ResponsesTurn
    provider: "ResponsesProvider"

    def _body(self, request: Request) -> Json:
        schema, may_cache = self._schema(request), _NO_CACHE_FIELDS not in request.quirks
        body: Json = {
            "instructions": request.system,
            "input": [item for message in request.messages for item in self._items(message, may_cache)],
            "text": {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}},
            "max_output_tokens": self._cap(request),
            "store": False,
        }
        if may_cache:  # sends a role's requests to the machine that holds their common start
            body["prompt_cache_key"] = hashlib.sha256(request.system.encode(errors="replace")).hexdigest()[:32]
        may_reason = not self.spec.model.startswith(self.provider.plain_models)
        if level := self._level(request):
            body["reasoning"] = {"effort": level}
        if may_reason and NO_SUMMARY not in request.quirks:
            body.setdefault("reasoning", {})["summary"] = "auto"
        if request.tools:
            body["tools"] = [{"type": "function", "strict": False, **vars(tool)} for tool in request.tools]
            if _NO_ENCRYPTED_REASONING in request.quirks:  # a bare id would refer to something that was never stored
                body["input"] = [item for item in body["input"] if item.get("type") != "reasoning"]
            elif may_reason:
                body["include"] = ["reasoning.encrypted_content"]
            if request.tools_spent:
                body["tool_choice"] = "none"
        return body

    def _items(self, message: Message, may_cache: bool) -> list[Json]:
        if isinstance(message, UserMessage):
            parts: list[Json] = [
                {"type": "input_text", "text": text} for text in (message.stable, message.text) if text
            ]
            if may_cache and message.stable and _TAKES_BREAKPOINTS.match(self.spec.model):
                parts[0]["prompt_cache_breakpoint"] = {"mode": "explicit"}
            return [{"role": "user", "content": parts}]
        if isinstance(message, Completion):
            said = [{"role": "assistant", "content": message.text}] if message.text else []
            return message.blocks_for(self.spec) or said + [
                {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
                for call in message.tool_calls
            ]
        return [
            {"type": "function_call_output", "call_id": answer.call_id, "output": answer.text}
            for answer in message.answers
        ]


class ResponsesProvider(HttpProvider):
    plain_models: ClassVar[tuple[str, ...]] = ()  # how the names of models that surely do not reason begin

    output_cap = 32_000
    fallbacks = {
        _NO_CACHE_FIELDS: r"prompt_cache_",
        _NO_ENCRYPTED_REASONING: r"encrypted.content",
        NO_SUMMARY: r"\breasoning\b",  # by a model that does not reason, or for an account that is not verified
        NO_STREAM: STREAM_REFUSED,
    }

    def connect(self, spec: PartySpec) -> Party:
        return ResponsesParty(spec, self)

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        return sdk.AsyncOpenAI(api_key=key, **options)
