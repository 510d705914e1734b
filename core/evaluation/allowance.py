"""`--budget` and `--max-calls` over all the runs of an evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager

from disputatio.core.base.plain import counted
from disputatio.core.engine.calls.limits import LimitReached


class Allowance:
    def __init__(self, budget: float | None, max_calls: int | None, calls: int, cost: float) -> None:
        self._budget, self._max_calls = budget, max_calls
        self._calls = calls
        self.cost = cost
        self.refusal: str | None = None  # the latest
        self._in_flight: list[float] = []  # the most that each could cost

    @contextmanager
    def reserve(self, most: float) -> Iterator[None]:
        """Whoever makes the call adds its real cost before this ends."""
        if self._max_calls is not None and self._calls >= self._max_calls:
            self.refusal = f"The next call would pass the limit of {counted(self._max_calls, 'call')} (--max-calls)."
            raise LimitReached("", self.refusal)
        if self._budget is not None and self.cost + sum(self._in_flight) + most > self._budget:
            self.refusal = (
                f"The next call could cost up to ${most:.2f} and pass the --budget of ${self._budget:g}. "
                "A lower --max-output-tokens lowers that bound."
            )
            raise LimitReached("", self.refusal)
        self._calls += 1
        self._in_flight.append(most)
        try:
            yield
        finally:
            self._in_flight.remove(most)
