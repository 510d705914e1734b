"""What an exchange asks of the moderator."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from disputatio.core.engine.blocks import Bullets, Pairs
from disputatio.core.engine.moderator import STOP, Choice, FormField, Question
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import CODE, Objection
from disputatio.core.review.replies import Defence, ProposedEdit
from disputatio.core.workspace.edits import as_diff

_RULINGS = ("concede", "rebut", "defer")


def sides_of(objection: Objection) -> tuple[tuple[str, str], ...]:
    maintained = objection.last("maintained")
    sides = {"Critic": maintained and maintained.reason, "Lead": objection.first_reason}
    return ("Objection", objection.text), *((who, words) for who, words in sides.items() if words)


def deadlock_question(objection: Objection) -> Question:
    return Question(
        text=f"{objection.id} has not moved for two rounds.",
        entry=objection.id,
        blocks=(Pairs(items=sides_of(objection)),),
        options=(
            Choice(key="uphold", label="Uphold it; the lead must concede"),
            *([] if objection.origin == CODE else [Choice(key="dismiss", label="Dismiss it", prompt="your reason")]),
            Choice(key="continue", label="Let them go on"),
            Choice(key="lift", label="Lift it: two sealed solutions, then a rule"),
            STOP,
        ),
    )


def _named(reply: Defence) -> Iterator[tuple[str, ProposedEdit]]:
    """Each edit with its name in the form, such as `O1.edit2`."""
    numbers: Counter[str | None] = Counter()
    for edit in reply.edits:
        numbers[edit.objection] += 1
        yield f"{edit.objection}.edit{numbers[edit.objection]}", edit


def _keep_or_drop(name: str, label: str, **more: object) -> FormField:
    return FormField.model_validate(
        {"name": name, "label": label, "value": "keep", "kind": "choice", "choices": ("keep", "drop"), **more}
    )


def review_question(reply: Defence, ledger: Ledger) -> Question:
    """The lead's reply as a form: each ruling with its reason, and under it each of its edits."""
    form: list[FormField] = []
    rulings = {ruled.id: ruled for ruled in reply.standing}
    for id in dict.fromkeys([*rulings, *(edit.objection or "" for edit in reply.edits)]):
        if ruled := rulings.get(id):
            objection = ledger[id]
            about, choices = f"{objection.severity}: {objection.text}", ("concede",) if objection.upheld else _RULINGS
            form += [
                FormField(name=id, label=id, value=ruled.ruling, kind="choice", choices=choices, about=about, entry=id),
                FormField(name=f"{id}.reason", label="Reason", value=ruled.reason, entry=id),
            ]
        own = [(name, edit.for_path(edit.path)) for name, edit in _named(reply) if edit.objection == id]
        form += [_keep_or_drop(f"{id}.edits", "Its edits", entry=id)] if own else []
        for number, (name, edit) in enumerate(own, 1):
            form += [
                _keep_or_drop(name, f"Edit {number}", entry=id, about=as_diff([edit]), edit=edit),
                FormField(name=f"{name}.new", label="New text", value=edit.new, entry=id, edit=edit),
            ]
    regrouped = [
        *(f"{split.id} split: {part.text} ({part.ruling})" for split in reply.splits for part in split.parts),
        *(f"{', '.join(merge.ids)} merged: {merge.text} ({merge.ruling})" for merge in reply.merges),
    ]
    return Question(
        text=f"The lead's rulings for round {ledger.round} are ready to go to the critic.",
        options=(Choice(key="accept", label="Send all"), STOP),
        form=(*form, *([_keep_or_drop("edits", "All edits")] if reply.edits else [])),
        blocks=(Bullets(items=tuple(regrouped)),) if regrouped else (),
    )


class Reviewed(NamedTuple):
    reply: Defence
    rewritten: frozenset[str]  # the ids of the rulings that the moderator altered
    dropped: Counter[str]  # how many of each objection's edits


def as_reviewed(reply: Defence, changes: Mapping[str, str]) -> Reviewed:
    """A ruling that the moderator flips loses the lead's reason and, unless it is now a concession, its edits."""
    flipped = {
        ruled.id: changes[ruled.id] for ruled in reply.rulings if changes.get(ruled.id, ruled.ruling) != ruled.ruling
    }
    rulings = []
    for ruled in reply.rulings:
        reason = changes.get(f"{ruled.id}.reason", ruled.reason)
        reason = "" if ruled.id in flipped and reason == ruled.reason else reason
        rulings.append(ruled.model_copy(update={"ruling": flipped.get(ruled.id, ruled.ruling), "reason": reason}))
    edits, dropped = [], Counter[str]()
    for name, edit in _named(reply):
        id = edit.objection or ""
        if flipped.get(id, "concede") != "concede" or "drop" in map(changes.get, ("edits", f"{id}.edits", name)):
            dropped[id] += 1
        else:
            edits.append(edit.model_copy(update={"new": changes.get(f"{name}.new", edit.new)}))
    rewritten = frozenset(new.id for old, new in zip(reply.rulings, rulings, strict=True) if new != old)
    return Reviewed(reply.model_copy(update={"rulings": rulings, "edits": edits}), rewritten, dropped)
