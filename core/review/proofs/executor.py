"""Executions as steps of a run: a finished one is never repeated, and the display is told of each."""

from disputatio.core.base.plain import one_line
from disputatio.core.engine.run import Run
from disputatio.core.review.proofs.results import NAMES, Code, Ran
from disputatio.core.sandbox.checks import compare
from disputatio.core.sandbox.project import Execution, Sandbox
from disputatio.core.sandbox.variants import Variant

_OUTPUT_KEPT = 3_000  # characters; a proof has many runs, and each goes into the ledger
_TESTS_KEPT = 50


class Executor:
    def __init__(self, run: Run, sandbox: Sandbox) -> None:
        self._run = run
        self._sandbox = sandbox
        self._checksum: int | None = None

    async def prepare(self) -> list[str]:
        """Gives the reasons to doubt that the code which runs is the code under review."""
        await self._sandbox.require()
        self._checksum = await self._run.step("copy", int, self._sandbox.prepare)
        if lack := await self._run.step("lack", str, self._sandbox.lack):
            self._run.warn(lack)
        return await self._run.step("doubts", list[str], self._sandbox.doubts)

    async def shown(self, what: str, command: str, variant: Variant, *, each_test: bool = False) -> Execution:
        """Not a step: for a tool, whose results the engine records."""
        if await self._sandbox.prepare() != self._checksum:
            self._run.warn("The project's files have changed since this run began. Commands now run on the new ones.")
        line = f"Running {what}: {one_line(command, 100)}"
        try:
            return await self._sandbox.run(
                command, variant, lambda: self._run.progress(line, 0, None), each_test=each_test
            )
        finally:
            self._run.progress(line, 1, 1)

    async def fault(self, command: str, variant: Variant) -> str:
        return await self._run.step("rules", str, lambda: self._sandbox.fault(command, variant))

    async def once(self, name: str, command: str, on: Code, variant: Variant, trial: int = 0) -> Ran:
        """A proof. One that may have failed for want of a file that the sandbox leaves out shows nothing."""

        async def execute() -> Ran:
            execution = await self.shown(f"{name} on {NAMES[on]}", command, variant)
            lacking = " ".join(file.text for file in execution.withheld)
            problem = execution.problem or (lacking and f"it may fail for want of a file. {lacking.rstrip('.')}")
            return ran_of(execution, on).model_copy(update={"trial": trial, "problem": problem})

        return await self._run.step(on, Ran, execute)

    async def check(self, command: str, on: Code, variant: Variant, before: Execution | None, trial: int = 0) -> Ran:
        """A check, held against how it did `before`."""

        async def execute() -> Ran:
            execution = await self.shown(f"the check on {NAMES[on]}", command, variant, each_test=True)
            return compared(execution, on, before).model_copy(update={"trial": trial})

        return await self._run.step(on, Ran, execute)

    async def whole_check(self, command: str, on: Code, variant: Variant) -> Execution:
        """A check that later ones are held against. It can name 60,000 tests, so it is kept outside the journal."""

        async def execute() -> str:
            execution = await self.shown(f"the check on {NAMES[on]}", command, variant, each_test=True)
            kept = execution.model_copy(update={"tests": None}) if execution.passed and on == "subject" else execution
            return self._run.folder.put(kept.model_dump_json())

        return Execution.model_validate_json(self._run.folder.get(await self._run.step(on, str, execute)))


def ran_of(execution: Execution, on: Code) -> Ran:
    output = execution.output[-_OUTPUT_KEPT:]
    return Ran(on=on, exit_code=execution.exit_code, output=output, problem=execution.problem)


def compared(execution: Execution, on: Code, before: Execution | None) -> Ran:
    whole = compare(before, execution)
    named = {name: getattr(whole, name)[:_TESTS_KEPT] for name in ("newly_failing", "already_failing", "gone")}
    return ran_of(execution, on).model_copy(
        update={"comparison": None if execution.passed else whole.model_copy(update=named)}
    )
