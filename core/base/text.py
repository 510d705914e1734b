"""Text files as people save them, read into one form and written back in their own."""

import codecs
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from disputatio.core.errors import InputError

MAX_TEXT_BYTES = 64 * 2**20
QUOTATION_MARKS = "\"'`´‘’‚‛“”„‟«»‹›「」『』"

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}
_PROBE = 65_536
_MOST_NOTES = 20
_CONTROL = "[\x00-\x06\x0e-\x19\x1c-\x1f]"  # all but bell, backspace, spacing, end of file and escape
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_WORD = "[A-Za-z\x80-\U0010ffff]+"
# A short table in Windows-1252, the commonest legacy file, is too often taken for one of these.
_NEVER_GUESSED = ("cp1250", "cp1257", "cp1258", "cp874", "tis-620")
_OTHER_ALPHABETS = ("cp1251", "cp1253", "cp1255", "cp1256", "koi8-r", "koi8-u")  # their words are all outside ASCII

_chosen: ContextVar[str | None] = ContextVar("encoding", default=None)
_on_note: ContextVar[Callable[[str], None] | None] = ContextVar("on_note", default=None)


@dataclass(frozen=True)
class Decoded:
    text: str  # with "\n" line ends and no BOM
    encoding: str
    line_ends: str = ""  # those that it had: LF, CRLF or mixed; nothing for a single line
    has_own_lines: bool = True  # its lines are the file's, unlike those of a notebook that is shown by cells


def encoding_named(name: str) -> str:
    """Python's own name for what the user gave as `--encoding`."""
    try:
        b"\xff".decode(name, "replace")  # some codecs are not for files
    except (LookupError, ValueError):
        raise InputError(f"--encoding takes a name such as cp1252, gbk or shift_jis, not {name!r}.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


@contextmanager
def reading_as(encoding: str | None, on_note: Callable[[str], None] | None = None) -> Iterator[None]:
    """Within it, and in the tasks that it starts, `encoding` (`--encoding`) takes the place of any guess.

    `on_note` hears of each guess, and of whatever else a file's text does not keep."""
    chosen, listener = _chosen.set(encoding_named(encoding) if encoding else None), _on_note.set(on_note)
    try:
        yield
    finally:
        _chosen.reset(chosen)
        _on_note.reset(listener)


class Notes(list[str]):
    """An `on_note` that keeps each note once. A folder can hold any number of files, so the list ends somewhere."""

    def add(self, text: str) -> None:
        if text not in self and len(self) <= _MOST_NOTES:
            self.append(text if len(self) < _MOST_NOTES else "More files were read under a guess, or not in full.")


def note(text: str) -> None:
    if on_note := _on_note.get():
        on_note(text)


def decode(data: bytes, name: str, *, allow_empty: bool = False, cr_ends_line: bool = True) -> Decoded:
    """Editors end a line at a lone CR, and git does not."""
    if len(data) > MAX_TEXT_BYTES:
        raise too_large(name)
    encoding = _known(sniff_encoding(data, name=name), name)
    raw = data.decode(encoding, "replace").removeprefix("\ufeff")
    if "\ufffd" in raw and "\ufffd" not in data.decode(encoding, "ignore"):
        note_damage(name, encoding)
    text = raw.replace("\r\n", "\n")
    crlf, lines = len(raw) - len(text), text.count("\n")
    line_ends = "" if not lines else "LF" if not crlf else "CRLF" if crlf == lines else "mixed"
    if cr_ends_line:
        text = text.replace("\r", "\n")
    if not allow_empty and not text.strip():
        raise InputError(f"{name} is empty.")
    return Decoded(text, encoding, line_ends)


def read_text(path: Path, *, allow_empty: bool = False) -> Decoded:
    return decode(read_bytes(path), str(path), allow_empty=allow_empty)


def read_bytes(path: Path) -> bytes:
    """A file of a size fit to hold in memory. A pipe is read too, as in `--file <(command)`."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if status.st_size > MAX_TEXT_BYTES:
            raise too_large(str(path))
        with path.open("rb") as file:
            data = file.read() if stat.S_ISREG(status.st_mode) else file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise cannot_read(path, error) from error
    if len(data) > MAX_TEXT_BYTES:
        raise too_large(str(path))
    return data


def cannot_read(name: Path | str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return InputError(f"{name} does not exist. Check the path; it is taken from the current folder.")
    return InputError(f"Cannot read {name}: {error.strerror or error}.")


def lines_of(text: str) -> list[str]:
    """Lines as editors and git count them: `str.splitlines` would also break at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def encode_like(new_text: str, original: bytes) -> bytes:
    """`new_text` in the encoding and line ends of `original`, with its BOM."""
    found, is_guess = _encoding_of(original, whole=True)
    encoding = _known(found, "The original")
    raw = original.decode(encoding, "replace")
    if raw.encode(encoding, "replace") != original:
        raise InputError(f"The file has bytes that would be lost in writing it as {encoding}. Change it by hand.")
    # A word that the file already has gets its own bytes back, even if the guess is wrong.
    words = set(re.findall(_WORD, new_text)) - set(re.findall(_WORD, raw)) if is_guess else set()
    if word := min((word for word in words if not word.isascii()), default=""):
        raise InputError(
            f"The new text holds {word[:40]!r}, and the file's encoding ({encoding}) is only a guess. "
            f"Give --encoding {encoding} if that is right, or save the file as UTF-8."
        )
    try:
        mark = "\ufeff" if raw.startswith("\ufeff") else ""
        return (mark + _restore_line_ends(new_text, raw.removeprefix(mark))).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The new text holds {error.object[error.start]!r}, which the file's encoding ({encoding}) cannot store. "
            "Save the file as UTF-8, or make the change by hand."
        ) from error


def sniff_encoding(data: bytes, *, whole: bool = True, name: str = "") -> str | None:
    """The encoding of a file or, if not `whole`, of its first bytes. None for a binary file.

    With the file's `name`, a guess is noted."""
    encoding, is_guess = _encoding_of(data, whole=whole)
    if encoding and is_guess and name:
        note(f"{name} is not UTF-8, and was read as {encoding}. That is a guess; --encoding gives the right one.")
    return encoding


def note_damage(name: str, encoding: str) -> None:
    note(f"{name} has bytes that are not valid {encoding}. Each was read as the sign \ufffd.")


def _known(encoding: str | None, name: str) -> str:
    if encoding is None:
        raise InputError(f"{name} is binary, or text in an unknown encoding. Save it as UTF-8, or give --encoding.")
    return encoding


def _encoding_of(data: bytes, *, whole: bool) -> tuple[str | None, bool]:
    """Also says whether it is a guess, as it is unless a BOM, valid UTF-8 or the user tells."""
    marked = next((encoding for encoding, mark in _MARKS.items() if data.startswith(mark)), None)
    stated = marked or ("utf-8" if _is_utf8(data, whole) else _chosen.get())
    if (encoding := stated or _guess(data)) is None:
        return None, False
    text = data.decode(encoding, "replace")
    is_text = "\0" not in text and len(re.findall(_CONTROL, text[:_PROBE])) <= 2 + min(len(text), _PROBE) // 50
    return encoding if is_text else None, not stated


def _is_utf8(data: bytes, whole: bool) -> bool:
    """A log that cuts a few lines in mid-character still is."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data, whole)
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    return b"\0" not in data and (not broken or 5 * broken <= len(text) - len(text.encode("ascii", "ignore")))


def _guess(data: bytes) -> str | None:
    import chardet

    # It judges by the start of what it gets, so that must not be mere ASCII.
    first = re.search(rb"[^\x01-\x7f]", data)
    start = max(first.start() - 1_000, 0) // 4 * 4 if first else 0
    return chardet.detect(
        data[start:],
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_NEVER_GUESSED + (() if re.search(rb"[\x80-\xff]{3}", data) else _OTHER_ALPHABETS),
        prefer_superset=True,
        compat_names=False,
    )["encoding"]


def _restore_line_ends(text: str, original: str) -> str:
    text = text.replace("\r\n", "\n")
    crlf = original.count("\r\n")
    counts = {"\n": original.count("\n") - crlf, "\r\n": crlf, "\r": original.count("\r") - crlf}
    usual = max(counts, key=counts.__getitem__)
    if counts[usual] == sum(counts.values()):
        return text.replace("\n", usual)

    from difflib import SequenceMatcher

    old, new = re.findall(_LINE, original), re.findall(_LINE, text)
    restored = [line.replace("\n", usual) for line in new]
    matcher = SequenceMatcher(None, [re.sub(r"\r\n?", "\n", line) for line in old], new)
    for old_start, new_start, size in matcher.get_matching_blocks():
        restored[new_start : new_start + size] = old[old_start : old_start + size]
    return "".join(restored)


def too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of {MAX_TEXT_BYTES // 2**20} MB for one text. Give a part of it.")
