"""Outside words put safely into DuckDB's SQL, and the names of its types."""

import re

NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)")


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.encode(errors="replace").decode().replace("\0", "").replace("'", "''") + "'"
