"""Writing into the user's files, for `--write` and `apply`: all of them, or none."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from disputatio.core.base.atomic import Change, change_files, remove_if_empty, write_lock
from disputatio.core.base.text import read_bytes
from disputatio.core.errors import InputError
from disputatio.core.workspace.names import relative, unescaped


def confined(cwd: Path, top: Path, path: str) -> Path:
    """For a path that a model chose: it must stay in the project, out of .git, and cross no link."""
    file = Path(os.path.normpath(cwd / unescaped(path).replace("\0", "?")))
    if not file.is_relative_to(top) or ".git" in (part.lower() for part in file.relative_to(top).parts):
        raise InputError(f"{path} is not one of the project's files.")
    if os.path.realpath(file) != str(file):
        raise InputError(f"{path} is a link, or lies behind one.")
    return file


class Writes:
    """The files as they are, and what they are to become. Paths are from `cwd`, and links are followed."""

    def __init__(self, cwd: Path, notes: list[str]) -> None:
        self.cwd = cwd
        self.notes = notes  # on what a killed command had left, which was undone first
        self._old: dict[str, bytes | None] = {}
        self._changes: dict[str, Change] = {}
        self._folders: list[Path] = []

    @property
    def before(self) -> dict[str, bytes | None]:
        """The old bytes of each file that changes; None for a new one."""
        return {path: change.old for path, change in self._changes.items()}

    def read(self, path: str) -> bytes | None:
        """The file as it was when the block began; None if there is none."""
        if path not in self._old:
            self._old[path] = self._on_disk(path)
        return self._old[path]

    def write(self, path: str, data: bytes | None) -> None:
        """None deletes the file. Nothing is written before the block ends."""
        self._changes.pop(path, None)
        if data != (old := self.read(path)):
            file = Path(os.path.realpath(self.cwd / unescaped(path)))
            self._changes[path] = Change(file, old, data, None if old is None else stat.S_IMODE(file.stat().st_mode))

    def undo(self) -> None:
        """After the block: puts every file back, or if one has changed since, raises an InputError and touches none."""
        with writing(self.cwd) as back:
            for path, change in self._changes.items():
                if back.read(path) != change.new:
                    raise InputError(f"{path} has changed since, so nothing was undone.")
                back._changes[path] = change._replace(old=change.new, new=change.old)
        remove_if_empty(self._folders)

    def _on_disk(self, path: str) -> bytes | None:
        file = self.cwd / unescaped(path)
        if not os.path.exists(file):  # noqa: PTH110 - Path's raises where a folder may not be entered
            return None
        if not file.is_file():
            raise InputError(f"{path} is not a regular file.")
        return read_bytes(file)

    def _commit(self) -> None:
        first: dict[object, str] = {}  # for each file, the first of its names
        for path, change in self._changes.items():
            if self._on_disk(path) != change.old:  # an editor takes no lock
                raise InputError(f"{path} changed while the edits were being worked out. Try again.")
            other = first.setdefault(change.path if change.old is None else change.path.stat()[1:3], path)
            if self._changes[other].new != change.new:
                raise InputError(f"{other} and {path} are one file, and their edits differ.")
        try:
            if changes := list({change.path: change for change in self._changes.values()}.values()):
                self._folders = change_files(changes)
        except OSError as error:
            raise InputError(f"{relative(error.filename, self.cwd)} cannot be written: {error.strerror}.") from None


@contextmanager
def writing(cwd: Path) -> Iterator[Writes]:
    """Read, work out and write under one lock, so that the second of two commands sees what the first did.

    The files change as the block ends: all of them, or after an exception none. An InputError says why not."""
    with write_lock() as notes:
        writes = Writes(cwd, notes)
        yield writes
        writes._commit()


def write_files(cwd: Path, contents: Mapping[str, bytes]) -> None:
    """For contents that do not depend on what the files hold."""
    with writing(cwd) as writes:
        for path, data in contents.items():
            writes.write(path, data)
