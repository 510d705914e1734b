"""Two columns that each drift slowly seem related whether they are or not, and no resample shows that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy

from disputatio.core.corpus.dialect import NUMERIC, name
from disputatio.core.corpus.intervals.draws import Source, Stretches
from disputatio.core.corpus.intervals.estimate import Unsound, effective_count
from disputatio.core.corpus.intervals.trees import Usage

_MANY_VALUES = 10
_DRIFTING = 10  # the effective count below which a column drifts


@dataclass(frozen=True)
class Series:
    source: Source
    time: Sequence[str]
    labels: Collection[str]  # its columns of units or counts


@dataclass(frozen=True)
class _Course:
    """A column's variance, and its mean in each stretch of time."""

    variance: float
    means: list[float]

    @property
    def drifts(self) -> bool:
        """The rows within a stretch add to its effective count as far as they differ from the stretch's mean."""
        if len(self.means) < 3:
            return False
        return bool(self.variance * max(effective_count(self.means), 1) < _DRIFTING * numpy.var(self.means))

    @property
    def without_trend(self) -> "_Course":
        places = numpy.arange(len(self.means))
        line = numpy.polyval(numpy.polyfit(places, self.means, 1), places)
        rest = numpy.array(self.means) - line
        return _Course(float(max(self.variance - line.var(), rest.var())), rest.tolist())


def require_one_steady(tables: Sequence[Series], names: Collection[str], usage: Usage) -> None:
    """Of the columns with these names, in a table and in those that are joined to it."""
    used = [(table, _numbers(table, names)) for table in tables]
    over_time = any(part.casefold() in usage.related for table in tables for part in table.time)
    if sum(len(columns) for _, columns in used) < 2 and not (over_time or usage.self_related):
        return
    summed_up = usage.related & usage.averaged  # before they are related, as into daily means
    courses = [found for table, columns in used if columns for found in _courses(table, columns, summed_up)]
    drifting = [(column, course) for column, course in courses if course.drifts]
    if len(drifting) > 1 or any(column.casefold() in usage.self_related for column, _ in drifting):
        which = " and ".join(dict.fromkeys(column for column, _ in drifting[:2]))
        raise Unsound(f"it relates series that drift slowly ({which}), as chance would. Relate their changes instead")
    # Time always drifts. Beside it, a column does only if it strays from its own straight line.
    for column, course in drifting if over_time else ():
        if column.casefold() in usage.related and course.without_trend.drifts:
            raise Unsound(f"{column} drifts slowly, so it would seem to have a trend by chance. Measure its changes")


def _numbers(table: Series, names: Collection[str]) -> list[str]:
    wanted = set(names) - {column.casefold() for column in (*table.time, *table.labels)}
    return [one for one, kind in table.source.columns.items() if one.casefold() in wanted and NUMERIC.fullmatch(kind)]


def _courses(table: Series, columns: Sequence[str], summed_up: Collection[str]) -> list[tuple[str, _Course]]:
    """Of those that have many values."""
    rows, found = Stretches(table.source, table.time).numbered, []
    for column in columns:
        cell = name(column)
        (values, variance, _), *stretches = table.source.connection.execute(f"""
            SELECT approx_count_distinct({cell}), var_pop({cell}::DOUBLE), avg({cell})::DOUBLE
            FROM ({rows}) WHERE {cell} NOTNULL GROUP BY ROLLUP (__unit) ORDER BY __unit NULLS FIRST""").fetchall()
        if values > _MANY_VALUES:
            means = [mean for *_, mean in stretches]
            found.append(
                (column, _Course(float(numpy.var(means)) if column.casefold() in summed_up else variance, means))
            )
    return found
