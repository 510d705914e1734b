"""The ways of reviewing that are compared, and what counts as a finding in each. Free of I/O."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from disputatio.core.evaluation.suite import Flaw, Place
from disputatio.core.review.objection import Objection, at_least

NEAR = 2  # lines between two places that count as one
WIDEST = 10  # lines; a wider quote or citation points at nothing


@dataclass(frozen=True)
class Arm:
    options: Mapping[str, Any]  # all that sets its debates apart from those of the other arms
    counts: Callable[[Objection], bool]
    votes: bool = False


def _stands(objection: Objection) -> bool:
    return objection.ruling == "conceded" or objection.unsettled


def _is_proved(objection: Objection) -> bool:
    return objection.proof is not None and objection.proof.status == "proved"


ARMS = {
    "single": Arm({"critic_only": True}, _stands),
    "vote": Arm({"critic_only": True}, _stands, votes=True),
    "debate": Arm({}, _stands),
    "proved": Arm({"prove": True}, _is_proved),
}


@dataclass(frozen=True)
class Reported:
    text: str
    severity: str
    place: Place | None  # of its quote or citation, if code verified that


def _finding(objection: Objection) -> Reported:
    place = None
    if objection.line:
        lines = (objection.line, objection.end_line or objection.line)
        place = Place(path=objection.path, lines=lines, side=objection.side)
    return Reported(objection.text, objection.severity, place)


def _is_narrow(place: Place) -> bool:
    return place.lines[1] - place.lines[0] < WIDEST


def _near(place: Place, other: Place) -> bool:
    apart = max(place.lines[0], other.lines[0]) - min(place.lines[1], other.lines[1])
    return other.path in (None, place.path) and place.side == other.side and apart <= NEAR


def _same_place(one: Reported, other: Reported) -> bool:
    """A citation of a whole file does not second each point that is made about it."""
    if one.place is None or other.place is None:
        return False
    return _near(one.place, other.place) and _is_narrow(one.place) == _is_narrow(other.place)


def findings(arm: Arm, ledgers: Sequence[Sequence[Objection]]) -> list[Reported]:
    """From the ledger of each of the arm's runs on one twin."""
    raised = [
        [
            _finding(objection)
            for objection in ledger
            if at_least(objection.severity, "medium") and arm.counts(objection)
        ]
        for ledger in ledgers
    ]
    everything = [finding for run in raised for finding in run]
    if not arm.votes:
        return everything
    return [
        finding
        for finding in everything
        if 2 * sum(any(_same_place(finding, other) for other in run) for run in raised) > len(raised)
    ]


def finds(finding: Reported, flaw: Flaw) -> bool:
    place = finding.place
    return place is not None and _is_narrow(place) and any(_near(place, known) for known in flaw.places)
