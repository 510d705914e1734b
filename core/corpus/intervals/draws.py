"""Seeded samples of a table, as SQL. Each draw is a hash of its own number, so the same rows give the same samples."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import duckdb

from disputatio.core.corpus.dialect import NUMERIC, literal, name
from disputatio.core.corpus.intervals.estimate import LARGE_BLOCKS, Blocks
from disputatio.core.corpus.intervals.keys import DATED, LINE_ORDER, normal, salted, time_key

SAMPLE = "__sample"  # the column that says which sample a row is in
PLACE = "__place"  # the row's place in the table

MOST_NUMBERED = 100_000  # beyond so many rows, blocks of nearly equal size will do
_MOST_COPIED = 20_000  # rows
_MANY_CLUSTERS = 1_000  # in a large table, from which they are dealt by a hash, to spare a join
_MOST_LISTED = 200  # a count above this is spread over the blocks by the normal law, not case by case
_STRETCHES = 100
_NUMBERS = itertools.count()


class Source(NamedTuple):
    """A table's own rows, whatever its name may stand for meanwhile."""

    connection: duckdb.DuckDBPyConnection
    stored: str  # its full name
    columns: Mapping[str, str]  # with their types
    rows: int


class Draws:
    """Samples of rows, or of the clusters that `column` names.

    Each method gives a query for the table's columns, SAMPLE and PLACE.
    """

    def __init__(self, source: Source, column: str = "") -> None:
        self._connection, stored, columns, self.rows = source
        has_own = "rowid" in map(str.casefold, columns)  # which hides DuckDB's
        self._table = f"(SELECT *, {'row_number() OVER ()' if has_own else 'rowid'} AS {PLACE} FROM {stored})"
        self._column = f"t.{name(column)}" if column else f"t.{PLACE}"
        self.unit = "cluster" if column else "row"
        self.units = self._number_units()

    def resamples(self, numbers: range) -> str:
        return f"""
            SELECT t.* EXCLUDE (__unit), {SAMPLE} FROM ({self.numbered}) t JOIN (
                SELECT {SAMPLE}, (hash({SAMPLE} * {self.units} + draw + 1) % {self.units}::UBIGINT)::BIGINT AS __unit
                FROM range({numbers.start}, {numbers.stop}) samples({SAMPLE}), range({self.units}) draws(draw)
            ) USING (__unit)"""

    def of_blocks(self, blocks: int, samples: Sequence[Blocks]) -> str:
        block = f"(__unit::UBIGINT % {blocks}::UBIGINT)"
        if len(samples) == 1 and len(set(own := samples[0])) == len(own):  # a filter costs far less than a join
            kept = (
                f"{block} = {own[0]}"
                if len(own) == 1
                else f"({sum(1 << one for one in own)}::UBIGINT >> {block}) & 1 = 1"
            )
            return f"SELECT t.* EXCLUDE (__unit), 0 AS {SAMPLE} FROM ({self.numbered}) t WHERE {kept}"
        return f"""
            SELECT t.* EXCLUDE (__unit), {SAMPLE} FROM ({self.numbered}) t
            JOIN ({_members(samples)}) ON __block = {block}::BIGINT"""

    def without(self, blocks: int, left_out: range) -> str:
        """One sample for each of these blocks, with all the others."""
        other = f"__unit::UBIGINT % {blocks}::UBIGINT <> "
        if len(left_out) == 1:
            return f"SELECT t.* EXCLUDE (__unit), 0 AS {SAMPLE} FROM ({self.numbered}) t WHERE {other} {left_out[0]}"
        return f"""
            SELECT t.* EXCLUDE (__unit), {SAMPLE} FROM ({self.numbered}) t, range({blocks}) samples({SAMPLE})
            WHERE {other} {SAMPLE}::UBIGINT"""

    def _number_units(self) -> int:
        """Sets `numbered`, a query for the rows with the number of their unit."""
        distinct = f"SELECT count(*) FROM (SELECT DISTINCT {self._column} FROM {self._table} t)"
        units = self.rows if self.unit == "row" else int(self._one(distinct))
        if self.rows > MOST_NUMBERED and units >= _MANY_CLUSTERS:
            self.numbered = f"SELECT t.*, {salted(self._column)} AS __unit FROM {self._table} t"
        else:
            self._number(self._column, f"dense_rank() OVER (ORDER BY {salted('__key')}, __key) - 1")
        return units

    def _number(self, key: str, unit: str) -> None:
        """`unit` is a window over `__key`. A small table is copied with it, which makes every later query quicker."""
        made = f"temp.main.__units_{next(_NUMBERS)}"
        if self.rows <= _MOST_COPIED:
            rows = f"SELECT * EXCLUDE (__key), {unit} AS __unit FROM (SELECT t.*, {key} AS __key FROM {self._table} t)"
            self.numbered = f"FROM {made}"
        else:
            rows = f"SELECT *, {unit} AS __unit FROM (SELECT DISTINCT {key} AS __key FROM {self._table} t)"
            self.numbered = f"SELECT t.*, __unit FROM {self._table} t JOIN {made} ON {key} IS NOT DISTINCT FROM __key"
        self._connection.execute(f"CREATE TEMP TABLE {made} AS {rows}")

    def _one(self, query: str) -> Any:
        return self._connection.execute(query).fetchall()[0][0]


class Stretches(Draws):
    """Its units are stretches of time of equal length, in their order."""

    def __init__(self, source: Source, columns: Sequence[str]) -> None:
        types = {column.casefold(): kind for column, kind in source.columns.items()}
        self._times = {column: types[column.casefold()] for column in columns}
        self._before: list[str] = []  # in a large table: for each stretch, whether a row comes before it
        super().__init__(source)
        self.unit = "time"

    def _number_units(self) -> int:
        key, [kind, *finer] = time_key(self._times), self._times.values()
        if self.rows > MOST_NUMBERED and tuple(self._times) == LINE_ORDER:
            return self._cut(PLACE)
        if self.rows > MOST_NUMBERED and not finer and (NUMERIC.fullmatch(kind) or DATED.fullmatch(kind)):
            return self._cut(key)
        times = int(self._one(f"SELECT count(DISTINCT {key}) FROM {self._table}")) or 1
        stretches = times // math.ceil(times / (_STRETCHES if self.rows <= MOST_NUMBERED else LARGE_BLOCKS))
        self._number(key, f"least((dense_rank() OVER (ORDER BY __key) - 1) * {stretches} // {times}, {stretches - 1})")
        return stretches

    def _cut(self, key: str) -> int:
        """To rank the times of a large table would take too long. They are compared with the quantiles of a sample."""
        shares = [number / LARGE_BLOCKS for number in range(LARGE_BLOCKS)]
        sample = f"FROM {self._table} WHERE hash({PLACE}) % {self.rows // MOST_NUMBERED + 1} = 0"
        starts = dict.fromkeys(self._one(f"SELECT quantile_disc({key}, {shares})::VARCHAR[] {sample}") or ())
        self._before = before = ["false", *(f"{key} < {literal(start)}" for start in list(starts)[1:])]

        def stretch(low: int, high: int) -> str:
            middle = (low + high + 1) // 2
            return (
                str(low)
                if low == high
                else f"if({before[middle]}, {stretch(low, middle - 1)}, {stretch(middle, high)})"
            )

        self.numbered = f"SELECT *, {stretch(0, len(before) - 1)} AS __unit FROM {self._table}"
        return len(before)

    def without(self, blocks: int, left_out: range) -> str:
        if not self._before or len(left_out) > 1:
            return super().without(blocks, left_out)
        start, end = [*self._before, "true"][left_out[0] : left_out[0] + 2]
        return f"SELECT *, 0 AS {SAMPLE} FROM {self._table} WHERE {start} OR NOT {end} OR ({self._before[-1]}) ISNULL"


class CountDraws(Draws):
    """Every row stays, once, and only its count changes."""

    _dealt = 0  # into how many blocks

    def resamples(self, numbers: range) -> str:
        count = _poisson(self._column, f"({PLACE} * 1000 + {SAMPLE})")
        return f"{self._counting(count)} CROSS JOIN range({numbers.start}, {numbers.stop}) samples({SAMPLE})"

    def of_blocks(self, blocks: int, samples: Sequence[Blocks]) -> str:
        self._deal(blocks)
        return f"""{self._counting("coalesce(__cases, 0)")} CROSS JOIN range({len(samples)}) samples({SAMPLE})
            LEFT JOIN (
                SELECT __row, {SAMPLE} AS __of, sum(__cases) AS __cases
                FROM __cells JOIN ({_members(samples)}) USING (__block) GROUP BY ALL
            ) ON __row = {PLACE} AND __of = {SAMPLE}"""

    def without(self, blocks: int, left_out: range) -> str:
        return self.of_blocks(blocks, [tuple(set(range(blocks)) - {block}) for block in left_out])

    def _number_units(self) -> int:
        self.unit = "counted case"
        return int(self._one(f"SELECT coalesce(sum({self._column}), 0)::HUGEINT FROM {self._table} t"))

    def _counting(self, count: str) -> str:
        new = f"CASE WHEN {self._column} IS NOT NULL THEN cast_to_type({count}, {self._column} + 0::BIGINT) END"
        column = self._column.removeprefix("t.")
        return f"SELECT t.* REPLACE ({new} AS {column}), {SAMPLE} FROM {self._table} t"

    def _deal(self, blocks: int) -> None:
        if self._dealt == blocks:
            return
        count, rows = self._column, f"{self._table} t"
        spread = _poisson(f"({count} / {blocks})", f"(-1 - {PLACE} * 1000 - __block)")
        self._connection.execute(f"""
            CREATE OR REPLACE TEMP TABLE __cells AS
            SELECT __row, turn % {blocks} AS __block, count(*) AS __cases FROM (
                SELECT __row, row_number() OVER (ORDER BY hash(__row * {_MOST_LISTED} + one)) AS turn FROM (
                    SELECT {PLACE} AS __row, unnest(range({count}::BIGINT)) AS one FROM {rows}
                    WHERE {count} <= {_MOST_LISTED}))
            GROUP BY ALL
            UNION ALL
            SELECT {PLACE}, __block, {spread}::BIGINT
            FROM {rows}, range({blocks}) blocks(__block) WHERE {count} > {_MOST_LISTED}""")
        self._dealt = blocks


def _members(samples: Sequence[Blocks]) -> str:
    """Lists go as text, since thousands of literals take longer to parse than the query takes to run."""
    numbers = [number for number, sample in enumerate(samples) for _ in sample]
    blocks = [block for sample in samples for block in sample]
    return f"SELECT unnest('{numbers}'::BIGINT[]) AS {SAMPLE}, unnest('{blocks}'::BIGINT[]) AS __block"


def _poisson(mean: str, draw: str) -> str:
    """By the Cornish-Fisher expansion of a normal draw, which has the right mean and variance within a tenth from 1."""
    score = normal(draw)
    drawn = f"greatest(round({mean} + sqrt({mean}) * {score} + (pow({score}, 2) - 1) / 6), 0)"
    return f"(CASE WHEN {mean} > 0 THEN {drawn} ELSE 0 END)"
