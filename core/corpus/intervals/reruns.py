"""A measure run again, unchanged, with a sample standing in for its table."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb

from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.intervals.draws import MOST_NUMBERED, PLACE, SAMPLE, CountDraws, Draws
from disputatio.core.corpus.intervals.estimate import Blocks, Values

_MOST_ONE_BY_ONE = 200  # resamples
_MOST_AT_ONCE = 10_000_000  # rows of all samples together
_TRIAL_RUNS = 5


class OutOfTime(Exception):
    pass


@dataclass
class Rerunnable:
    """A measure over one of its tables. `again` runs it on whatever the table's name now stands for."""

    connection: duckdb.DuckDBPyConnection
    table: str
    stored: str  # the full name of the table's own rows
    value: float
    again: Callable[[], float | None]
    query: str | None  # its text, while it is SQL that may be run on many samples at once
    hardly_varies: bool
    checked: bool = False  # that it gives the same in that way
    replaced: bool = False  # the table's name stands for a sample
    deadline: float = math.inf

    @contextmanager
    def until(self, deadline: float) -> Iterator[None]:
        """OutOfTime if the work inside would pass it. Afterwards the table's name stands for the table again."""
        self.deadline = deadline
        timer = threading.Timer(deadline - time.monotonic(), self.connection.interrupt)
        timer.start()
        try:
            yield
        except duckdb.InterruptException:
            raise OutOfTime from None
        finally:
            timer.cancel()
            timer.join()
            self.stand_in(None)

    def stand_in(self, rows: str | None) -> None:
        if rows or self.replaced:
            view = rows or f"FROM {self.stored}"
            self.connection.execute(f"CREATE OR REPLACE TEMP VIEW {name(self.table)} AS {view}")
            self.replaced = bool(rows)


class Reruns:
    """The samples of one kind of draws, as `estimate` asks for them."""

    def __init__(self, measure: Rerunnable, draws: Draws) -> None:
        self._measure = measure
        self._draws = draws
        # A script may count on the order of the file. A large table keeps it unasked, since it is only filtered.
        self._order = f"ORDER BY {PLACE}" if not measure.query and draws.rows <= MOST_NUMBERED else ""
        self.value, self.hardly_varies = measure.value, measure.hardly_varies
        self.rows, self.units, self.unit = draws.rows, draws.units, draws.unit

    def on_resamples(self, count: int) -> Values:
        def one(number: int) -> str:
            return self._draws.resamples(range(number, number + 1))

        together = self._at_once(lambda: self._draws.resamples(range(count)), count, count, one)
        return together or self._one_by_one(min(count, _MOST_ONE_BY_ONE), one)

    def on_blocks(self, blocks: int, samples: Sequence[Blocks]) -> Values:
        def one(number: int) -> str:
            return self._draws.of_blocks(blocks, [samples[number]])

        copies = len(samples) if isinstance(self._draws, CountDraws) else sum(map(len, samples)) / blocks
        together = self._at_once(lambda: self._draws.of_blocks(blocks, samples), len(samples), copies, one)
        return together or self._one_by_one(len(samples), one)

    def without_each(self, blocks: int) -> Values:
        def one(number: int) -> str:
            return self._draws.without(blocks, range(number, number + 1))

        together = self._at_once(lambda: self._draws.without(blocks, range(blocks)), blocks, blocks, one)
        return together or self._one_by_one(blocks, one)

    def _at_once(self, rows: Callable[[], str], count: int, copies: float, one: Callable[[int], str]) -> Values | None:
        """As a correlated subquery, which DuckDB turns into one pass over all samples: up to 100 times as fast.

        Not every query can be treated so. It is trusted only once it has given what a plain run gives.
        """
        measure = self._measure
        if not measure.query or count == 1 or (copies > 1 and copies * self.rows > _MOST_AT_ONCE):
            return None
        own = f"SELECT * EXCLUDE ({SAMPLE}, {PLACE}) FROM ({rows()}) WHERE {SAMPLE} = __number"
        number = f"SELECT __value::DOUBLE FROM (\n{measure.query}\n) q(__value)"
        each = f"WITH {name(measure.table)} AS NOT MATERIALIZED ({own}) {number}"
        try:
            numbers = f"range({count}) numbers(__number) ORDER BY __number"
            found = measure.connection.execute(f"SELECT ({each}) FROM {numbers}").fetchall()
        except duckdb.InterruptException:
            raise
        except duckdb.Error:
            measure.query = None
            return None
        values: Values = [value if value is not None and math.isfinite(value) else None for (value,) in found]
        if not measure.checked:
            first = next((number for number, value in enumerate(values) if value is not None), 0)
            [plain] = self._one_by_one(1, lambda _: one(first))
            if plain != values[first] and not math.isclose(plain or math.nan, values[first] or math.nan):
                measure.query = None
                return None
            measure.checked = plain is not None
        return values

    def _one_by_one(self, count: int, rows: Callable[[int], str]) -> Values:
        values: Values = []
        start = time.monotonic()
        for number in range(count):
            self._measure.stand_in(f"SELECT * EXCLUDE ({SAMPLE}, {PLACE}) FROM ({rows(number)}) {self._order}")
            values.append(self._measure.again())
            now = time.monotonic()
            left = (now - start) / len(values) * (count - len(values)) if len(values) >= _TRIAL_RUNS else 0
            if now + left >= self._measure.deadline:
                raise OutOfTime
        return values
