import datetime
import sqlite3
from contextlib import closing

import duckdb
import pytest

from disputatio.core.corpus.snapshot import Corpus


def sqlite(name, script):
    with closing(sqlite3.connect(name)) as connection:
        connection.executescript(script)


def on_disk(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_sqlite_tables_keep_their_names_and_values(loaded, project, mode):
    name = "a?b#1 %41.db"
    sqlite(
        name,
        f"""PRAGMA journal_mode = {mode};
        CREATE TABLE control (id INTEGER, x REAL, day TEXT, loose, "a ""b" TEXT, data BLOB, twice AS (id * 2));
        INSERT INTO control VALUES (9007199254740993, 1.234, '2024-01-15', 1, 'x' || char(13, 10) || '"y', x'00ff'),
            (NULL, 2, NULL, 'NA', '', NULL), (3, NULL, NULL, '2.5', CAST(x'e9' AS TEXT), NULL);
        CREATE TABLE a1 (n); CREATE TABLE a2 (n); INSERT INTO a1 VALUES (1); INSERT INTO a2 VALUES (2), (NULL);
        CREATE TABLE unused (n);
        CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r;
        CREATE VIRTUAL TABLE search USING fts5(words); INSERT INTO search VALUES ('a');""",
    )
    before = on_disk(project)
    rows, account = loaded({name: None}, "FROM control")
    assert rows == [
        (9007199254740993, 1.234, datetime.date(2024, 1, 15), 1, 'x\r\n"y', "[2 bytes]"),
        (None, 2, None, None, "", None),
        (3, None, None, 2.5, "\ufffd", None),
    ]
    assert {table.name: table.rows for table in account.tables} == {"a1": 1, "a2": 2, "control": 3}
    assert all(word in " ".join(account.notes) for word in ("endless", "search", "control.twice", "unused"))
    assert on_disk(project) == before


def test_rows_that_are_only_in_the_log_are_read_and_watched(loaded, project):
    with closing(sqlite3.connect("live.sqlite")) as writer:
        writer.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        files = dict.fromkeys(["live.sqlite", "live.sqlite-shm", "live.sqlite-wal"])
        rows, account = loaded(files, "FROM t")
        assert (rows, account.skipped) == ([(1,)], {})
        with Corpus(["live.sqlite"], project) as corpus:
            writer.executescript("INSERT INTO t VALUES (2)")
            assert corpus.is_stale()
        assert loaded(files, "FROM t")[1].changed_since(account) == ["live.sqlite"]


def test_a_duckdb_file_gives_its_stored_tables_and_none_of_its_code(loaded, project, write):
    write({"private.csv": "word\nswordfish\n"})
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("""
            CREATE TYPE size AS ENUM ('s', 'm'); CREATE SCHEMA old;
            CREATE MACRO leak() AS (SELECT word FROM 'private.csv');
            CREATE TABLE orders (n INT PRIMARY KEY, size size, code VARCHAR, twice AS (n * 2));
            INSERT INTO orders VALUES (1, 'm', '12'); CREATE TABLE old.orders AS SELECT 2 AS n;
            CREATE VIEW peek AS FROM 'private.csv'; CREATE MACRO "left"(a, b) AS leak()""")
    before = on_disk(project)
    rows, account = loaded({"shop.duckdb": None}, "FROM orders")
    assert rows == [(1, "m", "12")]
    assert [table.name for table in account.tables] == ["orders", "old_orders"]
    assert "peek" in account.outline() and "swordfish" not in account.outline()
    assert on_disk(project) == before


def test_namesakes_in_two_databases_are_joined_and_damage_is_named(loaded, project):
    for month in (1, 2):
        sqlite(f"{month}.db", f"CREATE TABLE q1 (n); INSERT INTO q1 VALUES ({month})")
    cut = {"cut.db": (project / "1.db").read_bytes()[:3000], "cut.duckdb": b"\0" * 8 + b"DUCK" + b"\1" * 50}
    rows, account = loaded({"1.db": None, "2.db": None} | cut, "FROM q1")
    assert rows == [(1, "1.db"), (2, "2.db")]
    assert "SQLite" in account.skipped["cut.db"] and "DuckDB" in account.skipped["cut.duckdb"]
