"""A change under review, as it is stored with a run: every changed file, with its hunks or the reason for none."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from disputatio.core.base.plain import counted
from disputatio.core.errors import InputError

Status = Literal["added", "removed", "modified", "renamed"]
Side = Literal["head", "base"]
Span = tuple[str, str, int, int]  # path; "head", "base" or "diff"; the first and last line, or hunk, counted from 1

INDEX, WORKING = "index", "working"  # the versions of a project that are not commits


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Hunk(_Part):
    text: str  # from its @@ line to its last line end
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    above: str = ""  # the unchanged lines from the start of its function, marked as context. No two hunks share one
    below: str = ""  # and those to the end of its function

    @property
    def wide(self) -> "Hunk":
        """The hunk with the rest of its function."""
        up, down = self.above.count("\n"), self.below.count("\n")
        if not up + down:
            return self
        head, _, body = self.text.partition("\n")
        old_start, new_start = self.old_start - up + (not self.old_lines), self.new_start - up + (not self.new_lines)
        old, new = self.old_lines + up + down, self.new_lines + up + down
        head = f"@@ -{old_start},{old} +{new_start},{new} @@{'' if up else head.split('@@', 2)[2]}"
        text = f"{head}\n{self.above}{body}{self.below}"
        return Hunk(text=text, old_start=old_start, old_lines=old, new_start=new_start, new_lines=new)

    def lines(self, side: Side, *, changed_only: bool = False) -> dict[int, str]:
        """That side's lines, by their numbers."""
        mark, start = ("+", self.new_start) if side == "head" else ("-", self.old_start)
        own = [line for line in self.text.split("\n")[1:-1] if line[0] in (" ", mark)]
        return {number: line[1:] for number, line in enumerate(own, start) if line[0] == mark or not changed_only}


class FileChange(_Part):
    path: str
    status: Status
    old_path: str | None = None  # when renamed
    old_mode: str | None = None  # git's; None on a side that lacks the file
    new_mode: str | None = None
    old_id: str | None = None  # of git's object, also for a working file; None on a side that lacks the file
    new_id: str | None = None
    notes: tuple[str, ...] = ()  # what hunks cannot say: a link, a submodule, other line ends
    hunks: tuple[Hunk, ...] = ()
    added: int = 0
    removed: int = 0
    excluded: str = ""  # the rule that leaves it out
    unseen: str = ""  # why it cannot be shown, though no rule leaves it out
    plain: bool = True  # whether git, too, takes it for lines of text

    @property
    def base_path(self) -> str:
        return self.old_path or self.path

    @property
    def summary(self) -> str:
        name = f"{self.old_path} -> {self.path}" if self.old_path else self.path
        if reason := self.excluded or self.unseen:
            return f"{self.status}: {name} (not shown: {reason})"
        return f"{self.status}: {name} (+{self.added} -{self.removed})"

    def text(self, hunks: Iterable[Hunk] | None = None, *, wide: bool = False) -> str:
        """Its patch, with all of its hunks or with those given. `wide` shows each with its enclosing function."""
        lines = [f"diff --git a/{self.base_path} b/{self.path}"]
        if self.old_mode is None:
            lines.append(f"new file mode {self.new_mode}")
        elif self.new_mode is None:
            lines.append(f"deleted file mode {self.old_mode}")
        elif self.old_mode != self.new_mode:
            lines += [f"old mode {self.old_mode}", f"new mode {self.new_mode}"]
        if self.old_path:
            lines += [f"rename from {self.old_path}", f"rename to {self.path}"]
        lines += [f"note: {note}" for note in self.notes]
        if body := "".join((hunk.wide if wide else hunk).text for hunk in (self.hunks if hunks is None else hunks)):
            lines.append(f"--- a/{self.base_path}" if self.old_mode else "--- /dev/null")
            lines.append(f"+++ b/{self.path}" if self.new_mode else "+++ /dev/null")
        return "\n".join([*lines, body])


class ChangeSet(_Part):
    range: str  # as the user gave it
    title: str
    base: str  # for `a...b`, the commit where they parted
    head: str  # a commit, INDEX or WORKING
    root: str = "."  # the top of the repository, from the current folder
    folder: str = "."  # the current folder, from the top of the repository
    scope: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    files: tuple[FileChange, ...] = ()
    messages: tuple[str, ...] = ()  # of its commits, oldest first
    rules: dict[str, str] = {}  # the repository's rules for reviewers, as they stand at the base
    warnings: tuple[str, ...] = ()
    changed_tests: tuple[str, ...] = ()  # the tests that it deletes or takes a line from, by their paths at the base
    branch: str = ""  # the one that the range's head names, or else the one that was checked out
    tip: str | None = None  # the head's commit, or the commit that the uncommitted work lies on
    mainline: dict[str, str] = {}  # the commit of the default branch, by its name at the remote and here
    base_tree: str = ""  # a digest of every file of that side, the same whether or not they are committed
    head_tree: str = ""

    @property
    def commit(self) -> str | None:
        return None if self.head in (INDEX, WORKING) else self.head

    @property
    def to_show(self) -> list[FileChange]:
        return [file for file in self.files if not (file.excluded or file.unseen)]

    @cached_property
    def _by_path(self) -> dict[str, FileChange]:
        return {file.base_path: file for file in self.files} | {file.path: file for file in self.files}

    def from_root(self, path: str) -> str:
        """One of its paths, from the top of the repository."""
        return posixpath.normpath(posixpath.join(self.folder, path))

    def file(self, path: str) -> FileChange | None:
        """By its name on either side."""
        return self._by_path.get(path)

    def require_something(self) -> None:
        """An InputError if nothing changed, or if every changed file is excluded."""
        if not self.files:
            cures = {INDEX: "Stage some with `git add`.", WORKING: "For committed work, give a range: main...HEAD."}
            raise InputError(
                f"{'The index' if self.head == INDEX else f'The range {self.range!r}'} holds no change"
                f"{' in those paths' if self.scope else ''}. "
                + cures.get(self.head, "Check the order: the base comes first.")
            )
        if all(file.excluded for file in self.files):
            raise InputError(
                f"This change has only files that are not shown, so agreement would cover nothing: "
                f"{some([f'{file.path} ({file.excluded})' for file in self.files])}. --allow-empty lets it pass."
            )

    def outline(self) -> dict[str, Any]:
        """For a result: where the change lies, without its text. A hunk is its four numbers."""
        files = [
            {
                "path": file.path,
                "old_path": file.old_path,
                "status": file.status,
                "hunks": [[h.old_start, h.old_lines, h.new_start, h.new_lines] for h in file.hunks if file.plain],
            }
            for file in self.files
        ]
        return {"base": self.base, "head": self.head, "root": self.root, "files": files}


def some(items: Sequence[str], most: int = 5) -> str:
    more = f" and {counted(len(items) - most, 'other')}" if len(items) > most else ""
    return ", ".join(items[:most]) + more
