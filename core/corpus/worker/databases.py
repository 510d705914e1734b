"""The stored tables of a SQLite or DuckDB file. The file is never written, and none of the SQL in it is run."""

import csv
import re
import shutil
import sqlite3
import uuid
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.corpus.account import some
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.sheets import column_names
from disputatio.core.corpus.worker.sql import Connection, file_argument
from disputatio.core.errors import InputError

# Each one's name, and a query for its rows that holds until the next is asked for.
Tables = Generator[tuple[str, str], None, None]

_SQLITE, _DUCKDB = b"SQLite format 3\0", b"DUCK"
_NUMBERS = {"integer", "real"}
_INDEX_PARTS = "data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid"


def kind_of(path: Path) -> str | None:
    """By its first bytes, since such files go by many suffixes."""
    with path.open("rb") as file:
        start = file.read(20)
    return "sqlite" if start.startswith(_SQLITE) else "duckdb" if start[8:12] == _DUCKDB and b"\0" in start else None


def duckdb_tables(connection: Connection, path: Path, notes: list[str]) -> Tables:
    """Its macros are not on the search path. Only they, views and generated columns could call anything."""
    source = "source database"
    try:
        connection.execute(f"ATTACH {literal(str(path))} AS {name(source)} (READ_ONLY, TYPE duckdb)")
    except duckdb.Error as error:
        if "lock" in str(error).lower().replace("block", ""):
            raise InputError("another program has it open for writing; close that, or give a copy") from error
        raise InputError(f"cannot be opened as a DuckDB database ({_cause(error)})") from error
    try:
        ours = f"database_name = {literal(source)}"
        views = connection.execute(f"SELECT view_name FROM duckdb_views() WHERE {ours} ORDER BY 1").fetchall()
        _note_left_out(notes, "views", [view for (view,) in views])
        tables = f"SELECT schema_name, table_name FROM duckdb_tables() WHERE {ours} ORDER BY ALL"
        for schema, table in connection.execute(tables).fetchall():
            place = f"{name(source)}.{name(schema)}.{name(table)}"
            columns = connection.execute(f"""
                SELECT column_name, data_type, is_generated FROM duckdb_columns()
                WHERE {ours} AND schema_name = {literal(schema)} AND table_name = {literal(table)} ORDER BY column_index
            """).fetchall()
            _note_left_out(notes, "computed columns", [f"{table}.{column}" for column, _, made in columns if made])
            cells = [
                f"{name(column)}::VARCHAR AS {name(column)}" if kind.startswith("ENUM(") else name(column)
                for column, kind, made in columns
                if not made
            ]
            yield table if schema == "main" else f"{schema}_{table}", f"SELECT {', '.join(cells)} FROM {place}"
    except duckdb.Error as error:
        raise InputError(f"cannot be read as a DuckDB database ({_cause(error)})") from error
    finally:
        connection.execute(f"DETACH {name(source)}")


def sqlite_tables(path: Path, scratch: Path, notes: list[str]) -> Tables:
    """Through Python's own SQLite, since DuckDB would have to download an extension."""
    try:
        with _opened(path, scratch.with_name("copy.sqlite")) as source:
            listed = source.execute("SELECT type, name, rootpage FROM sqlite_master ORDER BY name").fetchall()
            virtual = [table for kind, table, page in listed if kind == "table" and not page]
            _note_left_out(notes, "views", [view for kind, view, _ in listed if kind == "view"])
            _note_left_out(notes, "virtual tables", virtual)
            internal = re.compile("|".join(["sqlite_.*", *(f"{re.escape(one)}_({_INDEX_PARTS})" for one in virtual)]))
            for kind, table, page in listed:
                if kind == "table" and page and not internal.fullmatch(table):
                    yield table, _copied(source, table, scratch, notes)
    except sqlite3.Error as error:
        raise InputError(f"cannot be read as a SQLite database ({error})") from error


@contextmanager
def _opened(path: Path, copy: Path) -> Iterator[sqlite3.Connection]:
    """Even a reader makes files beside a database that keeps a write-ahead log, so one with a log is read in a copy."""
    with path.open("rb") as file:
        keeps_log = file.read(20)[18:19] == b"\2"
    path = path.resolve()
    try:
        if keeps_log and Path(f"{path}-wal").exists():
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            address = f"{copy.as_uri()}?mode=ro"
        else:
            address = f"{path.as_uri()}?mode=ro&immutable={int(keeps_log)}"
        with closing(sqlite3.connect(address, uri=True)) as source:
            source.text_factory = lambda data: data.decode(errors="replace")
            source.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA query_only = ON")
            source.execute("BEGIN")  # all tables as of one moment
            yield source
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{copy}{suffix}").unlink(missing_ok=True)


def _copied(source: sqlite3.Connection, table: str, scratch: Path, notes: list[str]) -> str:
    """A column's declared type binds SQLite to nothing, so its values decide."""
    listed = source.execute("SELECT name, hidden = 2 FROM pragma_table_xinfo(?)", [table]).fetchall()
    _note_left_out(notes, "computed columns", [f"{table}.{column}" for column, computed in listed if computed])
    columns = [column for column, computed in listed if not computed]
    held = ", ".join(f"group_concat(DISTINCT typeof({name(column)}))" for column in columns)
    null, cells, types = uuid.uuid4().hex[:12], [], []
    for column, found in zip(columns, source.execute(f"SELECT {held} FROM {name(table)}").fetchone(), strict=True):
        cell, kinds = name(column), set((found or "").split(",")) - {"null"}
        if "blob" in kinds:
            cell = f"CASE typeof({cell}) WHEN 'blob' THEN '[' || length({cell}) || ' bytes]' ELSE {cell} END"
            notes.append(f"{table}.{column} holds binary values, of which only the sizes were read")
        cells.append(f"coalesce({cell}, 'null{null}')")
        types.append("BIGINT" if kinds == {"integer"} else "DOUBLE" if kinds and kinds <= _NUMBERS else "VARCHAR")
    with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        rows = source.execute(f"SELECT {', '.join(cells)} FROM {name(table)}")
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    declared = ", ".join(f"{name(column)}: '{kind}'" for column, kind in zip(column_names(columns), types, strict=True))
    longest = max(min(scratch.stat().st_size, MAX_TEXT_BYTES), 2**16) + 1
    return f"""FROM read_csv({file_argument(scratch)}, auto_detect = false, header = false, delim = ',', quote = '"',
        escape = '"', new_line = '\\n', nullstr = 'null{null}', max_line_size = {longest}, columns = {{{declared}}})"""


def _note_left_out(notes: list[str], what: str, names: list[str]) -> None:
    if names:
        notes.append(f"{what} were left out, since they are code and not stored data: {some(names)}")


def _cause(error: Exception) -> str:
    return str(error).split("\n")[0][:120]
