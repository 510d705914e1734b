"""Work handed to a process of its own, which can be killed at any moment and never outlives this one."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from disputatio.core.errors import InputError

_PASSED_ON = ("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "TMPDIR")  # and so no key
_MAX_MESSAGE = 2**28


async def run_job(job: str, on_progress: Callable[..., None] | None = None, **request: object) -> Any:
    """The job's result, or an InputError with the reason why there is none. Cancelling this kills the worker."""
    return await in_worker(job, request, on_progress)


async def in_worker(job: str, request: dict[str, object], on_progress: Callable[..., None] | None) -> Any:
    # -P keeps the current folder, which may be anyone's project, off the import path.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-X", "utf8", "-m", "disputatio.core.corpus.worker"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env={name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {"OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
        limit=_MAX_MESSAGE,
    )
    assert process.stdin and process.stdout and process.stderr
    try:
        process.stdin.write(json.dumps({"job": job, **request}).encode() + b"\n")
        async for line in process.stdout:
            if not line.endswith(b"\n"):
                break
            message = json.loads(line)
            if "result" in message:
                return message["result"]
            if "error" in message:
                raise InputError(message["error"])
            if on_progress:
                on_progress(*message["progress"])
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.stdin.close()
        _, errors = await process.communicate()
    last_words = errors.decode(errors="replace").strip().rpartition("\n")[2][:300]
    raise InputError(f"The worker process ended without an answer: {last_words or 'it may have run out of memory'}.")
