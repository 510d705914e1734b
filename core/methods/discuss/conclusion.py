"""The conclusion of a discussion: assembled by code from what was said, and saved under a name that is still free."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import count
from pathlib import Path

from disputatio.core.methods.objections.ledger import Objection
from disputatio.core.options import SEVERITIES
from disputatio.core.plain import one_line
from disputatio.core.run.blocks import Block, Bullets, Paragraph, Quote, Section
from disputatio.core.views.markdown import sections_markdown

ENDINGS = {
    "no_objections": "It converged: the critic had nothing further.",
    "repeats": "It converged: the critic brought nothing new. What it maintains is listed as unresolved tensions.",
    "goal_settled": "It converged: the critic holds that what remains would not change the answer.",
    "cap": "It reached the cap on rounds without converging.",
    "error": "It was cut short by a failed call, and did not converge.",
    "stopped": "It was cut short by the moderator, and did not converge.",
}
_STRONGEST = 5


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

    def listed(items: Sequence[str]) -> tuple[Block, ...]:
        return (Bullets(items=tuple(items)) if items else Paragraph(text="None."),)

    parts: dict[str, tuple[str, tuple[Block, ...]]] = {
        "text": ("Position", (Quote(text=position) if position else Paragraph(text="No position was reached."),)),
        "decisions": ("Decisions", listed(decisions)),
        "strongest": ("The strongest objections, and their fate", listed([*map(_with_answer, by_weight[:_STRONGEST])])),
        "remaining": (remaining, listed([_with_answer(o) for o in by_weight if o.unsettled])),
        "ending": ("How it ended", tuple(Paragraph(text=text) for text in (ENDINGS[ended_by], *how))),
    }
    return [Section(id=id, title=title, blocks=blocks) for id, (title, blocks) in parts.items()]


def document(goal: str, parts: Sequence[Section], day: date, run: str, *, cut_short: bool) -> str:
    title = f"Conclusion{' (cut short)' if cut_short else ''}: {one_line(goal)}"
    return f"# {title}\n\n{day.isoformat()} · run {run}\n\n{sections_markdown(parts)}"


def default_name(goal: str, day: date) -> str:
    words = "-".join(re.findall(r"[^\W_]+", goal.lower()))
    topic = words.encode()[:60].decode(errors="ignore").strip("-") or "discussion"
    return f"{day.isoformat()}-{topic}-conclusion.md"


def save(text: str, wanted: Path) -> Path:
    """A taken name gets a number: before `-conclusion.md` where it ends so, and else before its suffix."""
    stem, tail = re.fullmatch(r"(.+?)((?:-conclusion)?(?:\.[^.]*)?)", wanted.name, re.S).groups()  # type: ignore[union-attr]
    data = text.encode("utf-8", "replace")
    for number in count(1):
        path = wanted if number == 1 else wanted.with_name(f"{stem}-{number}{tail}")
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            if not (path.is_file() and path.read_bytes() == data):  # equal: saved by this run just before a crash
                continue
        return path
    raise AssertionError
