"""A run's queries as a script that plain DuckDB runs to the same numbers."""

import glob
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.plain import counted, one_line, visible
from disputatio.core.corpus.account import Table, some
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.intervals.trees import parsed, written
from disputatio.core.corpus.measures import MEMORY_CAP
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.worker.sql import Connection, connect
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.blocks import result_words
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.stored_measures import Check, Measured, measured_in

_MOST_CELLS = 2_000_000  # to write into the script
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*\"""")
_MISSING = "['', 'NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '<NA>']"


def sql_script(folder: RunFolder) -> str:
    """An InputError if the run took no measure. The files are read again, to see how plain DuckDB can load them."""
    run = measured_in(folder)
    opening = _comment(
        f"The measures of run {run.view.id}: {run.view.title}",
        "Run it with: duckdb < FILE",
        "Each query gives one number. Intervals come from resamples, and are only quoted here.",
    )
    parts = [opening]
    with closing(duckdb.connect()) as parser:
        for sealed in sorted({check.sealed for check in run.checks}):
            queries = [text for check in run.checks if check.sealed == sealed for text in _queries(parser, check)]
            words = {word.casefold() for query in queries for word in re.findall(r"\w+", query)}
            parts += [*in_own_loop(_tables(run, words, sealed=sealed)), *queries]
    return "\n\n".join(parts) + "\n"


def _comment(*lines: str) -> str:
    return "\n".join(f"-- {one_line(line)}" for line in lines)


def _queries(parser: Connection, check: Check) -> Iterator[str]:
    label = f"R{check.round} {check.id}"
    thresholds = f"Thresholds: {check.conditions[0]} and {check.conditions[1]}. Verdict: {check.verdict}."
    yield f"{_comment(f'{label}: {check.text}', thresholds)}\n{_query(parser, label, check.taken)}"
    if check.recomputed:
        yield f"{_comment(f'The recompute of {label}.')}\n{_query(parser, f'{label} recompute', check.recomputed)}"


def _query(parser: Connection, label: str, taken: Taken) -> str:
    """A model wrote it, and DuckDB's shell runs a line that starts with a dot. So it is written anew, on one line."""
    if not (measure := taken.measure):
        return _comment("No measure was given.")
    came_to = "It gave no number" if taken.value is None else f"It came to {result_words(taken)}"
    if measure.language == "python":
        lines = (f"-- {line}" for line in visible(measure.code).splitlines())
        return "\n".join([_comment(f"{came_to}, and is not SQL:"), *lines])
    query = _written_anew(parser, measure.code)
    if query and taken.value is not None and measure.language == "sql":
        return f"{_comment(f'{came_to}.')}\nSELECT ({query}) AS {_on_one_line(name(label))};"
    return _comment(f"{came_to}. It is {measure.model_words or 'this query'}:", query or "(It cannot be written here.)")


def _written_anew(parser: Connection, query: str) -> str:
    """From its parse tree, and so with no comment. Empty unless that gives one SELECT on one line."""
    with suppress(duckdb.Error, LookupError, ValueError):
        [statement] = parsed(parser, query)["statements"]
        line = _on_one_line(written(parser, statement["node"]))
        if line.isprintable() and len(parsed(parser, f"SELECT ({line})")["statements"]) == 1:
            return line
    return ""


def _on_one_line(sql: str) -> str:
    """With no line break or control character within quotes. A name that has one is spelt with an escape instead."""

    def plain(quoted: re.Match[str]) -> str:
        if (text := quoted[0]).isprintable():
            return text
        if text.startswith("'"):
            return "(" + _cell(text[1:-1].replace("''", "'")) + ")"
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)

    return _QUOTED.sub(plain, sql)


async def _tables(run: Measured, words: set[str], *, sealed: bool) -> list[str]:
    sources = run.holdout if sealed and run.holdout else run.sources
    try:
        corpus = await load_corpus(sources.patterns, run.cwd, reading=sources)
    except InputError as error:
        return [_comment(f"WARNING: the data cannot be read now, so create the tables yourself. {error}")]
    statements = []
    if run.halved or run.holdout:
        statements.append(_comment(f"The queries below ran on the {'sealed' if sealed else 'open'} rows."))
    if changed := sources is run.sources and run.account and corpus.account.changed_since(run.account):
        statements.append(_comment(f"WARNING: changed since the run, so numbers may differ: {some(changed)}"))
    with corpus:
        halves = await corpus.halves(sources.sampling) if run.halved else None
        part = (halves.sealed if sealed else halves.open) if halves else corpus
        used = [table for table in part.account.tables if table.name.casefold() in words]
        if any("WITH TIME ZONE" in kind for table in used for kind in table.columns.values()):
            statements.append("SET TimeZone = 'UTC';")
        with closing(connect(str(part.database), MEMORY_CAP // 2, read_only=True)) as connection:
            return statements + [_table(connection, table, run.cwd) for table in used]


def _table(connection: Connection, table: Table, cwd: Path) -> str:
    about = _comment(f"{table.name}: {counted(table.rows, 'row')}, from {some(table.paths)}.")
    reader = _on_one_line(_reader(table, cwd))
    with suppress(duckdb.Error):
        if _digest(connection, f"({reader})") == _digest(connection, name(table.name)):
            return f"{about}\nCREATE OR REPLACE TEMP TABLE {name(table.name)} AS\n{reader};"
    if table.rows * len(table.columns) > _MOST_CELLS:
        raise InputError(
            f"Plain DuckDB does not read {some(table.paths)} as the run did, and the table is too large to write into "
            "the script. `disputatio profile` shows the choices made in reading; the JSON export has the queries."
        )
    columns = _on_one_line(", ".join(f"{name(column)} {kind}" for column, kind in table.columns.items()))
    rows = connection.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {name(table.name)}").fetchall()
    values = ",\n".join(f"({', '.join(map(_cell, row))})" for row in rows)
    return (
        f"{about} Plain DuckDB would not read these rows from there, so they are here.\n"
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
