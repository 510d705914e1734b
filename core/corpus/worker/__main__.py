"""One job a process: a request in JSON on standard input, then lines of progress and one answer on standard output."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from disputatio.core.errors import InputError


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    job = request.pop("job")
    try:
        _send(result=_load(request) if job == "load" else _look(job, request))
    except InputError as error:
        _send(error=str(error))
    except MemoryError:
        _send(error="It ran out of memory. Aggregate in SQL, or work on fewer rows at once.")


def _load(request: dict[str, Any]) -> object:
    from disputatio.core.corpus.worker.load import load

    return load(**request, report=lambda *progress: _send(progress=progress))


def _look(job: str, request: dict[str, Any]) -> object:
    from disputatio.core.corpus.worker.examples import examples_found
    from disputatio.core.corpus.worker.sealed import Snapshot, run_sql

    memory = request["memory"]
    _limit(memory)
    snapshot = Snapshot(request["database"], memory)
    if job == "examples":
        return examples_found(snapshot, request["examples"])
    if job == "sql":
        return run_sql(snapshot, request["code"])
    from disputatio.core.corpus.worker.script import run_script

    return run_script(snapshot, request["code"], request["seconds"], memory)


def _limit(memory: int) -> None:
    """Limits that the system enforces, behind the softer ones of the two interpreters."""
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, 0), (resource.RLIMIT_CORE, 0)):
            with suppress(ValueError, OSError):  # it is lower already
                resource.setrlimit(kind, (most, most))


def _die_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""
    while os.read(0, 1):
        pass
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
