"""Connections to a snapshot, and what its tables hold."""

import glob
import os
from pathlib import Path

import duckdb

from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.worker.sources import is_gzipped

Connection = duckdb.DuckDBPyConnection

_MAX_THREADS = 8  # each has buffers of its own, so memory grows with their number


def connect(database: str, memory: int, *, read_only: bool) -> Connection:
    connection = duckdb.connect(
        database,
        read_only=read_only,
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{memory}B",
            "threads": min(os.cpu_count() or 1, _MAX_THREADS),
        },
    )
    connection.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
    return connection


def file_argument(path: Path) -> str:
    """This very file: no character of its name is a pattern, and no folder is a column."""
    return f"{literal(glob.escape(str(path)))}, hive_partitioning = false"


def compression_of(path: Path) -> str:
    return "'gzip'" if is_gzipped(path) else "'uncompressed'"


def columns_of(connection: Connection, table: str) -> dict[str, str]:
    """Names and types, in order."""
    return {row[0]: row[1] for row in connection.execute(f"DESCRIBE {name(table)}").fetchall()}


def count(connection: Connection, table: str) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {name(table)}").fetchall()[0][0])
