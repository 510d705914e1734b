"""Executions as steps of a run: a finished one is never repeated, and the display is told of each."""

from disputatio.core.base.plain import one_line
from disputatio.core.engine.run import Run
from disputatio.core.review.proofs.results import NAMES, Code, Ran
from disputatio.core.sandbox.project import Execution, Sandbox
from disputatio.core.sandbox.variants import Variant

_OUTPUT_KEPT = 3_000  # characters; a proof has many runs, and each goes into the ledger


class Executor:
    def __init__(self, run: Run, sandbox: Sandbox) -> None:
        self._run = run
        self._sandbox = sandbox
        self._checksum: int | None = None

    async def prepare(self) -> None:
        await self._sandbox.require()
        self._checksum = await self._run.step("copy", int, self._sandbox.prepare)

    async def shown(self, what: str, command: str, variant: Variant) -> Execution:
        """Not a step: for a tool, whose results the engine records."""
        if await self._sandbox.prepare() != self._checksum:
            self._run.warn("The project's files have changed since this run began. Commands now run on the new ones.")
        line = f"Running {what}: {one_line(command, 100)}"
        try:
            return await self._sandbox.run(command, variant, lambda: self._run.progress(line, 0, None))
        finally:
            self._run.progress(line, 1, 1)

    async def fault(self, command: str, variant: Variant) -> str:
        return await self._run.step("rules", str, lambda: self._sandbox.fault(command, variant))

    async def once(self, name: str, command: str, on: Code, variant: Variant, trial: int = 0) -> Ran:
        async def execute() -> Ran:
            execution = await self.shown(f"{name} on {NAMES[on]}", command, variant)
            output = execution.output[-_OUTPUT_KEPT:]
            return Ran(on=on, trial=trial, exit_code=execution.exit_code, output=output, problem=execution.problem)

        return await self._run.step(on, Ran, execute)
