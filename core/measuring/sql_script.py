"""A run's queries as a script that plain DuckDB runs to the same numbers."""

import asyncio
import glob
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from disputatio.core.base.plain import counted, one_line, visible
from disputatio.core.corpus.account import Table, some
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.measures import MEMORY_CAP
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.worker.sealed import without_terminator
from disputatio.core.corpus.worker.sql import Connection, connect
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.blocks import result_words
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.stored_measures import Measured, measured_in

_MOST_CELLS = 2_000_000  # to write into the script
_MISSING = "['', 'NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '<NA>']"


def sql_script(folder: RunFolder) -> str:
    """An InputError if the run took no measure. The files are read again, to see how plain DuckDB can load them."""
    run = measured_in(folder)
    queries = list(_queries(run))
    opening = (
        f"-- The measures of run {run.view.id}: {one_line(run.view.title)}\n"
        "-- Run it with: duckdb < FILE\n"
        "-- Each query gives one number. Intervals come from resamples, and are only quoted here."
    )
    words = {word.casefold() for query in queries for word in re.findall(r"\w+", query)}
    with ThreadPoolExecutor(1) as pool:  # the caller may be inside an event loop
        tables = pool.submit(lambda: asyncio.run(_tables(run, words))).result()
    return "\n\n".join([opening, *tables, *queries]) + "\n"


def _queries(run: Measured) -> Iterator[str]:
    for check in run.checks:
        label = f"R{check.round} {check.id}"
        about = f"-- {label}: {one_line(check.text)}\n-- Thresholds: {check.conditions[0]} and {check.conditions[1]}"
        yield f"{about}. Verdict: {check.verdict}.\n{_query(label, check.taken)}"
        if check.recomputed:
            yield f"-- The recompute of {label}.\n{_query(f'{label} recompute', check.recomputed)}"


def _query(label: str, taken: Taken) -> str:
    if not taken.measure:
        return "-- No measure was given."
    if taken.value is not None and taken.measure.language == "sql":
        code = without_terminator(taken.measure.code).strip()
        return f"-- It came to {result_words(taken)}.\nSELECT (\n{code}\n) AS {name(label)};"
    why = "It gave no number" if taken.value is None else f"It came to {result_words(taken)}, and is not SQL"
    return "\n".join(f"-- {line}" for line in [f"{why}:", *visible(taken.measure.code).splitlines()])


async def _tables(run: Measured, words: set[str]) -> list[str]:
    try:
        corpus = await load_corpus(run.sources.patterns, run.cwd, reading=run.sources)
    except InputError as error:
        return [f"-- WARNING: the data cannot be read now, so create the tables yourself. {one_line(str(error))}"]
    with corpus, closing(connect(str(corpus.database), MEMORY_CAP // 2, read_only=True)) as connection:
        statements = []
        if changed := run.account and corpus.account.changed_since(run.account):
            statements.append(f"-- WARNING: changed since the run, so numbers may differ: {one_line(some(changed))}")
        used = [table for table in corpus.account.tables if table.name.casefold() in words]
        if any("WITH TIME ZONE" in kind for table in used for kind in table.columns.values()):
            statements.append("SET TimeZone = 'UTC';")
        return statements + [_table(connection, table, run.cwd) for table in used]


def _table(connection: Connection, table: Table, cwd: Path) -> str:
    about = f"-- {table.name}: {counted(table.rows, 'row')}, from {one_line(some(table.paths))}."
    reader = _reader(table, cwd)
    with suppress(duckdb.Error):
        if _digest(connection, f"({reader})") == _digest(connection, name(table.name)):
            return f"{about}\nCREATE OR REPLACE TEMP TABLE {name(table.name)} AS\n{reader};"
    if table.rows * len(table.columns) > _MOST_CELLS:
        raise InputError(
            f"Plain DuckDB does not read {some(table.paths)} as the run did, and the table is too large to write into "
            "the script. `disputatio profile` shows the choices made in reading; the JSON export has the queries."
        )
    columns = ", ".join(f"{name(column)} {kind}" for column, kind in table.columns.items())
    rows = connection.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {name(table.name)}").fetchall()
    values = ",\n".join(f"({', '.join(map(_cell, row))})" for row in rows)
    return (
        f"{about} Plain DuckDB would read it otherwise, so the rows are here.\n"
        f"CREATE OR REPLACE TEMP TABLE {name(table.name)} ({columns});"
        + (f"\nINSERT INTO {name(table.name)} VALUES\n{values};" if rows else "")
    )


def _reader(table: Table, cwd: Path) -> str:
    """The plainest query that might give the table from its files."""
    files = {path: literal(glob.escape(str((cwd / path).resolve()))) for path in table.paths}
    if table.is_text:
        each = (f"SELECT {literal(path)} AS path, content AS text FROM read_text({at})" for path, at in files.items())
        whole = "\nUNION ALL ".join(each)
        parts = f"SELECT path, split(regexp_replace(text, '\\r?\\n$', ''), chr(10)) AS parts FROM (\n{whole})"
        lines = "path, generate_subscripts(parts, 1) AS line, rtrim(unnest(parts), chr(13)) AS text"
        return whole if table.name == "files" else f"SELECT {lines} FROM ({parts})"
    listed, suffixes = f"[{', '.join(files.values())}]", Path(table.paths[0].lower()).suffixes
    if ".parquet" in suffixes:
        source = f"read_parquet({listed}, union_by_name = true)"
    elif {".json", ".jsonl", ".ndjson"}.intersection(suffixes):
        source = f"read_json({listed}, union_by_name = true)"
    else:
        source = f"read_csv({listed}, header = true, all_varchar = true, nullstr = {_MISSING})"
    casts = ", ".join(f"{name(column)}::{kind} AS {name(column)}" for column, kind in table.columns.items())
    return f"SELECT {casts}\nFROM {source}"


def _digest(connection: Connection, source: str) -> object:
    return connection.execute(f"SELECT count(*), sum(hash(row(*COLUMNS(*))::VARCHAR)) FROM {source}").fetchall()


def _cell(value: str | None) -> str:
    """On one line, and with nothing that a terminal would act on."""
    if value is None:
        return "NULL"
    pieces = re.findall(r"[ -~]+|.", value, re.DOTALL) if not value.isprintable() else [value]
    return " || ".join(literal(piece) if piece.isprintable() else f"chr({ord(piece)})" for piece in pieces)
