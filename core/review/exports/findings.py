"""A run's ledger as findings. Runs of the first release lack most of these keys."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from disputatio.core.base import places
from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.text import read_bytes
from disputatio.core.errors import InputError
from disputatio.core.report.run_view import RunView
from disputatio.core.workspace.change_set import INDEX, WORKING, Side
from disputatio.core.workspace.edits import Edit
from disputatio.core.workspace.names import relative, unescaped
from disputatio.core.workspace.snapshots import Snapshot

_DROPPED = ("withdrawn", "dismissed")


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class NewFile(_Part):
    path: str
    content: str


class Proof(_Part):
    status: str
    control: str | None = None
    command: str = ""
    files: tuple[NewFile, ...] = ()
    fix: tuple[Edit, ...] = ()


class Finding(_Part):
    id: str
    text: str
    status: str
    settled: bool
    severity: str = ""
    citation: str | None = None
    quote_verified: bool | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    side: Side = "head"
    ruling: str | None = None
    reason: str | None = None
    confirmed: bool = False
    tolerated: bool = False
    carried: bool = False
    fingerprint: str = ""
    edits: tuple[Edit, ...] = ()
    proof: Proof | None = None

    @property
    def proved(self) -> bool:
        return self.proof is not None and self.proof.status == "proved"

    @property
    def dropped(self) -> bool:
        return self.status in _DROPPED

    @property
    def fix(self) -> tuple[Edit, ...]:
        """The lead's edits, or else the critic's fix if the proof passed on it."""
        return self.edits or (self.proof.fix if self.proof and self.proved and self.proof.control == "fix" else ())

    @property
    def identity(self) -> str:
        return self.fingerprint or hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:16]

    @property
    def marks(self) -> list[str]:
        """How far it can be trusted, in a few words."""
        standing = "proved" if self.proved else "confirmed" if self.confirmed else self.status
        proof = f"proof {self.proof.status}" if self.proof and not self.proved else ""
        evidence = "evidence not found" if self.quote_verified is False else ""
        return list(filter(None, [self.severity, standing, proof, evidence, "tolerated" if self.tolerated else ""]))


class ChangedFile(_Part):
    path: str
    hunks: tuple[tuple[int, int, int, int], ...] = ()


class Change(_Part):
    head: str
    root: str
    files: tuple[ChangedFile, ...]


class Review:
    def __init__(self, view: RunView) -> None:
        self.view = view
        self.cwd = Path(view.started.cwd)
        self.findings = [
            Finding.model_validate(
                {key: value for key, value in entry.data.items() if value is not None and "severity" in entry.data}
                | {"id": entry.id, "text": entry.text, "status": entry.status, "settled": entry.settled}
            )
            for entry in (thread.entry for thread in view.ledger)
        ]
        self.change = Change.model_validate(view.details["change"]) if view.details.get("change") else None
        self._originals: dict[str, bytes | None] = {}
        self._hunks = {file.path: file.hunks for file in self.change.files} if self.change else {}

    @property
    def unsettled(self) -> list[Finding]:
        """The proved first, then by severity."""
        ranks = {severity: rank for rank, severity in enumerate(SEVERITIES)}
        standing = [finding for finding in self.findings if not finding.settled]
        return sorted(standing, key=lambda f: (not f.proved, ranks.get(f.severity, len(ranks)), not f.confirmed))

    @property
    def is_pinned(self) -> bool:
        """Whether what was reviewed is a commit."""
        return self.change is not None and self.change.head not in (INDEX, WORKING)

    @cached_property
    def _root(self) -> Path:
        if self.change:
            return Path(os.path.normpath(self.cwd / self.change.root))
        return places.repository_root(self.cwd) or self.cwd

    def from_root(self, path: str) -> str:
        """As a code host names a file."""
        return relative(self.cwd / path, self._root)

    def in_diff(self, path: str, side: Side, first: int, last: int) -> bool:
        """Whether one hunk holds all of these lines."""
        ranges = (hunk[2:] if side == "head" else hunk[:2] for hunk in self._hunks.get(path, ()))
        return unescaped(path) == path and any(start <= first and last < start + count for start, count in ranges)

    def line_at_head(self, path: str, base_line: int) -> int:
        """Roughly where a line of the base was."""
        above = [hunk for hunk in self._hunks.get(path, ()) if hunk[0] <= base_line]
        if not above:
            return base_line
        old_start, old_lines, new_start, new_lines = above[-1]
        past = base_line - old_start - old_lines
        return max(new_start + (min(base_line - old_start, new_lines - 1) if past < 0 else new_lines + past), 1)

    @cached_property
    def _head(self) -> Snapshot | None:
        return Snapshot(self.cwd, self.change.head) if self.change else None

    def original(self, path: str) -> bytes | None:
        """A file as it was reviewed if that was a commit, and otherwise as it is now."""
        if path not in self._originals:
            try:
                self._originals[path] = self._head.data(path) if self._head else read_bytes(self.cwd / unescaped(path))
            except InputError:
                self._originals[path] = None
        return self._originals[path]
