import os

import pytest

from disputatio.core.base.config import config_path, load_config
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import default_seats
from disputatio.core.parties.table import PROVIDERS
from disputatio.tui.setup.choices import setups
from tests.support import debates
from tests.tui.driving import chairing, debate

SMALL = (80, 24)


@pytest.fixture(autouse=True)
def own_environment(home):
    """The screen sets variables, which must not outlive a test."""
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]


@pytest.fixture
def keyless(server, project, monkeypatch):
    debates.arrange(server, project)
    for vendor in naming.VENDORS:
        monkeypatch.delenv(naming.KEY_VARIABLES[vendor])
    return server


async def go_to(chair, title):
    await chair.sees("Choices")
    await chair.press(*"j" * [setup.title for setup in setups()].index(title))


async def from_home(chair, title):
    await chair.sees("No party is set up")
    await chair.press("p")
    await go_to(chair, title)


def test_every_provider_and_preset_is_offered():
    offered = " ".join(f"{setup.on_the_command_line} {setup.takes}" for setup in setups()).lower()
    assert [name for name in (*PROVIDERS, *naming.PRESETS) if name not in offered] == []


async def test_a_hosted_provider_takes_its_models_its_address_and_its_key(keyless):
    async with chairing(size=SMALL) as chair:
        await from_home(chair, PROVIDERS["azure"].title)
        await chair.press("enter", *"one", "tab", *"two", "enter", then="✗")
        await chair.press("tab", *keyless.url, "tab", *"dummy-key", then="•••")
        assert "dummy-key" not in chair.text
        await chair.press("enter", then="A one  B two")
    assert default_seats(load_config()) == ("azure:one", ["azure:two"])
    assert (os.environ["AZURE_OPENAI_ENDPOINT"], os.environ["AZURE_OPENAI_API_KEY"]) == (keyless.url, "dummy-key")


async def test_a_preset_states_its_size_and_caveat_and_is_not_saved_unasked(monkeypatch):
    monkeypatch.setattr(naming, "missing", lambda party: None)
    async with chairing(size=SMALL) as chair:
        await from_home(chair, "Trial preset")
        await chair.sees("8 GB", "270 MB", "5 times in 10")
        await chair.press("enter", then="A SmolLM2")
        await chair.loses("No party is set up")
    assert load_config().preset == "trial" and not config_path().exists()


async def test_a_way_that_is_not_ready_says_why_and_cannot_be_chosen(monkeypatch):
    monkeypatch.setenv("PATH", "")
    async with chairing(size=(120, 30)) as chair:
        await from_home(chair, "Codex")
        await chair.sees("not ready", "the codex program is not on PATH")
        await chair.press("enter", then="is unavailable")
    assert default_seats(load_config()) == (None, [])


async def test_a_waiting_run_starts_on_named_models_which_are_saved(keyless):
    async with chairing(debate(), size=SMALL) as chair:
        await go_to(chair, "Another server")
        await chair.press("s", then="Address")
        await chair.write("nowhere")
        await chair.press("tab", "x", "tab", "y", "enter", then="✗")
        await chair.press("shift+tab", "shift+tab")
        await chair.write(f"{keyless.url}/v1")
        await chair.press("enter", then="agreement")
    assert [request.model for request in keyless.requests] == ["y", "x", "y"]
    assert config_path().read_text() == f'a = "chat:x@{keyless.url}/v1"\nb = "chat:y@{keyless.url}/v1"\n'


async def test_one_pasted_key_is_used_and_neither_shown_nor_stored(keyless, home):
    async with chairing(debate(), size=SMALL) as chair:
        await go_to(chair, "API keys")
        await chair.press("s", then="OPENAI_API_KEY")
        await chair.press("enter", then="at least one key")
        await chair.write(" dummy-pasted ")
        await chair.sees("•••")
        assert "dummy-pasted" not in chair.text
        await chair.press("enter", then="agreement")
        assert chair.view.degraded
    assert ["dummy-pasted" in str(request.headers) for request in keyless.requests] == [True] * 3
    assert not [path for path in home.rglob("*") if path.is_file() and b"dummy-pasted" in path.read_bytes()]


async def test_backing_out_starts_nothing(keyless):
    async with chairing(debate(), size=SMALL) as chair:
        await chair.sees("Choices")
        await chair.press("escape", then="No runs yet")
    assert not keyless.requests
