"""The index and the working files, listed as a commit's tree is."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.errors import InputError
from disputatio.core.workspace.files import own_folders
from disputatio.core.workspace.git import (
    EXECUTABLE_MODE,
    FILE_MODE,
    LINK_MODE,
    SUBMODULE_MODE,
    Entry,
    Repository,
    fields,
    name_of,
    sha256_of,
)

UNREADABLE = "unreadable"  # in place of an object's name


def _listed(repository: Repository) -> Iterator[tuple[str, Entry, str]]:
    """With git's tag: H for an ordinary entry, M in a conflict, S or lower case if git was told not to look."""
    for line in repository.git("ls-files", "-z", "-v", "--stage").split(b"\0")[:-1]:
        facts, path = line.split(b"\t", 1)
        tag, mode, name, _ = facts.decode().split()
        yield name_of(path), Entry(mode, name), tag


def index_entries(repository: Repository, *, allow_conflicts: bool = False) -> dict[str, Entry]:
    listed = list(_listed(repository))
    if not allow_conflicts and (conflict := next((path for path, _, tag in listed if tag in "Mm"), None)):
        raise InputError(f"{repository.shown(conflict)} has a merge conflict. Resolve it, and `git add` the file.")
    only_announced = set(fields(repository.git("diff-files", "-z", "--name-only", "--diff-filter=A")))  # add -N
    return {path: entry for path, entry, _ in listed if path not in only_announced}


def working_entries(repository: Repository, *, trust_index: bool = True) -> dict[str, Entry]:
    """Tracked files, and others that git does not ignore. Without `trust_index`, each one is read."""
    listed = list(_listed(repository))
    entries = {path: entry for path, entry, _ in listed}
    sparse = {path for path, _, tag in listed if tag in "Ss"}
    if sparse and not repository.is_set("core.sparseCheckout", default=False):
        sparse = set()
    doubtful = {path for path, entry, tag in listed if tag != "H" or not trust_index or entry.mode == SUBMODULE_MODE}
    if trust_index:
        doubtful.update(fields(repository.git("diff-files", "-z", "--name-only", "--ignore-submodules=all")))
    ours = tuple(f"{folder}{os.sep}" for folder in own_folders() if repository.root in folder.parents)
    for path in fields(repository.git("ls-files", "-z", "--others", "--exclude-standard")):
        if not str(repository.on_disk(path)).startswith(ours):
            doubtful.add(path.rstrip("/"))
    disk = _Disk(repository)
    for path in doubtful:
        if found := disk.entry(path, entries.get(path)):
            entries[path] = found
        elif path not in sparse:
            entries.pop(path, None)
    # Of all that git may do to a file as it stores it, only a change of line ends is taken on trust.
    stored = repository.as_stored(list(disk.without_cr))
    return entries | {p: Entry(entries[p].mode, name) for p, name in stored.items() if name == disk.without_cr[p]}


def blob_id(repository: Repository, chunks: Iterable[bytes], size: int) -> str:
    digest = hashlib.new("sha1" if len(repository.empty_tree) == 40 else "sha256", b"blob %d\0" % size)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def disk_chunks(path: Path) -> Iterator[bytes]:
    """A file's bytes, or the path that a link holds."""
    if path.is_symlink():
        yield os.fsencode(os.readlink(path))  # noqa: PTH115 - Path would tidy it
        return
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            yield chunk


class _Disk:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._has_modes = repository.is_set("core.fileMode", default=True)
        self._has_links = repository.is_set("core.symlinks", default=True)
        self._real_folders: dict[Path, bool] = {}
        self.without_cr: dict[str, str] = {}  # for changed files with CRLF, their object if it were LF

    def entry(self, path: str, known: Entry | None) -> Entry | None:
        file = self._repository.on_disk(path)
        if file.parent not in self._real_folders:
            self._real_folders[file.parent] = os.path.realpath(file.parent) == str(file.parent)
        if not self._real_folders[file.parent]:
            return None
        try:
            status = file.lstat()
            if stat.S_ISDIR(status.st_mode):
                return self._submodule(file, known)
            if stat.S_ISLNK(status.st_mode):
                return Entry(LINK_MODE, self._id(b"".join(disk_chunks(file))))
            if stat.S_ISREG(status.st_mode):
                return Entry(self._mode(status, known), self._content(path, file, status.st_size, known))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return Entry(known.mode if known else FILE_MODE, UNREADABLE)
        return None

    def _id(self, data: bytes) -> str:
        return blob_id(self._repository, [data], len(data))

    def _mode(self, status: os.stat_result, known: Entry | None) -> str:
        if known and known.mode == LINK_MODE and not self._has_links:
            return LINK_MODE
        if not self._has_modes:
            return EXECUTABLE_MODE if known and known.mode == EXECUTABLE_MODE else FILE_MODE
        return EXECUTABLE_MODE if status.st_mode & stat.S_IXUSR else FILE_MODE

    def _content(self, path: str, file: Path, size: int, known: Entry | None) -> str:
        name = blob_id(self._repository, disk_chunks(file), size)
        if known and name == known.id:
            return name
        pointer = (
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256_of(disk_chunks(file))}\nsize {size}\n"
        )
        if known and self._id(pointer.encode()) == known.id:
            return known.id
        if size <= MAX_TEXT_BYTES and b"\r\n" in (data := file.read_bytes()):
            self.without_cr[path] = self._id(data.replace(b"\r\n", b"\n"))
        return name

    def _submodule(self, folder: Path, known: Entry | None) -> Entry | None:
        if not (folder / ".git").exists():  # one that was never fetched is an empty folder
            return known if known and known.mode == SUBMODULE_MODE else None
        with suppress(InputError):
            inner = Repository(folder, alone=True)
            return Entry(SUBMODULE_MODE, inner.head() + ("-dirty" if inner.dirty() else ""))
        return Entry(SUBMODULE_MODE, UNREADABLE)
