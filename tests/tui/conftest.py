import pytest

from tests.support import debates


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr("disputatio.tui.run.screen.TICK", 0.03)
    monkeypatch.setattr("disputatio.tui.run.screen.WATCH", 0.05)


@pytest.fixture
def script(server, project):
    """Lays out plan.md, and scripts a debate over it."""
    return lambda *replies: debates.arrange(server, project, {k: v for part in replies for k, v in part.items()})
