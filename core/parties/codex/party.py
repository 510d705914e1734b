"""The user's own Codex CLI, as a party like any other: its model gets the role's tools, and the engine runs them.

A thread stays open while the engine answers its tool calls, because Codex ties the provider's cache to the thread. Any
other turn, such as the first after a resume, starts a new thread and is given the conversation so far.
"""

import asyncio
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from pathlib import Path

from disputatio.core.base.child_process import tethered
from disputatio.core.parties import faults
from disputatio.core.parties.apis.fallbacks import NO_SUMMARY
from disputatio.core.parties.apis.responses import without_summaries
from disputatio.core.parties.apis.turn import Json, Turn
from disputatio.core.parties.codex import command
from disputatio.core.parties.codex.app_server import UPDATE, AppServer, ended, failed_turn
from disputatio.core.parties.protocol import (
    Completion,
    Fault,
    Message,
    OnDelta,
    OnProgress,
    PartySpec,
    Request,
    ToolAnswer,
    ToolAnswers,
    ToolCall,
    Usage,
    UserMessage,
    ignore,
)
from disputatio.core.parties.provider import Provider, variable
from disputatio.core.parties.schemas import Dialect, in_dialect
from disputatio.core.parties.tokens import estimate_tokens

_SECONDS_TO_START = 60
_MOST_RESPONSES = 3  # in one turn. Codex itself answers a call of a tool that does not exist, and asks again


class _CodexTurn(Turn):
    def _start(self) -> None:
        self._coming: list[Json] = []  # the items of the response that is under way
        self._items: list[Json] = []  # those of the last whole one
        self._asides: set[str] = set()
        self._responses = 0

    def take(self, event: Json) -> None:
        about = event.get("params") or {}
        item = about.get("item") or {}
        match event.get("method"):
            case "item/started" if item["type"] == "contextCompaction":
                raise faults.from_error("Codex would replace it with a summary", 413)
            case "item/started" if item["type"] in ("reasoning", "agentMessage"):
                self.has_begun, self.has_ended = True, False
                if item.get("phase") == "commentary":
                    self._asides.add(item["id"])
            case "item/agentMessage/delta":
                (self.count_output if about["itemId"] in self._asides else self.say)(about["delta"])
            case "item/reasoning/summaryPartAdded":
                self.start_paragraph()
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                self.think(about["delta"])
            case "rawResponseItem/completed" if _is_the_models(item):
                self.count_output(item.get("arguments", ""))
                self._coming.append({field: value for field, value in item.items() if not field.startswith("internal")})
            case "turn/started" | "error":  # what came before is the echo of the conversation, or a failed try
                self._coming = []
            case "rawResponse/completed":
                self._end(about.get("usage") or {})

    def _end(self, counts: Json) -> None:
        self.has_ended, self._items, self._coming = True, self._coming, []
        self.usage += Usage(
            input_tokens=counts.get("inputTokens") or 0,
            output_tokens=counts.get("outputTokens") or 0,
            cache_read_tokens=counts.get("cachedInputTokens") or 0,
            cache_write_tokens=counts.get("cacheWriteInputTokens") or 0,
        )
        self._responses += 1
        if self._responses > _MOST_RESPONSES:
            raise Fault("unusable", "the model kept asking for tools that it does not have")

    def finish(self) -> list[ToolCall]:
        calls = (item for item in self._items if item["type"] == "function_call")
        return [ToolCall(id=call["call_id"], name=call["name"], arguments=call["arguments"]) for call in calls]

    def blocks(self) -> list[Json]:
        return without_summaries(self._items)

    @property
    def text(self) -> str:
        """That of the last response alone, since Codex may have asked more than once."""
        said = [item for item in self._items if item["type"] == "message" and item.get("phase") != "commentary"]
        return "".join(part.get("text", "") for message in said[-1:] for part in message["content"])


def _is_the_models(item: Json) -> bool:
    return item["type"] in ("reasoning", "function_call") or item.get("role") == "assistant"


class _Thread:
    """One conversation, in a process of its own."""

    def __init__(self) -> None:
        self.server = AppServer()
        self.id = ""
        self._unanswered: dict[str, Json] = {}  # Codex's requests, by the id of the tool call

    async def start(self, request: Request, spec: PartySpec, catalog: Path) -> None:
        server = self.server
        await server.start(catalog)
        config = (await server.ask("config/read", cwd=str(catalog.parent)))["config"]
        thread = (await server.ask("thread/start", **command.thread_settings(request, spec.model, config)))["thread"]
        if thread.get("environments"):
            raise Fault("unavailable", f"this Codex cannot be kept from your files: {UPDATE}")
        self.id = thread["id"]
        items = [item for message in request.messages for item in _items(message, spec)]
        await server.ask("thread/inject_items", threadId=self.id, items=items)
        turn = {
            "threadId": self.id,
            "input": [],
            "effort": request.effort or spec.effort,
            "summary": "none" if NO_SUMMARY in request.quirks else "auto",
            "outputSchema": in_dialect(request.schema, Dialect.STRICT),
        }
        server.send(id="turn/start", method="turn/start", params=turn)  # its first events may overtake its result

    async def follow(self, turn: Turn, answers: tuple[ToolAnswer, ...]) -> list[ToolCall]:
        """Give Codex the answers as it asks for them, and read on until it waits for new ones, or has replied."""
        due = {answer.call_id: answer for answer in answers}
        while True:
            for call_id in due.keys() & self._unanswered.keys():
                answer = due.pop(call_id)
                result = {"success": not answer.failed, "contentItems": [{"type": "inputText", "text": answer.text}]}
                self.server.send(id=self._unanswered.pop(call_id)["id"], result=result)
            if turn.has_ended and any(not answer.failed for answer in due.values()):  # it would count as read
                raise Fault("passing", "Codex went on without a tool's result")
            if any(call.id in self._unanswered for call in turn.finish()):
                return turn.finish()
            match message := await self.server.receive():
                case {"method": "item/tool/call", "params": {"callId": call_id}}:
                    self._unanswered[call_id] = message
                case {"id": "turn/start", "error": dict(error)}:
                    raise failed_turn(error)
                case {"method": _, "id": _}:
                    self.server.decline(message)
                case {"method": "turn/completed", "params": {"turn": {"status": "completed"}}}:
                    return []
                case {"method": "turn/completed", "params": {"turn": dict(ended_turn)}}:
                    raise failed_turn(ended_turn.get("error") or {})
                case _:
                    turn.take(message)


def _items(message: Message, spec: PartySpec) -> list[Json]:
    def said(role: str, kind: str, text: str) -> list[Json]:
        return [{"type": "message", "role": role, "content": [{"type": kind, "text": text}]}] if text else []

    if isinstance(message, UserMessage):
        return said("user", "input_text", message.whole)
    if isinstance(message, Completion):
        return message.blocks_for(spec) or said("assistant", "output_text", message.text)
    return [{"type": "function_call_output", "call_id": one.call_id, "output": one.text} for one in message.answers]


class CodexParty:
    def __init__(self, spec: PartySpec, provider: Provider) -> None:
        self.spec = spec
        self._provider = provider
        self._folder: tempfile.TemporaryDirectory[str] | None = None  # where Codex runs; it holds only the catalog
        self._catalog: Path | None = None
        self._waiting: dict[str, _Thread] = {}  # for the answers to their tool calls

    async def prepare(self, on_progress: OnProgress) -> None:
        if self._catalog:
            return
        if cause := self._provider.missing(self.spec):
            raise Fault("unavailable", cause)
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="disputatio-codex-")
        catalog = Path(self._folder.name, "models.json")
        with _as_faults():
            try:
                async with asyncio.timeout(_SECONDS_TO_START), aclosing(AppServer()) as server:
                    catalog.write_text(await _list_models(catalog.parent), encoding="utf-8")
                    await server.start(catalog)
            except TimeoutError:
                raise Fault("failed", "Codex did not start: run codex yourself to see why") from None
        self._catalog = catalog

    async def call(self, request: Request, on_delta: OnDelta) -> Completion:
        await self.prepare(ignore)
        assert self._catalog
        effort = request.effort or self.spec.effort
        cap = request.max_output_tokens or self._provider.output_tokens(self.spec, effort)
        turn = _CodexTurn(cap, on_delta, request.on_thought)
        thread, answers = self._thread_for(request)
        thread.server.count_bytes = turn.count_bytes
        calls: list[ToolCall] = []
        try:
            with _as_faults():
                if not thread.id:
                    await thread.start(request, self.spec, self._catalog)
                calls = await thread.follow(turn, answers)
            if not calls and not turn.text.strip():
                raise faults.empty()
        except asyncio.CancelledError:
            request.on_cancel(turn.used(estimate_tokens(request.whole), was_cancelled=True))
            raise
        except Fault as fault:
            if fault.kind == "failed" and re.search(r"reasoning.summar", fault.message):
                fault.kind, fault.quirk = "quirk", NO_SUMMARY
            raise replace(fault, usage=turn.used(estimate_tokens(request.whole))) from None
        finally:
            if not calls:
                await thread.server.aclose()
        if not calls:
            return Completion(text=turn.text, usage=turn.usage)
        self._waiting[thread.id] = thread
        kept = {"party": self.spec.label, "blocks": turn.blocks(), "thread": thread.id}
        return Completion(text=turn.text, tool_calls=tuple(calls), opaque=(kept,), usage=turn.usage)

    def _thread_for(self, request: Request) -> tuple[_Thread, tuple[ToolAnswer, ...]]:
        """The thread that waits for this request's answers, with them; or else a new one."""
        match request.messages[-2:]:
            case [Completion(opaque=[{"thread": waiting}]), ToolAnswers(answers)] if waiting in self._waiting:
                return self._waiting.pop(waiting), answers
        return _Thread(), ()

    async def aclose(self) -> None:
        while self._waiting:
            await self._waiting.popitem()[1].server.aclose()
        if self._folder:
            self._folder.cleanup()
        self._folder = self._catalog = None


async def _list_models(folder: Path) -> str:
    async with tethered(command.LIST_MODELS, stderr=subprocess.PIPE, cwd=folder, env=command.environment()) as process:
        listed, log = await process.communicate(b"")
    try:
        return command.without_tools(listed)
    except (ValueError, LookupError, TypeError):
        raise ended(listed[-200:] + log, process.returncode) from None


@contextmanager
def _as_faults() -> Iterator[None]:
    """Makes a one-line fault, without the key, of whatever Codex does wrong."""
    try:
        yield
    except Fault as fault:
        raise replace(fault, message=faults.scrubbed(fault.message, variable(command.KEY_VARIABLE))) from None
    except OSError as error:
        is_missing = error.filename == "codex"
        raise Fault("unavailable" if is_missing else "failed", f"codex could not be run: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise Fault("failed", f"this Codex speaks a protocol that Disputatio does not know ({error!r})") from None
