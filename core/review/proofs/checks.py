"""The project's own tests: how they do on the subject, and whether an edit makes them do worse."""

from collections.abc import Sequence
from dataclasses import dataclass

from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.review.proofs import proof_text
from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.results import CheckRun, Code, Ran, Result
from disputatio.core.review.proofs.trials import Trials
from disputatio.core.sandbox.project import Sandbox
from disputatio.core.sandbox.variants import Variant


@dataclass(frozen=True)
class Tried:
    """The checks on some edited code."""

    runs: Sequence[CheckRun] = ()
    broken: Sequence[CheckRun] = ()  # those that do worse than before
    unsure: Sequence[CheckRun] = ()  # those that fail, as they did before

    @property
    def breaks(self) -> str:
        return f"the check {', '.join(f'`{check.command}`' for check in self.broken)} then fails" if self.broken else ""


class Checks:
    def __init__(self, run: Run, executor: Executor, sandbox: Sandbox, commands: Sequence[str], has_base: bool) -> None:
        self._run, self._executor, self._sandbox = run, executor, sandbox
        self._commands, self._has_base = commands, has_base
        self._before: dict[str, CheckRun] = {}  # the best that each has done on the subject, or a revision of it
        self.runs: list[CheckRun] = []
        self.gap = ""  # why one of them is no evidence

    async def _each(self, on: Code, variant: Variant, objection: str | None = None) -> list[CheckRun]:
        async def one(number: int, command: str) -> CheckRun:
            with self._run.scope(f"check-{number}"):
                ran = await self._executor.once("the check", command, on, variant)
            return CheckRun(command=command, objection=objection, **dict(ran))

        every = [one(*each) for each in enumerate(self._commands, 1)]
        return await self._run.together(*every) if every else []

    async def start(self) -> list[Result]:
        """Gives those that the subject fails. It raises InputError where one cannot start."""
        self.runs = await self._each("subject", Variant())
        self._before = {check.command: check for check in self.runs}
        failed = []
        for number, check in enumerate(list(self.runs), 1):
            self._run.say(proof_text.check_line(check))
            with self._run.scope(f"failed-{number}"):
                failed += [] if check.passed else await self._examine(check)
        return failed

    async def _examine(self, check: CheckRun) -> list[Result]:
        ran = Ran(**check.model_dump(include=set(Ran.model_fields)))
        trials = Trials(self._executor, "the check", Result(command=check.command, check=True).with_run(ran))
        if self._has_base:
            await (trials.once("base", trials.base) if ran.problem else trials.against("base", trials.base))
            await trials.trace(())
        self.runs += [CheckRun(command=check.command, **dict(run)) for run in trials.result.runs[1:]]
        telling = next((run for run in trials.result.runs if run.on == "base"), ran)
        if not telling.passed and (self._has_base or ran.problem):
            raise InputError(proof_text.useless_check(check.command, telling, self._sandbox.missed_in(telling.output)))
        return [trials.result]

    async def on(self, code: Code, variant: Variant, objection: str | None = None) -> Tried:
        """It may run beside others, so it keeps nothing: add the result's `runs` to `runs` afterwards."""
        runs = await self._each(code, variant, objection)
        failing = [check for check in runs if not check.passed]
        broken = [check for check in failing if self._before[check.command].passed]
        return Tried(runs, broken, [check for check in failing if check not in broken])

    def revised_to(self, tried: Tried) -> None:
        """A check that a revision has mended must keep passing."""
        self._before |= {check.command: check for check in tried.runs if check.passed}
