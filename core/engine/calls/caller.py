"""A role's whole call: its prompt, its tool loop, one correction, and what happens when it fails."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from disputatio.core.base.tools import Tool, ToolResult
from disputatio.core.engine.calls import prompts
from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.limits import LimitReached, Limits
from disputatio.core.engine.calls.outgoing import SecretFilter
from disputatio.core.engine.calls.person import check_reply, question_key, reply_of_person
from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply
from disputatio.core.engine.calls.schema import reply_schema
from disputatio.core.engine.calls.seating import Seating
from disputatio.core.engine.calls.turns import Speaker, Turn, Turns
from disputatio.core.engine.halts import CallFailure, Stopped
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.journal.replay import Conversation
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.moderator import Choice, Question
from disputatio.core.engine.settings import for_role
from disputatio.core.errors import InputError
from disputatio.core.parties import naming, prices
from disputatio.core.parties.protocol import (
    Message,
    Request,
    ToolAnswer,
    ToolAnswers,
    ToolCall,
    ToolSpec,
    UserMessage,
)

R = TypeVar("R", bound=Reply)

_GRACE_TURNS = 2  # for a model that asks for tools after it was told that they are spent
_AFTER_FAILURE = (
    Choice(key="retry", label="Try again"),
    Choice(key="seat", label="Seat another party", needs="text", prompt="a party, such as ollama:qwen3"),
    Choice(key="stop", label="Stop; the run can be resumed"),
)


class Caller:
    def __init__(self, recorder: Recorder, moderation: Moderation, seating: Seating) -> None:
        self._recorder = recorder
        self._state = recorder.state
        self._moderation = moderation
        self._seating = seating
        self._limits = Limits(recorder, moderation)
        self._turns = Turns(recorder, moderation, seating, self._limits)

    @property
    def _secret_filter(self) -> SecretFilter:
        return SecretFilter(self._recorder.warn, self._state.settings.send_secrets)

    async def reply(self, call: Call[R], on_failure: Callable[[CallFailure], Awaitable[None]] | None) -> R:
        while True:
            await self._moderation.hold(call.key)
            speaker = None
            try:
                self._seating.check_all_present(call.name, call.seat)
                party = self._state.settings.party(call.name, call.seat)
                speaker = Speaker(call.key, call.role, call.name, call.seat, party)
                if naming.is_person(party):
                    return await self._ask_person(replace(call, tools=()), speaker)
                with self._moderation.working():
                    return await self._converse(call, speaker)
            except LimitReached as reached:
                await self._limits.ask(reached)
            except CallFailure as failure:
                absent = speaker if failure.kind == "unavailable" else None
                if absent and self._seating.stand_in(call.seat, absent.party, failure.failure.message, call.name):
                    continue
                await (on_failure if on_failure and failure.kind != "cancelled" else self._recover)(failure)

    def check_given_reply(self, call: Call[R]) -> None:
        """InputError if the reply that came with the resume is for this call, and breaks its rules."""
        if (answer := self._moderation.given(question_key(call.key))) and answer.reply is not None:
            check_reply(call, answer)

    async def _ask_person(self, call: Call[R], speaker: Speaker) -> R:
        turn = self._next_turn(call, speaker, self._prompt(call, speaker), Conversation())
        return await reply_of_person(call, speaker, turn, self._recorder, self._moderation)

    async def _recover(self, failure: CallFailure) -> None:
        """Return when the moderator wants the call made again."""
        if not self._moderation.attended:
            raise failure
        text = str(failure)
        while True:
            try:
                answer = await self._moderation.put("failure", Question(text=text, options=_AFTER_FAILURE))
            except Stopped:
                if failure.kind == "cancelled":
                    raise
                raise failure from None
            try:
                if answer and answer.key == "seat":
                    self._moderation.seat(failure.seat, answer.text, failure.failure.role or "")
                return
            except InputError as error:
                text = f"{error}\n{failure}"

    def _conversation(self, speaker: Speaker) -> Conversation:
        conversation = self._state.conversations[speaker.key]
        return conversation if conversation.party == speaker.party.label else Conversation()

    def _prompt(self, call: Call[R], speaker: Speaker) -> prompts.Prompt:
        conversation = self._conversation(speaker)
        if conversation.turns and conversation.prompt:  # reasoning blocks are bound to the prompt before them
            return prompts.Prompt.model_validate_json(self._recorder.folder.get(conversation.prompt))
        return prompts.build_prompt(
            call.method,
            call.role,
            self._secret_filter.sections(call.sections),
            {"tools": bool(call.tools), **call.facts},
            notes=self._secret_filter.text(self._moderation.notes_for(call.seat, call.key), "a note"),
            language=self._state.settings.language,
        )

    async def _converse(self, call: Call[R], speaker: Speaker) -> R:
        """Each pass looks at the last recorded turn and does what comes next, so a resume needs nothing special."""
        prompt = self._prompt(call, speaker)
        while True:
            conversation = self._conversation(speaker)
            if conversation.turns:
                last = conversation.turns[-1]
                for warning in last.completion.warnings:
                    self._recorder.warn(f"{speaker.party.label}: {warning}")
                if last.completion.tool_calls:
                    await self._use_tools(call, speaker, prompt, conversation)
                elif last.turn not in conversation.refusals:
                    try:
                        reply = read_reply(last.completion.text, call.role.reply, call.check)
                    except BadReply as problem:
                        self._refuse(speaker, str(problem), final=bool(conversation.refusals) or not call.role.corrects)
                    else:
                        self._recorder.write(ev.Replied(**speaker.fields, reply=reply.model_dump(mode="json")))
                        return reply
                self._moderation.raise_if_stopped(call.key)
            try:
                await self._turns.take(speaker, self._next_turn(call, speaker, prompt, conversation))
            except CallFailure as failure:
                if failure.kind != "too_large" or not conversation.turns:
                    raise
                if not self._withdraw_last_results(speaker, conversation):  # so a retry must start afresh
                    refused = {"turn": conversation.turns[-1].turn, "problem": failure.failure.message, "final": True}
                    self._recorder.write(ev.ReplyRefused(**speaker.fields, **refused))
                    raise

    def _refuse(self, speaker: Speaker, problem: str, *, final: bool) -> None:
        turn = self._state.turns[speaker.key]
        self._recorder.write(ev.ReplyRefused(**speaker.fields, turn=turn, problem=problem, final=final))
        self._turns.note_refusal(speaker, problem)
        if final:
            corrected = " after one correction" if speaker.role.corrects else ""
            raise speaker.failure("unusable", f"the reply was unusable{corrected}. {problem}")

    async def _use_tools(
        self, call: Call[R], speaker: Speaker, prompt: prompts.Prompt, conversation: Conversation
    ) -> None:
        last = conversation.turns[-1]
        allowed = _allowed_uses(call, conversation)
        asked = 0
        late_turns = 0
        for turn in conversation.turns:
            late_turns += asked >= allowed and bool(turn.completion.tool_calls)
            asked += len(turn.completion.tool_calls)
        if late_turns >= _GRACE_TURNS:
            self._refuse(speaker, "It kept asking for tools instead of replying.", final=True)
        for wanted in last.completion.tool_calls:
            if (last.turn, wanted.id) not in conversation.tools:
                result = _SPENT
                if len(conversation.tools) < _allowed_uses(call, conversation):
                    result = self._secret_filter.result(await _use(call.tools, wanted))
                    if prices.estimate_tokens(result.text) > self._room(speaker, prompt, conversation):
                        result = _NO_ROOM
                self._record_use(speaker, last.turn, wanted, result)

    def _record_use(self, speaker: Speaker, turn: int, wanted: ToolCall, result: ToolResult) -> None:
        used = {"turn": turn, "call_id": wanted.id, "tool": wanted.name}
        if result is _NO_ROOM:
            self._recorder.warn(f"{speaker.name} filled its prompt by reading, and replied from what it had read.")
        self._recorder.write(ev.ToolUsed(**speaker.fields, **used, **vars(result)))

    def _room(self, speaker: Speaker, prompt: prompts.Prompt, conversation: Conversation) -> int:
        """The tokens that one more tool result may have. A window must also hold the reply."""
        estimate = prompt.tokens + sum(_later_parts(conversation).values())
        room = speaker.role.input_limit - estimate
        if window := prices.window(speaker.party):
            last = conversation.turns[-1]
            new = (use.text for use in conversation.tools.values() if use.turn == last.turn)
            usage = (
                last.completion.usage
            )  # the provider's own count, since some text has twice the tokens that we guess
            counted = usage.input_tokens + usage.output_tokens + sum(map(prices.estimate_tokens, new))
            cap = self._state.settings.max_output_tokens or prices.default_output_tokens(speaker.party)
            room = min(room, window - min(cap, window // 4) - max(estimate, counted))
        return room

    def _withdraw_last_results(self, speaker: Speaker, conversation: Conversation) -> bool:
        """Take back results that did not fit after all, so that they do not count as read. False if there is none."""
        last = conversation.turns[-1]
        shown = [one for one in last.completion.tool_calls if not conversation.tools[last.turn, one.id].failed]
        for wanted in shown:
            self._record_use(speaker, last.turn, wanted, _NO_ROOM)
        return bool(shown)

    def _next_turn(self, call: Call[R], speaker: Speaker, prompt: prompts.Prompt, conversation: Conversation) -> Turn:
        messages: list[Message] = [UserMessage(prompt.text, prompt.stable)]
        for turn in conversation.turns:
            messages.append(turn.completion)
            if turn.completion.tool_calls:
                uses = [conversation.tools[turn.turn, wanted.id] for wanted in turn.completion.tool_calls]
                messages.append(ToolAnswers(tuple(ToolAnswer(use.call_id, use.text, use.failed) for use in uses)))
            else:
                correction = prompts.correction(conversation.refusals[turn.turn])
                messages.append(UserMessage(self._secret_filter.text(correction, "a correction")))
        parts = prompt.sections | {"rules": prompt.tokens - sum(prompt.sections.values())} | _later_parts(conversation)
        # Reading stops at the role's limit. What the model wrote, and our short answers to it, may pass that.
        limit = sum(parts.values()) if conversation.turns else call.role.input_limit
        if problem := prompts.too_large(parts, limit, speaker.party):
            raise speaker.failure("too_large", problem)
        settings = self._state.settings
        request = Request(
            role=f"{call.method}/{call.name}",
            system=prompt.system,
            messages=tuple(messages),
            schema=reply_schema(call.role.reply, call.hints),
            tools=tuple(ToolSpec(tool.name, tool.description, tool.parameters) for tool in call.tools),
            tools_spent=bool(call.tools) and len(conversation.tools) >= _allowed_uses(call, conversation),
            effort=for_role(settings.role_efforts, call.name)
            or call.role.effort
            or settings.effort
            or speaker.party.effort,
            max_output_tokens=settings.max_output_tokens,
        )
        files = list(dict.fromkeys([*call.files, *(path for use in conversation.tools.values() for path in use.paths)]))
        if not conversation.turns:
            return Turn(request, "reply", prompt, sum(parts.values()), files)
        after_tools = isinstance(messages[-1], ToolAnswers)
        return Turn(request, "tools" if after_tools else "correction", prompt, sum(parts.values()), files)


_SPENT = ToolResult("No tool calls are left. Give your reply now.", "refused: no tool calls are left", failed=True)
_NO_ROOM = ToolResult(
    "Your prompt has no room for this result, and no tool calls are left. Reply now, from what you have read.",
    "refused: the prompt has no room for more",
    failed=True,
)


def _allowed_uses(call: Call[R], conversation: Conversation) -> int:
    """The role's number of tool calls, or fewer: the first result that found no room is the last."""
    full = (count for count, use in enumerate(conversation.tools.values(), 1) if use.summary == _NO_ROOM.summary)
    return next(full, call.role.tool_calls if call.tools else 0)


def _later_parts(conversation: Conversation) -> dict[str, int]:
    return {
        "tool results": sum(prices.estimate_tokens(use.text) for use in conversation.tools.values()),
        "earlier turns": sum(prices.estimate_tokens(turn.completion.whole) for turn in conversation.turns),
    }


async def _use(tools: Sequence[Tool], wanted: ToolCall) -> ToolResult:
    tool = next((tool for tool in tools if tool.name == wanted.name), None)
    if tool is None:
        return ToolResult(f"There is no tool {wanted.name!r}.", f"refused: no tool {wanted.name!r}", failed=True)
    try:
        arguments = json.loads(wanted.arguments or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return ToolResult("The arguments must be one JSON object.", f"{tool.name}: bad arguments", failed=True)
    return await tool.use(arguments)
