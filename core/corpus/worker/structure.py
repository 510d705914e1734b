"""Which columns of a table could be a time, a unit that recurs, or a count. A measure shows whether they matter."""

import math
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from disputatio.core.corpus.account import Column, Structure
from disputatio.core.corpus.dialect import NUMERIC, name, words
from disputatio.core.corpus.intervals.keys import DATED, LINE_ORDER
from disputatio.core.corpus.intervals.sampling import FEWEST
from disputatio.core.corpus.worker.sql import Connection

_MOST_TIMES, _MOST_UNITS = 3, 8
_MOST_CATEGORIES = 1_000
_FIRST_LINES = 1_000

_UNIT = re.compile(
    r"(.*_)?(id|uuid|guid|uid|key)|(user|subject|patient|participant|person|customer|client|account|visitor|session"
    r"|device|respondent|student|household|player|animal|school|clinic|store|site|cluster|batch|email)"
    r"(_?(id|no|nr|number|name|code))?"
)
_MEASUREMENT = re.compile(
    r"(.*_)?(age|length|width|height|depth|weight|mass|size|bytes|price|amount|cost|revenue|score|rating|count|total"
    r"|duration|latency|temp|temperature|quantity|qty|percent|pct|mm|cm|km|g|kg|ms|seconds|minutes|hours|days|years)"
    r"(_.*)?"
)
_COUNTS = re.compile(r"n|(.*_)?(freq|frequency|counts?|cnt)|cases|tally")
_CALENDAR = ("year|yr", "quarter|qtr", "month|mon", "week|wk", "day|doy|day_of_month|day_of_year", "hour", "minute")
_CLOCK = re.compile(r"t|ts|time|timestamp|date|datetime|epoch|period|step|tick|wave|.*_(at|date|timestamp)")
_PART = r"\D{0,8}\d{1,4}|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"  # as in Q1, week 9 and March
_PERIOD = r"(19|20)\d\d[-/ QWM]{1,2}\d\d?"  # as in 2024-03, 2024 Q1 and 2024-W09
_DATES = ((1800, 2200), (19000101, 22000000), (5e8, math.inf))  # years, dates without their marks, times since 1970
_OF_A_PERSON = {"birth", "born", "dob", "birthday", "birthdate"}
_MAYBE_A_LOG = re.compile(r"|\.(txt|out|err|trace)")


def is_named_like_a_unit(column: str) -> bool:
    return bool(_UNIT.fullmatch(_plain(column)))


def structure_of(connection: Connection, table: str, rows: int, profile: Sequence[Column]) -> Structure:
    times = _times(connection, table, rows, profile)
    counts = next((column.name for column in profile if _counts(connection, table, rows, column, profile)), "")
    taken = {counts, *(column for time in times for column in time)}
    others = [column for column in profile if column.name not in taken and not DATED.fullmatch(column.type)]
    others.sort(key=lambda column: (not is_named_like_a_unit(column.name), -column.distinct))
    units = [column.name for column in others if _is_unit(connection, table, rows, column)]
    return Structure(times=times[:_MOST_TIMES], units=tuple(units[:_MOST_UNITS]), counts=counts)


def structure_of_lines(connection: Connection) -> Structure:
    """The lines of a log are a sample. Where its name does not tell, most lines hold a number or come again."""
    found = connection.execute(f"""
        SELECT path, count(*) >= {FEWEST} AND (avg(regexp_matches(text, '[0-9]')::INT) > 0.8
            OR count(DISTINCT regexp_replace(text, '[0-9]+', '', 'g')) < count(*) / 2)
        FROM lines WHERE line <= {_FIRST_LINES} AND trim(text) <> '' GROUP BY path ORDER BY path""").fetchall()
    logs = []
    for path, regular in found:
        file = PurePath(re.sub(r"([.-][0-9]+)*(\.gz)?$", "", path.lower()) or path)
        if file.suffix == ".log" or (regular and _MAYBE_A_LOG.fullmatch(file.suffix)):
            logs.append(path)
    units = ("path",) if len(logs) >= FEWEST else ()
    return Structure(times=(LINE_ORDER,), units=units, sampled=tuple(logs)) if logs else Structure()


def _plain(column: str) -> str:
    return "_".join(words(column))


def _times(connection: Connection, table: str, rows: int, profile: Sequence[Column]) -> tuple[tuple[str, ...], ...]:
    """The likeliest first. The order of the file says nothing, since a table may be sorted by anything."""

    def is_written(column: Column, pattern: str) -> bool:
        first = f"SELECT {name(column.name)} AS cell FROM {name(table)} WHERE cell NOTNULL LIMIT 100"
        query = f"SELECT bool_and(regexp_full_match(cell, '{pattern}', 'i')) FROM ({first})"
        return column.type == "VARCHAR" and bool(connection.execute(query).fetchall()[0][0])

    def is_part(column: Column, part: str) -> bool:
        named = re.fullmatch(
            f"((fiscal|calendar|iso)_)?({part})(_(no|nr|num|number|index|idx|id))?", _plain(column.name)
        )
        return bool(named) and (_is_whole(column) or is_written(column, _PART))

    def values(time: list[Column]) -> int:
        if len(time) < 2:
            return sum(one.distinct for one in time)
        query = f"SELECT count(*) FROM (SELECT DISTINCT {', '.join(name(one.name) for one in time)} FROM {name(table)})"
        return int(connection.execute(query).fetchall()[0][0])

    usable = [one for one in profile if one.missing < rows / 2 and not _OF_A_PERSON.intersection(words(one.name))]
    parts = [[one for one in usable if is_part(one, part)][:1] for part in _CALENDAR]
    within_a_day = [*(one for one in usable if one.type == "TIME"), *parts[-2]][:1]
    dated = sorted((one for one in usable if DATED.fullmatch(one.type)), key=lambda one: len(words(one.name)) > 1)
    found = [[one, *within_a_day] if one.type == "DATE" else [one] for one in dated]
    found.append([one for part in parts for one in part])
    many = [one for one in usable if one.distinct >= FEWEST]
    found += [[one] for one in many if is_written(one, _PERIOD) or _is_clock(connection, table, one)]
    return tuple(dict.fromkeys(tuple(one.name for one in time) for time in found if values(time) >= FEWEST))


def _is_clock(connection: Connection, table: str, column: Column) -> bool:
    """A number under a name such as `time` may be a duration. A clock gives dates, or counts in even steps."""
    if not (_CLOCK.fullmatch(_plain(column.name)) and NUMERIC.fullmatch(column.type) and column.low and column.high):
        return False
    low, high = float(column.low), float(column.high)
    if any(first <= low <= high <= last for first, last in _DATES):
        return True
    step = (high - low) / (column.distinct - 1)
    even = (step < 1.5 or step.is_integer()) if _is_whole(column) else math.isclose(step, float(f"{step:.2g}"))
    return even and not _recurrence(connection, table, column).thins_out


def _is_whole(column: Column) -> bool:
    """Numbers that were written with a mark between thousands are of type DOUBLE, so the type does not tell."""
    values = [column.low or "", column.high or "", *dict(column.commonest)]
    return bool(NUMERIC.fullmatch(column.type)) and all(re.fullmatch(r"-?\d+(\.0)?", value) for value in values)


def _is_unit(connection: Connection, table: str, rows: int, column: Column) -> bool:
    """Whether it has enough values that come again, and is no measurement."""
    is_label = column.type in ("VARCHAR", "UUID") or (_is_whole(column) and is_named_like_a_unit(column.name))
    if not is_label and (not _is_whole(column) or _MEASUREMENT.fullmatch(_plain(column.name))):
        return False
    if column.distinct < FEWEST or (not column.approximate and rows - column.missing - column.distinct < FEWEST):
        return False
    found = _recurrence(connection, table, column)
    return found.values >= FEWEST and (found.share >= 0.05 if is_label else found.share >= 0.5 and not found.thins_out)


class _Recurrence(NamedTuple):
    values: int  # that come more than once
    share: float  # of the rows, that hold those
    thins_out: bool  # its values grow rare towards the ends of their range, as a measurement's do and a label's do not


def _recurrence(connection: Connection, table: str, column: Column) -> _Recurrence:
    cell = name(column.name)
    value = f"{cell}::DOUBLE" if NUMERIC.fullmatch(column.type) else "0"
    # Of very many values a share will do, each with all its rows.
    kept = f"{cell} NOTNULL AND hash({cell}) % {column.distinct // 100_000 + 1} = 0"
    [(recurring, share, slope, values)] = connection.execute(f"""
        WITH __counted AS (SELECT {value} AS __value, count(*) AS times FROM {name(table)} WHERE {kept} GROUP BY {cell})
        SELECT count_if(times > 1), sum(times) FILTER (times > 1) / sum(times),
            corr(ln(times / room), distance), count(*)
        FROM (
            SELECT times, abs(__value - sum(__value * times) OVER () / sum(times) OVER ()) AS distance,
                nullif(least(lead(__value) OVER up - __value, __value - lag(__value) OVER up), 0) AS room
            FROM __counted WINDOW up AS (ORDER BY __value))""").fetchall()
    by_three_errors = slope is not None and slope < 0 and slope**2 * (values - 2) > 9 * (1 - slope**2)
    return _Recurrence(recurring or 0, share or 0, by_three_errors)


def _counts(connection: Connection, table: str, rows: int, column: Column, profile: Sequence[Column]) -> bool:
    """Whole numbers under a name such as Freq, one for each combination of the categories beside them."""
    others = [other for other in profile if other is not column]
    if not (_COUNTS.fullmatch(_plain(column.name)) and _is_whole(column) and others):
        return False
    if float(column.low or 0) < 0 or float(column.high or 0) <= 1:
        return False
    if any(
        one.type in ("DOUBLE", "FLOAT") or one.distinct > _MOST_CATEGORIES or one.distinct == rows > 20
        for one in others
    ):
        return False
    combinations = f"SELECT DISTINCT {', '.join(name(other.name) for other in others)} FROM {name(table)}"
    return bool(connection.execute(f"SELECT count(*) = {rows} FROM ({combinations})").fetchall()[0][0])
