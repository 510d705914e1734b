"""SQL by which rows are put in the order of time, or dealt out at random."""

import re
from collections.abc import Mapping

from disputatio.core.corpus.dialect import name

DATED = re.compile(r"DATE|TIMESTAMP.*")
LINE_ORDER = ("path", "line")  # the time of a log


def time_key(columns: Mapping[str, str]) -> str:
    """One value that sorts as the time does. `columns` has the names and types of its parts, the coarsest first."""
    parts = []
    for column, kind in columns.items():
        if kind == "VARCHAR" and tuple(columns) != LINE_ORDER:  # `Feb` and `week 9` do not sort as text
            parts.append(f"month(try_strptime({name(column)}, ['%b', '%B']))")
            parts.append(f"TRY_CAST(regexp_extract_all({name(column)}, '[0-9]+') AS BIGINT[])")
        parts.append(name(column))
    return parts[0] if len(parts) == 1 else f"row({', '.join(parts)})"


def salted(key: str, salt: int = 7046029254386353131) -> str:
    """A column may itself have been made from a hash of the row's number, and a deal must not follow it."""
    return f"hash(xor(hash({key}), {salt}::UBIGINT))"


def normal(draw: str) -> str:
    """A standard normal value for each whole number, by Box and Muller's method."""
    first, second = (f"((hash({draw} * 2 + {half}) >> 11) + 0.5::DOUBLE) / pow(2, 53)" for half in (1, 2))
    return f"(sqrt(-2 * ln({first})) * cos(2 * pi() * {second}))"
