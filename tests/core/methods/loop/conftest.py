import pytest

from disputatio.core.launch import begin
from disputatio.core.run.flow import Order
from tests.support import loops


@pytest.fixture
def small(server, project):
    """The arguments of a loop on a four-row table, scripted to hold in its first round."""
    (project / "data.csv").write_text("name,size\nant,1\nbee,2\ncat,3\ndog,6\n")
    server.script(loops.small_script())
    return ["loop", "Things are big", "--corpus", "data.csv", "--json"]


@pytest.fixture
def session(small):
    """The same loop, for a moderator to sit in on."""
    return lambda **values: begin.start(Order("loop", {"claim": "Things are big", "corpus": ["data.csv"], **values}))
