"""JSON as a table: frames turned into records, and queries that read with the types of the whole file.

DuckDB's look at every record runs on one thread and takes longer than the load itself. With types from a sample, it
objects to a later key or text that does not fit, but rounds a later fraction without a word.
"""

import re
from pathlib import Path
from typing import Any

from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.sheets import column_names
from disputatio.core.corpus.worker.dates import ISO_MOMENT
from disputatio.core.corpus.worker.records import Record
from disputatio.core.corpus.worker.sql import Connection, compression_of, file_argument

_SAMPLE_ROWS = 20_000
_QUOTED_OR_NARROW = re.compile(r'"(?:[^"]|"")*"|\b(?:U?BIGINT|HUGEINT)\b(?! )')


def frame_records(values: list[Any]) -> tuple[list[Record], str] | None:
    """The rows of a table that is stored by columns or by an index, as pandas does; and a remark on any guess."""
    if len(values) != 1 or not isinstance(frame := values[0], dict) or not frame:
        return None
    if {"columns", "data"} <= frame.keys() <= {"columns", "data", "index"}:
        names, data = frame["columns"], frame["data"]
        if not (isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data)):
            return None
        index = frame["index"] if isinstance(frame.get("index"), list) else list(range(len(data)))
        if len(index) != len(data) or any(len(row) != len(names) for row in data):
            return None
        names = column_names(list(map(str, names)))
        return _indexed([dict(zip(names, row, strict=True)) for row in data], list(map(str, index))), ""
    numbered = {key: part for key, part in frame.items() if isinstance(part, dict) and "".join(part).isdecimal()}
    if 2 * len(numbered) > len(frame):
        labels = sorted({label for part in numbered.values() for label in part}, key=lambda label: (len(label), label))
        rows = [{key: part.get(label) for key, part in numbered.items()} for label in labels]
        others = [key for key in frame if key not in numbered]
        return _indexed(rows, labels), f"it was read without {', '.join(others[:8])}" if others else ""
    parts: list[Any] = [dict(enumerate(part)) if isinstance(part, list) else part for part in frame.values()]
    if not all(isinstance(part, dict) and part and part.keys() == parts[0].keys() for part in parts):
        return None
    inner = list(map(str, parts[0]))
    is_counted = all(isinstance(part, list) for part in frame.values())
    is_nested = any(isinstance(cell, dict) for part in parts for cell in part.values())
    if is_nested or (not is_counted and len(parts) < 2):
        return None
    mixed = any(len({isinstance(cell, str) for cell in part.values() if cell is not None}) > 1 for part in parts)
    by_rows = not is_counted and (mixed or all(map(str.isdigit, frame)))
    remark = "" if is_counted else f"its outer keys were taken for {'rows' if by_rows else 'columns'}"
    if by_rows:
        return _indexed(parts, list(frame)), remark
    return _indexed([dict(zip(frame, (part[key] for part in parts), strict=True)) for key in parts[0]], inner), remark


def _indexed(rows: list[Record], labels: list[str]) -> list[Record]:
    """An index that only counts the rows is no column."""
    if labels == [str(at) for at in range(len(rows))]:
        return rows
    key = column_names([*rows[0], "index"])[-1]
    return [{key: label} | row for label, row in zip(labels, rows, strict=True)]


def whole_scan(path: Path, layout: str = "newline_delimited") -> str:
    return _query(path, layout, _detection(-1))


def quick_scan(connection: Connection, path: Path) -> str | None:
    """For JSON Lines. If this query runs, it leads to the table that `whole_scan` would."""
    sampled = _query(path, "newline_delimited", _detection(_SAMPLE_ROWS))
    first = connection.sql(f"{sampled} LIMIT 100")
    narrow = dict(zip(first.columns, map(str, first.types), strict=True))
    rows = first.select("COLUMNS(*)::VARCHAR").fetchall()
    if any(re.search(r'("NULL"|JSON)(?! )', kind) for kind in narrow.values()):
        return None  # the sample shows no type for these, and beside one DuckDB lets later keys pass
    if wide := {column: widened for column, kind in narrow.items() if (widened := _widened(kind)) != kind}:
        columns = ", ".join(f"{name(column)}: {literal(kind)}" for column, kind in wide.items())
        changed = " OR ".join(
            f"{name(column)}::{narrow[column]}::{kind} IS DISTINCT FROM {name(column)}" for column, kind in wide.items()
        )
        again = _query(path, "newline_delimited", f"columns = {{{columns}}}")
        if connection.execute(f"SELECT count(*) {again} WHERE {changed}").fetchall()[0][0]:
            return None
    cells = [
        _as_moment(name(column))
        if kind == "VARCHAR" and all(re.fullmatch(ISO_MOMENT, row[at] or "") for row in rows)
        else name(column)
        for at, (column, kind) in enumerate(narrow.items())
    ]
    return f"SELECT {', '.join(cells)} {sampled}"


def _as_moment(cell: str) -> str:
    """Times are typed as they are read, which spares storing their text and three passes over it."""
    return f"""CASE WHEN {cell} ISNULL OR {cell} LIKE '____-__-_____:__:__' THEN {cell}::TIMESTAMP
        WHEN regexp_full_match({cell}, '{ISO_MOMENT}') THEN {cell}::TIMESTAMP ELSE error('no time') END AS {cell}"""


def _widened(kind: str) -> str:
    """A field's name is left alone: it is quoted, or followed by its type."""
    return _QUOTED_OR_NARROW.sub(lambda word: word[0] if word[0].startswith('"') else "DOUBLE", kind)


def _detection(sample: int) -> str:
    return (
        f"sample_size = {sample}, dateformat = 'iso', timestampformat = 'iso', "
        "map_inference_threshold = -1, field_appearance_threshold = 0"
    )


def _query(path: Path, layout: str, types: str) -> str:
    options = f"format = '{layout}', records = true, compression = {compression_of(path)}, {types}"
    return f"FROM read_json({file_argument(path)}, {options})"
