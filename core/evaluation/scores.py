"""From the results of an evaluation's runs to its JSON result. Scripts rely on these keys: add, and never rename."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal

from disputatio.core.base.plain import counted
from disputatio.core.errors import Exit
from disputatio.core.evaluation.arms import ARMS, findings, finds
from disputatio.core.evaluation.intervals import newcombe, wilson
from disputatio.core.evaluation.plan import Plan
from disputatio.core.evaluation.suite import TWINS, Case
from disputatio.core.review.objection import Objection

FORMAT = 1
RATES = {"found": "found", "false_alarms": "false_alarm", "right": "right"}  # of an arm -> of one of its pairs

Json = dict[str, Any]


@dataclass(frozen=True)
class Ran:
    """How far one run has come."""

    status: Literal["finished", "failed", "unfinished"] = "unfinished"
    ledger: Sequence[Objection] = ()
    calls: int = 0
    cost: float | None = 0.0
    error: str | None = None
    where: Mapping[str, Any] = field(default_factory=dict)  # its id, outcome and files, once it has begun


def total_cost(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else round(sum(filter(None, listed), 0.0), 6)


def _pair(case: Case, arm: str, twins: Mapping[str, Sequence[Ran]]) -> Json:
    runs = [run for twin in TWINS for run in twins[twin]]
    statuses = {run.status for run in runs}
    status = "error" if "failed" in statuses else "unfinished" if "unfinished" in statuses else "scored"
    scored = status == "scored"
    made = {twin: findings(ARMS[arm], [run.ledger for run in twins[twin]]) if scored else [] for twin in TWINS}
    found, false_alarm = any(finds(finding, case.flaw) for finding in made["flawed"]), bool(made["sound"])
    marks = {"found": found, "false_alarm": false_alarm, "right": found and not false_alarm}
    sides: Json = {
        twin: {
            "runs": [{"status": run.status, **run.where} for run in twins[twin]],
            "findings": [
                {"text": one.text, "severity": one.severity, "place": one.place and one.place.model_dump(mode="json")}
                for one in made[twin]
            ],
        }
        for twin in TWINS
    }
    return {
        "status": status,
        **(marks if scored else dict.fromkeys(marks)),
        "error": next((run.error for run in runs if run.error), None),
        "calls": sum(run.calls for run in runs),
        "cost_usd": total_cost(run.cost for run in runs),
        **sides,
    }


def _rounded(interval: tuple[float, float]) -> list[float]:
    return [round(end, 6) + 0.0 for end in interval]


def _arm(pairs: Sequence[Json]) -> Json:
    scored = [pair for pair in pairs if pair["status"] == "scored"]
    counts = {rate: sum(pair[mark] for pair in scored) for rate, mark in RATES.items()}
    return {
        "pairs": len(pairs),
        "errors": sum(pair["status"] == "error" for pair in pairs),
        "unfinished": sum(pair["status"] == "unfinished" for pair in pairs),
        "scored": len(scored),
        **counts,
        "intervals": {rate: _rounded(wilson(count, len(scored))) if scored else None for rate, count in counts.items()},
        "calls": sum(pair["calls"] for pair in pairs),
        "cost_usd": total_cost(pair["cost_usd"] for pair in pairs),
    }


def _difference(arm: str, other: str, cases: Sequence[Json]) -> Json:
    both = [case["arms"] for case in cases if {case["arms"][name]["status"] for name in (arm, other)} == {"scored"}]
    marks = {rate: [[pair[name][mark] for pair in both] for name in (arm, other)] for rate, mark in RATES.items()}
    intervals = {rate: _rounded(newcombe(*marks[rate])) if both else None for rate in RATES}
    return {
        "arms": [arm, other],
        "pairs": len(both),
        **{rate: round((sum(one) - sum(two)) / len(both), 6) if both else None for rate, (one, two) in marks.items()},
        "intervals": intervals,
        "shown": {rate: ends is not None and not ends[0] <= 0 <= ends[1] for rate, ends in intervals.items()},
    }


def _warnings(runs: Sequence[Ran]) -> list[str]:
    proofs = [objection.proof for run in runs for objection in run.ledger if objection.proof]
    warnings = []
    if broken := sum(proof.status == "error" for proof in proofs):
        warnings.append(
            f"{broken} of {counted(len(proofs), 'proof')} could not be run, and proved nothing. "
            "If the sandbox lacks what the code needs, the arm `proved` looks worse than it is."
        )
    if partial := sum(run.where.get("outcome") == "incomplete" for run in runs):
        warnings.append(f"{counted(partial, 'run')} ended as incomplete, and scored by the findings made.")
    return warnings


def scores(plan: Plan, ran: Mapping[str, Ran]) -> Json:
    """`ran` has each trial's key."""
    runs: defaultdict[tuple[str, str], defaultdict[str, list[Ran]]] = defaultdict(lambda: defaultdict(list))
    for trial in plan.trials:
        runs[trial.case.id, trial.arm][trial.twin].append(ran[trial.key])
    cases: list[Json] = [
        {
            "id": case.id,
            "kind": case.kind,
            "flaw": case.flaw.model_dump(mode="json", exclude_defaults=True),
            "arms": {arm: _pair(case, arm, runs[case.id, arm]) for arm in plan.arms},
        }
        for case in plan.cases
    ]
    arms = {arm: _arm([case["arms"][arm] for case in cases]) for arm in plan.arms}
    errors, unfinished = (any(arm[count] for arm in arms.values()) for count in ("errors", "unfinished"))
    return {
        "format": FORMAT,
        "suite": plan.suite.name,
        "about": plan.suite.about,
        "seats": plan.seats,
        "max_rounds": plan.settings.max_rounds,
        "votes": plan.values["votes"],
        "exit_code": int(Exit.CALL_FAILED if errors else Exit.WAITING if unfinished else Exit.SETTLED),
        "warnings": [*plan.warnings, *_warnings(list(ran.values()))],
        "arms": arms,
        "differences": [_difference(arm, other, cases) for other, arm in combinations(plan.arms, 2)],
        "cases": cases,
    }


def most_of(plan: Plan) -> Json:
    """The result of `--dry-run`."""
    trials = {arm: [trial for trial in plan.trials if trial.arm == arm] for arm in plan.arms}
    arms: dict[str, Json] = {
        arm: {
            "pairs": len(plan.cases),
            "runs": len(own),
            "max_calls": sum(trial.bounds["max_calls"] for trial in own),
            "max_cost_usd": total_cost(trial.bounds["max_cost_usd"] for trial in own),
            "likely_cost_usd": total_cost(trial.bounds["likely_cost_usd"] for trial in own),
        }
        for arm, own in trials.items()
    }
    return {
        "format": FORMAT,
        "dry_run": True,
        "suite": plan.suite.name,
        "about": plan.suite.about,
        "seats": plan.seats,
        "warnings": plan.warnings,
        "arms": arms,
        "runs": len(plan.trials),
        "max_calls": sum(arm["max_calls"] for arm in arms.values()),
        "max_cost_usd": total_cost(arm["max_cost_usd"] for arm in arms.values()),
        "likely_cost_usd": total_cost(arm["likely_cost_usd"] for arm in arms.values()),
    }
