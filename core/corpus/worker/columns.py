"""Columns of text given their types, judged by every value. What could be read in two ways is not guessed."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from disputatio.core.corpus.account import some
from disputatio.core.corpus.dialect import CURRENCY, literal, name, words
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.sheets import column_names
from disputatio.core.corpus.worker import dates
from disputatio.core.corpus.worker.markers import SIGN, Markers, read_as_missing
from disputatio.core.corpus.worker.profile import excerpt
from disputatio.core.corpus.worker.sql import Connection, columns_of
from disputatio.core.errors import InputError

_SAMPLE = 2_000
_VERSION_NAME = re.compile(r"(?!(con|di|in|re|a|sub|per|e|intro|extro|extra)versions?\b)\w*versions?|ver|firmware")
_UNIT_NAMES = {"currency", "ccy", "währung", "devise", "moneda", "unit", "units", "uom"}
_LABEL_ROWS, _MAX_LABELS = 50_000, 200
_NO_VALUE = "'', 'na', 'n/a', 'n.a.', 'nan', 'null', 'none', 'nil', '-', '--', '–', '—', '.', '?', '#n/a', '#div/0!'"

_INTEGER = r"[-+]?(0|[1-9]\d{0,17})"  # a leading zero or more digits than this mark an identifier
_POINT = r"[-+]?((0|[1-9]\d{0,17}|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?"
_COMMA = r"[-+]?((0|[1-9]\d{0,17}|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?|,\d+)([eE][-+]?\d{1,2})?"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_ISO_DAY, _ISO_TIME = r"\d{4}-\d\d-\d\d", r"[T ]\d\d:\d\d:\d\d(\.\d+)?"
_PLAIN = {
    "BIGINT": _INTEGER,
    "DOUBLE": rf"{_INTEGER}(\.\d+)?([eE][-+]?\d\d?)?",
    "DATE": _ISO_DAY,
    "TIMESTAMP": dates.ISO_MOMENT,
    "TIMESTAMPTZ": rf"{_ISO_DAY}{_ISO_TIME}(Z|[-+]\d\d:\d\d)",
}

# Each column is looked at through these names, one row for each distinct value.
_VIEW = rf"""
    SELECT *,
        regexp_full_match(n, '{_POINT}') AS point, regexp_full_match(n, '{_COMMA}') AS comma,
        regexp_full_match(n, '{_EITHER}') AS either,
        regexp_full_match(v, '{dates.YEAR_LAST}') AS year_last
    FROM (SELECT *, {{number}} AS n FROM ({{values}}) WHERE lower(written) NOT IN ({_NO_VALUE}) {{signs}})
"""
_TESTS = {
    "BIGINT": f"regexp_full_match(v, '{_INTEGER}')",
    "number": "point OR comma",
    "BOOLEAN": "lower(v) IN ('true', 'false')",
}


@dataclass
class Typist:
    """Types one table. `reading` is the user's word; failing that, the other columns may tell."""

    connection: Connection
    table: str
    source: str  # names the files in messages
    reading: Reading
    usually_point: bool  # as in comma-separated files and JSON
    has_nulls: bool  # as JSON has
    notes: list[str] = field(default_factory=list)

    def give_types(self, among: Collection[str] | None = None) -> None:
        """Formats that have types of their own name the columns that do not."""
        table = Markers(self.connection, self.table, self.source, self.reading, self._note)
        table.drop_declared()
        if among is None:
            table.settle_na(has_nulls=self.has_nulls)
        columns = columns_of(self.connection, self.table)
        self._type([column for column in (columns if among is None else among) if columns[column] == "VARCHAR"])
        table.settle_numbers()

    def _type(self, columns: list[str]) -> None:
        texts = [column for column in columns if not self._holds_versions(column)]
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
                self._note_labels(column)
        for column, kind in kinds.items():
            self._note_signs(column)
            if kind == "number":
                self._to_number(column, marks[column] or pointed.union(*marks.values()))
            elif kind == "date":
                self._to_date(column, orders[column] or set().union(*orders.values()))
            else:
                self._change(column, kind, f"try_cast(trim({name(column)}) AS {kind})")

    def _holds_versions(self, column: str) -> bool:
        """As a number, version 1.10 would be version 1.1."""
        named = [word for word in words(column) if word not in ("no", "nr", "number", "id", "name", "code")]
        if not named or not _VERSION_NAME.fullmatch(named[-1]):
            return False
        return self._any(f"NOT regexp_full_match({name(column)}, '{_INTEGER}')")

    def _ask(self, column: str, questions: str, limit: int | None = None, value: str = "written") -> tuple[Any, ...]:
        rows = f"FROM {name(self.table)} WHERE {name(column)} IS NOT NULL" + (f" LIMIT {limit}" if limit else "")
        counts = f"SELECT trim(cell) AS written, count(*) AS times FROM (SELECT {name(column)} AS cell {rows})"
        values = f"SELECT *, {value} AS v FROM ({counts} GROUP BY cell)"
        signs = f"AND NOT regexp_full_match(written, '{SIGN}')" if self.reading.finds_markers else ""
        view = _VIEW.replace("{number}", _bare_number("v")).replace("{signs}", signs).replace("{values}", values)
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
            if self.reading.decimal == "comma" or not self._any(sure):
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
        if kind == "BIGINT" and dates.NAME.search(column) and not self._any(f"{name(column)} NOT BETWEEN 2e4 AND 6e4"):
            self._note(column, "may hold a spreadsheet's day numbers, which count from 1899-12-30; they stay numbers")

    def _kind(self, column: str) -> str | None:
        """The first rows rule most kinds out, and the whole column decides among the rest."""
        tests = _TESTS | {"date": dates.is_date("v", column)}
        kinds = list(tests)
        for limit in (_SAMPLE, None):
            counts = ", ".join(f"coalesce(sum(times) FILTER ({tests[kind]}), 0)" for kind in kinds)
            total, *passed = (int(str(count or 0)) for count in self._ask(column, f"sum(times), {counts}", limit))
            fitting = dict(zip(kinds, passed, strict=True))
            kinds = [kind for kind in kinds if fitting[kind] == total]
            if not kinds:
                if 2 * fitting.get("number", 0) > total:
                    [odd] = self._ask(column, "min(v) FILTER (NOT (point OR comma))", limit)
                    self._note(column, f"is mostly numbers, but stays text because of {excerpt(odd, 40)!r}")
                return None
        return kinds[0] if total else None

    def _note_signs(self, column: str) -> None:
        cell = f"trim({name(column)})"
        signs = f"SELECT {cell}, count(*) FROM {name(self.table)} WHERE regexp_full_match({cell}, '{SIGN}') GROUP BY 1"
        if found := self.connection.execute(f"{signs} ORDER BY 1").fetchall():
            self._note(column, read_as_missing(some([repr(sign) for sign, _ in found]), sum(n for _, n in found)))

    def _note_labels(self, column: str) -> None:
        """Labels such as Dream and DREAM would be counted apart. They may be meant so, and are left as they are."""
        first = f"FROM (SELECT {name(column)} AS v FROM {name(self.table)} LIMIT {_LABEL_ROWS}) WHERE v IS NOT NULL"
        query = f"SELECT DISTINCT v {first} LIMIT {_MAX_LABELS + 1}"
        labels = sorted(row[0] for row in self.connection.execute(query).fetchall())
        if len(labels) > 1 and _UNIT_NAMES & set(words(column)[-1:] if "code" not in column.lower() else words(column)):
            self._note(
                column, f"has {some([excerpt(one, 20) for one in labels])}: add or compare amounts only within one"
            )
        seen: dict[str, str] = {}
        for label in labels if len(labels) <= _MAX_LABELS else ():
            other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().strip(" ."), label)
            if other != label:
                self._note(
                    column, f"has both {excerpt(other, 40)!r} and {excerpt(label, 40)!r}, which count as different"
                )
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
        mark: str | None = self.reading.decimal or (next(iter(marks)) if len(marks) == 1 else None)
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
            [bare] = self._ask(column, "min(v) FILTER (NOT contains(v, '%'))")
            mixed = f", and {bare}, which has no such sign, as it stands" if bare else ""
            self._note(column, f"is in percent: 12% was read as 12{mixed}")
        self._keep_currencies(column)
        n = _bare_number(f"trim({name(column)})")
        first, other = (_COMMA, _POINT) if mark == "comma" else (_POINT, _COMMA)
        digits = {_POINT: f"replace({n}, ',', '')", _COMMA: f"replace(replace({n}, '.', ''), ',', '.')"}
        readings = " ".join(f"WHEN regexp_full_match({n}, '{form}') THEN {digits[form]}" for form in (first, other))
        self._change(column, "DOUBLE", f"(CASE {readings} END)::DOUBLE")

    def _keep_currencies(self, column: str) -> None:
        """The signs go when the amounts become numbers. Several get a column of their own."""
        [signs] = self._ask(column, f"list(DISTINCT regexp_extract(v, '{CURRENCY}'))")
        if len(signs := sorted(filter(None, signs))) > 1:
            beside = column_names([*columns_of(self.connection, self.table), f"{column}_currency"])[-1]
            sign = f"nullif(regexp_extract({name(column)}, '{CURRENCY}'), '')"
            self.connection.execute(f"ALTER TABLE {name(self.table)} ADD {name(beside)} VARCHAR")
            self._change(beside, "VARCHAR", sign)
            self._note(
                column,
                f"mixes the currencies {', '.join(signs)}. Nothing was converted, so a sum or a mean of it is wrong "
                f"unless taken within one of them; the new column {beside!r} has each row's",
            )

    def _to_date(self, column: str, orders: set[str]) -> None:
        order = self.reading.date_order
        short = f"regexp_full_match(v, '{dates.SHORT}|{dates.SHORT_NAMED}')"
        example, marks = self._ask(
            column, f"min(v) FILTER ({short}), list(DISTINCT regexp_extract(v, '^{dates.SHORT}$', 2))"
        )
        is_short = example is not None
        fitting = self._fitting_orders(column) if is_short and any(marks) else []
        if order == "ymd" and "ymd" not in fitting:  # it was meant for another column
            order = None
        chosen = order or self._sole_order(column, fitting, marks) or (next(iter(orders)) if len(orders) == 1 else None)
        if chosen is None and not (is_short and any(marks) and not fitting):
            differs = f"{dates.moment('v', 'dmy')} <> {dates.moment('v', 'mdy')}"
            [doubtful] = self._ask(column, f"min(written) FILTER ({differs})", value=self._dated("written", "dmy"))
            if doubtful:
                raise self._which_order(column, doubtful, fitting or ["dmy", "mdy"])
        chosen = chosen or "dmy"
        moment = dates.moment("v", chosen)
        questions = f"min(written) FILTER ({moment} IS NULL), bool_or(contains(v, ':')), arg_min({moment}, written)"
        odd, has_time, any_date = self._ask(column, questions, value=self._dated("written", chosen))
        if odd:
            if any_date or not is_short or dates.NAME.search(column):  # or else they are codes, such as 20-00-47
                self._note(column, f"looks like dates, but stays text because of {odd!r}")
            return
        if is_short:
            self._note_century(column, example, chosen, "ymd" in fitting and chosen != "ymd" and not order)
            self._change(column, "VARCHAR", self._dated(f"trim({name(column)})", chosen))
        kind = "TIMESTAMP" if has_time else "DATE"
        self._change(column, kind, f"({dates.moment(f'trim({name(column)})', chosen)})::{kind}")

    def _dated(self, value: str, order: str) -> str:
        return dates.with_century(value, order, self.reading.century or dates.CENTURY)

    def _fitting_orders(self, column: str) -> list[str]:
        """Those in which every value is a date."""
        return [
            order
            for order in dates.ORDERS
            if self._ask(column, f"bool_and({dates.moment('v', order)} NOTNULL)", value=self._dated("written", order))[
                0
            ]
        ]

    def _sole_order(self, column: str, fitting: list[str], marks: list[str]) -> str | None:
        """With points the day comes first, and with slashes the year seldom does. With dashes anything may."""
        if len(fitting) > 1 and "-" in marks:
            raise self._which_order(column, self._ask(column, "min(v)")[0], fitting)
        if "dmy" in fitting and "." in marks:
            return "dmy"
        return fitting[0] if len(fitting) == 1 else None

    def _which_order(self, column: str, value: str, orders: list[str]) -> InputError:
        parts = " or ".join({"d": "the day", "m": "the month", "y": "the year"}[order[0]] for order in orders)
        flags = " or ".join(f"--date-order {order}" for order in orders)
        return self._ambiguous(column, value, f"{parts} may come first. Give {flags}.")

    def _note_century(self, column: str, example: str, order: str, year_may_lead: bool) -> None:
        first = self.reading.century or dates.CENTURY
        query = f"SELECT ({dates.moment('v', order)})::DATE FROM (SELECT {self._dated(literal(example), order)} AS v)"
        [(day,)] = self.connection.execute(query).fetchall()
        cures = [] if self.reading.century else ["for another century, give its first year, as in --century 1900"]
        if year_may_lead:
            cures.append("if the year comes first, give --date-order ymd")
        if cures:
            read = f"has two-digit years, which were read as {first} to {first + 99} ({example} as {day})"
            self._note(column, "; ".join([read, *cures]))

    def _change(self, column: str, kind: str, value: str) -> None:
        self.connection.execute(f"ALTER TABLE {name(self.table)} ALTER {name(column)} TYPE {kind} USING {value}")

    def _note(self, column: str, remark: str) -> None:
        self.notes.append(f"{self.source}: column {column!r} {remark}.")

    def _ambiguous(self, column: str, value: object, cause: str) -> InputError:
        return InputError(f"{self.source}: {value} in column {column!r} is ambiguous, as {cause}")


def _bare_number(value: str) -> str:
    """Without a currency or percent sign or spaces between thousands, and with a plain minus."""
    plain = f"translate({value}, '−–０１２３４５６７８９．', '--0123456789.')"
    signless = rf"regexp_replace({plain}, '{CURRENCY}\pZ?|\pZ?[$€£¥₹%]$', '')"
    negative = rf"regexp_replace({signless}, '^(?:\((.*)\)|(.*\d)-)$', '-\1\2')"
    bare = rf"regexp_replace({negative}, '[\pZ''’](\d{{3}})\b', '\1', 'g')"
    return f"CASE WHEN regexp_full_match({value}, '-?[0-9.,]*') THEN {value} ELSE {bare} END"
