"""Columns of text given their types, judged by every value. What could be read in two ways is not guessed."""

import re
import unicodedata
from dataclasses import dataclass, field

from disputatio.core.errors import InputError
from disputatio.core.evidence.dialect import literal, name
from disputatio.core.evidence.worker.sql import Connection, columns_of

_SAMPLE = 2_000
_DATE_NAME = re.compile(r"(\b|_)(date|day|datum)(\b|_)", re.IGNORECASE)
_LABEL_ROWS, _MAX_LABELS = 50_000, 200
_NO_VALUE = "'', 'na', 'n/a', 'n.a.', 'nan', 'null', 'none', 'nil', '-', '--', '–', '—', '.', '?', '#n/a', '#div/0!'"

_INTEGER = r"[-+]?(0|[1-9]\d{0,17})"  # a leading zero or more digits than this mark an identifier
_POINT = r"[-+]?((0|[1-9]\d{0,17}|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?"
_COMMA = r"[-+]?((0|[1-9]\d{0,17}|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+)([eE][-+]?\d{1,2})?"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_TIME = r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
_YEAR_LAST = r"\d\d?(/\d\d?/(\d\d)?|-\d\d?-\d\d|\.\d\d?\.\d\d)\d\d( .*)?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%y", "%d-%b-%Y", "%Y年%m月%d日")

# Each column is looked at through these names, one row for each distinct value.
_VIEW = rf"""
    SELECT *,
        regexp_full_match(n, '{_POINT}') AS point, regexp_full_match(n, '{_COMMA}') AS comma,
        regexp_full_match(n, '{_EITHER}') AS either,
        regexp_full_match(v, '{_YEAR_FIRST}') AS year_first, regexp_full_match(v, '{_YEAR_LAST}') AS year_last
    FROM (SELECT v, times, {{number}} AS n FROM ({{values}}) WHERE lower(v) NOT IN ({_NO_VALUE}))
"""


@dataclass
class Typist:
    """Types one table. `decimal` and `date_order` are the user's word; failing that, the other columns may tell."""

    connection: Connection
    table: str
    source: str  # names the files in messages
    decimal: str | None
    date_order: str | None
    usually_point: bool  # as in comma-separated files and JSON
    notes: list[str] = field(default_factory=list)

    def give_types(self) -> None:
        columns = columns_of(self.connection, self.table)
        texts = [column for column, kind in columns.items() if kind == "VARCHAR" and "version" not in column.lower()]
        kinds = {column: kind for column in texts if self._kind(column, _SAMPLE) and (kind := self._kind(column))}
        marks = {column: self._marks(column) for column, kind in kinds.items() if kind == "number"}
        orders = {column: self._orders(column) for column, kind in kinds.items() if kind == "date"}
        for column in texts:
            if column not in kinds:
                self._note_spellings(column)
        for column, kind in kinds.items():
            if kind == "number":
                self._to_number(column, marks[column] or set().union(*marks.values()))
            elif kind == "date":
                self._to_date(column, orders[column] or set().union(*orders.values()))
            else:
                self._change(column, kind, f"try_cast(trim({name(column)}) AS {kind})")
                if kind == "BIGINT" and _DATE_NAME.search(column):
                    self._note_day_numbers(column)

    def _ask(self, column: str, questions: str, limit: int | None = None) -> tuple[object, ...]:
        rows = f"FROM {name(self.table)} WHERE {name(column)} IS NOT NULL" + (f" LIMIT {limit}" if limit else "")
        values = f"SELECT trim(cell) AS v, count(*) AS times FROM (SELECT {name(column)} AS cell {rows}) GROUP BY cell"
        view = _VIEW.replace("{number}", _bare_number("v")).replace("{values}", values)
        return self.connection.execute(f"SELECT {questions} FROM ({view})").fetchall()[0]

    def _kind(self, column: str, limit: int | None = None) -> str | None:
        tests = {
            "BIGINT": f"regexp_full_match(v, '{_INTEGER}')",
            "number": "point OR comma",
            "BOOLEAN": "lower(v) IN ('true', 'false')",
            "date": f"year_first OR year_last OR try_strptime(v, {_formats(_NAMED_MONTHS)}) IS NOT NULL",
        }
        counts = ", ".join(f"coalesce(sum(times) FILTER ({test}), 0)" for test in tests.values())
        total, odd, *passed = self._ask(column, f"sum(times), min(v) FILTER (NOT (point OR comma)), {counts}", limit)
        if not total:
            return "unknown" if limit else None
        kind = next((kind for kind, fitting in zip(tests, passed, strict=True) if fitting == total), None)
        if kind is None and float(str(passed[1])) > 0.5 * float(str(total)):
            self._note(column, f"is mostly numbers, but stays text because of {str(odd)[:40]!r}")
        return kind

    def _note_spellings(self, column: str) -> None:
        """Labels such as Dream and DREAM would be counted apart. They may be meant so, and are left as they are."""
        first = f"FROM (SELECT {name(column)} AS v FROM {name(self.table)} LIMIT {_LABEL_ROWS}) WHERE v IS NOT NULL"
        query = f"SELECT DISTINCT v {first} LIMIT {_MAX_LABELS + 1}"
        labels = sorted(row[0] for row in self.connection.execute(query).fetchall())
        seen: dict[str, str] = {}
        for label in labels if len(labels) <= _MAX_LABELS else ():
            other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().strip(" ."), label)
            if other != label:
                self._note(column, f"has both {other[:40]!r} and {label[:40]!r}, which count as different")
                return

    def _note_day_numbers(self, column: str) -> None:
        query = f"SELECT bool_and({name(column)} BETWEEN 20000 AND 60000) FROM {name(self.table)}"
        if self.connection.execute(query).fetchall()[0][0]:
            self._note(column, "may hold a spreadsheet's day numbers, which count from 1899-12-30; they stay numbers")

    def _marks(self, column: str) -> set[str]:
        point, comma = self._ask(column, "bool_or(point AND NOT comma), bool_or(comma AND NOT point)")
        return {mark for mark, seen in (("point", point), ("comma", comma)) if seen}

    def _orders(self, column: str) -> set[str]:
        first, second = (f"try_cast(regexp_extract(v, '^(\\d+)\\D(\\d+)', {group}) AS INT)" for group in (1, 2))
        questions = f"bool_or(year_last AND ({first} > 12 OR v SIMILAR TO '\\d+\\..*')), "
        dmy, mdy = self._ask(column, questions + f"bool_or(year_last AND {second} > 12)")
        return {order for order, seen in (("dmy", dmy), ("mdy", mdy)) if seen}

    def _to_number(self, column: str, marks: set[str]) -> None:
        mark = self.decimal or (next(iter(marks)) if len(marks) == 1 else None)
        doubtful, has_comma, percent = self._ask(
            column, "min(v) FILTER (either), bool_or(either AND n LIKE '%,%'), bool_or(contains(v, '%'))"
        )
        if doubtful and not mark:
            cure = "Give --decimal point or --decimal comma."
            if has_comma or marks or not self.usually_point:
                raise self._ambiguous(column, doubtful, f"its mark may set off decimals or thousands. {cure}")
            self._note(
                column, f"was read with decimal points, as in {doubtful}; if they group thousands, give --decimal comma"
            )
        if percent:
            self._note(column, "is in percent: 12% was read as 12")
        n = _bare_number(f"trim({name(column)})")
        first, other = (_COMMA, _POINT) if mark == "comma" else (_POINT, _COMMA)
        digits = {_POINT: f"replace({n}, ',', '')", _COMMA: f"replace(replace({n}, '.', ''), ',', '.')"}
        readings = " ".join(f"WHEN regexp_full_match({n}, '{form}') THEN {digits[form]}" for form in (first, other))
        self._change(column, "DOUBLE", f"(CASE {readings} END)::DOUBLE")

    def _to_date(self, column: str, orders: set[str]) -> None:
        order = self.date_order or (next(iter(orders)) if len(orders) == 1 else None)
        if order is None:
            [doubtful] = self._ask(column, f"min(v) FILTER ({_moment('v', 'dmy')} <> {_moment('v', 'mdy')})")
            if doubtful:
                cause = "the day or the month may come first. Give --date-order dmy or --date-order mdy."
                raise self._ambiguous(column, doubtful, cause)
        moment = _moment("v", order or "dmy")
        odd, has_time = self._ask(column, f"min(v) FILTER ({moment} IS NULL), bool_or(contains(v, ':'))")
        if odd:
            self._note(column, f"looks like dates, but stays text because of {odd!r}")
        else:
            kind = "TIMESTAMP" if has_time else "DATE"
            self._change(column, kind, f"({_moment(f'trim({name(column)})', order or 'dmy')})::{kind}")

    def _change(self, column: str, kind: str, value: str) -> None:
        self.connection.execute(f"ALTER TABLE {name(self.table)} ALTER {name(column)} TYPE {kind} USING {value}")

    def _note(self, column: str, remark: str) -> None:
        self.notes.append(f"{self.source}: column {column!r} {remark}.")

    def _ambiguous(self, column: str, value: object, cause: str) -> InputError:
        return InputError(f"{self.source}: {value} in column {column!r} is ambiguous, as {cause}")


def _bare_number(value: str) -> str:
    """Without a currency or percent sign or spaces between thousands, and with a plain minus."""
    plain = f"translate({value}, '−–０１２３４５６７８９．', '--0123456789.')"
    signless = rf"regexp_replace({plain}, '[$€£¥₹]\pZ?|\pZ?[$€£¥₹%]$', '')"
    negative = rf"regexp_replace({signless}, '^(?:\((.*)\)|(.*\d)-)$', '-\1\2')"
    return rf"regexp_replace({negative}, '[\pZ''’](\d{{3}})\b', '\1', 'g')"


def _formats(days: tuple[str, ...]) -> str:
    return f"[{', '.join(literal(day + clock) for day in days for clock in _CLOCKS)}]"


def _moment(value: str, order: str) -> str:
    start = "%d/%m/" if order == "dmy" else "%m/%d/"
    iso = rf"regexp_replace({value}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"
    padded = rf"regexp_replace({iso}, '([ T]\d\d?:\d\d)( ?[Z+-].*)?$', '\1:00\2')"
    return f"""CASE
        WHEN regexp_full_match({value}, '{_YEAR_FIRST}') THEN try_cast({padded} AS TIMESTAMPTZ)::TIMESTAMP
        WHEN regexp_full_match({value}, '{_YEAR_LAST}')
            THEN try_strptime(translate({value}, '.-', '//'), {_formats((f"{start}%y", f"{start}%Y"))})
        ELSE try_strptime({value}, {_formats(_NAMED_MONTHS)}) END"""
