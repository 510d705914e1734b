"""Keys in a burst, pastes, and a crash."""

import pytest
from textual.events import Key

from disputatio.core.claims import Register
from tests.support.debates import DEADLOCK
from tests.support.server import Held
from tests.tui.driving import chairing, debate

NOTE = "a long note, with q, n and ? in it"


async def test_notes_typed_in_one_burst_with_the_keys_that_open_and_send_them_arrive_whole(script):
    script({"debate/critic-r1": Held({})})
    async with chairing(debate(), (80, 24)) as chair:
        await chair.sees("thinking")
        await chair.press("n", *NOTE, "enter", "space", "n", *"two", "ctrl+j", *"lines", "tab", "right", "enter")
        await chair.until(lambda: len(chair.view.acts) == 2)
        assert [(r.act.text, r.act.seat) for r in chair.view.acts.values()] == [(NOTE, ""), ("two\nlines", "a")]


async def test_a_burst_goes_from_home_through_a_form_into_the_run(script):
    script({"debate/critic-r1": Held({})})
    async with chairing(size=(80, 24)) as chair:
        await chair.press("2", *"plan.md", "enter", "n", *"go", "enter")
        await chair.until(lambda: chair.view.acts)
        assert chair.view.title == "plan.md" and [r.act.text for r in chair.view.acts.values()] == ["go"]


async def test_a_burst_acts_on_what_a_filter_or_the_palette_finds(script):
    for topic, value in (("tls", "yes"), ("tls", "no"), ("port", "80"), ("port", "443")):
        Register().add(f"{topic}: {value}", topic=topic, value=value)
    async with chairing(size=(80, 24)) as chair:
        await chair.press("ctrl+p", *"open the reg", "enter", "/", *"port", "enter", "r", "2", "enter")
        await chair.until(lambda: any(record.status == "resolved" for record in Register().contradictions()))
    assert {record.topic: record.status for record in Register().contradictions()} == {
        "tls": "active",
        "port": "resolved",
    }


async def test_escape_and_a_letter_that_the_terminal_joined_are_both_kept(script):
    script(DEADLOCK)
    async with chairing(debate(mode="deadlock")) as chair:
        await chair.sees("has not moved")
        await chair.press("L", then="What happened")
        chair.app.post_message(Key("alt+shift+r", "R"))
        await chair.sees("Interim report")
        await chair.press("escape", then="has not moved")


async def test_each_line_of_a_paste_is_kept():
    async with chairing(size=(80, 24)) as chair:
        await chair.press("2", then="Paths")
        chair.app.screen.action_more(True)
        fields = [chair.app.screen.query_one(f"#field-{name}") for name in ("paths", "topic", "language")]
        for end in ("\n", "\r", "\r\n"):
            pastes = (f"my plan.md{end}b.md{end}", f"one{end}two", f"{end}Brazilian{end}Portuguese")
            for field, typed, pasted in zip(fields, ("a.md", "", ""), pastes, strict=True):
                field.entry.clear()
                chair.app.screen.set_focus(field.entry)
                await chair.press(*typed)
                await chair.write(pasted)
            values = [["a.md", "my plan.md", "b.md"], "one\ntwo", "Brazilian Portuguese"]
            assert [field.value for field in fields] == values, repr(end)


@pytest.mark.parametrize("in_worker", [False, True])
async def test_a_crash_is_kept_for_whoever_opened_the_console_and_nothing_is_printed(in_worker, capfd):
    async def fail():
        raise ZeroDivisionError("a private value")

    with pytest.raises(Exception, match="a private value"):
        async with chairing() as chair:
            chair.app.run_worker(fail()) if in_worker else chair.app.call_later(fail)
            await chair.until(lambda: chair.app.failure)
    assert isinstance(chair.app.failure, ZeroDivisionError)
    assert "private" not in "".join(capfd.readouterr())
