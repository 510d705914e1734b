"""Every screen as text, at 80x24 and wide. To renew them: RENEW_SNAPSHOTS=1 pytest tests/tui/test_snapshots.py

The runs are real, and are shown with one id and one time, so that no machine, path or clock shows.
"""

import asyncio
import os
import re
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from pathlib import Path

import pytest
from textual.screen import Screen

from disputatio.core.claims import Register
from disputatio.core.engine.journal.file import encode
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.methods.table import METHODS
from disputatio.core.report import loading
from disputatio.tui import keymap
from disputatio.tui.run.starting import StartingScreen
from tests.support import debates, loops
from tests.support.product import play
from tests.support.workers import work_in_process
from tests.tui.driving import chairing, debate, method

FOLDER = Path(__file__).parent / "snapshots"
SEATS = {"a": "anthropic:lead", "b": ["openai:critic"]}
NOON = datetime(2026, 1, 5, 12).timestamp()
MASKS = {r"\d{4}-\d\d-\d\d \d\d:\d\d": "2026-01-05 12:00", r"╭─ Pick from .*": "╭─ Pick from PROJECT"}

pytestmark = pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])


class Camera:
    def __init__(self, chair):
        self.chair = chair

    @property
    def text(self):
        text = self.chair.text
        for pattern, mask in MASKS.items():
            text = re.sub(pattern, mask, text)
        return f"[{type(self.chair.app.screen).__name__}]\n" + re.sub(" +$", "", text, flags=re.MULTILINE) + "\n"

    async def shows(self, name, *keys, then=()):
        await self.chair.press(*keys, then=then)
        path = FOLDER / "{}.{}x{}.txt".format(name, *self.chair.app.size)
        if os.environ.get("RENEW_SNAPSHOTS"):
            before = None
            while before != (before := self.text):
                await asyncio.sleep(0.4)
            path.write_text(before, "utf-8")
        expected = path.read_text("utf-8")
        with suppress(AssertionError):
            await self.chair.until(lambda: self.text == expected)
        assert self.text == expected, "To renew them: RENEW_SNAPSHOTS=1 pytest tests/tui/test_snapshots.py"


@asynccontextmanager
async def watching(size, run=None):
    async with chairing(size=size) as chair:
        if run:
            Path(run.id).symlink_to(run.path)
            chair.app.open_stored(RunFolder(Path(run.id)))
            await chair.sees(" mode")
        yield Camera(chair)


async def timeless(begin, name="demo"):
    session = begin({})
    await play(session)
    folder = RunFolder(session.folder.path.rename(session.folder.path.with_name(f"20260105-120000-{name}")))
    fixed = {"at": NOON, "run": folder.id}
    events = [e.model_copy(update={k: v for k, v in fixed.items() if hasattr(e, k)}) for e in loading.load(folder)[0]]
    folder.journal.write_bytes(b"".join(map(encode, events)))
    return folder


async def test_home_and_its_forms(size, script, project, monkeypatch):
    monkeypatch.setattr("disputatio.tui.setup.choices.Setup.lacks", lambda setup: "")
    monkeypatch.setattr("disputatio.tui.home.history.age", lambda started, now: "2 h ago")
    monkeypatch.setenv("DISPUTATIO_A", SEATS["a"])
    monkeypatch.setenv("DISPUTATIO_B", *SEATS["b"])
    script(debates.AGREEMENT)
    await timeless(debate(), "aaaa")
    script(debates.DEADLOCK)
    await timeless(debate(mode="deadlock"), "bbbb")
    async with watching(size) as camera:
        await camera.shows("home", then=("agreement", "A lead  B critic", "▸  debate"))
        await camera.shows("form", "2", *"plan.md", then="$ disputatio debate plan.md")
        await camera.shows("picker", "ctrl+o", then="this whole folder")
        await camera.shows("setup", "escape", "escape", "p", then="Choices")
        await camera.shows("confirm", "escape", "tab", "d", then="cannot be undone")
        await camera.shows("compare", "n", "=", "j", "=", then="Compare")
        camera.chair.app.push_screen(StartingScreen(METHODS["debate"]))
        await camera.shows("starting", then="Seating")


async def test_a_debate(size, script):
    script(debates.AGREEMENT)
    async with watching(size, await timeless(debate(**SEATS))) as camera:
        await camera.shows("run")
        await camera.shows("transcript", "t", then="Verdict")
        await camera.shows("preview", "t", "A", then="+ 4. Keep")
        await camera.shows("thread", "escape", "enter", then="Lead conceded")
        await camera.shows("report", "escape", "R", then="Debate of plan.md")
        await camera.shows("search", "/", *"week", then="matches")
        await camera.shows("menu", "escape", "escape", "T", then="as it stood")
        await camera.shows("prompt", "escape", "a", then="It is one call")
        await camera.shows("help", "escape", "?", then="You chair this run")
        await camera.shows("palette", "escape", "ctrl+p", *"export", then="Export")


async def test_a_question(size, script):
    script(debates.DEADLOCK)
    async with watching(size, await timeless(debate(mode="deadlock", **SEATS))) as camera:
        await camera.shows("question", then="has not moved")


async def test_rulings(size, script):
    script(debates.AGREEMENT)
    async with watching(size, await timeless(debate(mode="interactive", **SEATS))) as camera:
        await camera.shows("rulings", then="1 of 2")


async def test_a_seat(size, script):
    script(debates.AGREEMENT)
    async with watching(size, await timeless(debate(**SEATS | {"a": "you"}))) as camera:
        await camera.shows("seat", "r", "1", "enter", *"Keep it for a week.", "enter", then="1 to fill in")
        await camera.shows("brief", "tab", then="Your task")


async def test_a_loop(size, server, project, monkeypatch):
    work_in_process(monkeypatch)
    values = {"claim": loops.CLAIM, "corpus": ["penguins.csv"], "max_rounds": 1}
    loops.arrange(server, project)
    async with watching(size, await timeless(method("loop", **values, **SEATS))) as camera:
        await camera.shows("loop")
        await camera.shows("loop-report", "R", then="Report")


async def test_the_register(size):
    Register().add("It is 443", topic="port", value="443", source="nginx.conf")
    Register().add("It is 8080", topic="port", value="8080", context="dev")
    async with watching(size) as camera:
        await camera.shows("register", "C", then="nginx.conf")


def test_every_screen_has_a_snapshot(size):
    def last_kinds(kind):
        return {last for sub in kind.__subclasses__() for last in last_kinds(sub)} or {kind}

    keymap.all_bindings()  # which imports every screen
    screens = {kind.__name__ for kind in last_kinds(Screen) if kind.__module__.startswith("disputatio.")}
    shown = {path.read_text("utf-8").partition("]")[0][1:] for path in FOLDER.glob("*.{}x{}.txt".format(*size))}
    assert len(screens) > 10 and screens <= shown
