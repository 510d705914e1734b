"""Where each part of the run screen goes. It is arithmetic alone, so every size can be tested without a screen."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.geometry import Region

LEDGER, BOARDS, QUESTION = "ledger", "boards", "question"

_PANE_WIDTH = 36  # the least at which prose reads well
_ROOMY_PANE_WIDTH = 50
_PANE_HEIGHT = 6
_FRAME = 2
_BOTH_WIDTH = 130  # from here on the boards stand beside the ledger


@dataclass(frozen=True)
class Needs:
    seats: Sequence[str]  # the lead first
    open_seat: str  # the pane that stays open where the others must fold
    lower: str  # the ledger or the boards, where only one fits
    has_boards: bool
    ledger_height: int
    question_height: int  # 0 for no question
    focused: str
    zoomed: bool = False


def arrange(width: int, height: int, needs: Needs) -> dict[str, Region]:
    """By seat or part. A part with no room is left out, but never the one that has the focus."""
    whole = Region(0, 0, width, height)
    question = min(needs.question_height, max(height * 3 // 5, min(height, 8)))
    if needs.focused == QUESTION and (needs.zoomed or height - question < 3):
        return {QUESTION: whole}
    if height - question < 3:
        question = 0
    upper, foot = whole.split_horizontal(height - question)
    places = {QUESTION: foot} if question else {}
    if needs.zoomed:
        return places | {needs.focused: upper}
    beside = needs.has_boards and width >= _BOTH_WIDTH
    wanted = height if beside or needs.lower == BOARDS else needs.ledger_height
    is_read = needs.focused == BOARDS and upper.height >= 2 * _PANE_HEIGHT
    lower = min(wanted, upper.height * (3 if is_read else 2) // 5)
    if upper.height < _PANE_HEIGHT + _FRAME + 2:
        lower = upper.height if needs.focused in (LEDGER, BOARDS) else 0
    top, bottom = upper.split_horizontal(upper.height - lower)
    if top.height:
        places |= _panes(top, needs)
    if lower and beside:
        places[LEDGER], places[BOARDS] = bottom.split_vertical(width * 3 // 5)
    elif lower:
        places[needs.lower] = bottom
    return places


def _shares(total: int, count: int) -> list[tuple[int, int]]:
    """The start and the length of each."""
    return [(total * n // count, total * (n + 1) // count - total * n // count) for n in range(count)]


def _panes(area: Region, needs: Needs) -> dict[str, Region]:
    seats = needs.seats
    if area.width < 2 * _PANE_WIDTH:
        return _stacked(area, seats, needs.open_seat)
    columns = [[seat] for seat in seats]
    if area.width < len(seats) * _ROOMY_PANE_WIDTH:
        count = max(area.width // _ROOMY_PANE_WIDTH - 1, 1)
        columns = [[seats[0]], *(list(seats[1 + at : 1 + at + size]) for at, size in _shares(len(seats) - 1, count))]
    places: dict[str, Region] = {}
    for column, (x, width) in zip(columns, _shares(area.width, len(columns)), strict=True):
        places |= _stacked(Region(x, area.y, width, area.height), column, needs.open_seat)
    return places


def _stacked(area: Region, seats: Sequence[str], open_seat: str) -> dict[str, Region]:
    """Where they do not all fit, one is open and the others fold to their titles."""
    open_seat = open_seat if open_seat in seats else seats[0]
    if area.height >= len(seats) * _PANE_HEIGHT:
        heights = [size for _, size in _shares(area.height, len(seats))]
    elif area.height - len(seats) >= _FRAME:
        heights = [area.height - len(seats) + 1 if seat == open_seat else 1 for seat in seats]
    else:
        return {open_seat: area}
    return {seat: Region(area.x, area.y + sum(heights[:n]), area.width, heights[n]) for n, seat in enumerate(seats)}
