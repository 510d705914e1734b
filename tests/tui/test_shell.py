"""Keys, themes, help, and text from outside."""

import re
from pathlib import Path

import pytest
from textual.color import Color
from textual.keys import key_to_character

from disputatio.core.errors import InputError
from disputatio.tui import keymap, theming
from disputatio.tui.run.keys import KEYS
from tests.support.debates import DEADLOCK, critic, edit, lead, point
from tests.support.server import Held, Status
from tests.tui.driving import chairing, debate, drawn

HOSTILE = "[/INST][@click=app.quit]x[/] [b]list[int] \x1b]0;t\x07\x1b[31m"
AS_TYPED = "[/INST][@click=app.quit]x[/] [b]list[int] ␛]0;t␇␛[31m"


def config(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)


async def test_outside_text_is_shown_as_typed_on_every_screen(script):
    ruled = lead(edit("Drop the old table.", HOSTILE), O1="rebut")
    ruled["rulings"][0]["reason"] = HOSTILE
    replies = {"critic-r1": critic(point(HOSTILE, quote=HOSTILE)), "lead-r1": ruled, "critic-r2": Status(400, HOSTILE)}
    script({f"debate/{role}": reply for role, reply in replies.items()})
    async with chairing(debate(mode="interactive", b=["openai:[b]x[/"]), (200, 60)) as chair:

        async def shows(*keys, beside):
            await chair.press(*keys, then=(beside, AS_TYPED))
            assert not re.search("[\x00-\x09\x0b-\x1f]", chair.text)

        await shows(beside="Send all")
        await shows("a", beside="Try again")
        assert "Critic · openai:[b]x[/" in chair.text
        for key, beside in {"R": "Interim", "D": "Diff ·", "L": "What happened", "u": "Uphold O1"}.items():
            await shows(key, beside=beside)
            await chair.press("escape", then="Try again")
        await shows("P", "G", beside="Error ─")
        await chair.press("escape", then="Try again")
        await chair.press("n", then="Send a note")
        await chair.write("[/b] [red]x")
        await chair.press("enter", then="all parties: [/b] [red]x")


async def test_keys_can_be_remapped_and_help_and_palette_follow(script, home):
    script(DEADLOCK)
    config(home, "keymap.toml", 'run.report = "f5"\nrun.zoom = "c"')
    async with chairing(debate(mode="deadlock"), (135, 70)) as chair:
        await chair.sees("has not moved", "f5 report", "c zoom")
        await chair.press("f5", then="Interim report")
        await chair.press("escape", "question_mark", then=("Help", "Send a note", "run.note"))
        assert re.search(r"f5 +Show the report", chair.text)
        await chair.press("escape", "ctrl+p", then="Search for commands")
        await chair.write("Answer: Dismiss")
        await chair.sees("key: d")
        await chair.press("enter", "enter")
        await chair.until(lambda: chair.view.decisions)
        assert chair.view.decisions[0].answer.answer.key == "dismiss"


async def test_broken_theme_and_keymap_files_give_a_message_and_the_defaults(home):
    config(home, "keymap.toml", 'run.nothing = "x"')
    config(home, "themes/mine.toml", 'text = "nocolour"')
    config(home, "themes/paper.toml", 'dark = false\nbackground = "#fffff0"')
    config(home, "config.toml", 'theme = "mine"')
    async with chairing(size=(200, 50)) as chair:
        await chair.until(lambda: len(chair.app.screen.query("Toast")) == 3)
        messages = " ".join(str(toast.render()) for toast in chair.app.screen.query("Toast"))
        assert all(cause in messages for cause in ("must be a colour", "no theme 'mine'", "'run.nothing'"))
        assert chair.app.theme == "dark"
        await chair.press("ctrl+t", then="paper")
        await chair.press("end", "enter")
        await chair.until(lambda: chair.app.screen.styles.background.hex == "#FFFFF0")


@pytest.mark.parametrize("text", ["run.zoom = 3", 'run.zoom = "hyper+zz"', 'run.zoom = ""', "= ="])
def test_a_bad_keymap_names_its_file(home, text):
    config(home, "keymap.toml", text)
    with pytest.raises(InputError, match=r"keymap\.toml"):
        keymap.load_keymap()


async def test_no_color_sends_no_colour_and_still_marks_the_focus(script, monkeypatch):
    script({"debate/critic-r1": Held({})})
    monkeypatch.setenv("NO_COLOR", "1")
    async with chairing(debate()) as chair:
        await chair.sees("thinking", "┏━ Objections")
        styles = [part.style for line in drawn(chair.app.screen) for part in line if part.style]
        assert all(colour.is_default for style in styles for colour in (style.color, style.bgcolor) if colour)


def luminance(colour):
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_text_in_a_shipped_theme_has_contrast(name, least):
    colours = theming.load_palettes()[0][name].colours
    for ink in colours.keys() - {"background", "surface", "selection", "border"}:
        for paper in ("background", "surface"):
            low, high = sorted((luminance(colours[ink]), luminance(colours[paper])))
            assert (high + 0.05) / (low + 0.05) >= least, f"{ink} on {paper}"


def test_the_manual_lists_every_key_of_the_run_screen():
    manual = (Path(__file__).parents[2] / "docs" / "console.md").read_text()
    glyphs = {binding.id: key_to_character(binding.key) or "" for binding in KEYS}
    assert [id for id, key in glyphs.items() if key >= "!" and f"`{key}`" not in manual.replace("\\|", "|")] == []
