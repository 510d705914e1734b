"""Dates as people write them, in SQL."""

import re

from disputatio.core.corpus.dialect import literal

ORDERS = ("dmy", "mdy", "ymd")
CENTURY = 1950
NAME = re.compile(r"(\b|_)(date|day|datum)(\b|_)", re.IGNORECASE)

ISO_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?"

_TIME = r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)?"
YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
YEAR_LAST = r"\d\d?(/\d\d?/(\d\d)?|-\d\d?-\d\d|\.\d\d?\.\d\d)\d\d( .*)?"
SHORT = r"(\d\d?)([-/.])(\d\d?)[-/.](\d\d?)( .*)?"
SHORT_NAMED = r"(\d\d?[- ]\pL+[- ]|\pL+ \d\d?, )(\d\d)( .*)?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTH = "(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|月"
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%y", "%d-%b-%Y", "%Y年%m月%d日")


def is_date(value: str, column: str) -> str:
    """24-01-15 is one, but under most names 3-1-10 is a score, and 10.1.20 a version."""
    part = r"\d\d?" if NAME.search(column) else r"\d\d"
    forms = [YEAR_FIRST, YEAR_LAST, rf"({part}-{part}-{part}|{part}\.{part}\.\d\d|\d\d/\d\d?/\d\d?)( \d\d?:.*)?"]
    return f"""CASE
        WHEN regexp_full_match({value}, '{"|".join(forms)}') THEN true
        WHEN regexp_matches({value}, '{_MONTH}') THEN try_strptime({value}, {_formats(_NAMED_MONTHS)}) NOTNULL END"""


def with_century(value: str, order: str, century: int) -> str:
    """The text of a date, with a year of two digits written out."""

    def part(form: str, number: int) -> str:
        return f"regexp_extract({value}, '^{form}$', {number})"

    def year(digits: str) -> str:
        full = f"{century} + (try_cast({digits} AS INT) + 100 - {century % 100}) % 100"
        return f"if(length({digits}) = 2, ({full})::VARCHAR, '?')"

    first, second, third, time = (part(SHORT, number) for number in (1, 3, 4, 5))
    if order == "ymd":
        written = f"{year(first)} || '-' || {second} || '-' || {third}"
    else:
        written = f"{first} || '/' || {second} || '/' || {year(third)}"
    return f"""CASE
        WHEN regexp_full_match({value}, '{SHORT}') THEN {written} || {time}
        WHEN regexp_full_match({value}, '{SHORT_NAMED}')
            THEN {part(SHORT_NAMED, 1)} || {year(part(SHORT_NAMED, 2))} || {part(SHORT_NAMED, 3)}
        ELSE {value} END"""


def moment(value: str, order: str) -> str:
    """A TIMESTAMP, or null."""
    start = "%m/%d/" if order == "mdy" else "%d/%m/"
    iso = rf"regexp_replace({value}, '^(\d+)[/.](\d+)[/.]', '\1-\2-')"
    padded = rf"regexp_replace({iso}, '([ T]\d\d?:\d\d)( ?[Z+-].*)?$', '\1:00\2')"
    year_last = f"try_strptime(translate({value}, '.-', '//'), {_formats((f'{start}%y', f'{start}%Y'))})"
    return f"""CASE
        WHEN regexp_full_match({value}, '{YEAR_FIRST}') THEN try_cast({padded} AS TIMESTAMPTZ)::TIMESTAMP
        WHEN regexp_full_match({value}, '{YEAR_LAST}') THEN {"NULL" if order == "ymd" else year_last}
        ELSE try_strptime({value}, {_formats(_NAMED_MONTHS)}) END"""


def _formats(days: tuple[str, ...]) -> str:
    return f"[{', '.join(literal(day + clock) for day in days for clock in _CLOCKS)}]"
