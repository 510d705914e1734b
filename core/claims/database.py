"""The SQLite file: its schema, its version, and transactions over it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from disputatio.core.base import places
from disputatio.core.claims.words import searchable
from disputatio.core.errors import StoreError, cannot_write

Access = Literal["read", "change", "create"]
_PATIENCE = 120  # seconds to wait for another process's write

_TABLES = {
    "claims": """id INTEGER PRIMARY KEY, statement TEXT NOT NULL, source TEXT NOT NULL, confidence REAL NOT NULL,
        context TEXT NOT NULL, domain TEXT NOT NULL, topic TEXT NOT NULL, value TEXT NOT NULL,
        scope REAL, reversibility REAL, stakes REAL, grounds TEXT NOT NULL, added_at TEXT NOT NULL,
        topic_key TEXT NOT NULL, side_key TEXT NOT NULL, fingerprint BLOB NOT NULL""",
    "checks": "claim INTEGER PRIMARY KEY REFERENCES claims, at TEXT NOT NULL",
    "contradictions": "id INTEGER PRIMARY KEY, detected_at TEXT NOT NULL, topic TEXT NOT NULL, topic_key TEXT UNIQUE",
    # `delta` is the record's composite once this entry is counted. It never falls, so an index finds the grave ones.
    "entries": """id INTEGER PRIMARY KEY, contradiction INTEGER NOT NULL REFERENCES contradictions,
        kind TEXT NOT NULL, data TEXT NOT NULL, claim INTEGER REFERENCES claims, delta REAL""",
    "filings": "key TEXT PRIMARY KEY, at TEXT NOT NULL, result TEXT NOT NULL",
}

# Step N takes a file from version N to N + 1, in the transaction that first opens it. Add steps; never edit one.
MIGRATIONS: list[list[str]] = [
    [
        *(f"CREATE TABLE {table} ({columns})" for table, columns in _TABLES.items()),
        *(
            f"CREATE TRIGGER no_{act}_{table} BEFORE {act} ON {table} "
            "BEGIN SELECT RAISE(ABORT, 'the register is append-only'); END"
            for table in _TABLES
            for act in ("update", "delete")
        ),
        "CREATE INDEX claims_by_side ON claims (topic_key, side_key)",
        "CREATE INDEX claims_by_fingerprint ON claims (fingerprint, added_at)",
        "CREATE INDEX entries_by_record ON entries (contradiction)",
        "CREATE INDEX entries_by_claim ON entries (claim) WHERE claim IS NOT NULL",
        "CREATE INDEX entries_by_delta ON entries (delta) WHERE delta IS NOT NULL",
        "CREATE VIRTUAL TABLE search USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2')",
    ],
    # Entries may have more keys and negative weights. A claim's grounds are searched, under the negative of its id.
    [
        """INSERT INTO search (rowid, text)
        SELECT -claims.id, searchable(group_concat(json_extract(ground.value, '$.note'), char(10)))
        FROM claims, json_each(nullif(grounds, '')) ground GROUP BY claims.id"""
    ],
]


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer Disputatio (schema {version}). Upgrade to open it.")
    return version


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    if _version(db, path) == len(MIGRATIONS):
        return
    db.create_function("searchable", 1, searchable)
    db.execute("BEGIN IMMEDIATE")
    for step in MIGRATIONS[_version(db, path) :]:  # read again: another process may have been first
        for statement in step:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")


def _create(path: Path) -> None:
    try:
        places.make_private(path.parent)
        # Only if missing: closing any descriptor of a file drops the locks that other threads hold on it.
        if not path.exists():
            path.touch(0o600, exist_ok=False)
    except FileExistsError as error:
        if not path.is_file():
            raise cannot_write(path, error) from None
    except OSError as error:
        raise cannot_write(path, error) from None


def _explain(error: sqlite3.DatabaseError, path: Path) -> StoreError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        cure = "Another process is writing to it; try again when it is done."
    elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
        cure = "The file was left alone. Restore it from a backup, or move it away to start afresh."
    else:
        cure = "Nothing was changed. Check the free space and the file's permissions."
    return StoreError(f"Cannot use the register {path}: {error}. {cure}")


@contextmanager
def transaction(path: Path, access: Access) -> Iterator[sqlite3.Connection]:
    """All of it is kept or none. Only `create` makes the file; otherwise a missing one is an empty register."""
    if access == "create":
        _create(path)
    target = path if path.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(target, timeout=_PATIENCE, isolation_level=None)) as db:
            # A file that cannot be written can still be read: version 2 only finds more.
            if not (access == "read" and _version(db, path) == 1 and not os.access(path, os.W_OK)):
                _migrate(db, path)
            db.execute("PRAGMA cache_size = -65536")
            db.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # our own mistake
    except sqlite3.DatabaseError as error:
        raise _explain(error, path) from None
