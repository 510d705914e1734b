"""The comment for a pull request: what to do now, then each unsettled finding with its proof and its fix."""

from collections.abc import Iterable, Sequence

from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.text import lines_of
from disputatio.core.engine.blocks import Table
from disputatio.core.report.contents import standing
from disputatio.core.report.markdown import block_markdown, code_block, code_span, inert
from disputatio.core.review.exports import wording
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review

MAX_CHARS = 60_000  # GitHub refuses a comment of over 65,536
_TEXT_WIDTH = 1_500
_ROWS, _LISTED = 50, 30
_BLOCK_LINES, _BLOCK_CHARS = 40, 4_000


def statement(review: Review, finding: Objection, *, placed: bool = True) -> str:
    """What was found, what was said of it, and the proof. One that is not `placed` stands on its line, by itself."""
    place = wording.place_of(review, finding, from_root=True)
    head = f"**{finding.id}**" + (f" at {code_span(one_line(place, 200))}" if placed and place else "")
    if not placed:
        title = "" if finding.text.startswith(finding.title.rstrip("…")) else f" **{inert(finding.title)}**\n\n"
        head += f" ({finding.severity}; {inert(wording.standing(review, finding))}):{title}"
    parts = [f"{head}{':' * placed} {inert(one_line(finding.text, _TEXT_WIDTH))}"]
    parts.append(
        "\n".join(f"- {label}: {inert(one_line(words))}" for label, words in wording.argument(review, finding))
    )
    if (proof := finding.proof) and finding.proved:
        files = [line for file in proof.files for line in (f"# {file.path}", *lines_of(file.content))]
        parts += [_short_block(files, "")] if files else []
        parts += ["This command shows it:", _short_block(lines_of(proof.command), "sh")]
    return "\n\n".join(filter(None, parts))


def fix_block(review: Review, finding: Objection) -> str:
    if other := wording.same_fix(finding, wording.to_do(review)):
        return f"The fix for {other} mends this too."
    lines = wording.fix_lines(review, finding, from_root=True)
    return _short_block(lines, "diff") if lines else ""


def _short_block(lines: Sequence[str], language: str) -> str:
    whole = "\n".join(lines)
    shown = "\n".join(lines[:_BLOCK_LINES])[:_BLOCK_CHARS]
    return code_block(shown if shown == whole else f"{shown}\n[cut]", language)


def in_full(review: Review, finding: Objection) -> str:
    return "\n\n".join(filter(None, [statement(review, finding), fix_block(review, finding)]))


def _listed(heading: str, items: Sequence[str]) -> str:
    more = [f"- and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return "\n".join([heading, *(f"- {item}" for item in items[:_LISTED]), *more]) if items else ""


def _opening(review: Review) -> list[str]:
    listed = wording.to_do(review)[:_ROWS]
    rows = [
        (f.id, f.severity, wording.place_of(review, f, from_root=True), f.title, wording.standing(review, f))
        for f in listed
    ]
    table = Table(columns=("Id", "Severity", "Place", "Finding", "Standing"), rows=tuple(rows))
    outcome = standing(review.view)[0].replace("_", " ")
    return [
        f"**Disputatio: {inert(outcome)}.** {inert(one_line(wording.headline(review), _TEXT_WIDTH))}",
        block_markdown(table) if rows else "",
    ]


def _ending(review: Review) -> list[str]:
    def named(path: str) -> str:
        return code_span(one_line(review.from_root(path), 200))

    def files(state: str) -> list[str]:
        return [
            f"{named(f.path)}: {inert(one_line(f.reason, 200))}" for f in review.details.coverage if f.state == state
        ]

    closed = [f for f in review.findings if f.status == "dismissed" or (f.status == "withdrawn" and f.proved)]
    seats = " and ".join(dict.fromkeys(code_span(party.label) for party in review.view.settings.seats.values()))
    return [
        _listed(
            "Closed without a fix:",
            [inert(one_line(f"{f.id} {f.title.rstrip('.')}: {wording.closing(review, f)}", 400)) for f in closed],
        ),
        _listed("Not seen:", files("unseen")),
        _listed("Left out:", files("excluded")),
        _listed("Tests that the change edits or deletes:", list(map(named, review.details.changed_tests))),
        _listed("Warnings:", [inert(one_line(warning, 300)) for warning in review.view.warnings]),
        f"Run {code_span(review.view.id)}, by {seats}.",
    ]


def summary(review: Review, findings: Iterable[str], room: int = MAX_CHARS) -> str:
    """The findings that fit, between the list of what to do and what was left out."""
    parts, ending = list(filter(None, _opening(review))), list(filter(None, _ending(review)))
    size, left_out = sum(map(len, parts + ending)), 0
    for finding in findings:
        if (size := size + len(finding) + 2) > room:
            left_out += 1
        else:
            parts.append(finding)
    if left_out:
        parts.append(f"{counted(left_out, 'more finding')} did not fit here; the report has all.")
    return "\n\n".join([*parts, *ending]) + "\n"


def comment(review: Review) -> str:
    return summary(review, (in_full(review, finding) for finding in wording.to_do(review)))
