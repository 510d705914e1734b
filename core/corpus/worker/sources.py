"""A corpus file opened as text, whatever its size, encoding or compression."""

import codecs
import gzip
import io
import shutil
import zipfile
from pathlib import Path
from typing import IO, cast

from disputatio.core.base.text import note_damage, sniff_encoding
from disputatio.core.corpus.account import some
from disputatio.core.errors import InputError

MAX_UNPACKED_BYTES = 2**32

_BLOCK = 2**20


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")


def unpacked(path: Path, suffix: str, copy: Path, notes: list[str]) -> Path:
    """The one table in an archive such as `sales.csv.zip`."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = [
                file for file in archive.infolist() if not (file.is_dir() or file.filename.startswith("__MACOSX/"))
            ]
            tables = [file for file in files if len(files) == 1 or file.filename.lower().endswith(suffix)]
            if len(tables) != 1:
                raise InputError(f"it holds {len(tables)} {suffix} files; unpack it, and name them")
            if tables[0].file_size > MAX_UNPACKED_BYTES:  # zipfile gives no more than the stated size
                raise InputError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**30} GB; unpack it first")
            with archive.open(tables[0]) as source, copy.open("wb") as file:
                shutil.copyfileobj(source, file, _BLOCK)
    except (zipfile.BadZipFile, RuntimeError) as error:
        cause = "it is encrypted" if "password" in str(error) else error
        raise InputError(f"it cannot be unpacked ({cause})") from error
    if others := [file.filename for file in files if file not in tables]:
        notes.append(f"only {tables[0].filename} was read, and not {some(others)}")
    return copy


def open_text(path: Path, shown: str) -> IO[str]:
    """With "\\n" line ends and no BOM."""
    encoding = _encoding(path, shown)
    if encoding is None:
        raise InputError("binary")
    is_noted = False

    def replaced(error: UnicodeError) -> tuple[str | bytes, int]:
        nonlocal is_noted
        if not is_noted:
            note_damage(shown, encoding)
        is_noted = True
        return codecs.replace_errors(error)

    codecs.register_error("noted", replaced)  # one file is read at a time
    file = io.TextIOWrapper(open_bytes(path), encoding, errors="noted")
    if file.read(1) != "\ufeff":
        file.seek(0)
    return file


def _encoding(path: Path, shown: str) -> str | None:
    """Judged from the start of the file, or from the first part of it that is not ASCII."""
    with open_bytes(path) as file:
        block = file.read(_BLOCK)
        encoding = _sniff(block, shown)
        while encoding == "utf-8" and block.isascii() and (block := file.read(_BLOCK)):
            if not block.isascii():
                return _sniff(block + file.read(_BLOCK), shown) or "utf-8"
    return encoding


def _sniff(block: bytes, shown: str) -> str | None:
    whole = len(block) % _BLOCK > 0
    # Crashes and fixed-width exports leave a few NULs in what is otherwise text.
    if block.count(0) * 100 < len(block) and not block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        block = block.replace(b"\0", b"")
    return sniff_encoding(block, whole=whole, name=shown)
