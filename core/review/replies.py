"""What the critic and the lead reply, and the rules on a reply that a schema cannot hold."""

from collections.abc import Collection, Container, Mapping
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator

from disputatio.core.engine.calls.replies import BadReply, Id, Reply, Words, require_each, steer
from disputatio.core.engine.calls.schema import Hints, each_of, one_of
from disputatio.core.review.ledger import MOST_NEW, Ledger, NotAllowed
from disputatio.core.review.objection import (
    CODE,
    LEAD,
    MODERATOR,
    TITLE_WIDTH,
    Cited,
    Objection,
    Ruling,
    Severity,
    Stance,
    ids,
)
from disputatio.core.workspace.edits import Edit

Moved = Annotated[bool, steer("True if you bring a new argument or give ground; false if you only restate.")]
_NEVER_FOR_TRIAL = {"maxItems": 0}
NULL_FOR_TRIAL = {"enum": [None]}


class Opening(Reply):
    position: Annotated[Words, steer("Your answer, with its main reasons and assumptions.", maxLength=6000)]


Quote = Annotated[str | None, steer("Exact words from a file, or null.", tiny=NULL_FOR_TRIAL)]
Citation = Annotated[
    str | None, steer("A file's path, or path:line if you know the line; or null.", tiny=NULL_FOR_TRIAL)
]


class Quoted(Reply):
    quote: Annotated[str, steer("Exact words.")] = ""
    citation: Annotated[str | None, steer("The path of their file; null for a commit message.")] = None


def _as_quoted(given: object) -> object:
    """Bare words are taken for the quote, and no words for nothing."""
    quoted = {"quote": given} if isinstance(given, str) else given
    return None if isinstance(quoted, dict) and not str(quoted.get("quote") or "").strip() else quoted


class Blaming(Quoted):
    how: Literal["touches", "reaches", "claims"] = "reaches"


Promise = Annotated[
    Quoted | None,
    BeforeValidator(_as_quoted),
    steer("Where the behaviour that you expect is stated, or null.", tiny=NULL_FOR_TRIAL),
]
Blamed = Annotated[
    Blaming | None,
    BeforeValidator(_as_quoted),
    steer("Only for a flaw that the base has too: the words of the change that answer for it.", tiny=NULL_FOR_TRIAL),
]


class Response(Reply):
    id: Id
    stance: Stance
    moved: Moved = True
    reason: str = ""
    severity: Annotated[Severity | None, steer("A new severity, or null to keep it.", tiny=NULL_FOR_TRIAL)] = None
    quote: Annotated[
        str | None,
        steer("The changed words that mend it; or a quote in place of one not found; or null.", tiny=NULL_FOR_TRIAL),
    ] = None
    citation: Citation = None


class Point(Reply):
    title: Annotated[str, steer(f"What is wrong, in at most {TITLE_WIDTH} characters.", tiny={"enum": [""]})] = ""
    text: Annotated[Words, steer("One problem and its consequence.")]
    severity: Severity
    quote: Annotated[str | None, steer("Exact words from the subject, or null.")] = None
    citation: Citation = None
    repeats: Annotated[Id | None, steer("The id of an earlier objection that this repeats, or null.")] = None


class Critique(Reply):
    responses: list[Response] = []
    objections: Annotated[list[Point], steer("Strongest first.", maxItems=MOST_NEW)] = []

    @property
    def disputes(self) -> bool:
        """Whether its verdict is one that needs an objection."""
        return False


class Ruled(Reply):
    id: Id
    ruling: Ruling
    moved: Moved = True
    reason: str = ""
    quote: Quote = None
    citation: Citation = None
    severity: Annotated[
        Severity | None, steer("The right severity, if you dispute the critic's; else null.", tiny=NULL_FOR_TRIAL)
    ] = None


class ProposedEdit(Edit, Reply):
    objection: Annotated[Id | None, steer("The id of the objection that it answers.")] = None
    also: Annotated[list[Id], steer("The ids of other objections that it mends too.", tiny=_NEVER_FOR_TRIAL)] = []

    def for_path(self, path: str) -> Edit:
        return Edit(path=path, old=self.old, new=self.new)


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
    edits: Annotated[list[ProposedEdit], steer(tiny={"maxItems": 1})] = []
    splits: Annotated[list[Split], steer("Usually empty.", tiny=_NEVER_FOR_TRIAL)] = []
    merges: Annotated[list[Merge], steer("Usually empty.", tiny=_NEVER_FOR_TRIAL)] = []

    @property
    def replaced(self) -> set[str]:
        return {split.id for split in self.splits} | {id for merge in self.merges for id in merge.ids}

    @property
    def standing(self) -> list[Ruled]:
        """Its rulings, but for those that a split or a merge overrides."""
        return [ruled for ruled in self.rulings if ruled.id not in self.replaced]

    def edits_to(self, position: str) -> list[ProposedEdit]:
        """Its edits, given the position as it stands."""
        return self.edits


class Restatement(Defence):
    """A defence of the lead's own position, which it may write anew."""

    position: Annotated[
        str | None, steer("Your whole position anew, in place of `edits`; else null.", tiny=NULL_FOR_TRIAL)
    ] = None

    def edits_to(self, position: str) -> list[ProposedEdit]:
        if self.position and self.position.strip():
            return [ProposedEdit(old=position, new=self.position.strip())]
        return self.edits


C = TypeVar("C", bound=Critique)


def to_prove(ledger: Ledger, critic: str, part: int) -> list[str]:
    return ids(filter(ledger.rules.awaits_proof, ledger.answerable(critic, part)))


def critique_hints(ledger: Ledger, critic: str, part: int, dismissed: Collection[str]) -> Hints:
    return {
        "responses": each_of(dict.fromkeys([*ids(ledger.owed(critic, part)), *to_prove(ledger, critic, part)])),
        "objections": {"x-tiny": {"minItems": 1}},  # else the trial model agrees at once, or disputes with no reason
        "objections.repeats": one_of([None, *(o.id for o in ledger.all if o.part == part), *dismissed]),
    }


def _is_beside(objection: Objection, part: int) -> bool:
    is_decided_elsewhere = objection.carried or objection.origin == CODE or objection.status == "dismissed"
    return objection.part != part or objection.waiting or is_decided_elsewhere


def to_the_point(reply: C, ledger: Ledger, critic: str, part: int) -> C:
    """Without responses on another part's objections, or on those that were never this critic's to answer."""
    answerable = ids(ledger.answerable(critic, part))
    beside = {o.id for o in ledger.all if o.id not in answerable and _is_beside(o, part)}
    return reply.model_copy(update={"responses": [r for r in reply.responses if r.id not in beside]})


def check_critique(reply: Critique, ledger: Ledger, critic: str, part: int, dismissed: Collection[str]) -> None:
    answered = [response.id for response in to_the_point(reply, ledger, critic, part).responses]
    owed = ids(ledger.owed(critic, part))
    require_each("responses", answered, (id for id in ids(ledger.answerable(critic, part)) if id in (*owed, *answered)))
    if unknown := {point.repeats for point in reply.objections} - {None, *ids(ledger.all), *dismissed}:
        raise BadReply(f"`repeats` names {', '.join(sorted(map(str, unknown)))}, which is not in the ledger.")
    closed = {response.id for response in reply.responses if response.stance in ("satisfied", "withdraw")}
    left = [o for o in ledger.unsettled if o.id not in closed or ledger.rules.against_satisfaction(o)]
    if reply.disputes and not (reply.objections or left):
        raise BadReply(
            "Its verdict is DISPUTE REMAINS, but it raises and maintains nothing. Give the objection, or agree."
        )


def defence_hints(ledger: Ledger, part: int) -> Hints:
    due = ledger.open_in(part)
    bound = {"rulings.ruling": one_of(["concede"])} if all(objection.upheld for objection in due) else {}
    return {"rulings": each_of(ids(due)), "edits.objection": one_of([*ids(due), None]), **bound}


def within_part(reply: Defence, ledger: Ledger, part: int) -> Defence:
    """Without rulings and edits for another part's objections."""
    beside = {objection.id for objection in ledger.all if objection.part != part or objection.waiting}
    rulings = [ruled for ruled in reply.rulings if ruled.id not in beside]
    edits = [edit for edit in reply.edits if edit.objection not in beside]
    return reply.model_copy(update={"rulings": rulings, "edits": edits})


def check_defence(reply: Defence, ledger: Ledger, part: int) -> None:
    reply, due = within_part(reply, ledger, part), ids(ledger.open_in(part))
    if strays := reply.replaced - set(due):
        raise BadReply(f"Only open objections can be split or merged, not {', '.join(sorted(strays))}.")
    require_each("rulings", (ruled.id for ruled in reply.standing), (id for id in due if id not in reply.replaced))
    try:
        enter_defence(reply, ledger.copy())
    except NotAllowed as error:
        raise BadReply(str(error)) from None


def enter_defence(
    reply: Defence, ledger: Ledger, rewritten: Container[str] = (), quotes: Mapping[str, Cited] | None = None
) -> list[str]:
    """`rewritten` names the rulings that are the moderator's work. Returns the ids that were ruled on."""
    ruled_on = [ruled.id for ruled in reply.standing]
    for ruled in reply.standing:
        by, quote = (MODERATOR, None) if ruled.id in rewritten else (LEAD, (quotes or {}).get(ruled.id))
        ledger.rule(
            ruled.id, ruled.ruling, ruled.reason, moved=ruled.moved, by=by, severity=ruled.severity, quote=quote
        )
    for split in reply.splits:
        new_ids = ledger.split(split.id, [part.text for part in split.parts], LEAD)
        for id, part in zip(new_ids, split.parts, strict=True):
            ledger.rule(id, part.ruling, part.reason)
        ruled_on += new_ids
    for merge in reply.merges:
        ruled_on.append(ledger.merge(merge.ids, merge.text, LEAD))
        ledger.rule(ruled_on[-1], merge.ruling, merge.reason)
    return ruled_on


def attributed(reply: Defence, ledger: Ledger) -> list[ProposedEdit]:
    """Each edit once for each objection that it answers. Where it names none that stands, that is the likeliest."""
    ruled_on = enter_defence(reply, after := ledger.copy())

    def answered_by(edit: ProposedEdit) -> str:
        named = after[edit.objection] if edit.objection and edit.objection in after else None
        if named and not named.replaced_by:
            return named.id

        def likelihood(id: str) -> tuple[bool, ...]:
            objection = after[id]
            quoted = bool(objection.quote and (objection.quote in edit.old or edit.old in objection.quote))
            is_heir = named is not None and id in named.replaced_by
            return is_heir, objection.status == "conceded", quoted, objection.path == edit.path

        return max(ruled_on, key=likelihood)

    return [
        edit.model_copy(update={"objection": id, "also": []})
        for edit in reply.edits
        for id in dict.fromkeys([answered_by(edit), *(id for id in edit.also if id in ids(after.in_play))])
    ]
