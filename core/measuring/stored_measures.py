"""The measures that a stored run took, with the conditions that judged them. Nothing is replayed."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disputatio.core.corpus.account import Account
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.replies import AnyMeasure, Condition, Taken
from disputatio.core.measuring.sources import Sources
from disputatio.core.measuring.verdicts import judge, verdict_of
from disputatio.core.report import loading
from disputatio.core.report.run_view import RunView

_OF_A_HYPOTHESIS = {"refuted": "eliminated"}
_OF_A_DIVERGENCE = {"supported": "for X", "refuted": "for Y", "partial": "for neither"}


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


@dataclass(frozen=True)
class Measured:
    view: RunView
    cwd: Path
    sources: Sources
    account: Account | None  # of the data as it was last loaded
    checks: list[Check]
    tolerance: float = 0.0

    def verdict(self, check: Check, taken: Taken, recomputed: Taken | None) -> str:
        """By the rule of the run's method, and in its words."""
        if recomputed:
            return verdict_of(*check.conditions, taken, recomputed.value, self.tolerance)
        if taken.value is None:
            return "unverified"
        verdict = judge(taken, *check.conditions)
        return (_OF_A_HYPOTHESIS if self.view.card.name == "infer" else _OF_A_DIVERGENCE).get(verdict, verdict)


def measured_in(folder: RunFolder) -> Measured:
    """An InputError unless the run has taken a measure on a corpus."""
    events, view = loading.load(folder)
    method, steps = view.card.name, {event.key: event.value for event in events if isinstance(event, ev.Recorded)}
    readers = {"loop": _of_a_loop, "infer": _of_an_inference, "lift": _of_a_lift}
    if method not in readers:
        raise InputError(f"Run {view.id} is of the method {method}. Only loop, infer and lift take measures.")
    checks = list(readers[method](view, steps))
    if not any(check.taken.measure for check in checks):
        raise InputError(f"Run {view.id} has taken no measure on a corpus.")
    inputs = json.loads(folder.get(steps.get(f"{method}/inputs", view.started.inputs)))  # it may have switched to it
    held_out = bool(inputs.get("holdout", {}).get("patterns"))
    sources = Sources.model_validate(inputs["holdout"] if held_out else inputs.get("corpus") or inputs["sources"])
    loads = [value["account"] for value in _named(steps, "load-holdout" if held_out else "load-corpus")]
    account = next((Account.model_validate(load) for load in reversed(loads) if load), None)
    cwd = folder.cwd or Path(view.started.cwd)
    return Measured(view, cwd, sources, account, checks, inputs.get("tolerance", 0.0))


def _of_a_loop(view: RunView, _: dict[str, Any]) -> Iterator[Check]:
    for row in view.details.get("scorecard", ()):
        conditions = Condition(**row["supports_if"]), Condition(**row["refutes_if"])
        recomputed = _taken({"measure": row["recompute"], "value": row["recomputed"]})
        yield Check(row["round"], row["id"], row["quantity"], conditions, _taken(row), row["verdict"], recomputed)


def _of_an_inference(view: RunView, _: dict[str, Any]) -> Iterator[Check]:
    for row in view.details.get("experiments", ()):
        if row["by"] == "code" and row["measure"]["language"] != "shell":
            for expected in row["expectations"]:
                when = Condition(**expected["holds_if"])
                conditions = when, when.opposite
                yield Check(row["round"], expected["id"], row["text"], conditions, _taken(row), expected["result"])


def _of_a_lift(view: RunView, steps: dict[str, Any]) -> Iterator[Check]:
    for entry in (thread.entry for thread in view.ledger):
        if entry.data.get("by") == "code":
            taken = Taken.model_validate(_named(steps, "measure", within=f"measures-{entry.id}")[-1])
            conditions = Condition(**entry.data["x_wins_if"]), Condition(**entry.data["y_wins_if"])
            verdict = judge(taken, *conditions)
            yield Check(1, entry.id, entry.data["finding"], conditions, taken, _OF_A_DIVERGENCE.get(verdict, verdict))


def _taken(row: dict[str, Any]) -> Taken:
    measure = row["measure"] and AnyMeasure(**row["measure"])
    return Taken(measure=measure, value=row["value"], interval=row.get("interval"), exact=row.get("exact", False))


def _named(steps: dict[str, Any], name: str, within: str = "") -> Sequence[Any]:
    """In order. The parts of a key have counters after the first."""
    paths = {key: [part.partition("#")[0] for part in key.split("/")] for key in steps}
    return [steps[key] for key, path in paths.items() if path[-1] == name and (not within or within in path)]
