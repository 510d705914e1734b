"""What a concession confirms, and when a critic's word closes an objection."""

from collections.abc import Callable
from dataclasses import dataclass

from disputatio.core.review.objection import CODE, CRITIC, MODERATOR, Objection, at_least

_NEEDS_A_CHANGE = "A confirmed defect is resolved only by a change to the subject."
_NEEDS_A_QUOTE = (
    "Its own lines have not changed, so `satisfied` counts only with a `quote` of the changed lines that mend it."
)


@dataclass(frozen=True)
class Rules:
    as_submitted: bool = False  # the lead's edits change nothing
    gate: bool = False  # a diff, or a binding debate
    binding: bool = False
    proving: bool = False
    changed: bool = False  # the subject is not the one that the carried objections were left on
    is_new: Callable[[str], bool] = lambda quote: False  # whether these words are among what has changed since

    def confirms(self, conceded: Objection) -> bool:
        return self.as_submitted and not conceded.unsupported

    def may_be_mended(self, objection: Objection) -> bool:
        return objection.inherited and self.changed

    def _is_shown_mended(self, objection: Objection, quote: str) -> bool:
        passes_now = objection.proof is not None and objection.proof.fixed
        return not self.gate or objection.place_changed or passes_now or self.is_new(quote)

    def against_withdrawal(self, objection: Objection) -> str:
        """Why its critics cannot withdraw it, or nothing."""
        if objection.origin == MODERATOR:
            return "It is the moderator's, who alone can give it up."
        if objection.origin == CODE:
            return "A failing check is settled only when it passes."
        return _NEEDS_A_CHANGE if objection.confirmed else ""

    def against_satisfaction(self, objection: Objection, quote: str = "") -> str:
        """Why it is not resolved when its critics are satisfied and give this quote, or nothing."""
        status, proof = objection.status, objection.proof
        is_mended = self.may_be_mended(objection) and self._is_shown_mended(objection, quote)
        if objection.origin == CODE or (objection.origin == MODERATOR and status != "conceded" and not is_mended):
            return self.against_withdrawal(objection)
        if proof and proof.holds_open:
            return "It is proved, and its proof has not passed on a revision."
        obstacle = "" if is_mended else self._against_an_unchanged(objection)
        return _NEEDS_A_QUOTE if obstacle and self.may_be_mended(objection) else obstacle

    def _against_an_unchanged(self, objection: Objection) -> str:
        status, proof = objection.status, objection.proof
        if objection.confirmed:
            return _NEEDS_A_CHANGE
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
        """Whether its critics' word can change its status."""
        if objection.origin == CODE:
            return False
        if objection.confirmed or objection.for_author or objection.stuck:
            return self.may_be_mended(objection) and round <= 1
        return objection.origin == CRITIC or objection.status == "conceded"

    def awaits_proof(self, objection: Objection) -> bool:
        """The moderator's own objection goes to the critic once, who tries to prove it."""
        is_untried = objection.proof is None and not objection.last("looked into it")
        return self.proving and objection.origin == MODERATOR and objection.unsettled and is_untried
