"""The text of a PDF or a Word document. Each is read in a child process, so that a bad one can be stopped."""

import hashlib
import re
import subprocess
import sys

from disputatio.core.base.text import decode, sniff_encoding
from disputatio.core.errors import InputError
from disputatio.core.workspace import document_reader

MAX_DOCUMENT_BYTES = 32 * 2**20
SECONDS = document_reader.CPU_SECONDS

_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # also the wrapping of an encrypted .docx
_KEPT = 32
_results: dict[bytes, tuple[bool, str]] = {}


def _kind(data: bytes, name: str) -> str | None:
    """Content decides. A name only helps to say what is wrong with a damaged file."""
    suffix = name.lower().rpartition(".")[2]
    if b"%PDF-" in data[:1024] and (suffix == "pdf" or (data.startswith(b"%PDF-") and b"startxref" in data[-2048:])):
        return "pdf"
    if data.startswith(b"PK\x03\x04") and (suffix == "docx" or b"word/document" in data[-65_536:]):
        return "docx"
    return None


def is_document(data: bytes, name: str = "") -> bool:
    return _kind(data, name) is not None


def text_of(data: bytes, name: str) -> str:
    """Of a document or a text file. An InputError says why there is none."""
    if (kind := _kind(data, name)) is None:
        if data.startswith(_OLD_OFFICE) and name.lower().endswith((".docx", ".doc")):
            raise InputError(f"{name} is encrypted, or in Word's old format. Save it as .docx with no password.")
        if name.lower().endswith((".pdf", ".docx")) and data and sniff_encoding(data) is None:
            raise InputError(f"{name} is damaged. Open it and save it again, or export it as text.")
        return decode(data, name, allow_empty=True).text
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB for a document. Give a part.")
    key = hashlib.sha256(data).digest()
    is_text, output = _results.get(key) or _read(data, kind, name)
    if len(_results) >= _KEPT:
        _results.clear()
    _results[key] = is_text, output
    if not is_text:
        raise InputError(f"{name} {output}")
    return output


def pages_without_text(text: str) -> list[str]:
    """The numbers of those that the reader marked in a PDF's text."""
    return re.findall(r"(?m)^\[Page (\d+) has no text", text)


def _read(data: bytes, kind: str, name: str) -> tuple[bool, str]:
    try:
        done = subprocess.run(
            [sys.executable, "-P", document_reader.__file__, kind],
            input=data,
            capture_output=True,
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{name} could not be read within the limit of {SECONDS} s. Give a part of it.") from None
    if done.returncode not in (0, document_reader.REFUSED):
        return False, "is damaged, or too large to read. Open it and save it again, or export it as text."
    return done.returncode == 0, done.stdout.decode(errors="replace")
