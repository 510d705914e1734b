"""The subject in the course of a run: what prompts and tools show of it, and what edits make of it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from disputatio.core.base.text import read_bytes
from disputatio.core.base.tools import Tool
from disputatio.core.engine.blocks import Bullets, Code, Paragraph
from disputatio.core.engine.material import files_section
from disputatio.core.engine.run import Run
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.review.details import Details
from disputatio.core.review.objection import Blame, Cited, Objection, Place
from disputatio.core.review.replies import ProposedEdit
from disputatio.core.review.subject.case import POSITION, Case, sha256
from disputatio.core.review.subject.draft import Draft, unified_diff
from disputatio.core.review.subject.places import place_in
from disputatio.core.workspace.edits import Edit
from disputatio.core.workspace.files import Readable, Workspace
from disputatio.core.workspace.pinned import PinnedWorkspace
from disputatio.core.workspace.quotes import Evidence, find_evidence
from disputatio.core.workspace.reading import reading_tools
from disputatio.core.workspace.secrets import masked

EDITS = "edits_so_far"
Made = dict[str, list[Edit]]  # by objection

_LEAST_CACHED = 1_500  # tokens; vendors cache nothing much smaller
_MOST_EDITED = 0.2  # of the subject's length; past that it is shown afresh
_EDITS_HEADING = "The subject now stands with this diff applied. Quote and edit it as it now stands."


def subject_section(case: Case, files: Mapping[str, str]) -> str:
    if list(files) == [POSITION] and case.topic:
        return files[POSITION]
    return "\n\n".join(filter(None, [files_section(files), case.subject.outline]))


def diff_to_send(before: Mapping[str, str], after: Mapping[str, str], *, mask: bool, context: int = 3) -> str:
    """Secrets are masked first: a hunk may hold some lines of a key, and not the header by which it is known."""
    changed = [path for path in after if before[path] != after[path]]
    old, new = ({path: masked(texts[path]) if mask else texts[path] for path in changed} for texts in (before, after))
    return unified_diff(old, new, context)


class Texts(Mapping[str, str]):
    """Files that are read only when someone looks at them."""

    def __init__(self, source: Readable, paths: Sequence[str]) -> None:
        self._source, self._paths = source, paths

    def __getitem__(self, path: str) -> str:
        return self._source.read(path) or ""

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


class Subject(Readable):
    """Documents, a folder or a position, which the lead revises. As a Readable it has the edits laid over it."""

    parts = jobs = 1
    base = ""  # the commit that a diff starts from
    diff_title = "Diff"

    def __init__(self, run: Run, case: Case, position: str = "") -> None:
        self._run = run
        self.case = case
        files = {POSITION: position} if case.topic else case.subject.files
        self.draft = Draft(files, single=len(files) == 1 and not case.is_project)
        self.hashes = dict(case.hashes)
        self.edits: Made = {}
        self.failed_edits: list[tuple[str, str]] = []  # of the lead's last turn: the objection, and why
        self._all_failed: list[str] = []
        self._listed = list(files)
        self._in_prompts = dict(files)  # it lags behind the draft, so that a vendor's cache holds

    @cached_property
    def _source(self) -> Readable:
        """Opened on first use, so that a replay needs none of the original files."""
        case = self.case
        if case.commit:
            return PinnedWorkspace(case.reads, self._run.cwd, case.commit, exclude=case.exclude)
        return Workspace(case.reads, self._run.cwd, exclude=case.exclude)

    @property
    def _version(self) -> dict[str, str]:
        """The one that is being judged."""
        return self.draft.current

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
        return reading_tools(self, send_secrets=self._run.settings.send_secrets) if self.case.reads else ()

    def files_in(self, part: int) -> list[str]:
        return list(self._listed)

    def part_of(self, path: str | None, line: int | None = None) -> int:
        return 0

    def part_for(self, objection: Objection) -> int:
        return 0

    def editable(self, part: int, cited: Sequence[str]) -> Mapping[str, str]:
        """For a person in the lead's seat. `cited` names the files that open objections are about."""
        return self.shown or Texts(self, cited)

    def as_it_stands(self, part: int) -> str:
        return subject_section(self.case, self.shown)

    def sections(self, part: int) -> dict[str, str]:
        edits = self._edits_not_in_prompts(mask=not self._run.settings.send_secrets)
        return {"subject": subject_section(self.case, self._in_prompts), EDITS: edits and f"{_EDITS_HEADING}\n{edits}"}

    def _edits_not_in_prompts(self, *, mask: bool = False) -> str:
        return diff_to_send(self.draft.original | self._in_prompts, self._version, mask=mask, context=1)

    def _show_afresh_if_due(self) -> None:
        text = "".join(self._in_prompts.values())
        if estimate_tokens(text) < _LEAST_CACHED or len(self._edits_not_in_prompts()) > _MOST_EDITED * len(text):
            self._in_prompts = self.shown

    def find(self, quote: str | None, citation: str | None, read: Sequence[str]) -> Evidence:
        """In the version that is being judged, which is the one that the point's author saw."""
        if citation:
            subjects = {} if self.case.is_project else self.shown
            known = self.case.material.files
            return find_evidence(quote, citation, subjects, lambda path: self.read(path) or known.get(path))
        seen = {path: self.read(path) or "" for path in read} if self.case.is_project else {}
        return find_evidence(quote, None, self.shown | seen)

    def text_on(self, side: str, path: str) -> str | None:
        return self._version.get(path) or self.read(path) or self.case.material.files.get(path)

    def place(self, quote: str | None, citation: str | None, read: Sequence[str]) -> Place:
        found = self.find(quote, citation, read)
        return place_in(self.text_on(found.side, found.path) if found.path and found.line else None, found)

    def cited(self, quote: str, citation: str | None) -> Cited:
        """Words from anywhere that a party may read."""
        found = self.find(quote, citation, ())
        if not found.verified:
            found = find_evidence(quote, None, self.case.material.files | self._version)
        if not found.verified and self.case.reads:
            texts = (
                find_evidence(quote, None, {path: text}) for path, text in self._source.texts(self.files()) if text
            )
            found = next((one for one in texts if one.verified), found)
        return Cited(quote=quote, citation=citation, verified=bool(found.verified), path=found.path, line=found.line)

    def is_changed(self, place: Place) -> bool:
        return False

    def blame(self, how: str, quote: str, citation: str | None) -> Blame | None:
        """Only a change can answer for an old defect."""
        return None

    async def edit(self, edits: Sequence[ProposedEdit], label: str) -> Made:
        """Returns those that fitted."""
        wanted = [path for edit in edits if (path := self.draft.path_of(edit)) not in self.draft.current]
        if wanted and self.case.is_project:
            found = await self._run.step("originals", dict[str, tuple[str, str]], lambda: self._originals(wanted))
            self.draft.take_in({path: text for path, (text, _) in found.items()})
            self.hashes |= {path: digest for path, (_, digest) in found.items()}
        before, self.failed_edits = dict(self.draft.current), []
        made = self._make(edits)
        for _, problem in self.failed_edits:
            self._run.say(problem)
            self._all_failed.append(f"{label}: {problem}")
        if self.failed_edits:
            failed = Bullets(items=tuple(self._all_failed))
            self._run.publish("failed-edits", "Edits that did not apply", failed, order=62)
        if diff := diff_to_send(before, self.draft.current, mask=True):
            self._run.revise(label, diff)
        if self._has_news(diff, made):
            self._show_afresh_if_due()
            self.publish()
        return made

    def _has_news(self, diff: str, made: Made) -> bool:
        return bool(diff)

    def _make(self, edits: Sequence[ProposedEdit]) -> Made:
        made: Made = {}
        for edit in edits:
            id = edit.objection or ""
            own = edit.for_path(self.draft.path_of(edit))
            is_shared = any(own in others for others in made.values())  # one edit may serve several objections
            if not is_shared and (problem := self.draft.apply(own)):
                self.failed_edits.append((id, problem))
            else:
                made.setdefault(id, []).append(own)
                self.edits.setdefault(id, []).append(own)
        return made

    def _originals(self, paths: Sequence[str]) -> dict[str, tuple[str, str]]:
        """Text and hash of those that belong to the subject. What is only material cannot be edited."""
        cwd = self._run.cwd
        texts = readable_among(paths, Workspace(self.case.subject.named, cwd, exclude=self.case.exclude))
        return {path: (text, sha256(read_bytes(cwd / path))) for path, text in texts.items()}

    def publish(self) -> None:
        diff = diff_to_send(self.draft.original, self.draft.current, mask=True)
        edits = tuple({"objection": id, **dict(edit)} for id, made in self.edits.items() for edit in made)
        # `apply` needs the lines as they are, secrets and all.
        private = self._run.folder.put(self.draft.diff) if self.draft.diff != diff else None
        Details(diff=diff, edits=edits, private_diff=private).publish(self._run)
        if self.case.topic:
            Details(position=self.draft.current[POSITION]).publish(self._run)
            self._run.publish("text", "Position", Code(text=self.draft.current[POSITION]), order=60)
            return
        block = Code(text=diff, language="diff") if diff else Paragraph(text="No edit was made.")
        self._run.publish("diff", self.diff_title, block, order=60)


def readable_among(paths: Sequence[str], source: Readable) -> dict[str, str]:
    return {path: text for path in paths if source.locate(path) == path and (text := source.read(path))}
