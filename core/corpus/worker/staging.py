"""Each file of a tabular format read into a table of its own, before any are joined or typed."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

import duckdb

from disputatio.core.base.plain import counted
from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.corpus.account import some
from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.sheets import WORKBOOK_SUFFIXES, Sheet, column_names, delimited_sheet, workbook_sheets
from disputatio.core.corpus.totals import find_totals
from disputatio.core.corpus.worker import databases
from disputatio.core.corpus.worker.cells import raw_cells, tidy
from disputatio.core.corpus.worker.json_queries import sample_held, sampled_scan, whole_scan
from disputatio.core.corpus.worker.records import Record, document_records, documents, line_records
from disputatio.core.corpus.worker.sources import open_bytes, open_text
from disputatio.core.corpus.worker.sql import Connection, columns_of, count, file_argument
from disputatio.core.errors import InputError

LARGE_BYTES = 8 * 2**20  # from here on a file is first offered to DuckDB's own, stricter reader

_DELIMITED, _JSON = (".csv", ".tsv", ".tab"), (".json", ".jsonl", ".ndjson")
_UNTIDY = (duckdb.InvalidInputException, duckdb.BinderException, duckdb.ConversionException)
_MAX_COLUMNS = 2_000
_COVER, _COVER_ROWS = re.compile("read ?me|notes|about|info|cover", re.IGNORECASE), 20
_ADDED_UP_CELLS, _ENDS = 300_000, 10  # in a larger table, totals are looked for in its first and last rows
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
    in_database: bool = False  # its title is its name there
    sheet: str = ""  # in a workbook that has several
    columns: dict[str, str] = field(default_factory=dict)
    unreadable: list[int] = field(default_factory=list)  # row numbers
    notes: list[str] = field(default_factory=list)


def format_of(path: str) -> str | None:
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    return suffix if suffix in (*_DELIMITED, *_JSON, *WORKBOOK_SUFFIXES, ".parquet") else None


class Stager:
    def __init__(self, connection: Connection, folder: Path, reading: Reading) -> None:
        self._connection = connection
        self._reading = reading
        self._scratch = folder / "rows"
        self._made = 0

    def takes(self, path: Path, shown: str) -> bool:
        return bool(format_of(shown) or (not self._reading.first_rules and databases.kind_of(path)))

    def stage(self, path: Path, shown: str) -> list[Part]:
        suffix = format_of(shown)
        notes: list[str] = []
        if suffix is None:
            parts = self._from_database(path, shown, notes)
        elif suffix in WORKBOOK_SUFFIXES:
            sheets = workbook_sheets(path, notes, values_only=self._reading.first_rules)
            parts = self._without_covers([self._from_sheet(self._part(path, shown), sheet) for sheet in sheets])
            if len(parts) == 1:
                parts[0].title = Path(shown).stem
            elif not self._reading.first_rules:
                for part in parts:
                    part.sheet = part.title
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
        filled[0].notes += [f"{shown}: {note}." for note in notes]
        if not self._reading.first_rules and self._reading.totals != "keep":
            for part in filled:
                self._drop_totals(part)
        return filled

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

    def _drop_totals(self, part: Part) -> None:
        if "rowid" in map(str.casefold, part.columns):  # it hides DuckDB's own
            own = next(column for column in part.columns if column.casefold() == "rowid")
            self._connection.execute(f'ALTER TABLE {name(part.table)} RENAME {name(own)} TO " rowid"')
            self._drop_totals(replace(part, columns=columns_of(self._connection, part.table)))
            self._connection.execute(f'ALTER TABLE {name(part.table)} RENAME " rowid" TO {name(own)}')
            return
        table = name(part.table)
        [(rows, last)] = self._connection.execute(f"SELECT count(*), max(rowid) FROM {table}").fetchall()
        whole = rows * len(part.columns) <= _ADDED_UP_CELLS or rows <= 2 * _ENDS
        found = [
            row
            for among in (["true"] if whole else [f"rowid < {_ENDS}", f"rowid > {last - _ENDS}"])
            for row in self._connection.execute(
                f"SELECT rowid, left(COLUMNS(*)::VARCHAR, 80) FROM {table} WHERE {among} ORDER BY rowid"
            ).fetchall()
        ]
        totals = find_totals([row[1:] for row in found], whole=whole, drop_all=self._reading.totals == "drop")
        if 0 < len(totals.dropped) < rows:
            ids = ", ".join(str(found[position][0]) for position in totals.dropped)
            self._connection.execute(f"DELETE FROM {table} WHERE rowid IN ({ids})")
        where = f"{part.path} ({part.title})" if part.in_database or part.sheet else part.path
        part.notes += [f"{where}: {note}." for note in totals.notes if len(totals.dropped) < rows]

    def _without_covers(self, parts: list[Part]) -> list[Part]:
        """A few lines of prose on a sheet of their own are about the data, and would keep it from being `records`."""
        covers = [
            part for part in parts if len(part.columns) == 1 and count(self._connection, part.table) < _COVER_ROWS
        ]
        titled = _COVER if self._reading.first_rules else re.compile(rf"\b({_COVER.pattern})", re.IGNORECASE)
        covers = [part for part in covers if titled.search(part.title) or " " in next(iter(part.columns))]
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
        kind = "TEMP TABLE" if part.temporary else "TABLE"
        self._connection.execute(f"CREATE OR REPLACE {kind} {name(part.table)} AS {query}")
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
            rows = _data_rows(sheet, part, self._reading)
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
        return self._from_cells(part, sheet, raw_cells(self._scratch, sheet.header, ",", has_header=False))

    def _from_cells(self, part: Part, sheet: Sheet, query: str) -> Part:
        self._create(part, query)
        tidy(self._connection, part.table, sheet.header, self._reading)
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


def _data_rows(sheet: Sheet, part: Part, reading: Reading) -> Iterator[list[str]]:
    """Rows of the header's width."""
    width, short = len(sheet.header), 0
    for (number, cells), following in pairwise(chain(sheet.rows, [(0, [])])):
        if number == sheet.units_row:
            part.notes.append(f"{part.path}: row {number} was taken for units, and left out.")
        elif reading.first_rules and not following[0] and _TOTAL.fullmatch(cells[0]):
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
    if remark:
        part.notes.append(f"{part.path}: {remark}.")
    if not records:
        raise InputError("no rows")
    return records
