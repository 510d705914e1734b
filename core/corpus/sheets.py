"""Rows out of separated values and workbooks: which separator, where the header is, and what it says."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Literal

from disputatio.core.base.text import MAX_TEXT_BYTES, read_text
from disputatio.core.corpus.headers import (
    Row,
    after_title_block,
    filled,
    has_values,
    header_index,
    is_data,
    span,
    starts_with_units,
)
from disputatio.core.corpus.workbooks import pages
from disputatio.core.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_DELIMITERS = "\t;,|"  # a tie goes to the one less likely to occur inside a cell
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Sheet:
    name: str  # empty for a text file
    header: list[str]  # trimmed and distinct
    header_row: int  # 0 when the first row is already data
    rows: Iterator[Row]  # none blank; longer than the header only when the excess holds something
    delimiter: str = ""  # empty for a workbook
    units_row: int = 0  # the first of `rows`, if it seems to give the columns' units


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows of a small table, or of a workbook's first sheet that has any. Header names keep their case."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheet = next(workbook_sheets(path), None)
    else:
        sheet = delimited_sheet(io.StringIO(read_text(path).text))
    if sheet is None:
        raise InputError(f"{path} is empty.")
    rows = []
    for number, cells in sheet.rows:
        if len(cells) > len(sheet.header):
            raise InputError(
                f"{path}, row {number}: {len(cells)} cells under {len(sheet.header)} column names. "
                "Name every column, and put quotation marks around a cell that holds the separator."
            )
        rows.append((number, dict(zip_longest(sheet.header, map(str.strip, cells), fillvalue=""))))
    return rows


def delimited_sheet(source: Iterable[str], header_row: int | None = None) -> Sheet | None:
    """The table in these lines, or None when there is none."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    lines = iter(source)
    head = list(islice(lines, _SAMPLE_ROWS + (header_row or 0)))
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', head[0], re.IGNORECASE) if head else None
    if declared and declared[1] != '"':
        delimiter, head = declared[1], head[1:]
    else:
        delimiter = _sniff_delimiter(head[max((header_row or 1) - 1, 0) :])
    return _sheet("", enumerate(_split(chain(head, lines), delimiter), 1), delimiter, header_row)


def is_table(source: Iterable[str], header_row: int | None = None) -> bool:
    """For a text whose name promises none. Its rows must be even, and without tabs it needs names above figures."""
    sheet = delimited_sheet(islice(source, _SAMPLE_ROWS + (header_row or 0)), header_row)
    if sheet is None or len(sheet.header) < 2:
        return False
    rows = [cells for _, cells in sheet.rows]
    even = sum(len(cells) == len(sheet.header) for cells in rows)
    if even < 1 + (not sheet.header_row) or 4 * even < 3 * max(len(rows), sheet.header_row - 5):
        return False
    has_names = bool(sheet.header_row) and has_values(rows)
    return has_names or (sheet.delimiter == "\t" and 2 * sum(bool(cells[0]) for cells in rows) > len(rows))


def workbook_sheets(
    path: Path, notes: list[str] | None = None, only: str | None = None, header_row: int | None = None
) -> Iterator[Sheet]:
    """Each sheet that holds anything. Read its rows before asking for the next; `notes` then has what was found."""
    for page in pages(path, only, joins_header=header_row is None):
        if sheet := _sheet(page.title, page.rows, "", header_row):
            yield sheet
        if notes is not None:
            notes += [f"in the sheet {page.title!r}, {note}" for note in page.notes]


def column_names(cells: Sequence[str]) -> list[str]:
    """Trimmed names that differ from each other by more than case."""
    names: dict[str, str] = {}
    for position, cell in enumerate(cells, 1):
        name = stem = " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").split()) or f"column{position}"
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}_{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Cells by row. A stray quotation mark spoils at most its own line, never the ones after it."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    while True:
        taken.clear()
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            for line in taken:
                quoting: Literal[0, 3] = csv.QUOTE_NONE if line.count('"') % 2 else csv.QUOTE_MINIMAL
                bare = re.sub("[\r\n]", "", line)
                yield next(csv.reader([bare], delimiter=delimiter, skipinitialspace=True, quoting=quoting), [])


def _sniff_delimiter(lines: list[str]) -> str:
    def fit(delimiter: str) -> float:
        rows = [row for row in enumerate(_split(lines, delimiter)) if filled(row[1])]
        if not rows:
            return 1  # nothing but these separators
        start = header_index(rows)
        header, widths = rows[start][1], Counter(len(cells) for _, cells in rows[start:])
        if len(header) == 1 or (len(rows[0][1]) == 1 and len(header) == 2 and all(map(str.isdigit, header))):
            return 0  # one column, in which commas are part of the values
        # Rows that leave out their last cells still speak for a separator, if less than full ones.
        short = sum(count for width, count in widths.items() if 1 < width < len(header))
        return (widths[len(header)] + short / 2) / (len(rows) - after_title_block(rows))

    best = max(_DELIMITERS, key=fit)
    return best if fit(best) else "\t"


def _sheet(name: str, rows: Iterator[Row], delimiter: str, header_row: int | None) -> Sheet | None:
    kept = (
        row for row in rows if row[0] >= (header_row or 0) and any(map(str.strip, row[1])) and not _is_fence(row[1])
    )
    head = list(islice(kept, _SAMPLE_ROWS))
    if not head:
        return None
    start = header_index(head) if header_row is None else 0
    number, cells = head[start]
    if header_row and number != header_row:
        raise InputError(f"--header-row {header_row} names a blank row; the next that holds anything is row {number}")
    # Columns without a name count when the header has a cell for them, or when the sheet is a grid.
    width = max(span(row[: len(cells)] if delimiter and header_row != 0 else row) for _, row in head[start:])
    if header_row == 0 or (header_row is None and is_data(cells[:width], [row for _, row in head[start + 1 :]])):
        number, cells, start = 0, [], start - 1
    header = column_names((cells + [""] * width)[:width])
    below = head[start + 1 :]
    units_row = below[0][0] if number and starts_with_units([row for _, row in below]) else 0
    return Sheet(name, header, number, _fitted(chain(below, kept), width, cells), delimiter, units_row)


def _fitted(rows: Iterable[Row], width: int, header: list[str]) -> Iterator[Row]:
    for number, cells in rows:
        if cells == header and width > 1:  # repeated where two exports were joined
            continue
        yield number, cells if len(cells) <= width else cells[: max(width, span(cells))]


def _is_fence(cells: list[str]) -> bool:
    return len(cells) == 1 and re.fullmatch(r"```\w*", cells[0].strip()) is not None
