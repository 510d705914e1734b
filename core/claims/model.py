"""What the register holds and hands out. Field names are the keys of the JSON."""

import json
from dataclasses import dataclass, field
from typing import Literal

UNSTATED = 0.5
FACTORS = ("scope", "reversibility", "stakes")

Level = Literal["low", "medium", "high", "critical"]
Strategy = Literal["escalate", "rewrite", "mirror-pair", "branch", "quarantine"]


@dataclass(frozen=True)
class Impact:
    scope: float = UNSTATED
    reversibility: float = UNSTATED
    stakes: float = UNSTATED
    composite: float = field(init=False)

    def __post_init__(self) -> None:
        harms = (self.scope, 1 - self.reversibility, self.stakes)
        # Rounded, so that 0.7 on every factor meets a threshold of 0.7.
        object.__setattr__(self, "composite", round(0.25 * max(harms) + 0.75 * sum(harms) / 3, 9))


@dataclass(frozen=True)
class Ground:
    """Evidence that came with a claim. It enters the log of any contradiction that the claim joins."""

    note: str
    weight: float = 0.0


@dataclass(frozen=True)
class Claim:
    statement: str
    source: str = ""
    confidence: float = UNSTATED
    context: str = ""
    domain: str = ""
    topic: str = ""
    value: str = ""
    scope: float | None = None
    reversibility: float | None = None
    stakes: float | None = None
    grounds: tuple[Ground, ...] = ()
    id: str = ""
    added_at: str = ""
    checked: bool = False
    side: str = ""  # within a record: the id of the first claim that said the same


@dataclass(frozen=True)
class Evidence:
    claim: str | None  # None only in an imported log that names no side
    weight: float  # negative for a measured refutation
    note: str = ""
    at: str = ""
    corpus: str = ""  # the fingerprint of the data that it was measured on
    by_agent: bool = False


@dataclass(frozen=True)
class Bridge:
    when: str
    prefer: str | None  # None only in an imported sentence
    sentence: bool = False  # a condition in prose, which a few of its words can name
    by_agent: bool = False


@dataclass(frozen=True)
class Resolution:
    kind: Literal["keep", "synthesis", "rewrite", "weight", "merge"]
    keep: str | None
    text: str
    at: str
    note: str = ""  # why

    @property
    def by_itself(self) -> bool:
        return self.kind in ("weight", "merge")


@dataclass(frozen=True)
class Revision:
    """What becomes of one side: a narrower topic of its own, a condition under which it holds, or both."""

    claim: str
    topic: str = ""
    condition: str = ""


@dataclass(frozen=True)
class Draft:
    text: str
    revisions: tuple[Revision, ...] = ()


@dataclass(frozen=True)
class Note:
    at: str
    event: str
    text: str


@dataclass(frozen=True)
class Step:
    """What would move a contradiction on."""

    act: Literal["resolve", "accept", "rewrite", "test", "lift", "ask", "reopen"]
    why: str
    command: str
    claim: str = ""  # the side to test


@dataclass(frozen=True)
class Record:
    """A contradiction."""

    id: str
    detected_at: str
    topic: str
    claims: tuple[Claim, ...]
    impact: Impact
    strategy: Strategy = "quarantine"
    status: Literal["active", "resolved"] = "active"
    level: Level = "medium"
    bridge_rules: tuple[Bridge, ...] = ()
    resolution: Resolution | None = None
    evidence_log: tuple[Evidence, ...] = ()
    recurrence_count: int = 0
    held: bool = False  # reopened, or filed by a run: it does not settle itself until new evidence comes
    draft: Draft | None = None
    history: tuple[Note, ...] = ()
    challenged: bool = False  # an agent or a run has added to it since a person decided it
    next_step: Step | None = None

    @property
    def sides(self) -> dict[str, list[Claim]]:
        sides: dict[str, list[Claim]] = {}
        for claim in self.claims:
            sides.setdefault(claim.side, []).append(claim)
        return sides

    @property
    def domains(self) -> list[str]:
        return list(dict.fromkeys(claim.domain for claim in self.claims if claim.domain)) or [""]

    @property
    def decided(self) -> bool:
        """Whether a person resolved it."""
        return self.resolution is not None and not self.resolution.by_itself

    @property
    def escalated(self) -> bool:
        """Whether it waits for a person."""
        return self.status == "active" and self.strategy == "escalate"


@dataclass(frozen=True)
class Answer:
    truth: Literal[-1, 0, 1]
    value: str | None
    claims: tuple[Claim, ...]
    reason: str
    contradiction: str | None = None
    contexts: tuple[str, ...] = ()  # those that would have chosen a side


@dataclass(frozen=True)
class Added:
    claim: str
    contradictions: tuple[Record, ...]
    checked: bool


@dataclass(frozen=True)
class Judgement:
    """How a claim stands to its candidates, which are named by id."""

    contradicts: tuple[str, ...] = ()
    restates: tuple[str, ...] = ()
    impact: Impact = Impact()
    reason: str = ""


@dataclass(frozen=True)
class Domain:
    domain: str
    claims: int
    coherence: float
    delta: float
    energy: float


@dataclass(frozen=True)
class Imported:
    added: int
    known: int
    unchecked: int
    contradictions: tuple[str, ...]  # those opened or changed
    ignored_columns: tuple[str, ...] = ()


def to_json(value: object, indent: int | None = None) -> str:
    """ASCII only, so that it is safe on any terminal and under any locale."""
    return json.dumps(value, default=vars, indent=indent)
