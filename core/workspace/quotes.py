"""Whether quoted words and cited lines exist. That they do says nothing of whether the argument is right."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Mapping

from disputatio.core.text import lines_of

NEARBY_LINES = 2

QUOTATION_MARKS = "\"'`´‘’‚‛“”„‟«»‹›「」『』"
_PLAIN = str.maketrans(dict.fromkeys(QUOTATION_MARKS, "'") | dict.fromkeys("\u00ad\u200b\ufeff"))
_CITATION = re.compile(
    r"(?P<path>.*?)(?:^|:\s*|#)(?:L|lines? )?(?P<first>\d{1,9})(?::\d+)?(?:\s*[-–]\s*L?(?P<last>\d{1,9}))?", re.I
)


def plain(text: str) -> str:
    """What is left when case, spacing and the style of quotation marks are ignored."""
    return "".join(unicodedata.normalize("NFC", text.casefold()).translate(_PLAIN).split())


def quoted_words(quote: str) -> str:
    """The plain form of a quote, less any marks put around it."""
    return plain(quote).strip("'")


def quote_occurs(quote: str, text: str) -> bool:
    words = quoted_words(quote)
    return bool(words) and words in plain(text)


def check_evidence(
    quote: str | None,
    citation: str | None,
    subjects: Mapping[str, str],
    read: Callable[[str], str | None] | None = None,
) -> bool | None:
    """None when there is nothing to check. `subjects` maps paths to texts as the author saw them."""
    quote, citation = (quote or "").strip(), (citation or "").strip().strip("`")
    if not citation:
        return any(quote_occurs(quote, text) for text in subjects.values()) if quote else None
    cited = _CITATION.fullmatch(citation)
    text = _cited_text(cited["path"] if cited else citation, subjects, read)
    if text is None:
        return False
    if cited is None:  # a file and no line: only a quote can be checked
        return quote_occurs(quote, text) if quote else None
    lines, first, last = lines_of(text), int(cited["first"]), int(cited["last"] or cited["first"])
    if not 1 <= first <= last <= len(lines):
        return False
    return not quote or _touches(quoted_words(quote), lines, max(first - 1 - NEARBY_LINES, 0), last + NEARBY_LINES)


def _touches(words: str, lines: list[str], start: int, end: int) -> bool:
    """Whether an occurrence overlaps `lines[start:end]`; it may begin above them or run on below."""
    before, near, after = (plain("\n".join(part)) for part in (lines[:start], lines[start:end], lines[end:]))
    reach = len(words) - 1
    return bool(words) and words in before[max(len(before) - reach, 0) :] + near + after[:reach]


def _cited_text(path: str, subjects: Mapping[str, str], read: Callable[[str], str | None] | None) -> str | None:
    path = _tidy(path)
    texts = {_tidy(name): text for name, text in subjects.items()}
    if path in texts:
        return texts[path]
    if read is not None and (text := read(path)) is not None:
        return text
    if len(texts) != 1:
        return None
    # A lone subject may be called by its file name or by a word such as "subject", but not by another file's name.
    [(name, text)] = texts.items()
    names_another = all(posixpath.splitext(each)[1] for each in (path, name)) and (
        posixpath.basename(path).casefold() != posixpath.basename(name).casefold()
    )
    return None if names_another else text


def _tidy(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))
