"""A corpus file opened as text, whatever its size, encoding or compression."""

import codecs
import gzip
import io
from pathlib import Path
from typing import IO, cast

from disputatio.core.base.text import sniff_encoding
from disputatio.core.errors import InputError

_BLOCK = 2**20


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")


def open_text(path: Path) -> IO[str]:
    """With "\\n" line ends and no BOM."""
    encoding = _encoding(path)
    if encoding is None:
        raise InputError("binary")
    file = io.TextIOWrapper(open_bytes(path), encoding, errors="replace")
    if file.read(1) != "\ufeff":
        file.seek(0)
    return file


def _encoding(path: Path) -> str | None:
    """Judged from the start of the file, or from the first part of it that is not ASCII."""
    with open_bytes(path) as file:
        block = file.read(_BLOCK)
        encoding = _sniff(block)
        while encoding == "utf-8" and block.isascii() and (block := file.read(_BLOCK)):
            if not block.isascii():
                return _sniff(block) or "utf-8"
    return encoding


def _sniff(block: bytes) -> str | None:
    whole = len(block) < _BLOCK
    if encoding := sniff_encoding(block, whole=whole):
        return encoding
    # Crashes and fixed-width exports leave a few NULs in what is otherwise text.
    if block.count(0) * 100 < len(block) and not block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return sniff_encoding(block.replace(b"\0", b""), whole=whole)
    return None
