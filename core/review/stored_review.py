"""A stored run of objections, as typed values: what its report, its exports, `apply` and the console read."""

import json
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.report.loading import load
from disputatio.core.report.run_view import RunView
from disputatio.core.review.details import Details
from disputatio.core.review.objection import Objection
from disputatio.core.review.records.verify import working_folder
from disputatio.core.review.subject.places import place_in
from disputatio.core.review.upgrades import objection_of
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, Side
from disputatio.core.workspace.names import relative, unescaped
from disputatio.core.workspace.quotes import Evidence, quote_occurs
from disputatio.core.workspace.snapshots import Snapshot, git_text

METHODS = ("debate", "discuss", "advocate")


def by_attention(objection: Objection) -> tuple[bool, bool, bool, int, bool]:
    """The unsettled first; among them those that stand in the way, the proved, and the gravest."""
    passes = objection.tolerated or objection.is_old
    rank = SEVERITIES.index(objection.severity)
    return objection.settled, passes, not objection.proved, rank, not objection.confirmed


class Review:
    def __init__(self, view: RunView, folder: RunFolder | None = None) -> None:
        self.view, self.folder = view, folder
        self.cwd = Path(view.started.cwd)
        is_ours = view.card.name in METHODS
        self.details = Details.model_validate(view.details if is_ours else {})
        self.findings = [
            objection_of(
                {"id": entry.id, "text": entry.text, "status": entry.status, **entry.data}, self.details.checks
            )
            for entry in (thread.entry for thread in view.ledger)
            if is_ours and "severity" in entry.data
        ]
        self.change = self.details.change
        self._originals: dict[str, bytes | None] = {}
        self._hunks = {file.path: file.hunks for file in self.change.files} if self.change else {}

    @classmethod
    def with_secrets(cls, folder: RunFolder) -> "Review":
        """Unmasked, for what goes into the user's own files or into another run."""
        return cls(load(folder, masks=False)[1], folder)

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """As the run stored them, with any secrets."""
        assert self.folder
        return dict(json.loads(self.folder.get(self.view.started.inputs)))

    @cached_property
    def change_set(self) -> ChangeSet | None:
        """The diff itself. Format 1 kept only its text."""
        return ChangeSet.model_validate(stored) if (stored := self.inputs.get("change")) else None

    @property
    def unsettled(self) -> list[Objection]:
        return sorted((finding for finding in self.findings if finding.unsettled), key=by_attention)

    @property
    def is_revision(self) -> bool:
        """Whether its edits build on one another, as on documents, or are each a suggestion of their own."""
        return bool(self.details.diff) and not self.is_submitted

    @property
    def is_submitted(self) -> bool:
        return bool(self.change or (self.details.binding and self.details.head))

    def working_folder(self, cwd: Path) -> Path:
        """Its paths are relative to where it started. This is that folder in the working tree that holds `cwd`."""
        return working_folder(self.cwd, cwd)

    def placed(self, finding: Objection) -> Objection:
        """With its quoted lines, which formats 1 and 2 did not keep."""
        if finding.quoted_lines or not (finding.path and finding.line and finding.side == "head"):
            return finding
        with suppress(InputError):
            found = Evidence(verified=True, path=finding.path, line=finding.line, end_line=finding.end_line)
            place = place_in(git_text(self.original(finding.path) or b"", finding.path), found)
            if quote_occurs(finding.quote or "", place.quoted_lines or ""):
                return finding.changed(**dict(place))
        return finding

    @property
    def revision(self) -> str:
        """The lead's edits to documents, as one diff."""
        private = self.details.private_diff
        return self.folder.get(private) if private and self.folder and not self.view.masks else self.details.diff

    @property
    def is_pinned(self) -> bool:
        """Whether what was reviewed is a commit."""
        return self.change is not None and self.change.head not in (INDEX, WORKING)

    @cached_property
    def root(self) -> Path:
        if self.change:
            return Path(os.path.normpath(self.cwd / self.change.root))
        return places.repository_root(self.cwd) or self.cwd

    def from_root(self, path: str) -> str:
        """As a code host names a file."""
        return relative(self.cwd / path, self.root)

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
