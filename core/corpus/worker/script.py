"""A model's Python, run in the Monty sandbox. Nothing is mounted: its files and its `sql()` come from the snapshot."""

import ast
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any

import pydantic_monty as monty

from disputatio.core.corpus.worker.sealed import Snapshot, finding, shown
from disputatio.core.errors import InputError

MAX_ROWS = 1_000_000

_MAX_PRINTED = 8_000
_ROOT = "/corpus"


@contextmanager
def interpreter() -> Iterator[monty.Monty]:
    try:
        with monty.Monty(max_processes=1) as pool:
            yield pool
    except monty.MontyError as error:
        raise InputError(str(error)[:1500]) from error


def run_script(pool: monty.Monty, snapshot: Snapshot, code: str, seconds: float, memory: int) -> dict[str, Any]:
    printed = ""

    def remember(_stream: str, text: str) -> None:
        nonlocal printed
        if len(printed) <= _MAX_PRINTED:
            printed += text

    def sql(query: str) -> list[dict[str, Any]]:
        try:
            columns, rows = snapshot.select(str(query), MAX_ROWS + 1)
        except InputError as error:
            raise ValueError(str(error)) from error
        if len(rows) > MAX_ROWS:
            raise ValueError(f"The query gives over {MAX_ROWS:,} rows. Aggregate or filter in SQL.")
        return [
            {key: float(cell) if isinstance(cell, Decimal) else cell for key, cell in zip(columns, row, strict=True)}
            for row in rows
        ]

    def read_file(*, name: str, args: tuple[Any, ...], **_: Any) -> object:
        if name not in ("open", "Path.read_text", "Path.read_bytes") or (name == "open" and set(args[1]) - set("rtb")):
            return monty.NOT_HANDLED
        path = posixpath.relpath(str(getattr(args[0], "path", args[0])), _ROOT)
        text = snapshot.file_text(path) if "files" in snapshot.tables else None
        if text is None:
            raise FileNotFoundError(f"{path} is not a text file of the corpus. Tables are read with sql().")
        if name == "open":
            return monty.MontyFileHandle(str(args[0]), args[1])
        snapshot.was_read = True
        return text if name == "Path.read_text" else text.encode()

    limits = monty.ResourceLimits(max_feed_duration_secs=seconds, max_memory=memory // 2, max_suspensions=10**9)
    try:
        with pool.checkout(script_name="measure.py", limits=limits) as session:
            value = session.feed_run(
                code, external_lookup={"sql": sql}, print_callback=remember, cwd=_ROOT, os=read_file
            )
            if value is None:
                with suppress(monty.MontyRuntimeError):
                    value = session.feed_run("result")
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        raise InputError(error.display()[-1500:]) from error
    except monty.MontyError as error:
        raise InputError(str(error)[:1500]) from error
    output = printed if len(printed) <= _MAX_PRINTED else f"{printed[:_MAX_PRINTED]}\n[Cut.]\n"
    if value is None:
        with suppress(ValueError):
            value = float(printed)
    else:
        output += shown(value)
    return finding(value, output, was_read=snapshot.was_read and not _ends_in_constant(code))


def strings_in(code: str) -> frozenset[str]:
    """In lower case. A script names a column of `SELECT *` by one of these."""
    try:
        constants = [node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)]
    except (SyntaxError, ValueError, RecursionError):
        return frozenset()
    return frozenset(constant.casefold() for constant in constants if isinstance(constant, str))


def _ends_in_constant(code: str) -> bool:
    try:
        last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError):
        return False
    return isinstance(last, ast.Expr | ast.Assign) and not any(
        isinstance(node, ast.Name) and node.id not in ("print", "float") for node in ast.walk(last.value)
    )
