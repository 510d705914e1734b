"""The subject in the course of a run: what prompts and tools show of it, and what edits make of it."""

from collections.abc import Sequence
from functools import cached_property

from disputatio.core.methods.material import files_section
from disputatio.core.methods.objections.case import POSITION, Case, sha256
from disputatio.core.methods.objections.draft import Draft, unified_diff
from disputatio.core.methods.objections.replies import Edit, Point
from disputatio.core.run.blocks import Bullets, Code, Paragraph
from disputatio.core.run.run import Run
from disputatio.core.text import read_bytes
from disputatio.core.tools import Tool
from disputatio.core.workspace.files import Readable, Workspace
from disputatio.core.workspace.pinned import PinnedWorkspace
from disputatio.core.workspace.quotes import check_evidence
from disputatio.core.workspace.reading import reading_tools


def subject_section(case: Case, files: dict[str, str]) -> str:
    if list(files) == [POSITION] and case.topic:
        return files[POSITION]
    return "\n\n".join(filter(None, [case.patch, files_section(files), case.subject.outline]))


class Subject(Readable):
    """As a Readable it is what the user named, with the lead's edits laid over it."""

    def __init__(self, run: Run, case: Case, position: str = "") -> None:
        self._run = run
        self._case = case
        files = {POSITION: position} if case.topic else case.subject.files
        self.draft = Draft(files, single=len(files) == 1 and not case.is_project)
        self.hashes = dict(case.hashes)
        self.failed_edits: list[str] = []  # those of the lead's last turn
        self._all_failed: list[str] = []
        self._listed = list(files)

    @cached_property
    def _source(self) -> Readable:
        """Opened on first use, so that a replay needs none of the original files."""
        if self._case.commit:
            return PinnedWorkspace(self._case.reads, self._run.cwd, self._case.commit)
        return Workspace(self._case.reads, self._run.cwd)

    @property
    def _version(self) -> dict[str, str]:
        return self.draft.original if self._case.as_submitted else self.draft.current

    @property
    def shown(self) -> dict[str, str]:
        return {path: self._version[path] for path in self._listed}

    def files(self) -> list[str]:
        return self._source.files()

    def locate(self, path: str) -> str:
        return self._source.locate(path)

    def text(self, path: str) -> str:
        place = self.locate(path)
        return self._version[place] if place in self._version else self._source.text(path)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return reading_tools(self) if self._case.reads else ()

    @property
    def section(self) -> str:
        unlisted = {path: text for path, text in self._version.items() if path not in self._listed}
        edited = unified_diff(self.draft.original, unlisted)
        heading = "The lead's edits so far, which the tools show as made:"
        return subject_section(self._case, self.shown) + (f"\n\n{heading}\n{edited}" if edited else "")

    def check(self, point: Point, read: Sequence[str]) -> bool | None:
        """Against the version that is being judged, which is the one that the point's author saw."""
        if point.citation:
            subjects = {} if self._case.is_project else self.shown
            known = self._case.material.files
            return check_evidence(point.quote, point.citation, subjects, lambda p: self.read(p) or known.get(p))
        seen = {path: self.read(path) or "" for path in read} if self._case.is_project else {}
        return check_evidence(point.quote, None, {"": self._case.patch, **seen, **self.shown})

    async def edit(self, edits: Sequence[Edit], label: str) -> None:
        wanted = [path for edit in edits if (path := self.draft.path_of(edit)) not in self.draft.current]
        if wanted and self._case.is_project:
            found = await self._run.step("originals", dict[str, tuple[str, str]], lambda: self._originals(wanted))
            self.draft.take_in({path: text for path, (text, _) in found.items()})
            self.hashes |= {path: digest for path, (_, digest) in found.items()}
        before = dict(self.draft.current)
        self.failed_edits = [problem for edit in edits if (problem := self.draft.apply(edit))]
        for problem in self.failed_edits:
            self._run.say(problem)
        if self.failed_edits:
            self._all_failed += [f"{label}: {problem}" for problem in self.failed_edits]
            self._run.publish(
                "failed-edits", "Edits that did not apply", Bullets(items=tuple(self._all_failed)), order=62
            )
        if diff := unified_diff(before, self.draft.current):
            self._run.revise(label, diff)
            self.publish()

    def _originals(self, paths: Sequence[str]) -> dict[str, tuple[str, str]]:
        """Text and hash of those that belong to the subject. What is only material cannot be edited."""
        case, cwd = self._case, self._run.cwd
        subject = self._source if case.as_submitted else Workspace(case.subject.named, cwd)
        texts = {path: text for path in paths if subject.locate(path) == path and (text := subject.read(path))}
        return {
            path: (text, "" if case.as_submitted else sha256(read_bytes(cwd / path))) for path, text in texts.items()
        }

    def publish(self) -> None:
        diff = self.draft.diff
        self._run.detail(diff=diff)
        if self._case.topic:
            self._run.detail(position=self.draft.current[POSITION])
            self._run.publish("text", "Position", Code(text=self.draft.current[POSITION]), order=60)
            return
        heading = "Suggested edits, which were not judged" if self._case.as_submitted else "Diff"
        block = Code(text=diff, language="diff") if diff else Paragraph(text="No edit was made.")
        self._run.publish("diff", heading, block, order=60)
