"""A measure run again, unchanged, with a sample standing in for its table."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import duckdb

from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.intervals.draws import MOST_NUMBERED, PLACE, SAMPLE, CountDraws, Draws
from disputatio.core.corpus.intervals.estimate import Blocks, Values
from disputatio.core.corpus.intervals.sampling import Sampling

_MOST_ONE_BY_ONE = 200  # resamples
_MOST_AT_ONCE = 10_000_000  # rows of all samples together
_TRIAL_RUNS = 5


class OutOfTime(Exception):
    pass


class Reruns:
    """`again` runs the measure on whatever the table's name now stands for. `query` is its text, if it is SQL."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        table: str,
        sampling: Sampling,
        again: Callable[[], float | None],
        query: str | None,
    ) -> None:
        self._connection = connection
        self._table = name(table)
        self._draws = (CountDraws if sampling.kind == "counts" else Draws)(connection, table, sampling)
        self._again = again
        self._query = query
        # A script may count on the order of the file. A large table keeps it unasked, since it is only filtered.
        self._order = "" if query or self._draws.rows > MOST_NUMBERED else f"ORDER BY {PLACE}"
        self._counts = sampling.kind == "counts"
        self._checked = False
        self._deadline = math.inf
        self.rows, self.units, self.unit = self._draws.rows, self._draws.units, sampling.unit

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """OutOfTime if the work inside would pass it. Afterwards the table's name stands for the table again."""
        self._deadline = deadline
        timer = threading.Timer(deadline - time.monotonic(), self._connection.interrupt)
        timer.start()
        try:
            yield
        except duckdb.InterruptException:
            raise OutOfTime from None
        finally:
            timer.cancel()
            timer.join()
            self._restore()

    def on_resamples(self, count: int) -> Values:
        def one(number: int) -> str:
            return self._draws.resamples(range(number, number + 1))

        together = self._at_once(self._draws.resamples(range(count)), count, one) if self._fits(count) else None
        return together or self._one_by_one(min(count, _MOST_ONE_BY_ONE), one)

    def on_blocks(self, blocks: int, samples: Sequence[Blocks]) -> Values:
        def one(number: int) -> str:
            return self._draws.of_blocks(blocks, [samples[number]])

        copies = len(samples) if self._counts else sum(map(len, samples)) / blocks
        many = len(samples) > 1 and self._fits(copies)
        together = self._at_once(self._draws.of_blocks(blocks, samples), len(samples), one) if many else None
        return together or self._one_by_one(len(samples), one)

    def _restore(self) -> None:
        self._connection.execute(f"DROP VIEW IF EXISTS temp.main.{self._table}")

    def _fits(self, copies: float) -> bool:
        return copies <= 1 or copies * self.rows <= _MOST_AT_ONCE

    def _at_once(self, rows: str, count: int, one: Callable[[int], str]) -> Values | None:
        """As a correlated subquery, which DuckDB turns into one pass over all samples: up to 100 times as fast.

        Not every query can be treated so. It is trusted only once it has given what a plain run gives.
        """
        if not self._query:
            return None
        own = f"SELECT * EXCLUDE ({SAMPLE}, {PLACE}) FROM ({rows}) WHERE {SAMPLE} = __number"
        measure = f"SELECT __value::DOUBLE FROM (\n{self._query}\n) q(__value)"
        each = f"WITH {self._table} AS NOT MATERIALIZED ({own}) {measure}"
        self._restore()
        try:
            numbers = f"range({count}) numbers(__number) ORDER BY __number"
            found = self._connection.execute(f"SELECT ({each}) FROM {numbers}").fetchall()
        except duckdb.InterruptException:
            raise
        except duckdb.Error:
            self._query = None
            return None
        values: Values = [value if value is not None and math.isfinite(value) else None for (value,) in found]
        if not self._checked:
            number = next((number for number, value in enumerate(values) if value is not None), 0)
            [plain] = self._one_by_one(1, lambda _: one(number))
            if plain != values[number] and not math.isclose(plain or math.nan, values[number] or math.nan):
                self._query = None
                return None
            self._checked = plain is not None
        return values

    def _one_by_one(self, count: int, rows: Callable[[int], str]) -> Values:
        values: Values = []
        start = time.monotonic()
        for number in range(count):
            view = f"SELECT * EXCLUDE ({SAMPLE}, {PLACE}) FROM ({rows(number)}) {self._order}"
            self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {self._table} AS {view}")
            values.append(self._again())
            now = time.monotonic()
            left = (now - start) / len(values) * (count - len(values)) if len(values) >= _TRIAL_RUNS else 0
            if now + left >= self._deadline:
                raise OutOfTime
        return values
