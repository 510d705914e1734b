"""What a concession confirms, and when a critic's word closes an objection."""

from dataclasses import dataclass
from typing import ClassVar

from disputatio.core.review.objection import CODE, CRITIC, MODERATOR, Objection, at_least


@dataclass(frozen=True)
class Rules:
    as_submitted: bool = False  # the lead's edits change nothing
    gate: bool = False  # a diff, or a binding debate
    changed: bool = False  # the subject is not the one that the carried objections were left on
    moderators_origin: ClassVar[str] = MODERATOR

    def confirms(self, conceded: Objection) -> bool:
        return self.as_submitted and not conceded.unsupported

    def needs_support(self, objection: Objection) -> bool:
        return objection.unsettled and objection.evidence.verified is False

    def may_be_mended(self, objection: Objection) -> bool:
        return objection.inherited and self.changed

    def against_withdrawal(self, objection: Objection) -> str:
        """Why its critics cannot withdraw it, or nothing."""
        if objection.origin == MODERATOR:
            return "It is the moderator's, who alone can give it up."
        if objection.origin == CODE:
            return "A failing check is settled only when it passes."
        if objection.confirmed:
            return "A confirmed defect is resolved only by a change to the subject."
        return ""

    def against_satisfaction(self, objection: Objection) -> str:
        """Why it is not resolved when its critics are satisfied, or nothing."""
        status, proof = objection.status, objection.proof
        if objection.origin == CODE or (objection.origin == MODERATOR and status != "conceded"):
            return self.against_withdrawal(objection)
        if proof and proof.holds_open:
            return "It is proved, and its proof has not passed on a revision."
        if self.may_be_mended(objection):
            return ""
        if objection.confirmed:
            return "A confirmed defect is resolved only by a change to the subject."
        if status == "conceded" and proof and proof.unsupported:
            return "Its proof showed nothing. Its critic must withdraw it or bring another."
        if status == "conceded" and self.as_submitted:
            return "Its quote or citation was not found. Its critic must support it or withdraw it."
        if status == "conceded" and objection.inherited:
            return "The subject has not changed since it was conceded."
        if status == "deferred" and self.gate and at_least(objection.severity, "high"):
            return "It was deferred, so nothing has changed. It stays until it is withdrawn."
        return ""

    def owes_reply(self, objection: Objection, round: int) -> bool:
        """Whether its critics' word can change it."""
        if objection.origin == CRITIC and (objection.disputed or not objection.confirmed):
            return True
        if objection.confirmed:
            return objection.origin != CODE and self.may_be_mended(objection) and round <= 1
        return objection.origin == MODERATOR and objection.status == "conceded"


class FirstRules(Rules):
    """For runs that release 1 began. None of their objections was carried over or proved."""

    moderators_origin = CRITIC

    def confirms(self, conceded: Objection) -> bool:
        return self.as_submitted

    def needs_support(self, objection: Objection) -> bool:
        return False
