"""Each file of a tabular format read into a table of its own, before any are joined or typed."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import duckdb

from disputatio.core.base.plain import counted
from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.corpus.account import some
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.headers import Row, may_be_note, notes_below
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.sheets import (
    WORKBOOK_SUFFIXES,
    Sheet,
    column_names,
    delimited_sheet,
    is_table,
    workbook_sheets,
)
from disputatio.core.corpus.workbooks import is_workbook
from disputatio.core.corpus.worker import databases
from disputatio.core.corpus.worker.cells import raw_cells, tidy
from disputatio.core.corpus.worker.json_queries import frame_records, quick_scan, whole_scan
from disputatio.core.corpus.worker.records import Record, document_records, documents, line_records
from disputatio.core.corpus.worker.sources import open_bytes, open_text, unpacked
from disputatio.core.corpus.worker.sql import Connection, columns_of, count, file_argument
from disputatio.core.corpus.worker.totals import drop_totals
from disputatio.core.errors import InputError

LARGE_BYTES = 8 * 2**20  # from here on a file is first offered to DuckDB's own, stricter reader

_DELIMITED, _JSON = (".csv", ".tsv", ".tab"), (".json", ".jsonl", ".ndjson")
_UNTIDY = (duckdb.InvalidInputException, duckdb.BinderException, duckdb.ConversionException)
_MAX_COLUMNS = 2_000
_COVER, _COVER_ROWS = re.compile(r"\b(read ?me|notes|about|info|cover)", re.IGNORECASE), 20
_NOTE_ROWS, _SAMPLE_ROWS = 30, 200
_PACKED = re.compile(r"\.(gz|zip)$", re.IGNORECASE)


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
    in_database: bool = False  # its title is its name there
    sheet: str = ""  # in a workbook that has several
    columns: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # the columns that come from the names of its folders
    unreadable: list[int] = field(default_factory=list)  # row numbers
    notes: list[str] = field(default_factory=list)


def format_of(path: str) -> str | None:
    suffix = Path(_PACKED.sub("", path).lower()).suffix
    return suffix if suffix in (*_DELIMITED, *_JSON, *WORKBOOK_SUFFIXES, ".parquet") else None


class Stager:
    def __init__(self, connection: Connection, folder: Path, reading: Reading) -> None:
        self._connection = connection
        self._reading = reading
        self._scratch = folder / "rows"
        self._made = 0

    def stage(self, path: Path, shown: str) -> list[Part]:
        """Nothing for a file that is in no tabular format."""
        suffix = format_of(shown)
        notes: list[str] = []
        if suffix and shown.lower().endswith(".zip"):
            path = unpacked(path, suffix, self._scratch.with_name("unpacked"), notes)
        if suffix is None and databases.kind_of(path):
            parts = self._from_database(path, shown, notes)
        elif suffix is None or (suffix == ".xls" and not is_workbook(path)):
            if not (suffix or re.search(r"(?i)\.(txt|dat)(\.gz)?$", shown)):
                return []
            with open_text(path, shown) as file:
                if not is_table(iter(partial(file.readline, 2**16), ""), self._reading.header_row):
                    return []
            parts = self._from_delimited(path, self._part(path, shown))
        elif suffix in WORKBOOK_SUFFIXES:
            sheets = workbook_sheets(path, notes, self._reading.sheet, self._reading.header_row)
            parts = self._without_covers([self._from_sheet(self._part(path, shown), sheet) for sheet in sheets])
            for part in parts:
                part.title, part.sheet = (part.title, part.title) if len(parts) > 1 else (_title(shown), "")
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
            cause = "no row fits its header" if any(part.unreadable for part in parts) else "no rows"
            raise InputError("; ".join([cause, *notes[:1]]))
        if empty := [part.title for part in parts if part.in_database and part not in filled]:
            notes.append(f"these tables have no rows, and were left out: {some(empty)}")
        if suffix == ".xls" and is_workbook(path):
            notes.append("hidden rows and currency formats are not seen in xls; if it has any, save it as xlsx")
        filled[0].notes += [f"{shown}: {note}." for note in notes]
        for part in filled:
            if self._reading.totals != "keep":
                where = f"{part.path} ({part.title})" if part.in_database or part.sheet else part.path
                found = drop_totals(self._connection, part.table, drop_all=self._reading.totals == "drop")
                part.notes += [f"{where}: {note}." for note in found]
            self._add_folders(part)
        return filled

    def _add_folders(self, part: Part) -> None:
        """A table that was written in parts leaves a column to the names of its folders, as in `arm=a/`."""
        for column, value in re.findall(r"(?:^|/)([^/=]+)=([^/]*)(?=/)", part.path):
            if (column := unquote(column)).casefold() not in map(str.casefold, part.columns):
                cell = "NULL" if value in ("", "NULL", "__HIVE_DEFAULT_PARTITION__") else literal(unquote(value))
                self._connection.execute(f"ALTER TABLE {name(part.table)} ADD {name(column)} VARCHAR DEFAULT {cell}")
                part.columns[column] = "VARCHAR"
                part.folders.append(column)

    def _from_database(self, path: Path, shown: str, notes: list[str]) -> list[Part]:
        is_duckdb = databases.kind_of(path) == "duckdb"
        if is_duckdb:
            tables = databases.duckdb_tables(self._connection, path, notes)
        else:
            tables = databases.sqlite_tables(path, self._scratch, notes)
        parts: list[Part] = []
        try:
            with closing(tables):
                for title, query in tables:
                    part = replace(self._part(path, shown), title=title, in_database=True, is_typed=is_duckdb)
                    parts.append(self._create(part, query))
        except (InputError, duckdb.Error) as error:
            self._drop(parts)
            raise InputError(str(error)) from error
        return parts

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
            f"{part.path}: the sheet {part.title!r} was taken for notes, and left out; --sheet reads it."
            for part in covers
        ]
        self._drop(covers)
        return kept

    def _drop(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._connection.execute(f"DROP TABLE {name(part.table)}")

    def _part(self, path: Path, shown: str) -> Part:
        self._made += 1
        return Part(f"part {self._made}", shown, _title(shown), temporary=path.stat().st_size < LARGE_BYTES)

    def _create(self, part: Part, query: str) -> Part:
        kind = "TEMP TABLE" if part.temporary else "TABLE"
        self._connection.execute(f"CREATE OR REPLACE {kind} {name(part.table)} AS {query}")
        part.columns = columns_of(self._connection, part.table)
        for old, new in zip(list(part.columns), column_names(list(part.columns)), strict=True):
            if old != new and new.casefold() not in map(str.casefold, part.columns):
                self._connection.execute(f"ALTER TABLE {name(part.table)} RENAME {name(old)} TO {name(new)}")
                part.columns = columns_of(self._connection, part.table)
        return part

    def _from_delimited(self, path: Path, part: Part) -> list[Part]:
        with open_text(path, part.path) as file:
            sheet = delimited_sheet(file, self._reading.header_row)
            if sheet is None:
                return []
            part.delimiter = sheet.delimiter
            if not (part.temporary or sheet.units_row) and sheet.header_row == 1 and _starts_with_header(path, sheet):
                with suppress(duckdb.InvalidInputException):
                    self._from_cells(part, sheet, raw_cells(path, sheet.header, sheet.delimiter, has_header=True))
                    last = f"SELECT coalesce(COLUMNS(*), '') FROM {name(part.table)} ORDER BY rowid DESC LIMIT 1"
                    if not any(may_be_note(row, len(row)) for row in self._connection.execute(last).fetchall()):
                        return [part]
            return [self._from_sheet(part, sheet)]

    def _from_sheet(self, part: Part, sheet: Sheet) -> Part:
        width = len(sheet.header)
        if width > _MAX_COLUMNS:
            raise InputError(f"over {_MAX_COLUMNS:,} columns")
        part.title = sheet.name or part.title
        if sheet.header_row != 1 and self._reading.header_row is None:
            found = f"row {sheet.header_row} was taken as the header" if sheet.header_row else "it has no header"
            part.notes.append(f"{_place(sheet, part)} {found}; if that is wrong, give --header-row.")
        with self._scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
            rows = _data_rows(sheet, part, self._reading)
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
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
                if scan := quick_scan(self._connection, path):
                    return self._read_json(part, scan)
        if not part.temporary and (is_lines or path.stat().st_size > MAX_TEXT_BYTES):
            with suppress(*_UNTIDY):
                return self._read_json(part, whole_scan(path) if is_lines else whole_scan(path, "auto"))
        spellings: dict[str, str] = {}
        with open_text(path, part.path) as source, self._scratch.open("w", encoding="utf-8", errors="replace") as file:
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


def _title(shown: str) -> str:
    """A table in parts is called after the folder above them."""
    above = re.match(r"(?:.*?/)??([^/=]+)/[^/=]+=[^/]*/", shown)
    return above[1] if above else Path(_PACKED.sub("", shown)).stem


def _place(sheet: Sheet, part: Part) -> str:
    return f"{part.path}: in the sheet {sheet.name!r}," if sheet.name else f"{part.path}:"


def _without_notes(sheet: Sheet, part: Part) -> Iterator[Row]:
    head = list(islice(sheet.rows, _SAMPLE_ROWS))
    held: list[Row] = []
    above = sheet.header_row
    for row in chain(head, sheet.rows):
        held.append(row)
        due = len(held) - _NOTE_ROWS if may_be_note(row[1], len(sheet.header)) else len(held)
        for _ in range(due):
            above = held[0][0]
            yield held.pop(0)
    if held and (notes := notes_below([cells for _, cells in head], held, above)):
        part.notes.append(
            f"{_place(sheet, part)} {counted(notes, 'row')} below the table, from row {held[-notes][0]}, "
            f"{'was' if notes == 1 else 'were'} taken for notes and left out; --totals keep reads every row."
        )
        del held[-notes:]
    yield from held


def _data_rows(sheet: Sheet, part: Part, reading: Reading) -> Iterator[list[str]]:
    """Rows of the header's width."""
    width, short = len(sheet.header), 0
    for number, cells in sheet.rows if reading.totals == "keep" else _without_notes(sheet, part):
        if number == sheet.units_row:
            part.notes.append(f"{part.path}: row {number} was taken for units, and left out.")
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
    records, remark = frame_records(values) or document_records(values)
    if remark:
        part.notes.append(f"{part.path}: {remark}.")
    if not records:
        raise InputError("no rows")
    return records
