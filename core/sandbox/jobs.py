"""What a back end is asked to do, and what it answers. Another kind of sandbox implements `Backend`."""

import mmap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol

from pydantic import BaseModel, ConfigDict

MB = 2**20
FILE_COST = 1024  # what an empty file takes of the kernel's memory
HOME = Path("/home/sandbox")
REPORT = Path("/run/sandbox/report")  # a pipe for test runners' reports. Each file `report.*` follows, at the end


def disk_cost(size: int) -> int:
    """What a file takes of a disk in memory: whole pages, and its entry."""
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE + FILE_COST


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    seconds: float = 120
    memory_mb: int = 2048
    disk_mb: int = 1024  # beyond the copy itself
    processes: int = 512  # threads count too
    output_mb: int = 4


@dataclass(frozen=True)
class View:
    """All of the host that a command sees. The paths are absolute, and cross no link."""

    shown: Sequence[Path] = ()  # read-only
    hidden: Sequence[Path] = ()  # folders inside those
    links: Mapping[Path, str] = field(default_factory=dict)
    writable: Sequence[Path] = ()  # those of `shown` that take writes, which each job throws away
    files: Mapping[Path, str] = field(default_factory=dict)  # our own texts, read-only, over whatever is there

    def shows(self, path: Path, root: Path) -> bool:
        """Whether the host's own file is at this path, with the copy at `root`."""
        mounts = (step for step in (path, *path.parents) if step in self.shown or step in self.hidden or step == root)
        return next(mounts, None) in self.shown


@dataclass(frozen=True)
class Job:
    command: str  # a shell line
    root: Path  # where the copy appears
    cwd: Path
    archives: Sequence[IO[bytes]]  # the copy: one tar stream in pieces, of which a later entry replaces an earlier
    size: int  # what the copy takes of a disk, as `disk_cost` counts it
    view: View
    environment: Mapping[str, str]
    limits: Limits
    stdout_apart: bool = False
    reports: bool = False  # make `REPORT`, and keep all of the output


@dataclass(frozen=True)
class Ended:
    exit_code: int | None  # None if it was stopped or never began
    output: bytes  # the end of it; with `stdout_apart`, of stderr alone
    stdout: bytes = b""
    problem: str = ""  # why there is no exit code
    report: bytes = b""  # what was written to `REPORT`


class Backend(Protocol):
    async def run(self, job: Job) -> Ended:
        """Every process of the job has ended when this returns or is cancelled, and ends if we are killed."""

    def describe(self) -> str:
        """Its name and version."""

    def cure(self, failure: str) -> str:
        """What to do when not even an empty job runs."""
