"""What the runs of a proof come to. These are the rules, free of I/O."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import computed_field

from disputatio.core.base.stored import Stored
from disputatio.core.review.proofs.replies import NewFile
from disputatio.core.sandbox.checks import Comparison
from disputatio.core.workspace.edits import Edit

TIMES = 3

Status = Literal["proved", "failing", "passing", "flaky", "error"]
Control = Literal["fix", "edits", "base"]
Code = Literal["subject", "fix", "edits", "base", "revision", "fixed_base", "together"]
History = Literal["regression", "existing", "new"]

NAMES: dict[Code, str] = {
    "subject": "the subject",
    "fix": "the critic's fix",
    "edits": "the lead's edits",
    "base": "the base",
    "revision": "the revision",
    "fixed_base": "the base with the fix",
    "together": "all the fixes together",
}
_CONTROLS: tuple[Control, ...] = ("fix", "edits", "base")

# What the runs on the subject did, and the best that any control did.
_STATUS: dict[tuple[str, str | None], Status] = {
    ("broke", None): "error",
    ("differ", None): "flaky",
    ("pass", None): "passing",
    ("fail", None): "failing",
    ("fail", "differ"): "flaky",
    ("fail", "pass"): "proved",
}


class Ran(Stored):
    on: Code
    trial: int = 0  # the runs of one trial took turns between the subject and one control
    exit_code: int | None = None
    output: str = ""
    problem: str = ""
    comparison: Comparison | None = None  # of a check that did not exit 0, with how it did before

    @property
    def verdict(self) -> str:
        if self.comparison:
            return self.comparison.verdict
        return "passes" if self.exit_code == 0 and not self.problem else "fails"

    @property
    def passed(self) -> bool:
        """A check also passes if only those tests fail that failed before."""
        return self.verdict in ("passes", "same")

    @property
    def newly_failing(self) -> tuple[str, ...]:
        return self.comparison.newly_failing if self.comparison else ()

    @property
    def ending(self) -> str:
        return self.problem or f"exit {self.exit_code}"


class CheckRun(Ran):
    command: str
    objection: str | None = None  # whose fix or edits it ran on

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return super().passed


def _conduct(runs: Sequence[Ran]) -> str:
    passes = {run.passed for run in runs}
    return "differ" if len(passes) > 1 else "pass" if passes == {True} else "fail"


def judge(runs: Sequence[Ran]) -> tuple[Status, Control | None]:
    on_subject = [run for run in runs if run.on == "subject"]
    subject = "broke" if not on_subject or any(run.problem for run in on_subject) else _conduct(on_subject)
    if subject != "fail":
        return _STATUS[subject, None], None
    trials: defaultdict[tuple[int, Code], list[Ran]] = defaultdict(list)
    for run in runs:
        trials[run.trial, run.on].append(run)
    best = None
    for (trial, on), of_control in trials.items():
        if on not in _CONTROLS:
            continue
        enough = min(len(of_control), len(trials.get((trial, "subject"), ()))) >= TIMES
        if _conduct(of_control) == "pass" and enough:
            return _STATUS[subject, "pass"], on
        if _conduct(of_control) == "differ":
            best = "differ"
    return _STATUS[subject, best], None


class Result(Stored):
    """A proof and what came of it: `ledger[].proof` in the JSON result."""

    status: Status = "error"
    control: Control | None = None
    history: History | None = None  # of what is proved on a diff: how the base does
    command: str
    files: tuple[NewFile, ...] = ()
    fix: tuple[Edit, ...] = ()
    runs: tuple[Ran, ...] = ()
    refused: str = ""  # the rule that it broke, in which case nothing ran
    check: bool = False  # it is a `--check` that failed
    fixed: bool = False  # it passes on the latest revision
    fix_breaks: tuple[str, ...] = ()  # the checks that fail with the critic's fix, which is then no control
    notes: tuple[str, ...] = ()

    def with_run(self, run: Ran) -> Self:
        runs = (*self.runs, run)
        status, control = judge(runs)
        return self.model_copy(update={"runs": runs, "status": status, "control": control})

    def with_note(self, on: Code, why: str) -> Self:
        """Why that code is no control. It replaces the earlier reason; an empty one takes that away."""
        opening = f"No control can be made of {NAMES[on]}: "
        others = [note for note in self.notes if not note.startswith(opening)]
        return self.model_copy(update={"notes": (*others, *([f"{opening}{why}."] if why else []))})

    @property
    def blocks(self) -> bool:
        """It stands in the way under `--require-proof`."""
        return self.check or self.status == "proved"

    @property
    def holds_open(self) -> bool:
        """A critic's "satisfied" does not resolve its objection."""
        return self.blocks and not self.fixed

    @property
    def unsupported(self) -> bool:
        """It speaks against its own objection, so a concession confirms nothing."""
        return not self.check and self.status in ("passing", "flaky")

    @property
    def problem(self) -> str:
        return self.refused or next((run.problem for run in self.runs if run.on == "subject" and run.problem), "")

    @property
    def label(self) -> str:
        if self.fixed:
            return "check passes now" if self.check else "proved, now fixed"
        return "check fails" if self.check else "proved" if self.status == "proved" else f"proof {self.status}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        control = NAMES[self.control] if self.control else ""
        said = {
            "proved": f"it fails on the subject and passes on {control}, {TIMES} times each",
            "failing": "it fails on the subject, and no control has passed",
            "passing": "it passes on the subject, so it shows no flaw",
            "flaky": "runs on the same code differ",
            "error": self.problem,
        }[self.status]
        if self.check and self.status == "failing":
            said = "it fails on the subject"
        if self.fixed:
            said = said.replace("fails on the subject", "failed on the subject as it was").replace("passes", "passed")
        return f"{self.status.capitalize()}: {said}.{self._since}"

    @property
    def _since(self) -> str:
        """What the latest attempt at a cure came to."""
        if self.fixed:
            return " It passes on the revision."
        last = next((run for run in reversed(self.runs) if run.on in ("edits", "revision")), None)
        if last is None or not self.blocks or (last.on == self.control and last.passed):
            return ""
        return f" It {'passes' if last.passed else 'still fails'} on {NAMES[last.on]}."
