"""Letters with places on a page, put together into lines, headings and tables."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from disputatio.core.workspace.formats.markup import Run, marked, table

_MOST_RULES = 3_000  # more are a drawing
_TALLEST_CELL = 300  # in points; a taller box frames the page
_BULLET = re.compile(r"[^\w#%]|\(?(\w{1,2}|[ivx]+)[.)]|\d+(\.\d+)+\.")
_NUMBER = re.compile(r"\W*\d[\d.,]*\W*")


class Letter(NamedTuple):
    """Or a word whose letters all look alike."""

    text: str
    left: float
    right: float
    base: float  # the height of its baseline, counted from the bottom
    size: float
    hidden: bool = False


class Rule(NamedTuple):
    """A straight line that is drawn on the page, or the box of a form's field."""

    left: float
    right: float
    bottom: float
    top: float

    @staticmethod
    def between(one: complex, other: complex) -> "Rule":
        (left, right), (bottom, top) = sorted((one.real, other.real)), sorted((one.imag, other.imag))
        return Rule(left, right, bottom, top)


class Cell(NamedTuple):
    text: str
    left: float
    right: float
    roof: int | None = None  # the height of the rule above it, if rules enclose it


@dataclass
class Line:
    base: float
    size: int
    cells: list[Cell]  # what wide gaps or rules set apart

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def is_row(self) -> bool:
        is_item = len(self.cells) == 2 and _BULLET.fullmatch(self.cells[0].text)
        return self.cells[0].roof is not None or (len(self.cells) > 1 and not is_item)


def lines_of(
    letters: list[Letter], rules: list[Rule], strikes: list[Rule], fields: list[tuple[str, Rule]]
) -> list[Line]:
    """In the order in which they were written, which is how a page of two columns is read."""
    rules = rules if len(rules) <= _MOST_RULES else []
    flat = [rule for rule in rules if rule.right - rule.left > 2]
    upright = [rule for rule in rules if rule.top - rule.bottom > 4]
    lines: list[Line] = []
    narrow: list[Line] = []
    runs = list(_runs(_in_place(letters)))
    widths = "".join("n" if run[-1].right - run[0].left < 10 * run[0].size else "w" for run in runs)
    for at, run in enumerate(runs):
        size, base = Counter(round(letter.size) for letter in run).most_common(1)[0][0], _base(run)[0]
        walls = sorted(rule.left for rule in upright if rule.bottom < base + 0.3 * size < rule.top)
        # A strike ends with the words; a longer line belongs to a table or a chart.
        start, end = run[0].left - size / 2, run[-1].right + size / 2
        near = [rule for rule in strikes if abs(rule.top - base) < size and start < rule.left and rule.right < end]
        cells = [_cell(piece, near, walls, flat) for piece in _pieces(run, walls)]
        # A row goes on beside an earlier line after a cell of several lines, or if a table is written by columns.
        in_column = cells[0].roof is not None or "nnn" in widths[max(at - 2, 0) : at + 3]
        earlier = lines[-8:] + (narrow if in_column else [])
        beside = (line for line in earlier if abs(line.base - base) < 2 and line.cells[-1].right <= cells[0].left)
        if line := next(beside, None):
            line.cells += cells
        else:
            lines.append(Line(base, size, cells))
            narrow += lines[-1:] if in_column else []
    for text, box in sorted(fields, key=lambda field: (-field[1].top, field[1].left)):
        cell = Cell(text, box.left, box.right)
        level = [line for line in lines if box.bottom - 4 <= line.base <= box.top - 2]
        if line := min(level, key=lambda line: abs(line.cells[0].left - box.left), default=None):
            line.cells = _joined(sorted([*line.cells, cell], key=lambda cell: cell.left + cell.right), line.size)
        else:
            above = [at for at, line in enumerate(lines, 1) if line.base > box.bottom]
            lines.insert(min(above, key=lambda at: lines[at - 1].base, default=0), Line(box.bottom, 0, [cell]))
    return lines


def _joined(cells: list[Cell], size: int) -> list[Cell]:
    """A field belongs with the words that are close to it."""
    joined = cells[:1]
    for cell in cells[1:]:
        last = joined[-1]
        if cell.left - last.right > 1.2 * size or (cell.roof is not None and last.roof is not None):
            joined.append(cell)
        else:
            roof = cell.roof if last.roof is None else last.roof
            joined[-1] = Cell(f"{last.text} {cell.text}", min(last.left, cell.left), max(last.right, cell.right), roof)
    return joined


def _in_place(letters: list[Letter]) -> Iterator[Letter]:
    """A sign that its line's font lacks, such as ≤, may be written before or after the line, into a gap left for it."""
    lines: list[list[Letter]] = []
    for letter in letters:
        if not lines or abs(letter.base - lines[-1][0].base) > 0.7 * letter.size:
            lines.append([])
        lines[-1].append(letter)
    for line in lines:
        words = [letter for letter in line if letter.text != " "]
        is_disordered = any(
            one.base == later.base and later.right - 1 <= one.left and not (one.text + later.text).isascii()
            for one, later in pairwise(words)
        )
        if is_disordered and not any(unicodedata.bidirectional(word.text[0]) in ("R", "AL") for word in words):
            yield from sorted(words, key=lambda word: word.left)  # with no spaces, since each gap had passed for one
        else:
            yield from line


def _runs(letters: Iterable[Letter]) -> Iterator[list[Letter]]:
    run: list[Letter] = []
    anchor = None
    for letter in letters:
        size = max(letter.size, anchor.size if anchor else 0)
        if anchor and (abs(letter.base - anchor.base) > 0.7 * size or letter.right < run[-1].left - 4 * size):
            yield run
            run, anchor = [], None
        if run or letter.text != " ":
            run.append(letter)
            anchor = letter if anchor is None or letter.size > anchor.size else anchor
    if run:
        yield run


def _pieces(run: list[Letter], walls: list[float]) -> Iterator[list[Letter]]:
    """Each gap between words becomes one space."""
    piece: list[Letter] = []
    is_spaced = False
    for letter in run:
        if letter.text == " ":
            is_spaced = True
            continue
        if piece:
            last = piece[-1]
            gap, size = letter.left - last.right, max(letter.size, last.size)
            if gap > 1.2 * size or (gap > 1 and any(last.right - 1 < wall < letter.left + 1 for wall in walls)):
                yield piece
                piece = []
            elif is_spaced or gap > 0.2 * size:
                piece.append(last._replace(text=" ", left=last.right, right=letter.left))
        piece.append(letter)
        is_spaced = False
    if piece:
        yield piece


def _base(letters: list[Letter]) -> tuple[float, float]:
    """The baseline of the largest letters, and their size."""
    size = max(letter.size for letter in letters)
    return Counter(letter.base for letter in letters if letter.size >= 0.9 * size).most_common(1)[0][0], size


def _cell(letters: list[Letter], near: list[Rule], walls: list[float], flat: list[Rule]) -> Cell:
    base, size = _base(letters)

    def run(letter: Letter) -> Run:
        rise, slack = (letter.base - base) / (size or 1), (letter.right - letter.left) / 8
        script = "^" if rise > 0.15 else "_" if rise < -0.07 and letter.size < 0.9 * size else ""
        is_struck = bool(near) and any(
            rule.left < letter.left + slack
            and letter.right - slack < rule.right
            and 0.12 * letter.size < rule.top - letter.base < 0.5 * letter.size
            for rule in near
        )
        return Run(letter.text, script, is_struck, letter.hidden)

    text = marked(map(run, letters)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = letters[0].left, letters[-1].right
    before, after = [wall for wall in walls if wall < left + 1], [wall for wall in walls if wall > right - 1]
    if before and after and walls[-1] - walls[0] > after[0] - before[-1] + 8:  # it has a neighbour
        heights = [rule.top for rule in flat if rule.left < (left + right) / 2 < rule.right]
        roof = min((height for height in heights if height > base + 0.6 * size), default=None)
        if roof is not None and any(0 < base - height < _TALLEST_CELL - (roof - base) for height in heights):
            return Cell(text, before[-1] + 1, after[0] - 1, round(roof / 3))
    return Cell(text, left, right)


def page_text(lines: list[Line], heading_sizes: list[int]) -> Iterator[str]:
    at = 0
    while at < len(lines):
        rows = _table_at(lines, at)
        if len(rows) > 1:
            yield table(_grid(rows))
        else:
            size = lines[at].size
            yield ("#" * min(heading_sizes.index(size) + 1, 6) + " " if size in heading_sizes else "") + lines[at].text
        at += max(len(rows), 1)


def _table_at(lines: list[Line], start: int) -> list[Line]:
    """A line of one cell is a row too, if it keeps within a column and another row follows, or it is indented."""
    end = start
    for at in range(start, len(lines)):
        line, first = lines[at], lines[start]
        if (line.cells[0].roof is None) != (first.cells[0].roof is None):
            break
        if (
            at > start
            and line.cells[0].roof is None
            and not -8 < (lines[at - 1].base - line.base) / max(line.size, 8) < 3
        ):
            break
        cell, spans = line.cells[0], lines[max(end - 1, start)].cells
        if line.is_row:
            end = at + 1
        elif at == start or sum(cell.left < one.right and one.left < cell.right for one in spans) > 1:
            break
        elif cell.left > first.cells[0].right:
            end = at + 1
    return lines[start:end]


def _grid(lines: list[Line]) -> list[list[str]]:
    """A column is where cells overlap, so an empty cell keeps its place."""
    spans: list[tuple[float, float]] = []
    for _, left, right, _ in sorted((cell for line in lines for cell in line.cells), key=lambda c: c.right - c.left):
        met = [span for span in spans if left < span[1] and span[0] < right]
        if len(met) < 2:  # or else it spans several
            spans = [span for span in spans if span not in met]
            spans.append((min(left, met[0][0]), max(right, met[0][1])) if met else (left, right))
    spans.sort()
    rows = []
    for roof, band in groupby(sorted(lines, key=lambda line: -line.base), lambda line: line.cells[0].roof):
        own = []
        for line in band:
            own.append(row := [""] * len(spans))
            for cell in line.cells:
                at = next((at for at, span in enumerate(spans) if cell.left < span[1]), -1)
                row[at] = f"{row[at]} {cell.text}".strip()
        columns = [list(filter(None, column)) for column in zip(*own, strict=True)]
        has_figures = any(sum(bool(_NUMBER.fullmatch(text)) for text in column) > 1 for column in columns)
        is_even = all(len(column) == len(own) for column in columns) and len(own) > 2
        rows += own if roof is None or has_figures or is_even else [[" ".join(column) for column in columns]]
    at = 0
    while lines[0].cells[0].roof is None and at + 1 < len(rows[0]):
        # A name may be set to the left of numbers that are set to the right, or the reverse.
        kinds = {(bool(rows[0][one]), any(row[one] for row in rows[1:])) for one in (at, at + 1)}
        if kinds == {(True, False), (False, True)} and (at or rows[0][0]):
            rows = [[*row[:at], row[at] + row[at + 1], *row[at + 2 :]] for row in rows]
        at += 1
    return rows
