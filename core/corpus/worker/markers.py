"""What stands in a table in place of a missing value: NA, a sign such as ***, or a number such as -99.99."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from disputatio.core.base.plain import counted
from disputatio.core.corpus.dialect import NUMERIC, literal, name, words
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.worker.profile import excerpt
from disputatio.core.corpus.worker.sql import Connection, columns_of
from disputatio.core.errors import InputError

SIGN = r"[\pP ]+|#[A-Z/0]+[!?]"  # among numbers or dates; the second is a spreadsheet's error

_CODE = re.compile(r"(?!(YES|NO|MALE|TRUE|FALSE|LOW|HIGH|PASS|FAIL|ON|OFF|POS|NEG)$)[A-Z]{2,5}")
_MAY_BE_CALLED_NA = {"region", "continent", "market", "territory", "geo"}
_LABELS = 300
_MARKER = re.compile(r"-?(99+(\.9+)?|9\.99+)|-(0\.99+|9|9\.9|1)")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


def read_as_missing(markers: str, times: int) -> str:
    return f"has {markers} in {counted(times, 'row')}, which was read as missing; --missing none keeps it"


@dataclass
class Markers:
    connection: Connection
    table: str
    source: str  # names the files in messages
    reading: Reading
    note: Callable[[str, str], None]  # takes a column, and a remark on it

    def drop_declared(self) -> None:
        for column, kind in columns_of(self.connection, self.table).items() if self.reading.markers else ():
            if kind == "VARCHAR":
                self._drop(column, f"trim({name(column)}) IN ({', '.join(map(literal, self.reading.markers))})")

    def settle_na(self, *, has_nulls: bool) -> None:
        """NA is missing among numbers, but among labels it may be North America.

        `has_nulls` says that the format has a way of its own to mark a missing value."""
        labels: dict[str, list[str]] = {}
        missing = []
        for column, kind in columns_of(self.connection, self.table).items():
            cell, rows = name(column), f"FROM {name(self.table)}"
            if kind == "VARCHAR" and self.connection.execute(f"SELECT 1 {rows} WHERE {cell} = 'NA' LIMIT 1").fetchall():
                others = f"SELECT DISTINCT v FROM (SELECT {cell} AS v {rows} WHERE {cell} <> 'NA' LIMIT 20000)"
                values = sorted(v.strip() for (v,) in self.connection.execute(others).fetchall() if v.strip())
                worded = [value for value in values if value[:1].isalpha() and value.lower() not in ("true", "false")]
                if 2 * len(worded) > len(values):
                    labels[column] = values[:_LABELS]
                else:
                    missing.append(column)
        is_the_mark, choice = bool(missing), self.reading.na
        for column, values in labels.items() if choice != "text" else ():
            is_code = all(map(_CODE.fullmatch, values)) or bool(_MAY_BE_CALLED_NA & set(words(column)))
            if not choice and (is_code or (has_nulls and not is_the_mark)):
                beside = excerpt(values[0], 20)
                self.note(column, f"has the value NA beside {beside!r}; if it means missing, give --na missing")
                continue
            missing.append(column)
            if not choice and not is_the_mark:
                self.note(
                    column, "has NA among its labels, which was read as missing; if it is a label, give --na text"
                )
        for column in missing:
            self._drop(column, f"{name(column)} = 'NA'")

    def settle_numbers(self) -> None:
        """For columns that have their types. NaN goes too: DuckDB ranks it above all, and lets it spoil a mean."""
        declared = [marker.replace(",", ".") for marker in self.reading.markers if _NUMBER.fullmatch(marker)]
        for column, kind in columns_of(self.connection, self.table).items():
            if NUMERIC.fullmatch(kind):
                if kind in ("DOUBLE", "FLOAT"):
                    self._drop(column, f"isnan({name(column)})")
                for marker in declared:
                    self._drop(column, f"{name(column)} = {marker}")
                while self.reading.finds_markers and self._dropped_nines(column):
                    pass

    def _dropped_nines(self, column: str) -> bool:
        """A marker is made of nines, and is the least or the greatest value."""
        cell = name(column)
        ends = f"SELECT min({cell})::VARCHAR::DOUBLE, max({cell})::VARCHAR::DOUBLE FROM {name(self.table)}"
        [(low, high)] = self.connection.execute(ends).fetchall()
        markers = [f"{end:.15g}" for end in (min(low or 0, 0), max(high or 0, 0))]
        return any(self._dropped(column, marker) for marker in markers if _MARKER.fullmatch(marker))

    def _dropped(self, column: str, marker: str) -> bool:
        """It goes if it is negative and lies apart from the rest. One that may well be a value is left to the user."""
        cell, value = name(column), float(marker)
        like = f"if({cell} <= -9.9, regexp_full_match({cell}::VARCHAR, '-9+(\\.9+)?[.0]*'), false)"  # -99 beside -999
        [(times, others, low, high, prices, mirrored)] = self.connection.execute(rf"""
            SELECT count(*) FILTER (hit), count(v), min(v)::DOUBLE, max(v)::DOUBLE,
                count(*) FILTER (regexp_matches(v::VARCHAR, '9(\.0+)?$')), bool_or(v = -({marker}))
            FROM (SELECT {cell} = {marker} AS hit, if(hit OR {like}, NULL, {cell}) AS v FROM {name(self.table)})
        """).fetchall()
        if not times or others < 2 or (others > 2 and 3 * prices > 2 * others):
            return False
        gap, spread = max(low - value, value - high), high - low
        is_far = marker != "-1" and gap > spread * max(0.5 if value < 0 else 2, 20 / others)  # few are close by chance
        is_lone_negative, is_usual = value < 0 <= low, value <= -9.99 or value >= 999
        if value < 0 and is_usual and (is_far or (is_lone_negative and times > 1 and not mirrored)):
            self._drop(column, f"{cell} = {marker}")
            self.note(column, read_as_missing(marker, times))
            return True
        beside = f"has {marker} in {counted(times, 'row')}, and otherwise {low:.12g} to {high:.12g}"
        if is_far and spread and (times > 1 or is_usual):
            raise InputError(
                f"{self.source}: column {column!r} {beside}, so it may mark a missing value. "
                f"Give --missing {marker} if it does, or --missing none."
            )
        if is_far or (is_lone_negative and (is_usual or (times > 1 and high > 1))):
            self.note(column, f"{beside}; if that marks a missing value, give --missing {marker}")
        return False

    def _drop(self, column: str, condition: str) -> None:
        table, cell = name(self.table), name(column)
        if self.connection.execute(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1").fetchall():
            self.connection.execute(f"ALTER TABLE {table} ALTER {cell} TYPE USING if({condition}, NULL, {cell})")
