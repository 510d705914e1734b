import pytest

from tests.support.lifts import QUESTION, script_lift
from tests.support.workers import work_in_process


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    work_in_process(monkeypatch)


@pytest.fixture
def lift(server, cli):
    """Run a headless lift whose usual replies are replaced by these."""

    def run(replies=None, *flags):
        script_lift(server, replies)
        return cli("lift", QUESTION, "--json", *flags)

    return run
