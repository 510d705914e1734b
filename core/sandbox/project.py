"""The door to the sandbox: run a command on a fresh copy of the project."""

import asyncio
import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from pydantic import BaseModel, ConfigDict

from disputatio.core.base.plain import one_line
from disputatio.core.errors import InputError
from disputatio.core.sandbox.backends import working_backend
from disputatio.core.sandbox.copies import Copy, File, ended, files_in_git, files_on_disk, parents
from disputatio.core.sandbox.jobs import HOME, Backend, Ended, Job, View
from disputatio.core.sandbox.settings import SandboxSettings
from disputatio.core.sandbox.variants import Refused, Variant, differences
from disputatio.core.sandbox.view import DEPENDENCY_FOLDERS, project_view
from disputatio.core.workspace.change_set import INDEX, WORKING
from disputatio.core.workspace.files import Workspace
from disputatio.core.workspace.git import Repository, fields
from disputatio.core.workspace.names import relative
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.withholding import withheld

AT_ONCE = 4
LONGEST_COMMAND = 20_000
OUTPUT_KEPT = 8_000  # characters

_NOT_STARTED = {126: "a program could not be executed (exit 126)", 127: "a program was not found (exit 127)"}
_NO_SUCH_MODULE = re.compile(r"\S*python[\d.]*: (No module named \S+)\s*")  # all that `python -m` then prints
_MISSING = re.compile(r"No module named|Cannot find module|No such file|not found", re.IGNORECASE)
_STYLES = re.compile(r"\x1b\[[\d;]*[mK]")
_SUBJECT = Variant()


class Execution(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    exit_code: int | None = None
    output: str = ""  # the end of it, with secrets masked
    problem: str = ""  # why it says nothing about the code: it was refused, did not start or passed a bound

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.problem


class Sandbox:
    """Each version is read once, when first needed, so all executions see the same bytes."""

    def __init__(self, settings: SandboxSettings) -> None:
        self._settings = settings
        self._backend: Backend | None = None
        self._versions: dict[bool, tuple[Copy, View]] = {}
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

    def missed_in(self, output: str) -> list[str]:
        """The ignored files and folders that this output seems to miss, such as a generated `_version.py`."""
        settings = self._settings
        if settings.named is not None:
            return []
        ignored = fields(Repository(settings.root).git("ls-files", "-z", "-oi", "--exclude-standard", "--directory"))
        complaints = " ".join(line for line in output.splitlines() if _MISSING.search(line))
        names = set(re.findall(r"[\w.-]++(?!/)", complaints))
        modules = {f"{name.rpartition('.')[2]}{suffix}" for name in names for suffix in (".py", ".js")}
        paths = [settings.root / path for path in ignored if PurePosixPath(path).name in names | modules]
        return [
            relative(path, settings.cwd)
            for path in paths
            if path not in settings.reads and path.name not in DEPENDENCY_FOLDERS
        ]

    async def fault(self, command: str, variant: Variant) -> str:
        """The rule that this would break, if any."""
        try:
            await self._differences(command, variant)
        except Refused as error:
            return str(error)
        return ""

    async def run(
        self, command: str, variant: Variant = _SUBJECT, on_start: Callable[[], None] = lambda: None
    ) -> Execution:
        return _execution(await self._run(command, variant, on_start, stdout_apart=False))

    async def measure(self, command: str) -> tuple[float | None, Execution]:
        """The number on the last line of its standard output."""
        result = await self._run(command, _SUBJECT, lambda: None, stdout_apart=True)
        execution = _execution(result)
        if execution.problem:
            return None, execution
        last = _text(result.stdout).strip().rpartition("\n")[2].strip()
        try:
            if math.isfinite(number := float(last)):
                return number, execution
        except ValueError:
            pass
        problem = f'its last line is not a number: "{one_line(last, 80)}"' if last else "it printed no number"
        return None, execution.model_copy(update={"problem": problem})

    async def _run(self, command: str, variant: Variant, on_start: Callable[[], None], *, stdout_apart: bool) -> Ended:
        settings, backend = self._settings, await self.require()
        try:
            files = await self._differences(command, variant)
        except Refused as error:
            return Ended(None, b"", problem=str(error))
        copy, view = await self._version(base=variant.base)
        passed_on = {name: os.environ[name] for name in settings.variables if name in os.environ}
        environment = {"PATH": settings.search_path, "LANG": os.environ.get("LANG", "C.UTF-8"), **passed_on}
        environment["HOME"] = str(HOME)
        async with self._slots:
            on_start()
            with closing(ended(Copy(files))) as laid:
                archives, size = (copy.archive, laid.archive), copy.size + laid.size
                where = settings.root, settings.cwd
                return await backend.run(
                    Job(command, *where, archives, size, view, environment, settings.limits, stdout_apart)
                )

    async def _differences(self, command: str, variant: Variant) -> list[File]:
        if not command.strip() or "\0" in command or len(command) > LONGEST_COMMAND:
            raise Refused(f"the command must be a shell line of 1 to {LONGEST_COMMAND:,} characters, with no NUL")
        if variant.base and not self._settings.base:
            raise Refused("there is no base: the subject is not a change")
        return differences(variant, *await self._version(base=variant.base), self._settings)

    async def _version(self, *, base: bool) -> tuple[Copy, View]:
        async with self._reading:
            if base not in self._versions:
                self._versions[base] = await asyncio.to_thread(self._read, base)
            return self._versions[base]

    def _read(self, base: bool) -> tuple[Copy, View]:
        try:
            copy = Copy(self._files(base))
        except OSError as error:
            raise InputError(f"Cannot make the sandbox's copy of the project: {error}.") from None
        self._cleanup.callback(copy.close)
        return copy, project_view(self._settings, copy, lambda path: path in self._tracked)

    def _files(self, base: bool) -> Iterator[File]:
        settings = self._settings
        if settings.named is None:
            subject = settings.head or (INDEX if settings.staged else WORKING)
            return files_in_git(settings.root, settings.base if base and settings.base else subject)
        paths = [
            relative(settings.cwd / path, settings.root) for path in Workspace(settings.named, settings.cwd).files()
        ]
        left_out = {"..", *DEPENDENCY_FOLDERS}
        secret = withheld(settings.root / path for path in paths)
        kept = [
            path
            for path in paths
            if left_out.isdisjoint(PurePosixPath(path).parts) and settings.root / path not in secret
        ]
        return files_on_disk(settings.root, kept)

    @cached_property
    def _tracked(self) -> set[str]:
        """With their folders. What is checked out need not be the subject, and is no more to be trusted."""
        if self._settings.named is not None:
            return set()
        paths = fields(Repository(self._settings.root).git("ls-files", "-z"))
        return {step for path in paths for step in (path, *parents(path))}


def _text(output: bytes) -> str:
    return masked(_STYLES.sub("", output.decode(errors="replace")))


def _execution(result: Ended) -> Execution:
    output = _text(result.output + result.stdout)[-OUTPUT_KEPT:]  # masked first: half a key is not recognised
    problem = result.problem or _NOT_STARTED.get(result.exit_code or 0, "")
    if result.exit_code and (missing := _NO_SUCH_MODULE.fullmatch(output)):
        problem = f"Python could not start it ({missing[1]})"
    return Execution(exit_code=result.exit_code, output=output, problem=problem)
