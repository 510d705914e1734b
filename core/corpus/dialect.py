"""Outside words put safely into DuckDB's SQL, and the names of its types."""

import re

NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)")
CURRENCY = "[$€£¥₹]"


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.encode(errors="replace").decode().replace("\0", "").replace("'", "''") + "'"


def words(identifier: str) -> list[str]:
    """The words of a name such as `appVersion`, `user_id` or `Order No.`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", identifier).lower())
