"""Each file of a tabular format read into a table of its own, before any are joined or typed."""

import csv
import glob
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path

import duckdb

from disputatio.core.errors import InputError
from disputatio.core.evidence.dialect import literal, name
from disputatio.core.evidence.sheets import WORKBOOK_SUFFIXES, Sheet, column_names, delimited_sheet, workbook_sheets
from disputatio.core.evidence.text import MAX_TEXT_BYTES
from disputatio.core.evidence.worker.sources import is_gzipped, open_bytes, open_text
from disputatio.core.evidence.worker.sql import Connection, columns_of, count
from disputatio.core.plain import counted

LARGE_BYTES = 8 * 2**20  # from here on a file is first offered to DuckDB's own, stricter reader

_DELIMITED, _JSON = (".csv", ".tsv", ".tab"), (".json", ".jsonl", ".ndjson")
_MISSING = "'', 'NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', '<NA>', '\\N'"
_MAX_COLUMNS = 2_000
_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt|合計):?\s*", re.IGNORECASE)


class NotATable(Exception):
    """The file is better read as text."""


@dataclass
class Part:
    table: str
    path: str
    title: str  # what to call its table
    temporary: bool
    delimiter: str = ""
    is_json: bool = False
    is_typed: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    unreadable: list[int] = field(default_factory=list)  # row numbers
    notes: list[str] = field(default_factory=list)


def format_of(path: str) -> str | None:
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    return suffix if suffix in (*_DELIMITED, *_JSON, *WORKBOOK_SUFFIXES, ".parquet") else None


class Stager:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self._connection = connection
        self._scratch = folder / "rows"
        self._made = 0

    def stage(self, path: Path, shown: str) -> list[Part]:
        suffix = format_of(shown)
        if suffix in WORKBOOK_SUFFIXES:
            parts = [self._from_sheet(self._part(path, shown), sheet) for sheet in workbook_sheets(path)]
            if len(parts) == 1:
                parts[0].title = Path(shown).stem
        elif suffix in _DELIMITED:
            parts = self._from_delimited(path, self._part(path, shown))
        elif suffix in _JSON:
            parts = [self._from_json(path, self._part(path, shown))]
        else:
            parts = [self._create(self._part(path, shown), f"FROM read_parquet({_file(path)})")]
            parts[0].is_typed = True
        filled = [part for part in parts if count(self._connection, part.table)]
        for part in parts:
            if part not in filled:
                self._connection.execute(f"DROP TABLE {name(part.table)}")
        if not filled:
            raise InputError("no row fits its header" if any(part.unreadable for part in parts) else "no rows")
        return filled

    def _part(self, path: Path, shown: str) -> Part:
        self._made += 1
        title = Path(re.sub(r"(?i)\.gz$", "", shown)).stem
        return Part(f"part {self._made}", shown, title, temporary=path.stat().st_size < LARGE_BYTES)

    def _create(self, part: Part, query: str) -> Part:
        self._connection.execute(f"CREATE OR REPLACE {'TEMP' * part.temporary} TABLE {name(part.table)} AS {query}")
        part.columns = columns_of(self._connection, part.table)
        for old, new in zip(list(part.columns), column_names(list(part.columns)), strict=True):
            if old != new and new.casefold() not in map(str.casefold, part.columns):
                self._connection.execute(f"ALTER TABLE {name(part.table)} RENAME {name(old)} TO {name(new)}")
                part.columns = columns_of(self._connection, part.table)
        return part

    def _from_delimited(self, path: Path, part: Part) -> list[Part]:
        with open_text(path) as file:
            sheet = delimited_sheet(file)
            if sheet is None:
                return []
            part.delimiter = sheet.delimiter
            if not part.temporary and sheet.header_row == 1 and _starts_with_header(path, sheet):
                with suppress(duckdb.InvalidInputException):
                    return [self._create(part, _cells(path, sheet.header, sheet.delimiter, has_header=True))]
            return [self._from_sheet(part, sheet)]

    def _from_sheet(self, part: Part, sheet: Sheet) -> Part:
        width = len(sheet.header)
        if width > _MAX_COLUMNS:
            raise InputError(f"over {_MAX_COLUMNS:,} columns")
        part.title = sheet.name or part.title
        if sheet.header_row != 1:
            found = f"row {sheet.header_row} was taken as the header" if sheet.header_row else "it has no header"
            part.notes.append(f"{part.path}: {found}.")
        with self._scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(_data_rows(sheet, part))
        return self._create(part, _cells(self._scratch, sheet.header, ",", has_header=False))

    def _from_json(self, path: Path, part: Part) -> Part:
        part.is_json = True
        is_lines = format_of(part.path) != ".json"
        if not part.temporary and (is_lines or path.stat().st_size > MAX_TEXT_BYTES):
            with suppress(duckdb.InvalidInputException, duckdb.BinderException, duckdb.ConversionException):
                return self._read_json(part, path, "newline_delimited" if is_lines else "auto")
        spellings: dict[str, str] = {}
        with open_text(path) as source, self._scratch.open("w", encoding="utf-8", errors="replace") as file:
            for record in _line_records(source, part) if is_lines else _document_records(source.read(), part):
                tidy = {spellings.setdefault(key.strip().casefold(), key.strip()): record[key] for key in record}
                file.write(json.dumps(tidy, ensure_ascii=False) + "\n")
        if not spellings:
            raise NotATable if part.unreadable else InputError("no rows")
        if len(spellings) > _MAX_COLUMNS:
            raise NotATable
        return self._read_json(part, self._scratch, "newline_delimited")

    def _read_json(self, part: Part, path: Path, layout: str) -> Part:
        # DuckDB's default of a sample would drop keys, and round fractions, that first occur late in a file.
        options = (
            f"format = '{layout}', records = true, compression = {_compression(path)}, sample_size = -1,"
            "dateformat = 'iso', timestampformat = 'iso', map_inference_threshold = -1, field_appearance_threshold = 0"
        )
        self._create(part, f"FROM read_json({_file(path)}, {options})")
        for column, kind in part.columns.items():
            if kind == "JSON":  # values of several kinds, such as numbers and "NA"
                change = f"{name(column)} TYPE VARCHAR USING {name(column)} ->> '$'"
                self._connection.execute(f"ALTER TABLE {name(part.table)} ALTER {change}")
                part.columns[column] = "VARCHAR"
        return part


def _data_rows(sheet: Sheet, part: Part) -> Iterator[list[str]]:
    """Rows of the header's width, without a closing total, which would count everything twice."""
    width, short = len(sheet.header), 0
    for (number, cells), following in pairwise(chain(sheet.rows, [(0, [])])):
        if not following[0] and _TOTAL.fullmatch(cells[0]):
            part.notes.append(f"{part.path}: row {number} was taken for a total, and left out.")
        elif len(cells) > width or (len(cells) == 1 and width > 2 and sheet.delimiter):
            part.unreadable.append(number)
        else:
            short += len(cells) < width
            yield cells + [""] * (width - len(cells))
    if short and sheet.delimiter:
        part.notes.append(f"{part.path}: {counted(short, 'row')} had too few cells; the last count as missing.")


def _file(path: Path) -> str:
    return f"{literal(glob.escape(str(path)))}, hive_partitioning = false"


def _compression(path: Path) -> str:
    return "'gzip'" if is_gzipped(path) else "'uncompressed'"


def _starts_with_header(path: Path, sheet: Sheet) -> bool:
    with open_bytes(path) as file:
        first = file.readline(2**20).decode("utf-8-sig", "replace").rstrip("\r\n")
    return [cell.strip('"') for cell in first.split(sheet.delimiter)] == sheet.header


def _cells(path: Path, header: list[str], delimiter: str, *, has_header: bool) -> str:
    """A query for every cell as trimmed text, or null where it marks a missing value."""
    raw = [f"c{position}" for position in range(len(header))]
    trimmed = [f"nfc_normalize(trim({cell}, ' \t\n\u00a0\u3000' || chr(0)))" for cell in raw]
    cells = ", ".join(
        f"CASE WHEN {cell} NOT IN ({_MISSING}) THEN {cell} END AS {name(column)}"
        for cell, column in zip(raw, header, strict=True)
    )
    is_header = " AND ".join(f"{cell} = {literal(column)}" for cell, column in zip(raw, header, strict=True))
    return f"""
        SELECT {cells} FROM (
            SELECT {", ".join(f"{value} AS {cell}" for value, cell in zip(trimmed, raw, strict=True))}
            FROM read_csv({_file(path)}, auto_detect = false, header = {has_header}, delim = {literal(delimiter)},
                quote = '"', escape = '"', compression = {_compression(path)},
                max_line_size = {2**21 if has_header else max(min(path.stat().st_size, MAX_TEXT_BYTES), 2**16) + 1},
                columns = {{{", ".join(f"{cell}: 'VARCHAR'" for cell in raw)}}})
        ) WHERE concat({", ".join(raw)}) <> '' AND ({is_header} AND {len(raw) > 1}) IS NOT TRUE
    """


def _line_records(lines: Iterable[str], part: Part) -> Iterator[dict[str, object]]:
    for number, line in enumerate(lines, 1):
        if line := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield record
            else:
                part.unreadable.append(number)


def _document_records(text: str, part: Part) -> Iterable[dict[str, object]]:
    """A list of records, an object that wraps one such list, a single record, or JSON Lines under this suffix."""
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return _line_records(text.split("\n"), part)
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if value and isinstance(value, list)]
        if len(lists) != 1 or "id" in document or not all(isinstance(item, dict) for item in document[lists[0]]):
            return [document]
        if others := [key for key in document if key != lists[0]]:
            part.notes.append(f"{part.path}: the rows are those under {lists[0]!r}, without {', '.join(others[:8])}.")
        document = document[lists[0]]
    if not isinstance(document, list):
        raise NotATable
    return [item if isinstance(item, dict) else {"value": item} for item in document]
