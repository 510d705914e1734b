"""Text files as people save them, read into one form and written back in their own."""

import codecs
import re
import stat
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
_CONTROL = "[\x00-\x06\x0e-\x19\x1c-\x1f]"  # all but bell, backspace, spacing, end of file and escape
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"


@dataclass(frozen=True)
class Decoded:
    text: str  # with "\n" line ends and no BOM
    encoding: str
    line_ends: str = ""  # those that it had: LF, CRLF or mixed; nothing for a single line


def decode(data: bytes, name: str, *, allow_empty: bool = False, cr_ends_line: bool = True) -> Decoded:
    """Editors end a line at a lone CR, and git does not."""
    if len(data) > MAX_TEXT_BYTES:
        raise too_large(name)
    raw, encoding = _decode_keeping_line_ends(data, name)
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
    raw, encoding = _decode_keeping_line_ends(original, "The original")
    if _as_text(original, encoding, True) is None:
        raise InputError(f"The file has bytes that are not valid {encoding}, which would be lost. Change it by hand.")
    mark = _MARKS.get(encoding, b"")
    try:
        return (mark if original.startswith(mark) else b"") + _restore_line_ends(new_text, raw).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The new text holds {error.object[error.start]!r}, which the file's encoding ({encoding}) cannot store. "
            "Save the file as UTF-8, or make the change by hand."
        ) from error


def sniff_encoding(data: bytes, *, whole: bool = True) -> str | None:
    """The encoding of a file or, if not `whole`, of its first bytes. None for a binary file."""
    marked = next((encoding for encoding, mark in _MARKS.items() if data.startswith(mark)), None)
    if marked:
        return marked if _as_text(data, marked, whole) is not None else None
    if b"\x00" not in data and (_as_text(data, "utf-8", whole) is not None or _is_damaged_utf8(data)):
        return "utf-8"
    readings = {
        encoding: text[:_PROBE]
        for encoding in ("cp1252", "cp932", "utf-16-le", "utf-16-be")
        if (text := _as_text(data, encoding, whole)) is not None
    }
    wide = [encoding for encoding in readings if encoding.startswith("utf-16") and _is_wide(readings[encoding])]
    if wide:
        return max(wide, key=lambda encoding: len(re.findall("[\n -~\u0400-\u04ff\u3000-\u30ff]", readings[encoding])))
    if "cp932" in readings and _is_japanese(readings["cp932"]):
        return "cp932"
    if "cp1252" in readings and _is_western(readings["cp1252"]):
        return "cp1252"
    return None if b"\x00" in data else _rarer_encoding(data, whole, "cp1252" if "cp1252" in readings else None)


def _decode_keeping_line_ends(data: bytes, name: str) -> tuple[str, str]:
    encoding = sniff_encoding(data)
    if encoding is None:
        raise InputError(f"{name} is binary, or text in an unknown encoding. Save or export it as UTF-8 text.")
    return data.decode(encoding, "replace").removeprefix("\ufeff"), encoding


def _as_text(data: bytes, encoding: str, whole: bool) -> str | None:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, whole)
    except UnicodeError:
        return None
    probe = text[:_PROBE]
    return None if "\x00" in text or len(re.findall(_CONTROL, probe)) > 2 + len(probe) // 50 else text


def _is_damaged_utf8(data: bytes) -> bool:
    """Logs cut lines in mid-character. Other encodings seldom give valid UTF-8 by chance."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return 0 < 4 * broken <= sound and _as_text(text[:_PROBE].encode(), "utf-8", True) is not None


def _is_wide(text: str) -> bool:
    """Any even number of bytes decodes as UTF-16; real text has ASCII or kana in it, and no unassigned codes."""
    plain, kana = len(re.findall("[\t\n\r -~]", text)), len(re.findall("[\u3041-\u30ff]", text))
    return 12 * plain + 3 * kana >= len(text) and not re.search("[\ue000-\uf8ff\ufffe\uffff]", text)


def _is_japanese(text: str) -> bool:
    """Western text read as Shift-JIS gives rare or half-width characters, alone in the middle of Latin words."""
    score = 0
    for run in re.finditer("[^\x00-\x7f]+", text):
        word, neighbours = run[0], text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1]
        codes = [character.encode("cp932", "replace") for character in word]
        # Lead bytes from 0x91 to 0x97 are also curly quotes and dashes, and from 0xE0 accented letters.
        sure = sum(len(code) == 2 and (code[0] < 0x84 or 0x88 <= code[0] <= 0x90) for code in codes)
        common = sum(len(code) == 2 and code[0] <= 0x98 for code in codes)
        if len(word) > 1 and (sure or common == len(word)):
            score += len(word)
        elif re.fullmatch("[\uff66-\uff9f]{3,}", word) or (sure and not re.search("[A-Za-z]", neighbours)):
            score += 1
        elif not common or re.search("[A-Za-z]", neighbours):
            score -= 1
    return score > 0


def _is_western(text: str) -> bool:
    """Other scripts read as Windows-1252 give whole words of accented letters."""
    return 2 * sum(map(len, re.findall("[\xa1-\xff]{4,}", text))) <= len(re.findall("[^\x00-\x7f]", text))


def _rarer_encoding(data: bytes, whole: bool, otherwise: str | None) -> str | None:
    from charset_normalizer import from_bytes

    guess = from_bytes(data[:_PROBE].rpartition(b"\n")[0] or data).best()
    if guess is None or guess.encoding.startswith("utf") or _as_text(data, guess.encoding, whole) is None:
        return otherwise
    return guess.encoding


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
