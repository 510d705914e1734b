"""Runs a command on a fresh copy of the project, in the sandbox."""

import asyncio
import math
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice
from typing import Self

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.sandbox import reports
from disputatio.core.sandbox.backends import lack_of_overlays, working_backend
from disputatio.core.sandbox.copies import Copy, File, Reason, Versions, ended
from disputatio.core.sandbox.failures import Withheld, first_error, withheld
from disputatio.core.sandbox.jobs import HOME, Backend, Ended, Job
from disputatio.core.sandbox.reports import Results
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.variants import Refused, Variant, differences
from disputatio.core.sandbox.view import Surroundings
from disputatio.core.workspace.secrets import masked

AT_ONCE = 4
LONGEST_COMMAND = 20_000
OUTPUT_KEPT = 8_000  # characters

_NOT_STARTED = {126: "a program could not be executed (exit 126)", 127: "a program was not found (exit 127)"}
_NO_SUCH_MODULE = re.compile(r"\S*python[\d.]*: (No module named \S+)\s*")  # all that `python -m` then prints
_STYLES = re.compile(r"\x1b\[[\d;]*[mK]|\x1b\(B")
_SUBJECT = Variant()
_MOST_WITHHELD = 5


class Execution(Stored):
    exit_code: int | None = None
    output: str = ""  # the end of it, with secrets masked
    problem: str = ""  # why it says nothing about the code: it was refused, did not start or passed a bound
    error: str = ""  # if it failed, the line of all its output that best says why
    withheld: tuple[Withheld, ...] = ()  # if it failed, the files that we left out and that it may have missed
    tests: Results | None = None  # if `each_test` asked for them, and a runner reported them

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.problem


class Sandbox:
    """Each version is read once, when first needed, so all executions see the same bytes."""

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._backend: Backend | None = None
        self._versions = Versions(settings)
        self._read: dict[bool, tuple[Copy, Surroundings]] = {}
        self._lack = ""
        self._reading = asyncio.Lock()
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    async def require(self) -> Backend:
        """An InputError with the cure, unless the sandbox works."""
        self._backend = self._backend or await working_backend()
        return self._backend

    async def prepare(self) -> int:
        """Take the subject's copy now, and give its checksum. An InputError if that cannot be done."""
        copy, _ = await self._version(base=False)
        return copy.checksum

    async def doubts(self) -> list[str]:
        """Each reason why the code that runs may not be the code under review, with its cure. No command is run."""
        _, surroundings = await self._version(base=False)
        return surroundings.doubts

    async def lack(self) -> str:
        """What this project loses, and the cure, if its dependency folders cannot take writes here."""
        await self._version(base=False)
        return self._lack

    async def let_in(self) -> list[str]:
        """A line for each thing of this machine that a command can see."""
        _, surroundings = await self._version(base=False)
        return surroundings.listing()

    async def fault(self, command: str, variant: Variant) -> str:
        """The rule that this would break, if any."""
        try:
            await self._differences(command, variant)
        except Refused as error:
            return str(error)
        return ""

    async def run(
        self,
        command: str,
        variant: Variant = _SUBJECT,
        on_start: Callable[[], None] = lambda: None,
        *,
        each_test: bool = False,
    ) -> Execution:
        seconds = self._settings.check_seconds if each_test else None
        result = await self._run(command, variant, on_start, seconds, each_test=each_test)
        if each_test and result.exit_code != 0 and reports.is_in_the_way(result):
            result, each_test = await self._run(command, variant, on_start, seconds), False
        return await asyncio.to_thread(self._execution, command, variant, result, each_test)

    async def measure(self, command: str) -> tuple[float | None, Execution]:
        """The number on the last line of its standard output."""
        result = await self._run(command, _SUBJECT, lambda: None, stdout_apart=True)
        execution = await asyncio.to_thread(self._execution, command, _SUBJECT, result, False)
        if execution.problem:
            return None, execution
        last = masked(_text(result.stdout)).strip().rpartition("\n")[2].strip()
        try:
            if math.isfinite(number := float(last)):
                return number, execution
        except ValueError:
            pass
        problem = f'its last line is not a number: "{one_line(last, 80)}"' if last else "it printed no number"
        return None, execution.model_copy(update={"problem": problem})

    async def _run(
        self,
        command: str,
        variant: Variant,
        on_start: Callable[[], None],
        seconds: float | None = None,
        *,
        stdout_apart: bool = False,
        each_test: bool = False,
    ) -> Ended:
        settings, backend = self._settings, await self.require()
        try:
            files = await self._differences(command, variant)
        except Refused as error:
            return Ended(None, b"", problem=str(error))
        copy, surroundings = await self._version(base=variant.base)
        passed_on = {name: os.environ[name] for name in settings.variables if name in os.environ}
        variables = {
            "LANG": os.environ.get("LANG", "C.UTF-8"),
            "LC_MESSAGES": "C",  # the cause of a failure is read from English messages
            **surroundings.variables,
            **passed_on,
            "HOME": str(HOME),
        }
        view = surroundings.view
        if each_test:
            helpers, variables = reports.asking([toolchain.name for toolchain in surroundings.toolchains], variables)
            view = replace(view, files={**view.files, **helpers})
        async with self._slots:
            on_start()
            with closing(ended(Copy(files))) as laid:
                content = (copy.archive, laid.archive), copy.size + laid.size
                where = settings.root, settings.cwd
                limits = settings.limits.model_copy(update={"seconds": seconds or settings.limits.seconds})
                return await backend.run(
                    Job(command, *where, *content, view, variables, limits, stdout_apart, each_test)
                )

    def _execution(self, command: str, variant: Variant, result: Ended, each_test: bool) -> Execution:
        output = _text(result.output + result.stdout)
        problem = result.problem or _NOT_STARTED.get(result.exit_code or 0, "")
        if result.exit_code and (missing := _NO_SUCH_MODULE.fullmatch(output)):
            problem = f"Python could not start it ({masked(missing[1])})"
        tests = reports.results_of(command, output, result.report, self._settings.root, problem) if each_test else None
        # After the results are read, which a mask could spoil; before the cut, since half a key is not recognised.
        output = masked(reports.NOISE.sub("", output) if tests else output)
        execution = Execution(exit_code=result.exit_code, output=output[-OUTPUT_KEPT:], problem=problem, tests=tests)
        if not result.exit_code:
            return execution
        return execution.model_copy(
            update={"error": first_error(output), "withheld": self._missed(command, variant, output, each_test)}
        )

    def _missed(self, command: str, variant: Variant, output: str, is_check: bool) -> tuple[Withheld, ...]:
        copy, _ = self._read[variant.base]
        changed = self._versions.changed or set()
        uses = [command, *(content for _, content in variant.added)]
        # A test can fail for want of a file without naming it, but the change that brought both names it.
        if is_check and not changed.isdisjoint(copy.left_out):
            uses += [copy.text(path) for path in changed if path in copy.files and "test" in path.lower()]
        absent: dict[str, Reason] = {**dict.fromkeys(self._versions.ignored, "ignored"), **copy.left_out}
        return tuple(islice(withheld(output, "\n".join(uses), absent, self._settings), _MOST_WITHHELD))

    async def _differences(self, command: str, variant: Variant) -> list[File]:
        if not command.strip() or "\0" in command or len(command) > LONGEST_COMMAND:
            raise Refused(f"the command must be a shell line of 1 to {LONGEST_COMMAND:,} characters, with no NUL")
        if variant.base and not self._settings.base:
            raise Refused("there is no base: the subject is not a change")
        copy, surroundings = await self._version(base=variant.base)
        return differences(variant, copy, surroundings.view, self._settings)

    async def _version(self, *, base: bool) -> tuple[Copy, Surroundings]:
        async with self._reading:
            if base not in self._read:
                copy = await asyncio.to_thread(self._versions.copy, base=base)
                self._cleanup.callback(copy.close)
                known = self._settings, copy, self._versions
                surroundings = await asyncio.to_thread(Surroundings, *known, overlays=True)
                if lack := await lack_of_overlays(await self.require(), surroundings.view, self._settings.root):
                    self._lack, surroundings = lack, await asyncio.to_thread(Surroundings, *known, overlays=False)
                self._read[base] = copy, surroundings
            return self._read[base]


def let_in(settings: SandboxSettings) -> list[str]:
    """`Sandbox.let_in`, for code that cannot await."""
    with Sandbox(settings) as sandbox:
        return in_own_loop(sandbox.let_in())


def _text(output: bytes) -> str:
    return _STYLES.sub("", output.decode(errors="replace"))
