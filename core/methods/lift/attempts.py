"""An attempt at a lift and its audit. The auditor judges each test; code says what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass

from disputatio.core.engine.calls.schema import Hints
from disputatio.core.engine.run import Run
from disputatio.core.methods.lift.divergences import Ledger
from disputatio.core.methods.lift.dossier import Dossier, as_section
from disputatio.core.methods.lift.replies import PARTS_OF_A_RULE, Attempt, Audit, Judgement, check_attempt
from disputatio.core.methods.lift.roles import ARCHITECT, AUDIT
from disputatio.core.parties.naming import same_model

_TRIAL: Hints = {part: {"x-tiny": {"pattern": "^[A-Za-z][A-Za-z0-9 ,.]{19,119}$"}} for part in PARTS_OF_A_RULE}


@dataclass(frozen=True)
class Audited:
    number: int
    attempt: Attempt
    audit: Audit
    uncertified: Sequence[str]  # the solutions whose steelman was never accepted

    @property
    def tests(self) -> dict[str, Judgement]:
        tests = {**dict(self.audit.tests), "causal": self.audit.causal}
        if self.uncertified:
            why = f"Failed by code: the steelman of {' and '.join(self.uncertified)} was never certified."
            tests["conservation"] = Judgement(passed=False, evidence=why)
        return tests

    @property
    def failed(self) -> list[str]:
        return [name for name, test in self.tests.items() if not test.passed]

    @property
    def section(self) -> str:
        return "\n".join(
            f"{name}: {'passed' if t.passed else 'FAILED'}. {t.evidence}" for name, t in self.tests.items()
        )


async def build(dossier: Dossier, ledger: Ledger, number: int, last: Audited | None) -> Attempt:
    own = {"last_attempt": as_section(last.attempt), "last_audit": last.section} if last else {}
    facts = {"awaited": ledger.awaited}
    return await dossier.ask(ARCHITECT, f"r{number}", own, facts=facts, hints=_TRIAL, check=check_attempt)


async def audit(dossier: Dossier, ledger: Ledger, number: int, attempt: Attempt) -> Audit:
    seat = await auditors_seat(dossier.run, number)
    own = {"attempt": as_section(attempt)}
    facts = {"awaited": ledger.awaited, "settled": [one.id for one in ledger.settled]}
    return await dossier.ask(AUDIT, f"r{number}", own, seat=seat, facts=facts)


async def auditors_seat(run: Run, number: int) -> str:
    """The seat opposite the architect, whom `--role` may have moved. It warns if one model would play both."""

    def choose() -> str:
        seats, party = run.settings.seats, run.settings.party
        if same_model(seats["a"], seats["b"]):  # warned of already
            return AUDIT.seat
        architect = party(f"{ARCHITECT.name}-r{number}", ARCHITECT.seat)
        seat = "a" if same_model(architect, seats["b"]) else "b"
        if same_model(architect, party(f"{AUDIT.name}-r{number}", seat)):
            run.warn(
                f"The roles architect and audit are played by the same model ({architect.label}), "
                "so one is no independent check of the other.",
                degrades=True,
            )
        return seat

    return await run.step("auditor", str, choose)
