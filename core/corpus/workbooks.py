"""The cells of an xlsx file as its author sees them, and what cannot be seen from their values alone."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from disputatio.core.base.plain import counted
from disputatio.core.base.text import cannot_read
from disputatio.core.corpus.dialect import CURRENCY
from disputatio.core.corpus.headers import MAX_TITLE_ROWS, Row, are_names, filled, is_year
from disputatio.core.errors import InputError

_SIGNS_OF_LAYOUT = re.compile(rb"mergeCell|<(\w+:)?f[\s>/]|hidden=")
_FIGURE = re.compile(rf"{CURRENCY}?-?\d+(\.\d+)?(e[-+]\d+)?")
_BLOCK = 2**20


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


def pages(path: Path, *, values_only: bool = False) -> Iterator[Page]:
    """A hidden sheet has no rows. Read a page's rows before asking for the next."""
    from openpyxl.reader.excel import ExcelReader

    try:
        data = io.BytesIO(path.read_bytes())
    except OSError as error:
        raise cannot_read(path, error) from error
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = ExcelReader(data, read_only=True, data_only=True)
            reader.read()
        members = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
    except Exception as error:  # a damaged archive fails in many ways
        raise _not_a_workbook(path, error) from error

    def rows(page: Any, notes: list[str]) -> Iterator[Row]:
        page.reset_dimensions()  # some programs write a wrong size
        try:
            if values_only:
                yield from enumerate((list(map(_text, row)) for row in page.iter_rows(values_only=True)), 1)
                return
            with reader.archive.open(members[page.title]) as xml:
                layout = _layout(xml)
            notes += _remarks(layout)
            cells = enumerate((list(map(_shown, row)) for row in page.iter_rows()), 1)
            yield from _filled_down(_with_joined_header(cells, layout.merges, notes), layout.merges, notes)
        except Exception as error:
            raise _not_a_workbook(path, error) from error

    for page in reader.wb.worksheets:
        notes: list[str] = []
        if page.sheet_state == "visible":
            yield Page(page.title, rows(page, notes), notes)
        elif not values_only:
            yield Page(page.title, iter(()), ["nothing was read, since it is hidden"])


def _not_a_workbook(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} cannot be opened as a workbook ({error}). Save it again as xlsx or CSV, unlocked.")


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
    if type(cell.value) not in (int, float) or cell.number_format == "General":
        return _text(cell.value)
    sign = re.search(CURRENCY, cell.number_format.replace("[$", "["))  # as in [$€-407]
    return f"{sign[0] if sign else ''}{_text(cell.value)}"


def _layout(xml: IO[bytes]) -> _Layout:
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
