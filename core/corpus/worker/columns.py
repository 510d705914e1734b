"""Columns of text given their types, judged by every value. What could be read in two ways is not guessed."""

import re
import unicodedata
from dataclasses import dataclass, field

from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.worker.sql import Connection, columns_of
from disputatio.core.errors import InputError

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
_MONTH = "(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|月"
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%y", "%d-%b-%Y", "%Y年%m月%d日")
_ISO_DAY, _ISO_TIME = r"\d{4}-\d\d-\d\d", r"[T ]\d\d:\d\d:\d\d(\.\d+)?"
_PLAIN = {
    "BIGINT": _INTEGER,
    "DOUBLE": rf"{_INTEGER}(\.\d+)?([eE][-+]?\d\d?)?",
    "DATE": _ISO_DAY,
    "TIMESTAMP": f"{_ISO_DAY}{_ISO_TIME}Z?",
    "TIMESTAMPTZ": rf"{_ISO_DAY}{_ISO_TIME}(Z|[-+]\d\d:\d\d)",
}

# Each column is looked at through these names, one row for each distinct value.
_VIEW = rf"""
    SELECT *,
        regexp_full_match(n, '{_POINT}') AS point, regexp_full_match(n, '{_COMMA}') AS comma,
        regexp_full_match(n, '{_EITHER}') AS either,
        regexp_full_match(v, '{_YEAR_FIRST}') AS year_first, regexp_full_match(v, '{_YEAR_LAST}') AS year_last
    FROM (SELECT v, times, {{number}} AS n FROM ({{values}}) WHERE lower(v) NOT IN ({_NO_VALUE}))
"""


def _formats(days: tuple[str, ...]) -> str:
    return f"[{', '.join(literal(day + clock) for day in days for clock in _CLOCKS)}]"


_TESTS = {
    "BIGINT": f"regexp_full_match(v, '{_INTEGER}')",
    "number": "point OR comma",
    "BOOLEAN": "lower(v) IN ('true', 'false')",
    "date": f"""CASE
        WHEN year_first OR year_last THEN true
        WHEN regexp_matches(v, '{_MONTH}') THEN try_strptime(v, {_formats(_NAMED_MONTHS)}) IS NOT NULL END""",
}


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
        plain = {column: form for column in texts if (form := self._plain_form(column))}
        texts = [column for column in texts if column not in plain]
        kinds = {column: kind for column in texts if (kind := self._kind(column))}
        marks = {column: self._marks(column) for column, kind in kinds.items() if kind == "number"}
        for column, form in plain.items():
            self._to_plain(column, form)
        pointed = {"point" for form in plain.values() if form == "DOUBLE"}
        orders = {column: self._orders(column) for column, kind in kinds.items() if kind == "date"}
        for column in texts:
            if column not in kinds:
                self._note_spellings(column)
        for column, kind in kinds.items():
            if kind == "number":
                self._to_number(column, marks[column] or pointed.union(*marks.values()))
            elif kind == "date":
                self._to_date(column, orders[column] or set().union(*orders.values()))
            else:
                self._change(column, kind, f"try_cast(trim({name(column)}) AS {kind})")

    def _ask(self, column: str, questions: str, limit: int | None = None) -> tuple[object, ...]:
        rows = f"FROM {name(self.table)} WHERE {name(column)} IS NOT NULL" + (f" LIMIT {limit}" if limit else "")
        values = f"SELECT trim(cell) AS v, count(*) AS times FROM (SELECT {name(column)} AS cell {rows}) GROUP BY cell"
        view = _VIEW.replace("{number}", _bare_number("v")).replace("{values}", values)
        return self.connection.execute(f"SELECT {questions} FROM ({view})").fetchall()[0]

    def _plain_form(self, column: str) -> str | None:
        """The type that a cast gives, when every value is as programs write it. This is many times quicker."""
        cell = name(column)

        def forms(among: list[str], limit: str) -> list[str]:
            tests = ", ".join(f"bool_and(regexp_full_match({cell}, '{_PLAIN[form]}'))" for form in among)
            rows = f"SELECT {cell} FROM {name(self.table)} WHERE {cell} IS NOT NULL {limit}"
            passed = self.connection.execute(f"SELECT {tests} FROM ({rows})").fetchall()[0]
            return [form for form, fits in zip(among, passed, strict=True) if fits]

        form = next((form for form in forms(list(_PLAIN), f"LIMIT {_SAMPLE}") if forms([form], "")), None)
        if form == "DOUBLE":  # one value such as 0.5 must show that the point is not between thousands
            sure = f"contains({cell}, '.') AND NOT regexp_full_match({cell}, '{_EITHER}')"
            if self.decimal == "comma" or not self._any(sure):
                return None
        if (
            form
            and form not in ("BIGINT", "DOUBLE")
            and self._any(f"{cell} NOTNULL AND try_cast({cell} AS {form}) ISNULL")
        ):
            return None
        return form

    def _any(self, condition: str) -> bool:
        return bool(self.connection.execute(f"SELECT 1 FROM {name(self.table)} WHERE {condition} LIMIT 1").fetchall())

    def _to_plain(self, column: str, form: str) -> None:
        kind = "TIMESTAMP" if form == "TIMESTAMPTZ" else form
        self._change(column, kind, f"try_cast({name(column)} AS {form})::{kind}")  # deleted rows are cast too
        if kind == "BIGINT" and _DATE_NAME.search(column) and not self._any(f"{name(column)} NOT BETWEEN 2e4 AND 6e4"):
            self._note(column, "may hold a spreadsheet's day numbers, which count from 1899-12-30; they stay numbers")

    def _kind(self, column: str) -> str | None:
        """The first rows rule most kinds out, and the whole column decides among the rest."""
        kinds = list(_TESTS)
        for limit in (_SAMPLE, None):
            counts = ", ".join(f"coalesce(sum(times) FILTER ({_TESTS[kind]}), 0)" for kind in kinds)
            total, *passed = (int(str(count or 0)) for count in self._ask(column, f"sum(times), {counts}", limit))
            fitting = dict(zip(kinds, passed, strict=True))
            kinds = [kind for kind in kinds if fitting[kind] == total]
            if not kinds:
                if 2 * fitting.get("number", 0) > total:
                    [odd] = self._ask(column, "min(v) FILTER (NOT (point OR comma))", limit)
                    self._note(column, f"is mostly numbers, but stays text because of {str(odd)[:40]!r}")
                return None
        return kinds[0] if total else None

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
    bare = rf"regexp_replace({negative}, '[\pZ''’](\d{{3}})\b', '\1', 'g')"
    return f"CASE WHEN regexp_full_match({value}, '-?[0-9.,]*') THEN {value} ELSE {bare} END"


def _moment(value: str, order: str) -> str:
    start = "%d/%m/" if order == "dmy" else "%m/%d/"
    iso = rf"regexp_replace({value}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"
    padded = rf"regexp_replace({iso}, '([ T]\d\d?:\d\d)( ?[Z+-].*)?$', '\1:00\2')"
    return f"""CASE
        WHEN regexp_full_match({value}, '{_YEAR_FIRST}') THEN try_cast({padded} AS TIMESTAMPTZ)::TIMESTAMP
        WHEN regexp_full_match({value}, '{_YEAR_LAST}')
            THEN try_strptime(translate({value}, '.-', '//'), {_formats((f"{start}%y", f"{start}%Y"))})
        ELSE try_strptime({value}, {_formats(_NAMED_MONTHS)}) END"""
