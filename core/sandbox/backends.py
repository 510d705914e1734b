"""Which sandbox this machine has, and whether it works."""

import asyncio
import os
import platform
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.sandbox import syscalls
from disputatio.core.sandbox.copies import Copy, ended
from disputatio.core.sandbox.jobs import Backend, Job, Limits
from disputatio.core.sandbox.view import system_view


class NoSandbox(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"--prove needs a sandbox, and nothing is run without one. {cause}")
        self.cause = cause


def find_backend() -> Backend:
    if sys.platform != "linux" or not syscalls.supports(platform.machine()):
        raise NoSandbox("The sandbox is bubblewrap (bwrap), which needs Linux on x86-64 or ARM64.")
    folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]  # "." is the project
    if not (program := shutil.which("bwrap", path=os.pathsep.join(folders))):
        raise NoSandbox(
            "bwrap is not on the PATH. Install bubblewrap: `apt-get install bubblewrap`, `dnf install bubblewrap` "
            "or `conda install -c conda-forge bubblewrap`."
        )
    from disputatio.core.sandbox.bubblewrap import Bubblewrap  # it imports what only Unix has

    return Bubblewrap(program)


async def working_backend() -> Backend:
    """One that has just run an empty job."""
    backend, root = find_backend(), Path("/project")
    with closing(ended(Copy([]))) as nothing:
        result = await backend.run(Job("exit 7", root, root, [nothing.archive], 0, system_view(), {}, Limits()))
    if result.exit_code != 7:
        failure = result.problem or result.output.decode(errors="replace").strip()
        raise NoSandbox(f"{backend.describe()} does not work here: {failure}. {backend.cure(failure)}")
    return backend


def require_backend() -> Backend:
    """For code that cannot await, whether or not its thread has a running loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: asyncio.run(working_backend())).result()


def diagnose() -> tuple[bool, str]:
    """Whether there is a working sandbox; and its name, or else the cause and the cure."""
    try:
        return True, require_backend().describe()
    except NoSandbox as error:
        return False, error.cause
