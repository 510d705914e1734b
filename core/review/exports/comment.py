"""The short comment: the verdict, coverage, then each unsettled finding with its place and its fix."""

import difflib
from collections.abc import Iterable, Sequence

from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.text import lines_of
from disputatio.core.report.contents import report_of
from disputatio.core.report.markdown import code_block, code_span, inert
from disputatio.core.review.exports.findings import Finding, Review
from disputatio.core.review.exports.patch import line_edits

MAX_CHARS = 60_000  # GitHub refuses a comment of over 65,536
_TEXT_WIDTH = 1_500
_LISTED = 10
_BLOCK_LINES, _BLOCK_CHARS = 40, 4_000


def place_of(review: Review, finding: Finding) -> str:
    if finding.path is None:
        return finding.citation or ""
    lines = [line for line in dict.fromkeys([finding.line, finding.end_line]) if line]
    return review.from_root(finding.path) + (f":{'-'.join(map(str, lines))}" if lines else "")


def statement(review: Review, finding: Finding, *, placed: bool = True) -> str:
    """What was found, the lead's answer if it disagrees, and the proof."""
    head = f"**{inert(finding.id)}** ({inert(', '.join(finding.marks))})"
    if placed and (place := place_of(review, finding)):
        head += f" at {code_span(one_line(place, 200))}" + (", before the change" if finding.side == "base" else "")
    parts = [f"{head}: {inert(one_line(finding.text, _TEXT_WIDTH))}"]
    if finding.reason and finding.ruling in ("rebutted", "deferred"):
        parts.append(f"The lead {finding.ruling} it: {inert(one_line(finding.reason, _TEXT_WIDTH // 3))}")
    if finding.proof and finding.proved:
        added = ", ".join(code_span(one_line(file.path, 200)) for file in finding.proof.files[:_LISTED])
        parts.append(f"This command shows it{f', with the new {added}' if added else ''}:")
        parts.append(_short_block(lines_of(finding.proof.command), "sh"))
    return "\n\n".join(parts)


def fix_block(review: Review, finding: Finding) -> str:
    """In whole lines, unless the file can no longer be read as it was reviewed."""
    edits = [(path, run.old, run.new) for path, run in line_edits(review, finding)]
    lines: list[str] = []
    in_view = finding.path
    for path, old, new in edits or [(edit.path, edit.old, edit.new) for edit in finding.fix]:
        if path != in_view:
            lines.append(f"+++ {review.from_root(path)}")
        elif lines:
            lines.append("@@")
        in_view = path
        lines += list(difflib.unified_diff(lines_of(old), lines_of(new), lineterm="", n=2))[3:]
    return _short_block(lines, "diff") if lines else ""


def _short_block(lines: Sequence[str], language: str) -> str:
    whole = "\n".join(lines)
    shown = "\n".join(lines[:_BLOCK_LINES])[:_BLOCK_CHARS]
    return code_block(shown if shown == whole else f"{shown}\n[cut]", language)


def in_full(review: Review, finding: Finding) -> str:
    return "\n\n".join(filter(None, [statement(review, finding), fix_block(review, finding)]))


def _listed(heading: str, items: Sequence[str]) -> str:
    more = [f"- and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return "\n".join([heading, *(f"- {item}" for item in items[:_LISTED]), *more]) if items else ""


def _opening(review: Review) -> list[str]:
    view = review.view
    report = report_of(view)
    headline, coverage = report.headline, view.details.get("coverage_line") or ""
    unseen = [
        f"{code_span(one_line(review.from_root(file['path']), 200))}: {inert(one_line(file['reason'] or '', 200))}"
        for file in view.details.get("coverage") or ()
        if file["state"] == "unseen" and review.change
    ]
    return [
        f"**Disputatio: {inert(report.standing)}.** {inert(one_line(headline, _TEXT_WIDTH))}",
        "" if coverage in headline else inert(one_line(coverage)),
        _listed("Not seen:", unseen),
        _listed("Warnings:", [inert(one_line(warning, 300)) for warning in view.warnings]),
    ]


def summary(review: Review, findings: Iterable[str]) -> str:
    """The findings that fit, between the verdict and the run's name."""
    parts = list(filter(None, _opening(review)))
    size, left_out = sum(map(len, parts)), 0
    for finding in findings:
        if (size := size + len(finding) + 2) > MAX_CHARS:
            left_out += 1
        else:
            parts.append(finding)
    if left_out:
        parts.append(f"{counted(left_out, 'more finding')} did not fit here; the report has all.")
    seats = " and ".join(dict.fromkeys(code_span(party.label) for party in review.view.settings.seats.values()))
    return "\n\n".join([*parts, f"Run {code_span(review.view.id)}, by {seats}."]) + "\n"


def comment(review: Review) -> str:
    return summary(review, (in_full(review, finding) for finding in review.unsettled))
