"""The roles of a debate. A binding one has the same names, with a manifest in view and no tools for the critic."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from disputatio.core.methods.objections.opening import CONTEXT, LEAD, STATE
from disputatio.core.methods.objections.replies import Critique, Defence
from disputatio.core.run.calls.replies import Reply, Words, steer
from disputatio.core.run.roles import READING, Role

AGREEMENT, DISPUTE = "AGREEMENT", "DISPUTE REMAINS"


class Judgement(Critique):
    verdict: Literal["AGREEMENT", "DISPUTE REMAINS"]


class Wanted(Reply):
    text: Annotated[Words, steer("What you need to see, and why.")]
    path: str = ""


class BindingJudgement(Judgement):
    requests: Annotated[list[Wanted], steer("Files that you need to see before you can judge.", maxItems=12)] = []


class Survey(Reply):
    notes: Annotated[str, steer("What a reviewer without tools must know, with path:line.", maxLength=4000)] = ""
    paths: Annotated[list[str], steer("Files outside the subject to show in every round.", maxItems=12)] = []


@dataclass(frozen=True)
class Cast:
    critic: Role[Judgement]
    lead: Role[Defence]

    @property
    def recheck(self) -> Role[Defence]:
        return replace(self.lead, name="recheck", sees=(*self.lead.sees, "your_first_reply"))


_PINNED = (*CONTEXT, "manifest", "exploration", "evidence", "requests", *STATE)

ADVISORY = Cast(Role("critic", "b", Judgement, LEAD.sees, stable=LEAD.stable, tools=READING), LEAD)
BINDING = Cast(Role("critic", "b", BindingJudgement, _PINNED, stable=LEAD.stable), replace(LEAD, sees=_PINNED))
EXPLORATION = Role("exploration", "b", Survey, (*CONTEXT, "manifest"), stable=LEAD.stable, tools=READING, tool_calls=40)
