"""Separated values as a table of text: each cell trimmed, and null where it marks a missing value."""

from collections.abc import Callable
from pathlib import Path

from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.worker.sql import Connection, compression_of, file_argument

_MISSING = "'', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '<NA>', '\\N'"
_PADDING = "' \t\n\u00a0\u3000' || chr(0)"
_PLAIN = "[!-~]([ -~]*[!-~])?"  # nothing to trim or to normalise


def raw_cells(path: Path, header: list[str], delimiter: str, *, has_header: bool) -> str:
    longest = 2**21 if has_header else max(min(path.stat().st_size, MAX_TEXT_BYTES), 2**16) + 1
    return f"""FROM read_csv(
        {file_argument(path)}, auto_detect = false, header = {has_header}, delim = {literal(delimiter)}, quote = '"',
        escape = '"', compression = {compression_of(path)}, max_line_size = {longest},
        columns = {{{", ".join(f"{name(column)}: 'VARCHAR'" for column in header)}}})"""


def tidy(connection: Connection, table: str, header: list[str]) -> None:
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
    blank = f"coalesce({name(header[0])}, '') = '' AND regexp_full_match(concat({cells}), '[-–—]*')"
    repeated = f"{name(header[0])} = {literal(header[0])} AND [{cells}] = [{', '.join(map(literal, header))}]"
    for unwanted in (blank, repeated)[: len(header)]:  # in a lone column, the header's word may be a value
        connection.execute(f"DELETE FROM {name(table)} WHERE {unwanted}")
    change(lambda cell: f"{cell} IN ({_MISSING})", lambda cell: "NULL")
