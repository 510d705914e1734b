"""The roles of a debate. A binding one has the same names, with a manifest in view and no reading for the critic."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from disputatio.core.engine.calls.replies import Reply, Words, steer
from disputatio.core.engine.roles import READING, Role
from disputatio.core.review.ledger import MOST_NEW
from disputatio.core.review.opening import CONTEXT
from disputatio.core.review.proofs import RUN_TOOL, SECTION
from disputatio.core.review.proofs.replies import Offered
from disputatio.core.review.replies import Blamed, Critique, Defence, Point, Promise, ProposedEdit, Response
from disputatio.core.review.subject.revised import EDITS

AGREEMENT, DISPUTE = "AGREEMENT", "DISPUTE REMAINS"


class Grounded(Point):
    promise: Promise = None


class Judgement(Critique):
    objections: Annotated[list[Grounded], steer("Strongest first.", maxItems=MOST_NEW)] = []  # type: ignore[assignment]
    verdict: Literal["AGREEMENT", "DISPUTE REMAINS"]

    @property
    def disputes(self) -> bool:
        return self.verdict == DISPUTE


class Wanted(Reply):
    text: Annotated[Words, steer("What you need to see, and why.")]
    path: str = ""


class BindingJudgement(Judgement):
    requests: Annotated[list[Wanted], steer("Files that you need to see before you can judge.", maxItems=12)] = []

    @property
    def disputes(self) -> bool:
        return self.verdict == DISPUTE and not self.requests


class PointWithProof(Grounded):
    blame: Blamed = None
    proof: Offered = None


class ResponseWithProof(Response):
    promise: Promise = None
    blame: Blamed = None
    proof: Offered = None


class JudgementWithProofs(Judgement):
    responses: list[ResponseWithProof] = []  # type: ignore[assignment]
    objections: Annotated[list[PointWithProof], steer("Strongest first.", maxItems=MOST_NEW)] = []  # type: ignore[assignment]


class BindingJudgementWithProofs(JudgementWithProofs, BindingJudgement):
    pass


class Mending(Reply):
    edits: Annotated[list[ProposedEdit], steer("All the edits for each objection anew; none to give it up.")] = []


class Survey(Reply):
    notes: Annotated[str, steer("What a reviewer without tools must know, with path:line.", maxLength=4000)] = ""
    paths: Annotated[list[str], steer("Files outside the subject to show in every round.", maxItems=12)] = []


@dataclass(frozen=True)
class Cast:
    critic: Role[Judgement]
    lead: Role[Defence]
    exploration: Role[Survey]

    @property
    def recheck(self) -> Role[Defence]:
        return replace(self.lead, name="recheck", rare=True, sees=(*self.lead.sees, "your_first_reply"))

    @property
    def mender(self) -> Role[Mending]:
        """The lead's one more try at a fix that broke a test."""
        lead = self.lead
        return Role(
            "lead-fix", "a", Mending, lead.sees, lead.stable, tools=lead.tools, template="proofs/mend", rare=True
        )


def cast_of(*, binding: bool = False, diff: bool = False, since: bool = False, proving: bool = False) -> Cast:
    """Each role declares only what this kind of debate has for it."""

    def names(*groups: tuple[bool, tuple[str, ...]]) -> tuple[str, ...]:
        return tuple(name for applies, group in groups if applies for name in group)

    context = names(
        (True, CONTEXT[:-1]),
        (diff, ("rules_for_reviewers", "commit_messages", "changed_files", "changed_tests")),
        (True, ("subject",)),
        (since, ("changed_since",)),
        (True, ("dismissed_earlier",)),
    )
    stable = names((True, context), (binding, ("exploration",)))
    sees = names(
        (True, (*stable, EDITS)),
        (binding, ("manifest", "evidence", "requests")),
        (proving, (SECTION,)),
        (True, ("ledger", "edits_that_failed")),
    )
    reading, running = names((True, READING), (diff, ("read_diff",))), names((proving, (RUN_TOOL,)))
    replies: tuple[type[Judgement], type[Judgement]] = (
        (BindingJudgement, BindingJudgementWithProofs) if binding else (Judgement, JudgementWithProofs)
    )
    return Cast(
        Role("critic", "b", replies[proving], sees, len(stable), tools=running if binding else (*reading, *running)),
        Role("lead", "a", Defence, sees, len(stable), tools=(*reading, *running)),
        Role("exploration", "b", Survey, (*context, "manifest", "ledger"), len(context), tools=reading, tool_calls=40),
    )
