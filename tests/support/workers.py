"""The worker's jobs without a process for each, which costs more than most jobs do."""

import asyncio
import json
import os
import threading
from pathlib import Path

from disputatio.core.corpus.worker.__main__ import perform
from disputatio.core.corpus.worker.sealed import sealed

_ONE_AT_A_TIME = threading.Lock()  # connections to one file share their settings, which each job locks
_OPEN = {}


def _session_of(database, memory):
    """A session of its own for each job, on a DuckDB that is started once for each snapshot."""
    opened = _OPEN.setdefault(os.getpid(), {})  # a fork must leave its parent's alone
    key = database, memory, Path(database).stat().st_mtime_ns
    if key not in opened:
        opened.clear()
        opened[key] = sealed(database, memory)
    connection, tables = opened[key]
    return connection.cursor(), tables


def work_in_process(monkeypatch):
    """The real jobs, in a thread. Nothing is killed or limited there, so tests of those guards need real workers."""

    async def in_thread(job, request, on_progress):
        loop = asyncio.get_running_loop()

        def report(*progress):
            if on_progress:
                loop.call_soon_threadsafe(on_progress, *progress)

        def work():
            with _ONE_AT_A_TIME:
                return json.loads(json.dumps(perform(job, json.loads(json.dumps(request)), report)))

        return await asyncio.to_thread(work)

    monkeypatch.setattr("disputatio.core.corpus.jobs.in_worker", in_thread)
    monkeypatch.setattr("disputatio.core.corpus.worker.sealed.sealed", _session_of)
    return in_thread
