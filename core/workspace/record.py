"""A binding record, and the check of it against the files as they are now. It detects change; it is no signature."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from disputatio.core.errors import InputError
from disputatio.core.text import read_text
from disputatio.core.workspace.changes import resolve_range
from disputatio.core.workspace.files import Workspace, relative
from disputatio.core.workspace.git import Repository, fields

RECORD_FORMAT = 1
AGREEMENTS = ("agreement", "agreement_if_revised")


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ManifestEntry(_Part):
    path: str
    sha256: str
    part: str


class Commits(_Part):
    range: str | None
    base: str | None
    head: str | None


class JournalHash(_Part):
    sha256: str
    bytes: int  # the hash is of this many, since the journal's last events come after the record


class Record(_Part):
    format: int = RECORD_FORMAT
    run: str
    outcome: str
    manifest: list[ManifestEntry]
    not_covered: dict[str, str]
    commits: Commits
    scope: list[str]
    tree: dict[str, str]  # every file of the scope at the pinned commit, with its SHA-256
    parties: dict[str, str]
    ledger: list[dict[str, Any]]
    journal: JournalHash


def read_record(path: Path) -> Record:
    try:
        data = json.loads(read_text(path).text)
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > RECORD_FORMAT:
            raise InputError(f"{path} has a newer format than this release reads. Upgrade Disputatio.")
        return Record.model_validate(data)
    except (ValidationError, ValueError, RecursionError):
        raise InputError(f"{path} is not the record of a binding debate.") from None


def _on_disk(path: Path, *, follow: bool) -> str | None:
    try:
        if path.is_symlink() and not follow:
            return hashlib.sha256(os.fsencode(path.readlink())).hexdigest()
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None


def _as_git_would_store(repository: Repository, path: str, digest: str) -> bool:
    """A checkout may differ from its commit by line ends or a filter, and a submodule is a folder."""
    try:
        if repository.hashes("HEAD", [path]).get(path) != digest:
            return False
        if (repository.cwd / path).is_dir():
            return not repository.dirty([path])
        name = repository.from_root(path)
        return repository.git("hash-object", "--", name) == repository.git("rev-parse", f"HEAD:{name}")
    except InputError:
        return False


def _in_scope(record: Record, cwd: Path, repository: Repository | None) -> list[str]:
    if repository is None:
        return Workspace([name for name in record.scope if (cwd / name).exists()], cwd).files()
    inside = repository.within(record.scope)
    listed = fields(repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    return [repository.shown(path) for path in listed if inside(path)]


def _base_differences(record: Record, repository: Repository | None) -> Iterator[str]:
    if not (record.commits.range and record.commits.base):
        return
    try:
        base = resolve_range(repository, record.commits.range).base if repository else None
    except InputError as error:
        yield f"the base commit cannot be checked: {error}"
        return
    if base != record.commits.base:
        yield f"the base commit of {record.commits.range} is {base or 'unknown here'}, not {record.commits.base}"


def differences(record: Record, cwd: Path, record_path: Path) -> list[str]:
    """Every reason why the record does not stand for these files; none if it does."""
    try:
        repository = Repository(cwd) if record.commits.head else None
    except InputError:
        repository = None
    found = [] if record.outcome in AGREEMENTS else [f"the outcome is {record.outcome}, which is no agreement"]
    expected = record.tree | {entry.path: entry.sha256 for entry in record.manifest}
    if not expected:
        found.append("the record covers no file")
    for path, digest in expected.items():
        if _on_disk(cwd / path, follow=path not in record.tree) != digest and not (
            repository and _as_git_would_store(repository, path, digest)
        ):
            found.append(f"{'changed' if os.path.lexists(cwd / path) else 'missing'}: {path}")
    if record.scope:
        known = {*expected, relative(record_path.resolve(), cwd.resolve())}
        found += [f"added: {path}" for path in _in_scope(record, cwd, repository) if path not in known]
    return [*found, *_base_differences(record, repository)]
