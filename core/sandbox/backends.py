"""Which sandbox this machine has, and whether it works."""

import os
import platform
import shutil
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from disputatio.core.base.event_loop import in_own_loop
from disputatio.core.errors import InputError
from disputatio.core.sandbox import syscalls
from disputatio.core.sandbox.copies import Copy, ended
from disputatio.core.sandbox.jobs import Backend, Job, Limits, View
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


async def _failure(backend: Backend, view: View, root: Path = Path("/project")) -> str:
    """Why an empty job does not run with this view, if it does not."""
    with closing(ended(Copy([]))) as nothing:
        result = await backend.run(Job("exit 7", root, root, [nothing.archive], 0, view, {}, Limits()))
    if result.exit_code == 7:
        return ""
    return result.problem or result.output.decode(errors="replace").strip() or f"exit {result.exit_code}"


async def working_backend() -> Backend:
    """A back end that has just run an empty job."""
    backend = find_backend()
    if failure := await _failure(backend, system_view()):
        raise NoSandbox(f"{backend.describe()} does not work here: {failure}. {backend.cure(failure)}")
    return backend


async def lack_of_overlays(backend: Backend, view: View, root: Path = Path("/project")) -> str:
    """What the user loses, and why, if the view's folders cannot take writes here."""
    if not view.writable or not (failure := await _failure(backend, view, root)):
        return ""
    cause = "That takes bubblewrap 0.11 or later; conda-forge has one" if "Unknown option" in failure else failure
    return (
        f"With {backend.describe()}, dependency folders are read-only here, and a compiled project builds from "
        f"nothing for each command. {cause[0].upper()}{cause[1:]}."
    )


def diagnose() -> tuple[bool, str]:
    """Whether the sandbox works here; and its name with what it lacks, or else the cause and the cure."""
    try:
        backend = in_own_loop(working_backend())
    except NoSandbox as error:
        return False, error.cause
    with tempfile.TemporaryDirectory() as name:
        system, folder = system_view(), Path(name).resolve()
        lack = in_own_loop(lack_of_overlays(backend, replace(system, shown=[*system.shown, folder], writable=[folder])))
    return True, lack or backend.describe()
