"""From a suite and options to the runs that an evaluation takes, each checked before any call."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.base.options import checked_values
from disputatio.core.engine.calls.seating import check_prices
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.settings import Settings
from disputatio.core.errors import InputError
from disputatio.core.evaluation.arms import ARMS
from disputatio.core.evaluation.options import CHANGEABLE, FIXED, FOR_PROOFS, OPTIONS
from disputatio.core.evaluation.staging import Subject, check_flaw, subject_of
from disputatio.core.evaluation.suite import TWINS, Case, Suite, Twin, read_suite, refusal
from disputatio.core.methods.debate import SPEC
from disputatio.core.parties import naming
from disputatio.core.runs.dry_run import dry_run
from disputatio.core.runs.prepare import Prepared, caveats, independence_warnings, prepare
from disputatio.core.runs.seats import first_settings

OnCheck = Callable[[int, int], None]  # pairs checked, of how many


@dataclass(frozen=True)
class Trial:
    """One run: an arm on one twin."""

    case: Case
    arm: str
    twin: Twin
    subject: Subject
    options: Mapping[str, Any]
    key: str  # the same as long as the run would be: a label may be corrected, and the run is scored anew
    bounds: Mapping[str, Any]  # its calls and cost as `--dry-run` gives them, if asked for


@dataclass(frozen=True)
class Plan:
    suite: Suite
    values: Mapping[str, Any]
    settings: Settings
    arms: list[str]
    cases: list[Case]
    trials: list[Trial]
    warnings: list[str]

    @property
    def seats(self) -> dict[str, str]:
        return {seat: party.label for seat, party in self.settings.seats.items()}

    @property
    def setup(self) -> dict[str, str]:
        """What the scores depend on, besides the suite."""
        settings = self.settings
        efforts = {"all": settings.effort, **settings.role_efforts}
        efforts |= {name: party.effort for name, party in (settings.seats | settings.roles).items()}
        return {
            "seats": ", ".join(self.seats.values()),
            "--role": ", ".join(sorted(f"{role}={party.label}" for role, party in settings.roles.items())),
            "--effort": ", ".join(sorted(f"{name}={level}" for name, level in efforts.items() if level)),
            "--max-rounds": str(settings.max_rounds),
            "--language": settings.language or "",
            "--charge": self.values["charge"] or "",
        }


def _arms(listed: str) -> list[str]:
    names = list(dict.fromkeys(name.strip() for name in listed.split(",")))
    if unknown := [name for name in names if name not in ARMS]:
        raise InputError(f"--arms takes any of {', '.join(ARMS)}, not {unknown[0]!r}.")
    return names


def _options(values: Mapping[str, Any], arm: str, cwd: Path) -> dict[str, Any]:
    options = {name: values[name] for name in (*FIXED, *CHANGEABLE, "budget", "max_calls")}
    if ARMS[arm].options.get("prove"):
        options |= {name: values[name] for name in FOR_PROOFS}
        options["sandbox_read"] = [str(cwd / Path(path).expanduser()) for path in values["sandbox_read"]]
    return {**options, **ARMS[arm].options, "mode": "auto"}


def _prepared(case: Case, suite: Suite, arms: Mapping[str, Any]) -> Iterator[tuple[str, Twin, Subject, str, Prepared]]:
    subjects = {twin: subject_of(case, twin, suite.folder) for twin in TWINS}
    digests = {twin: subject.digest() for twin, subject in subjects.items()}
    if len(set(digests.values())) == 1:
        raise InputError("the two twins are the same.")
    for twin, subject in subjects.items():
        with tempfile.TemporaryDirectory() as scratch:
            subject.copy_to(folder := Path(scratch).resolve())
            if twin == "flawed":
                check_flaw(case, subject, folder)
            for arm, options in arms.items():
                try:
                    prepared = prepare(RunRequest("debate", options | subject.options, cwd=folder))
                except InputError as error:
                    raise InputError(f"the arm {arm} cannot take the {twin} twin. {error}") from None
                yield arm, twin, subject, digests[twin], prepared


def plan_of(
    name: str, given: Mapping[str, Any], cwd: Path, on_check: OnCheck | None = None, *, priced: bool = False
) -> Plan:
    """With `priced`, each trial has the most that it could take."""
    values = checked_values(OPTIONS, given)
    arms = {arm: _options(values, arm, cwd) for arm in _arms(values["arms"])}
    suite = read_suite(name, cwd)
    settings = first_settings(SPEC, checked_values(SPEC.options, _options(values, "debate", cwd)), load_config())
    check_prices(settings)
    if any(map(naming.is_person, (settings.seats | settings.roles).values())):
        raise InputError("An evaluation runs unattended, so it cannot seat `you`.")
    if len(settings.critics) > 1 and arms.keys() & {"single", "vote"}:
        raise InputError("The arms single and vote are of one critic. Give one --b, or leave them out of --arms.")
    cases = dict(list(suite.cases.items())[: values["first"]])
    trials: list[Trial] = []
    warnings = dict.fromkeys([*independence_warnings(SPEC, settings), *caveats(settings)])
    problems: dict[int, str] = {}
    for done, (line, case) in enumerate(cases.items(), 1):
        try:
            for arm, twin, subject, digest, prepared in _prepared(case, suite, arms):
                # Prices take a while to load, and a run that goes ahead loads them while it waits.
                most = dry_run(prepared) if priced else {}
                warnings |= dict.fromkeys(most["warnings"] if priced else prepared.plan.warnings)
                bounds = {name: most[name] for name in ("max_calls", "max_cost_usd", "likely_cost_usd") if priced}
                for vote in range(values["votes"] if ARMS[arm].votes else 1):
                    key = json.dumps([case.id, digest, subject.options, arm, vote])
                    trials.append(Trial(case, arm, twin, subject, arms[arm] | subject.options, key, bounds))
        except InputError as error:
            problems[line] = str(error)
        except OSError as error:
            problems[line] = f"{error.filename}: {error.strerror}."
        if on_check:
            on_check(done, len(cases))
    if problems:
        raise refusal(suite.folder, problems)
    return Plan(suite, values, settings, list(arms), list(cases.values()), trials, list(warnings))
