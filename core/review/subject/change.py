"""A diff as the subject. Prompts show one part of it, and tools read its head and its base."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from disputatio.core.base.tools import Tool
from disputatio.core.engine.run import Run
from disputatio.core.review.objection import Blame, Cited, Objection, Place
from disputatio.core.review.subject.case import Case
from disputatio.core.review.subject.parts import Part, patch_of, shared_sections
from disputatio.core.review.subject.revised import Texts
from disputatio.core.review.subject.submitted import Submitted
from disputatio.core.workspace.change_set import ChangeSet, Side
from disputatio.core.workspace.files import Readable, Workspace
from disputatio.core.workspace.quotes import Evidence, find_in_change, quote_occurs
from disputatio.core.workspace.reading import change_tools
from disputatio.core.workspace.snapshots import Sides, Snapshot


class _HeadWithMaterial(Snapshot):
    """The head, and such `--file` material as it lacks."""

    def __init__(self, cwd: Path, change: ChangeSet, named: Sequence[str]) -> None:
        super().__init__(cwd, change.head, change.exclude, beside=change.base)
        self._named = named

    @cached_property
    def _material(self) -> Workspace:
        return Workspace(self._named, self.cwd)

    @cached_property
    def _extra(self) -> set[str]:
        return set(self._material.files()) - set(super().files())

    def files(self) -> list[str]:
        return sorted({*super().files(), *self._extra})

    def text(self, path: str) -> str:
        return self._material.text(path) if self.locate(path) in self._extra else super().text(path)

    def texts(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        yield from super().texts([path for path in paths if path not in self._extra])
        yield from ((path, self._material.read(path)) for path in paths if path in self._extra)


class ChangeUnderReview(Submitted):
    def __init__(
        self, run: Run, case: Case, change: ChangeSet, parts: Sequence[Part], jobs: int, skipped: Collection[str]
    ) -> None:
        super().__init__(run, case)
        self.base, self.jobs = change.base, jobs
        self._change = change
        self._parts = parts or [()]
        self.parts = len(self._parts)
        self._shared = shared_sections(change, skipped)
        self._sides = Sides(change, run.cwd)
        if case.material.named and not case.commit:
            self._sides.head = _HeadWithMaterial(run.cwd, change, case.material.named)

    @cached_property
    def _source(self) -> Readable:
        return Snapshot(self._run.cwd, self._change.head, self._change.exclude, beside=self._change.base)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return change_tools(self._sides, send_secrets=self._run.settings.send_secrets)

    def files_in(self, part: int) -> list[str]:
        return [self._change.files[piece.file].path for piece in self._parts[part]]

    def part_of(self, path: str | None, line: int | None = None) -> int:
        """The one with the hunk that begins nearest to that line."""
        starts = self._starts.get(path or "", ())
        return min(((abs(start - (line or 0)), part) for start, part in starts), default=(0, 0))[1]

    @cached_property
    def _starts(self) -> dict[str, list[tuple[int, int]]]:
        """For each file, by either of its names: the line at which each hunk begins, and its part."""
        starts: dict[str, list[tuple[int, int]]] = {}
        for number, part in enumerate(self._parts):
            for file, hunks in (piece.of(self._change) for piece in part):
                for path in {file.path, file.base_path}:
                    starts.setdefault(path, []).extend([(hunk.new_start, number) for hunk in hunks] or [(0, number)])
        return starts

    def part_for(self, objection: Objection) -> int:
        named = [file.path for file in self._change.to_show if file.path in objection.text]
        return self.part_of(objection.path or max(named, key=len, default=None), objection.line)

    def editable(self, part: int, cited: Sequence[str]) -> Mapping[str, str]:
        gone = {file.path for file in self._change.files if file.status == "removed"}
        return Texts(self._source, [path for path in cited or self.files_in(part) if path not in gone])

    def as_it_stands(self, part: int) -> str:
        return patch_of(self._change, self._parts[part])

    def sections(self, part: int) -> dict[str, str]:
        return self._shared | {"subject": self.as_it_stands(part) or "No file of the change is new to this review."}

    def find(self, quote: str | None, citation: str | None, read: Sequence[str]) -> Evidence:
        material = self.case.material.files
        found = find_in_change(quote, citation, self._sides, material)
        if found.verified is False and read and not citation:
            return find_in_change(quote, None, self._sides, {path: self._sides.head.read(path) or "" for path in read})
        return found

    def text_on(self, side: str, path: str) -> str | None:
        on: Side = "base" if side == "base" else "head"
        return self._sides[on].read(self._sides.path_on(on, path)) or self.case.material.files.get(path)

    def _in_messages(self, quote: str) -> bool:
        return any(quote_occurs(quote, message) for message in self._change.messages)

    def cited(self, quote: str, citation: str | None) -> Cited:
        found = self.find(quote, citation, ())
        if not found.verified and self._in_messages(quote):
            return Cited(quote=quote, citation=citation, verified=True)
        return super().cited(quote, citation)

    def is_changed(self, place: Place) -> bool:
        """Whether the change adds or removes one of these lines."""
        file = self._change.file(place.path or "")
        changed = (line for hunk in (file.hunks if file else ()) for line in hunk.lines(place.side, changed_only=True))
        return any((place.line or 0) <= line <= (place.end_line or 0) for line in changed)

    def blame(self, how: str, quote: str, citation: str | None) -> Blame:
        place = self.place(quote, citation, ())
        if self.is_changed(place):
            return Blame(how=how, quote=quote, citation=citation, verified=True, path=place.path, line=place.line)
        return Blame(how=how, quote=quote, citation=citation, verified=how == "claims" and self._in_messages(quote))
