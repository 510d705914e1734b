"""A program's own callables, as a run's watcher and moderator."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from disputatio.core.engine.halts import Waiting
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.engine.moderator import REPLY, Answer, Question
from disputatio.core.errors import InputError
from disputatio.core.report.masks import public_event
from disputatio.core.report.result import question_json
from disputatio.core.runs import results
from disputatio.core.runs.session import Session

Decision = str | Mapping[str, Any] | None
OnEvent = Callable[[dict[str, Any]], object]
Moderate = Callable[[results.Question], Decision | Awaitable[Decision]]


class Callbacks(Watcher):
    """An exception in one interrupts the run, which stays resumable, and is kept for the caller."""

    def __init__(self, session: Session, on_event: OnEvent | None, moderate: Moderate | None) -> None:
        self._session, self._on_event, self._moderate = session, on_event, moderate
        self._error: Exception | None = None
        self.moderator = self if moderate else None
        for event in session.events:
            self.on_event(event)

    def raise_any(self) -> None:
        if self._error:
            raise self._error

    def _give_up(self, error: Exception) -> None:
        self._error = self._error or error
        self._session.interrupt()

    def on_event(self, event: ev.Event) -> None:
        try:
            if self._on_event and not self._error:
                self._on_event(public_event(event))
        except Exception as error:
            self._give_up(error)

    async def ask(self, question: Question) -> Answer:
        assert self._moderate
        try:
            # In a thread, since it may wait for a person.
            decided = await asyncio.to_thread(self._moderate, results.Question(**question_json(question)))
            decision = await decided if inspect.isawaitable(decided) else decided
            if decision is not None:
                return _answer(question, decision)
        except Exception as error:
            self._error = self._error or error
        raise Waiting


def _answer(question: Question, decision: str | Mapping[str, Any]) -> Answer:
    if isinstance(decision, str):
        answer = Answer(key=decision)
    elif question.role:
        if decision == question.last_reply:
            raise InputError(f"The reply for {question.role} breaks the rules. {question.problem}")
        answer = Answer(key=REPLY, reply=dict(decision))
    elif "answer" not in decision or decision.keys() - {"answer", "note", "set"}:
        raise InputError("A moderator returns an option's key, or a dict of `answer`, `note` and `set`, or None.")
    else:
        answer = Answer(key=decision["answer"], text=decision.get("note", ""), values=decision.get("set", {}))
    question.check(answer)
    return answer
