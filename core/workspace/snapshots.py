"""A project as it is in one commit, in the index or in the working files."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from disputatio.core.base.text import MAX_TEXT_BYTES
from disputatio.core.errors import InputError
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, Side
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.files import EXCLUDED, Readable, out_of_reach
from disputatio.core.workspace.git import LINK_MODE, SUBMODULE_MODE, Entry, Repository, fields, sha256_of
from disputatio.core.workspace.names import escaped, excluded_by, relative, unescaped
from disputatio.core.workspace.uncommitted import disk_chunks, index_entries, working_entries
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET, encrypted, holds_secrets


class Snapshot(Readable):
    """The whole repository. `version` is a commit, INDEX or WORKING. Nothing is read until it is needed.

    `beside` is the other side of a change: what that declares to be encrypted is withheld here too."""

    def __init__(self, cwd: Path, version: str, exclude: Sequence[str] = (), *, beside: str | None = None) -> None:
        self.cwd = cwd.resolve()
        self.version = version
        self._exclude = exclude
        self._beside = beside

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.cwd)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By their paths from the root."""
        if self.version == INDEX:
            return index_entries(self.repository)
        return working_entries(self.repository) if self.version == WORKING else self.repository.tree(self.version)

    @cached_property
    def untracked(self) -> set[str]:
        """The working files that the index lacks."""
        return self.entries.keys() - fields(self.repository.git("ls-files", "-z")) if self.version == WORKING else set()

    @cached_property
    def digest(self) -> str:
        return sha256_of(f"{mode} {id} {place}\n".encode() for place, (mode, id) in sorted(self.entries.items()))

    @cached_property
    def _places(self) -> dict[str, str]:
        return {self.repository.shown(place): place for place in self.entries}

    @cached_property
    def is_excluded(self) -> Callable[[str], bool]:
        return excluded_by(self._exclude, self.repository.from_root, self.repository.has)

    @cached_property
    def skipped(self) -> dict[str, str]:
        """The files that may not be read, and why."""
        kinds = {LINK_MODE: "a link", SUBMODULE_MODE: "a submodule"}
        reasons = {
            path: kinds.get(self.entries[place].mode)
            or self.withheld.get(place)
            or (EXCLUDED if self.is_excluded(place) else "")
            for path, place in self._places.items()
        }
        return {path: reason for path, reason in reasons.items() if reason}

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The files that no party and no sandbox may have, by their paths from the root, and why."""
        return self.withheld_among(self.entries)

    def withheld_among(self, places: Collection[str]) -> dict[str, str]:
        files = [place for place in places if self.entries[place].mode not in (LINK_MODE, SUBMODULE_MODE)]
        trees = [] if self.version == WORKING else [self.entries]
        if self._beside and self._beside != WORKING:
            trees.append(
                index_entries(self.repository) if self._beside == INDEX else self.repository.tree(self._beside)
            )
        reasons = dict.fromkeys(encrypted(self.repository, files, trees), ENCRYPTED)
        return reasons | {place: SECRET for place in files if holds_secrets(place, partial(self.content, place))}

    def content(self, place: str) -> bytes | None:
        [data] = self.contents([place])
        return data

    def files(self) -> list[str]:
        return sorted(self._places.keys() - self.skipped.keys())

    def locate(self, path: str) -> str:
        return escaped(relative(os.path.normpath(self.cwd / unescaped(path).replace("\0", "?")), self.cwd))

    def data(self, path: str) -> bytes:
        located = self.locate(path)
        if located in self.skipped:
            raise InputError(f"{path} is not among the files that may be read ({self.skipped[located]}).")
        if located not in self._places:
            raise out_of_reach(path)
        if (data := self.content(self._places[located])) is None:
            raise InputError(f"Cannot read {path}.")
        return data

    def text(self, path: str) -> str:
        return git_text(self.data(path), path)

    def texts(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        for path, data in zip(paths, self.contents([self._places[path] for path in paths]), strict=True):
            text = None
            with suppress(InputError):
                text = None if data is None else git_text(data, path)
            yield path, text

    def contents(self, places: Sequence[str]) -> Iterator[bytes | None]:
        """By paths from the root. A file over the limit for a text comes cut, a little past that limit."""
        if self.version != WORKING:
            yield from map(_bounded, self.repository.blobs([self.entries[place].id for place in places]))
            return
        for place in places:
            try:
                yield _bounded(disk_chunks(self.repository.on_disk(place)))
            except OSError:
                yield None


class Sides:
    """A change, and the repository on each side of it."""

    def __init__(self, change: ChangeSet, cwd: Path) -> None:
        self.change = change
        self.head = Snapshot(cwd, change.head, change.exclude, beside=change.base)
        self.base = Snapshot(cwd, change.base, change.exclude, beside=change.head)

    def __getitem__(self, side: Side) -> Snapshot:
        return self.head if side == "head" else self.base

    def path_on(self, side: Side, path: str) -> str:
        """A renamed file may be called by either of its names."""
        located = self.head.locate(path)
        file = self.change.file(located)
        return located if file is None else file.path if side == "head" else file.base_path


def git_text(data: bytes, name: str) -> str:
    """With lines numbered as git numbers them."""
    return text_of(data, name, cr_ends_line=False)


def _bounded(chunks: Iterable[bytes]) -> bytes:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        if (size := size + len(chunk)) > MAX_TEXT_BYTES:
            break
    return b"".join(parts)
