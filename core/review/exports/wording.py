"""How a finding is put to a reader: the same words in the report, the comment, GitHub's review and SARIF."""

import difflib
import shlex
from collections.abc import Iterator, Sequence

from disputatio.core.base.plain import one_line
from disputatio.core.base.text import lines_of
from disputatio.core.report.contents import DEGRADED, opening_words
from disputatio.core.review.exports.patch import all_edits, known_to_break, line_edits
from disputatio.core.review.objection import LEAD, MODERATOR, Objection
from disputatio.core.review.stored_review import Review, by_attention
from disputatio.core.review.summary import need_of, tally
from disputatio.core.workspace.documents import place_in_file
from disputatio.core.workspace.edits import as_diff

_LONGEST_REASON = 700
# A withdrawal leaves a finding unsettled where the critic may not close it, as with the user's own.
_LAST_WORDS = {
    "maintained": "maintained it",
    "referred it to the author": "left it to the author",
    "withdrew it": "doubts it",
}


def headline(review: Review) -> str:
    """As the findings stand now, with the decisions made since the run ended."""
    view, details = review.view, review.details
    if not (view.outcome and view.card.name == "debate"):
        return opening_words(view)
    remarks = [view.outcome.headline] if details.remarks is None else [details.remarks, DEGRADED * view.degraded]
    return " ".join(filter(None, [tally(review.findings, details), *remarks]))


def to_do(review: Review) -> list[Objection]:
    return sorted((finding for finding in review.findings if need_of(finding, review.details)), key=by_attention)


def place_of(review: Review, finding: Objection, *, from_root: bool = False) -> str:
    if finding.path is None:
        return ""
    path = review.from_root(finding.path) if from_root else finding.path
    data = review.original(finding.path) if path.endswith(".ipynb") and finding.side == "head" else None
    if cell := place_in_file(data, path, finding.line or 0)[1]:
        return f"{path}, cell {cell}"
    return path + (f":{finding.line}" if finding.line else "") + (" (removed)" if finding.side == "base" else "")


def standing(review: Review, finding: Objection) -> str:
    """How far it can be trusted, and whether there is a fix: "regression, proved; fix verified"."""
    proof, fix = finding.proof, finding.fix
    status = "open" if finding.waiting else "conceded" if finding.status == "resolved" else finding.status
    marks: list[str | None] = [proof.history, proof.label] if proof and finding.proved else [status]
    marks += [status] if finding.proved and status in ("rebutted", "deferred") else []
    marks += [proof.label] if proof and not finding.proved else []
    marks += ["quote not found" if finding.quote_verified is False else "", "yours" * (finding.origin == "moderator")]
    needs = {
        "decide": "for you to decide",
        "tolerated": "tolerated",
        "unproved": "unproved",
        "old": "not this change's",
    }
    marks += [needs.get(need_of(finding, review.details)), "waits for its turn" * finding.waiting]
    state = "applied" if finding.id in review.details.applied else fix and fix.status
    cure = "in the revision" if review.is_revision and state == "untested" else state
    return ", ".join(filter(None, marks)) + (
        "; no fix that works" if cure == "breaks" else f"; fix {cure}" if cure else ""
    )


def argument(review: Review, finding: Objection) -> Iterator[tuple[str, str]]:
    """What was said of it beyond its own text, each under a label."""
    if finding.promise:
        yield "Promised in", str(finding.promise)
    if finding.blame and finding.blame.verified and finding.proof and finding.proof.history == "existing":
        yield f"The base has it too, but this change {finding.blame.how} it", str(finding.blame)
    if finding.ruling:
        cites = f" It cites {finding.ruling_quote}." if finding.ruling_quote else ""
        yield _ruled(review, finding), one_line(finding.first_reason or "No reason was given.", _LONGEST_REASON) + cites
    thread = review.view.threads["", "", finding.id]
    said = [move for move in thread.moves if move.move in _LAST_WORDS and move.reason]
    if said and finding.status != "conceded":
        yield f"The critic {_LAST_WORDS[said[-1].move]}", one_line(said[-1].reason, _LONGEST_REASON)
    if finding.disputed_severity:
        yield "Severity", f"{finding.severity} for the critic, {finding.disputed_severity} for the lead"
    if finding.fix and finding.fix.note:
        yield (
            f"The {finding.fix.by}'s fix is {'not offered' if finding.fix.status == 'breaks' else 'untested'}",
            finding.fix.note,
        )


def ruler(review: Review, finding: Objection) -> str:
    """The seat that gave its ruling. The moderator can overrule the lead."""
    thread = review.view.threads.get(("", "", finding.id))
    return next((move.by for move in reversed(thread.moves if thread else ()) if move.move == finding.ruling), LEAD)


def _ruled(review: Review, finding: Objection) -> str:
    return f"The {MODERATOR if ruler(review, finding) == MODERATOR else 'lead'} {finding.ruling} it"


def closing(review: Review, finding: Objection) -> str:
    """Why a settled finding is settled."""
    if finding.dismissal:
        return f"dismissed{' earlier' if finding.dismissal.earlier else ''}. {finding.dismissal.reason}".strip()
    if finding.replaced_by:
        return f"{finding.status} into {', '.join(finding.replaced_by)}."
    status: str = finding.status
    if finding.proof and finding.proved and status == "withdrawn":
        status = f"proved by `{one_line(finding.proof.command, 100)}`, and then withdrawn"
    if finding.proof and finding.proof.fixed:
        return f"{status}. Its proof passes now."
    reason = f": {one_line(finding.first_reason, 240)}" if finding.first_reason else "."
    ruled = f" {_ruled(review, finding)}{reason}" if finding.ruling else ""
    return f"{status}.{ruled}"


def same_fix(finding: Objection, listed: Sequence[Objection]) -> str:
    """The id of an earlier one among these that has the same fix, which is then not shown again."""
    first = next((other for other in listed if other.usable_fix == finding.usable_fix), finding)
    return first.id if finding.usable_fix and first.id != finding.id else ""


def fix_lines(review: Review, finding: Objection, *, from_root: bool = False) -> list[str]:
    """Its fix as a diff of whole lines, unless the file can no longer be read as it was reviewed."""
    lines: list[str] = []
    for path, run in line_edits(review, finding):
        lines.append(f"@@ {review.from_root(path) if from_root else path}:{run.line}")
        lines += list(difflib.unified_diff(lines_of(run.old), lines_of(run.new), lineterm="", n=2))[3:]
    return lines or lines_of(as_diff(finding.usable_fix))


def next_commands(review: Review) -> list[tuple[str, str]]:
    """What to run now, each with its purpose."""
    view, details = review.view, review.details
    if not view.outcome:
        return [] if view.status == "running" else [("Go on with it", f"disputatio resume {view.id}")]
    steps = []
    due = [id for id in all_edits(review) if id not in details.applied] if not details.position else []
    if due and not details.written:
        named = due[:1] if known_to_break(review, due) else [] if len(due) == len(all_edits(review)) else due
        proofs = any(f.proved and f.proof and f.proof.files and f.id in due for f in review.findings)
        words = ["disputatio", "apply", view.id, *named, *["--with-proofs"] * proofs]
        if not (named and review.is_revision):
            steps.append(("Take the revision" if review.is_revision else "Take the fixes", shlex.join(words)))
    if doubtful := [finding.id for finding in to_do(review) if need_of(finding, details) == "decide"]:
        steps.append(("Close what is intended", f'disputatio dismiss {view.id} {doubtful[0]} --why "..."'))
    if (review.unsettled and not view.outcome.settled) or details.applied:
        steps.append(("Then look again", _again(review)))
    return steps


def _again(review: Review) -> str:
    values, command = review.view.started.values, review.details.command
    words = ["disputatio", command, *values.get("paths", review.details.scope or ())]
    for name in ("pr", "diff", "base", "staged", "binding", "prove"):
        words += [f"--{name}", *([] if values[name] is True else [values[name]])] if values.get(name) else []
    words += ["--prove"] if values.get("check") and not (values.get("prove") or command == "review") else []
    return shlex.join(words if command == "review" else [*words, "--since", review.view.id])
