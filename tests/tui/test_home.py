import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from disputatio.core.base import places
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal.store import Store
from disputatio.core.methods.table import METHODS
from disputatio.core.runs import history
from disputatio.core.runs.begin import start
from disputatio.tui.home.history import age
from tests.support import debates
from tests.support.product import play
from tests.support.server import Status
from tests.tui.driving import chairing

SMALL, LARGE = (80, 24), (160, 48)


async def stored(server, project, replies=debates.AGREEMENT, name="plan.md", **values):
    debates.arrange(server, project, replies)
    (project / name).write_text(debates.PLAN)
    return await play(start(RunRequest("debate", {"paths": [name], **values})))


def configure(name, text):
    (places.make_private(places.config_dir()) / name).write_text(text)


async def test_every_method_is_offered_with_when_it_fits():
    async with chairing(size=LARGE) as chair:
        await chair.sees("No runs yet", "No party is set up", "trial")
        for spec in METHODS.values():
            await chair.sees(spec.summary, spec.fits)
            await chair.press("j")


async def test_a_run_is_summarised_and_reopened_without_a_call(server, project):
    view = await stored(server, project, name="[b]x \x1b[31m.md")
    async with chairing(size=LARGE) as chair:
        await chair.sees("[b]x ␛[31m.md", "✓ agreement", view.id, "There is no way back", "anthropic:")
        await chair.press("tab", then="enter open")
        assert "resume" not in chair.text
        await chair.press("enter", then="Objections")
        assert chair.view.id == view.id
    assert len(server.requests) == 3


async def test_a_failed_run_is_resumed_with_a_key(server, project):
    await stored(server, project, debates.AGREEMENT | {"debate/lead-r1": Status(401)})
    server.script(debates.AGREEMENT)
    async with chairing(size=SMALL) as chair:
        await chair.sees("✗ failed")
        await chair.press("tab", "r", then="agreement")
        await chair.until(lambda: not chair.app.live.thread.running)
    assert server.roles().count("debate/critic-r1") == 1


async def test_a_run_is_resumed_with_other_settings(server, project):
    await stored(server, project, debates.DEADLOCK, mode="deadlock")
    async with chairing(size=SMALL) as chair:
        await chair.sees("● waiting")
        await chair.press("tab", "R", then="$ disputatio resume")
        await chair.press("right", then="--mode auto")
        await chair.press("enter")
        await chair.until(lambda: chair.app.live is not None)
        assert chair.app.live.session.view.settings.mode == "auto"


async def test_deleting_asks_first_and_refuses_a_live_run(server, project):
    await stored(server, project)
    folder = Store.of().find("last")
    async with chairing(size=SMALL) as chair:
        await chair.sees("✓ agreement")
        await chair.press("tab", "d", then="cannot be undone")
        await chair.press("n")
        with folder.held():
            await chair.press("d", then="cannot be undone")
            await chair.press("y", then="process")
        assert folder.journal.exists()
        await chair.press("d", then="cannot be undone")
        await chair.press("y", then=("No runs yet", "enter start"))
        await chair.until(lambda: not folder.path.exists())


async def test_the_filter_and_the_cursor_reach_past_the_first_page(server, project, monkeypatch):
    monkeypatch.setattr(history, "PAGE", 2)
    for name in ("oldest.md", "middle.md", "newest.md"):
        await stored(server, project, name=name)
    async with chairing(size=SMALL) as chair:
        await chair.sees("newest.md", "2 of 3")
        await chair.press("slash", *"oldest", then=("oldest.md", "1 of 3"))
        assert chair.text.count("just now") == 1
        await chair.press("escape", then="middle.md")
    async with chairing(size=SMALL) as chair:
        await chair.sees("2 of 3")
        await chair.press("tab", "j", then="oldest.md")


async def test_a_search_looks_into_ledgers_and_two_runs_are_compared(server, project):
    await stored(server, project, name="first.md")
    await stored(server, project, debates.DEADLOCK, name="second.md", max_rounds=2)
    async with chairing(size=(120, 50)) as chair:
        await chair.sees("first.md", "second.md")
        await chair.press("/", *"no way back", then="1 of 2")
        assert "dispute remains" not in chair.text
        await chair.press("enter", "=", then="press = on another run")
        await chair.press("/", "escape", "g", "=", then=("Compare", "same text", "There is no way back"))


async def test_a_run_from_elsewhere_appears_by_itself(server, project, monkeypatch):
    monkeypatch.setattr("disputatio.tui.home.screen._POLL", 0.05)
    async with chairing(size=SMALL) as chair:
        await chair.sees("No runs yet")
        await asyncio.to_thread(asyncio.run, stored(server, project))
        await chair.sees("✓ agreement")


async def test_a_damaged_run_and_a_bad_config_are_reported(server, project):
    await stored(server, project)
    Store.of().find("last").journal.write_text("nonsense\n{}\n")
    await stored(server, project, name="sound.md")
    configure("config.toml", "colour = 3")
    async with chairing(size=LARGE) as chair:
        await chair.sees("sound.md", "events.jsonl", "colour: unknown key")


async def test_keys_can_be_remapped_and_hints_follow():
    configure("keymap.toml", 'home.parties = "f5"')
    async with chairing(size=SMALL) as chair:
        await chair.sees("f5 choose")
        await chair.press("question_mark", then=("home.parties", "New debate"))
        await chair.press("escape", "f5", then="Trial preset")


@pytest.mark.parametrize(
    ("seconds", "words"), [(-5, "just now"), (59, "just now"), (3599, "59 min ago"), (3600, "1 h ago")]
)
def test_age(seconds, words):
    now = datetime.now(UTC)
    assert age(now - timedelta(seconds=seconds), now) == words


def test_the_first_frame_needs_no_engine():
    heavy = "{'pydantic', 'sqlite3', 'jinja2', 'anthropic', 'openai'}"
    code = f"import sys, disputatio.tui.app, disputatio.tui.home.screen; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
