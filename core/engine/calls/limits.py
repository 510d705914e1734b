"""`--max-calls` and `--budget`: a request goes out only if it could not pass them, counting those in flight."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from disputatio.core.base.plain import counted
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.moderation import Moderation
from disputatio.core.engine.moderator import STOP, Choice, Question

_KEY = "limit"
_OPTIONS = (
    Choice(key="continue", label="Go on without this limit"),
    Choice(key="once", label="Allow this one call"),
    STOP,
)


class LimitReached(Exception):
    def __init__(self, setting: str, text: str) -> None:
        self.setting = setting
        self.text = text


# A limit over several runs. It is entered round each request of the runs played in its context, with the most that
# the request could cost (0 in a run without a budget), and raises LimitReached("", text) to make the run wait.
shared_limit: ContextVar[Callable[[float], AbstractContextManager[object]]] = ContextVar("limit", default=nullcontext)


class Limits:
    def __init__(self, recorder: Recorder, moderation: Moderation) -> None:
        self._recorder = recorder
        self._moderation = moderation
        self._in_flight: list[float] = []  # the most that each could cost
        self._allowed = 0  # calls that the moderator let through

    @contextmanager
    def reserve(self, role: str, most: float) -> Iterator[None]:
        if reached := self._reached(role, most):
            if not self._allowed:
                raise reached
            self._allowed -= 1
        self._in_flight.append(most)
        try:
            with shared_limit.get()(most):
                yield
        finally:
            self._in_flight.remove(most)

    def _reached(self, role: str, most: float) -> LimitReached | None:
        state = self._recorder.state
        calls, budget = state.settings.max_calls, state.settings.budget
        if calls is not None and state.calls + len(self._in_flight) >= calls:
            return LimitReached(
                "max_calls", f"The next call ({role}) would pass the limit of {counted(calls, 'call')}."
            )
        if budget is not None and state.cost + sum(self._in_flight) + most > budget:
            text = f"The next call ({role}) could cost up to ${most:.2f} and pass the budget of ${budget:g}."
            return LimitReached("budget", text + " A lower --max-output-tokens lowers that bound.")
        return None

    async def ask(self, reached: LimitReached) -> None:
        def is_moot() -> bool:
            return getattr(self._recorder.state.settings, reached.setting, 0) is None

        question = Question(text=reached.text, options=_OPTIONS if reached.setting else (STOP,))
        answer = await self._moderation.put(_KEY, question, unless=is_moot)
        if answer and answer.key == "once":
            self._allowed += 1
        elif answer:
            self._recorder.change(**{reached.setting: None})
