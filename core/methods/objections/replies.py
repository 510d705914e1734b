"""What the critic and the lead reply, and the rules on a reply that a schema cannot hold."""

from copy import deepcopy
from typing import Annotated, Literal

from disputatio.core.methods.objections.ledger import LEAD, Ledger, NotAllowed, Ruling, Stance, ids
from disputatio.core.run.calls.replies import BadReply, Id, Reply, Words, require_each, steer
from disputatio.core.run.calls.schema import Hints, each_of, one_of

MOST_NEW = 12

Moved = Annotated[bool, steer("True if you bring a new argument or give ground; false if you only restate.")]
_NEVER_FOR_TRIAL = {"maxItems": 0}


class Opening(Reply):
    position: Annotated[Words, steer("Your answer, with its main reasons and assumptions.", maxLength=6000)]


class Response(Reply):
    id: Id
    stance: Stance
    moved: Moved = True
    reason: str = ""


class Point(Reply):
    text: Annotated[Words, steer("One problem and its consequence.")]
    severity: Literal["critical", "high", "medium", "low"]
    quote: Annotated[str | None, steer("Exact words from the subject, or null.")] = None
    citation: Annotated[str | None, steer("path:line, or null.", tiny={"enum": [None]})] = None
    repeats: Annotated[Id | None, steer("The id of an earlier objection that this repeats, or null.")] = None


class Critique(Reply):
    responses: list[Response] = []
    objections: Annotated[list[Point], steer("Strongest first.", maxItems=MOST_NEW)] = []


class Ruled(Reply):
    id: Id
    ruling: Ruling
    moved: Moved = True
    reason: str = ""


class Edit(Reply):
    path: str = ""
    old: Annotated[str, steer("Text that occurs exactly once in the current subject.", maxLength=4000)]
    new: Annotated[str, steer("What replaces it.", maxLength=4000)]


class Part(Reply):
    text: Words
    ruling: Ruling
    reason: str = ""


class Split(Reply):
    id: Id
    parts: list[Part]


class Merge(Reply):
    ids: list[Id]
    text: Words
    ruling: Ruling
    reason: str = ""


class Defence(Reply):
    rulings: list[Ruled] = []
    edits: Annotated[list[Edit], steer(tiny={"maxItems": 1})] = []
    splits: Annotated[list[Split], steer("Usually empty.", tiny=_NEVER_FOR_TRIAL)] = []
    merges: Annotated[list[Merge], steer("Usually empty.", tiny=_NEVER_FOR_TRIAL)] = []

    @property
    def replaced(self) -> set[str]:
        return {split.id for split in self.splits} | {id for merge in self.merges for id in merge.ids}

    @property
    def standing(self) -> list[Ruled]:
        """Its rulings, but for those that a split or a merge overrides."""
        return [ruled for ruled in self.rulings if ruled.id not in self.replaced]


def critique_hints(ledger: Ledger, critic: str) -> Hints:
    return {
        "responses": each_of(ids(ledger.ruled_for(critic))),
        "objections": {"x-tiny": {"minItems": 0 if ledger.all else 1}},  # else the trial model agrees at once
        "objections.repeats": one_of([None, *ids(ledger.all)]),
    }


def check_critique(reply: Critique, ledger: Ledger, critic: str) -> None:
    answered = [response.id for response in reply.responses]
    # Nothing that the critic says of a confirmed defect changes it, so an answer to one is welcome but not owed.
    owed = [o.id for o in ledger.ruled_for(critic) if not o.confirmed or o.id in answered]
    require_each("responses", answered, owed)
    if unknown := {point.repeats for point in reply.objections} - {None, *ids(ledger.all)}:
        raise BadReply(f"`repeats` names {', '.join(sorted(map(str, unknown)))}, which is not in the ledger.")


def defence_hints(ledger: Ledger) -> Hints:
    bound = {"rulings.ruling": one_of(["concede"])} if all(objection.upheld for objection in ledger.open) else {}
    return {"rulings": each_of(ids(ledger.open)), **bound}


def check_defence(reply: Defence, ledger: Ledger) -> None:
    if strays := reply.replaced - set(ids(ledger.open)):
        raise BadReply(f"Only open objections can be split or merged, not {', '.join(sorted(strays))}.")
    require_each("rulings", (r.id for r in reply.standing), (id for id in ids(ledger.open) if id not in reply.replaced))
    try:
        enter_defence(reply, deepcopy(ledger))
    except NotAllowed as error:
        raise BadReply(str(error)) from None


def enter_defence(reply: Defence, ledger: Ledger, rewritten: frozenset[str] = frozenset()) -> None:
    """`rewritten` names the rulings that are the moderator's work."""
    for ruled in reply.standing:
        by = "moderator" if ruled.id in rewritten else LEAD
        ledger.rule(ruled.id, ruled.ruling, ruled.reason, moved=ruled.moved, by=by)
    for split in reply.splits:
        new_ids = ledger.split(split.id, [part.text for part in split.parts], LEAD)
        for id, part in zip(new_ids, split.parts, strict=True):
            ledger.rule(id, part.ruling, part.reason)
    for merge in reply.merges:
        ledger.rule(ledger.merge(merge.ids, merge.text, LEAD), merge.ruling, merge.reason)
