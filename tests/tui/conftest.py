import pytest

from tests.support import debates
from tests.support.environment import THOROUGH
from tests.tui.driving import blank


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr("disputatio.tui.run.screen.TICK", 0.03)
    monkeypatch.setattr("disputatio.tui.run.screen.WATCH", 0.05)


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    if not THOROUGH:
        monkeypatch.setattr("textual.widget.Widget.render_lines", blank)


@pytest.fixture
def script(server, project):
    """Lays out plan.md, and scripts a debate over it."""
    return lambda *replies: debates.arrange(server, project, {k: v for part in replies for k, v in part.items()})
