"""Whether quoted words and cited lines exist, and where. That they do says nothing of whether the argument is right."""

import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate

from pydantic import BaseModel, ConfigDict

from disputatio.core.base.text import QUOTATION_MARKS, lines_of
from disputatio.core.workspace.change_set import FileChange, Side
from disputatio.core.workspace.secrets import holds_mask, masked
from disputatio.core.workspace.snapshots import Sides

NEARBY_LINES = 2

_PLAIN = str.maketrans(dict.fromkeys(QUOTATION_MARKS, "'") | dict.fromkeys("\u00ad\u200b\ufeff␍"))
_CITATION = re.compile(
    r"(?P<path>.*?)(?:^|:\s*|#)(?:L|lines? )?(?P<first>\d{1,9})(?::\d+)?(?:\s*[-–]\s*L?(?P<last>\d{1,9}))?", re.I
)
_AT_BASE = re.compile(r"^base:\s*(?=.*\D)|\s*(\((base|old|removed)\)|@base|,? (at|in|on) (the )?base)$", re.I)
_SIDES: tuple[Side, ...] = ("head", "base")

Lines = tuple[int, int]  # the first and the last
Read = Callable[[str], str | None]


class Evidence(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    verified: bool | None = None  # None when there was nothing to check
    side: Side = "head"
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def plain(text: str) -> str:
    """What is left when case, spacing and the style of quotation marks are ignored."""
    return "".join(unicodedata.normalize("NFC", text.casefold()).translate(_PLAIN).split())


def quoted_words(quote: str) -> str:
    """The plain form of a quote, less any marks put around it."""
    return plain(quote).strip("'")


def quote_occurs(quote: str, text: str) -> bool:
    words = quoted_words(quote)
    return bool(words) and words in plain(_as_seen(quote, text))


def find_evidence(
    quote: str | None, citation: str | None, subjects: Mapping[str, str], read: Read | None = None
) -> Evidence:
    """`subjects` maps paths to texts as the author saw them."""
    quote = (quote or "").strip()
    path, cited = cited_lines(citation)
    if path is None:
        found = (_found(name, lines) for name, text in subjects.items() if (lines := _place(quote, text, None)))
        return next(found, Evidence(verified=False)) if quote else Evidence()
    if (source := _cited_text(path, subjects, read)) is None:
        return Evidence(verified=False)
    if not quote and not cited:  # a file and no line: only a quote can be checked
        return Evidence()
    lines = _place(quote, source[1], cited)
    return _found(source[0], lines) if lines else Evidence(verified=False)


def find_in_change(
    quote: str | None, citation: str | None, sides: Sides, others: Mapping[str, str] | None = None
) -> Evidence:
    """At the head, or else at the base. `others` are further texts that the author saw, by their paths."""
    quote, others = (quote or "").strip(), others or {}
    citation, at_base = _AT_BASE.subn("", (citation or "").strip().strip("`"))
    path, cited = cited_lines(citation)
    order = _SIDES[::-1] if at_base else _SIDES
    if path is None:
        return _in_hunks(quote, sides.change.to_show, None, order) or find_evidence(quote, None, others)
    path = _known_path(_tidy(path), sides, others)
    file = sides.change.file(path)
    if quote and file and (found := _in_hunks(quote, [file], cited, order)):
        return found
    texts = {side: text for side in order if (text := sides[side].read(sides.path_on(side, path))) is not None}
    if not quote and not cited and (texts or file):
        return Evidence()
    for side, text in texts.items():
        # With no quote, a line past the end of the head is a mistake, unless the change removed it.
        if (lines := _place(quote, text, cited)) and (quote or side == order[0] or _removes(file, lines)):
            return _found(file.path if file else path, lines, side)
    if file and (quote_occurs(quote, file.text(())) if quote else not file.hunks and not any(texts.values())):
        return Evidence(verified=True, path=file.path)  # a mode, a rename, or a file that is only listed
    return find_evidence(quote, citation, {}, others.get)


def _removes(file: FileChange | None, lines: Lines) -> bool:
    removed = (number for hunk in (file.hunks if file else ()) for number in hunk.lines("base", changed_only=True))
    return any(lines[0] <= number <= lines[1] for number in removed)


def _known_path(path: str, sides: Sides, others: Mapping[str, str]) -> str:
    """A name that no file has may keep the a/ or b/ of a diff's header, or be the end of one changed file's path."""
    path = sides.head.locate(path)
    if path in others or sides.change.file(path) or sides.head.read(path) is not None:
        return path
    ending_so = [file.path for file in sides.change.files if file.path.endswith(f"/{path}")]
    return ending_so[0] if len(ending_so) == 1 else re.sub("^[ab]/", "", path)


def _in_hunks(quote: str, files: Sequence[FileChange], cited: Lines | None, order: Sequence[Side]) -> Evidence | None:
    """The words on a changed line win over the same words in the context. A quote may keep its marks of + and -."""
    in_context = None
    for side, words in _readings(quote, order):
        for file in files:
            for hunk in (hunk.wide for hunk in file.hunks):
                lines = hunk.lines(side)
                for first, last in _occurrences(words, list(lines.values()), min(lines, default=1)):
                    if cited and not _near((first, last), cited):
                        continue
                    found = _found(file.path, (first, last), side)
                    if any(first <= number <= last for number in hunk.lines(side, changed_only=True)):
                        return found
                    in_context = in_context or found
    if in_context or cited or not quote:
        return in_context
    return next((Evidence(verified=True, path=f.path) for f in files if quote_occurs(quote, f.text())), None)


def _readings(quote: str, order: Sequence[Side]) -> Iterator[tuple[Side, str]]:
    yield from ((side, quoted_words(quote)) for side in order)
    marks = {line[0] for line in quote.split("\n") if line[:1] in ("+", "-")}
    if len(marks) == 1:
        yield "head" if "+" in marks else "base", quoted_words(re.sub(r"(?m)^[+-]", "", quote))
    elif marks:  # both sides, as the diff has them
        yield "head", quoted_words(re.sub(r"(?m)^(-.*|\+)", "", quote))


def _found(path: str, lines: Lines, side: Side = "head") -> Evidence:
    return Evidence(verified=True, side=side, path=path, line=lines[0], end_line=lines[1])


def cited_lines(citation: str | None) -> tuple[str | None, Lines | None]:
    citation = (citation or "").strip().strip("`")
    if found := _CITATION.fullmatch(citation):
        return found["path"], (int(found["first"]), int(found["last"] or found["first"]))
    return citation or None, None


def _as_seen(quote: str, text: str) -> str:
    return masked(text) if holds_mask(quote) else text


def _place(quote: str, text: str, cited: Lines | None) -> Lines | None:
    """The quote's own lines: those nearest to the cited ones, which it must touch or nearly touch."""
    lines = lines_of(_as_seen(quote, text))
    if cited and not 1 <= cited[0] <= cited[1] <= len(lines):
        return None
    if not quote:
        return cited
    places = _occurrences(quoted_words(quote), lines, 1)
    if cited is None:
        return next(places, None)
    return min((place for place in places if _near(place, cited)), key=lambda place: _gap(place, cited), default=None)


def _gap(one: Lines, other: Lines) -> int:
    return max(one[0] - other[1], other[0] - one[1], 0)


def _near(one: Lines, other: Lines) -> bool:
    return _gap(one, other) <= NEARBY_LINES


def _occurrences(words: str, lines: Sequence[str], first_number: int) -> Iterator[Lines]:
    if not words or words not in (whole := plain("\n".join(lines))):
        return
    ends = list(accumulate(len(plain(line)) for line in lines))
    at = whole.find(words)
    while at >= 0:
        first, last = (min(bisect_right(ends, offset), len(ends) - 1) for offset in (at, at + len(words) - 1))
        yield first + first_number, last + first_number
        at = whole.find(words, max(at + 1, ends[first] - len(words) + 1))


def _cited_text(path: str, subjects: Mapping[str, str], read: Read | None) -> tuple[str, str] | None:
    path = _tidy(path)
    names = {_tidy(name): name for name in subjects}
    if path in names:
        return names[path], subjects[names[path]]
    if read is not None and (text := read(path)) is not None:
        return path, text
    if len(subjects) != 1:
        return None
    # A lone subject may be called by its file name or by a word such as "subject", but not by another file's name.
    [(name, text)] = subjects.items()
    names_another = all(posixpath.splitext(each)[1] for each in (path, name)) and (
        posixpath.basename(path).casefold() != posixpath.basename(name).casefold()
    )
    return None if names_another else (name, text)


def _tidy(path: str) -> str:
    return posixpath.normpath(re.sub(r"\\(?!x[0-9a-f]{2})", "/", path.strip()))
