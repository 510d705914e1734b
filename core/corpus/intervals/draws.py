"""Seeded samples of a table, as SQL. Each draw is a hash of its own number, so the same rows give the same samples."""

from collections.abc import Sequence

import duckdb

from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.intervals.estimate import Blocks
from disputatio.core.corpus.intervals.sampling import Sampling

SAMPLE = "__sample"  # the column that says which sample a row is in
PLACE = "__place"  # the row's place in the table

MOST_NUMBERED = 100_000  # beyond so many units, blocks of nearly equal size will do
_MOST_LISTED = 200  # a count above this is spread over the blocks by the normal law, not case by case


class Draws:
    """Of rows, or of clusters of rows. Each method gives a query for the table's columns, SAMPLE and PLACE."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, table: str, sampling: Sampling) -> None:
        self._connection = connection
        stored = f"{name(self._one('SELECT current_database()'))}.main.{name(table)}"
        has_own = "rowid" in map(str.casefold, connection.sql(f"FROM {stored}").columns)  # which hides DuckDB's
        self._table = f"(SELECT *, {'row_number() OVER ()' if has_own else 'rowid'} AS {PLACE} FROM {stored})"
        self._column = f"t.{name(sampling.column)}" if sampling.column else f"t.{PLACE}"
        self.rows = int(self._one(f"SELECT count(*) FROM {self._table}"))
        self.units = self._number_units(clustered=bool(sampling.column))

    def resamples(self, numbers: range) -> str:
        return f"""
            SELECT t.* EXCLUDE (__unit), {SAMPLE} FROM ({self._with_units}) t JOIN (
                SELECT {SAMPLE}, (hash({SAMPLE} * {self.units} + draw + 1) % {self.units}::UBIGINT)::BIGINT AS __unit
                FROM range({numbers.start}, {numbers.stop}) samples({SAMPLE}), range({self.units}) draws(draw)
            ) USING (__unit)"""

    def of_blocks(self, blocks: int, samples: Sequence[Blocks]) -> str:
        if len(samples) == 1 and len(set(samples[0])) == len(samples[0]):  # a filter costs far less than a join
            kept = f"({sum(1 << block for block in samples[0])}::UBIGINT >> (__unit::UBIGINT % {blocks}::UBIGINT)) & 1"
            return f"SELECT t.* EXCLUDE (__unit), 0 AS {SAMPLE} FROM ({self._with_units}) t WHERE {kept} = 1"
        return f"""
            SELECT t.* EXCLUDE (__unit), {SAMPLE} FROM ({self._with_units}) t
            JOIN ({_members(samples)}) ON __block = (__unit::UBIGINT % {blocks}::UBIGINT)::BIGINT"""

    def _number_units(self, *, clustered: bool) -> int:
        keys = f"SELECT {'DISTINCT' if clustered else ''} {self._column} AS __key FROM {self._table} t"
        units = int(self._one(f"SELECT count(*) FROM ({keys})")) if clustered else self.rows
        if units > MOST_NUMBERED:
            self._with_units = f"SELECT t.*, {_salted(self._column)} AS __unit FROM {self._table} t"
            return units
        order = f"row_number() OVER (ORDER BY {_salted('__key')}, __key) - 1"
        self._connection.execute(f"CREATE OR REPLACE TEMP TABLE __units AS SELECT *, {order} AS __unit FROM ({keys})")
        self._with_units = (
            f"SELECT t.*, __unit FROM {self._table} t JOIN __units ON {self._column} IS NOT DISTINCT FROM __key"
        )
        return units

    def _one(self, query: str) -> str:
        return str(self._connection.execute(query).fetchall()[0][0])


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

    def _number_units(self, *, clustered: bool) -> int:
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


def _salted(key: str) -> str:
    """A column may itself have been made from a hash of the row's number, and the blocks must not follow it."""
    return f"hash(xor(hash({key}), 7046029254386353131::UBIGINT))"


def _members(samples: Sequence[Blocks]) -> str:
    """Lists go as text, since thousands of literals take longer to parse than the query takes to run."""
    numbers = [number for number, sample in enumerate(samples) for _ in sample]
    blocks = [block for sample in samples for block in sample]
    return f"SELECT unnest('{numbers}'::BIGINT[]) AS {SAMPLE}, unnest('{blocks}'::BIGINT[]) AS __block"


def _poisson(mean: str, draw: str) -> str:
    """By the Cornish-Fisher expansion of a normal draw, which has the right mean and variance within a tenth from 1."""
    first, second = (f"((hash({draw} * 2 + {half}) >> 11) + 0.5::DOUBLE) / pow(2, 53)" for half in (1, 2))
    normal = f"(sqrt(-2 * ln({first})) * cos(2 * pi() * {second}))"
    drawn = f"greatest(round({mean} + sqrt({mean}) * {normal} + (pow({normal}, 2) - 1) / 6), 0)"
    return f"(CASE WHEN {mean} > 0 THEN {drawn} ELSE 0 END)"
