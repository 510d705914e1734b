"""One objection, and what has happened to it. The same model is the ledger's entry, and `ledger[]` in a result."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.review.proofs.results import Result
from disputatio.core.workspace.change_set import Side
from disputatio.core.workspace.edits import Edit

Status = Literal["open", "conceded", "rebutted", "deferred", "resolved", "withdrawn", "dismissed", "split", "merged"]
Ruling = Literal["concede", "rebut", "defer"]
Stance = Literal["satisfied", "withdraw", "maintain", "refer"]
Severity = Literal["critical", "high", "medium", "low"]

LEAD, CRITIC, MODERATOR, CODE = "a", "critic", "moderator", "code"
AFTER_RULING: dict[str, Status] = {"concede": "conceded", "rebut": "rebutted", "defer": "deferred"}
RULED = frozenset(AFTER_RULING.values())
UNSETTLED = RULED | {"open"}
TITLE_WIDTH = 80


class Move(Stored):
    by: str  # a seat, the moderator, or code
    kind: str
    round: int  # 0 for what came before the first round, as from an earlier run
    reason: str = ""
    moved: bool = True


class Excerpt(Stored):
    """The lines around a finding, with secrets masked."""

    line: int
    text: str


class Place(Stored):
    """What code found of an objection's quote and citation."""

    quote_verified: bool | None = None  # None when there was nothing to check
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    side: Side = "head"
    quoted_lines: str | None = None  # whole, and masked; a later review tells by them whether the place has changed
    excerpt: Excerpt | None = None

    @property
    def where(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path or ""
        return f"{place} (base)" if self.side == "base" else place

    def overlaps(self, other: "Place") -> bool:
        if not (self.line and other.line) or (self.path, self.side) != (other.path, other.side):
            return False
        return max(self.line, other.line) <= min(self.end_line or self.line, other.end_line or other.line)


class Cited(Stored):
    """Words that a party relies on, and where code found them."""

    quote: str
    citation: str | None = None
    verified: bool = False
    path: str | None = None  # None also for a commit message
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path or "a commit message"
        return f'"{one_line(self.quote, 300)}" ({place if self.verified else "NOT VERIFIED: code could not find it"})'


class Blame(Cited):
    """Why a change answers for a defect that was there before it."""

    how: str


class Fix(Stored):
    """The edits that `apply` would make for an objection, and what came of trying them."""

    status: Literal["verified", "breaks", "untested"] = "untested"
    by: Literal["lead", "critic"] = "lead"
    edits: tuple[Edit, ...] = ()
    note: str = ""  # what it breaks, or why it is not verified


class Dismissed(Stored):
    reason: str = ""
    earlier: bool = False  # in another run
    base: str = ""  # the commit that it was dismissed against
    lasting: bool = True  # later runs keep to it
    status_before: Status = "open"


class Objection(Place):
    id: Annotated[str, Field(pattern=r"^(O[1-9][0-9]{0,5})?$")] = ""
    text: str
    title: str = ""
    status: Status = "open"
    severity: Severity
    first_severity: Severity | None = None
    disputed_severity: Severity | None = None  # the lead's view, until the critic has answered it
    quote: str | None = None
    citation: str | None = None
    promise: Cited | None = None
    blame: Blame | None = None
    raised_by: str = "b"
    origin: Literal["critic", "moderator", "code"] = "critic"  # a split or a merge keeps it
    owners: tuple[str, ...] = ()  # the critics who must all be content before it closes
    round: int = 0
    ruling: Status | None = None
    reason: str | None = None
    first_reason: str | None = None  # for this ruling; a later one is often only "as I said"
    ruling_quote: Cited | None = None
    confirmed: bool = False  # a defect in work that is judged as submitted
    unreviewed: bool = False
    for_author: bool = False
    stuck: bool = False  # neither side moves, so it is not argued further
    waiting: bool = False  # it came past the limit for one reply, and its turn has not come
    tolerated: bool = False
    carried: bool = False  # from an earlier run
    dismissal: Dismissed | None = None
    fingerprint: str = ""
    replaced_by: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()  # the lead's
    fix: Fix | None = None
    proof: Result | None = None

    # Only a flow needs the rest, so it is in no result.
    moves: tuple[Move, ...] = ()
    part: int = 0  # of the subject
    alternative: str = ""
    about_evidence: bool = False  # it stands for a declined request
    upheld: bool = False
    unwritten: bool = False  # it was resolved by an edit that the subject does not hold
    place_changed: bool = False  # since the run that it was carried over from
    out_of_scope: bool = False  # it was carried over, and is about a file that this run leaves out

    @model_validator(mode="before")
    @classmethod
    def _with_a_title(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(words := given.get("title") or given.get("text"), str):
            return given | {"title": one_line(words.strip() or str(given.get("text")), TITLE_WIDTH)}
        return given

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=OF_THE_FLOW)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def settled(self) -> bool:
        return self.status not in UNSETTLED

    @property
    def unsettled(self) -> bool:
        return self.status in UNSETTLED

    def last(self, *kinds: str) -> Move | None:
        return next((move for move in reversed(self.moves) if move.kind in kinds), None)

    @property
    def inherited(self) -> bool:
        """Carried over, and not yet ruled on in this run."""
        return self.carried and not any(move.round for move in self.moves if move.kind in RULED)

    @property
    def proved(self) -> bool:
        """By a proof of its own, or as a failing check."""
        return self.proof is not None and self.proof.blocks

    @property
    def unsupported(self) -> bool:
        """What was offered for it failed code's check."""
        if self.proved:
            return False
        return self.quote_verified is False or (self.proof is not None and self.proof.unsupported)

    @property
    def is_old(self) -> bool:
        """The base has this defect too, and the change does not answer for it."""
        existing = self.proof is not None and self.proof.history == "existing"
        return existing and not (self.blame and self.blame.verified) and not self.last("upheld")

    @property
    def usable_fix(self) -> tuple[Edit, ...]:
        return self.fix.edits if self.fix and self.fix.status != "breaks" else ()

    @property
    def deadlocked(self) -> bool:
        """Rebutted in one round, then maintained and rebutted in the next with neither side having moved."""
        rulings = [move for move in self.moves if move.kind in RULED]
        if self.status != "rebutted" or self.about_evidence or len(rulings) < 2:
            return False
        earlier, last = rulings[-2:]
        maintained = [move for move in self.moves if move.kind == "maintained" and move.round == last.round]
        return (
            bool(maintained)
            and (earlier.kind, earlier.round) == ("rebutted", last.round - 1)
            and not any(move.moved for move in (*maintained, last))
        )


OF_THE_FLOW = {"moves", "part", "alternative", "about_evidence", "upheld", "unwritten", "place_changed", "out_of_scope"}


def at_least(severity: str, floor: str) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


def ids(objections: Iterable[Objection]) -> list[str]:
    return [objection.id for objection in objections]
