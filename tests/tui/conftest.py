import pytest
from textual.css.parse import parse

from tests.support import debates

_PARSED = {}


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr("disputatio.tui.run.screen.TICK", 0.03)
    monkeypatch.setattr("disputatio.tui.run.screen.WATCH", 0.05)


@pytest.fixture(autouse=True)
def styles_parsed_once(monkeypatch):
    """Each console would parse the same style sheets anew."""

    def remembering(*source, variable_tokens, **options):
        key = repr((source, options, [(name, [t.value for t in tokens]) for name, tokens in variable_tokens.items()]))
        if key not in _PARSED:
            _PARSED[key] = list(parse(*source, variable_tokens=variable_tokens, **options))
        return _PARSED[key]

    monkeypatch.setattr("textual.css.stylesheet.parse", remembering)


@pytest.fixture
def script(server, project):
    """Lays out plan.md, and scripts a debate over it."""
    return lambda *replies: debates.arrange(server, project, {k: v for part in replies for k, v in part.items()})
