"""A measure comes to one number, and a condition is something that code can say of that number."""

import asyncio
import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import FiniteFloat, ValidationError, field_validator

from disputatio.core.errors import InputError
from disputatio.core.evidence.account import Frozen
from disputatio.core.evidence.corpus import Corpus
from disputatio.core.evidence.jobs import run_job
from disputatio.core.evidence.reading import MAX_RESULT_CHARS, reading_tools
from disputatio.core.evidence.tool import Tool, ToolResult
from disputatio.core.plain import one_line

DEFAULT_TIMEOUT = 60.0
MEMORY_CAP = 2 * 2**30

MEASURE_GUIDE = """\
A measure is {language, code}. It must compute one finite number from the corpus; a constant does not count.
- sql: a single DuckDB SELECT over the corpus tables that gives one row with one column. Missing values are NULL. \
Put a column name that has spaces in double quotes. Text files are in files(path, text) and lines(path, line, text).
- python: a script whose last line is an expression for the number. sql("SELECT ...") gives a list of dicts, one a \
row, and open(path) reads a text file of the corpus. It is a subset of Python with math, statistics, re, json, csv, \
datetime, decimal, collections, itertools, functools, bisect and random. There is no pandas, numpy or scipy.
Prefer sql. A measure cannot write, read other files or reach a network, and is stopped if it takes too long.
An example is words copied exactly from a text, or values from one row, as in: column=value, column=value"""

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Measure(Frozen):
    language: Literal["sql", "python"]
    code: str

    @field_validator("language", mode="before")
    @classmethod
    def _in_any_case(cls, language: object) -> object:
        return language.strip().lower() if isinstance(language, str) else language


class Condition(Frozen):
    op: Literal["<", "<=", ">", ">=", "==", "!="]
    value: FiniteFloat

    def holds(self, number: float) -> bool:
        return bool(_OPERATORS[self.op](number, self.value))

    def __str__(self) -> str:
        return f"{self.op} {self.value:.12g}"


class MeasureResult(Frozen):
    """Exactly one of the two is set."""

    value: float | None = None
    error: str | None = None


def can_both_hold(first: Condition, second: Condition) -> bool:
    """A condition changes its answer only at its own value, so the numbers at and beside the two values decide."""
    values = (first.value, second.value)
    numbers = [math.nextafter(value, side) for value in values for side in (-math.inf, value, math.inf)]
    return any(first.holds(number) and second.holds(number) for number in numbers)


async def run_measure(
    corpus: Corpus, measure: Measure, timeout: float = DEFAULT_TIMEOUT, memory: int = MEMORY_CAP
) -> MeasureResult:
    """Whatever goes wrong is in `error`, worded for the model that wrote the measure."""
    found = await _run(corpus, measure, timeout, memory)
    return MeasureResult(value=found.get("value"), error=found.get("error"))


async def check_examples(
    corpus: Corpus, examples: Sequence[str], timeout: float = DEFAULT_TIMEOUT
) -> list[bool | None]:
    """Whether each occurs in a text or a row of the corpus; None when the check could not be finished."""
    if not examples:
        return []
    try:
        async with asyncio.timeout(timeout):
            request = {"database": str(corpus.database), "examples": list(examples), "memory": MEMORY_CAP}
            return list(await run_job("examples", None, **request))
    except (TimeoutError, InputError):
        return [None] * len(examples)


def corpus_tools(corpus: Corpus, timeout: float = DEFAULT_TIMEOUT) -> tuple[Tool, ...]:
    async def use(arguments: dict[str, Any]) -> ToolResult:
        try:
            measure = Measure.model_validate(arguments)
        except ValidationError:
            problem = "Give `language` (sql or python) and `code`."
            return ToolResult(problem, f"measure failed: {problem}", failed=True)
        found = await _run(corpus, measure, timeout, MEMORY_CAP)
        if "output" not in found:
            return ToolResult(found["error"], f"measure failed: {one_line(found['error'], 100)}", failed=True)
        text = found["output"][:MAX_RESULT_CHARS] + "\n[Cut.]" * (len(found["output"]) > MAX_RESULT_CHARS)
        if "value" in found:
            return ToolResult(text, f"measured {found['value']:.6g}: {one_line(measure.code, 100)}")
        return ToolResult(
            f"{text}\n[Not usable as a final measure. {found['error']}]", f"ran {one_line(measure.code, 100)}"
        )

    about = (
        "Run SQL or Python on the corpus and see its result or first rows: to explore, find examples or try a measure."
    )
    properties = {"language": {"type": "string", "enum": ["sql", "python"]}, "code": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return (*reading_tools(corpus.workspace), Tool("measure", about, schema, use))


async def _run(corpus: Corpus, measure: Measure, timeout: float, memory: int) -> dict[str, Any]:
    request = {"database": str(corpus.database), "code": measure.code, "seconds": timeout, "memory": memory}
    try:
        async with asyncio.timeout(timeout):
            return dict(await run_job(measure.language, None, **request))
    except TimeoutError:
        return {"error": f"The measure timed out after {timeout:g} s (--measure-timeout)."}
    except InputError as error:
        return {"error": str(error)}
