"""Running an evaluation. Its state is its runs' own journals, so going on after a kill needs nothing special."""

import asyncio
import json
import secrets
import shutil
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from disputatio.core import api
from disputatio.core.base import places
from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.plain import counted
from disputatio.core.engine.calls.limits import shared_limit
from disputatio.core.errors import InputError
from disputatio.core.evaluation import report
from disputatio.core.evaluation.allowance import Allowance
from disputatio.core.evaluation.folder import Folder, opened
from disputatio.core.evaluation.options import CHANGEABLE
from disputatio.core.evaluation.plan import Plan, Trial, plan_of
from disputatio.core.evaluation.scores import Json, Ran, most_of, scores, total_cost
from disputatio.core.evaluation.staging import Subject
from disputatio.core.review.objection import Objection
from disputatio.core.review.upgrades import objection_of
from disputatio.core.runs.results import Result
from disputatio.core.workspace.quotes import find_evidence

OnProgress = Callable[[str], object]

# A run keeps its limits, so it gets none that it could reach. But only with a budget does it work out a call's cost.
_OUT_OF_REACH = 10**9
# Seconds between the starts of jobs, about the engine's time for one run. Jobs that start together also end together,
# and then each waits for the bookkeeping of all the others, run after run.
_APART = 0.05


def _ran(trial: Trial, result: Result) -> Ran:
    error = None
    if failure := result.error:
        error = f"{failure.party} ({failure.role}): {failure.message}" if failure.party else failure.message
    return Ran(
        status=result.status if result.status in ("finished", "failed") else "unfinished",
        ledger=[_as_submitted(objection_of(entry.to_dict()), trial.subject) for entry in result.ledger],
        calls=result.usage.calls,
        cost=result.usage.cost_usd,
        error=error,
        where={"run": result.run, "outcome": result.outcome, "dir": result.dir, "report": result.report},
    )


def _as_submitted(objection: Objection, subject: Subject) -> Objection:
    """A later round counts lines in the lead's revision, and a flaw's lines are those of the twin."""
    if objection.round == 1 or not (objection.line and objection.quote):
        return objection
    if (original := subject.before_edits(objection.path or "")) is None:
        return objection
    texts, same_line = {"": original}, f":{objection.line}"
    found = find_evidence(objection.quote, same_line, texts)
    found = found if found.line else find_evidence(objection.quote, None, texts)
    return objection.changed(line=found.line, end_line=found.end_line)


class _Evaluation:
    def __init__(self, plan: Plan, folder: Folder, on_progress: OnProgress) -> None:
        self._plan, self._folder, self._tell = plan, folder, on_progress
        self._ran = {trial.key: self._stored(trial) for trial in plan.trials}
        runs, settings = self._ran.values(), plan.settings
        spent = sum(run.calls for run in runs), sum(run.cost or 0.0 for run in runs)
        self._allowance = Allowance(settings.budget, settings.max_calls, *spent)
        # Pair by pair, so that a limit leaves whole pairs; within an arm by the run's name, which is random.
        turns = {turn: n for n, turn in enumerate(dict.fromkeys((trial.case.id, trial.arm) for trial in plan.trials))}
        due = (trial for trial in plan.trials if self._ran[trial.key].status != "finished")
        self._due = deque(sorted(due, key=lambda trial: (turns[trial.case.id, trial.arm], folder.work(trial.key))))
        self._done = len(plan.trials) - len(self._due)
        self._under_way = asyncio.Event()

    def _stored(self, trial: Trial) -> Ran:
        if (run := self._folder.run(trial.key)) is None:
            return Ran()
        try:
            return _ran(trial, api.load(run.id, store=run.path.parent))
        except InputError as error:
            return Ran("failed", error=str(error))

    async def run(self) -> None:
        plan = self._plan
        earlier = f", of which {self._done} finished earlier" if self._done else ""
        self._tell(
            f"eval · {counted(len(plan.cases), 'pair')} · {len(plan.trials)} runs{earlier} · {self._folder.path}"
        )
        for warning in plan.warnings:
            self._tell(f"warning: {warning}")
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(plan.values["jobs"], len(self._due))):
                workers.create_task(self._work())
                await self._under_way.wait()  # else they would all wait for the SDK, and start together after all
                await asyncio.sleep(_APART if self._due else 0)
            report.load_templates()  # while there is nothing to do but wait
        await asyncio.create_task(self._work())  # with no other call in flight, the budget may reach further

    async def _work(self) -> None:
        """Until nothing is due, or a limit stops a run: then one job fewer goes on."""
        shared_limit.set(self._allowance.reserve)
        while self._due:
            trial = self._due.popleft()
            ran = self._ran[trial.key] = await self._take(trial)
            self._under_way.set()
            if ran.status == "unfinished":
                self._due.appendleft(trial)
                return
            self._done += 1
            cost = total_cost(run.cost for run in self._ran.values())
            spent = [counted(sum(run.calls for run in self._ran.values()), "call"), *([f"${cost:.2f}"] if cost else [])]
            fate = f" · failed: {ran.error}" if ran.error else ""
            self._tell(
                f"[{self._done}/{len(self._plan.trials)}] {trial.case.id}, {trial.arm}, {trial.twin} twin · "
                f"{', '.join(spent)} so far{fate}"
            )

    async def _take(self, trial: Trial) -> Ran:
        work = self._folder.work(trial.key)
        try:
            await asyncio.to_thread(_lay_out, trial, work)
            result = await self._play(trial, work)
            ran = _ran(trial, result)
            if result.question and not self._allowance.refusal:
                ran = replace(ran, status="failed", error=f"It waits for a moderator: {result.question.text}")
        except (InputError, OSError) as error:
            run = self._folder.run(trial.key)
            cure = f" To make this run anew, delete {run.path}." if run else ""
            ran = replace(self._stored(trial), status="failed", error=f"{error}{cure}")
        except asyncio.CancelledError:
            self._ran[trial.key] = self._stored(trial)
            raise
        await asyncio.to_thread(shutil.rmtree, work, ignore_errors=True)
        return ran

    async def _play(self, trial: Trial, work: Path) -> Result:
        earlier = self._ran[trial.key].calls  # a resume tells of these again

        def on_event(event: dict[str, Any]) -> None:
            nonlocal earlier
            if event["type"] == "call_started":
                self._under_way.set()
            if event["type"] in ("turn_finished", "call_failed") and (earlier := earlier - 1) < 0:
                self._allowance.cost += event["cost"] or 0.0

        settings, store = self._plan.settings, self._folder.store(trial.key).path
        limits = {name: None if getattr(settings, name) is None else _OUT_OF_REACH for name in ("budget", "max_calls")}
        if (run := self._folder.run(trial.key)) is None:
            return await api.arun("debate", cwd=work, store=store, on_event=on_event, **{**trial.options, **limits})
        # The same models, whose address or key may have been what failed.
        seats = {"a": settings.seats["a"].name, "b": [settings.seats[seat].name for seat in settings.critics]}
        anew: dict[str, Any] = {name: trial.options[name] for name in (*CHANGEABLE, "role")} | seats | limits
        return await api.aresume(run.id, store=store, on_event=on_event, **anew)

    def save(self) -> Json:
        path = self._folder.path
        result = scores(self._plan, self._ran) | {
            "stopped": self._allowance.refusal if self._due else None,
            "dir": str(path),
            "report": str(path / "report.md"),
            "page": str(path / "report.html"),
        }
        self._folder.write("result.json", json.dumps(result, indent=2) + "\n")
        self._folder.write("report.md", report.report_markdown(result))
        self._folder.write("report.html", report.report_html(result))
        return result


def _lay_out(trial: Trial, work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    trial.subject.copy_to(work)


def out_of(plan: Plan, cwd: Path) -> Path:
    if plan.values["out"]:
        out = Path(cwd, plan.values["out"]).resolve()
        named = (twin for case in plan.cases for twin in (case.flawed, case.sound) if isinstance(twin, str))
        if any(out.is_relative_to((plan.suite.folder / twin).resolve()) for twin in named):
            raise InputError("--out lies inside a twin, where the parties would read the results.")
        return out
    name = time.strftime("%Y%m%d-%H%M%S-", time.gmtime()) + secrets.token_hex(2)
    return places.project_dir(cwd) / "evaluations" / name


async def run_plan(plan: Plan, out: Path, on_progress: OnProgress) -> Json:
    """Cancelling it keeps every finished call, and leaves a report of how far it came."""
    with opened(out, plan.setup) as folder:
        evaluation = _Evaluation(plan, folder, on_progress)
        try:
            await evaluation.run()
        finally:
            result = evaluation.save()
    return result


def evaluate(
    suite: str | Path,
    /,
    *,
    cwd: str | Path = ".",
    dry_run: bool = False,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Json:
    """What `eval run --json` prints. `options` are its flags, and `on_progress` gets a line for each run."""
    if isinstance(arms := options.get("arms"), list | tuple):
        options["arms"] = ",".join(arms)
    options = {name: str(value) if isinstance(value, Path) else value for name, value in options.items()}
    plan = plan_of(str(suite), options, folder := Path(cwd).absolute(), priced=dry_run)
    return most_of(plan) if dry_run else in_own_loop(run_plan(plan, out_of(plan, folder), on_progress or str))
