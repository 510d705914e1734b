"""The cells of a workbook as its author sees them, and what cannot be seen from their values alone."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, product, zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import iterparse

from disputatio.core.base.plain import counted
from disputatio.core.base.text import cannot_read
from disputatio.core.corpus.dialect import CURRENCY
from disputatio.core.corpus.headers import MAX_TITLE_ROWS, Row, are_names, filled, is_year
from disputatio.core.errors import InputError

MAX_CELLS = 20_000_000  # in an xls or ods file, which is held in memory whole
MAX_UNPACKED_BYTES = 2**29  # of an ods file

_SIGNS_OF_LAYOUT = re.compile(rb"mergeCell|<(\w+:)?f[\s>/]|hidden=")
_FIGURE = re.compile(rf"{CURRENCY}?-?\d+(\.\d+)?(e[-+]\d+)?")
_BLOCK = 2**20
_OLD_OFFICE, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}" for space in ("table", "office"))


@dataclass(frozen=True)
class Page:
    title: str
    rows: Iterator[Row]
    notes: list[str]  # complete once the rows have been read


@dataclass(frozen=True)
class _Merge:
    """Columns count from zero, and rows from one. The ends are included."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass
class _Layout:
    merges: list[_Merge] = field(default_factory=list)
    formulas: list[tuple[str, str | None]] = field(default_factory=list)  # each one's cell, and its stored result
    hidden_rows: int = 0
    currencies: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column


class _Stored(NamedTuple):
    title: str
    is_visible: bool
    read: Callable[[], tuple[_Layout, Iterator[list[str]]]]


def is_workbook(path: Path) -> bool:
    """Many programs export plain text under the name of a workbook."""
    with path.open("rb") as file:
        return file.read(4) in (_OLD_OFFICE, _ZIP)


def pages(path: Path, only: str | None = None, *, joins_header: bool = True) -> Iterator[Page]:
    """A hidden sheet has no rows, unless it is the `only` one wanted. Read a page's rows before the next page."""
    try:
        data = path.read_bytes()
        is_xlsx = not data.startswith(_OLD_OFFICE) and "content.xml" not in zipfile.ZipFile(io.BytesIO(data)).namelist()
        sheets = _xlsx_sheets(data) if is_xlsx else _other_sheets(data)
    except Exception as error:  # a damaged archive fails in many ways
        raise _not_a_workbook(path, error) from error
    wanted = [sheet for sheet in sheets if only is None or sheet.title.strip().casefold() == only.strip().casefold()]
    if sheets and not wanted:
        raise InputError(f"it has no sheet {only!r}, but {', '.join(repr(sheet.title) for sheet in sheets)}")

    def rows(sheet: _Stored, notes: list[str]) -> Iterator[Row]:
        try:
            layout, cells = sheet.read()
            notes += _remarks(layout)
            numbered = _with_joined_header(enumerate(cells, 1), layout.merges if joins_header else [], notes)
            yield from _filled_down(numbered, layout.merges, notes)
        except Exception as error:
            raise _not_a_workbook(path, error) from error

    for sheet in wanted:
        notes: list[str] = []
        if sheet.is_visible or only:
            yield Page(sheet.title, rows(sheet, notes), notes)
        else:
            yield Page(sheet.title, iter(()), ["nothing was read, since it is hidden; --sheet reads it"])


def _not_a_workbook(path: Path, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.errno:
        return cannot_read(path, error)
    return InputError(f"{path.name} cannot be opened as a workbook ({error}). Save it again as xlsx or CSV, unlocked.")


def _xlsx_sheets(data: bytes) -> list[_Stored]:
    """Through openpyxl, which streams a sheet of any size and knows the formats of its cells."""
    from openpyxl.reader.excel import ExcelReader

    with warnings.catch_warnings(action="ignore"):
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
        reader.read()
    if b"purl.oclc.org/ooxml" in reader.archive.read(reader.parser.workbook_part_name):
        raise ValueError("it is saved as Strict Open XML")  # in which openpyxl finds no sheet
    members = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}

    def read(page: Any) -> tuple[_Layout, Iterator[list[str]]]:
        page.reset_dimensions()  # some programs write a wrong size
        with reader.archive.open(members[page.title]) as xml:
            return _xlsx_layout(xml), (list(map(_shown, row)) for row in page.iter_rows())

    return [_Stored(page.title, page.sheet_state == "visible", partial(read, page)) for page in reader.wb.worksheets]


def _other_sheets(data: bytes) -> list[_Stored]:
    """Of an xls or an ods file."""
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    layouts = _ods_layouts(data) if data.startswith(_ZIP) else {}
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def read(title: str) -> tuple[_Layout, Iterator[list[str]]]:
        page = book.get_sheet_by_name(title, load_merged_cells=not layouts)
        layout = layouts.get(title) or _Layout(
            [_Merge(left, top + 1, right, bottom + 1) for (top, left), (bottom, right) in page.merged_cell_ranges],
        )
        margin = page.start[1] if page.start else 0

        def shown(row: int, cells: list[Any]) -> list[str]:
            texts = (cell.value if isinstance(cell, CellError) else _text(cell) for cell in [""] * margin + cells)
            return [layout.currencies.get((row, column), "") + text for column, text in enumerate(texts)]

        cells: Iterator[Any] = page.iter_rows(preserve_errors=True) if page.start else iter(())
        return layout, (shown(row, values) for row, values in enumerate(cells, 1))

    return [
        _Stored(sheet.name, sheet.visible == SheetVisibleEnum.Visible, partial(read, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _ods_layouts(data: bytes) -> dict[str, _Layout]:
    """calamine tells none of this, and would take any amount of memory for a cell that is repeated."""
    layouts, layout, row, width, height, cells = {}, _Layout(), 1, 0, 0, 0
    archive = zipfile.ZipFile(io.BytesIO(data))
    if archive.getinfo("content.xml").file_size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MB")
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table":
            layouts[element.get(f"{_TABLE}name", "")] = layout
            layout, row, width, height, cells = _Layout(), 1, 0, 0, cells + width * height
        elif element.tag == f"{_TABLE}table-row":
            rows, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                times, across, down = (
                    int(cell.get(f"{_TABLE}number-{what}", 1))
                    for what in ("columns-repeated", "columns-spanned", "rows-spanned")
                )
                if kind := cell.get(f"{_OFFICE}value-type"):
                    width, height = max(width, column + times), row + rows - 1
                if cells + width * height > MAX_CELLS:
                    raise ValueError(f"it spans over the limit of {MAX_CELLS:,} cells")
                if across > 1 or down > 1:
                    layout.merges.append(_Merge(column, row, column + across - 1, row + down - 1))
                if kind in ("currency", "float") and (sign := re.search(CURRENCY, "".join(cell.itertext()))):
                    places = product(range(row, row + rows), range(column, column + times))
                    layout.currencies |= dict.fromkeys(places, sign[0])
                column += times
            layout.hidden_rows += rows * (height >= row and element.get(f"{_TABLE}visibility", "visible") != "visible")
            row += rows
            element.clear()
    return layouts


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float):
        # A stored number is never ambiguous, so it must not look like 1.234, which could be a grouped thousand.
        text = f"{value:.15g}"
        return f"{text}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    return "" if value is None else str(value)


def _shown(cell: Any) -> str:
    """A workbook keeps an amount's currency in the format of its cell."""
    sign = None
    with suppress(IndexError):  # some programs name a style that the file lacks
        if type(cell.value) in (int, float) and cell.number_format != "General":
            sign = re.search(CURRENCY, cell.number_format.replace("[$", "["))  # as in [$€-407]
    return f"{sign[0] if sign else ''}{_text(cell.value)}"


def _xlsx_layout(xml: IO[bytes]) -> _Layout:
    """openpyxl tells none of this while it streams a sheet's values."""
    from openpyxl.utils import range_boundaries

    layout, tail = _Layout(), b""
    while not _SIGNS_OF_LAYOUT.search(tail + (block := xml.read(_BLOCK))):
        if not block:
            return layout
        tail = block[-32:]
    xml.seek(0)
    for _, element in iterparse(xml):
        tag = element.tag.rpartition("}")[2]
        if tag == "c" and element.find("{*}f") is not None:
            is_text = element.get("t") in ("str", "inlineStr")  # which may well be empty
            layout.formulas.append((element.get("r", "?"), element.findtext("{*}v") or ("" if is_text else None)))
        elif tag == "row":
            layout.hidden_rows += element.get("hidden") in ("1", "true")
            element.clear()
        elif tag == "mergeCell":
            left, top, right, bottom = range_boundaries(element.get("ref", ""))
            if left and top and right and bottom:
                layout.merges.append(_Merge(left - 1, top, right - 1, bottom))
    return layout


def _remarks(layout: _Layout) -> list[str]:
    remarks = []
    cure = "Open the file in a spreadsheet program and save it"
    if empty := [cell for cell, result in layout.formulas if result is None]:
        formulas = counted(len(empty), "formula was", "formulas were")
        remarks.append(f"{formulas} never calculated (first in {empty[0]}), so the values are missing. {cure}")
    elif layout.formulas and all(result == "0" for _, result in layout.formulas):  # as some libraries write them
        remarks.append(f"every formula gives 0 (first in {layout.formulas[0][0]}), as if never calculated. {cure}")
    if layout.hidden_rows:
        remarks.append(f"{counted(layout.hidden_rows, 'hidden row was', 'hidden rows were')} read with the rest")
    return remarks


def _with_joined_header(rows: Iterator[Row], merges: list[_Merge], notes: list[str]) -> Iterator[Row]:
    """`Price` merged over `low` and `high` gives the names `Price low` and `Price high`, if they need it."""
    head = dict(islice(rows, MAX_TITLE_ROWS))
    for number, upper in head.items():
        across = [merge for merge in merges if merge.top == merge.bottom == number and merge.left < len(upper)]
        lower = head.get(number + 1, [])
        is_title = filled(upper) == 1 and bool(upper[0].strip())
        grouped = [merge for merge in across if filled(lower[merge.left : merge.right + 1]) > 1]
        if grouped and not is_title and are_names(upper) and are_names(lower) and _needs(upper, lower):
            above = upper + [""] * (len(lower) - len(upper))
            for merge in grouped:
                for column in range(merge.left, min(merge.right + 1, len(above))):
                    above[column] = upper[merge.left]
            below = lower + [""] * (len(above) - len(lower))
            head[number], head[number + 1] = [], [f"{a} {b}".strip() for a, b in zip(above, below, strict=True)]
            notes.append(f"rows {number} and {number + 1} were joined into one header")
            break
        if filled(upper) > 2:  # the table has begun
            break
    return chain(head.items(), rows)


def _needs(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower row alone would leave a column without a name, or two with the same."""
    names = [cell.strip().casefold() for cell in lower if cell.strip()]
    unnamed = any(above.strip() and not below.strip() for above, below in zip_longest(upper, lower, fillvalue=""))
    return unnamed or len(set(names)) < len(names)


def _filled_down(rows: Iterator[Row], merges: list[_Merge], notes: list[str]) -> Iterator[Row]:
    """A label merged down several rows belongs to each. An amount does not, since a sum would count it again."""
    starting: dict[int, list[_Merge]] = {}
    for merge in merges:
        if merge.bottom > merge.top:
            starting.setdefault(merge.top, []).append(merge)
    labels: dict[_Merge, str] = {}
    amounts: list[int] = []
    for number, cells in rows:
        labels = {merge: label for merge, label in labels.items() if merge.bottom >= number}
        for merge, label in labels.items() if filled(cells) else ():
            cells += [""] * (merge.left + 1 - len(cells))
            cells[merge.left] = label
        for merge in starting.get(number, ()):
            value = cells[merge.left] if merge.left < len(cells) else ""
            is_key = value.isdigit() and (is_year(value) or not filled(cells[: merge.left]))
            if _FIGURE.fullmatch(value) and not is_key:
                amounts.append(number)
            elif value:
                labels[merge] = value
        yield number, cells
    if amounts:
        notes.append(f"a number merged down several rows (first in row {amounts[0]}) was read in the top one only")
