"""Where an edit's old text is: exactly, or failing that once spaces and quotation marks are normalised."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from disputatio.core.errors import InputError
from disputatio.core.workspace.secrets import holds_mask, masked

_SINGLE, _DOUBLE = "'‘’‚‛", '"“”„‟«»'
_SPACE = r"[^\S\n]"
_INVISIBLE = "\u00ad\u200b\ufeff"
_SAME_MARKS = str.maketrans(dict.fromkeys(_SINGLE, "'") | dict.fromkeys(_DOUBLE, '"'))
_LOOSE_RUN = re.compile(rf"(?:{_SPACE}|[{_INVISIBLE}])+")


class Misfit(InputError):
    """An edit cannot be made. The message is the cause, such as "its old text was not found"."""


class Replacement(NamedTuple):
    start: int
    end: int
    new: str


class LineEdit(NamedTuple):
    """An edit widened to whole lines. The texts have no last line end."""

    line: int
    end_line: int
    old: str
    new: str


def place(text: str, old: str, new: str) -> Replacement:
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old:
        raise Misfit("its old text is empty")
    if (holds_mask(old) or holds_mask(new)) and not (old in text and holds_mask(old) and masked(text) == text):
        raise Misfit("it holds the mask of a secret, which would be written in place of the secret")
    if (start := _only(text, old)) >= 0:
        return Replacement(start, start + len(old), new)
    return _loosely(text, old, new)


def _only(text: str, old: str) -> int:
    start = text.find(old)
    if start >= 0 and text.find(old, start + 1) >= 0:
        raise Misfit("its old text occurs more than once")
    return start


def _normalised(text: str) -> tuple[str, list[int]]:
    """With the place in `text` of each character, and of the end. Spaces at the end of a line do not count."""
    parts: list[str] = []
    places: list[int] = []
    done = 0
    for run in _LOOSE_RUN.finditer(text):
        counts = bool(run[0].strip(_INVISIBLE)) and not text.startswith("\n", run.end())
        parts += [text[done : run.start()], " " if counts else ""]
        places += range(done, run.start() + counts)
        done = run.end()
    return "".join([*parts, text[done:]]).translate(_SAME_MARKS), [*places, *range(done, len(text) + 1)]


def _loosely(text: str, old: str, new: str) -> Replacement:
    (loose_text, in_text), (loose_old, in_old) = _normalised(text), _normalised(old)
    if not loose_old.strip() or (at := _only(loose_text, loose_old)) < 0:
        raise Misfit("its old text was not found")
    start, end = in_text[at], in_text[at + len(loose_old)]
    found = text[start:end]
    starts_line = start == 0 or text[start - 1] == "\n"
    if _indents(found, starts_line=starts_line) != _indents(old, starts_line=starts_line):
        return Replacement(start, end, _reindented(new, old, found))
    # What the edit leaves as it is at either end keeps the file's own characters.
    in_old[0] = 0
    head = max(index for index, offset in enumerate(in_old) if new.startswith(old[:offset]))
    rest = new[in_old[head] :]
    tail = next(index for index in range(head, len(in_old)) if rest.endswith(old[in_old[index] :]))
    middle = rest[: len(rest) - len(old[in_old[tail] :])]
    return Replacement(start, end, text[start : in_text[at + head]] + middle + text[in_text[at + tail] : end])


def _indents(text: str, *, starts_line: bool) -> list[str]:
    lines = text.split("\n")[0 if starts_line else 1 :]
    return [line[: len(line) - len(line.lstrip())] for line in lines if line.strip()]


def _reindented(new: str, old: str, found: str) -> str:
    """In some languages indentation is meaning, so the new text gets the file's, or the edit is refused."""
    pairs = set(zip(_indents(old, starts_line=True), _indents(found, starts_line=True), strict=True))
    own = dict(pairs)
    wanted = set(_indents(new, starts_line=True)) - own.keys()
    tabs = {len(given) / len(real) for given, real in pairs if real and not real.strip("\t") and not given.strip(" ")}
    if len(tabs) == 1 and (width := tabs.pop()):
        own |= {indent: "\t" * int(len(indent) // width) for indent in wanted if len(indent) % width == 0}
    if len(dict(pairs)) < len(pairs) or wanted - own.keys():
        raise Misfit("its old text is indented otherwise in the file")
    return re.sub(rf"(?m)^{_SPACE}*(?=\S)", lambda indent: own[indent[0]], new)


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    """The same replacement twice counts once."""
    parts, done = [], 0
    for start, end, new in sorted(set(replacements)):
        if start < done:
            raise Misfit("it overlaps another edit")
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def apply_edits(text: str, edits: Sequence[tuple[str, str]]) -> str:
    """Each old and new text is placed in `text` as given, so their order does not matter."""
    return replaced(text, [place(text, old, new) for old, new in edits])


def changed_lines(before: str, after: str) -> LineEdit:
    """The smallest run of whole lines, of at least one, that must be replaced."""
    old, new = before.removesuffix("\n").split("\n"), after.removesuffix("\n").split("\n")
    most = min(len(old) - 1, len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    tail = next((index for index in range(most - head) if old[-1 - index] != new[-1 - index]), most - head)
    return LineEdit(
        head + 1, len(old) - tail, "\n".join(old[head : len(old) - tail]), "\n".join(new[head : len(new) - tail])
    )


def lines_of_edit(text: str, old: str, new: str) -> LineEdit:
    return changed_lines(text, apply_edits(text, [(old, new)]))
