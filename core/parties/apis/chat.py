"""Any Chat Completions server, Ollama among them."""

import json
import secrets
from types import ModuleType
from typing import Any

from disputatio.core.parties import faults
from disputatio.core.parties.apis.streaming import Json, StreamingParty, Turn, with_schema
from disputatio.core.parties.local.presets import is_trial
from disputatio.core.parties.protocol import (
    ROLE_HEADER,
    Completion,
    Message,
    OnDelta,
    Request,
    ToolCall,
    Usage,
    UserMessage,
)
from disputatio.core.parties.provider import is_loopback
from disputatio.core.parties.schemas import Dialect, in_dialect
from disputatio.core.parties.tokens import estimate_tokens

_QUIRKS = {
    "schema_in_prompt": r"response.format|json.schema|structured.output|grammar|json.mode|response.mime.type",
    "old_cap_name": r"^(?!.*too large).*max_completion_tokens",
    "no_stream_options": r"stream_options|include_usage",
}
_TOOL_QUIRKS = {
    "no_tools": r"support (for )?(tool|function)|(tools?|tool use|calling) (is |are )?not |tool.choice|--jinja"
}
# The SDK adds whatever OPENAI_* variables say: organisation, project, custom headers. None of it is this server's.
_OWN_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
    ROLE_HEADER.lower(),
}
_OLLAMA_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}
_CUT_PROMPT_GAP = 2_000  # tokens; below this a gap says more about our estimate than about the server


class _ChatTurn(Turn):
    def __init__(self, on_delta: OnDelta) -> None:
        super().__init__(on_delta)
        self._calls: dict[tuple[int | None, str | None], Json] = {}
        self._reasoning: Json = {}
        self._reason: str | None = None
        self._refused = False

    def take(self, event: Json) -> None:
        if counts := event.get("usage"):
            cached = counts.get("prompt_tokens_details") or {}
            read = counts.get("prompt_tokens") or 0
            self.usage = Usage(
                input_tokens=read,
                # Gemini counts reasoning only in the total.
                output_tokens=max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - read),
                cache_read_tokens=cached.get("cached_tokens") or 0,
                cache_write_tokens=cached.get("cache_write_tokens") or 0,
            )
        if event.get("object") == "error":
            raise faults.from_error(event)
        for choice in (event.get("choices") or [])[:1]:
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise faults.from_error(choice.get("error"))
            self._reason = choice.get("finish_reason") or self._reason
            self._extend(choice.get("delta") or {})

    def _extend(self, delta: Json) -> None:
        content = delta.get("content")
        if isinstance(content, list):  # Mistral's reasoning models send parts
            content = "".join(part["text"] for part in content if part["type"] == "text")
        self.say(content)
        self._refused |= bool(delta.get("refusal"))
        for field in ("reasoning_content", "reasoning_details"):  # DeepSeek and OpenRouter want these back
            if more := delta.get(field):
                self._reasoning[field] = self._reasoning[field] + more if field in self._reasoning else more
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
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if "extra_content" in part:  # Gemini's thought signature
            call["extra_content"] = part["extra_content"]

    def finish(self) -> tuple[list[ToolCall], list[Json]]:
        if self._reason is None:
            raise faults.ended_early()
        if self._refused or self._reason not in ("stop", "tool_calls", "eos", "end_turn"):
            raise faults.stopped("refusal" if self._refused else self._reason)
        calls = list(self._calls.values())
        for call in calls:
            call["function"]["arguments"] = call["function"]["arguments"] or "{}"
        message = {"role": "assistant", "content": self.text, "tool_calls": calls, **self._reasoning}
        return [ToolCall(id=call["id"], **call["function"]) for call in calls], [message]


class ChatParty(StreamingParty):
    path = "/chat/completions"
    turn = _ChatTurn

    def _open(self, **options: Any) -> tuple[ModuleType, Any]:
        import openai

        allowed = _OWN_HEADERS | {"authorization"} if self._key else _OWN_HEADERS

        async def keep_own_headers(request: Any) -> None:
            for name in set(request.headers) - allowed:
                del request.headers[name]

        key = self._key or "none"
        http = openai.DefaultAsyncHttpxClient(
            event_hooks={"request": [keep_own_headers]},
            trust_env=not is_loopback(self.spec.url),  # a proxy has no business between us and this machine
        )
        headers = {"Authorization": f"Bearer {key}"}
        return openai, openai.AsyncOpenAI(
            api_key=key, base_url=self.spec.url, default_headers=headers, http_client=http, **options
        )

    def _dialect(self) -> Dialect:
        if self.spec.kind != "chat":
            return Dialect.PINNED
        return Dialect.BOUNDED if is_loopback(self.spec.url) else Dialect.STRICT

    def _body(self, request: Request) -> Json:
        system, schema = request.system, in_dialect(request.schema, self._dialect())
        cap = "max_tokens" if "old_cap_name" in request.quirks else "max_completion_tokens"
        body: Json = {cap: self._cap(request)}
        # A grammar holds a model to the schema without showing it, and the fields' descriptions are in there.
        if "schema_in_prompt" in request.quirks or (self.spec.kind != "chat" and not is_trial(self.spec)):
            system = with_schema(request)
        if "schema_in_prompt" not in request.quirks:
            named = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if "no_stream_options" not in request.quirks:
            body["stream_options"] = {"include_usage": True}
        if effort := self._effort(request):
            body["reasoning_effort"] = _OLLAMA_EFFORTS.get(effort, effort) if self.spec.kind == "ollama" else effort
        if request.tools and "no_tools" not in request.quirks:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
            if request.tools_spent:
                body["tool_choice"] = "none"
        turns = [turn for message in request.messages for turn in self._turns(message)]
        return body | {"messages": [{"role": "system", "content": system}, *turns] if system else turns}

    def _turns(self, message: Message) -> list[Json]:
        if isinstance(message, UserMessage):
            return [{"role": "user", "content": message.whole}]
        if isinstance(message, Completion):
            calls = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in message.tool_calls
            ]
            rebuilt = {"role": "assistant", "content": message.text, **({"tool_calls": calls} if calls else {})}
            return self._own_blocks(message) or [rebuilt]
        return [{"role": "tool", "tool_call_id": answer.call_id, "content": answer.text} for answer in message.answers]

    def _dispensable(self, request: Request) -> dict[str, str]:
        return _QUIRKS | (_TOOL_QUIRKS if request.tools else {}) | super()._dispensable(request)

    def _warnings(self, request: Request, usage: Usage) -> list[str]:
        warnings, sent = super()._warnings(request, usage), _tokens_sent(request)
        may_cut = self.spec.kind != "local"  # ours refuses instead
        if may_cut and 0 < usage.input_tokens < min(sent * 0.6, sent - _CUT_PROMPT_GAP):
            warnings.append(
                "it read far fewer tokens than were sent, so its server cut the prompt. Raise its context window "
                "(Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; LM Studio: Context Length)."
            )
        if request.tools and "no_tools" in request.quirks:
            warnings.append("it cannot use tools, so it saw only what was in its prompt.")
        if usage == Usage():
            warnings.append("it reports no usage, so its tokens are estimates.")
        return warnings

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        completion = await super().call(request, on_delta)
        if completion.usage != Usage():
            return completion
        # A call that was not counted is still not free.
        usage = Usage(input_tokens=_tokens_sent(request), output_tokens=estimate_tokens(completion.whole))
        return completion.model_copy(update={"usage": usage})


def _tokens_sent(request: Request) -> int:
    return sum(map(estimate_tokens, [request.system, *(message.whole for message in request.messages)]))
