"""One measure, in any language: its number, and then what else is known of that."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from disputatio.core.corpus.intervals.sampling import AUTO, read_sampling
from disputatio.core.corpus.worker.request import Measured, Request
from disputatio.core.corpus.worker.sealed import Snapshot, rows_only, run_sql

_SHARE_OF_TIME = 0.9  # the rest is for starting the worker and for answering


def take(snapshot: Snapshot, language: str, given: dict[str, Any], report: Callable[..., None]) -> dict[str, Any]:
    request = Request(**given)
    deadline = time.monotonic() + _SHARE_OF_TIME * request.seconds
    run, query, words = partial(run_sql, snapshot, request.code), request.code, frozenset[str]()
    with ExitStack() as stack:
        if language == "python":
            from disputatio.core.corpus.worker.script import interpreter, run_script, strings_in

            pool, query, words = stack.enter_context(interpreter()), "", strings_in(request.code)
            run = partial(run_script, pool, snapshot, request.code, request.seconds, request.memory)
        elif language == "model":
            from disputatio.core.corpus.worker.regression import fit

            run = partial(fit, snapshot, request.code, request.model, _counts(request))
        if request.rows_only:
            return rows_only(snapshot, language, request.code, run)
        found = run()
        query, error = found.pop("query", query), found.pop("fitted_error", None)
        if "value" not in found or not request.sampling:
            return found
        report(found)  # so that the number is not lost if the rest takes too long
        from disputatio.core.corpus.worker.resampling import appraise

        if language == "model":
            snapshot.asked.clear()
            snapshot.admit(query)
            run = partial(run_sql, snapshot, query)
        measured = Measured(found["value"], run, query or None, words, error)
        return found | appraise(snapshot, request, read_sampling(request.sampling), measured, deadline)


def _counts(request: Request) -> dict[str, str]:
    """For each table, the column that says for how many cases a row stands."""
    return {
        table.casefold(): request.structure(table).counts if request.counts == AUTO else request.counts
        for table in request.structures
    }
