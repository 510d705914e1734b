"""The conclusion as release 1 wrote it, for the runs that it began."""

from collections.abc import Sequence
from datetime import date

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Block, Paragraph, Quote, Section
from disputatio.core.methods.discuss.conclusion import ENDINGS, STRONGEST, listed
from disputatio.core.report.markdown import sections_markdown
from disputatio.core.review.objection import Objection


def _with_answer(objection: Objection) -> str:
    ruling = objection.ruling
    answer = f"The lead {ruling.kind}: {ruling.reason or 'no reason given'}" if ruling else "The lead has not answered."
    unreviewed = " (The critic has not reviewed this.)" if objection.unreviewed else ""
    return f"{objection.id} ({objection.severity}, {objection.status}): {objection.text} {answer}{unreviewed}"


def sections(position: str, objections: Sequence[Objection], ended_by: str, how: Sequence[str]) -> list[Section]:
    standing = [objection for objection in objections if not objection.replaced_by]
    by_weight = sorted(standing, key=lambda objection: SEVERITIES.index(objection.severity))
    decisions = [f"{m.reason or o.text} ({o.id})" for o in standing if (m := o.ruling) and m.kind == "conceded"]
    remaining = "Refinements" if ended_by == "goal_settled" else "Unresolved tensions"

    parts: dict[str, tuple[str, tuple[Block, ...]]] = {
        "text": ("Position", (Quote(text=position) if position else Paragraph(text="No position was reached."),)),
        "decisions": ("Decisions", listed(decisions)),
        "strongest": ("The strongest objections, and their fate", listed([*map(_with_answer, by_weight[:STRONGEST])])),
        "remaining": (remaining, listed([_with_answer(o) for o in by_weight if o.unsettled])),
        "ending": ("How it ended", tuple(Paragraph(text=text) for text in (ENDINGS[ended_by], *how))),
    }
    return [Section(id=id, title=title, blocks=blocks) for id, (title, blocks) in parts.items()]


def document(goal: str, parts: Sequence[Section], day: date, run: str, *, cut_short: bool) -> str:
    title = f"Conclusion{' (cut short)' if cut_short else ''}: {one_line(goal)}"
    return f"# {title}\n\n{day.isoformat()} · run {run}\n\n{sections_markdown(parts)}"
