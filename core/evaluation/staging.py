"""Each run gets a copy of its twin and nothing else, so that no path, title or commit tells it which it has."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disputatio.core.base.plain import counted
from disputatio.core.base.text import lines_of
from disputatio.core.errors import InputError
from disputatio.core.evaluation.git_objects import commit_change, copy_objects, create, git, git_bytes
from disputatio.core.evaluation.suite import Case, Commits, Place, Twin
from disputatio.core.workspace.documents import shown_text
from disputatio.core.workspace.files import Workspace

_CHANGED_AT = (1_000_000_000, 1_000_000_000)  # or the twin that was edited last would show


@dataclass(frozen=True)
class _File:
    source: Path
    name: str

    @property
    def options(self) -> dict[str, Any]:
        return {"paths": [f"./{self.name}"]}

    def digest(self) -> str:
        return hashlib.sha256(self.source.read_bytes()).hexdigest()

    def copy_to(self, folder: Path) -> None:
        _copy(self.source, folder / self.name)

    def text(self, folder: Path, place: Place) -> str:
        return Workspace([f"./{self.name}"], folder).text(self.name)

    def before_edits(self, path: str) -> str | None:
        return Workspace([str(self.source)], self.source.parent).read(self.source.name)


@dataclass(frozen=True)
class _Folder:
    source: Path

    @property
    def options(self) -> dict[str, Any]:
        return {"paths": ["."]}

    def _files(self) -> Iterator[Path]:
        for folder, folders, files in os.walk(self.source):
            folders[:] = sorted(set(folders) - {".git", "__pycache__"})  # both name where the files came from
            for path in (Path(folder, name) for name in sorted({*folders, *files} - {".git"})):
                if path.is_symlink() and not path.resolve().is_relative_to(self.source):
                    raise InputError(f"{path} is a link that leads out of its twin.")
                if path.is_symlink() or path.is_file():
                    yield path.relative_to(self.source)

    def _link(self, name: Path) -> str:
        return os.path.relpath((self.source / name).resolve(), (self.source / name).parent)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name in self._files():
            path = self.source / name
            content = os.fsencode(self._link(name)) if path.is_symlink() else path.read_bytes()
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
        return digest.hexdigest()

    def copy_to(self, folder: Path) -> None:
        for name in self._files():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (self.source / name).is_symlink():
                (folder / name).symlink_to(self._link(name))
            else:
                _copy(self.source / name, folder / name)

    def text(self, folder: Path, place: Place) -> str:
        return Workspace(["."], folder).text(place.path or "")

    def before_edits(self, path: str) -> str | None:
        return Workspace([f"./{path}"], self.source).read(path) if (self.source / path).is_file() else None


@dataclass(frozen=True)
class _Change:
    repository: Path
    before: str  # trees
    after: str

    @property
    def options(self) -> dict[str, Any]:
        return {"diff": "HEAD~1..HEAD"}

    def digest(self) -> str:
        return f"{self.before} {self.after}"

    def copy_to(self, folder: Path) -> None:
        create(folder, like=self.after)
        copy_objects(self.repository, folder, (self.before, self.after))
        git(folder, "reset", "--quiet", "--hard", commit_change(folder, self.before, self.after)[1])

    def text(self, folder: Path, place: Place) -> str:
        tree = self.after if place.side == "head" else self.before
        try:
            content = git_bytes(folder, "cat-file", "blob", f"{tree}:{place.path}")
        except InputError:
            raise InputError(f"the {place.side} of the flawed range has no file {place.path}.") from None
        return shown_text(content, place.path or "").text

    def before_edits(self, path: str) -> None:
        """A change is judged as submitted."""


Subject = _File | _Folder | _Change


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)
    os.utime(target, _CHANGED_AT)


def _change(commits: Commits, suite: Path) -> _Change:
    repository = suite / commits.repository
    if (ends := re.fullmatch(r"(.+?)(\.\.\.?)(.+)", commits.range)) is None:
        raise InputError(f"{commits.range!r} is not a range. Give both ends, as in BASE..HEAD.")

    def commit(revision: str) -> str:
        try:
            return git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except InputError:
            git(repository, "rev-parse", "--git-dir")  # says so if this is no repository
            raise InputError(f"{revision!r} is not a commit in {commits.repository}.") from None

    base, head = commit(ends[1]), commit(ends[3])
    if ends[2] == "...":
        base = git(repository, "merge-base", base, head)
    return _Change(repository, *git(repository, "rev-parse", f"{base}^{{tree}}", f"{head}^{{tree}}").split())


def subject_of(case: Case, twin: Twin, suite: Path) -> Subject:
    named = case.subject(twin)
    if isinstance(named, Commits):
        return _change(named, suite)
    path = suite / named
    if path.is_dir():
        return _Folder(path.resolve())
    alike = Path(str(case.flawed)).name == Path(str(case.sound)).name
    return _File(path, path.name if alike else f"subject{path.suffix}")


def check_flaw(case: Case, flawed: Subject, folder: Path) -> None:
    """Against its copy in `folder`. A flaw at lines that nobody can cite would count as missed by every arm."""
    for place in case.flaw.places:
        length = len(lines_of(flawed.text(folder, place)))
        if place.lines[1] > length:
            name = place.path or case.flawed
            raise InputError(f"the flaw's lines are {list(place.lines)}, but {name} has {counted(length, 'line')}.")
