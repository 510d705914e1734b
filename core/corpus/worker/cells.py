"""Separated values as a table of text: each cell trimmed, and null where it marks a missing value."""

import re
from collections.abc import Callable
from pathlib import Path

from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.corpus.dialect import literal, name, words
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.worker.profile import excerpt
from disputatio.core.corpus.worker.sql import Connection, columns_of, compression_of, file_argument

_MISSING = "'', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '<NA>', '\\N'"
_CODE = re.compile(r"(?!(YES|NO|MALE|TRUE|FALSE|LOW|HIGH|PASS|FAIL|ON|OFF|POS|NEG)$)[A-Z]{2,5}")
_MAY_BE_CALLED_NA = {"region", "continent", "market", "territory", "geo"}
_LABELS = 300
_PADDING = "' \t\n\u00a0\u3000' || chr(0)"
_PLAIN = "[!-~]([ -~]*[!-~])?"  # nothing to trim or to normalise


def raw_cells(path: Path, header: list[str], delimiter: str, *, has_header: bool) -> str:
    longest = 2**21 if has_header else max(min(path.stat().st_size, MAX_TEXT_BYTES), 2**16) + 1
    return f"""FROM read_csv(
        {file_argument(path)}, auto_detect = false, header = {has_header}, delim = {literal(delimiter)}, quote = '"',
        escape = '"', compression = {compression_of(path)}, max_line_size = {longest},
        columns = {{{", ".join(f"{name(column)}: 'VARCHAR'" for column in header)}}})"""


def tidy(connection: Connection, table: str, header: list[str], reading: Reading) -> None:
    """Column by column and only where needed: one query that did it all would be slow to plan and to run."""

    def change(needed: Callable[[str], str], value: Callable[[str], str]) -> None:
        for cell in map(name, header):
            if connection.execute(f"SELECT 1 FROM {name(table)} WHERE {needed(cell)} LIMIT 1").fetchall():
                new = f"CASE WHEN {needed(cell)} THEN {value(cell)} ELSE {cell} END"
                connection.execute(f"ALTER TABLE {name(table)} ALTER {cell} TYPE VARCHAR USING {new}")

    change(
        lambda cell: f"NOT regexp_full_match({cell}, '{_PLAIN}')",
        lambda cell: f"nfc_normalize(trim({cell}, {_PADDING}))",
    )
    cells = ", ".join(map(name, header))
    blank = f"coalesce({name(header[0])}, '') = '' AND concat({cells}) = ''"
    repeated = f"{name(header[0])} = {literal(header[0])} AND [{cells}] = [{', '.join(map(literal, header))}]"
    for unwanted in (blank, repeated)[: len(header)]:  # in a lone column, the header's word may be a value
        connection.execute(f"DELETE FROM {name(table)} WHERE {unwanted}")
    missing = f"{_MISSING}, 'NA'" if reading.first_rules else _MISSING
    change(lambda cell: f"{cell} IN ({missing})", lambda cell: "NULL")


def settle_na(connection: Connection, table: str, reading: Reading, *, has_nulls: bool) -> dict[str, str]:
    """NA is missing among numbers, but among labels it may be North America. Gives a remark on each choice.

    `has_nulls` says that the format has a way of its own to mark a missing value.
    """
    labels: dict[str, list[str]] = {}
    missing = []
    for column, kind in columns_of(connection, table).items():
        cell, rows = name(column), f"FROM {name(table)}"
        if kind == "VARCHAR" and connection.execute(f"SELECT 1 {rows} WHERE {cell} = 'NA' LIMIT 1").fetchall():
            others = f"SELECT DISTINCT v FROM (SELECT {cell} AS v {rows} WHERE {cell} <> 'NA' LIMIT 20000) ORDER BY v"
            values = [value.strip() for (value,) in connection.execute(others).fetchall() if value.strip()]
            worded = [value for value in values if value[:1].isalpha() and value.lower() not in ("true", "false")]
            if 2 * len(worded) > len(values):
                labels[column] = values[:_LABELS]
            else:
                missing.append(column)
    is_the_mark, remarks = bool(missing), {}
    for column, values in labels.items():
        is_code = all(map(_CODE.fullmatch, values)) or bool(_MAY_BE_CALLED_NA & set(words(column)))
        if reading.na == "text":
            continue
        if not reading.na and (is_code or (has_nulls and not is_the_mark)):
            remarks[column] = (
                f"has the value NA beside {excerpt(values[0], 20)!r}; if it means missing, give --na missing"
            )
            continue
        missing.append(column)
        if not reading.na and not is_the_mark:
            remarks[column] = "has NA among its labels, which was read as missing; if it is a label, give --na text"
    for cell in map(name, missing):
        connection.execute(f"ALTER TABLE {name(table)} ALTER {cell} TYPE VARCHAR USING nullif({cell}, 'NA')")
    return remarks
