"""Each file of a tabular format read into a table of its own, before any are joined or typed."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

import duckdb

from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.sheets import WORKBOOK_SUFFIXES, Sheet, column_names, delimited_sheet, workbook_sheets
from disputatio.core.corpus.worker.cells import raw_cells, tidy
from disputatio.core.corpus.worker.json_queries import sample_held, sampled_scan, whole_scan
from disputatio.core.corpus.worker.records import Record, document_records, documents, line_records
from disputatio.core.corpus.worker.sources import open_bytes, open_text
from disputatio.core.corpus.worker.sql import Connection, columns_of, count, file_argument
from disputatio.core.errors import InputError
from disputatio.core.plain import counted
from disputatio.core.text import MAX_TEXT_BYTES

LARGE_BYTES = 8 * 2**20  # from here on a file is first offered to DuckDB's own, stricter reader

_DELIMITED, _JSON = (".csv", ".tsv", ".tab"), (".json", ".jsonl", ".ndjson")
_UNTIDY = (duckdb.InvalidInputException, duckdb.BinderException, duckdb.ConversionException)
_MAX_COLUMNS = 2_000
_COVER, _COVER_ROWS = re.compile("read ?me|notes|about|info|cover", re.IGNORECASE), 20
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
            parts = self._without_covers(parts)
            if len(parts) == 1:
                parts[0].title = Path(shown).stem
        elif suffix in _DELIMITED:
            parts = self._from_delimited(path, self._part(path, shown))
        elif suffix in _JSON:
            parts = [self._from_json(path, self._part(path, shown))]
        else:
            parts = [self._create(self._part(path, shown), f"FROM read_parquet({file_argument(path)})")]
            parts[0].is_typed = True
        filled = [part for part in parts if count(self._connection, part.table)]
        self._drop(part for part in parts if part not in filled)
        if not filled:
            raise InputError("no row fits its header" if any(part.unreadable for part in parts) else "no rows")
        return filled

    def _without_covers(self, parts: list[Part]) -> list[Part]:
        """A few lines of prose on a sheet of their own are about the data, and would keep it from being `records`."""
        covers = [
            part for part in parts if len(part.columns) == 1 and count(self._connection, part.table) < _COVER_ROWS
        ]
        covers = [part for part in covers if _COVER.search(part.title) or " " in next(iter(part.columns))]
        kept = [part for part in parts if part not in covers]
        if not any(len(part.columns) > 1 for part in kept):
            return parts
        kept[0].notes += [
            f"{part.path}: the sheet {part.title!r} was taken for notes, and left out." for part in covers
        ]
        self._drop(covers)
        return kept

    def _drop(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._connection.execute(f"DROP TABLE {name(part.table)}")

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
            if (
                not part.temporary
                and not sheet.units_row
                and sheet.header_row == 1
                and _starts_with_header(path, sheet)
            ):
                with suppress(duckdb.InvalidInputException):
                    return [
                        self._from_cells(part, sheet, raw_cells(path, sheet.header, sheet.delimiter, has_header=True))
                    ]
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
        return self._from_cells(part, sheet, raw_cells(self._scratch, sheet.header, ",", has_header=False))

    def _from_cells(self, part: Part, sheet: Sheet, query: str) -> Part:
        self._create(part, query)
        tidy(self._connection, part.table, sheet.header)
        for position, column in enumerate(sheet.header, 1):  # margins and spacers: no name and no value
            if column == f"column{position}" and len(part.columns) > 1 and not self._holds_values(part, column):
                self._connection.execute(f"ALTER TABLE {name(part.table)} DROP {name(column)}")
                del part.columns[column]
        return part

    def _holds_values(self, part: Part, column: str) -> bool:
        return bool(
            self._connection.execute(f"FROM {name(part.table)} WHERE {name(column)} NOTNULL LIMIT 1").fetchall()
        )

    def _from_json(self, path: Path, part: Part) -> Part:
        part.is_json = True
        is_lines = format_of(part.path) != ".json"
        if not part.temporary and is_lines:
            with suppress(*_UNTIDY):
                if sample_held(self._connection, path):
                    return self._read_json(part, sampled_scan(path))
        if not part.temporary and (is_lines or path.stat().st_size > MAX_TEXT_BYTES):
            with suppress(*_UNTIDY):
                return self._read_json(part, whole_scan(path) if is_lines else whole_scan(path, "auto"))
        spellings: dict[str, str] = {}
        with open_text(path) as source, self._scratch.open("w", encoding="utf-8", errors="replace") as file:
            for record in _records(source, part, by_line=is_lines, size=path.stat().st_size):
                renamed = {spellings.setdefault(key.strip().casefold(), key.strip()): record[key] for key in record}
                file.write(json.dumps(renamed, ensure_ascii=False) + "\n")
        if not 0 < len(spellings) <= _MAX_COLUMNS:
            raise NotATable
        return self._read_json(part, whole_scan(self._scratch))

    def _read_json(self, part: Part, query: str) -> Part:
        self._create(part, query)
        for column, kind in part.columns.items():
            if kind in ("JSON", '"NULL"'):  # values of several kinds, such as numbers and "NA", or of none
                change = f"{name(column)} TYPE VARCHAR USING {name(column)}::JSON ->> '$'"
                self._connection.execute(f"ALTER TABLE {name(part.table)} ALTER {change}")
                part.columns[column] = "VARCHAR"
        return part


def _data_rows(sheet: Sheet, part: Part) -> Iterator[list[str]]:
    """Rows of the header's width, without a closing total, which would count everything twice."""
    width, short = len(sheet.header), 0
    for (number, cells), following in pairwise(chain(sheet.rows, [(0, [])])):
        if number == sheet.units_row:
            part.notes.append(f"{part.path}: row {number} was taken for units, and left out.")
        elif not following[0] and _TOTAL.fullmatch(cells[0]):
            part.notes.append(f"{part.path}: row {number} was taken for a total, and left out.")
        elif len(cells) > width or (len(cells) == 1 and width > 2 and sheet.delimiter):
            part.unreadable.append(number)
        else:
            short += len(cells) < width
            yield cells + [""] * (width - len(cells))
    if short and sheet.delimiter:
        part.notes.append(f"{part.path}: {counted(short, 'row')} had too few cells; the last count as missing.")


def _starts_with_header(path: Path, sheet: Sheet) -> bool:
    with open_bytes(path) as file:
        first = file.readline(2**20).decode("utf-8-sig", "replace").rstrip("\r\n")
    return [cell.strip('"') for cell in first.split(sheet.delimiter)] == sheet.header


def _records(source: IO[str], part: Part, *, by_line: bool, size: int) -> Iterable[Record]:
    """Line by line where that may work, since one bad line then spoils no other."""
    if by_line:
        first = next((line for line in source if line.strip()), "")
        source.seek(0)
        if size > MAX_TEXT_BYTES or list(line_records([first], [])):
            return line_records(source, part.unreadable)
    text = source.read()
    if (values := documents(text)) is None:
        # Some lines of a broken list would parse, and pass for the whole of it.
        return [] if not by_line and text.lstrip()[:1] == "[" else line_records(text.split("\n"), part.unreadable)
    records, remark = document_records(values)
    part.notes += [f"{part.path}: {remark}."] * bool(remark)
    if not records:
        raise InputError("no rows")
    return records
