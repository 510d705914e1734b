"""The conclusion of a discussion: assembled by code from what was said, and saved under a name that is still free."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from itertools import count
from pathlib import Path

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Quote, Section
from disputatio.core.report.markdown import sections_markdown
from disputatio.core.review.objection import Objection

ENDINGS = {
    "no_objections": "It converged: the critic had nothing further.",
    "repeats": "It converged: the critic brought nothing new. What it maintains is listed as unresolved tensions.",
    "goal_settled": "It converged: the critic holds that what remains would not change the answer.",
    "cap": "It reached the cap on rounds without converging.",
    "error": "It was cut short by a failed call, and did not converge.",
    "stopped": "It was cut short by the moderator, and did not converge.",
}
STRONGEST = 5
_ANSWERS = {"conceded": "Accepted:", "rebutted": "The answer:", "deferred": "Left open:"}
_ID = re.compile(r"\bO[1-9]\d*\b")
_IDS_ASIDE = re.compile(r" \((?:see )?O\d+(?:(?:, | and )O\d+)*\)")


def listed(items: Sequence[str]) -> tuple[Block, ...]:
    return (Bullets(items=tuple(items)) if items else Paragraph(text="None."),)


def for_outsiders(objections: Sequence[Objection], own_words: str, cwd: Path) -> Callable[[str, str], str]:
    """Gives a function of a text and the id that it belongs to, which drops the ledger's ids and local paths.

    An id that is among `own_words` is left alone: there O2 is oxygen."""
    ids = {objection.id for objection in objections} - set(_ID.findall(own_words))
    folders = {str(folder): name for folder, name in ((cwd, ""), (Path.home(), "~/")) if folder != folder.parent}

    def tidied(text: str, own: str) -> str:
        def in_words(match: re.Match[str]) -> str:
            words = "this objection" if match[0] == own else "another objection" if own else "an objection"
            starts_sentence = re.search(r"(^|[.!?]\s+|\n)$", match.string[: match.start()])
            return match[0] if match[0] not in ids else words.capitalize() if starts_sentence else words

        for folder, name in folders.items():
            text = text.replace(f"{folder}/", name)
        text = _IDS_ASIDE.sub(lambda aside: "" if set(_ID.findall(aside[0])) <= ids else aside[0], text)
        return _ID.sub(in_words, text)

    return tidied


def sections(
    position: str, objections: Sequence[Objection], ended_by: str, how: Sequence[str], tidied: Callable[[str, str], str]
) -> list[Section]:
    """The decision comes first, then what still stands against it. No objection is told twice."""
    standing = [objection for objection in objections if not objection.replaced_by]
    by_weight = sorted(standing, key=lambda objection: SEVERITIES.index(objection.severity))
    settled = [objection for objection in by_weight if not objection.unsettled]
    taken_up = [o for o in settled if o.status == "resolved" and o.ruling == "conceded"]
    set_aside = [objection for objection in settled if objection not in taken_up][:STRONGEST]

    def told(objection: Objection) -> str:
        ruling, dismissal = objection.ruling, objection.last("dismissed")
        if dismissal:
            answer = f"The moderator set it aside. {dismissal.reason}"
        else:
            answer = f"{_ANSWERS[ruling]} {objection.first_reason}" if ruling else "It was not answered."
        unreviewed = " (The critic has not reviewed this.)" if objection.unreviewed else ""
        return tidied(f"{objection.text} ({objection.severity}) {answer.strip()}{unreviewed}", objection.id)

    decision = Quote(text=tidied(position, "")) if position else Paragraph(text="No position was reached.")
    remaining = "Refinements" if ended_by == "goal_settled" else "Unresolved tensions"
    parts: dict[str, tuple[str, tuple[Block, ...]]] = {
        "text": ("Decision", (decision,)),
        "remaining": (remaining, listed([told(objection) for objection in by_weight if objection.unsettled])),
        "decisions": ("Objections that changed it", listed([*map(told, taken_up)]) if taken_up else ()),
        "strongest": ("The strongest that did not", listed([*map(told, set_aside)]) if set_aside else ()),
        "ending": ("How it ended", tuple(Paragraph(text=tidied(text, "")) for text in (ENDINGS[ended_by], *how))),
    }
    return [Section(id=id, title=title, blocks=blocks) for id, (title, blocks) in parts.items()]


def document(goal: str, parts: Sequence[Section], day: date, *, cut_short: bool) -> str:
    title = f"Conclusion{' (cut short)' if cut_short else ''}: {one_line(goal)}"
    return f"# {title}\n\n{sections_markdown([part for part in parts if part.blocks])}\n{day.isoformat()}\n"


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
