"""A debate's report: what to do now, then each finding once, then the next command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Block, Bullets, Code, Pairs, Quote, Section, Table
from disputatio.core.report.contents import Report, moderation
from disputatio.core.review.exports import wording
from disputatio.core.review.objection import Objection
from disputatio.core.review.proofs.proof_text import last_lines
from disputatio.core.review.stored_review import Review
from disputatio.core.review.summary import need_of

_FIRST = ("warnings", "question")
# The findings say what these boards do, so only the full report has them.
_BOARDS = (
    "coverage",
    "proofs",
    "checks",
    "diff",
    "tolerated",
    "unproved",
    "manifest",
    "standing",
    "read",
    "moderation",
)
_TOLD = ("dismiss", "reopen", "object", "retract", "apply")  # with their findings
_MOST_NAMED = 12


def short_report(review: Review, generic: Report, *, full: bool) -> Report:
    """With `full`, every board and each finding's whole thread follow."""
    listed, details = wording.to_do(review), review.details
    decisions_first = sorted(listed, key=lambda finding: need_of(finding, details) != "decide")
    others = {section.id: section for section in (*generic.before, *generic.after)}
    verdict = others.pop("verdict").blocks[:1] if "verdict" in others else ()
    about = others.pop("about")
    own = [
        Section(id="to-do", title="To do", blocks=_table(review, listed)),
        *(others.pop(id) for id in _FIRST if id in others),
        *(_finding(review, finding, decisions_first) for finding in decisions_first),
        Section(id="settled", title="Settled", blocks=_settled(review, listed)),
        Section(id="seen", title="Notes", blocks=(*_bullets(list(_scope(review))), *verdict)),
        Section(id="acts", title="Your decisions", blocks=() if full else _bullets(moderation(review.view, _TOLD))),
    ]
    rest = [section for id, section in others.items() if full or id not in _BOARDS]
    steps = "\n".join(f"{command}  # {purpose.lower()}" for purpose, command in wording.next_commands(review))
    last = Section(id="next", title="Next", blocks=(Code(text=steps, language="sh"),) if steps else ())
    return replace(
        generic,
        title=f"{details.command.capitalize()} of {review.view.title}",
        headline=wording.headline(review),
        before=[section for section in own if section.blocks],
        ledger=generic.ledger[1:] if full else [],
        folded=not full,
        after=[section for section in (*rest, about, last) if section.blocks],
    )


def _bullets(items: Sequence[str]) -> tuple[Block, ...]:
    return (Bullets(items=tuple(items)),) if items else ()


def _table(review: Review, listed: Sequence[Objection]) -> tuple[Block, ...]:
    rows = tuple((f.id, f.severity, wording.place_of(review, f), f.title, wording.standing(review, f)) for f in listed)
    return (Table(columns=("Id", "Severity", "Place", "Finding", "Standing"), rows=rows, aligned=True),) if rows else ()


def _finding(review: Review, finding: Objection, listed: Sequence[Objection]) -> Section:
    fix = [] if wording.same_fix(finding, listed) else wording.fix_lines(review, finding)
    blocks: list[Block] = [Quote(text=finding.text)]
    if finding.excerpt and not _shows(fix, finding):
        blocks.append(Code(text=_numbered(finding)))
    said = list(wording.argument(review, finding))
    said += [("Fix", f"the same as for {other}")] if (other := wording.same_fix(finding, listed)) else []
    blocks += [Pairs(items=tuple(said))] if said else []
    if proof := finding.proof:
        shown = [f"# {file.path}\n{file.content.strip()}" for file in proof.files]
        output = next((run.output for run in proof.runs if run.on == "subject"), "")
        ending = last_lines(output) if proof.check else proof.problem
        blocks.append(Code(text="\n".join(filter(None, [*shown, f"$ {proof.command}", ending]))))
    blocks += [Code(text="\n".join(fix), language="diff")] if fix else []
    lead_in = "For you to decide: " if need_of(finding, review.details) == "decide" else ""
    place = wording.place_of(review, finding)
    return Section(
        id=finding.id, title=f"{lead_in}{finding.id}" + (f", at {place}" if place else ""), blocks=tuple(blocks)
    )


def _shows(fix: Sequence[str], finding: Objection) -> bool:
    """Whether the fix's diff already has the lines that the finding quotes."""
    old = {line[1:].rstrip() for line in fix if line[:1] in ("-", " ")}
    return bool(finding.quoted_lines) and old >= set((finding.quoted_lines or "").split("\n"))


def _numbered(finding: Objection) -> str:
    assert finding.excerpt and finding.line
    own = range(finding.line, (finding.end_line or finding.line) + 1)
    lines = [
        (n, text) for n, text in enumerate(finding.excerpt.text.split("\n"), finding.excerpt.line) if text or n in own
    ]
    width = len(str(lines[-1][0]))
    return "\n".join(
        f"{'>' if number in own else ' '} {number:>{width}}  {text[:200]}".rstrip() for number, text in lines
    )


def _settled(review: Review, listed: Sequence[Objection]) -> tuple[Block, ...]:
    """Those that an earlier run settled are not told again, unless they were dismissed."""

    def is_news(finding: Objection) -> bool:
        return finding.dismissal is not None or not review.view.threads["", "", finding.id].moves[0].entry.settled

    settled = [finding for finding in review.findings if finding not in listed and is_news(finding)]
    return _bullets(
        [f"{f.id} ({f.severity}) {f.title.rstrip('.')}: {one_line(wording.closing(review, f))}" for f in settled]
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _scope(review: Review) -> Iterator[str]:
    details = review.details
    for state, words in (("unseen", "No critic saw"), ("excluded", "Left out")):
        if files := [f"{file.path} ({file.reason})" for file in details.coverage if file.state == state]:
            yield f"{words}: {_some(files)}."
    if details.changed_tests:
        yield f"The change edits or deletes these tests: {_some(details.changed_tests)}."
    for check in (check for check in details.checks if check.on == "subject" and check.passed):
        yield f"The check `{one_line(check.command, 200)}` passes."
    if (together := details.fixes_together) and (together.note or together.status == "verified"):
        yield f"The fixes of {', '.join(together.ids)} were also tried together. {together.note or 'They pass.'}"
    if details.applied:
        yield f"Applied to your files: {', '.join(details.applied)}."
    if details.since:
        yield f"It follows on from run {details.since}."
    if details.binding:
        yield "It is binding: it covers the bytes in its manifest, and nothing else."
    elif details.head and not details.change:
        yield f"The files were not pinned, and may have changed while they were read. HEAD was {details.head}."
