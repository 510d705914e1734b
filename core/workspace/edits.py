"""Where an edit's old text is: exactly, or failing that once spaces and quotation marks are normalised."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import lines_of
from disputatio.core.errors import InputError
from disputatio.core.workspace.documents import bytes_of, is_document, text_of
from disputatio.core.workspace.secrets import holds_mask, masked

_SINGLE, _DOUBLE = "'‘’‚‛", '"“”„‟«»'
_SPACE = r"[^\S\n]"
_INVISIBLE = "\u00ad\u200b\ufeff"
_SAME_MARKS = str.maketrans(dict.fromkeys(_SINGLE, "'") | dict.fromkeys(_DOUBLE, '"'))
_LOOSE_RUN = re.compile(rf"(?:{_SPACE}|[{_INVISIBLE}])+")
_NO_LINE_END = "\\ No newline at end of file\n"


class Misfit(InputError):
    """An edit cannot be made. The message is the cause, such as "its old text was not found"."""


def _text_of_an_edit(description: str | None = None) -> Any:
    return Field(description=description, json_schema_extra={"maxLength": 4000})


class Edit(Stored):
    path: Annotated[str, BeforeValidator(lambda path: path or "")] = ""
    old: Annotated[str, _text_of_an_edit("Text that occurs exactly once in that file as it now stands.")]
    new: Annotated[str, _text_of_an_edit("What replaces it.")]


class _Hunk(Edit):
    line: int  # where its old text begins, which then need not be unique


class _Splice(NamedTuple):
    start: int
    end: int
    new: str


class LineRun(NamedTuple):
    """An edit widened to whole lines. Each line of its texts has a line end."""

    line: int
    end_line: int
    old: str
    new: str


def place(text: str, old: str, new: str) -> _Splice:
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old:
        raise Misfit("its old text is empty")
    if (holds_mask(old) or holds_mask(new)) and not (old in text and holds_mask(old) and masked(text) == text):
        raise Misfit("it holds the mask of a secret, which would be written in place of the secret")
    if (start := _only(text, old)) >= 0:
        return _Splice(start, start + len(old), new)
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


def _loosely(text: str, old: str, new: str) -> _Splice:
    (loose_text, in_text), (loose_old, in_old) = _normalised(text), _normalised(old)
    if not loose_old.strip() or (at := _only(loose_text, loose_old)) < 0:
        raise Misfit("its old text was not found")
    start, end = in_text[at], in_text[at + len(loose_old)]
    found = text[start:end]
    starts_line = start == 0 or text[start - 1] == "\n"
    if _indents(found, starts_line=starts_line) != _indents(old, starts_line=starts_line):
        return _Splice(start, end, _reindented(new, old, found))
    # What the edit leaves as it is at either end keeps the file's own characters.
    in_old[0] = 0
    head = max(index for index, offset in enumerate(in_old) if new.startswith(old[:offset]))
    rest = new[in_old[head] :]
    tail = next(index for index in range(head, len(in_old)) if rest.endswith(old[in_old[index] :]))
    middle = rest[: len(rest) - len(old[in_old[tail] :])]
    return _Splice(start, end, text[start : in_text[at + head]] + middle + text[in_text[at + tail] : end])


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


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The length of their common start."""
    most = min(len(one), len(other))
    return next((index for index in range(most) if one[index] != other[index]), most)


def _with_ends(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _narrowed(text: str, replacement: _Splice) -> _Splice:
    """Less the lines that it leaves as they are, so that edits which share only context do not overlap."""
    start, end, _ = replacement
    old, new = _with_ends(text[start:end]), _with_ends(replacement.new)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    above, below = (sum(map(len, lines)) for lines in (old[:head], old[len(old) - tail :]))
    return _Splice(start + above, end - below, "".join(new[head : len(new) - tail]))


def _replaced(text: str, replacements: Iterable[_Splice]) -> str:
    """The same replacement twice counts once."""
    parts, done = [], 0
    distinct = dict.fromkeys(_narrowed(text, replacement) for replacement in replacements)
    for start, end, new in sorted(distinct, key=lambda replacement: replacement[:2]):
        if start < done:
            raise Misfit("it overlaps another edit")
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def apply_edits(text: str, edits: Sequence[tuple[str, str]]) -> str:
    """Each old and new text is placed in `text` as given, so their order does not matter."""
    return _replaced(text, [place(text, old, new) for old, new in edits])


def revised(text: str, edits: Sequence[Edit]) -> str:
    """With each edit placed in `text` as given, or failing that in the result of those before it."""
    try:
        replacements = [_placed(text, edit) for edit in edits]
    except Misfit as misfit:
        try:
            for edit in dict.fromkeys(edits):
                text = _replaced(text, [_placed(text, edit)])
        except Misfit:
            raise misfit from None
        return text
    return _replaced(text, replacements)


def _placed(text: str, edit: Edit) -> _Splice:
    old, new = (re.sub("\r\n?", "\n", part) for part in (edit.old, edit.new))
    if isinstance(edit, _Hunk):
        start = sum(len(line) + 1 for line in text.split("\n")[: edit.line - 1])
        if text.startswith(old, start) and (old or not text):
            return _Splice(start, start + len(old), new)
    return place(text, old, new)


def revised_bytes(data: bytes | None, path: str, edits: Sequence[Edit]) -> bytes:
    """A file after these edits, in its own encoding and line ends. An InputError names it and says why not."""
    if data is None:
        raise InputError(f"{path} is missing, or cannot be read.")
    if is_document(data, path):
        raise InputError(f"{path} is a PDF or a Word document, which cannot be edited here.")
    text = text_of(data, path)
    try:
        return bytes_of(revised(text, edits), data, path)
    except Misfit as cause:
        raise InputError(f"An edit does not fit {path}: {cause}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_made(text: str, edit: Edit) -> bool:
    """Whether the new text already stands in place of the old. Of an edit that only removes, nobody can tell."""
    return edit.new not in edit.old and text.count(edit.new) == 1 and edit.old not in text.replace(edit.new, "\0")


def changed_lines(before: str, after: str) -> LineRun:
    """The smallest run of whole lines, of at least one, that must be replaced."""
    old, new = lines_of(before) or [""], lines_of(after)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    if head + tail == len(old):  # lines are only added, so they take a neighbour along
        head, tail = (head - 1, tail) if head else (0, tail - 1)
    texts = ("".join(f"{line}\n" for line in lines[head : len(lines) - tail]) for lines in (old, new))
    return LineRun(head + 1, len(old) - tail, *texts)


def unified_hunks(before: str, after: str, context: int = 3) -> str:
    """A unified diff without its two lines of names."""
    lines = list(difflib.unified_diff(_with_ends(before), _with_ends(after), n=context))[2:]
    return "".join(line if line.endswith("\n") else f"{line}\n{_NO_LINE_END}" for line in lines)


def edits_of_diff(diff: str) -> list[Edit]:
    """One for each hunk of a unified diff."""
    edits: list[Edit] = []
    lines = re.findall(rf"[^\n]*\n(?:{re.escape(_NO_LINE_END)})?", diff)[::-1]
    path = ""
    while lines:
        line = lines.pop()
        if line.startswith("+++ b/"):
            path = line[len("+++ b/") : -1]
        elif ranges := re.match(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            old: list[str] = []
            new: list[str] = []
            while len(old) < int(ranges[2] or 1) or len(new) < int(ranges[3] or 1):
                body = lines.pop().removesuffix(f"\n{_NO_LINE_END}")
                for side in {"-": [old], "+": [new], " ": [old, new]}[body[0]]:
                    side.append(body[1:])
            edits.append(_Hunk(path=path, old="".join(old), new="".join(new), line=max(int(ranges[1]), 1)))
    return edits


def by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    files: dict[str, list[Edit]] = {}
    for edit in edits:
        files.setdefault(edit.path, []).append(edit)
    return files


def as_diff(edits: Iterable[Edit]) -> str:
    """For reading only: it has no line numbers, and no more context than the edits hold."""
    lines = []
    for edit in edits:
        lines += [f"@@ {edit.path}", *(f"-{line}" for line in edit.old.splitlines())]
        lines += [f"+{line}" for line in edit.new.splitlines()]
    return "\n".join(lines)
