"""Asking a role for measures and taking them. One that fails goes back to the same role with its error."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from disputatio.core.measuring.measurer import Measurer, Terms
from disputatio.core.measuring.replies import AnyMeasure, Taken

R = TypeVar("R")

FAILED = "failed_measures"  # the section, which a role that writes measures must list
HAND_BACKS = 2


@dataclass(frozen=True)
class HandBack:
    """Every role starts fresh, so it is shown all the failed attempts at each measure that still has no number."""

    attempts: Mapping[str, list[Taken]] = field(default_factory=dict)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.attempts)

    @property
    def sections(self) -> dict[str, str]:
        parts = [
            f"{id or 'The measure'}, attempt {number} ({taken.measure.label}):\n"
            f"{taken.measure.code}\nError: {taken.error}"
            for id, attempts in self.attempts.items()
            for number, taken in enumerate(attempts, 1)
            if taken.measure
        ]
        return {FAILED: "\n\n".join(parts)} if parts else {}


async def measure_each(
    measurer: Measurer,
    name: str,
    ask: Callable[[HandBack], Awaitable[R]],
    measures_in: Callable[[R], Mapping[str, AnyMeasure | None]],
    terms_of: Callable[[str, R], Terms] = lambda id, first: Terms(),
) -> tuple[list[R], dict[str, Taken]]:
    """All replies, and the last result for each id that has a measure.

    A measure that gave a number stands, so a hand-back is no chance to try for a better one. Nor can it change the
    terms, which come from the first reply.
    """
    replies: list[R] = []
    results: dict[str, Taken] = {}
    back = HandBack()
    while True:
        replies.append(await ask(back))
        offered = {id: measure for id, measure in measures_in(replies[-1]).items() if id in back.ids or not back.ids}
        results = {id: taken for id, taken in results.items() if id not in offered or offered[id]}
        due = {id: (measure, terms_of(id, replies[0])) for id, measure in offered.items() if measure}
        results |= await measurer.take_each(name, due)
        back = HandBack(
            {
                id: back.attempts.get(id, []) + ([taken] if id in offered else [])
                for id, taken in results.items()
                if taken.value is None
            }
        )
        if not back.ids or len(replies) > HAND_BACKS or not measurer.can_measure:
            return replies, results


async def measure_one(
    measurer: Measurer,
    name: str,
    ask: Callable[[HandBack], Awaitable[R]],
    measure_in: Callable[[R], AnyMeasure | None],
    exact_in: Callable[[R], bool] = lambda reply: False,
) -> tuple[R, Taken | None]:
    """The latest reply, and what its measure came to if it has one."""
    replies, results = await measure_each(
        measurer,
        name,
        ask,
        lambda reply: {"": measure_in(reply)},
        lambda _, first: Terms(exact=exact_in(first)),
    )
    return replies[-1], results.get("")
