"""The body of GitHub's call "create a review for a pull request". One line outside the diff would fail all of it."""

from collections.abc import Sequence
from typing import Any

from disputatio.core.base.plain import counted, visible
from disputatio.core.report.markdown import code_block, inert
from disputatio.core.review.exports import wording
from disputatio.core.review.exports.comment import MAX_CHARS, fix_block, in_full, statement, summary
from disputatio.core.review.exports.patch import line_edits
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review
from disputatio.core.workspace.change_set import Side
from disputatio.core.workspace.edits import LineRun
from disputatio.core.workspace.secrets import holds_mask

_MAX_SUGGESTION_CHARS = 20_000


def _comment(review: Review, path: str, side: Side, first: int, last: int, body: str) -> dict[str, Any]:
    name = "RIGHT" if side == "head" else "LEFT"
    start = {"start_line": first, "start_side": name} if first < last else {}
    return {"path": review.from_root(path), **start, "line": last, "side": name, "body": body}


def _suggestions(review: Review, finding: Objection) -> list[tuple[str, LineRun]]:
    """For the whole fix or for none of it, since half a fix may be worse than none."""
    edits = [] if wording.same_fix(finding, review.unsettled) else line_edits(review, finding)
    usable = all(
        review.in_diff(path, "head", edit.line, edit.end_line)
        and visible(edit.new) == edit.new
        and not holds_mask(edit.old + edit.new)
        and len(edit.new) <= _MAX_SUGGESTION_CHARS
        for path, edit in edits
    )
    return edits if usable else []


def _suggestion(edit: LineRun) -> str:
    """A block with no line removes the lines; `code_block` would trim blank ones."""
    fence = code_block(edit.new).partition("\n")[0]
    return f"{fence}suggestion\n{edit.new}{fence}"


def line_comments(review: Review, finding: Objection) -> list[dict[str, Any]]:
    """None for a finding that is outside the diff."""
    path, first, side = finding.path, finding.line, finding.side
    if path is None or first is None:
        return []
    last = finding.end_line or first
    if not review.in_diff(path, side, first, last):
        last = first
    if not review.in_diff(path, side, first, last):
        return []
    text, suggestions = statement(review, finding, placed=False), _suggestions(review, finding)
    on_it = [e for p, e in suggestions if (p, side) == (path, "head") and e.line <= last and first <= e.end_line][:1]
    if on_it:
        own = _comment(review, path, side, on_it[0].line, on_it[0].end_line, f"{text}\n\n{_suggestion(on_it[0])}")
    else:
        fix = "" if suggestions else fix_block(review, finding)
        own = _comment(review, path, side, first, last, f"{text}\n\n{fix}".rstrip())
    heading = f"{'Part of the' if len(suggestions) > 1 else 'The'} fix for **{inert(finding.id)}**:"
    others = [(p, edit) for p, edit in suggestions if not (on_it and edit is on_it[0])]
    return [
        own,
        *(_comment(review, p, "head", e.line, e.end_line, f"{heading}\n\n{_suggestion(e)}") for p, e in others),
    ]


def review_body(review: Review, on_lines: Sequence[Objection], room: int = MAX_CHARS) -> str:
    """The summary, with each unsettled finding in full that has no comment on its lines."""
    parts = [f"On the lines of the diff: {counted(len(on_lines), 'finding')}."] if on_lines else []
    parts += [in_full(review, finding) for finding in review.unsettled if finding not in on_lines]
    return summary(review, parts, room)


def github(review: Review) -> dict[str, Any]:
    placed = [(finding, line_comments(review, finding)) for finding in review.unsettled]
    return {
        **({"commit_id": review.change.head} if review.change and review.is_pinned else {}),
        "event": "COMMENT",
        "body": review_body(review, [finding for finding, comments in placed if comments]),
        "comments": [comment for _, comments in placed for comment in comments],
    }
