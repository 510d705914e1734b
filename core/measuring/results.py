"""What the methods that measure put in the JSON result. `retest` reads it back, so keys are only ever added."""

from typing import Any, Literal

from disputatio.core.base.stored import Stored
from disputatio.core.measuring.replies import AnyMeasure, Condition, Taken


class Number(Stored):
    """What is known of one measured number."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    strict_interval: tuple[float, float] | None = None
    no_interval: str | None = None
    exact: bool = False
    missing: dict[str, int] = {}
    sampling: str | None = None
    resampled: tuple[str, ...] = ()
    exploratory: bool = False

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def number_of(taken: Taken) -> Number:
    shown = {"no_interval": taken.no_interval or None, "sampling": taken.sampling or None}
    return Number.model_validate(dict(taken) | shown | {"exploratory": bool(taken.exploratory)})


class Earlier(Stored):
    """A prediction's result on other rows."""

    value: float | None
    interval: tuple[float, float] | None
    verdict: str


class ExampleRow(Stored):
    text: str
    counter: bool
    verified: bool | None


class ScoreRow(Number):
    round: int
    id: str
    text: str
    quantity: str
    supports_if: Condition
    refutes_if: Condition
    counter_test: bool = False
    subgroup: bool = False
    recomputed: float | None
    verdict: str
    measure: AnyMeasure | None
    recompute: AnyMeasure | None
    measure_error: str | None = None
    recompute_error: str | None = None
    examples: tuple[ExampleRow, ...] = ()
    edited: tuple[str, ...] = ()
    rows_needed: int | None = None
    table: dict[str, Any] | None = None
    open: Earlier | None = None  # where the row itself is of the sealed part


class HoldoutRow(Stored):
    sealed: str  # what is, in words
    opened: bool
    flaw: str | None  # why a test on it confirms nothing


class LoopResult(Stored):
    claim: str
    claim_fate: str = "untested"
    hypothesis: str | None = None
    extraction_rule: str | None = None
    first_hypothesis: str | None = None
    changes: int = 0
    converged: bool = False
    confidence: str | None = None
    evidence_scope: str | None = None
    missed: tuple[str, ...] = ()
    scorecard: tuple[ScoreRow, ...] = ()
    subgroups_supported: bool | None = None
    holdout: HoldoutRow | None = None
    rows_needed: int | None = None
    corpus_id: str | None = None


class ExpectationRow(Stored):
    id: str
    holds_if: Condition
    result: str | None


class ExperimentRow(Number):
    round: int
    text: str
    measure: AnyMeasure | None
    status: Literal["measured", "unverified", "deferred"]
    by: Literal["code", "moderator"] | None
    error: str | None = None
    rows_needed: int | None = None
    expectations: tuple[ExpectationRow, ...]


class InferResult(Stored):
    problem: str
    cause: str | None = None
    cause_id: str | None = None
    confidence: str | None = None
    fix: str | None = None
    prevention: str | None = None
    experiments: tuple[ExperimentRow, ...] = ()


class DivergenceRow(Stored):
    """What routing adds to a lift's entry in the ledger. Once measured, the entry has the keys of a Number too."""

    route: str
    finding: str
    x_wins_if: Condition | None
    y_wins_if: Condition | None
    value: float | None
    by: Literal["code", "moderator"] | None
    winner: str | None
