"""What each column of a table holds. No figure relates two columns, so none gives a result away."""

import re
from typing import Any

from disputatio.core.corpus.account import TEXT_TABLES, Column, Structure, Table
from disputatio.core.corpus.dialect import NUMERIC, name
from disputatio.core.corpus.worker.sql import Connection, columns_of, count
from disputatio.core.corpus.worker.structure import structure_of, structure_of_lines
from disputatio.core.workspace.secrets import MASK, masked

EXACT_ROWS = 100_000  # in a longer table, a column of many values has their number estimated

_FEW_VALUES = 1_000  # quick to count exactly in a table of any length
_ALL_VALUES, _COMMONEST = 10, 5
_SAMPLE_ROWS, _SHOWN_CHARS, _READ_CHARS = 3, 80, 4_000
_AT_ONCE = 50  # columns in one query
_TEMPORAL = re.compile(r"DATE|TIME.*|INTERVAL")


def describe(connection: Connection, table: str, paths: list[str], structure: Structure | None = None) -> Table:
    columns, rows = columns_of(connection, table), count(connection, table)
    query = f"SELECT left(COLUMNS(*)::VARCHAR, {_READ_CHARS}) FROM {name(table)} LIMIT {_SAMPLE_ROWS}"
    sample = [[cell and excerpt(cell) for cell in row] for row in connection.execute(query).fetchall()]
    profile: list[Column] = []
    pairs = list(columns.items())
    for start in range(0, len(pairs), _AT_ONCE):
        profile += _profile(connection, table, rows, dict(pairs[start : start + _AT_ONCE]))
    if structure is None and table in TEXT_TABLES:
        structure = structure_of_lines(connection) if table == "lines" else Structure()
    elif structure is None:
        structure = structure_of(connection, table, rows, profile)
    return Table(
        name=table, rows=rows, columns=columns, sample=sample, paths=paths, profile=tuple(profile), structure=structure
    )


def _profile(connection: Connection, table: str, rows: int, columns: dict[str, str]) -> list[Column]:
    """One pass gives every column's count, range and rough number of values. Counting values exactly takes another."""
    cells = []
    for column, kind in columns.items():
        cell = name(column)
        ends = f"min({cell})::VARCHAR, max({cell})::VARCHAR" if _has_range(kind) else "NULL, NULL"
        cells.append(f"count({cell}), {f'approx_count_distinct({cell})' if rows > EXACT_ROWS else 0}, {ends}")
    found = connection.execute(f"SELECT {', '.join(cells)} FROM {name(table)}").fetchall()[0]
    profile = []
    for position, (column, kind) in enumerate(columns.items()):
        present, estimate, low, high = found[4 * position : 4 * position + 4]
        facts: dict[str, Any] = {"distinct": min(int(float(f"{estimate:.2g}")), present), "approximate": True}
        if estimate <= _FEW_VALUES:
            facts = _values(connection, table, column)
        ends_shown = {"low": _end(low, kind), "high": _end(high, kind)}
        profile.append(Column(name=column, type=kind, missing=rows - present, **facts, **ends_shown))
    return profile


def _values(connection: Connection, table: str, column: str) -> dict[str, Any]:
    # In text, the commonest lines would be a finding, and a file's text is too long to hold.
    is_text = table in TEXT_TABLES and column == "text"
    cell = f"hash({name(column)})" if is_text else name(column)
    counts = f"SELECT {cell} AS v, count(*) AS times FROM {name(table)} WHERE {name(column)} NOTNULL GROUP BY 1"
    top = f"SELECT v, times, count(*) OVER () AS many FROM ({counts}) ORDER BY times DESC, v LIMIT {_ALL_VALUES}"
    shown = f"SELECT left(v::VARCHAR, {_READ_CHARS}), times, many FROM ({top}) ORDER BY times DESC, v"
    found = connection.execute(shown).fetchall()
    distinct = found[0][2] if found else 0
    if distinct > _ALL_VALUES:
        found = [row for row in found[:_COMMONEST] if row[1] > 1]
    return {"distinct": distinct, "commonest": () if is_text else tuple((excerpt(v), times) for v, times, _ in found)}


def _has_range(kind: str) -> bool:
    return bool(NUMERIC.fullmatch(kind) or _TEMPORAL.fullmatch(kind))


def _end(value: str | None, kind: str) -> str | None:
    return f"{float(value):.12g}" if value is not None and kind in ("DOUBLE", "FLOAT") else value


def excerpt(text: str, width: int = _SHOWN_CHARS) -> str:
    """A secret is masked first, since what a cut leaves of one would not be recognised."""
    text = masked(text)
    width = next((mask.end() + 1 for mask in MASK.finditer(text) if mask.start() < width <= mask.end()), width)
    return text if len(text) <= width else f"{text[:width]}…"
