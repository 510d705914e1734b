"""What is known of a number beside its value: the missing values behind it, and its interval or why it has none."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import duckdb

from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.intervals import estimate
from disputatio.core.corpus.intervals.estimate import Interval, Unsound
from disputatio.core.corpus.intervals.reruns import OutOfTime, Reruns
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS, OUT_OF_TIME, Sampling, read_sampling
from disputatio.core.corpus.intervals.trees import Usage
from disputatio.core.corpus.worker.sealed import Snapshot
from disputatio.core.corpus.worker.sql import columns_of, count
from disputatio.core.errors import InputError

RESAMPLES = 400
SMALL_ROWS = 20_000
SMALL_ROWS_FOR_A_SCRIPT = 1_000  # it is run once for each sample, where a query is run on all of them at once

_SHARE_OF_TIME = 0.9  # the rest is for starting the worker and for answering
_FEW_RESAMPLES = 40
_PART_UNITS = 20  # the fewest in a part that is measured alone


@dataclass(frozen=True)
class Measured:
    value: float
    run: Callable[[], dict[str, Any]]
    query: str | None  # if it is SQL
    words: frozenset[str] = frozenset()  # a script's strings, in lower case, some of which may name columns

    def again(self) -> float | None:
        try:
            return self.run().get("value")
        except InputError:
            return None


def appraise(snapshot: Snapshot, request: dict[str, Any], measured: Measured, started: float) -> dict[str, Any]:
    appraisal = _Appraisal(snapshot, measured)
    sampling = appraisal.sampling(read_sampling(request["sampling"]), request["text"])
    found = {"sampling": str(sampling), **appraisal.missing()}
    if request["exact"] or sampling.kind == CENSUS:
        return found
    return found | appraisal.interval(sampling, started + _SHARE_OF_TIME * request["seconds"])


class _Appraisal:
    def __init__(self, snapshot: Snapshot, measured: Measured) -> None:
        self._connection = snapshot.connection
        self._measured = measured
        self._usage = usage = Usage(snapshot.aggregates)
        for tree in snapshot.trees:
            usage.add(tree)
        read = usage.tables | ({"files"} if snapshot.opened_a_file else set())
        tables = [table for table in snapshot.tables if table.casefold() in read]
        self._rows = {table: count(self._connection, table) for table in tables}
        self._columns = {table: list(columns_of(self._connection, table)) for table in tables}
        self._names = usage.columns | measured.words

    def missing(self) -> dict[str, Any]:
        used = [(t, column) for t in self._rows for column in self._columns[t] if column.casefold() in self._names]
        missing, of = {}, {}
        for table, column in used:
            query = f"SELECT count(*) - count({name(column)}) FROM {name(table)}"
            if absent := self._connection.execute(query).fetchall()[0][0]:
                key = f"{table}.{column}" if sum(other == column for _, other in used) > 1 else column
                missing[key], of[key] = absent, self._rows[table]
        return {"missing": missing, "missing_of": of}

    def sampling(self, asked: Sampling, text: Collection[str]) -> Sampling:
        """Text has none of the columns that a sampling can name, and stays a census."""
        only_text = all(table in text and not self._has(table, asked.column) for table in self._rows)
        if only_text and asked.kind != "rows":
            return Sampling(CENSUS)
        return Sampling("rows") if asked.kind == AUTO else asked

    def interval(self, sampling: Sampling, deadline: float) -> dict[str, Any]:
        tables = self._to_resample(sampling)
        found: dict[str, Any] = {"resampled": tables, "rows": sum(self._size(table, sampling) for table in tables)}
        try:
            intervals = [self._of_table(table, sampling, deadline) for table in tables]
        except Unsound as unsound:
            return found | {"no_interval": str(unsound), "group": unsound.group}
        except OutOfTime:
            return found | {"no_interval": OUT_OF_TIME}
        except (duckdb.Error, OverflowError) as error:
            return found | {"no_interval": f"it could not be run on resamples ({str(error).splitlines()[0][:200]})"}
        return found | {"interval": estimate.combined(self._measured.value, intervals)}

    def _size(self, table: str, sampling: Sampling) -> int:
        if sampling.kind == "counts" and self._has(table, sampling.column):
            with suppress(duckdb.Error):
                total = f"SELECT coalesce(sum({name(sampling.column)}), 0) FROM {name(table)}"
                return int(self._connection.execute(total).fetchall()[0][0])
        return self._rows[table]

    def _has(self, table: str, column: str) -> bool:
        return column.casefold() in map(str.casefold, self._columns[table])

    def _to_resample(self, sampling: Sampling) -> list[str]:
        """Of tables that are joined only one is a sample, and the others describe its rows."""
        ranked = sorted(self._rows, key=lambda table: (not self._has(table, sampling.column), -self._rows[table]))
        linked = {table.casefold(): {table.casefold()} for table in ranked}
        for joined in self._usage.joined:
            merged = {table for one in joined for table in linked.get(one, ())}
            linked |= dict.fromkeys(merged, merged)
        chosen: list[str] = []
        for table in ranked:
            if not any(other.casefold() in linked[table.casefold()] for other in chosen):
                chosen.append(table)
        return chosen

    def _of_table(self, table: str, sampling: Sampling, deadline: float) -> Interval:
        self._require_resamplable(table, sampling)
        measured = self._measured
        reruns = Reruns(self._connection, table, sampling, measured.again, measured.query)
        small = reruns.rows <= (SMALL_ROWS if measured.query else SMALL_ROWS_FOR_A_SCRIPT)
        # A cluster that is drawn twice would be taken for one by a measure that groups by its label.
        may_repeat = sampling.kind != "cluster" or sampling.column.casefold() not in self._names
        if sampling.kind == "counts" and not small:
            with reruns.until(deadline):
                return estimate.by_few_resamples(measured.value, reruns, _FEW_RESAMPLES)
        if small and may_repeat:
            with suppress(OutOfTime), reruns.until(_halfway_to(deadline)):
                return estimate.by_resampling(measured.value, reruns, RESAMPLES)
            small = False
        if not small and reruns.units >= _PART_UNITS * estimate.LARGE_BLOCKS:
            with suppress(OutOfTime, Unsound), reruns.until(_halfway_to(deadline)):
                return estimate.by_parts(measured.value, reruns)
        with reruns.until(deadline):
            return estimate.by_leaving_out(measured.value, reruns, small=small, may_repeat=may_repeat)

    def _require_resamplable(self, table: str, sampling: Sampling) -> None:
        column = sampling.column.casefold()
        if column and not self._has(table, column):
            raise Unsound(f"its table {table} has no column {sampling.column}")
        if sampling.kind == "counts":
            if column not in self._names:
                raise Unsound(f"it does not use the counts in {sampling.column}")
            return
        for distortion in self._usage.distortions:
            if table.casefold() in distortion.tables and column not in distortion.keys:
                raise Unsound(f"repeated rows would distort it, since it has {distortion.what}")


def _halfway_to(deadline: float) -> float:
    """Leaves time for a cheaper way."""
    return (time.monotonic() + deadline) / 2
