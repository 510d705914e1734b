"""What has changed in the subject since an earlier review."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from disputatio.core.base.text import lines_of
from disputatio.core.errors import InputError
from disputatio.core.review.follow_up.previous import Previous
from disputatio.core.review.subject.case import Case, sha256
from disputatio.core.review.subject.revised import diff_to_send
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, FileChange, Side
from disputatio.core.workspace.files import Readable, Workspace
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.quotes import Evidence, find_evidence, find_in_change
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Sides, Snapshot


@dataclass(frozen=True)
class Now:
    """The subject of the run that is being planned."""

    cwd: Path
    case: Case
    change: ChangeSet | None
    binding: bool

    @property
    def scope(self) -> tuple[str, ...]:
        return self.change.scope if self.change else self.case.subject.named

    @cached_property
    def digests(self) -> dict[str, str] | None:
        """Of what each file puts before the critics. None where the files are too many to read."""
        if self.change:
            texts = {file.path: re.sub(r"(?m)^@@.*", "", file.text()) for file in self.change.files}
        elif not (texts := self.case.subject.files):
            return None
        return {path: sha256(text.encode("utf-8", "replace"))[:16] for path, text in texts.items()}

    @cached_property
    def _sides(self) -> Sides | None:
        return Sides(self.change, self.cwd) if self.change else None

    @cached_property
    def _folder(self) -> Readable:
        return Workspace(() if self.case.subject.files else self.scope, self.cwd, self.case.exclude)

    def read(self, path: str, side: Side = "head") -> str | None:
        if self._sides:
            return self._sides[side].read(self._sides.path_on(side, path))
        return self.case.subject.files.get(path) or self._folder.read(path)

    def find(self, quote: str, citation: str | None) -> Evidence:
        if self._sides:
            return find_in_change(quote, citation, self._sides)
        return find_evidence(quote, citation, self.case.subject.files, self.read)

    def has_the_scope_of(self, previous: Previous) -> bool:
        before = previous.details
        pairs = ((before.scope, self.scope), (before.exclude, self.case.exclude))
        is_alike = (before.range is None) == (self.change is None) and not previous.moved
        return is_alike and all(theirs is not None and set(theirs) == set(ours) for theirs, ours in pairs)


def changes_since(previous: Previous, now: Now, *, mask: bool) -> dict[str, str] | None:
    """Each changed file's diff, or nothing where that cannot be shown. None if it is not known what has changed."""
    paths = _changed_paths(previous, now)
    if paths is None:
        return None
    try:
        before = _texts_then(previous, now, paths)
    except InputError:
        before = {}
    diffs = dict.fromkeys(paths, "")
    for path, then in before.items():
        text = now.read(path) or ""
        if now.change and previous.details.change and previous.details.change.head in (INDEX, WORKING):
            text = masked(text)  # as the stored hunks are
        diffs[path] = diff_to_send({path: then}, {path: text}, mask=mask)
    return diffs


def _head_of(previous: Previous) -> str | None:
    head = previous.details.change.head if previous.details.change else previous.details.head
    return head if head and head.isalnum() and head not in (INDEX, WORKING) else None


def _changed_paths(previous: Previous, now: Now) -> list[str] | None:
    """To look at other files is not to change any."""
    head, before = _head_of(previous), previous.details.digests
    if now.change and now.change.commit and head == now.change.commit:
        return []
    if now.change and head and (before is None or not now.has_the_scope_of(previous)):
        with suppress(InputError):
            old, new = Snapshot(now.cwd, head), Snapshot(now.cwd, now.change.head)
            return sorted({new.repository.shown(place) for place, _ in old.entries.items() ^ new.entries.items()})
    if before is None or now.digests is None or previous.moved:
        return None
    paths = before.keys() | now.digests.keys() if now.has_the_scope_of(previous) else before.keys() & now.digests.keys()
    return sorted(path for path in paths if before.get(path) != now.digests.get(path))


def _texts_then(previous: Previous, now: Now, paths: Sequence[str]) -> Mapping[str, str]:
    """From the earlier commit if this clone has it, or from what the run stored."""
    if now.change:
        paths = [path for path in paths if not ((file := now.change.file(path)) and (file.excluded or file.unseen))]
        if (head := _head_of(previous)) and Repository(now.cwd).commit(head):
            then = Snapshot(now.cwd, head, now.case.exclude)
            return {path: then.read(path) or "" for path in paths if path not in then.skipped}
    review = previous.review
    if not (review and review.folder) or previous.moved:
        return {}
    if not now.change:
        return {path: review.inputs["case"]["subject"]["files"].get(path, "") for path in paths}
    if (change := review.change_set) is None:
        return {}
    base = Snapshot(now.cwd, change.base, now.case.exclude)
    files = {path: change.file(path) or FileChange(path=path, status="modified") for path in paths}
    shown = {path: file for path, file in files.items() if not (file.excluded or file.unseen or path in base.skipped)}
    return {path: _with_hunks(masked(base.read(file.base_path) or ""), file) for path, file in shown.items()}


def _with_hunks(base: str, file: FileChange) -> str:
    lines = lines_of(base)
    for hunk in reversed(file.hunks):
        start = hunk.old_start - 1 if hunk.old_lines else hunk.old_start
        lines[start : start + hunk.old_lines] = hunk.lines("head").values()
    return "".join(f"{line}\n" for line in lines)
