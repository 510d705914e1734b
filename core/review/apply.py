"""`apply`: a run's edits go into the working tree, all of them or none."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.plain import one_line
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.report import loading
from disputatio.core.review.exports.findings import Finding, Review
from disputatio.core.review.exports.patch import REVISION, all_edits, by_file
from disputatio.core.review.records.verify import working_folder
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.edits import Edit, is_made, revised_bytes
from disputatio.core.workspace.names import unescaped
from disputatio.core.workspace.secrets import holds_mask
from disputatio.core.workspace.writing import confined, write_files


@dataclass
class Applied:
    check: bool  # it was only tried
    ids: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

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
        return {"format": 1, "ok": self.ok, "applied": self.ok and not self.check, **vars(self)}


def apply(
    folder: RunFolder, cwd: Path, ids: Sequence[str] = (), *, check: bool = False, with_proofs: bool = False
) -> Applied:
    """Without `ids`, the edits of every objection that was not withdrawn or dismissed."""
    review = Review(loading.load(folder)[1])
    named = _named(review, ids, with_proofs=with_proofs)
    groups = {finding.id: finding.fix for finding in named if finding.fix} if ids else all_edits(review)
    proved = [f for f in named or review.findings if with_proofs and f.proved and (ids or not f.dropped)]
    if not groups and not any(finding.proof and finding.proof.files for finding in proved):
        raise InputError(f"Run {folder.id} has no edits to apply.")
    if review.view.details.get("position"):
        raise InputError(f"The subject of run {folder.id} was not a file. `disputatio show` has its final text.")

    tree = _Tree(review, working_folder(review.cwd, cwd).resolve(), Applied(check))
    contents = tree.edited(groups) | tree.added(proved)
    result = tree.result
    result.ids = list(dict.fromkeys(id for id in result.ids if id != REVISION))
    result.files = list(contents)
    if not contents and result.ok:
        result.problems, result.notes = result.notes or ["The edits change nothing."], []
    if result.ok and not check:
        try:
            write_files(tree.cwd, contents)
        except InputError as error:
            result.problems.append(str(error))
    if not result.ok:
        result.ids, result.files = [], []
    return result


def _named(review: Review, ids: Sequence[str], *, with_proofs: bool) -> list[Finding]:
    findings = {finding.id: finding for finding in review.findings}
    wanted = {id.strip().upper() for id in ids}
    fixes = ", ".join(id for id, finding in findings.items() if finding.fix)
    cure = f"These have edits: {fixes}." if fixes else "No edit in this run names an objection."
    for id in sorted(wanted):
        if id not in findings:
            raise InputError(f"Run {review.view.id} has no objection {id}. {cure}")
        if not findings[id].fix and not (with_proofs and findings[id].proved):
            raise InputError(f"{id} has no edit. {cure}")
    return [finding for id, finding in findings.items() if id in wanted]


class _Tree:
    """Works out the new contents, and notes in `result` what stands in their way."""

    def __init__(self, review: Review, cwd: Path, result: Applied) -> None:
        self.cwd = cwd
        self.result = result
        self._top = places.repository_root(cwd) or cwd
        # The user named these, so they may be links or lie anywhere.
        self._documents = {edit.path for edit in all_edits(review).get(REVISION, ())}

    def edited(self, groups: Mapping[str, Sequence[Edit]]) -> dict[str, bytes]:
        contents = {}
        for path in by_file([edit for edits in groups.values() for edit in edits]):
            due = {id: own for id, edits in groups.items() if (own := by_file(edits).get(path))}
            try:
                file = self.cwd / unescaped(path) if path in self._documents else confined(self.cwd, self._top, path)
                data = read_bytes(file) if file.is_file() else None
                text = text_of(data or b"", path)
                for id in [id for id, edits in due.items() if all(is_made(text, edit) for edit in edits)]:
                    self.result.notes.append(f"{path} already has the edits of {id}.")
                    del due[id]
                if due:
                    contents[path] = revised_bytes(data, path, [edit for edits in due.values() for edit in edits])
                    self.result.ids += due
            except InputError as error:
                self.result.problems.append(f"{', '.join(due)}: {error}")
        return contents

    def added(self, proved: Sequence[Finding]) -> dict[str, bytes]:
        contents: dict[str, bytes] = {}
        for id, new in [(finding.id, file) for finding in proved if finding.proof for file in finding.proof.files]:
            data = new.content.encode(errors="replace")
            try:
                file = confined(self.cwd, self._top, new.path)
                if holds_mask(new.content):
                    raise InputError(f"{new.path} holds the mask of a secret.")
                if file.is_file() and read_bytes(file) == data:
                    self.result.notes.append(f"{new.path}, the proof of {id}, is already there.")
                elif os.path.lexists(file) or contents.setdefault(new.path, data) != data:
                    raise InputError(f"{new.path}, a file of its proof, would replace another of that name.")
                else:
                    self.result.ids.append(id)
            except InputError as error:
                self.result.problems.append(f"{id}: {error}")
        return contents
