"""A corpus cut into an open half and a sealed one; and whether a holdout of the user's repeats the corpus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import duckdb

from disputatio.core.corpus.account import Column, Table
from disputatio.core.corpus.dialect import NUMERIC, literal, name
from disputatio.core.corpus.intervals.keys import normal, salted, time_key
from disputatio.core.corpus.intervals.sampling import AUTO, CENSUS, FEWEST, Sampling, read_sampling
from disputatio.core.corpus.worker.profile import describe
from disputatio.core.corpus.worker.sql import Connection, connect
from disputatio.core.corpus.worker.structure import is_named_like_a_unit
from disputatio.core.errors import InputError

_MEMORY = 1_200 * 2**20
_MANY_UNITS = 30
_COMPARED = 30  # columns
_ORIGIN = "source_file"
_SOURCE = "\0"  # in a query of a Cut, this stands for the table


@dataclass
class Cut:
    """For each table that can be cut: the queries for its open half and its sealed one, and by what it is cut."""

    halves: dict[str, tuple[str, str]] = field(default_factory=dict)
    by: dict[str, str] = field(default_factory=dict)

    def half(self, table: str, side: int, source: str) -> str:
        return self.halves[table][side].replace(_SOURCE, source) if table in self.halves else f"FROM {source}"


def split(database: str, halves: list[str], tables: list[dict[str, Any]], sampling: str, salt: int) -> dict[str, Any]:
    """Writes two snapshots. A table that cannot be cut is whole in both. Nothing, if the largest cannot be."""
    known = [Table.model_validate(table) for table in tables]
    described = []
    try:
        with connect(database, _MEMORY, read_only=True) as connection:
            found = cut(connection, known, read_sampling(sampling), salt)
        for side, path in enumerate(halves if found.by else ()):
            with connect(path, _MEMORY, read_only=False) as connection:
                connection.execute("SET disabled_compression_methods = 'fsst,dict_fsst,zstd,alp,alprd'")
                connection.execute(f"ATTACH {literal(database)} AS whole (READ_ONLY)")
                described.append([_written(connection, table, found, side).model_dump() for table in known])
    except duckdb.Error as error:
        raise InputError(f"The corpus could not be cut in two: {error}") from error
    return {"by": found.by, "tables": described}


def _written(connection: Connection, table: Table, found: Cut, side: int) -> Table:
    source = f"whole.main.{name(table.name)}"
    query = found.half(table.name, side, source)
    if table.name == "files" and "lines" in found.halves:
        lines = found.half("lines", side, "whole.main.lines")
        whole = f"FROM ({lines}) WHERE path IN (SELECT path FROM {source} WHERE text NOTNULL)"
        query = (
            f"SELECT path, string_agg(text || chr(10), '' ORDER BY line) AS text {whole} GROUP BY path ORDER BY path"
        )
    connection.execute(f"CREATE TABLE {name(table.name)} AS {query}")
    structure = table.structure
    if found.by.get(table.name) == "file":  # half of the files are a sample of them
        structure = structure.model_copy(update={"sampled": tuple(table.paths), "units": ("path",)})
    return describe(connection, table.name, table.paths, structure)


def cut(connection: Connection, tables: Sequence[Table], asked: Sampling, salt: int) -> Cut:
    """By unit wherever one is plausible, by time for a series, by both for a panel, and otherwise by row."""
    found, keys, larger = Cut(), dict[str, int](), list[Table]()
    for table in sorted((table for table in tables if table.name != "files"), key=lambda table: -table.rows):
        if table.is_text:
            _cut_text(connection, table, salt, found)
        else:
            _cut_table(connection, table, asked, salt, found, keys, larger)
        if not found.by:
            break
        larger.append(table)
    return found


def _cut_table(
    connection: Connection,
    table: Table,
    asked: Sampling,
    salt: int,
    found: Cut,
    keys: dict[str, int],
    larger: list[Table],
) -> None:
    """`keys` has the columns by which larger tables were cut, each with the hash that divides its values."""
    columns = {column.casefold(): column for column in table.columns}
    if asked.kind in (AUTO, CENSUS):
        structure = table.structure
        asked = Sampling(counts=structure.counts, cluster=_unit(connection, table), series=(*structure.times, ())[0])
    unit, counts = (columns.get(column.casefold(), "") for column in (asked.cluster, asked.counts))
    time = [columns[part.casefold()] for part in asked.series if part.casefold() in columns]
    shared = next(((one.name, key) for one in table.profile for key in _as_key(table, one) if key in keys), None)
    if not shared and any(_describes(table, other) for other in larger):
        return
    is_open: dict[str, str] = {}
    if shared or unit or not (time or counts):
        unit, key = shared or (unit, unit.casefold())
        dealt = salted(f"{name(unit)}::VARCHAR" if unit else "rowid", salt)
        if (middle := keys[key] if shared else _middle(connection, table, dealt)) is None:
            return
        is_open[unit or "row"] = f"{dealt} < {middle}"
        keys |= {key: middle} if unit else {}
    if time:
        key = time_key({part: table.columns[part] for part in time})
        half = f"(SELECT count(DISTINCT {key}) // 2 FROM {_SOURCE})"
        middle_time = f"SELECT DISTINCT {key} AS __key FROM {_SOURCE} ORDER BY __key LIMIT 1 OFFSET {half}"
        is_open[f"time ({', '.join(time)})"] = f"coalesce({key} < ({middle_time}), false)"
    size = int(
        connection.execute(f"SELECT sum({name(counts) if counts else 1}) FROM {name(table.name)}").fetchall()[0][0] or 0
    )
    if size < 2 * FEWEST * max(len(is_open), 1):
        return
    found.by[table.name] = " and by ".join(is_open) or "counted case"
    if is_open:
        kept = (" AND ".join(f"{negation}({test})" for test in is_open.values()) for negation in ("", "NOT "))
        first, second = (f"FROM {_SOURCE} WHERE {test}" for test in kept)
    else:
        count = name(counts)
        drawn = f"round({count} / 2 + sqrt({count}) / 2 * {normal(f'(rowid + {salt % 2**40})')})"
        share = f"least(greatest({drawn}, 0), {count})"
        first, second = (
            f"SELECT * REPLACE (cast_to_type(if({count} NOTNULL, {part}, NULL), {count}) AS {count}) FROM {_SOURCE}"
            for part in (share, f"{count} - {share}")
        )
    found.halves[table.name] = first, second


def _cut_text(connection: Connection, lines: Table, salt: int, found: Cut) -> None:
    """A log is cut at its middle line, and other files go whole to one side."""
    if logs := lines.structure.sampled:
        if lines.rows < 2 * FEWEST:
            return
        is_log = f"path IN ({', '.join(map(literal, logs))})"
        early = "line * 2 <= max(line) OVER (PARTITION BY path)"
        kept, found.by["lines"] = [f"QUALIFY NOT {is_log} OR {test}" for test in (early, f"NOT {early}")], "time"
    elif (middle := _middle(connection, lines, salted("path", salt))) is not None:
        kept, found.by["lines"] = [f"WHERE {salted('path', salt)} {test} {middle}" for test in ("<", ">=")], "file"
    else:
        return
    first, second = (f"FROM {_SOURCE} {test} ORDER BY rowid" for test in kept)
    found.halves["lines"] = first, second


def _middle(connection: Connection, table: Table, dealt: str) -> int | None:
    """The hash that divides the units in half, or None if they are too few."""
    query = (
        f"SELECT count(*), quantile_disc(__key, 0.5) FROM (SELECT DISTINCT {dealt} AS __key FROM {name(table.name)})"
    )
    [(units, middle)] = connection.execute(query).fetchall()
    return int(middle) + 1 if units >= 2 * FEWEST else None


def _as_key(table: Table, column: Column) -> tuple[str, str]:
    """What another table would call this column: `id` in `users` is `user_id`."""
    return column.name.casefold(), f"{table.name.removesuffix('s')}_{column.name}".casefold()


def _describes(table: Table, larger: Table) -> bool:
    """Whether it is looked up from the larger one, which then needs all of it."""
    theirs = {column.name.casefold() for column in larger.profile if column.distinct < larger.rows}
    return any(one.distinct == table.rows and theirs.intersection(_as_key(table, one)) for one in table.profile)


def _unit(connection: Connection, table: Table) -> str:
    """Of the plausible units, one that is named like one; and of those the coarsest."""
    units = [column for column in table.profile if column.name in table.structure.units]
    units.sort(key=lambda one: (not is_named_like_a_unit(one.name), one.distinct < 2 * FEWEST, one.distinct))
    for unit in units:
        if is_named_like_a_unit(unit.name) or unit.distinct >= _MANY_UNITS:
            return unit.name
        if unit.distinct >= 2 * FEWEST and _following(connection, table, unit) > 1:
            return unit.name
    return ""


def _following(connection: Connection, table: Table, unit: Column) -> int:
    """How many other columns differ from unit to unit. A false relation needs two, and a category seldom has them."""
    others = [one for one in table.profile if one is not unit][:_COMPARED]
    values = [f"{'' if NUMERIC.fullmatch(one.type) else 'hash'}({name(one.name)})::DOUBLE" for one in others]
    each = ", ".join(
        f"count({value}) n{n}, avg({value}) m{n}, var_samp({value}) v{n}" for n, value in enumerate(values)
    )
    ratios = ", ".join(
        f"(sum(n{n} * m{n} * m{n}) - pow(sum(n{n} * m{n}), 2) / sum(n{n})) / (count(m{n}) - 1) / avg(v{n})"
        for n in range(len(values))
    )
    query = f"SELECT {ratios} FROM (SELECT {each} FROM {name(table.name)} GROUP BY {name(unit.name)})"
    beyond_chance = 1 + 4 * math.sqrt(2 / (unit.distinct - 1))
    found = connection.execute(query).fetchall()[0] if values else ()
    return sum(ratio > beyond_chance for ratio, one in zip(found, others, strict=True) if ratio and one.distinct > 1)


def shared(databases: list[str], tables: list[list[dict[str, Any]]]) -> list[str]:
    """The tables of the holdout, which is the second, that share rows with one of the corpus."""
    corpus, holdout = ([Table.model_validate(table) for table in side if table["name"] != "files"] for side in tables)
    with connect(":memory:", _MEMORY, read_only=False) as connection:
        connection.execute(f"SET temp_directory = {literal(databases[1] + '.tmp')}")
        for alias, database in zip(("corpus", "holdout"), databases, strict=True):
            connection.execute(f"ATTACH {literal(database)} AS {alias} (READ_ONLY)")
        return [new.name for new in holdout if any(_repeats(connection, old, new) for old in corpus)]


def _repeats(connection: Connection, old: Table, new: Table) -> bool:
    """Rows are alike by chance as often as those of the corpus are alike among themselves (Good and Turing)."""
    common = [one for one in old.profile if one.name in new.columns and one.name != _ORIGIN]
    common = [one for one in common if one.name == "text" or not old.is_text]
    if 2 * len(common) <= min(len(old.columns), len(new.columns)) and not (old.is_text and new.is_text):
        return False
    # Each file may number its rows from 1, so a key that is the same is no sign by itself.
    keys = [
        one for one in common if one.distinct >= old.rows * (0.8 if one.approximate else 1) and one.type != "DOUBLE"
    ]
    keys = keys if len(keys) < len(common) else []
    cells = {one.name: _comparable(one.name, old.columns, new.columns) for one in common}
    rest = f"hash({', '.join(cells[one.name] for one in common if one not in keys)})"
    sides = f"corpus.main.{name(old.name)}", f"holdout.main.{name(new.name)}"
    counted = [f"(SELECT {rest} AS row, count(*) AS times FROM {side} GROUP BY ALL)" for side in sides]
    [(single, double, matched, differing)] = connection.execute(f"""
        SELECT count(*) FILTER (a.times = 1), count(*) FILTER (a.times = 2), count(b.times) FILTER (a.times = 1),
            count(*) FILTER (a.times IS DISTINCT FROM b.times)
        FROM {counted[0]} a FULL JOIN {counted[1]} b USING (row)""").fetchall()
    ratio = new.rows / old.rows
    by_chance = (2 * double + 1) * ratio
    if not differing or matched > by_chance + 4 * math.sqrt(by_chance * (1 + 2 * ratio)):
        return True
    if single == old.rows and 2 * matched > min(old.rows, new.rows):  # too small for the test above
        return True
    if not keys:
        return False
    keyed = [f"(SELECT {cells[keys[0].name]} AS key, {rest} AS row FROM {side})" for side in sides]
    agree = (
        f"SELECT count(*) >= {4 * FEWEST} AND bool_and(a.row = b.row) FROM {keyed[0]} a JOIN {keyed[1]} b USING (key)"
    )
    return bool(connection.execute(agree).fetchall()[0][0])


def _comparable(column: str, *types: Mapping[str, str]) -> str:
    return f"{name(column)}::{'DOUBLE' if all(NUMERIC.fullmatch(one[column]) for one in types) else 'VARCHAR'}"
