"""The record of a binding debate: what was agreed, and on which bytes. It detects change; it is no signature."""

import json
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from disputatio.core.base.text import decode
from disputatio.core.errors import InputError
from disputatio.core.workspace.git import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, Entry, Repository, sha256_of
from disputatio.core.workspace.names import unescaped
from disputatio.core.workspace.uncommitted import disk_chunks

RECORD_FORMAT = 2

_A_RECORD = re.compile(rb'\s*\{\s*"format": ?\d+,\s*"run": ?"[^"]*",\s*"outcome": ?"\w+",\s*"manifest"')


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


class Policy(_Part):
    tolerate: Literal["critical", "high", "medium", "low"] | None = None
    require_proof: bool = False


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
    # Since format 2:
    policy: Policy = Policy()  # what the outcome rests on
    exclude: list[str] = []
    modes: dict[str, str] = {}  # git's, for each file whose mode is not 100644
    folder: str | None = None  # where a debate on a commit ran, from the top of the repository
    committed: list[str] = []  # of the files that were read from the disk, those that HEAD also held
    records: list[str] = []  # earlier records in the tree, which this one may replace

    @property
    def is_narrowed(self) -> bool:
        """Whether its scope is less than the whole repository."""
        tops = (posixpath.normpath(posixpath.join(self.folder or ".", name)) for name in self.scope)
        return bool(self.scope) and not any(set(top.split("/")) <= {".", ".."} for top in tops)


def parse_record(data: bytes, name: str) -> Record:
    try:
        content = json.loads(decode(data, name).text)
        if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > RECORD_FORMAT:
            raise InputError(f"{name} has a newer format than this release reads. Upgrade Disputatio.")
        return Record.model_validate(content)
    except (ValidationError, ValueError, RecursionError):
        raise InputError(f"{name} is not the record of a binding debate.") from None


def digest_on_disk(path: Path, *, follow: bool) -> str | None:
    try:
        if follow:
            path = Path(os.path.realpath(path))
        return sha256_of(disk_chunks(path)) if path.is_file() or (path.is_symlink() and not follow) else None
    except (OSError, ValueError):
        return None


def mode_on_disk(path: Path) -> str:
    try:
        mode = path.lstat().st_mode
    except (OSError, ValueError):
        return FILE_MODE
    return LINK_MODE if stat.S_ISLNK(mode) else EXECUTABLE_MODE if mode & stat.S_IXUSR else FILE_MODE


def state_of_files(
    cwd: Path, head: str | None, scope: Sequence[str], manifest: Iterable[ManifestEntry]
) -> dict[str, Any]:
    """The fields of a record that say how the files stand."""
    try:
        repository = Repository(cwd)
        everything = {repository.shown(place): entry for place, entry in repository.tree(head or "HEAD").items()}
    except InputError:
        if head:
            raise
        return {"tree": {}, "modes": _unusual({e.path: mode_on_disk(cwd / unescaped(e.path)) for e in manifest})}
    inside = repository.within(scope if head else ())
    tree = {path: entry for path, entry in everything.items() if head and inside(repository.from_root(path))}
    others = {entry.path: entry.sha256 for entry in manifest if entry.path not in tree}
    at_head = repository.digests({path: everything[path] for path in others if path in everything})
    modes = {path: mode_on_disk(cwd / unescaped(path)) for path in others} | {
        p: entry.mode for p, entry in tree.items()
    }
    return {
        "tree": repository.digests(tree),
        "modes": _unusual(modes),
        "folder": repository.from_root(".") if head else None,
        "committed": [path for path, digest in at_head.items() if digest == others[path]],
        "records": _records(repository, tree),
    }


def _unusual(modes: dict[str, str]) -> dict[str, str]:
    return {path: mode for path, mode in modes.items() if mode != FILE_MODE}


def _records(repository: Repository, tree: dict[str, Entry]) -> list[str]:
    paths = [path for path, entry in tree.items() if entry.mode == FILE_MODE and path.endswith((".json", ".record"))]
    blobs = repository.blobs([tree[path].id for path in paths])
    return [path for path, chunks in zip(paths, blobs, strict=True) if _A_RECORD.match(next(chunks, b""))]
