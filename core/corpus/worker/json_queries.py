"""Queries that read JSON with the types of the whole file.

DuckDB's look at every record runs on one thread and takes longer than the load itself. With types from a sample, it
objects to a later key or text that does not fit, but rounds a later fraction without a word.
"""

import re
from pathlib import Path

from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.worker.sql import Connection, compression_of, file_argument

_SAMPLE_ROWS = 20_000
_QUOTED_OR_NARROW = re.compile(r'"(?:[^"]|"")*"|\b(?:U?BIGINT|HUGEINT)\b(?! )')


def whole_scan(path: Path, layout: str = "newline_delimited") -> str:
    return _query(path, layout, _detection(-1))


def sampled_scan(path: Path) -> str:
    """For JSON Lines. If it runs and `sample_held`, it gave what `whole_scan` would."""
    return _query(path, "newline_delimited", _detection(_SAMPLE_ROWS))


def sample_held(connection: Connection, path: Path) -> bool:
    """Whether whole numbers stay whole to the end of the file."""
    narrow = {row[0]: row[1] for row in connection.execute(f"DESCRIBE {sampled_scan(path)}").fetchall()}
    if any(re.search(r'("NULL"|JSON)(?! )', kind) for kind in narrow.values()):
        return False  # the sample shows no type for these, and beside one DuckDB lets later keys pass
    wide = {column: widened for column, kind in narrow.items() if (widened := _widened(kind)) != kind}
    if not wide:
        return True
    columns = ", ".join(f"{name(column)}: {literal(kind)}" for column, kind in wide.items())
    changed = " OR ".join(
        f"{name(column)}::{narrow[column]}::{kind} IS DISTINCT FROM {name(column)}" for column, kind in wide.items()
    )
    rows = _query(path, "newline_delimited", f"columns = {{{columns}}}")
    return not connection.execute(f"SELECT count(*) {rows} WHERE {changed}").fetchall()[0][0]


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
