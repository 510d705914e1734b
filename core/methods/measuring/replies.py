"""A measure comes to one number, and a condition is something that code can say of that number."""

import math
import operator
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator

from disputatio.core.run.calls.replies import BadReply, Reply, steer
from disputatio.core.run.calls.schema import Hints
from disputatio.core.run.stored import Stored

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OTHER_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!="}
_FENCED = re.compile(r"\s*```\w*\n(.*?)\n?```\s*", re.DOTALL)


def _usual_spelling(op: object) -> object:
    return _OTHER_SPELLINGS.get(op.strip(), op) if isinstance(op, str) else op


def _unfenced(code: object) -> object:
    return fenced[1] if isinstance(code, str) and (fenced := _FENCED.fullmatch(code)) else code


class Measure(Reply):
    language: Literal["sql", "python"] = steer(tiny={"enum": ["sql"]})
    code: Annotated[str, BeforeValidator(_unfenced)] = steer("Computes one number from the corpus.")


class Condition(Reply):
    op: Annotated[Literal["<", "<=", ">", ">=", "==", "!="], BeforeValidator(_usual_spelling)]
    value: float

    def holds(self, number: float) -> bool:
        return bool(_OPERATORS[self.op](number, self.value))

    def __str__(self) -> str:
        return f"{self.op} {self.value:.12g}"


class Taken(Stored):
    """What a measure or an experiment came to. Without a value it is unverified if it has an error, else deferred."""

    measure: Measure | None = None
    value: float | None = None
    error: str = ""
    by: Literal["code", "moderator"] = "code"


def can_both_hold(first: Condition, second: Condition) -> bool:
    """A condition changes its answer only at its own value, so the numbers at and beside the two values decide."""
    values = (first.value, second.value)
    numbers = [math.nextafter(value, side) for value in values for side in (-math.inf, value, math.inf)]
    return any(first.holds(number) and second.holds(number) for number in numbers)


def require_exclusive(first: Condition, second: Condition, what: str) -> None:
    if can_both_hold(first, second):
        raise BadReply(f"{what} can both hold ({first} and {second}). Choose them so that no number meets both.")


def exclusive_hints(first: str, second: str) -> Hints:
    """A grammar cannot compare two fields, so the trial model chooses from two ranges that lie apart."""
    choices = {
        f"{first}.op": [">", ">="],
        f"{first}.value": [1, 10, 100],
        f"{second}.op": ["<"],
        f"{second}.value": [0, 0.5, 1],
    }
    return {path: {"x-tiny": {"enum": values}} for path, values in choices.items()}
