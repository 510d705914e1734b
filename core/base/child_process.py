"""Child processes that cannot outlive us, however we end."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Sequence
from typing import Any

# Leads a process group and waits on a pipe that only we hold. The pipe closes when we die, even by kill -9.
_WATCHER = ("/bin/sh", "-c", "read _; kill -s KILL 0")
_LONGEST_LINE = 2**26


@contextlib.asynccontextmanager
async def tethered(command: Sequence[str], **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run `command`, by default with pipes for stdin and stdout. Leaving the block ends it, and all that it started."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(_WATCHER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as watcher:
        process = await asyncio.create_subprocess_exec(
            *command, process_group=watcher.pid, limit=_LONGEST_LINE, **options
        )
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(watcher.pid, signal.SIGKILL)
            with contextlib.suppress(TimeoutError):  # a descendant that left the group may hold the pipe
                await asyncio.wait_for(process.communicate(), 2)
