"""A model's code run over a corpus, in a worker that can be killed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from disputatio.core.corpus.jobs import run_job
from disputatio.core.corpus.snapshot import Corpus
from disputatio.core.errors import InputError
from disputatio.core.plain import one_line
from disputatio.core.tools import Tool, ToolResult
from disputatio.core.workspace.files import Readable
from disputatio.core.workspace.reading import MAX_RESULT_CHARS, reading_tools

DEFAULT_TIMEOUT = 60.0
MEMORY_CAP = 2 * 2**30
LANGUAGES = ("sql", "python")


@dataclass(frozen=True)
class Result:
    value: float | None = None
    error: str = ""  # why there is no value, worded for the model that wrote the code
    output: str | None = None  # its first rows or what it printed, if it ran to its end


async def run_measure(
    corpus: Corpus, language: str, code: str, timeout: float = DEFAULT_TIMEOUT, memory: int = MEMORY_CAP
) -> Result:
    if language not in LANGUAGES or not code.strip():
        return Result(error="Give `language` (sql or python) and `code`.")
    request = {"database": str(corpus.database), "code": code, "seconds": timeout, "memory": memory}
    try:
        async with asyncio.timeout(timeout):
            return Result(**await run_job(language, None, **request))
    except TimeoutError:
        return Result(error=f"The measure timed out after {timeout:g} s (--measure-timeout).")
    except InputError as error:
        return Result(error=str(error))


async def check_examples(
    corpus: Corpus, examples: Sequence[str], timeout: float = DEFAULT_TIMEOUT
) -> list[bool | None]:
    """Whether each occurs in a text or a row of the corpus; None when the check could not be finished."""
    try:
        async with asyncio.timeout(timeout):
            request = {"database": str(corpus.database), "examples": list(examples), "memory": MEMORY_CAP}
            return list(await run_job("examples", None, **request))
    except (TimeoutError, InputError):
        return [None] * len(examples)


def corpus_tools(snapshot: Callable[[], Awaitable[Corpus]], timeout: float = DEFAULT_TIMEOUT) -> tuple[Tool, ...]:
    """Reading and `measure`, over whichever corpus `snapshot` gives at each use."""

    async def workspace() -> Readable:
        return (await snapshot()).workspace

    async def use(arguments: dict[str, Any]) -> ToolResult:
        language, code = (str(arguments.get(name) or "") for name in ("language", "code"))
        result = await run_measure(await snapshot(), language.strip().lower(), code, timeout)
        if result.output is None:
            return ToolResult(result.error, f"measure failed: {one_line(result.error, 100)}", failed=True)
        text = result.output[:MAX_RESULT_CHARS] + "\n[Cut.]" * (len(result.output) > MAX_RESULT_CHARS)
        if result.value is None:
            return ToolResult(f"{text}\n[Not usable as a final measure. {result.error}]", f"ran {one_line(code, 100)}")
        return ToolResult(text, f"measured {result.value:.6g}: {one_line(code, 100)}")

    about = (
        "Run SQL or Python on the corpus and see its result or first rows: to explore, find examples or try a measure."
    )
    properties = {"language": {"type": "string", "enum": list(LANGUAGES)}, "code": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return (*reading_tools(workspace), Tool("measure", about, schema, use))
