"""The project's own tests: how they do on the subject, and whether an edit makes them do worse."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.review.proofs import proof_text
from disputatio.core.review.proofs.executor import Executor, compared
from disputatio.core.review.proofs.results import TIMES, CheckRun, Code, Ran, Result
from disputatio.core.review.proofs.trials import Trials
from disputatio.core.sandbox.checks import Comparison, cannot_start
from disputatio.core.sandbox.project import Execution
from disputatio.core.sandbox.variants import Variant
from disputatio.core.workspace.change_set import some

T = TypeVar("T")
_FLAKY = "Its runs on the same code differ."


@dataclass(frozen=True)
class Tried:
    """The checks on some edited code."""

    runs: Sequence[CheckRun] = ()
    broken: Sequence[CheckRun] = ()  # those that do worse than before
    unsure: Sequence[CheckRun] = ()  # those that fail as they did before, or are no evidence

    @property
    def breaks(self) -> str:
        return f"the check {', '.join(f'`{check.command}`' for check in self.broken)} then fails" if self.broken else ""


class Checks:
    def __init__(self, run: Run, executor: Executor, commands: Sequence[str], has_base: bool) -> None:
        self._run, self._executor, self._commands, self._has_base = run, executor, commands, has_base
        self._before: dict[str, Execution | None] = {}  # those that fail on the subject, and no revision has mended
        self.on_base: dict[str, Execution | None] = {}
        self.passing: set[str] = set()  # on the subject
        self.runs: list[CheckRun] = []
        self.gap = ""  # why some are no evidence

    async def _each(self, work: Callable[[str], Awaitable[T]]) -> list[T]:
        async def one(number: int, command: str) -> T:
            with self._run.scope(f"check-{number}"):
                return await work(command)

        return (
            await self._run.together(*(one(*each) for each in enumerate(self._commands, 1))) if self._commands else []
        )

    async def start(self) -> list[Result]:
        """Gives those that the subject makes fail. It raises InputError where one cannot start."""
        failed = []
        for result in await self._each(self._examine):
            runs = [CheckRun(command=result.command, **dict(ran)) for ran in result.runs]
            if doubt := _doubt(result):
                runs[0] = runs[0].model_copy(update={"comparison": Comparison(verdict="no_evidence", reason=doubt)})
                self.gap = f"{self.gap} {proof_text.check_line(runs[0])}".strip()
                self._run.warn(proof_text.check_line(runs[0]))
            else:
                self._run.say(proof_text.check_line(runs[0]))
                self.passing |= {result.command} if runs[0].passed else set()
                failed += [] if runs[0].passed else [result]
            self.runs += runs
        return failed

    async def _examine(self, command: str) -> Result:
        """A failure counts once it has come three times, while the base did better each time."""
        subject, base = await self._executor.whole_check(command, "subject", Variant()), None
        if not subject.passed and self._has_base:
            base = await self._executor.whole_check(command, "base", Variant(base=True))
        if obstacle := cannot_start(command, subject, base):
            raise InputError(obstacle)
        self._before[command], self.on_base[command] = None if subject.passed else subject, base
        result = Result(command=command, check=True).with_run(compared(subject, "subject", base))
        result = result.with_run(compared(base, "base", base)) if base else result
        is_better = base is not None and result.runs[1].passed
        trials = Trials(self._executor, "the check", result, before=base)
        for _ in range(TIMES - 1 if result.runs[0].verdict == "fails" else 0):
            if trials.is_open and not (await trials.once("subject", trials.subject, 0)).passed and is_better:
                await trials.once("base", trials.base, 0)
        return trials.result.model_copy(update={"history": "regression" if trials.result.control else None})

    async def on(self, code: Code, variant: Variant, objection: str | None = None) -> Tried:
        """It may run beside others, so it keeps nothing: add the result's `runs` to `runs` afterwards."""

        async def twice_if_worse(command: str) -> CheckRun:
            ran = first = await self._executor.check(command, code, variant, self._before[command])
            if first.verdict == "fails":
                ran = await self._executor.check(command, code, variant, self._before[command])
            if ran.verdict == "fails" and not _share_a_failure([first, ran]):
                ran = ran.model_copy(update={"comparison": Comparison(verdict="no_evidence", reason=_FLAKY)})
            return CheckRun(command=command, objection=objection, **dict(ran))

        runs = await self._each(twice_if_worse)
        broken = [check for check in runs if check.verdict == "fails"]
        return Tried(runs, broken, [check for check in runs if check not in broken and not self._is_sure(check)])

    def _is_sure(self, check: CheckRun) -> bool:
        """It passes, or fails only in tests that fail on the base too."""
        base = self.on_base[check.command]
        old = {*base.tests.failed, *base.tests.unloaded} if base and base.tests else set()
        left = check.comparison.already_failing if check.comparison else ()
        return check.verdict == "passes" or (check.verdict == "same" and old.issuperset(left))

    def revised_to(self, tried: Tried) -> None:
        """A check that a revision has mended must keep passing."""
        self._before |= {check.command: None for check in tried.runs if check.verdict == "passes"}


def _share_a_failure(runs: Sequence[Ran]) -> bool:
    named = [set(ran.newly_failing) for ran in runs if ran.newly_failing]
    return not named or bool(set.intersection(*named))


def _doubt(result: Result) -> str:
    """Why a check's runs on the subject are no evidence, or nothing."""
    own = [ran for ran in result.runs if ran.on == "subject"]
    reason = own[0].comparison.reason if own[0].comparison else ""
    if result.status == "flaky" or not _share_a_failure(own):
        names = dict.fromkeys(name for ran in own for name in ran.newly_failing)
        reason = _FLAKY + (f" These failed at times: {some(list(names), 3)}." if names else "")
    return reason
