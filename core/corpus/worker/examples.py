"""Whether a model's example is in the corpus: as words in a text or a cell, or as values that share a row."""

import re
import unicodedata

from disputatio.core.base.text import QUOTATION_MARKS
from disputatio.core.corpus.dialect import NUMERIC, literal, name
from disputatio.core.corpus.worker.sealed import Snapshot
from disputatio.core.corpus.worker.sql import columns_of

_MAX_CHARS = 2_000
_GAP = rf"[\s\pZ{QUOTATION_MARKS}]*"
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_FIELD = re.compile(r'(?:"[^"]*"|[^,;|\t\n])+')


def examples_found(snapshot: Snapshot, examples: list[str]) -> list[bool]:
    tables = {table: columns_of(snapshot.connection, table) for table in snapshot.tables}

    def exists(table: str, condition: str | None) -> bool:
        query = f"SELECT 1 FROM {name(table)} WHERE {condition} LIMIT 1"
        return condition is not None and bool(snapshot.connection.execute(query).fetchall())

    def found(example: str) -> bool:
        if not _bare(example) or len(example) > _MAX_CHARS:
            return False
        cited = re.fullmatch(r"(?:\./)?(.+?):(\d{1,9})(?::\s*(.*))?", example.strip(), re.DOTALL | re.ASCII)
        if cited and "lines" in tables:
            place = f"path = {literal(cited[1])} AND line = {cited[2]}"
            if exists("lines", f"{place} AND {_holds('text', cited[3] or '')}"):
                return True
        return any(
            exists(table, _in_any_cell(example, columns)) or exists(table, _in_one_row(example, columns))
            for table, columns in tables.items()
        )

    return [found(unicodedata.normalize("NFC", example)) for example in examples]


def _in_one_row(example: str, columns: dict[str, str]) -> str | None:
    """For `Adelie, 39.1`, `species=Adelie | mass=3750` and a row in JSON."""
    by_name = {column.casefold(): column for column in columns}
    conditions = []
    for field in _FIELD.findall(example):
        pair = re.fullmatch(r"([^=:]+)[=:](.*)", field, re.DOTALL)
        column = by_name.get(_bare(pair[1]).casefold()) if pair else None
        value = _bare(pair[2] if pair and column else field)
        if value.casefold() not in ("", "na", "null", "none"):
            conditions.append(_in_any_cell(value, {column: columns[column]} if column else columns, whole=True))
        elif column:
            conditions.append(f"{name(column)} IS NULL OR {name(column)}::VARCHAR ILIKE {literal(value)}")
    return " AND ".join(f"({condition})" for condition in conditions) or None


def _in_any_cell(words: str, columns: dict[str, str], *, whole: bool = False) -> str:
    is_number = _NUMBER.fullmatch(_bare(words)) is not None
    tests = ["false"]
    for column, kind in columns.items():
        if not NUMERIC.fullmatch(kind):
            tests.append(_holds(column, words, whole=whole))
        elif is_number:
            tests.append(f"{name(column)}::DOUBLE = {literal(_bare(words))}::DOUBLE")
    return " OR ".join(tests)


def _holds(column: str, words: str, *, whole: bool = False) -> str:
    letters = [f"\\x{{{ord(letter):x}}}" for letter in words if not letter.isspace() and letter not in QUOTATION_MARKS]
    pattern = _GAP.join(["^", *letters, "$"] if whole else letters)
    return f"regexp_matches({name(column)}::VARCHAR, {literal(pattern)}, 'i')"


def _bare(field: str) -> str:
    return field.strip(f" \t\n{{}}[](){QUOTATION_MARKS}")
