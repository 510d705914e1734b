"""What a sandbox uses in all, measured from outside. The kernel's limits hold for one process or one disk each."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from disputatio.core.sandbox.jobs import FILE_COST, MB, Job

_KB = 1024
_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.MULTILINE)
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)
_OWN_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)


class Usage:
    """Make it before the command starts. It holds the disks open, so they can be measured after the command's end."""

    def __init__(self, first_process: int, disks: Sequence[Path], job: Job, cleanup: ExitStack) -> None:
        def opened(path: Path) -> int:
            descriptor = os.open(f"/proc/{first_process}/root{path}", os.O_RDONLY | os.O_DIRECTORY)
            cleanup.callback(os.close, descriptor)
            return descriptor

        self._limits = job.limits
        self._processes = opened(Path("/proc"))
        self._disks = [opened(disk) for disk in disks]
        self._copy = job.size

    def excess(self) -> str:
        """The bound that has been passed, if any."""
        limits = self._limits
        if self._stored() - self._copy >= limits.disk_mb * MB:
            return f"it wrote more than {limits.disk_mb:,} MB of files"
        names = filter(str.isdigit, os.listdir(self._processes))  # noqa: PTH208 - it is a descriptor
        statuses = {name: self._read(f"{name}/status") for name in names}
        if sum(_total(_THREADS, status) for status in statuses.values()) > limits.processes:
            return f"it ran more than {limits.processes:,} processes and threads"
        resident = sum(_total(_RESIDENT, status) for status in statuses.values())
        most = limits.memory_mb * MB // _KB
        # The quick figure counts a page once for each process that shares it. The slow one is taken twice, since a
        # process that ends meanwhile leaves its share to others, and it is then counted again.
        if resident > most and all(sum(map(self._own_share, statuses)) > most for _ in range(2)):
            return f"it used more than {limits.memory_mb:,} MB of memory"
        return ""

    def _own_share(self, process: str) -> int:
        """All that it has, if it hides its shares; nothing, if it has ended."""
        share = _total(_OWN_SHARE, self._read(f"{process}/smaps_rollup"))
        return share or _total(_RESIDENT, self._read(f"{process}/status"))

    def _stored(self) -> int:
        disks = [os.fstatvfs(disk) for disk in self._disks]
        return sum((d.f_blocks - d.f_bfree) * d.f_frsize + (d.f_files - d.f_ffree) * FILE_COST for d in disks)

    def _read(self, path: str) -> bytes:
        with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY, dir_fd=self._processes), "rb", 0) as file:
            return file.read()
        return b""  # the process has just ended


def _total(pattern: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, pattern.findall(text)))
