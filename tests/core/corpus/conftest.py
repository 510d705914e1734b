import duckdb
import pytest

from disputatio.core.corpus.account import Account
from disputatio.core.corpus.dialect import literal
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.worker.load import load


@pytest.fixture(scope="session")
def reader():
    """One for all: starting DuckDB takes longer than most cases."""
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def loaded(project, tmp_path, write, reader):
    """The loader in this process, which is quicker than a worker for each case. A file given as None exists."""

    def loaded(files, query="FROM records", **options):
        write({name: content for name, content in files.items() if content is not None})
        database = tmp_path / "snapshot.duckdb"
        database.unlink(missing_ok=True)
        request = {"reading": Reading.chosen(options).model_dump(), "report": lambda *_: None}
        account = Account.model_validate(load(database=str(database), cwd=str(project), files=list(files), **request))
        reader.execute(f"ATTACH {literal(str(database))} AS snapshot (READ_ONLY); USE snapshot")
        try:
            return reader.execute(query).fetchall(), account
        finally:
            reader.execute("USE memory; DETACH snapshot")

    return loaded
