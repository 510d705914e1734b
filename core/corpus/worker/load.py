"""Files into one snapshot, with an account of what went in and what did not."""

import hashlib
import json
import re
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import duckdb

from disputatio.core.base.text import MAX_TEXT_BYTES, reading_as
from disputatio.core.corpus.account import TEXT_TABLES
from disputatio.core.corpus.database_logs import LOG_SUFFIXES, logs_of
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.worker.columns import Typist
from disputatio.core.corpus.worker.profile import describe
from disputatio.core.corpus.worker.sources import open_text
from disputatio.core.corpus.worker.sql import Connection, connect
from disputatio.core.corpus.worker.staging import NotATable, Part, Stager
from disputatio.core.errors import InputError
from disputatio.core.workspace.secrets import PRIVATE_KEY, masked

_MEMORY = 1_200 * 2**20  # DuckDB spills to the snapshot's folder beyond it
_CHUNK_CHARS = 2**18
_KEY_CHARS, _KEY_MASK = 2**14, f"[masked: {PRIVATE_KEY}]"
_JOINED_AT_ONCE = 200
_ORIGIN = "source_file"
_FILE_FAULTS = (
    *(InputError, OSError, EOFError, zlib.error, RecursionError),
    *(duckdb.InvalidInputException, duckdb.BinderException, duckdb.ConversionException, duckdb.ParserException),
)


def load(
    *,
    database: str,
    cwd: str,
    files: list[str],
    reading: dict[str, Any],
    report: Callable[[int, int, str], None],
    named: object = None,
) -> dict[str, Any]:
    folder, paths = Path(database).parent, {shown: Path(cwd, shown) for shown in files}
    sizes = {shown: path.stat().st_size if path.exists() else 0 for shown, path in paths.items()}
    choices = Reading(**reading)
    done, total = 0, sum(sizes.values())
    parts: list[Part] = []
    texts: list[str] = []
    skipped: dict[str, str] = {}
    notes: list[str] = []
    try:
        with (
            reading_as(choices.encoding, notes.append),
            ThreadPoolExecutor(1) as hasher,
            connect(database, _MEMORY, read_only=False) as connection,
            (folder / "texts").open("w", encoding="utf-8", errors="replace") as chunks,
        ):
            # A snapshot is short-lived, so time counts for more than space, and it need not survive a power cut.
            connection.execute("SET disabled_compression_methods = 'fsst,dict_fsst,zstd,alp,alprd'")
            connection.execute("SET fsync_mode = 'NONE'")
            hashes = hasher.submit(_hashes, paths)
            stager = Stager(connection, folder, choices)
            for shown, path in paths.items():
                report(done, total, shown)
                done += sizes[shown]
                try:
                    try:
                        if staged := stager.stage(path, shown):
                            parts += staged
                            continue
                    except NotATable:
                        notes.append(f"{shown} holds no JSON records, and was loaded as text.")
                    notes += _add_text(chunks, path, shown)
                    texts.append(shown)
                except _FILE_FAULTS as error:
                    skipped[shown] = str(error).split("\n")[0][:200]
            chunks.flush()
            tables = _make_tables(connection, parts, notes, choices)
            if texts:
                tables |= _make_text_tables(connection, folder / "texts", texts)
            described = [describe(connection, table, sources) for table, sources in tables.items()]
    except (duckdb.Error, OSError) as error:
        raise InputError(f"The corpus could not be loaded into {folder}: {error}") from error
    for scratch in ("texts", "rows", "unpacked"):
        (folder / scratch).unlink(missing_ok=True)
    for opened in {part.path for part in parts if part.in_database}:
        for suffix in (*LOG_SUFFIXES, "-shm"):  # these were read with it
            skipped.pop(opened + suffix, None)
    loaded = {*texts, *(part.path for part in parts)}
    report(total, total, "")
    return {
        "tables": [table.model_dump() for table in described],
        "skipped": skipped,
        "unreadable": [
            {"path": part.path, "count": len(part.unreadable), "first": part.unreadable[:5]}
            for part in parts
            if part.unreadable
        ],
        "notes": list(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
        "hashes": {shown: digest for shown, digest in hashes.result().items() if shown in loaded},
    }


def _hashes(paths: dict[str, Path]) -> dict[str, str]:
    hashes = {}
    for shown, path in paths.items():
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            for log in logs_of(path):
                digest.update(log.read_bytes())
            hashes[shown] = digest.hexdigest()
        except OSError:  # loading meets the same fault, and reports it
            continue
    return hashes


def _add_text(chunks: IO[str], path: Path, shown: str) -> list[str]:
    """Write a file in chunks of whole lines, or none of it."""
    start, line, size, notes = chunks.tell(), 1, 0, []
    try:
        with open_text(path, shown) as file:
            while text := file.read(_CHUNK_CHARS) + file.readline(MAX_TEXT_BYTES // 8):
                if "PRIVATE KEY" in text:  # a query could show a line of it alone, which nothing would recognise
                    whole = text + file.read(_KEY_CHARS) + file.readline(MAX_TEXT_BYTES // 8)
                    if (text := masked(whole)).count(_KEY_MASK) > whole.count(_KEY_MASK):
                        notes.append(f"{shown}: a private key was masked in loading, so no measure can read it.")
                    else:
                        text = whole
                chunks.write(json.dumps({"path": shown, "line": line, "text": text}, ensure_ascii=False) + "\n")
                line, size = line + text.count("\n"), size + len(text)
        if not size:
            raise InputError("empty")
    except _FILE_FAULTS:
        chunks.seek(start)
        chunks.truncate()
        raise
    if size > MAX_TEXT_BYTES:
        notes.append(f"{shown} is too large for files.text, which is null; it is whole in lines.")
    return notes


def _make_text_tables(connection: Connection, chunks: Path, paths: list[str]) -> dict[str, list[str]]:
    connection.execute(f"""
        CREATE TEMP VIEW "all chunks" AS FROM read_json({literal(str(chunks))}, format = 'newline_delimited',
            columns = {{path: 'VARCHAR', line: 'BIGINT', text: 'VARCHAR'}}, maximum_object_size = {MAX_TEXT_BYTES});
        CREATE TABLE lines AS
            SELECT path, line - 1 + generate_subscripts(parts, 1) AS line, unnest(parts) AS text
            FROM (SELECT path, line, split(if(ends_with(text, chr(10)), text[:-2], text), chr(10)) AS parts
                  FROM "all chunks");
        CREATE TEMP TABLE "too large" AS
            SELECT path FROM lines GROUP BY path HAVING sum(length(text) + 1) > {MAX_TEXT_BYTES} + 1;
        CREATE TABLE files AS
            SELECT path, string_agg(text, '' ORDER BY line) AS text FROM "all chunks"
            WHERE path NOT IN (FROM "too large") GROUP BY path
            UNION ALL SELECT path, NULL FROM "too large" ORDER BY path
    """)
    return {"files": paths, "lines": paths}


def _make_tables(connection: Connection, parts: list[Part], notes: list[str], reading: Reading) -> dict[str, list[str]]:
    groups = _by_shape(parts)
    tables: dict[str, list[str]] = {}
    for group in groups:
        is_lone = len(groups) == 1 and not group[0].in_database
        table = "records" if is_lone else _table_name(connection, group, taken={*TEXT_TABLES, *tables})
        tables[table] = list(dict.fromkeys(part.path for part in group))
        _join(connection, group, table)
        source = group[0].path + (" and the files joined to it" if len(tables[table]) > 1 else "")
        if group[0].in_database or (group[0].sheet and len(group) == 1):
            source += f" ({group[0].title})"
        has_nulls = all(part.is_json or part.in_database for part in group)
        usually_point = all(part.is_json or part.in_database or part.folders or part.delimiter == "," for part in group)
        typist = Typist(connection, table, source, reading, usually_point, has_nulls)
        typist.give_types(group[0].folders if all(part.is_typed for part in group) else None)
        notes += typist.notes
    return tables


def _by_shape(parts: list[Part]) -> list[list[Part]]:
    """Parts with the same columns. JSON leaves out keys freely, so files of one series need only share most."""
    groups: list[tuple[set[str], list[Part]]] = []
    for part in parts:
        keys = {column.casefold() for column in part.columns}
        for known, group in groups:
            if (part.in_database or group[0].in_database) and not _is_same_table(part, group):
                continue
            in_series = part.is_json and group[0].is_json and _series(part.title) == _series(group[0].title)
            if keys == known or (in_series and 2 * len(keys & known) >= len(keys | known)):
                known |= keys
                group.append(part)
                break
        else:
            groups.append((keys, [part]))
    return [group for _, group in groups]


def _is_same_table(part: Part, group: list[Part]) -> bool:
    """Two tables of one database are apart for a reason, however alike. Its namesake in another file may join one."""
    return (
        all(one.in_database and one.title == part.title and one.path != part.path for one in group) and part.in_database
    )


def _series(title: str) -> str:
    return re.sub(r"[\W\d_]+", "_", title.lower()).strip("_")


def _table_name(connection: Connection, group: list[Part], taken: set[str]) -> str:
    title = (_series(group[0].title) if len(group) > 1 and not group[0].in_database else "") or group[0].title.lower()
    stem = re.sub(r"\W+", "_", title).strip("_")
    keywords = connection.execute("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
    if not stem[:1].isalpha() or (stem,) in keywords.fetchall():
        stem = f"table_{stem}"
    return next(
        table for copy in range(len(taken) + 1) if (table := f"{stem}_{copy + 1}" if copy else stem) not in taken
    )


def _join(connection: Connection, group: list[Part], table: str) -> None:
    if len(group) == 1 and not group[0].temporary:
        connection.execute(f"ALTER TABLE {name(group[0].table)} RENAME TO {name(table)}")
        return
    kinds: dict[str, set[str]] = {}
    for part in group:
        for column, kind in part.columns.items():
            kinds.setdefault(column.casefold(), set()).add(kind)

    def select(part: Part) -> str:
        cells = [f"{_common(name(column), kinds[column.casefold()])} AS {name(column)}" for column in part.columns]
        if len(group) > 1 and _ORIGIN not in kinds:
            cells.append(f"{literal(_origin(part))} AS {_ORIGIN}")
        return f"SELECT {', '.join(cells)} FROM {name(part.table)}"

    queries = [select(part) for part in group]
    while len(queries) > 1:  # nested, since a long chain of unions exceeds the parser's depth
        batches = [queries[start : start + _JOINED_AT_ONCE] for start in range(0, len(queries), _JOINED_AT_ONCE)]
        queries = [f"SELECT * FROM ({' UNION ALL BY NAME '.join(batch)})" for batch in batches]
    connection.execute(f"CREATE TABLE {name(table)} AS {queries[0]}")
    connection.execute("; ".join(f"DROP TABLE {name(part.table)}" for part in group))


def _origin(part: Part) -> str:
    return f"{part.path}:{part.sheet}" if part.sheet else part.path


def _common(column: str, kinds: set[str]) -> str:
    """Where files disagree on a column's type it becomes text, to be typed again as a whole."""
    if len(kinds) == 1 or kinds <= {"BIGINT", "DOUBLE"} or all(kind.startswith("STRUCT") for kind in kinds):
        return column
    if any(kind.startswith("STRUCT") or kind.endswith("]") for kind in kinds):
        return f"to_json({column})"
    return f"{column}::VARCHAR"
