"""One version of the project as a tar stream in a file without a name, which no way of ending can leave behind."""

import fnmatch
import os
import posixpath
import re
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Literal

from disputatio.core.errors import InputError
from disputatio.core.sandbox.jobs import MB, disk_cost
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.workspace.change_set import INDEX, WORKING
from disputatio.core.workspace.files import IGNORED, Workspace
from disputatio.core.workspace.git import EXECUTABLE_MODE, LINK_MODE, SUBMODULE_MODE, Repository, fields
from disputatio.core.workspace.names import relative, unescaped
from disputatio.core.workspace.snapshots import Snapshot
from disputatio.core.workspace.uncommitted import disk_chunks, index_entries
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET, holds_secrets, withheld

PLAIN_MODE = "100644"
MOST_MB = 2048
DEPENDENCY_FOLDERS = (".venv", "venv", "node_modules")
_NEVER_CHECKED_OUT = {"", ".", "..", ".git"}  # a commit made by hand can hold such names

File = tuple[str, str, bytes]  # its path from the root, its mode as git writes it, and its content
Reason = Literal["secret", "submodule", "ignored"]  # why a copy lacks a file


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
        self.left_out: dict[str, Reason] = {}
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

    def text(self, path: str) -> str:
        return self.read(path).decode("utf-8-sig", "replace")

    def named(self, *patterns: str) -> list[str]:
        """The files whose own name matches one of these globs."""
        wanted = re.compile("|".join(map(fnmatch.translate, patterns)))
        return [path for path in self.files if wanted.match(path.rpartition("/")[2])]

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


class Versions:
    """The files of the subject and of its base. All paths are from the root."""

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._in_git = settings.named is None
        subject = settings.head or (INDEX if settings.staged else WORKING)
        self._subject = Snapshot(settings.root, subject, beside=settings.base)
        self._base = Snapshot(settings.root, settings.base, beside=subject) if settings.base else self._subject

    def copy(self, *, base: bool) -> Copy:
        left_out: dict[str, Reason] = {}
        try:
            copy = Copy(_in_git(self._base if base else self._subject, left_out) if self._in_git else self._named())
        except OSError as error:
            raise InputError(f"Cannot make the sandbox's copy of the project: {error}.") from None
        copy.left_out = left_out
        return copy

    @cached_property
    def changed(self) -> set[str] | None:
        """The files that differ between the two. Without a base it is None, and every file is under review."""
        if self._base is self._subject:
            return None
        return {unescaped(place) for place, _ in self._subject.entries.items() ^ self._base.entries.items()}

    @cached_property
    def tracked(self) -> set[str]:
        """With their folders. What is checked out need not be the subject, and is no more to be trusted."""
        paths = fields(self._subject.repository.git("ls-files", "-z")) if self._in_git else []
        folders = {path[: path.rfind("/") + 1] for path in paths}
        return {*paths, *(step for folder in folders for step in parents(folder))}

    @cached_property
    def ignored(self) -> list[str]:
        """The files and folders that are on disk and in no copy."""
        if self._in_git:
            listed = fields(self._subject.repository.git("ls-files", "-z", "-oi", "--exclude-standard", "--directory"))
            return [unescaped(path).rstrip("/") for path in listed]
        self._workspace.files()
        skipped = self._workspace.skipped
        return [self._from_root(path) for path in skipped if skipped[path] in (IGNORED, SECRET, ENCRYPTED)]

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self._settings.named or (), self._settings.cwd)

    def _from_root(self, path: str) -> str:
        return relative(self._settings.cwd / path, self._settings.root)

    def _named(self) -> Iterator[File]:
        files = {self._settings.root / path: path for path in map(self._from_root, self._workspace.files())}
        secret = withheld(files)
        for file, path in files.items():
            if {"..", *DEPENDENCY_FOLDERS}.isdisjoint(path.split("/")) and file not in secret:
                yield path, EXECUTABLE_MODE if file.stat().st_mode & 0o100 else PLAIN_MODE, file.read_bytes()


def _in_git(snapshot: Snapshot, left_out: dict[str, Reason], prefix: str = "") -> Iterator[File]:
    repository, on_disk = snapshot.repository, snapshot.version == WORKING
    entries = {}
    for place, entry in snapshot.entries.items():
        path = prefix + unescaped(place)
        if not _NEVER_CHECKED_OUT.isdisjoint(place.lower().split("/")):
            continue
        if place in snapshot.withheld or (entry.mode == SUBMODULE_MODE and holds_secrets(path)):
            left_out[path] = "secret"
        elif entry.mode != SUBMODULE_MODE:
            if not on_disk or os.path.lexists(repository.on_disk(place)):  # a sparse checkout lacks some
                entries[place] = entry
        elif inner := _submodule(snapshot, place):
            yield from _in_git(inner, left_out, f"{path}/")
        else:
            left_out[path] = "submodule"
    contents: Iterable[Iterable[bytes]] = (
        (disk_chunks(repository.on_disk(place)) for place in entries)
        if on_disk
        else repository.blobs([entry.id for entry in entries.values()])
    )
    for (place, entry), chunks in zip(entries.items(), contents, strict=True):
        yield prefix + unescaped(place), entry.mode, b"".join(chunks)


def _submodule(outer: Snapshot, place: str) -> Snapshot | None:
    """A submodule that is checked out. It must hold the commit that git records, so no other clone can pass for it."""
    folder, on_disk = outer.repository.on_disk(place), outer.version == WORKING
    recorded = (index_entries(outer.repository, allow_conflicts=True) if on_disk else outer.entries).get(place)
    if not recorded or folder.resolve() != folder or not os.path.lexists(folder / ".git"):
        return None
    inner = Snapshot(folder, WORKING if on_disk else recorded.id)
    try:
        inner.repository = Repository(folder, alone=True)
    except InputError:
        return None
    return inner if inner.repository.root == folder and inner.repository.commit(recorded.id) else None
