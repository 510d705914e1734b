"""A database in use keeps its latest rows in a log beside it, and changes while its own file does not."""

from pathlib import Path

LOG_SUFFIXES = ("-wal", ".wal")  # of SQLite and of DuckDB

_DATABASES = ("", ".db", ".db3", ".s3db", ".sqlite", ".sqlite3", ".duckdb", ".ddb", ".gpkg")


def logs_of(path: Path) -> list[Path]:
    if path.suffix.lower() not in _DATABASES:
        return []
    return [log for suffix in LOG_SUFFIXES if (log := Path(f"{path.resolve()}{suffix}")).is_file()]
