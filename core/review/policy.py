"""What passes: from the ledger and the gaps to an outcome, free of I/O."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.objection import CODE, CRITIC, MODERATOR, Objection, at_least, ids


@dataclass(frozen=True)
class Standing:
    """How a debate stands."""

    agreed: bool
    unsettled: Sequence[Objection]
    requests_open: bool = False
    unwritten: bool = False  # the text that was judged is not the one in the files
    gap: str = ""  # in what the critics saw, or in what the sandbox ran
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

    def tolerates(self, objection: Objection) -> bool:
        return objection.origin != CODE and self.tolerate is not None and at_least(self.tolerate, objection.severity)

    def ends_early(self, unsettled: Sequence[Objection]) -> bool:
        """Whether all that is left would pass, so that nothing is gained by arguing on."""
        lets_pass = all((self.tolerates(o) or o.is_old) and not o.waiting for o in unsettled)
        return bool(unsettled or self.tolerate) and lets_pass and not self.turns_on_severity(unsettled)

    def turns_on_severity(self, unsettled: Sequence[Objection]) -> bool:
        """Whether the critics' answer to the severities that the lead disputes could change the exit code."""

        def passes_with(choose: Callable[..., str]) -> bool:
            views = [
                o.changed(severity=choose(o.severity, o.disputed_severity, key=SEVERITIES.index))
                if o.disputed_severity and o.origin == CRITIC
                else o
                for o in unsettled
            ]
            return self.ending(Standing(False, views)).passes

        return passes_with(min) != passes_with(max)

    def _needs_proof(self, objection: Objection) -> bool:
        stands_alone = objection.proved or objection.origin in (MODERATOR, CODE) or objection.last("upheld")
        return self.require_proof and not stands_alone

    def _accepts(self, standing: Standing) -> bool:
        unsettled = standing.unsettled
        if standing.agreed or standing.requests_open or not (unsettled or self.tolerate or self.require_proof):
            return False
        return all(self.tolerates(o) or o.is_old or self._needs_proof(o) for o in unsettled)

    def _passes_anyway(self, standing: Standing) -> bool:
        """`--fail-on`. A binding debate never passes a confirmed defect, an open request or an unwritten revision."""
        unsettled = [objection for objection in standing.unsettled if not objection.is_old]
        barred = standing.requests_open or standing.unwritten or any(objection.confirmed for objection in unsettled)
        if self.fail_on is None or (self.binding and barred):
            return False
        return not any(at_least(objection.severity, self.fail_on) for objection in unsettled)

    def ending(self, standing: Standing) -> Ending:
        unsettled, incomplete = standing.unsettled, Ending("incomplete", False)
        if not standing.reviewed:
            return replace(incomplete, gap=standing.gap) if standing.gap else Ending("nothing_to_review", True)
        if waiting := ids(objection for objection in unsettled if objection.waiting):
            return replace(incomplete, gap=f"The rounds ran out before {', '.join(waiting)} had their turn.")
        accepted = self._accepts(standing)
        if not (standing.agreed or accepted or self._passes_anyway(standing)):
            return Ending("dispute_remains", False)
        if gap := standing.gap or self._proofs_that_showed_nothing(unsettled):
            return replace(incomplete, gap=gap)
        if not (standing.agreed or accepted):
            return Ending("dispute_remains", True)
        tolerated = [objection for objection in unsettled if self.tolerates(objection)]
        unproved = sorted(
            (objection for objection in unsettled if not (self.tolerates(objection) or objection.is_old)),
            key=lambda objection: (objection.status != "conceded", SEVERITIES.index(objection.severity)),
        )
        if self.binding and standing.unwritten:
            return Ending("agreement_if_revised", False, tolerated, unproved, by_policy=accepted)
        return Ending("accepted" if accepted else "agreement", True, tolerated, unproved, by_policy=accepted)

    def _proofs_that_showed_nothing(self, unsettled: Sequence[Objection]) -> str:
        """Under `--require-proof`, a test that could not do its work must not let its objection through."""
        tried = [(o, o.proof.status) for o in unsettled if self.require_proof and o.proof and not o.proved]
        if broken := ids(objection for objection, status in tried if status == "error"):
            return f"The proof of {', '.join(broken)} could not be run, which passes nothing."
        conceded = ids(
            o for o, status in tried if status == "failing" and o.ruling == "conceded" and not self.tolerates(o)
        )
        said = (
            f"{', '.join(conceded)} was conceded and its test fails, but no fix made it pass, so it is not disproved."
        )
        return said if conceded else ""
