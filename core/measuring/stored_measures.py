"""The measures that a stored run took, with the conditions that judged them. Nothing is replayed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from disputatio.core.base.stored import Stored
from disputatio.core.corpus.account import Account
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.replies import AnyMeasure, Condition, Taken
from disputatio.core.measuring.results import DivergenceRow, InferResult, LoopResult, Number
from disputatio.core.measuring.sources import Sources
from disputatio.core.measuring.verdicts import favoured, judge, verdict_of
from disputatio.core.report import loading
from disputatio.core.report.run_view import RunView

_OF_A_HYPOTHESIS = {"refuted": "eliminated"}


@dataclass(frozen=True)
class Check:
    """A prediction, an expectation of a hypothesis, or the experiment on a divergence."""

    round: int
    id: str
    text: str
    conditions: tuple[Condition, Condition]
    taken: Taken
    verdict: str
    recomputed: Taken | None = None  # only a loop has one
    sealed: bool = False  # it was made on the sealed rows


class _Inputs(Stored):
    """Those parts of a method's stored inputs that say what was measured."""

    sources: Sources = Field(validation_alias=AliasChoices("corpus", "sources"))
    holdout: Sources = Sources()
    halved: bool | None = None  # None before seals, when a holdout had all the tests
    tolerance: float = 0.0


@dataclass(frozen=True)
class Measured:
    view: RunView
    cwd: Path
    sources: Sources
    holdout: Sources
    halved: bool  # the checks were made on the halves of `sources`
    account: Account | None  # of `sources`, as they were last loaded
    checks: list[Check]
    tolerance: float

    def verdict(self, check: Check, taken: Taken, recomputed: Taken | None) -> str:
        """By today's rule for the run's method, and in its words."""
        if recomputed:
            return verdict_of(*check.conditions, taken, recomputed.value, self.tolerance)
        if taken.value is None:
            return "unverified"
        if self.view.card.name == "lift":
            return _for(favoured(taken, *check.conditions))
        verdict = judge(taken, *check.conditions)
        return _OF_A_HYPOTHESIS.get(verdict, verdict)


def measured_in(folder: RunFolder) -> Measured:
    """An InputError unless the run has taken a measure on a corpus. The shapes of earlier releases end here."""
    events, view = loading.load(folder)
    method, steps = view.card.name, {event.key: event.value for event in events if isinstance(event, ev.Recorded)}
    readers = {"loop": _of_a_loop, "infer": _of_an_inference, "lift": _of_a_lift}
    if method not in readers:
        raise InputError(f"Run {view.id} is of the method {method}. Only loop, infer and lift take measures.")
    checks = list(readers[method](view, steps)) if view.details else []
    if not any(check.taken.measure for check in checks):
        raise InputError(f"Run {view.id} has taken no measure on a corpus.")
    stored = folder.get(steps.get(f"{method}/inputs", view.started.inputs))  # it may have switched to the method
    inputs = _Inputs.model_validate_json(stored)
    sources, holdout, loaded = inputs.sources, inputs.holdout, "load-corpus"
    if holdout and inputs.halved is None:
        sources, holdout, loaded = holdout, Sources(), "load-holdout"
    loads = [value["account"] for value in _named(steps, loaded)]
    account = next((Account.model_validate(load) for load in reversed(loads) if load), None)
    halved = any(value.get("is_half") for value in _named(steps, loaded))
    cwd = folder.cwd or Path(view.started.cwd)
    return Measured(view, cwd, sources, holdout, halved, account, checks, inputs.tolerance)


def _of_a_loop(view: RunView, _: dict[str, Any]) -> Iterator[Check]:
    for row in LoopResult.model_validate(view.details).scorecard:
        conditions, recomputed = (row.supports_if, row.refutes_if), Taken(measure=row.recompute, value=row.recomputed)
        taken = _taken(row, row.measure)
        yield Check(row.round, row.id, row.quantity, conditions, taken, row.verdict, recomputed, bool(row.open))


def _of_an_inference(view: RunView, _: dict[str, Any]) -> Iterator[Check]:
    for row in InferResult.model_validate(view.details).experiments:
        if row.by == "code" and row.measure and row.measure.language != "shell":
            for expected in row.expectations:
                conditions = expected.holds_if, expected.holds_if.opposite
                yield Check(
                    row.round, expected.id, row.text, conditions, _taken(row, row.measure), str(expected.result)
                )


def _of_a_lift(view: RunView, steps: dict[str, Any]) -> Iterator[Check]:
    for entry in (thread.entry for thread in view.ledger):
        row = DivergenceRow.model_validate(entry.data)
        if row.by == "code" and row.x_wins_if and row.y_wins_if:
            taken = Taken.model_validate(_named(steps, "measure", within=f"measures-{entry.id}")[-1])
            side = None if entry.status == "uncertain" else row.winner or "neither"
            yield Check(1, entry.id, row.finding, (row.x_wins_if, row.y_wins_if), taken, _for(side))


def _for(side: str | None) -> str:
    return f"for {side}" if side else "uncertain"


def _taken(row: Number, measure: AnyMeasure | None) -> Taken:
    return Taken(measure=measure, value=row.value, interval=row.interval, exact=row.exact)


def _named(steps: dict[str, Any], name: str, within: str = "") -> Sequence[Any]:
    """In order. The parts of a key have counters after the first."""
    paths = {key: [part.partition("#")[0] for part in key.split("/")] for key in steps}
    return [steps[key] for key, path in paths.items() if path[-1] == name and (not within or within in path)]
