"""The options that say how a table is read. They are cheap to import, for `--help`."""

from disputatio.core.base.options import Option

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
        "totals", "Keep the rows of tables that are labelled as totals, or drop them all.", choices=("keep", "drop")
    ),
)
