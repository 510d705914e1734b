"""What an exchange asks of the moderator."""

from collections.abc import Mapping

from disputatio.core.engine.blocks import Block, Bullets, Code, Pairs
from disputatio.core.engine.moderator import STOP, Choice, FormField, Question
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import Objection
from disputatio.core.review.replies import Defence

_RULINGS = ("concede", "rebut", "defer")


def sides_of(objection: Objection) -> tuple[tuple[str, str], ...]:
    moves = {"Critic": objection.last("maintained"), "Lead": objection.ruling}
    return ("Objection", objection.text), *((who, move.reason) for who, move in moves.items() if move)


def deadlock_question(objection: Objection) -> Question:
    return Question(
        text=f"{objection.id} has not moved for two rounds.",
        entry=objection.id,
        blocks=(Pairs(items=sides_of(objection)),),
        options=(
            Choice(key="uphold", label="Uphold it; the lead must concede"),
            Choice(key="dismiss", label="Dismiss it"),
            Choice(key="continue", label="Let them go on"),
            Choice(key="lift", label="Lift it: two sealed solutions, then a rule"),
            STOP,
        ),
    )


def review_question(reply: Defence, ledger: Ledger) -> Question:
    form: list[FormField] = []
    for ruled in reply.standing:
        objection = ledger[ruled.id]
        about = f"{objection.severity}: {objection.text}"
        choices = ("concede",) if objection.upheld else _RULINGS
        form.append(
            FormField(name=ruled.id, label=ruled.id, value=ruled.ruling, kind="choice", choices=choices, about=about)
        )
        form.append(FormField(name=f"{ruled.id}.reason", label="Reason", value=ruled.reason))
    regrouped = [
        *(f"{split.id} split: {part.text} ({part.ruling})" for split in reply.splits for part in split.parts),
        *(f"{', '.join(merge.ids)} merged: {merge.text} ({merge.ruling})" for merge in reply.merges),
    ]
    blocks: list[Block] = [Bullets(items=tuple(regrouped))] if regrouped else []
    if reply.edits:
        form.append(FormField(name="edits", label="Edits", value="keep", kind="choice", choices=("keep", "drop")))
        sides = ((sign, text) for edit in reply.edits for sign, text in (("-", edit.old), ("+", edit.new)))
        blocks.append(
            Code(text="\n".join(sign + line for sign, text in sides for line in text.splitlines()), language="diff")
        )
    return Question(
        text=f"The lead's rulings for round {ledger.round} are ready to go to the critic.",
        options=(Choice(key="accept", label="Send them"), STOP),
        form=tuple(form),
        blocks=tuple(blocks),
    )


def as_reviewed(reply: Defence, changes: Mapping[str, str]) -> tuple[Defence, frozenset[str]]:
    """The reply with the moderator's changes, and the ids of the rulings that those altered."""
    rulings = [
        ruled.model_copy(
            update={
                "ruling": changes.get(ruled.id, ruled.ruling),
                "reason": changes.get(f"{ruled.id}.reason", ruled.reason),
            }
        )
        for ruled in reply.rulings
    ]
    rewritten = frozenset(new.id for old, new in zip(reply.rulings, rulings, strict=True) if new != old)
    edits = [] if changes.get("edits") == "drop" else reply.edits
    return reply.model_copy(update={"rulings": rulings, "edits": edits}), rewritten
