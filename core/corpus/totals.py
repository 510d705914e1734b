"""Which rows of a table sum up others, and would count twice. A label suggests it, and arithmetic shows it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from disputatio.core.base.plain import counted
from disputatio.core.corpus.dialect import CURRENCY

Cells = Sequence[str | None]

_WORDS = r"(grand |sub[- ]?)?totals?|(gesamt|zwischen)?summe|(ins)?gesamt|totale|totaal|total général|итого|всего"
_TOTAL = re.compile(rf"[\W_]*({_WORDS}|sum|合計|合计|总计|総計|小計)[\W_]*", re.IGNORECASE)
_MEAN = re.compile(r"\W*(average|avg|mean|mittelwert|durchschnitt|moyenne|平均)\W*", re.IGNORECASE)
_MAYBE_TOTAL = re.compile(rf"\W*((all|overall|{_WORDS})\b.{{0,30}}|.{{1,30}}\b({_WORDS})\W*)", re.IGNORECASE)
_ANY_WORD = re.compile(
    "all|tota|sum|gesamt|av[eg]|mean|mittel|durchs|moyen|итого|всего|計|计|平均"
)  # a quick first test
_DECORATION = re.compile(rf"{CURRENCY}|[\s%'’]")
_FIGURE = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d\d?)?", re.ASCII)
_ROUNDING = 0.005


@dataclass
class Totals:
    dropped: list[int] = field(default_factory=list)  # positions among the rows
    notes: list[str] = field(default_factory=list)


def find_totals(rows: Sequence[Cells], *, whole: bool = True, drop_all: bool = False) -> Totals:
    """Unless `whole`, these are only the first and last rows of a long table, and nothing can be added up."""
    table, totals = _Table(rows, whole), Totals()
    groups: dict[tuple[int, str], list[int]] = defaultdict(list)
    for position, (column, label) in table.labels.items():
        groups[column, label.casefold()].append(position)
    dropped, kept = [], []
    for positions in groups.values():  # all the rows of one label, or none: half of a category would mislead most
        is_plain = _TOTAL.fullmatch(table.labels[positions[0]][1]) is not None
        if not is_plain and len(positions) == 1 and not table.begins(positions[0]):
            continue  # as `all good` in a column of remarks
        closes = is_plain and len(positions) == 1 and table.closes(positions[0])
        if closes or (is_plain and drop_all) or all(map(table.adds_up, positions)):
            dropped += positions
        elif is_plain:
            kept += positions
    if dropped:
        totals.dropped = sorted(dropped)
        footer = list(range(table.end + 1, len(rows))) if table.end in dropped else []
        totals.dropped += footer
        below = f", with {counted(len(footer), 'row')} of notes below" if footer else ""
        taken = "was taken for a total" if len(dropped) == 1 else "were taken for totals"
        totals.notes.append(f"{table.named(dropped)} {taken} and left out{below}; --totals keep reads every row")
    elif table.ends_in_bare_sums():
        totals.dropped = [len(rows) - 1]
        totals.notes.append("the last row holds the total of the others, and was left out; --totals keep reads it")
    if kept:
        totals.notes.append(
            f"{table.named(kept)} could not be shown to be a total of other rows, and stayed in; "
            "if so, sums count twice unless you give --totals drop"
        )
    return totals


class _Table:
    def __init__(self, rows: Sequence[Cells], whole: bool) -> None:
        self.rows, self.whole = rows, whole
        self.labels: dict[int, tuple[int, str]] = {}  # position -> column, label
        labels = {cell for cell in {cell for row in rows for cell in row} if cell and _is_label(cell)}
        for position, row in enumerate(rows if labels else ()):
            if found := next(((column, cell) for column, cell in enumerate(row) if cell and cell in labels), None):
                self.labels[position] = found
        self._sums: dict[tuple[str, int, int], dict[tuple[object, ...], list[float]]] = {}

    @cached_property
    def end(self) -> int:
        """The last row that is no footnote."""
        for position in reversed(range(len(self.rows))):
            cells = [cell for cell in self.rows[position] if cell]
            if position in self.labels or len(cells) > 1 or any(_number(cell, ".") is not None for cell in cells):
                return position
        return len(self.rows) - 1

    def named(self, positions: list[int]) -> str:
        labels = list(dict.fromkeys(repr(self.labels[position][1]) for position in sorted(positions)))
        listed = ", ".join(labels[:3]) + (" and others" if len(labels) > 3 else "")
        return f"the row {listed}" if len(positions) == 1 else f"{len(positions):,} rows ({listed})"

    def begins(self, position: int) -> bool:
        return not any(self.rows[position][: self.labels[position][0]])

    def closes(self, position: int) -> bool:
        """A last row that begins with the word, unless its figures are as small as those of any other."""
        row = self.rows[position]
        if position != self.end or not self.begins(position) or len(row) == 1 or not position:
            return False
        for mark in ".," if self.whole else "":
            figures = self._figures(position, mark)
            largest = {column: max(map(abs, self._column(column, mark).values()), default=0) for column in figures}
            if any(abs(value) >= largest[column] for column, value in figures.items()):
                return True
        return not self.whole or not (self._figures(position, ".") or self._figures(position, ","))

    def adds_up(self, position: int) -> bool:
        """A plain total must be the sum in some column. Under a vaguer label, it must be in half of them."""
        label = self.labels[position][1]
        for mark in ".," if self.whole else "":
            figures = self._figures(position, mark)
            fitting = sum(
                any(_is_summary(value, parts, label) for parts in self._parts(position, column, mark))
                for column, value in figures.items()
            )
            if fitting and (_TOTAL.fullmatch(label) or 2 * fitting >= len(figures)):
                return True
        return False

    def ends_in_bare_sums(self) -> bool:
        """A last row with no label where all others have one, and only their exact sums."""
        if not self.whole or len(self.rows) < 3:
            return False
        *above, last = self.rows
        if not any(not cell and all(row[column] for row in above) for column, cell in enumerate(last)):
            return False
        for mark in ".,":
            figures = self._figures(len(above), mark)
            if (
                len(figures) == sum(map(bool, last))
                and len(figures) * len(above) > 2
                and all(
                    abs(sum(self._column(column, mark).values()) - 2 * value) <= 1e-9 * abs(value)
                    for column, value in figures.items()
                )
            ):
                return True
        return False

    def _figures(self, position: int, mark: str) -> dict[int, float]:
        return {column: value for column, cell in enumerate(self.rows[position]) if (value := _number(cell, mark))}

    def _column(self, column: int, mark: str) -> dict[int, float]:
        """The numbers in the rows that have no label."""
        numbers = ((at, _number(row[column], mark)) for at, row in enumerate(self.rows) if at not in self.labels)
        return {position: value for position, value in numbers if value is not None}

    def _parts(self, position: int, column: int, mark: str) -> Iterator[list[float]]:
        """What a row might sum up: the block above, the block below, all rows, or those alike in all else."""
        for side in (range(position - 1, -1, -1), range(position + 1, len(self.rows))):
            block = takewhile(lambda at: at not in self.labels, side)
            yield [value for at in block if (value := _number(self.rows[at][column], mark)) is not None]
        label = self.labels[position][0]

        def rest(at: int) -> tuple[object, ...]:
            return (True, *(cell for other, cell in enumerate(self.rows[at]) if other not in (column, label)))

        if (key := (mark, column, label)) not in self._sums:
            numbers = self._column(column, mark)
            self._sums[key] = {(): list(numbers.values())}
            for at, value in numbers.items():
                self._sums[key].setdefault(rest(at), []).append(value)
        yield self._sums[key].get(rest(position), [])
        yield self._sums[key][()]


def _is_label(cell: str) -> bool:
    return bool(_ANY_WORD.search(cell.lower())) and any(form.fullmatch(cell) for form in (_TOTAL, _MEAN, _MAYBE_TOTAL))


def _is_summary(value: float, parts: list[float], label: str) -> bool:
    if sum(map(bool, parts)) < (1 if _TOTAL.fullmatch(label) else 2):
        return False
    expected = sum(parts) / len(parts) if _MEAN.fullmatch(label) else sum(parts)
    return abs(value - expected) <= _ROUNDING * abs(value)


def _number(cell: str | None, mark: str) -> float | None:
    text = _DECORATION.sub("", cell or "").replace("−", "-")
    if not _FIGURE.fullmatch(text):
        return None
    try:
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    except ValueError:
        return None
