"""What is known of a number beside its value: the missing values behind it, and its interval or why it has none."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import duckdb

from disputatio.core.corpus.account import TEXT_TABLES, Structure
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.intervals import rewriting
from disputatio.core.corpus.intervals.draws import Source
from disputatio.core.corpus.intervals.drift import Series
from disputatio.core.corpus.intervals.estimate import Unsound
from disputatio.core.corpus.intervals.reruns import OutOfTime, Rerunnable
from disputatio.core.corpus.intervals.rewriting import Changes, Writer
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS, OUT_OF_TIME, ROWS, Sampling
from disputatio.core.corpus.intervals.spread import Interval, Rare, added
from disputatio.core.corpus.intervals.trees import Usage, aggregates_rows
from disputatio.core.corpus.worker.dependence import OfAHalf, Sampled, TableSampler
from disputatio.core.corpus.worker.request import Measured, Request
from disputatio.core.corpus.worker.sealed import Snapshot, without_terminator
from disputatio.core.corpus.worker.sql import count

ALPHA = 0.05

_HARDLY_ANY = 5  # events
_RARE_SHARE = 0.05


def appraise(
    snapshot: Snapshot, request: Request, asked: Sampling, measured: Measured, deadline: float
) -> dict[str, Any]:
    appraisal = _Appraisal(snapshot, request, asked, measured)
    found = {"sampling": ROWS if asked.kind == AUTO else str(asked), **appraisal.missing()}
    if asked.kind == CENSUS or appraisal.is_of_sources():
        return found | {"sampling": CENSUS}
    if request.exact:
        return found
    try:
        appraisal.interval(found, deadline)
    except Unsound as unsound:
        return found | {"no_interval": str(unsound), "group": unsound.group, "total": isinstance(unsound, OfAHalf)}
    except OutOfTime:
        return found | {"no_interval": OUT_OF_TIME}
    except (duckdb.Error, OverflowError) as error:
        return found | {"no_interval": f"it could not be run on resamples ({str(error).splitlines()[0][:200]})"}
    return found


class _Appraisal:
    def __init__(self, snapshot: Snapshot, request: Request, asked: Sampling, measured: Measured) -> None:
        self._snapshot = snapshot
        self._connection = snapshot.connection
        self._writer = Writer(snapshot.connection)
        self._request = request
        self._asked = asked
        self._measured = measured
        self._trees = dict(snapshot.asked)
        self._changes: dict[str, Changes] = {}
        self._survey()
        self._first_tables = list(self._rows)

    def _survey(self) -> None:
        """Which tables and columns its queries use."""
        self._usage = usage = Usage(self._snapshot.aggregates)
        for tree in self._trees.values():
            usage.add(tree)
        read = usage.tables | ({"files"} if self._snapshot.opened_a_file else set())
        if "files" in read and self._request.structure("lines").sampled:
            read = read - {"files"} | {"lines"}
        tables = [table for table in (*self._snapshot.tables, *self._changes) if table.casefold() in read]
        self._rows = {table: count(self._connection, table) for table in tables}
        relations = {table: self._connection.sql(f"FROM {self._stored(table)}") for table in tables}
        self._columns = {t: dict(zip(one.columns, map(str, one.types), strict=True)) for t, one in relations.items()}
        self._names = usage.columns | self._measured.words

    def _stored(self, table: str) -> str:
        if table in self._changes:
            return self._changes[table].stored
        return f"{self._snapshot.catalog}.main.{name(table)}"

    def missing(self) -> dict[str, Any]:
        used = [(t, column) for t in self._rows for column in self._columns[t] if column.casefold() in self._names]
        missing, of = {}, {}
        for table, column in used:
            query = f"SELECT count(*) - count({name(column)}) FROM {name(table)}"
            if absent := self._connection.execute(query).fetchall()[0][0]:
                key = f"{table}.{column}" if sum(other == column for _, other in used) > 1 else column
                missing[key], of[key] = absent, self._rows[table]
        return {"missing": missing, "missing_of": of}

    def is_of_sources(self) -> bool:
        """Whether it reads only text that is no log. Source files are all that there is, unless the user says not."""
        if any(table not in TEXT_TABLES for table in self._rows):
            return False
        if "files" in self._usage.tables or self._snapshot.opened_a_file:
            self._read_files_from_lines()
        if self._asked.kind != AUTO and all(self._has(table, *self._asked.columns) for table in self._rows):
            return False
        if not (logs := self._request.structure("lines").sampled):
            return True
        without_logs = f"FROM {self._stored('lines')} WHERE path NOT IN ({', '.join(map(literal, logs))})"
        if not self._connection.execute(f"{without_logs} LIMIT 1").fetchall():
            return False
        measure = self._rerunnable("lines", ())
        measure.stand_in(without_logs)
        same = measure.again() == measure.value
        measure.stand_in(None)
        return same

    def _read_files_from_lines(self) -> None:
        """So that a sample of a log's lines is seen by a measure that reads the whole file."""
        if self._request.structure("lines").sampled:
            text = "string_agg(text || chr(10), '' ORDER BY line)"
            self._connection.execute(f"CREATE TEMP VIEW files AS SELECT path, {text} AS text FROM lines GROUP BY path")

    def interval(self, found: dict[str, Any], deadline: float) -> None:
        """Adds to `found` as it goes, so that what was learnt before an Unsound is kept."""
        if self._asked.kind == AUTO or self._asked.series:
            self._take_changes()
        tables = self._to_resample()
        found["resampled"] = self._first_tables if self._changes else tables
        samplers = [self._sampler(table, deadline) for table in tables]
        found |= {"rows": sum(sampler.size for sampler in samplers), "sampling": str(samplers[0].sampling)}
        rare = self._rare(samplers[0].sampling.counts)
        try:
            results = [
                sampler.sample(self._rerunnable(table, rare)) for table, sampler in zip(tables, samplers, strict=True)
            ]
        finally:
            found["sampling"] = str(next((s.sampling for s in samplers if s.sampling.columns), Sampling()))
        value = self._measured.value
        found["interval"] = _interval(value, results, rare, ALPHA)
        found["strict_interval"] = _interval(value, results, rare, ALPHA / self._request.tests)
        found["influence"] = {
            f"{self._identity(table)} by {draws} in {len(influence)}": _unit_vector(influence)
            for table, result in zip(tables, results, strict=True)
            for draws, influence in result.influence.items()
            if influence
        }

    def _identity(self, table: str) -> str:
        """The same for two measures only if they sample the same rows."""
        changes = self._changes.get(table)
        return hashlib.sha256(changes.query.encode()).hexdigest()[:8] if changes else table

    def _take_changes(self) -> None:
        made: list[Changes] = []
        for query, tree in self._trees.items():
            if rewritten := rewriting.without_lags(self._writer, tree, made):
                self._snapshot.instead[query], self._trees[query] = rewritten, self._writer.tree(rewritten)
        if made:
            self._changes = {changes.table: changes for changes in made}
            self._survey()
            again = self._measured.again()
            if again is None or not math.isclose(again, self._measured.value, rel_tol=1e-6, abs_tol=1e-12):
                raise Unsound("its lags have no fixed order. Order them by a time that differs from row to row")

    def _rare(self, counts: str) -> list[Rare]:
        if self._measured.fitted_error is not None:
            return []
        instead, found = self._snapshot.instead, []
        for query, tree in self._trees.items():

            def change(other: str, query: str = query) -> float | None:
                self._snapshot.instead = instead | {query: other}
                value = self._measured.again()
                self._snapshot.instead = instead
                return None if value is None else value - self._measured.value

            found += rewriting.rare_counts(self._writer, tree, counts, change)
        in_sql = (aggregates_rows(tree, self._snapshot.aggregates) for tree in self._trees.values())
        if not (self._measured.query or any(in_sql)):
            self._require_no_rare_flag()
        return found

    def _require_no_rare_flag(self) -> None:
        """What a script counts cannot be seen, and a group with no event would seem to have no error."""
        for table, columns in self._columns.items():
            for column in (name(column) for column in columns if column.casefold() in self._names):
                counted = (
                    f"SELECT count(*) AS times FROM {name(table)} WHERE {column} NOTNULL GROUP BY {column} LIMIT 3"
                )
                times = [row[0] for row in self._connection.execute(counted).fetchall()]
                if len(times) == 2 and min(times) < _RARE_SHARE * sum(times):
                    raise Unsound(f"one value of {column} is rare, and such a rate gets an interval only in SQL")

    def _has(self, table: str, *columns: str) -> bool:
        return {column.casefold() for column in columns} <= {column.casefold() for column in self._columns[table]}

    def _to_resample(self) -> list[str]:
        """Of tables that are joined only one is a sample, and the others describe its rows."""
        ranked = sorted(
            self._rows,
            key=lambda table: (
                table not in self._changes,
                not self._has(table, *self._asked.columns),
                -self._rows[table],
            ),
        )
        linked = {table.casefold(): {table.casefold()} for table in ranked}
        for joined in self._usage.joined:
            merged = {table for one in joined for table in linked.get(one, ())}
            linked |= dict.fromkeys(merged, merged)
        chosen: list[str] = []
        for table in ranked:
            if not any(other.casefold() in linked[table.casefold()] for other in chosen):
                chosen.append(table)
        return chosen

    def _sampler(self, table: str, deadline: float) -> TableSampler:
        asked, structure, shown = self._asked, self._request.structure(table), {}
        if changes := self._changes.get(table):
            asked, structure = Sampling(AUTO), Structure(times=((rewriting.TIME,),))
            structure = structure.model_copy(update={"units": (rewriting.UNIT,) if changes.within else ()})
            shown = {rewriting.TIME: ",".join(changes.order) or "order", rewriting.UNIT: ",".join(changes.within)}
        elif lacking := [column for column in asked.columns if not self._has(table, column)]:
            if table not in TEXT_TABLES:
                raise Unsound(f"its table {table} has no column {lacking[0]}")
            asked = Sampling(AUTO)
        distortions = [one for one in self._usage.distortions if table.casefold() in one.tables]
        others = {other: self._request.structure(other) for other in self._rows if other != table}
        joined = [
            Series(self._source(other), found.times[0], (*found.units, found.counts))
            for other, found in others.items()
            if found.times and any({table.casefold(), other.casefold()} <= one for one in self._usage.joined)
        ]
        return TableSampler(
            source=self._source(table),
            asked=asked,
            structure=structure,
            names=self._names,
            usage=self._usage,
            joined=joined,
            distortions=distortions,
            measured=self._measured,
            half=self._request.half,
            deadline=deadline,
            shown=shown,
        )

    def _source(self, table: str) -> Source:
        return Source(self._connection, self._stored(table), self._columns[table], self._rows[table])

    def _rerunnable(self, table: str, rare: Sequence[Rare]) -> Rerunnable:
        measured = self._measured
        query = measured.query and (self._snapshot.instead.get(measured.query) or without_terminator(measured.query))
        hardly_varies = any(min(one.events, one.cases - one.events) < _HARDLY_ANY for one in rare)
        return Rerunnable(
            self._connection, table, self._stored(table), measured.value, measured.again, query, hardly_varies
        )


def _interval(value: float, results: Sequence[Sampled], rare: Sequence[Rare], alpha: float) -> Interval:
    """It is never narrower than that of independent rows, where the measure has one."""
    whole = added([result.spread for result in results])
    plain = added([result.plain or result.spread for result in results])
    rare = [one for one in rare if one.variance <= 4 * plain.error**2]  # a count that others cancel is no event
    effect = max((whole.error / plain.error) ** 2, 1) if plain.error else 1
    lows, highs = zip(whole.interval(value, alpha, rare, effect), plain.interval(value, alpha, rare), strict=True)
    if min(lows) == max(highs):
        raise Unsound("it is the same on every resample, which says nothing of how far it could be off")
    return min(lows), max(highs)


def _unit_vector(influence: Sequence[float]) -> list[float]:
    """The product of two is the correlation of their measures."""
    mean = math.fsum(influence) / len(influence)
    length = math.hypot(*(one - mean for one in influence))
    return [round((one - mean) / length, 3) if length else 0 for one in influence]
