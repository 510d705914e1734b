"""The lines that a finding is about, kept so that a report can show them and a later review can find them again."""

from functools import lru_cache

from disputatio.core.base.text import lines_of
from disputatio.core.review.objection import Excerpt, Place
from disputatio.core.workspace.quotes import Evidence
from disputatio.core.workspace.secrets import masked

_AROUND = 2
_MOST_SHOWN = 12
_WIDEST = 2_000


@lru_cache(maxsize=16)
def _lines(text: str) -> list[str]:
    return [line.rstrip()[:_WIDEST] for line in lines_of(masked(text))]


def place_in(text: str | None, found: Evidence) -> Place:
    place = Place(quote_verified=found.verified, **found.model_dump(exclude={"verified"}))
    if not (text and found.line):
        return place
    lines, first, last = _lines(text), found.line, found.end_line or found.line
    top = max(first - _AROUND, 1)
    quoted, around = lines[first - 1 : last], lines[top - 1 : last + _AROUND][:_MOST_SHOWN]
    return place.model_copy(
        update={
            "quoted_lines": "\n".join(quoted) if any(quoted) else None,
            "excerpt": Excerpt(line=top, text="\n".join(around)),
        }
    )


def found_again(text: str | None, place: Place) -> Place | None:
    """The same whole lines in today's text, nearest to where they were. None if they are not there any more."""
    if not (text and place.quoted_lines):
        return None
    lines, wanted = _lines(text), place.quoted_lines.split("\n")
    starts = [at + 1 for at, line in enumerate(lines) if line == wanted[0] and lines[at : at + len(wanted)] == wanted]
    if not starts:
        return None
    first = min(starts, key=lambda start: abs(start - (place.line or 0)))
    last = first + len(wanted) - 1
    return place_in(text, Evidence(verified=True, side=place.side, path=place.path, line=first, end_line=last))
