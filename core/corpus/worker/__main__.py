"""One job a process: a request in JSON on standard input, then lines of progress and one answer on standard output."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import import_module
from typing import Any

from disputatio.core.errors import InputError


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    job = request.pop("job")
    try:
        if job != "load":
            import_module("disputatio.core.corpus.worker.resampling")  # under the limits no bytecode can be written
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
    from disputatio.core.corpus.worker.examples import examples_found
    from disputatio.core.corpus.worker.resampling import Measured, appraise
    from disputatio.core.corpus.worker.sealed import Snapshot, rows_only, run_sql, run_table, without_terminator

    started, code = time.monotonic(), request.get("code", "")
    snapshot = Snapshot(request["database"], request["memory"])
    with closing(snapshot.connection), ExitStack() as stack:
        if job == "examples":
            return examples_found(snapshot, request["examples"])
        if job == "table":
            return run_table(snapshot, code, request["most"])
        run, words = partial(run_sql, snapshot, code), frozenset[str]()
        if job == "python":
            from disputatio.core.corpus.worker.script import interpreter, run_script, strings_in

            pool, words = stack.enter_context(interpreter()), strings_in(code)
            run = partial(run_script, pool, snapshot, code, request["seconds"], request["memory"])
        if request.get("rows_only"):
            return rows_only(snapshot, job, code, run)
        found = run()
        if "value" not in found or not request.get("sampling"):
            return found
        report(found)  # so that the number is not lost if the rest takes too long
        query = without_terminator(code) if job == "sql" else None
        return found | appraise(snapshot, request, Measured(found["value"], run, query, words), started)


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
