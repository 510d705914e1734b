"""The options that say how a table is read. They are cheap to import, for `--help`."""

from disputatio.core.base.options import ENCODING, Option

READING = (
    Option("decimal", "The decimal mark in tables, where it is ambiguous.", choices=("point", "comma")),
    Option("date_order", "The order of dates in tables, where it is ambiguous.", choices=("dmy", "mdy", "ymd")),
    Option(
        "century",
        "The first of the hundred years that two-digit years mean. Default: 1950.",
        "int",
        "YEAR",
        minimum=1000,
    ),
    Option("na", "Whether NA among labels is a missing value, or text such as a region.", choices=("missing", "text")),
    Option(
        "missing",
        "A value that marks a missing one in tables, such as -999. With none, what looks like such a marker is kept.",
        metavar="TEXT",
        repeat=True,
    ),
    Option("totals", "Keep the rows of totals and notes in tables, or drop every total.", choices=("keep", "drop")),
    Option("header_row", "The row of a table that names its columns; 0 if none does.", "int", "N", minimum=0),
    Option("sheet", "The one sheet of a workbook to read.", metavar="NAME"),
    ENCODING,
)
