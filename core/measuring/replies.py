"""A measure comes to one number, and a condition is something that code can say of that number."""

import math
import operator
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from disputatio.core.base.stored import Stored
from disputatio.core.corpus.intervals.sampling import CENSUS
from disputatio.core.engine.blocks import Shape
from disputatio.core.engine.calls.replies import BadReply, Reply, steer
from disputatio.core.engine.calls.schema import Hints

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_CONDITION = re.compile(r"\s*([<>=!≤≥≠]+)\s*(\S+)\s*")
_OTHER_SPELLINGS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!="}
_FENCED = re.compile(r"\s*```\w*\n(.*?)\n?```\s*", re.DOTALL)


def _usual_spelling(op: object) -> object:
    return _OTHER_SPELLINGS.get(op.strip(), op) if isinstance(op, str) else op


def _unfenced(code: object) -> object:
    return fenced[1] if isinstance(code, str) and (fenced := _FENCED.fullmatch(code)) else code


Exact = Annotated[
    bool,
    steer(
        "True only if it is about these very rows (a count, an extreme, that no row does something). It then gets no "
        "interval, and its support says nothing beyond them."
    ),
]


_UNLESS_EMPTY = Field(exclude_if=operator.not_)
Family = Literal["linear", "logistic", "poisson"]


class AnyMeasure(Reply):
    language: Literal["sql", "python", "model", "shell"] = steer(tiny={"enum": ["sql"]})
    code: Annotated[str, BeforeValidator(_unfenced)] = steer("Computes one number.")
    formula: Annotated[str, steer("Only for a model.", tiny={"enum": [""]}), _UNLESS_EMPTY] = ""
    family: Annotated[Family | None, steer("Only for a model.", tiny={"anyOf": [{"type": "null"}]}), _UNLESS_EMPTY] = (
        None
    )
    term: Annotated[str, steer("Only for a model.", tiny={"enum": [""]}), _UNLESS_EMPTY] = ""

    @model_validator(mode="before")
    @classmethod
    def _only_a_model_has_a_formula(cls, data: object) -> object:
        if isinstance(data, dict) and str(data.get("language")).strip().lower() != "model":
            return {key: value for key, value in data.items() if key in ("language", "code")}
        return data

    @property
    def model(self) -> dict[str, str]:
        return {"formula": self.formula, "family": self.family or "linear", "term": self.term}

    @property
    def model_words(self) -> str:
        if self.language != "model":
            return ""
        return "the term {term} of the {family} model {formula}, on these rows".format(**self.model)

    @property
    def label(self) -> str:
        """What stands before its code in a prompt."""
        return self.model_words or self.language


class Measure(AnyMeasure):
    language: Literal["sql", "python", "model"] = steer(tiny={"enum": ["sql"]})
    code: Annotated[str, BeforeValidator(_unfenced)] = steer("Computes one number from the corpus, or a model's rows.")


class Drawing(Reply):
    title: Annotated[str, steer("What it shows, in a few words.")] = ""
    shape: Shape = "bars"
    sql: Annotated[str, BeforeValidator(_unfenced)] = steer("One SELECT of up to 200 rows; the first column is x.")


class Condition(Reply):
    op: Annotated[Literal["<", "<=", ">", ">=", "==", "!="], BeforeValidator(_usual_spelling)]
    value: float

    def holds(self, number: float) -> bool:
        return bool(_OPERATORS[self.op](number, self.value))

    def holds_throughout(self, low: float, high: float) -> bool:
        return self.holds(low) and self.holds(high) and (self.holds(self.value) or not low <= self.value <= high)

    @property
    def is_equality(self) -> bool:
        """No interval of any width can show that a number is, or is not, exactly some value."""
        return self.op in ("==", "!=")

    @property
    def opposite(self) -> "Condition":
        return Condition.model_validate({"op": _OPPOSITES[self.op], "value": self.value})

    def __str__(self) -> str:
        return f"{self.op} {self.value:.12g}"


class Taken(Stored):
    """What a measure or an experiment came to. Without a value it is unverified if it has an error, else deferred."""

    measure: AnyMeasure | None = None
    value: float | None = None
    error: str = ""
    by: Literal["code", "moderator"] = "code"
    sampling: str = ""  # the one that applied; none to a recompute or a command
    exact: bool = False
    interval: tuple[float, float] | None = None
    strict_interval: tuple[float, float] | None = None  # at the level that allows for the other predictions
    influence: dict[str, tuple[float, ...]] = {}  # of each block of rows, by how they were dealt; of length 1
    beyond_the_seal: bool = False  # it is a number that the sealed part cannot show
    no_interval: str = ""  # why, where one was due and no sound one can be had
    resampled: tuple[str, ...] = ()  # tables
    rows: int = 0  # in those
    group: int = 0  # the size of a group that was too small for an interval
    missing: dict[str, int] = {}  # by column
    missing_of: dict[str, int] = {}  # the rows of that column's table
    printed: str = ""  # the end of a command's output
    exploratory: str = ""  # why the author of its conditions may have known the number

    @property
    def these_rows_only(self) -> bool:
        """It is exact, and the rows are only a sample."""
        return self.exact and self.sampling not in ("", CENSUS)


def read_condition(text: str) -> Condition:
    """As a person types it."""
    with suppress(ValidationError):
        if found := _CONDITION.fullmatch(text):
            return Condition.model_validate({"op": found[1], "value": found[2]})
    raise BadReply(f"{text!r} is no condition. Write one of < <= > >= == != and a number, as in > 0.25.")


def can_both_hold(first: Condition, second: Condition) -> bool:
    """A condition changes its answer only at its own value, so the numbers at and beside the two values decide."""
    values = (first.value, second.value)
    numbers = [math.nextafter(value, side) for value in values for side in (-math.inf, value, math.inf)]
    return any(first.holds(number) and second.holds(number) for number in numbers)


def require_exclusive(first: Condition, second: Condition, what: str) -> None:
    if can_both_hold(first, second):
        raise BadReply(f"{what} can both hold ({first} and {second}). Choose them so that no number meets both.")


def require_inequalities(conditions: Iterable[Condition | None], what: str) -> None:
    """For a number that gets an interval."""
    if any(when and when.is_equality for when in conditions):
        raise BadReply(f"{what}: only an exact number may use == or !=. Use < or >, or set `exact` if it is one.")


def exclusive_hints(first: str, second: str) -> Hints:
    """A grammar cannot compare two fields, so the trial model chooses from two ranges that lie apart."""
    choices = {
        f"{first}.op": [">", ">="],
        f"{first}.value": [1, 10, 100],
        f"{second}.op": ["<"],
        f"{second}.value": [0, 0.5, 1],
    }
    return {path: {"x-tiny": {"enum": values}} for path, values in choices.items()}
