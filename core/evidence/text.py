"""Text files as people save them, read into one form and written back in their own."""

from dataclasses import dataclass
from pathlib import Path

from disputatio.core.errors import InputError


@dataclass(frozen=True)
class Decoded:
    text: str  # with "\n" line ends and no BOM
    encoding: str


def decode(data: bytes, name: str, *, allow_empty: bool = False) -> Decoded:
    text = data.decode("utf-8-sig").replace("\r\n", "\n")
    if not allow_empty and not text.strip():
        raise InputError(f"{name} is empty.")
    return Decoded(text, "utf-8")


def read_text(path: Path, *, allow_empty: bool = False) -> Decoded:
    return decode(path.read_bytes(), str(path), allow_empty=allow_empty)
