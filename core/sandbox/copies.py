"""One version of the project as a tar stream in a file without a name, which no way of ending can leave behind."""

import os
import posixpath
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from disputatio.core.errors import InputError
from disputatio.core.sandbox.jobs import MB, disk_cost
from disputatio.core.workspace.change_set import WORKING
from disputatio.core.workspace.git import EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE
from disputatio.core.workspace.names import unescaped
from disputatio.core.workspace.snapshots import Snapshot
from disputatio.core.workspace.uncommitted import disk_chunks

PLAIN_MODE = "100644"
MOST_MB = 2048
_NEVER_CHECKED_OUT = {"", ".", "..", ".git"}  # a commit made by hand can hold such names

File = tuple[str, str, bytes]  # its path from the root, its mode as git writes it, and its content


@dataclass(frozen=True)
class Packed:
    mode: str
    offset: int
    size: int


class Copy:
    """Its archive has no end mark, so that more files can follow it."""

    def __init__(self, files: Iterable[File]) -> None:
        self.archive: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 - `close` does
        self.files: dict[str, Packed] = {}
        self.folders = {"."}
        self.size = self.checksum = 0
        self._time = int(time.time())
        try:
            for file in files:
                self._add(*file)
            self.archive.flush()
        except BaseException:
            self.close()
            raise

    def _add(self, path: str, mode: str, content: bytes) -> None:
        self.size += disk_cost(len(content))
        if self.size > MOST_MB * MB:
            raise InputError(f"The project holds over {MOST_MB:,} MB, too much to copy into a sandbox.")
        self.checksum = zlib.crc32(content, zlib.crc32(os.fsencode(path), self.checksum))
        entry = tarfile.TarInfo(path)
        entry.mtime, entry.mode = self._time, 0o755 if mode == EXECUTABLE_MODE else 0o644
        if mode == LINK_MODE:
            entry.type, entry.linkname, content = tarfile.SYMTYPE, os.fsdecode(content), b""
        entry.size = len(content)
        self.archive.write(entry.tobuf(tarfile.GNU_FORMAT))
        self.files[path] = Packed(mode, self.archive.tell(), len(content))
        self.archive.write(content + bytes(-len(content) % tarfile.BLOCKSIZE))
        self.folders.update(parents(path))

    def read(self, path: str) -> bytes:
        packed = self.files[path]
        return os.pread(self.archive.fileno(), packed.size, packed.offset)

    def holds(self, path: str) -> bool:
        """Whether it has anything at this path, in it, or in the way of it."""
        return path in self.folders or any(step in self.files for step in (path, *parents(path)))

    def close(self) -> None:
        self.archive.close()


def ended(copy: Copy) -> Copy:
    """As the last piece of a stream."""
    copy.archive.write(bytes(2 * tarfile.BLOCKSIZE))
    copy.archive.flush()
    return copy


def parents(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path).rstrip("/"):
        yield path


def files_on_disk(root: Path, paths: Iterable[str]) -> Iterator[File]:
    for path in paths:
        yield path, EXECUTABLE_MODE if (root / path).stat().st_mode & 0o100 else PLAIN_MODE, (root / path).read_bytes()


def files_in_git(root: Path, version: str) -> Iterator[File]:
    snapshot = Snapshot(root, version)
    repository = snapshot.repository
    entries = {
        place: entry
        for place, entry in snapshot.entries.items()
        if entry.mode != SUBMODULE_MODE
        and place not in snapshot.withheld
        and _NEVER_CHECKED_OUT.isdisjoint(place.lower().split("/"))
        and (version != WORKING or os.path.lexists(repository.on_disk(place)))  # a sparse checkout lacks some
    }
    contents: Iterable[Iterable[bytes]] = (
        (disk_chunks(repository.on_disk(place)) for place in entries)
        if version == WORKING
        else repository.blobs([entry.id for entry in entries.values()])
    )
    for (place, entry), chunks in zip(entries.items(), contents, strict=True):
        yield unescaped(place), entry.mode, b"".join(chunks)
