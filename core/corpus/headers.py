"""Which of a sheet's first rows names the columns, and which are titles, notes or units."""

import re
import statistics
from itertools import pairwise, zip_longest

Row = tuple[int, list[str]]  # the number that a spreadsheet shows beside it, and its cells

MAX_TITLE_ROWS = 30
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")
_UNIT = re.compile(r"[^\d]{1,12}|[\[(]?[^\W\d][^\d ]{0,8}[23][\])]?")
_VALUE = re.compile(r"[-+$€£(]?\d[-\d.,/:%) ]*")


def header_index(rows: list[Row]) -> int:
    """Among rows that are not blank, the first that is not a title or a note."""
    return after_title_block(rows) or _first_full([cells for _, cells in rows])


def after_title_block(rows: list[Row]) -> int:
    """The surest sign: narrower rows, a blank one, and then names above a table. Zero without it."""
    widest_above = 1
    for index, ((above, title), (number, cells)) in enumerate(pairwise(rows[:MAX_TITLE_ROWS]), 1):
        widest_above = max(widest_above, 1 if _is_label(title) else filled(title))
        below = rows[index + 1][1] if index + 1 < len(rows) else []
        if number > above + 1 and filled(cells) > widest_above and len(below) > 1 and are_names(cells):
            return index if _first_full([cells for _, cells in rows[index:]]) == 0 else 0
    return 0


def is_data(cells: list[str]) -> bool:
    """Whether what stands where a header should is already numbers."""
    return all(map(_NUMBER.fullmatch, cells)) and not all(map(is_year, cells))


def starts_with_units(rows: list[list[str]]) -> bool:
    """Signs or short words above columns of numbers, and nothing above the others."""
    units = 0
    for first, *rest in zip_longest(*rows, fillvalue=""):
        if first.strip() not in ("", "-") and first.strip().upper() not in ("NA", "N/A", "NAN", "NULL", "NONE", "?"):
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in rest)
            if not _UNIT.fullmatch(first.strip()) or numbers < 2 or 2 * numbers <= filled(rest):
                return False
            units += 1
    return units > 0 and len(rows[0]) > 1


def _first_full(rows: list[list[str]]) -> int:
    """Titles and notes hold fewer cells than the table below them."""
    fullest = max(map(filled, rows))
    usual = statistics.median_high(map(filled, rows))
    for index, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        count, below = filled(cells), rows[index + 1 : index + 5]
        if _is_label(cells) and _has_header(below, fullest):
            continue
        if count == fullest or (len(cells) == 2 == fullest and not cells[0].strip()):
            return index
        if count == 1 and usual == 1 and not _has_header(below, fullest):
            return index
        is_note = _is_label(cells) or cells[0].startswith("#") or any(map(_has_figure, cells))
        if count > 1 and 2 * count > usual and not (is_note and count < usual):
            return index
    return 0


def _has_header(rows: list[list[str]], width: int) -> bool:
    """Whether a full row of names stands above a row of several cells."""
    return any(filled(cells) == width and len(below) > 1 and are_names(cells) for cells, below in pairwise(rows))


def are_names(cells: list[str]) -> bool:
    """A row of names is short of figures and of sentences."""
    return not _is_label(cells) and all(
        is_year(cell) or not (_VALUE.fullmatch(cell.strip()) or len(cell.split()) > 4) for cell in cells
    )


def _is_label(cells: list[str]) -> bool:
    """As in `Exported:, 1 May`."""
    return cells[0].strip().endswith(":") and not any(cell.strip().endswith(":") for cell in cells[1:])


def _has_figure(cell: str) -> bool:
    return re.search(r"\b\d", cell) is not None and not is_year(cell)


def is_year(cell: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", cell.strip()) is not None


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def span(cells: list[str]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if cell.strip()), default=0)
