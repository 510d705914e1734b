"""A model's code run over a corpus, in a worker that can be killed."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from disputatio.core.base.plain import one_line
from disputatio.core.base.tools import Tool, ToolResult
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS, OUT_OF_TIME
from disputatio.core.corpus.jobs import run_job
from disputatio.core.corpus.snapshot import Corpus, Part
from disputatio.core.errors import InputError
from disputatio.core.workspace.files import Readable
from disputatio.core.workspace.reading import MAX_RESULT_CHARS, reading_tools

DEFAULT_TIMEOUT = 60.0
MEMORY_CAP = 2 * 2**30
LANGUAGES = ("sql", "python", "model")
MODEL_FIELDS = ("formula", "family", "term")

_ABOUT = "Run a measure on the corpus and see its result or first rows: to explore, find examples or try it out."
_ABOUT_ROWS = (
    "See rows of the corpus with SQL, or check a measure. Of an aggregate, a script or a model you get no result."
)


@dataclass(frozen=True)
class Result:
    value: float | None = None
    error: str = ""  # why there is no value, worded for the model that wrote the code
    output: str | None = None  # its first rows or what it printed, if it ran to its end
    # The rest is there if a sampling was given.
    sampling: str = ""  # the one that applied
    missing: dict[str, int] = field(default_factory=dict)  # for each column that it uses and that has missing values
    missing_of: dict[str, int] = field(default_factory=dict)  # the rows of that column's table
    interval: Sequence[float] | None = None
    strict_interval: Sequence[float] | None = None  # at the level that allows for the other tests
    influence: dict[str, list[float]] = field(default_factory=dict)  # of each block of rows, by how they were dealt
    total: bool = False  # it grows with the rows, and was given half of them
    no_interval: str = ""  # why no sound one can be had
    resampled: Sequence[str] = ()  # tables
    rows: int = 0  # in those; under `counts`, the cases that they count
    group: int = 0  # the size of a group that is too small


async def run_measure(
    corpus: Part,
    language: str,
    code: str,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = MEMORY_CAP,
    *,
    model: Mapping[str, str] | None = None,
    sampling: str = "",
    counts: str = AUTO,
    exact: bool = False,
    tests: int = 1,
    rows_only: bool = False,
) -> Result:
    """With a `sampling`, its missing values too and, unless it is `exact`, its interval: all within the one limit.

    A `model` has MODEL_FIELDS, and weights its rows by the column `counts`. `tests` is the number of measures that
    could each refute the same claim.
    """
    if language not in LANGUAGES or not code.strip():
        return Result(error="Give `language` (sql, python or model) and `code`.")
    request: dict[str, object] = {"database": str(corpus.database), "code": code, "seconds": timeout, "memory": memory}
    request |= {"model": dict(model or {}), "sampling": sampling, "counts": counts, "exact": exact, "tests": tests}
    request |= {"structures": {table.name: table.structure.model_dump() for table in corpus.account.tables}}
    early: dict[str, Any] = {}  # the number, which comes before its interval
    try:
        async with asyncio.timeout(timeout):
            return Result(**await run_job(language, early.update, **request, half=corpus.is_half, rows_only=rows_only))
    except TimeoutError:
        error, why = f"The measure timed out after {timeout:g} s (--measure-timeout).", OUT_OF_TIME
    except InputError as failure:
        error, why = str(failure), f"it could not be run on resamples ({one_line(str(failure), 200)})"
    if not early:
        return Result(error=error)
    return Result(**early, sampling=sampling, no_interval="" if exact or sampling == CENSUS else why)


async def run_table(
    corpus: Part, query: str, most: int, timeout: float = DEFAULT_TIMEOUT
) -> tuple[list[str], list[list[float | str | None]]]:
    """The columns of a query and up to `most` of its rows, or an InputError."""
    try:
        async with asyncio.timeout(timeout):
            found = await run_job(
                "table", None, database=str(corpus.database), code=query, most=most, memory=MEMORY_CAP
            )
    except TimeoutError:
        raise InputError(f"The query timed out after {timeout:g} s (--measure-timeout).") from None
    return found["columns"], found["rows"]


async def check_examples(corpus: Part, examples: Sequence[str], timeout: float = DEFAULT_TIMEOUT) -> list[bool | None]:
    """Whether each occurs in a text or a row of the corpus; None when the check could not be finished."""
    try:
        async with asyncio.timeout(timeout):
            request = {"database": str(corpus.database), "examples": list(examples), "memory": MEMORY_CAP}
            return list(await run_job("examples", None, **request))
    except (TimeoutError, InputError):
        return [None] * len(examples)


def corpus_tools(
    snapshot: Callable[[], Awaitable[Part]],
    timeout: float = DEFAULT_TIMEOUT,
    *,
    counts: str = AUTO,
    rows_only: bool = False,
    send_secrets: bool = False,
) -> tuple[Tool, ...]:
    """Reading and `measure`, over whichever corpus `snapshot` gives at each use. `rows_only` shows no aggregate."""

    async def workspace() -> Readable:
        if isinstance(corpus := await snapshot(), Corpus):
            return corpus.workspace
        raise InputError("The files hold sealed rows, so they cannot be read. Use the tool measure.")

    async def use(arguments: dict[str, Any]) -> ToolResult:
        language, code = (str(arguments.get(name) or "") for name in ("language", "code"))
        model = {name: str(arguments.get(name) or "") for name in MODEL_FIELDS}
        result = await run_measure(
            await snapshot(), language.strip().lower(), code, timeout, model=model, counts=counts, rows_only=rows_only
        )
        if result.output is None:
            return ToolResult(result.error, f"measure failed: {one_line(result.error, 100)}", failed=True)
        text = result.output
        if len(text) > MAX_RESULT_CHARS:
            text = f"{text[:MAX_RESULT_CHARS]}\n[Cut.]"
        if rows_only:
            return ToolResult(text, f"tried {one_line(code, 100)}")
        if result.value is None:
            return ToolResult(f"{text}\n[Not usable as a final measure. {result.error}]", f"ran {one_line(code, 100)}")
        return ToolResult(text, f"measured {result.value:.6g}: {one_line(code, 100)}")

    about = _ABOUT_ROWS if rows_only else _ABOUT
    properties = {"language": {"type": "string", "enum": list(LANGUAGES)}, "code": {"type": "string"}}
    of_a_model = {name: {"type": "string", "description": "Only for a model."} for name in MODEL_FIELDS}
    schema = {"type": "object", "properties": properties | of_a_model, "required": list(properties)}
    return (*reading_tools(workspace, send_secrets=send_secrets), Tool("measure", about, schema, use))
