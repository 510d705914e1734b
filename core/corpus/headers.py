"""Which of a sheet's rows names the columns, and which are titles, notes or units."""

import re
import statistics
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest

Row = tuple[int, list[str]]  # the number that a spreadsheet shows beside it, and its cells

MAX_TITLE_ROWS = 100
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")
_UNIT = re.compile(r"[^\d]{1,12}|[\[(]?[^\W\d][^\d ]{0,8}[23][\])]?")
_VALUE = re.compile(r"[-+$€£(]?\d[-\d.,/:%) ]*")
_FIGURE = re.compile(r"\s*[-+$€£(]?[.,]?\d([-+\d.,:%) ]|[eE][-+]?\d)*")
_DATE = re.compile(r"\s*\d+([-/.])\d+\1\d+([T ].*)?")
_NOTHING = re.compile(r"\s*(|[-*:.?]+|NA|N/A|NAN|NULL|NONE)\s*", re.IGNORECASE)
_NOTE = re.compile(r"\s*([#*†©]+\s*\w|(sources?|notes?|quelle)\s*:)", re.IGNORECASE)


def header_index(rows: list[Row]) -> int:
    """Among rows that are not blank, the first that is not a title or a note."""
    cells = [cells for _, cells in rows]
    return after_title_block(rows) or _after_prose(cells) or _first_full(cells)


def after_title_block(rows: list[Row]) -> int:
    """The surest sign: narrower rows, a blank one, and then names above a table. Zero without it."""
    widest_above = 1
    for index, ((above, title), (number, cells)) in enumerate(pairwise(rows[:MAX_TITLE_ROWS]), 1):
        widest_above = max(widest_above, 1 if _is_label(title) else filled(title))
        below = rows[index + 1][1] if index + 1 < len(rows) else []
        if number > above + 1 and filled(cells) > widest_above and len(below) > 1 and are_names(cells):
            return index if _first_full([cells for _, cells in rows[index:]]) == 0 else 0
    return 0


def is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether what stands where a header should is like the rows below it."""
    if _numbers_the_columns(cells) and not (below and _numbers_the_columns(below[0])):
        return False
    kinds = _kinds(below, len(cells))
    if typed := [_kind(cell) == kind for cell, kind in zip(cells, kinds, strict=True) if kind != "text" and _has(cell)]:
        return all(typed)
    others = [row for row in below if row[: len(cells)] != cells]
    recurs = (any([cell] == row[at : at + 1] for row in others) for at, cell in enumerate(cells))
    return "text" not in map(_kind, cells) or (len(cells) > 1 and all(recurs))


def _numbers_the_columns(cells: list[str]) -> bool:
    """As in `country, 2019, 2020`, in `dose, 10, 20, 30`, or in the `0, 1, 2` that pandas writes."""
    numbers = [cell.strip() for cell in cells if _kind(cell) != "text"]
    if not numbers or not all(re.fullmatch(r"\d{1,9}", number) for number in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    if all(map(is_year, numbers)):
        return True
    if numbers[0] == "0" and steps == {1}:
        return True
    return 2 < len(numbers) < len(cells) and len(steps) == 1 and min(steps) > 0


def notes_below(body: list[list[str]], last: list[Row], above: int) -> int:
    """How many of a table's last rows are notes. `body` has its first rows, and `above` numbers the one before `last`.

    They all pass `may_be_note`, but so does a row whose values are missing. Something else must give them away."""
    width = max(map(len, body))
    kinds = _kinds(body, width)
    keys = [row[0] for row in body if not may_be_note(row, width)]
    if not keys or set(kinds) == {"text"}:
        return 0
    words = max(len(key.split()) for key in keys)

    def is_note(cell: str) -> bool:
        return _has(cell) and (kinds[0] != "text" or bool(_NOTE.match(cell)) or len(cell.split()) > words + 2)

    def is_misplaced(cells: list[str]) -> bool:
        misplaced = any(_has(cell) and kind != "text" for cell, kind in zip(cells, kinds, strict=False))
        return misplaced and not cells[0].strip() and all(map(str.strip, keys))

    for at, ((before, _), (number, cells)) in enumerate(pairwise([(above, []), *last])):
        if number > before + 1 or is_note(cells[0]):
            return len(last) - at
        if is_misplaced(cells):  # prose that is spread over the cells, from wherever it began
            return len(last) - at + len(list(takewhile(lambda row: filled(row[1]) == 1, reversed(last[:at]))))
    return 0


def may_be_note(cells: Sequence[str], width: int) -> bool:
    """A row that is half empty at least, and holds no figure."""
    return 2 * filled(cells) <= width and all(_kind(cell) == "text" for cell in cells)


def has_values(rows: list[list[str]]) -> bool:
    """Whether some column holds numbers or dates."""
    return any(kind != "text" for kind in _kinds(rows, max(map(len, rows), default=0)))


def _has(cell: str) -> bool:
    return not _NOTHING.fullmatch(cell)


def _kind(cell: str) -> str:
    return "date" if _DATE.fullmatch(cell) else "number" if _FIGURE.fullmatch(cell) else "text"


def _kinds(rows: list[list[str]], width: int) -> list[str]:
    """What most of each column's values are."""
    columns = ([_kind(row[at]) for row in rows if at < len(row) and _has(row[at])] for at in range(width))
    return [max(("text", "number", "date"), key=kinds.count) for kinds in columns]


def starts_with_units(rows: list[list[str]]) -> bool:
    """Signs or short words above columns of numbers, and nothing above the others."""
    units = 0
    for first, *rest in zip_longest(*rows, fillvalue=""):
        if _has(first):
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in rest)
            if not _UNIT.fullmatch(first.strip()) or numbers < 2 or 2 * numbers <= filled(rest):
                return False
            units += 1
    return units > 0 and len(rows[0]) > 1


def _after_prose(rows: list[list[str]]) -> int:
    """A full row of names over figures, if all above it is sentences, comments or rows with gaps. Zero without it."""
    width = statistics.mode(reversed([span(cells) for cells in rows if not _is_prose(cells)] or [0]))
    for index, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        names = {cell for cell in cells if _has(cell)}
        if _is_prose(cells) or (filled(cells[1:]) < width - 1 and all(_kind(cell) == "text" for cell in cells)):
            continue
        if len(names) == width and are_names(cells) and has_values(rows[index + 1 : index + 6]):
            is_under_names = index and filled(rows[index - 1]) == width and not rows[index - 1][0].startswith("#")
            are_units = is_under_names and not any(re.fullmatch(r"\w{4,}", name) for name in names)
            return 0 if are_units or is_data(cells, rows[index + 1 :]) else index
        if 2 * filled(cells) > width:
            break
    return 0


def _is_prose(cells: list[str]) -> bool:
    is_worded = any(len(cell.split()) > 4 for cell in cells) and all(_kind(cell) == "text" for cell in cells[1:])
    return is_worded or bool(re.match(r"#+(\s|$)", cells[0]))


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


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def span(cells: list[str]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if cell.strip()), default=0)
