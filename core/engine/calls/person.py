"""A call whose party is `you`. It becomes a question, under the same rules as a model's reply, and costs nothing."""

import json
from typing import TypeVar

from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.files import CallFiles
from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply
from disputatio.core.engine.calls.turns import Speaker, Turn
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.moderator import REPLY, STOP, Answer, Choice, Question
from disputatio.core.errors import InputError
from disputatio.core.parties.protocol import Request

R = TypeVar("R", bound=Reply)

_OPTIONS = (Choice(key=REPLY, label="Give your reply"), STOP)


def question_key(call_key: str) -> str:
    return f"{ASIDE}/{REPLY}/{call_key}"


def _read(call: Call[R], answer: Answer) -> R:
    return read_reply(json.dumps(answer.reply), call.role.reply, call.check)


def check_reply(call: Call[R], answer: Answer) -> None:
    try:
        _read(call, answer)
    except BadReply as problem:
        raise InputError(f"That reply for {call.name} breaks the rules, and the run still waits. {problem}") from None


async def reply_of_person(call: Call[R], speaker: Speaker, turn: Turn, recorder: Recorder, moderation: Moderation) -> R:
    state, key = recorder.state, question_key(call.key)
    question = _question(call, turn.request)
    recorder.reuse.typed_reply(ev.Asked(key=key, question=question), call.name)
    if state.conversations[call.key].party != speaker.party.label:
        folder = f"{call.name}-{state.attempts[call.name] + 1}"
        CallFiles(recorder.folder, folder).sent(turn.request, turn.prompt.sections, turn.files)
        recorder.write(ev.CallStarted(**speaker.fields, folder=folder, turn=1, sealed=call.role.sealed))
    # A reply that was typed before a crash is not asked for again.
    answer = state.answers[key].answer if key in state.answers else None
    if call.role.person_says:
        answer = Answer(key=REPLY, reply=dict(call.role.person_says))
    while True:
        if answer:
            try:
                reply = _read(call, answer)
            except BadReply as problem:
                question = question.model_copy(update={"problem": str(problem), "last_reply": answer.reply})
            else:
                recorder.write(ev.Replied(**speaker.fields, reply=reply.model_dump(mode="json")))
                return reply
        answer = await moderation.put(key, question)


def _question(call: Call[R], request: Request) -> Question:
    return Question(
        text=f"It is your turn, as {call.name}.",
        options=_OPTIONS,
        role=call.name,
        prompt=f"{request.system}\n\n{request.messages[0].whole}",
        reply_schema=request.schema,
        files=dict(call.editable),
    )
