"""The register's two roles: what each is shown, and how its reply is read."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from disputatio.core.claims import checks, wording
from disputatio.core.claims.model import Claim, Draft, Impact, Judgement, Record, Revision
from disputatio.core.engine.calls.replies import BadReply, Id, Reply, Words, require_each, steer
from disputatio.core.engine.roles import Role
from disputatio.core.errors import InputError

METHOD = "claims"


class Comparison(Reply):
    id: Id
    relation: Literal["compatible", "contradicts", "restates"]


class Judged(Reply):
    reason: str = steer("What clashes, in a sentence or two. Empty if nothing does.")
    findings: list[Comparison] = steer("One for each candidate.")
    scope: float = Field(ge=0, le=1)
    reversibility: float = Field(ge=0, le=1)
    stakes: float = Field(ge=0, le=1)

    def check(self, candidates: Sequence[Claim]) -> None:
        require_each("findings", (finding.id for finding in self.findings), (claim.id for claim in candidates))

    def judgement(self) -> Judgement:
        def that(relation: str) -> tuple[str, ...]:
            return tuple(finding.id for finding in self.findings if finding.relation == relation)

        impact = Impact(self.scope, self.reversibility, self.stakes)
        return Judgement(that("contradicts"), that("restates"), impact, self.reason)


class RevisedSide(Reply):
    id: Id
    topic: str = steer("A narrower topic for this side alone. Empty to keep the topic.")
    condition: str = steer("An observable condition under which this side holds. Empty for none.")


class Rewritten(Reply):
    revision: Words = steer("The revised framing, as one statement that can stand in place of the rivals.")
    sides: list[RevisedSide] = steer("One for each side.")

    def draft(self) -> Draft:
        return Draft(self.revision, tuple(Revision(side.id, side.topic, side.condition) for side in self.sides))

    def check(self, record: Record) -> None:
        require_each("sides", (side.id for side in self.sides), record.sides)
        try:
            checks.draft(record, self.draft())
        except InputError as error:
            raise BadReply(str(error)) from None


JUDGE = Role("judge", "a", Judged, sees=("claim", "candidates"), stable=0)
REWRITE = Role("rewrite", "a", Rewritten, sees=("contradiction",), stable=0)


def judge_sections(claim: Claim, candidates: Sequence[Claim]) -> dict[str, str]:
    return {"claim": wording.claim_text(claim), "candidates": "\n".join(map(wording.claim_text, candidates))}


def rewrite_sections(record: Record) -> dict[str, str]:
    return {"contradiction": wording.record_text(record)}
