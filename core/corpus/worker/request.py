"""What a worker is asked to measure, and the number that it found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from disputatio.core.corpus.account import Structure
from disputatio.core.errors import InputError


@dataclass(frozen=True)
class Request:
    database: str
    memory: int
    seconds: float
    code: str
    model: dict[str, str] = field(default_factory=dict)  # its formula, family and term
    structures: dict[str, dict[str, Any]] = field(default_factory=dict)  # by table
    sampling: str = ""  # as the user gave it; with none, only the number is wanted
    counts: str = ""  # the column of counts that the user named, or AUTO
    exact: bool = False
    tests: int = 1  # among how many it is one chance to refute
    half: bool = False  # the rows are half of those that it speaks of
    rows_only: bool = False

    def structure(self, table: str) -> Structure:
        return Structure.model_validate(self.structures.get(table, {}))


@dataclass(frozen=True)
class Measured:
    value: float
    run: Callable[[], dict[str, Any]]
    query: str | None  # if it is SQL, or a model whose estimate this query follows
    words: frozenset[str] = frozenset()  # a script's strings, in lower case, some of which may name columns
    fitted_error: float | None = None  # a model's, over independent rows

    def again(self) -> float | None:
        try:
            return self.run().get("value")
        except InputError:
            return None
