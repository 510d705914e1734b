"""Which rows of a table sum up others, and would count twice. A label suggests it, and arithmetic shows it."""

import re
from typing import Any

from disputatio.core.base.plain import counted
from disputatio.core.corpus.dialect import CURRENCY, NUMERIC, name
from disputatio.core.corpus.worker.sql import Connection, columns_of

_GAP = r"[^\pL\pN]"
_WORDS = r"(grand |sub[- ]?)?totals?|(gesamt|zwischen)?summe|(ins)?gesamt|totale|totaal|total général|итого|всего"
_TOTAL = rf"(?i){_GAP}*({_WORDS}|sum|合計|合计|总计|総計|小計){_GAP}*"
_MEAN = rf"(?i){_GAP}*(average|avg|mean|mittelwert|durchschnitt|moyenne|平均){_GAP}*"
_MAYBE_TOTAL = rf"(?i){_GAP}*((all|overall|{_WORDS})([^\pL\pN_].*)?|.*[^\pL\pN_]({_WORDS}){_GAP}*)"
_LABEL = f"{_TOTAL}|{_MEAN}|{_MAYBE_TOTAL}"
_ANY_WORD = "(?i)all|tota|sum|gesamt|av[eg]|mean|mittel|durchs|moyen|итого|всего|計|计|平均"  # a quick first test
_LABEL_CHARS, _MOST_COLUMNS, _FOOTNOTES = 45, 20, 30
_ROUNDING = 0.005


def drop_totals(connection: Connection, table: str, *, drop_all: bool = False) -> list[str]:
    """Delete them, and return notes on what went and on what stayed in spite of its label."""
    own = next((column for column in columns_of(connection, table) if column.casefold() == "rowid"), None)
    if own:  # it hides DuckDB's own
        connection.execute(f'ALTER TABLE {name(table)} RENAME {name(own)} TO " rowid"')
    notes = _Table(connection, table).without_totals(drop_all)
    if own:
        connection.execute(f'ALTER TABLE {name(table)} RENAME " rowid" TO {name(own)}')
    return notes


class _Table:
    def __init__(self, connection: Connection, table: str) -> None:
        self._connection, self._rows = connection, name(table)
        self._kinds = {name(column): kind for column, kind in columns_of(connection, table).items()}
        self._cells = list(self._kinds)
        [(self._count, last)] = self._ask(f"SELECT count(*), max(rowid) FROM {self._rows}")
        shown = "SELECT rowid, nullif(left(COLUMNS(*)::VARCHAR, 80), '')"
        self._last = self._ask(f"{shown} FROM {self._rows} WHERE rowid > {last - _FOOTNOTES} ORDER BY rowid DESC")

    def without_totals(self, drop_all: bool) -> list[str]:
        groups = self._label_rows()
        # The last row that is no footnote. The rows of one label go or stay together: half of them would mislead most.
        labelled = {at for (at,) in self._ask(f"SELECT at_ FROM labels WHERE at_ >= {self._last[-1][0]}")}
        end = next((at for at, *row in self._last if at in labelled or not _is_footnote(row)), self._last[0][0])
        summing = self._summing_labels() if groups else set()
        dropped, kept = [], []
        for key, first, times, is_plain in groups:
            if key in summing or (is_plain and (drop_all or (times == 1 and first == end and self._closes(end)))):
                dropped.append(key)
            elif is_plain:
                kept.append(key)
        notes = []
        [(gone, has_end)] = self._ask(f"SELECT count(*), bool_or(at_ = {end}) FROM labels WHERE key IN ?", dropped)
        if 0 < gone < self._count:
            footer = sum(at > end for at, *_ in self._last) if has_end else 0
            among = f"rowid IN (SELECT at_ FROM labels WHERE key IN ?) OR ({has_end} AND rowid > {end})"
            self._ask(f"DELETE FROM {self._rows} WHERE {among}", dropped)
            below = f", with {counted(footer, 'row')} of notes below" if footer else ""
            taken = "was taken for a total" if gone == 1 else "were taken for totals"
            notes.append(f"{self._named(dropped)} {taken} and left out{below}; --totals keep reads every row")
        elif self._ends_in_bare_sums():
            self._ask(f"DELETE FROM {self._rows} WHERE rowid = {self._last[0][0]}")
            notes.append("the last row holds the total of the others, and was left out; --totals keep reads it")
        if kept:
            notes.append(
                f"{self._named(kept)} could not be shown to be a total of other rows, and stayed in; "
                "if so, sums count twice unless you give --totals drop"
            )
        self._ask("DROP TABLE temp.labels")
        return notes

    def _ask(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()

    def _label_rows(self) -> list[tuple[str, int, int, bool]]:
        """Fill the table `labels`. Gives each label that may be a total's, with its first row and number of rows."""
        found = [
            f"""SELECT rowid AS at_, {at} AS place, {cell} AS label,
                    concat({", ".join(["''", *self._cells[:at]])}) = '' AS begins
                FROM {self._rows} WHERE if({_has_word(cell)}, regexp_full_match({cell}, '{_LABEL}'), false)"""
            for at, (cell, kind) in enumerate(self._kinds.items())
            if kind == "VARCHAR" and self._ask(f"SELECT 1 FROM {self._rows} WHERE {_has_word(cell)} LIMIT 1")
        ][:_MOST_COLUMNS] or ["SELECT 0 AS at_, 0 AS place, '' AS label, false AS begins WHERE false"]
        self._ask(f"""
            CREATE OR REPLACE TEMP TABLE labels AS
            SELECT DISTINCT ON (at_) *, place || ' ' || lower(label) AS key,
                regexp_full_match(label, '{_TOTAL}') AS plain, regexp_full_match(label, '{_MEAN}') AS mean
            FROM ({" UNION ALL ".join(found)}) ORDER BY at_, place
        """)
        # A vague label that occurs once must begin its row: `all good` in a column of remarks does not.
        lone = "SELECT key FROM labels GROUP BY key HAVING count(*) = 1"
        self._ask(f"DELETE FROM labels WHERE NOT (plain OR begins) AND key IN ({lone})")
        return self._ask("SELECT key, min(at_), count(*), bool_or(plain) FROM labels GROUP BY key")

    def _named(self, keys: list[str]) -> str:
        found = self._ask("SELECT label, count(*) FROM labels WHERE key IN ? GROUP BY label ORDER BY min(at_)", keys)
        listed = ", ".join(repr(label) for label, _ in found[:3]) + (" and others" if len(found) > 3 else "")
        rows = sum(times for _, times in found)
        return f"the row {listed}" if rows == 1 else f"{rows:,} rows ({listed})"

    def _number(self, cell: str, mark: str) -> str:
        if self._kinds[cell] != "VARCHAR":
            return f"try_cast({cell} AS DOUBLE)" if NUMERIC.fullmatch(self._kinds[cell]) else "NULL::DOUBLE"
        decoration = rf"{CURRENCY}|[\s\pZ%''’{',' if mark == '.' else '.'}]"
        bare = f"regexp_replace(replace({cell}, '−', '-'), '{decoration}', '', 'g')"
        digits = f"if(regexp_full_match({cell}, '[0-9]+'), {cell}, replace({bare}, ',', '.'))"
        return f"try_cast(if(regexp_matches({cell}, '[0-9]'), {digits}, NULL) AS DOUBLE)"

    def _figures(self, among: str, mark: str) -> list[str]:
        """The columns in which some of these rows have a number other than zero."""
        tests = ", ".join(f"bool_or({self._number(cell, mark)} <> 0)" for cell in self._cells)
        [found] = self._ask(f"SELECT {tests} FROM {self._rows} WHERE {among}")
        return [cell for cell, has_figure in zip(self._cells, found, strict=True) if has_figure][-_MOST_COLUMNS:]

    def _summing_labels(self) -> set[str]:
        """A plain total must be the sum in some column. Under a vaguer label, it must be in half of them."""
        summing: set[str] = set()
        for (place,) in self._ask("SELECT DISTINCT place FROM labels"):
            for mark in ".,":
                is_open = self._ask(f"FROM labels WHERE place = {place} AND key NOT IN ? LIMIT 1", [*summing])
                labelled = f"rowid IN (SELECT at_ FROM labels WHERE place = {place})"
                figures = self._figures(labelled, mark) if is_open else []
                if not figures or (mark == "," and all(self._kinds[cell] != "VARCHAR" for cell in figures)):
                    break
                fits = " UNION ALL ".join(f"({self._fits(cell, place, mark)})" for cell in figures)
                found = self._ask(f"""
                    SELECT key FROM labels LEFT JOIN (
                        SELECT at_, count(*) AS figures, count(*) FILTER (fits) AS fitting FROM ({fits}) GROUP BY at_
                    ) USING (at_) WHERE place = {place} GROUP BY key
                    HAVING bool_and(coalesce(fitting > 0 AND (plain OR 2 * fitting >= figures), false))
                """)
                summing |= {key for (key,) in found}
        return summing

    def _fits(self, cell: str, place: int, mark: str) -> str:
        """Whether each labelled figure sums up the block above or below it, all rows, or those alike in all else."""
        others = ", ".join(["0", *(other for at, other in enumerate(self._cells) if other != cell and at != place)])
        sums = "sum(v) AS total, count(v) AS parts, count(*) FILTER (v <> 0) AS sizable"
        return f"""
            WITH cells AS (
                SELECT rowid AS at_, {self._number(cell, mark)} AS v, hash({others}) AS rest FROM {self._rows}
            ),
            marks AS (SELECT *, lag(at_, 1, -1) OVER (ORDER BY at_) AS above FROM labels),
            figures AS (FROM marks JOIN cells USING (at_) WHERE place = {place} AND v <> 0),
            data AS (
                SELECT v, rest, coalesce(labels.at_, -1) AS block
                FROM cells ASOF LEFT JOIN labels ON cells.at_ >= labels.at_ WHERE block <> cells.at_
            ),
            blocks AS (SELECT block, {sums} FROM data GROUP BY block),
            alike AS (SELECT rest, {sums} FROM data SEMI JOIN figures USING (rest) GROUP BY rest)
            SELECT at_, bool_or(
                sizable >= if(plain, 1, 2) AND abs(v - total / if(mean, parts, 1)) <= {_ROUNDING} * abs(v)
            ) AS fits FROM figures JOIN (
                SELECT at_, total, parts, sizable FROM figures JOIN blocks ON block = above
                UNION ALL SELECT at_, total, parts, sizable FROM figures JOIN blocks ON block = at_
                UNION ALL SELECT at_, total, parts, sizable FROM figures JOIN alike USING (rest)
                UNION ALL SELECT at_, total, parts, sizable FROM figures, (SELECT {sums} FROM data)
            ) USING (at_) GROUP BY at_"""

    def _closes(self, at: int) -> bool:
        """A last row that begins with the word, unless its figures are as small as those of any other."""
        if len(self._cells) == 1 or self._count == 1 or not self._ask(f"FROM labels WHERE at_ = {at} AND begins"):
            return False
        sizes = [f"abs({self._number(cell, mark)})" for mark in ".," for cell in self._figures(f"rowid = {at}", mark)]
        own, others = f"FILTER (rowid = {at})", "FILTER (rowid NOT IN (SELECT at_ FROM labels))"
        tests = " OR ".join(f"max({size}) {own} >= coalesce(max({size}) {others}, 0)" for size in sizes)
        return not sizes or bool(self._ask(f"SELECT {tests} FROM {self._rows}")[0][0])

    def _ends_in_bare_sums(self) -> bool:
        """A last row with no label where all others have one, and only their exact sums."""
        at, *row = self._last[0]
        empty = [cell for cell, value in zip(self._cells, row, strict=True) if not value]
        if not empty or self._count < 3 or (len(row) - len(empty)) * (self._count - 1) <= 2:
            return False
        is_labelled = " OR ".join(f"count(nullif({cell}::VARCHAR, '')) = {self._count - 1}" for cell in empty)
        for mark in ".,":
            numbers = [self._number(cell, mark) for cell in self._figures(f"rowid = {at}", mark)]
            if len(numbers) == min(len(row) - len(empty), _MOST_COLUMNS):
                lasts = {number: f"max({number}) FILTER (rowid = {at})" for number in numbers}
                sums = " AND ".join(f"abs(sum({n}) - 2 * {last}) <= 1e-9 * abs({last})" for n, last in lasts.items())
                if self._ask(f"SELECT ({is_labelled}) AND {sums} FROM {self._rows}")[0][0]:
                    return True
        return False


def _has_word(cell: str) -> str:
    return f"length({cell}) <= {_LABEL_CHARS} AND regexp_matches({cell}, '{_ANY_WORD}')"


def _is_footnote(row: list[str | None]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) <= 1 and not any(re.fullmatch(r"\W*[\d.,]*\d\W*", cell) for cell in cells)
