import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.runs import begin
from tests.support import loops
from tests.support.workers import work_in_process


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    work_in_process(monkeypatch)


@pytest.fixture
def small(server, project):
    """The arguments of a loop on a census of four rows, scripted to hold in its first round."""
    (project / "data.csv").write_text("name,size\nant,1\nbee,2\ncat,3\ndog,6\n")
    server.script(loops.small_script())
    return ["loop", "Things are big", "--corpus", "data.csv", "--sampling", "census", "--json"]


@pytest.fixture
def session(small):
    """The same loop, for a moderator to sit in on."""
    return lambda **values: begin.start(
        RunRequest("loop", {"claim": "Things are big", "corpus": ["data.csv"], "sampling": "census", **values})
    )
