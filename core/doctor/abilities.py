"""`doctor`'s calls: whether a party answers at all, and whether it can do what a run will ask of it."""

import asyncio
import secrets
from dataclasses import dataclass, replace

from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply
from disputatio.core.engine.calls.schema import reply_schema
from disputatio.core.parties.protocol import (
    Completion,
    Fault,
    PartySpec,
    Request,
    ToolAnswer,
    ToolAnswers,
    ToolSpec,
    UserMessage,
)
from disputatio.core.parties.table import provider_of
from disputatio.core.review.roles import Judgement

_RULES = "This is a test of your set-up. Reply with one JSON object in the required schema, and nothing else."
_PING = Request(
    role="doctor/ping",
    system="This is a test of the connection.",
    messages=(UserMessage('Reply with {"ok": true}.'),),
    schema={"type": "object", "properties": {"ok": {"type": "boolean"}}},
    max_output_tokens=256,
)
_PLAN = "Judge this plan as its critic, briefly: copy the orders table overnight, then drop the old one at once."
_READ = ToolSpec(
    "read_file", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
)
_WORDS = ("walnut", "lantern", "harbour", "thimble", "saffron", "glacier", "compass", "meadow")
_FILLER = "The night shift found nothing to report, and the morning shift agreed with it.\n"  # 16 tokens
_LONG_PROMPT = 8_000  # tokens: twice the window of a server that was started with its defaults
_MOST_TOOL_TURNS = 3


class _Recalled(Reply):
    word: str


class _Unfit(Exception):
    pass


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


class Examiner:
    """Keeps what the party's refusals taught from one call to the next, as a run does. It never retries."""

    def __init__(self, spec: PartySpec, timeout: float) -> None:
        self._spec = spec
        self._provider = provider_of(spec)
        self._timeout = timeout
        self._quirks: frozenset[str] = frozenset()
        self.party = self._provider.connect(spec)

    async def ping(self) -> None:
        try:
            await self._call(_PING)
        except Fault as fault:
            if fault.kind != "unusable":  # a model that spends the small cap on reasoning has still answered
                raise

    async def checks(self) -> tuple[Check, ...]:
        done = []
        for name, check in (("schema", self._schema), ("tools", self._tools), ("recall", self._recall)):
            try:
                done.append(Check(name, True, await check()))
            except (Fault, _Unfit) as problem:
                done.append(Check(name, False, str(problem)))
            except BadReply as problem:
                done.append(Check(name, False, f"its reply is not valid. {problem}"))
        return tuple(done)

    async def _schema(self) -> str:
        read_reply((await self._call(_request("schema", _PLAN, Judgement))).text, Judgement)
        return "it gave a valid critic's reply"

    async def _tools(self) -> str:
        task = "Call read_file on note.txt. Then give, as `word`, the word that it holds."
        request = replace(_request("tools", task, _Recalled), tools=(_READ,))
        completion = await self._call(request)
        if not any(call.name == _READ.name for call in completion.tool_calls):
            raise _Unfit("it called no tool, so it would see only what is in its prompt: no folder, and no corpus")
        for _ in range(_MOST_TOOL_TURNS):
            answers = ToolAnswers(tuple(ToolAnswer(call.id, _WORDS[0]) for call in completion.tool_calls))
            request = replace(request, messages=(*request.messages, completion, answers), tools_spent=True)
            if not (completion := await self._call(request)).tool_calls:
                read_reply(completion.text, _Recalled)
                return "it called a tool, and replied after it"
        raise _Unfit("it kept asking for tools instead of replying")

    async def _recall(self) -> str:
        window = self._provider.window(self._spec)
        tokens = min(_LONG_PROMPT, window // 2) if window else _LONG_PROMPT
        word = f"{secrets.choice(_WORDS)}{secrets.randbelow(900) + 100}"
        text = f"The code word is {word}.\n\n{_FILLER * (tokens // 16)}\nGive, as `word`, the code word from the start."
        if word not in (await self._call(_request("recall", text, _Recalled))).text.lower():
            raise _Unfit(
                f"it lost a word from the start of {tokens:,} tokens: its server cuts prompts, or the model is too weak"
            )
        return f"it recalled a word from the start of {tokens:,} tokens"

    async def _call(self, request: Request) -> Completion:
        while True:
            try:
                async with asyncio.timeout(self._timeout):
                    return await self.party.call(replace(request, quirks=self._quirks), lambda _: None)
            except TimeoutError:
                raise Fault("failed", f"no whole reply within {self._timeout:g} s (see --timeout)") from None
            except Fault as fault:
                if fault.quirk is None or fault.quirk in self._quirks:
                    raise
                self._quirks |= {fault.quirk}


def _request(name: str, task: str, reply: type[Reply]) -> Request:
    return Request(f"doctor/{name}", _RULES, (UserMessage(task),), reply_schema(reply, None))
