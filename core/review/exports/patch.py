"""A run's edits: chosen by objection, placed on lines, or written as a patch for `git apply`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from disputatio.core.base.text import decode
from disputatio.core.errors import InputError
from disputatio.core.review.exports.findings import Finding, Review
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.edits import (
    Edit,
    LineEdit,
    changed_lines,
    edits_of_diff,
    is_made,
    revised,
    revised_bytes,
    unified_hunks,
)
from disputatio.core.workspace.names import git_quoted

REVISION = "the revision"  # in place of an objection's id


def all_edits(review: Review) -> dict[str, Sequence[Edit]]:
    """By objection. On a document edits build on each other, so there it is the revision as a whole."""
    if review.change is None and (diff := review.view.details.get("diff")):
        return {REVISION: edits_of_diff(diff)}
    return {f.id: f.fix for f in review.findings if f.fix and not f.dropped and not (f.carried and f.settled)}


def by_file(edits: Sequence[Edit]) -> dict[str, list[Edit]]:
    files: dict[str, list[Edit]] = {}
    for edit in edits:
        files.setdefault(edit.path, []).append(edit)
    return files


def line_edits(review: Review, finding: Finding) -> list[tuple[str, LineEdit]]:
    """Its fix as runs of whole lines that do not overlap; nothing if any of it cannot be placed."""
    found: list[tuple[str, LineEdit]] = []
    for path, edits in by_file(finding.fix).items():
        data = review.original(path)
        if data is None or re.search(rb"\r(?!\n)", data):  # editors and git would number its lines differently
            return []
        try:
            text = decode(data, path, allow_empty=True).text
            runs = [changed_lines(text, revised(text, edits))]
        except InputError:
            return []
        with suppress(InputError):
            apart = sorted(changed_lines(text, revised(text, [edit])) for edit in edits)
            runs = apart if all(above.end_line < below.line for above, below in pairwise(apart)) else runs
        found += [(path, run) for run in runs if run.old != run.new]
    return found


def patch(review: Review) -> bytes:
    """In each file's own bytes. A fix that cannot go with the earlier ones is named at the top, and left out."""
    groups = all_edits(review)
    originals = {edit.path: review.original(edit.path) for edits in groups.values() for edit in edits}
    taken: dict[str, list[Edit]] = {}
    results: dict[str, bytes] = {}
    notes = []
    for name, edits in groups.items():
        wanted = {path: [*taken.get(path, ()), *own] for path, own in by_file(edits).items()}
        try:
            if not review.is_pinned and all(is_made(text_of(originals[e.path] or b"", e.path), e) for e in edits):
                raise InputError("The files already have it.")
            results |= {path: revised_bytes(originals[path], path, own) for path, own in wanted.items()}
            taken |= wanted
        except InputError as error:
            if name == REVISION:  # written already, or the text of a PDF: the stored diff still says what it was
                return str(review.view.details["diff"]).encode(errors="replace")
            notes.append(f"# The fix for {name} is left out. {error}\n".encode(errors="replace"))
    return b"".join([*notes, *_file_patches(review, originals, results)])


def _file_patches(review: Review, before: Mapping[str, bytes | None], after: Mapping[str, bytes]) -> Iterator[bytes]:
    for path, data in sorted(after.items()):
        old, new = (git_quoted(f"{side}/{review.from_root(path)}") for side in "ab")
        end = "\t" if " " in old else ""  # so git marks the end of such a name
        # Latin-1 carries any byte through unchanged.
        if hunks := unified_hunks((before[path] or b"").decode("latin-1"), data.decode("latin-1")):
            yield f"diff --git {old} {new}\n--- {old}{end}\n+++ {new}{end}\n{hunks}".encode("latin-1")
