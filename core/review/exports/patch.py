"""A run's edits: chosen by objection, placed on lines, or written as a patch for `git apply`."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from disputatio.core.base.plain import one_line
from disputatio.core.base.text import decode
from disputatio.core.errors import InputError
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.documents import text_of
from disputatio.core.workspace.edits import (
    Edit,
    LineRun,
    by_file,
    changed_lines,
    edits_of_diff,
    is_made,
    revised_bytes,
    unified_hunks,
)
from disputatio.core.workspace.names import git_quoted
from disputatio.core.workspace.secrets import masked

REVISION = "the revision"  # in place of an objection's id


def all_edits(review: Review) -> dict[str, Sequence[Edit]]:
    """By objection. On a document edits build on each other, so there it is the revision as a whole."""
    if review.is_revision:
        return {REVISION: edits_of_diff(review.revision)}
    taken = (f for f in review.findings if f.unsettled or (f.status == "resolved" and not f.carried))
    return {finding.id: finding.usable_fix for finding in taken if finding.usable_fix}


def known_to_break(review: Review, ids: Collection[str]) -> str:
    """Why these edits must not be made at once, or nothing."""
    if REVISION in ids and (broken := [f.id for f in review.findings if f.fix and f.fix.status == "breaks"]):
        return f"The edits for {', '.join(broken)} make a test fail. Name the objections whose edits you want."
    together = review.details.fixes_together
    if together and together.status == "breaks" and set(together.ids) <= set(ids):
        return f"{together.note} Name one of {', '.join(together.ids)}, and review again."
    return ""


def line_edits(review: Review, finding: Objection) -> list[tuple[str, LineRun]]:
    """Its fix as runs of whole lines that do not overlap, with secrets masked; nothing if any cannot be placed."""
    found: list[tuple[str, LineRun]] = []
    for path, edits in by_file(finding.usable_fix).items():
        data = review.original(path)
        if data is None or re.search(rb"\r(?!\n)", data):  # editors and git would number its lines differently
            return []
        try:
            runs = [_run(data, path, edits)]
        except InputError:
            return []
        with suppress(InputError):
            apart = sorted(_run(data, path, [edit]) for edit in edits)
            runs = apart if all(above.end_line < below.line for above, below in pairwise(apart)) else runs
        found += [(path, run) for run in runs if run.old != run.new]
    return found


def _run(data: bytes, path: str, edits: Sequence[Edit]) -> LineRun:
    """In the file's own lines, which in a notebook are not those that the parties saw."""
    before, after = (decode(one, path, allow_empty=True).text for one in (data, revised_bytes(data, path, edits)))
    return changed_lines(masked(before), masked(after))


def patch(review: Review) -> bytes:
    """In each file's own bytes. A fix that cannot go with the earlier ones is named at the top, and left out."""
    groups = all_edits(review)
    originals = {edit.path: review.original(edit.path) for edits in groups.values() for edit in edits}
    taken: dict[str, list[Edit]] = {}
    results: dict[str, bytes] = {}
    notes, kept = [], list[str]()
    for name, edits in groups.items():
        wanted = {path: [*taken.get(path, ()), *own] for path, own in by_file(edits).items()}
        try:
            if why := known_to_break(review, [*kept, name]):
                raise InputError(why)
            if not review.is_pinned and all(is_made(text_of(originals[e.path] or b"", e.path), e) for e in edits):
                raise InputError("The files already have it.")
            results |= {path: revised_bytes(originals[path], path, own) for path, own in wanted.items()}
            taken |= wanted
            kept.append(name)
        except InputError as error:
            if name == REVISION and not why:  # written already, or a PDF's text: the stored diff still says what it was
                return review.revision.encode(errors="replace")
            notes.append(f"# The fix for {name} is left out. {one_line(str(error))}\n".encode(errors="replace"))
    return b"".join([*notes, *_file_patches(review, originals, results)])


def _file_patches(review: Review, before: Mapping[str, bytes | None], after: Mapping[str, bytes]) -> Iterator[bytes]:
    for path, data in sorted(after.items()):
        old, new = (git_quoted(f"{side}/{review.from_root(path)}") for side in "ab")
        end = "\t" if " " in old else ""  # so git marks the end of such a name
        # Latin-1 carries any byte through unchanged.
        if hunks := unified_hunks((before[path] or b"").decode("latin-1"), data.decode("latin-1")):
            yield f"diff --git {old} {new}\n--- {old}{end}\n+++ {new}{end}\n{hunks}".encode("latin-1")
