"""What passes: from the ledger and the gaps to an outcome, free of I/O."""

from collections.abc import Sequence
from dataclasses import dataclass

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.objection import CODE, MODERATOR, Objection, at_least, ids


@dataclass(frozen=True)
class Standing:
    """How a debate stood at its end."""

    agreed: bool
    unsettled: Sequence[Objection]
    requests_open: bool = False
    unwritten: bool = False  # the text that was judged is not the one in the files
    gap: str = ""  # in what the critics saw
    reviewed: bool = True  # there was something to show them


@dataclass(frozen=True)
class Ending:
    name: str
    passes: bool
    tolerated: Sequence[Objection] = ()
    unproved: Sequence[Objection] = ()  # the conceded first
    by_policy: bool = False
    gap: str = ""  # why it is incomplete


@dataclass(frozen=True)
class Policy:
    binding: bool = False
    tolerate: str | None = None
    fail_on: str | None = None
    require_proof: bool = False

    def _within(self, severity: str) -> bool:
        return self.tolerate is not None and at_least(self.tolerate, severity)

    def tolerates(self, objection: Objection) -> bool:
        return objection.origin != CODE and self._within(objection.severity)

    def ends_early(self, unsettled: Sequence[Objection]) -> bool:
        """Not while the lead holds one to be graver than is tolerated: its critic is to answer that first."""
        return self.tolerate is not None and all(
            self.tolerates(objection) and self._within(objection.disputed or objection.severity)
            for objection in unsettled
        )

    def _needs_proof(self, objection: Objection) -> bool:
        stands_alone = objection.proved or objection.origin in (MODERATOR, CODE) or objection.last("upheld")
        return self.require_proof and not stands_alone

    def _accepts(self, standing: Standing) -> bool:
        if standing.agreed or standing.requests_open or not (self.tolerate or self.require_proof):
            return False
        return all(self.tolerates(objection) or self._needs_proof(objection) for objection in standing.unsettled)

    def _passes_anyway(self, standing: Standing) -> bool:
        """`--fail-on`. A binding debate never passes a confirmed defect, an open request or an unwritten revision."""
        unsettled = standing.unsettled
        barred = standing.requests_open or standing.unwritten or any(objection.confirmed for objection in unsettled)
        if self.fail_on is None or (self.binding and barred):
            return False
        return not any(at_least(objection.severity, self.fail_on) for objection in unsettled)

    def ending(self, standing: Standing) -> Ending:
        if not standing.reviewed:
            gap = standing.gap
            return Ending("incomplete", False, gap=gap) if gap else Ending("nothing_to_review", True)
        accepted = self._accepts(standing)
        if not (standing.agreed or accepted or self._passes_anyway(standing)):
            return Ending("dispute_remains", False)
        if gap := standing.gap or self._broken_proofs(standing.unsettled):
            return Ending("incomplete", False, gap=gap)
        if not (standing.agreed or accepted):
            return Ending("dispute_remains", True)
        tolerated = [objection for objection in standing.unsettled if self.tolerates(objection)]
        unproved = sorted(
            (objection for objection in standing.unsettled if not self.tolerates(objection)),
            key=lambda objection: (objection.status != "conceded", SEVERITIES.index(objection.severity)),
        )
        if self.binding and standing.unwritten:
            return Ending("agreement_if_revised", False, tolerated, unproved, by_policy=accepted)
        return Ending("accepted" if accepted else "agreement", True, tolerated, unproved, by_policy=accepted)

    def _broken_proofs(self, unsettled: Sequence[Objection]) -> str:
        broken = ids(o for o in unsettled if self.require_proof and o.proof and o.proof.status == "error")
        return f"The proof of {', '.join(broken)} could not be run, which passes nothing." if broken else ""
