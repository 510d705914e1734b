"""The embedded server of one model, started by the first seat that needs it and ended when the last has left."""

import asyncio
import json
import secrets
import sys
import tempfile
from contextlib import AsyncExitStack
from typing import IO
from weakref import WeakValueDictionary

from disputatio.core.base.child_process import tethered
from disputatio.core.parties import faults
from disputatio.core.parties.local.presets import is_trial
from disputatio.core.parties.protocol import Fault, OnProgress, PartySpec

# -P: a module in the user's project must not stand in for one of ours.
_COMMAND = (sys.executable, "-P", "-m", "disputatio.core.parties.local.server")


class Runtime:
    def __init__(self, spec: PartySpec, window: int | None) -> None:
        self.key = secrets.token_urlsafe(24)
        self.seats: set[object] = set()
        self._orders = {"model": spec.model, "trial": is_trial(spec), "window": window, "key": self.key}
        self._changing = asyncio.Lock()
        self._held = AsyncExitStack()
        self._process: asyncio.subprocess.Process | None = None
        self._url = ""

    async def url(self, on_progress: OnProgress) -> str:
        """Starts the server, or starts it again if it died."""
        async with self._changing:
            if self._process is None or self._process.returncode is not None:
                await self._held.aclose()
                async with AsyncExitStack() as held:
                    log = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - `held` closes it
                    process = await held.enter_async_context(tethered(_COMMAND, stderr=log))
                    self._url = await self._started(process, log, on_progress)
                    self._process, self._held = process, held.pop_all()
            return self._url

    async def _started(self, process: asyncio.subprocess.Process, log: IO[bytes], on_progress: OnProgress) -> str:
        assert process.stdin is not None and process.stdout is not None
        process.stdin.write(json.dumps(self._orders).encode() + b"\n")  # on a command line, others could read the key
        async for line in process.stdout:
            match json.loads(line):
                case {"progress": [what, done, total]}:
                    on_progress(what, done, total)
                case {"fault": [kind, message]}:
                    raise Fault(kind, faults.scrubbed(message))
                case {"url": str(url)}:
                    return url
        code = await process.wait()
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines()
        cause = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "out of memory?")
        raise Fault("failed", faults.scrubbed(f"the embedded runtime could not start (exit {code}): {cause}"))

    async def leave(self, seat: object) -> None:
        self.seats.discard(seat)
        if not self.seats:
            self._process = None
            await self._held.aclose()


_running: WeakValueDictionary[object, Runtime] = WeakValueDictionary()


def join(spec: PartySpec, window: int | None, seat: object) -> Runtime:
    runtime = _running.setdefault((asyncio.get_running_loop(), spec.model, window), Runtime(spec, window))
    runtime.seats.add(seat)
    return runtime
