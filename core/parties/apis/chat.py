"""The Chat Completions API, as its many servers speak it."""

import json
import re
import secrets
from typing import Any, ClassVar

from disputatio.core.parties import faults
from disputatio.core.parties.apis import fallbacks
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

_OLD_CAP_NAME = "old_cap_name"
_NO_STREAM_OPTIONS = "no_stream_options"
_ALWAYS_REASONING = "always_reasoning"
_CACHED = {"cache_control": {"type": "ephemeral"}}
_JOINED_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class _ChatTurn(Turn):
    def _start(self) -> None:
        self._calls: dict[tuple[int | None, str | None], Json] = {}
        self._has_reasoning_content = False  # DeepSeek wants its reasoning back in that field
        self._details: list[Json] = []  # and OpenRouter as `reasoning_details`
        self._reason = ""
        self._refused = False

    def take(self, event: Json) -> None:
        if counts := event.get("usage"):
            self.usage = _usage(counts, event.get("timings") or {})
        if event.get("object") == "error":
            raise faults.from_error(event)
        for choice in (event.get("choices") or [])[:1]:
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise faults.from_error(choice.get("error"))
            self._reason = choice.get("finish_reason") or self._reason
            self.has_ended = bool(self._reason)
            self._extend(choice.get("delta") or {})

    def take_whole(self, body: Json) -> None:
        choice = body["choices"][0]
        message = choice.get("message") or {}
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or [])]
        self.take(body | {"choices": [choice | {"delta": message | {"tool_calls": calls}}]})

    def _extend(self, delta: Json) -> None:
        content = delta.get("content")
        if isinstance(content, list):  # Mistral's reasoning models send parts
            content = "".join(part["text"] for part in content if part["type"] == "text")
        self.say(content)
        self._refused |= bool(delta.get("refusal"))
        self.count_output(_text(delta, "refusal"))
        fragments = delta.get("reasoning_details") or []
        in_fragments = "".join(_text(fragment, field) for fragment in fragments for field in _JOINED_FIELDS.values())
        self.think(_text(delta, "reasoning_content") or _text(delta, "reasoning") or in_fragments)
        self._has_reasoning_content |= delta.get("reasoning_content") is not None
        for fragment in fragments:
            _add_fragment(self._details, fragment)
        for part in delta.get("tool_calls") or []:
            self._extend_call(part)

    def _extend_call(self, part: Json) -> None:
        # Some servers give every call the index 0, or none; a new id then starts a new call.
        same_index = [call for call in self._calls if call[0] == part.get("index")]
        key = (part.get("index"), part.get("id")) if part.get("id") or not same_index else same_index[-1]
        blank = {"name": "", "arguments": ""}
        call = self._calls.setdefault(
            key, {"id": key[1] or secrets.token_hex(6), "type": "function", "function": blank}
        )
        function = part.get("function") or {}
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.count_output(_text(function, "name") + arguments)
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments
        if "extra_content" in part:  # Gemini's thought signature
            call["extra_content"] = part["extra_content"]

    def finish(self) -> list[ToolCall]:
        if not self.has_ended:
            raise faults.ended_early()
        if self._refused or self._reason not in ("stop", "tool_calls", "eos", "end_turn"):
            raise faults.stopped("refusal" if self._refused else self._reason)
        for call in self._calls.values():
            call["function"]["arguments"] = call["function"]["arguments"] or "{}"
        return [ToolCall(id=call["id"], **call["function"]) for call in self._calls.values()]

    def blocks(self) -> list[Json]:
        lists = {"reasoning_details": self._details, "tool_calls": list(self._calls.values())}
        more: Json = {field: items for field, items in lists.items() if items}
        if self._has_reasoning_content:
            more["reasoning_content"] = self.reasoning
        return [{"role": "assistant", "content": self.text, **more}] if more else []


def _text(delta: Json, field: str) -> str:
    value = delta.get(field)
    return value if isinstance(value, str) else ""


def _usage(counts: Json, timings: Json) -> Usage:
    details = counts.get("prompt_tokens_details") or {}
    prompt = counts.get("prompt_tokens") or 0
    # OpenAI's name, a gateway's to Anthropic, DeepSeek's and llama.cpp's.
    named = (details.get("cached_tokens"), counts.get("cache_read_input_tokens"), counts.get("prompt_cache_hit_tokens"))
    read = next(filter(None, named), timings.get("cache_n") or 0)
    written = details.get("cache_write_tokens") or counts.get("cache_creation_input_tokens") or 0
    whole = prompt + read + written if read + written > prompt else prompt  # some leave the cache out of their count
    return Usage(
        input_tokens=whole,
        # Gemini counts reasoning only in the total.
        output_tokens=max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - whole),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )


def _add_fragment(blocks: list[Json], fragment: Json) -> None:
    """A signature holds only for the whole text of its block, and comes in a last fragment of its own."""
    field = _JOINED_FIELDS.get(fragment.get("type", ""))
    same = [block for block in blocks if all(block.get(key) == fragment.get(key) for key in ("type", "index"))]
    if field is None or not same or (same[-1].get("signature") and fragment.get(field)):
        blocks.append(dict(fragment))
        return
    joined = _text(same[-1], field) + _text(fragment, field)
    same[-1].update(
        {key: value for key, value in fragment.items() if value and not same[-1].get(key)}, **{field: joined}
    )


class ChatParty(SdkParty):
    sdk = "openai"
    path = "/chat/completions"
    turn = _ChatTurn
    provider: "ChatProvider"

    def _body(self, request: Request) -> Json:
        body: Json = {"max_tokens" if _OLD_CAP_NAME in request.quirks else "max_completion_tokens": self._cap(request)}
        if schema := self._schema(request):
            named = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if not request.quirks & {_NO_STREAM_OPTIONS, fallbacks.NO_STREAM}:
            body["stream_options"] = {"include_usage": True}
        if level := self._level(request):
            body["reasoning_effort"] = level
        if self._has_tools(request):
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
            if request.tools_spent:
                body["tool_choice"] = "none"
        turns = [turn for message in request.messages for turn in self._turns(message)]
        if _ALWAYS_REASONING in request.quirks:
            turns = [{"reasoning_content": "", **turn} if turn["role"] == "assistant" else turn for turn in turns]
        if self._marks_cache() and self._has_tools(request) and not request.tools_spent:
            # The next turn of the loop repeats all of this one. The mark goes on a part: on a message it is not read.
            said = turns[-1]["content"]
            *earlier, last = [{"type": "text", "text": said}] if isinstance(said, str) else said
            turns[-1]["content"] = [*earlier, last | _CACHED]
        return body | {"messages": fallbacks.with_system(self._system(request), turns, request.quirks)}

    def _marks_cache(self) -> bool:
        pattern = self.provider.needs_cache_marks
        return bool(pattern and re.match(pattern, self.spec.model))

    def _turns(self, message: Message) -> list[Json]:
        if isinstance(message, UserMessage):
            if not (message.stable and self._marks_cache()):
                return [{"role": "user", "content": message.whole}]
            stable = {"type": "text", "text": message.stable, **_CACHED}
            return [{"role": "user", "content": [stable, {"type": "text", "text": message.text}]}]
        if isinstance(message, Completion):
            calls = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in message.tool_calls
            ]
            rebuilt = {"role": "assistant", "content": message.text, **({"tool_calls": calls} if calls else {})}
            return message.blocks_for(self.spec) or [rebuilt]
        return [{"role": "tool", "tool_call_id": answer.call_id, "content": answer.text} for answer in message.answers]


class ChatProvider(HttpProvider):
    """A Chat Completions service. One with a fixed address needs only `kind`, `default_url` and `key_variables`."""

    needs_cache_marks: ClassVar[str | None] = None  # a pattern for the models that cache nothing unless told to

    separates_tools = hides_schema = keeps_all_reasoning = True
    # OpenRouter answers 404 when no host of the model takes tools. Gemini's stop also comes through gateways.
    refusal_statuses = (*HttpProvider.refusal_statuses, 404)
    chance_stops = ("MALFORMED_FUNCTION_CALL",)
    fallbacks = {
        _NO_STREAM_OPTIONS: r"stream_options|include_usage",
        fallbacks.NO_STREAM: fallbacks.STREAM_REFUSED,
        fallbacks.SCHEMA_IN_PROMPT: r"response.(format|mime.type)|json.(schema|mode)|structured.output|grammar",
        _OLD_CAP_NAME: r"^(?!.*(too large|less than|greater than|context length)).*max_completion_tokens",
        _ALWAYS_REASONING: r"reasoning_content.*(passed back|missing)|missing.*reasoning_content",
        fallbacks.NO_TOOLS: fallbacks.TOOLS_REFUSED,
        fallbacks.NO_SYSTEM: fallbacks.SYSTEM_REFUSED,
    }
    cure_for_a_cut: ClassVar[str | None] = (
        "Raise its context window (llama.cpp: --ctx-size; LM Studio: Context Length; "
        "Ollama: name the party ollama:MODEL, or set OLLAMA_CONTEXT_LENGTH)."
    )

    def connect(self, spec: PartySpec) -> Party:
        return ChatParty(spec, self)

    def client(self, spec: PartySpec, key: str, sdk: Any, **options: Any) -> Any:
        return sdk.AsyncOpenAI(api_key="set by the transport", **options)
