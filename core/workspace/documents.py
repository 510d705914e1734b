"""A file's bytes as the text that the parties see, and a revision of that text as the file's bytes again."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace

from disputatio.core.base.plain import counted
from disputatio.core.base.text import Decoded, decode, encode_like, note, sniff_encoding
from disputatio.core.errors import InputError
from disputatio.core.workspace.formats.encoded import restored, shortened
from disputatio.core.workspace.formats.markup import CPU_SECONDS, DAMAGED
from disputatio.core.workspace.formats.notebook import Notebook

MAX_DOCUMENT_BYTES = 32 * 2**20
SECONDS = CPU_SECONDS

_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # also the wrapping of an encrypted .docx
_KEPT = 32
_results: dict[bytes, str | tuple[str, list[str]]] = {}


def _kind(data: bytes, name: str) -> str | None:
    """Content decides. A name only helps to say what is wrong with a damaged file."""
    suffix = name.lower().rpartition(".")[2]
    if b"%PDF-" in data[:1024] and (suffix == "pdf" or (data.startswith(b"%PDF-") and b"startxref" in data[-2048:])):
        return "pdf"
    if data.startswith(b"PK\x03\x04") and (suffix == "docx" or b"word/document" in data[-65_536:]):
        return "word"
    return None


def is_document(data: bytes, name: str = "") -> bool:
    """Whether it is a PDF or a Word document, whose text cannot be written back."""
    return _kind(data, name) is not None


def text_of(data: bytes, name: str, *, cr_ends_line: bool = True) -> str:
    """Of a document, a notebook or a text file. An InputError says why there is none."""
    if kind := _kind(data, name):
        return _document_text(data, kind, name)
    if data.startswith(_OLD_OFFICE) and name.lower().endswith((".docx", ".doc")):
        raise InputError(f"{name} is encrypted, or in Word's old format. Save it as .docx with no password.")
    if name.lower().endswith((".pdf", ".docx")) and data and sniff_encoding(data) is None:
        raise InputError(f"{name} {DAMAGED}")
    return shown_text(data, name, cr_ends_line=cr_ends_line).text


def shown_text(data: bytes, name: str, *, cr_ends_line: bool = True) -> Decoded:
    """`text_of` for any file but a document, with its encoding and line ends."""
    decoded = decode(data, name, allow_empty=True, cr_ends_line=cr_ends_line)
    book = _notebook(decoded.text, name)
    text, left_out = shortened(book.text if book else decoded.text, name)
    if lost := len(left_out) + (book.pictures if book else 0):
        note(f"The text of {name} only names {counted(lost, 'picture or other data', 'pictures or other data')}.")
    return replace(decoded, text=text, has_own_lines=book is None)


def bytes_of(text: str, original: bytes, name: str) -> bytes:
    """The file whose text is `text`, in the form of `original`. An InputError says why there is none."""
    if is_document(original, name):
        raise InputError("A PDF or a Word document cannot be edited here.")
    raw = decode(original, name, allow_empty=True).text
    book = _notebook(raw, name)
    text = restored(text, *shortened(book.text if book else raw, name))
    return encode_like(book.revised(text) if book else text, original)


def place_in_file(data: bytes | None, name: str, line: int) -> tuple[int, int | None]:
    """A line of the text as an editor numbers it in the file, and its cell if the file is a notebook."""
    book = _notebook(data.decode("utf-8-sig", "replace"), name) if data else None
    return book.place(line) if book else (line, None)


def _notebook(raw: str, name: str) -> Notebook | None:
    if name.lower().endswith(".ipynb") and raw.strip():
        try:
            return Notebook(raw)
        except ValueError:
            note(f"{name} is damaged, or in a format from before Jupyter 4, so it was read as plain text.")
    return None


def _document_text(data: bytes, kind: str, name: str) -> str:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB for a document. Give a part.")
    key = hashlib.sha256(data).digest()
    result = _results.get(key) or _read(data, kind, name)
    if len(_results) >= _KEPT:
        _results.clear()
    _results[key] = result
    if isinstance(result, str):
        raise InputError(f"{name} {result}")
    text, lost = result
    if lost:
        note(f"The text of {name} leaves out: {'; '.join(lost)}.")
    return text


def _read(data: bytes, kind: str, name: str) -> str | tuple[str, list[str]]:
    """In a child process, so that a bad file can be stopped."""
    command = [sys.executable, "-P", "-m", f"{__package__}.formats", kind]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise InputError(f"{name} could not be read within the limit of {SECONDS} s. Give a part of it.") from None
    result = DAMAGED if done.returncode else json.loads(done.stdout)
    return result if isinstance(result, str) else (result[0], result[1])
