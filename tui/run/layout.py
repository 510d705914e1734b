"""Where each part of the run screen goes. It is arithmetic alone, so every size can be tested without a screen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textual.geometry import Region

LEDGER, BOARDS, QUESTION = "ledger", "boards", "question"
SUBJECT, FILES, AGAINST, ANSWER = "subject", "files", "against", "answer"  # the last two: each side on one entry

_PANE_WIDTH = 36  # the least at which prose reads well
_ROOMY_PANE_WIDTH = 50
_PANE_HEIGHT = 6
_FRAME = 2
_BOTH_WIDTH = 130  # from here on the boards stand beside the ledger
_SIDE_WIDTH = 110  # and the ledger beside the subject
_TRANSCRIPT_SIZE = (140, 30)  # and the transcript too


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
    subject: bool = False  # it is shown, and not the whole transcript
    critic_first: bool = False
    files_height: int = 0
    has_entry: bool = False
    speaking: Collection[str] = ()
    is_ruling: bool = False  # the question is the lead's reply, so it takes the lead's place


def arrange(width: int, height: int, needs: Needs) -> dict[str, Region]:
    """By seat or part. A part with no room is left out, but never the one that has the focus."""
    whole = Region(0, 0, width, height)
    question = (
        0 if needs.subject and needs.is_ruling else min(needs.question_height, max(height * 3 // 5, min(height, 8)))
    )
    if needs.focused == QUESTION and (needs.zoomed or height - question < 3):
        return {QUESTION: whole}
    if height - question < 3:
        question = 0
    upper, foot = whole.split_horizontal(height - question)
    places = {QUESTION: foot} if question else {}
    if needs.zoomed:
        return places | {needs.focused: upper}
    if needs.subject:
        return places | _around_subject(upper, needs)
    beside = needs.has_boards and width >= _BOTH_WIDTH
    wanted = height if beside or needs.lower == BOARDS else needs.ledger_height
    is_read = needs.focused == BOARDS and upper.height >= 2 * _PANE_HEIGHT
    lower = min(wanted, upper.height * (3 if is_read else 2) // 5)
    if upper.height < _PANE_HEIGHT + _FRAME + 2:
        lower = upper.height if needs.focused in (LEDGER, BOARDS) else 0
    top, bottom = upper.split_horizontal(upper.height - lower)
    if top.height:
        mirror = needs.critic_first
        places |= {seat: r._replace(x=width - r.right) if mirror else r for seat, r in _panes(top, needs).items()}
    if lower and beside:
        places[LEDGER], places[BOARDS] = bottom.split_vertical(width * 3 // 5)
    elif lower:
        places[needs.lower] = bottom
    return places


def _around_subject(area: Region, needs: Needs) -> dict[str, Region]:
    """The part that has the focus grows where room is short."""
    focused, (lead, *critics) = needs.focused, needs.seats
    main = BOARDS if focused == BOARDS else SUBJECT
    if area.height < 10 or area.width < _PANE_WIDTH:
        return {main if focused == QUESTION and not needs.is_ruling else focused: area}
    places: dict[str, Region] = {}
    has_transcript = area.width >= _TRANSCRIPT_SIZE[0] and area.height >= _TRANSCRIPT_SIZE[1]
    if has_transcript:
        side, area = area.split_vertical(min(area.width // 3, 60))
        wanted = 3 * needs.ledger_height + min(needs.files_height, side.height // 5)  # a row takes up to three lines
        lists, talk = side.split_horizontal(min(wanted, side.height * (2 if focused in needs.seats else 3) // 5))
        places = _lists(lists, needs) | _stacked(talk, [*critics, lead], needs.open_seat)
    is_read = needs.is_ruling or (focused in (AGAINST, ANSWER, QUESTION, *needs.seats) and focused not in places)
    usual = area.height * 2 // 5 if area.height > 24 else (area.height + 1) // 3
    below = max(usual, min(area.height // 2, 14) if is_read else 0)
    if needs.has_entry or needs.is_ruling or not has_transcript:
        area, bottom = area.split_horizontal(area.height - below)
        left, right = bottom.split_vertical(bottom.width * (4 if needs.is_ruling else 5) // 10)

        def streams(seats: Sequence[str], own: str) -> bool:
            wanted = focused in seats or not needs.has_entry or any(seat in needs.speaking for seat in seats)
            return wanted and focused != own and not has_transcript

        places |= _stacked(left, critics, needs.open_seat) if streams(critics, AGAINST) else {AGAINST: left}
        is_question = needs.is_ruling and (focused not in (ANSWER, lead) or focused in places)
        places[QUESTION if is_question else lead if streams([lead], ANSWER) else ANSWER] = right
    if not has_transcript and area.width >= _SIDE_WIDTH:
        side, area = area.split_vertical(area.width // 3)
        places |= _lists(side, needs)
    elif not has_transcript:
        wanted = needs.files_height if focused == FILES else needs.ledger_height
        is_short = area.height < 18 and focused not in (LEDGER, FILES)
        top, area = area.split_horizontal(3 if is_short else max(min(wanted, area.height * 3 // 7), 3))
        places[FILES if focused == FILES else LEDGER] = top
    return places | {main: area}


def _lists(area: Region, needs: Needs) -> dict[str, Region]:
    files = min(needs.files_height, max(area.height // (2 if needs.focused == FILES else 3), 3))
    return dict(zip((LEDGER, FILES), area.split_horizontal(-files), strict=True)) if files else {LEDGER: area}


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
