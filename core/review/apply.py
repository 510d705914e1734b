"""`apply`: a run's edits go into the working tree, all of them or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.plain import one_line
from disputatio.core.base.text import Notes, reading_as
from disputatio.core.engine import acts
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.review.exports.patch import REVISION, all_edits, known_to_break
from disputatio.core.review.follow_up.previous import branch_of
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.edits import Edit, by_file, is_made, revised_bytes
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.secrets import holds_mask
from disputatio.core.workspace.writing import Writes, confined, writing


@dataclass
class Applied:
    check: bool  # it was only tried
    ids: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    writes: Writes | None = None  # its `undo` takes them back

    @property
    def act(self) -> acts.Applied:
        return acts.Applied(ids=tuple(self.ids or [REVISION]), files=tuple(self.files))

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def text(self) -> str:
        if self.problems:
            return "\n".join(["Nothing was changed:", *(f"  {one_line(problem)}" for problem in self.problems)])
        verb = "Would apply" if self.check else "Applied"
        done = f"{verb} {', '.join(self.ids) or REVISION} to {', '.join(self.files)}."
        return "\n".join(map(one_line, [done, *self.notes]))

    def to_json(self) -> dict[str, Any]:
        told = {name: value for name, value in vars(self).items() if name != "writes"}
        return {"format": 1, "ok": self.ok, "applied": self.ok and not self.check, **told}


def apply(
    folder: RunFolder,
    cwd: Path,
    ids: Sequence[str] = (),
    *,
    check: bool = False,
    with_proofs: bool = False,
    same_branch: bool = False,
    encoding: str | None = None,
) -> Applied:
    """Without `ids`, the fix of every objection that was not withdrawn or dismissed. None is known to break a test."""
    review = Review.with_secrets(folder)
    if same_branch and review.change:
        _require_its_branch(folder, cwd)
    named = _named(review, ids, with_proofs=with_proofs)
    groups = {finding.id: finding.usable_fix for finding in named if finding.usable_fix} if ids else all_edits(review)
    standing = [
        f for f in review.findings if f.status not in ("withdrawn", "dismissed") and not (f.carried and f.settled)
    ]
    proved = [finding for finding in named or standing if with_proofs and finding.proved]
    if not groups and not any(finding.proof and finding.proof.files for finding in proved):
        raise InputError(" ".join([f"Run {folder.id} has no edits to apply.", *_passed_over(standing)]))
    if review.details.position:
        raise InputError(f"The subject of run {folder.id} was not a file. `disputatio show` has its final text.")
    result = Applied(check, problems=list(filter(None, [known_to_break(review, groups)])))
    try:
        with writing(review.working_folder(cwd).resolve()) as writes:
            tree = _Tree(review, writes, result)
            with reading_as(encoding or review.view.settings.encoding, (notes := Notes()).add):
                contents = tree.edited(groups) | tree.added(proved)
            if not contents and result.ok:
                result.problems, result.notes = result.notes or ["The edits change nothing."], []
            for path, data in contents.items() if result.ok and not check else ():
                writes.write(path, data)
    except InputError as error:
        result.problems.append(str(error))
    if result.ok:
        made = {edit for id in result.ids for edit in groups.get(id, ())}
        served = [id for id, edits in all_edits(review).items() if made.issuperset(edits)]  # one fix can mend several
        result.ids = [id for id in dict.fromkeys([*result.ids, *served]) if id != REVISION]
        result.files, result.writes = [*contents], writes
        result.notes += [*notes, *writes.notes, *([] if ids else _passed_over(standing))]
    else:
        result.ids = []
    return result


def _require_its_branch(folder: RunFolder, cwd: Path) -> None:
    reviewed, here = branch_of(folder.first_event), Repository(cwd).branch()
    if reviewed and reviewed != here and not reviewed.endswith(f"/{here}"):
        raise InputError(
            f"The last run, {folder.id}, reviewed the branch {reviewed}, and {here or 'no branch'} is checked out. "
            "Switch to that branch, or name the run to apply its edits here."
        )


def _passed_over(findings: Sequence[Objection]) -> list[str]:
    return [f"The fix for {f.id} is left out. {f.fix.note}" for f in findings if f.fix and f.fix.status == "breaks"]


def _named(review: Review, ids: Sequence[str], *, with_proofs: bool) -> list[Objection]:
    findings = {finding.id: finding for finding in review.findings}
    wanted = {id.strip().upper() for id in ids}
    fixes = ", ".join(id for id, finding in findings.items() if finding.usable_fix)
    cure = f"These have edits: {fixes}." if fixes else "This run has no edit that can be applied by its objection."
    for id in sorted(wanted):
        if id not in findings:
            raise InputError(f"Run {review.view.id} has no objection {id}. {cure}")
        if not findings[id].usable_fix and not (with_proofs and findings[id].proved):
            raise InputError(f"{next(iter(_passed_over([findings[id]])), f'{id} has no edit.')} {cure}")
    return [finding for id, finding in findings.items() if id in wanted]


class _Tree:
    """Works out the new contents, and notes in `result` what stands in their way."""

    def __init__(self, review: Review, writes: Writes, result: Applied) -> None:
        self._writes, self._result = writes, result
        self._top = places.repository_root(writes.cwd) or writes.cwd
        # The user named these, so they may be links or lie anywhere.
        self._documents = {edit.path for edit in all_edits(review).get(REVISION, ())}

    def _read(self, path: str) -> bytes | None:
        if path not in self._documents:
            confined(self._writes.cwd, self._top, path)
        return self._writes.read(path)

    def edited(self, groups: Mapping[str, Sequence[Edit]]) -> dict[str, bytes]:
        contents = {}
        for path in by_file([edit for edits in groups.values() for edit in edits]):
            due = {id: own for id, edits in groups.items() if (own := by_file(edits).get(path))}
            try:
                data = self._read(path)
                text = text_of(data or b"", path)
                for id in [id for id, edits in due.items() if all(is_made(text, edit) for edit in edits)]:
                    self._result.notes.append(f"{path} already has the edits of {id}.")
                    del due[id]
                if due:
                    contents[path] = revised_bytes(data, path, [edit for edits in due.values() for edit in edits])
                    self._result.ids += due
            except InputError as error:
                self._result.problems.append(f"{', '.join(due)}: {error}")
        return contents

    def added(self, proved: Sequence[Objection]) -> dict[str, bytes]:
        contents: dict[str, bytes] = {}
        for id, new in [(finding.id, file) for finding in proved if finding.proof for file in finding.proof.files]:
            data = new.content.encode(errors="replace")
            try:
                there = self._read(new.path)
                if holds_mask(new.content):
                    raise InputError(f"{new.path} holds the mask of a secret.")
                if there == data:
                    self._result.notes.append(f"{new.path}, the proof of {id}, is already there.")
                elif there is not None or contents.setdefault(new.path, data) != data:
                    raise InputError(f"{new.path}, a file of its proof, would replace another of that name.")
                else:
                    self._result.ids.append(id)
            except InputError as error:
                self._result.problems.append(f"{id}: {error}")
        return contents
