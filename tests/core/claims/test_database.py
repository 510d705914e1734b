import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from disputatio.core.claims import Register, database
from disputatio.core.claims.tables import Tables
from disputatio.core.errors import InputError, StoreError
from tests.test_samples import narrowed

SAMPLES = Path(__file__).parents[2] / "samples"
PROCESSES = multiprocessing.get_context("fork")


def sql(register, statement):
    with closing(sqlite3.connect(register.path)) as db:
        return db.execute(statement).fetchall()


def test_reading_creates_nothing_and_the_file_is_private(register, home):
    assert (register.contradictions(), register.ask("t").truth, json.loads(register.export())) == ([], 0, [])
    with pytest.raises(InputError):
        register.reopen("X1")
    assert not home.exists()
    register.add("a")
    assert (register.path.stat().st_mode & 0o777, register.path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize("statement", ["DELETE FROM claims", "UPDATE entries SET kind = 'x'"])
def test_the_file_itself_refuses_to_forget(register, clash, statement):
    clash()
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(register, statement)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_register_opens_whole(register, version):
    register.path.parent.mkdir(parents=True)
    shutil.copy(SAMPLES / f"register-{version}.sqlite3", register.path)
    stored = json.loads((SAMPLES / f"register-{version}.json").read_text())
    assert narrowed(json.loads(register.export()), stored) == stored
    assert register.search("lunch")[0].statement == "Lunch is at noon"
    assert register.add("again", topic="port", value="80").contradictions[0].id == "X1"


def test_the_grounds_of_an_older_file_become_searchable(register, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", database.MIGRATIONS[:1])
        register.add("Plain")
    grounds = json.dumps([{"note": "one"}, {"note": "企鹅的喙更浅 shallower"}])
    with closing(sqlite3.connect(register.path)) as db, db:
        db.execute(
            "INSERT INTO claims VALUES (2, 'r < 0', '', 1, '', '', '', '', 1, 1, 1, ?, '', '', '', '')", [grounds]
        )
    assert [claim.id for word in ("shallower", "企鹅") for claim in register.search(word)] == ["C2", "C2"]


def test_an_older_file_is_migrated_and_a_newer_one_refused(register, clash, monkeypatch):
    clash()
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ["CREATE TABLE later (x)"]])
        assert len(register.claims()) == 2
    assert sql(register, "SELECT * FROM later") == []
    with pytest.raises(StoreError, match="Upgrade"):
        register.claims()


def test_a_damaged_file_is_named_and_left_alone(register):
    register.path.parent.mkdir(parents=True)
    register.path.write_text("not a database " * 100)
    with pytest.raises(StoreError, match="left alone"):
        register.add("a")
    assert register.path.read_text() == "not a database " * 100


def test_a_state_folder_that_cannot_be_made_is_a_clear_error(register, home):
    home.write_text("a file")
    with pytest.raises(StoreError, match="Cannot write"):
        register.add("a")


def test_twenty_processes_write_at_once(register):
    together = PROCESSES.Barrier(20)

    def write(number):
        together.wait()
        for topic in "ab":
            Register().add(f"{topic} is {number}", topic=topic, value=str(number))

    writers = [PROCESSES.Process(target=write, args=(number,)) for number in range(20)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 20
    assert [len(record.sides) for record in register.contradictions()] == [20, 20]


def test_a_kill_in_mid_write_leaves_the_register_whole(register, clash):
    clash()
    before, size = register.export(), register.path.stat().st_size
    Path("many.csv").write_text("statement,topic,value\n" + "".join(f"claim {n},port,{n}\n" for n in range(500)))

    def die_before_the_commit():
        def die(tables):
            tables._db.execute("PRAGMA cache_size = 1")  # so that half-written pages reach the file
            tables.add_filing("large", "x" * 500_000)
            os.kill(os.getpid(), signal.SIGKILL)

        Tables.note_settlements = die
        register.import_file("many.csv")

    writer = PROCESSES.Process(target=die_before_the_commit)
    writer.start()
    writer.join()
    assert (writer.exitcode, register.path.stat().st_size > size) == (-signal.SIGKILL, True)
    assert (register.export(), sql(register, "PRAGMA integrity_check")) == (before, [("ok",)])
    assert register.import_file("many.csv").added == 500
