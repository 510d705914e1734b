"""The files that a role may read: what the user named, and nothing that a path could lead on to."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from disputatio.core.base import places
from disputatio.core.base.text import cannot_read, read_bytes
from disputatio.core.errors import InputError
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.git import Repository, fields
from disputatio.core.workspace.names import escaped, excluded_by, is_glob, is_valid_pattern, readings, relative
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET, encrypted_on_disk, holds_secrets, start_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    Rules = tuple[tuple[Path, GitIgnoreSpec], ...]

MAX_FILES = 500_000
EXCLUDED, IGNORED = "--exclude", "ignored by git"


class Readable(Protocol):
    """Paths are relative to the current folder, with forward slashes."""

    def files(self) -> list[str]: ...

    def locate(self, path: str) -> str:
        """The spelling that `files` uses for a file or folder, whether or not it may be read."""

    def text(self, path: str) -> str:
        """The file's text, or an InputError that says why not."""

    def read(self, path: str) -> str | None:
        try:
            return self.text(path)
        except InputError:
            return None

    def texts(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        """`read` for each of some of its `files`, which a store may do more quickly together."""
        return ((path, self.read(path)) for path in paths)


def out_of_reach(path: str) -> InputError:
    return InputError(f"{path} is not among the files that may be read.")


class Workspace(Readable):
    """Named files, folders and globs on disk. Folders are listed once, when first needed."""

    def __init__(self, named: Sequence[str], cwd: Path, exclude: Sequence[str] = ()) -> None:
        self.cwd = cwd.resolve()
        self._excluded = excluded_by(exclude, lambda glob: relative(self.cwd / glob, self.cwd), self._has)
        self.skipped: dict[str, str] = {}  # path -> reason; filled when the files are listed
        self.links: list[str] = []  # those that lead inside; what they lead to is listed under its own name
        self._named: dict[Path, str] = {}  # real path -> the path shown
        self._folders: list[Path] = []
        self._matched: list[tuple[Path, set[Path]]] = []  # the fixed start of a glob, and its matches
        for name in named:
            self._add(name)

    def files(self) -> list[str]:
        return sorted(self._files.values())

    def locate(self, path: str) -> str:
        real = self._resolve(path)
        return self._named.get(real) or relative(real, self.cwd)

    def text(self, path: str) -> str:
        real = self._resolve(path)
        if real not in self._named and real not in self._files:
            raise out_of_reach(path)
        return text_of(read_bytes(real), path)

    def named_files(self) -> list[str]:
        """Those named one by one, which no rule holds back."""
        return list(self._named.values())

    def _resolve(self, path: str) -> Path:
        try:
            return Path(os.path.realpath(self.cwd / path))
        except (OSError, ValueError):  # no file can have this name, so none that may be read does
            return self.cwd / path

    def _has(self, path: str) -> bool:
        return os.path.lexists(self.cwd / path)

    def _add(self, name: str) -> None:
        path = self.cwd / os.path.expanduser(name)  # noqa: PTH111 - Path.expanduser raises on a file called "~draft"
        if not os.path.lexists(path) and is_glob(name):
            self._add_glob(name)
            return
        try:
            if path.is_dir():
                os.scandir(path).close()
                self._folders.append(path.resolve())
                return
            if path.exists() and not path.is_file():
                raise InputError(f"{name} is not a regular file. Save its content to a file and name that.")
            path.open("rb").close()
        except OSError as error:
            raise cannot_read(name, error) from error
        self._named[path.resolve()] = relative(path.parent.resolve() / path.name, self.cwd)

    def _add_glob(self, name: str) -> None:
        pattern = os.path.expanduser(name)  # noqa: PTH111
        start = (self.cwd / re.split(r"[^/]*[*?\[]", pattern)[0]).resolve()
        found = [m for one in readings(pattern, self._has) for m in glob.glob(one, root_dir=self.cwd, recursive=True)]  # noqa: PTH207
        if not found:
            raise InputError(f"{name} matches no file. Check the pattern; it is taken from the current folder.")
        self._matched.append((start, {(self.cwd / match).resolve() for match in found}))

    @cached_property
    def _files(self) -> dict[Path, str]:
        found: dict[Path, str] = {}
        for root, matches in [*((folder, None) for folder in self._folders), *self._matched]:
            for path in self._walk(root, matches):
                if self._excluded(shown := relative(path, self.cwd)):
                    self.skipped[shown] = EXCLUDED
                    continue
                found[path] = shown
                if len(found) > MAX_FILES:
                    raise InputError(f"{relative(root, self.cwd)} holds over {MAX_FILES:,} files. Name a part of it.")
        for path in encrypted_on_disk(found):
            self.skipped[found.pop(path)] = ENCRYPTED
        for shown in (*found.values(), *self._named.values()):
            self.skipped.pop(shown, None)
        return found | self._named

    def _walk(self, root: Path, matches: set[Path] | None) -> Iterator[Path]:
        """Files below `root`; with `matches`, only those that are a match or lie inside one."""
        leading = {parent for match in matches or () for parent in match.parents}
        ours = own_folders()
        ignored = _ignored_by_git(root)
        pending = [(root, _inherited_rules(root), matches is None or root in matches)]
        while pending:
            folder, rules, wanted = pending.pop()
            rules = (*rules, *_rules_in(folder, ".gitignore"))
            try:
                entries = list(os.scandir(folder))
            except OSError as error:
                self.skipped[relative(folder, self.cwd)] = error.strerror or "cannot be read"
                continue
            if folder != root and any(entry.name == ".git" for entry in entries):
                ignored |= _ignored_by_git(folder)
            for entry in entries:
                path = Path(entry.path)
                chosen = wanted or path in (matches or ())
                if entry.name == ".git" or path in ours or not (chosen or path in leading):
                    continue
                if reason := _reason_to_skip(entry, root, rules) or (IGNORED if path in ignored else None):
                    self.skipped[escaped(relative(path, self.cwd))] = reason
                elif entry.is_dir(follow_symlinks=False):
                    pending.append((path, rules, chosen))
                elif entry.is_symlink():
                    self.links.append(relative(path, self.cwd))
                else:
                    yield path


def own_folders() -> set[Path]:
    """They may lie inside what the user named, and a journal holds what some roles must not see."""
    folders = (places.config_dir(), places.state_dir(), places.state_dir() / "projects", places.cache_dir())
    return {folder.resolve() for folder in folders}


def _reason_to_skip(entry: os.DirEntry[str], root: Path, rules: "Rules") -> str | None:
    if entry.is_symlink():
        return None if Path(os.path.realpath(entry)).is_relative_to(root) else "a link that leads outside"
    if not entry.is_dir() and not entry.is_file():
        return "not a regular file"
    if re.search("[\ud800-\udfff]", entry.name):
        return "its name is not valid text"
    path = entry.path.replace(os.sep, "/") + ("/" if entry.is_dir() else "")
    if holds_secrets(path, lambda: start_of(Path(entry))):
        return SECRET
    if path.endswith("/__pycache__/"):  # outside git too: what Python made of the files beside it
        return IGNORED
    for base, spec in reversed(rules):  # the nearest file that has a say decides
        ignored = spec.check_file(path[len(str(base)) :].lstrip("/")).include
        if ignored is not None:
            return IGNORED if ignored else None
    return None


def _ignored_by_git(folder: Path) -> set[Path]:
    """Git alone knows all of its means: a worktree's list, the user's own, a setting. The rules that are read here
    serve where git is absent, and inside an ignored folder that the user asked for by name."""
    if places.repository_root(folder) is None:
        return set()
    try:
        repository = Repository(folder, alone=True)
        status = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules")
        listed = fields(repository.git(*status, "--", str(folder)))
    except InputError:
        return set()
    return {repository.on_disk(line[3:]) for line in listed if line.startswith("!! ")}


def _inherited_rules(folder: Path) -> "Rules":
    """The rules from above. They are void when they ignore the folder itself, which the user asked for by name."""
    top = places.repository_root(folder)
    if top is None:
        return ()
    rules = _rules_in(top, ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(top):
            rules += _rules_in(parent, ".gitignore")
    ignored = any(base != folder and spec.match_file(f"{relative(folder, base)}/") for base, spec in rules)
    return () if ignored else rules


def _rules_in(folder: Path, name: str) -> "Rules":
    try:
        lines = (folder / name).read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return ()
    from pathspec import GitIgnoreSpec

    return ((folder, GitIgnoreSpec.from_lines(filter(is_valid_pattern, lines))),)
