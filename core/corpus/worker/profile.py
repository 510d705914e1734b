"""What each column of a table holds. No figure relates two columns, so none gives a result away."""

import re
from typing import Any

from disputatio.core.corpus.account import TEXT_TABLES, Column, Hint, Table
from disputatio.core.corpus.dialect import NUMERIC, name, words
from disputatio.core.corpus.worker.sql import Connection, columns_of, count
from disputatio.core.workspace.secrets import MASK, masked

EXACT_ROWS = 100_000  # in a longer table, a column of many values has their number estimated

_FEW_VALUES = 1_000  # quick to count exactly in a table of any length
_ALL_VALUES, _COMMONEST = 10, 5
_SAMPLE_ROWS, _SHOWN_CHARS, _READ_CHARS = 3, 80, 4_000
_AT_ONCE = 50  # columns in one query
_TEMPORAL = re.compile(r"DATE|TIME.*|INTERVAL")
_UNIT = re.compile(
    r"(.*_)?(id|uuid|guid|uid|key)|(user|subject|patient|participant|person|customer|client|account|visitor|session"
    r"|device|respondent|student|household|player|animal|school|clinic|store|site|cluster|batch|email)"
    r"(_?(id|no|nr|number|name|code))?"
)
_COUNTS = re.compile(r"n|(.*_)?(freq|frequency|counts?|cnt)|cases|tally")


def describe(connection: Connection, table: str, paths: list[str]) -> Table:
    columns, rows = columns_of(connection, table), count(connection, table)
    query = f"SELECT left(COLUMNS(*)::VARCHAR, {_READ_CHARS}) FROM {name(table)} LIMIT {_SAMPLE_ROWS}"
    sample = [[cell and excerpt(cell) for cell in row] for row in connection.execute(query).fetchall()]
    profile: list[Column] = []
    pairs = list(columns.items())
    for start in range(0, len(pairs), _AT_ONCE):
        profile += _profile(connection, table, rows, dict(pairs[start : start + _AT_ONCE]))
    hints = () if table in TEXT_TABLES else (*_repeated_units(profile, rows), *_counts(profile, rows))
    return Table(
        name=table, rows=rows, columns=columns, sample=sample, paths=paths, profile=tuple(profile), hints=hints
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


def _repeated_units(profile: list[Column], rows: int) -> list[Hint]:
    """A column named like a person or an id, in which values come again."""
    hints = []
    for column in profile:
        present = rows - column.missing
        most = present // 2 if column.approximate else present - 1  # an estimate may be far out
        if _UNIT.fullmatch("_".join(words(column.name))) and 1 < column.distinct <= most:
            reason = (
                f"{column.name} has {column.distinct_text()} values in {present:,} rows, "
                "so rows that share one may not be independent"
            )
            hints.append(Hint(sampling=f"cluster:{column.name}", reason=reason))
    return hints[:3]


def _counts(profile: list[Column], rows: int) -> list[Hint]:
    """Whole numbers under a name such as Freq, beside nothing but categories."""
    hints = []
    for column in profile:
        others = [other for other in profile if other is not column]
        if (
            _COUNTS.fullmatch("_".join(words(column.name)))
            and _are_counts(column)
            and others
            and all(other.type not in ("DOUBLE", "FLOAT") and other.distinct <= _FEW_VALUES for other in others)
            and not any(other.distinct == rows > 2 * _ALL_VALUES for other in others)
        ):
            reason = f"{column.name} looks like a count, so each row may stand for that many cases"
            hints.append(Hint(sampling=f"counts:{column.name}", reason=reason))
    return hints[:1]


def _are_counts(column: Column) -> bool:
    """Counts that were written with a mark between thousands are of type DOUBLE, so the type does not tell."""
    low, high = column.low or "", column.high or ""
    return low.isdigit() and high.isdigit() and int(high) > 1
