"""One objection, and what has happened to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.proofs.results import Result
from disputatio.core.workspace.quotes import Evidence

Status = Literal["open", "conceded", "rebutted", "deferred", "resolved", "withdrawn", "dismissed", "split", "merged"]
Ruling = Literal["concede", "rebut", "defer"]
Stance = Literal["satisfied", "withdraw", "maintain"]
Severity = Literal["critical", "high", "medium", "low"]

LEAD, CRITIC, MODERATOR, CODE = "a", "critic", "moderator", "code"
AFTER_RULING: dict[str, Status] = {"concede": "conceded", "rebut": "rebutted", "defer": "deferred"}
RULED = frozenset(AFTER_RULING.values())
UNSETTLED = RULED | {"open"}
UNCHECKED = Evidence()


@dataclass(frozen=True)
class Move:
    by: str  # a seat, the moderator, or code
    kind: str
    round: int  # 0 for what came before the first round, as from an earlier run
    reason: str = ""
    moved: bool = True


@dataclass(frozen=True)
class Response:
    stance: Stance
    reason: str = ""
    moved: bool = True
    severity: str | None = None  # a new one


@dataclass(frozen=True)
class Replacement:
    """An edit that fitted."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Objection:
    text: str
    severity: str
    owners: tuple[str, ...]  # the critics who must all be content before it closes
    quote: str | None = None
    citation: str | None = None
    evidence: Evidence = UNCHECKED  # what code found of those two
    alternative: str = ""
    about_evidence: bool = False  # it stands for a declined request
    origin: str = CRITIC  # or the moderator, or code; a split or a merge keeps it
    part: int = 0  # of the subject
    id: str = ""
    fingerprint: str = ""
    status: Status = "open"
    upheld: bool = False
    confirmed: bool = False  # a defect in work that is judged as submitted
    raised_as: str = ""  # its first severity
    disputed: str | None = None  # the severity that the lead proposes, until the critic has answered
    edits: tuple[Replacement, ...] = ()
    proof: Result | None = None
    carried: bool = False  # from an earlier run
    unwritten: bool = False  # it was resolved by an edit that the subject does not hold
    unreviewed: bool = False
    tolerated: bool = False
    replaced_by: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def unsettled(self) -> bool:
        return self.status in UNSETTLED

    def last(self, *kinds: str) -> Move | None:
        return next((move for move in reversed(self.moves) if move.kind in kinds), None)

    @property
    def ruling(self) -> Move | None:
        return self.last(*RULED)

    @property
    def inherited(self) -> bool:
        """Carried over, and not yet ruled on in this run."""
        return self.carried and not (self.ruling and self.ruling.round)

    @property
    def proved(self) -> bool:
        """By a proof of its own, or as a failing check."""
        return self.proof is not None and self.proof.blocks

    @property
    def unsupported(self) -> bool:
        """What was offered for it failed code's check."""
        if self.proved:
            return False
        return self.evidence.verified is False or (self.proof is not None and self.proof.unsupported)

    @property
    def deadlocked(self) -> bool:
        """Rebutted in one round, then maintained and rebutted in the next with neither side having moved."""
        if self.status != "rebutted" or self.about_evidence:
            return False
        *earlier, last = (move for move in self.moves if move.kind in RULED)
        maintained = [move for move in self.moves if move.kind == "maintained" and move.round == last.round]
        return (
            bool(earlier and maintained)
            and (earlier[-1].kind, earlier[-1].round) == ("rebutted", last.round - 1)
            and not any(move.moved for move in (*maintained, last))
        )


def at_least(severity: str, floor: str) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


def ids(objections: Iterable[Objection]) -> list[str]:
    return [objection.id for objection in objections]
