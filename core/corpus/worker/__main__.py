"""One job a process: a request in JSON on standard input, then lines of progress and one answer on standard output."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module
from typing import Any

from disputatio.core.errors import InputError


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    job = request.pop("job")
    try:
        if "memory" in request:
            for module in _needed(job, request):  # under the limits no bytecode can be written
                import_module(f"disputatio.core.corpus.worker.{module}")
            _limit(request["memory"])
        _send(result=perform(job, request, lambda *progress: _send(progress=progress)))
    except InputError as error:
        _send(error=str(error))
    except MemoryError:
        _send(error="It ran out of memory. Aggregate in SQL, or work on fewer rows at once.")


def perform(job: str, request: dict[str, Any], report: Callable[..., None]) -> object:
    """Each kind of job imports only what it needs."""
    if job == "load":
        from disputatio.core.corpus.worker.load import load

        return load(**request, report=report)
    if job in ("split", "shared"):
        from disputatio.core.corpus.worker import halves

        return (halves.split if job == "split" else halves.shared)(**request)
    from disputatio.core.corpus.worker.examples import examples_found
    from disputatio.core.corpus.worker.measure import take
    from disputatio.core.corpus.worker.sealed import Snapshot, run_table, sealed

    snapshot = Snapshot(*sealed(request["database"], request["memory"]))
    with closing(snapshot.connection):
        if job == "examples":
            return examples_found(snapshot, request["examples"])
        if job == "table":
            return run_table(snapshot, request["code"], request["most"])
        return take(snapshot, job, request, report)


def _needed(job: str, request: dict[str, Any]) -> list[str]:
    """SciPy and statsmodels are slow to import, so only a job that uses them does."""
    return [
        "measure",
        *(["resampling"] if request.get("sampling") else []),
        *(["regression"] if job == "model" else []),
    ]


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
