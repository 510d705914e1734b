"""Following a run: panes, ledger, views, the timeline, and the ways out."""

import asyncio
import json
import sys
from contextlib import nullcontext

from disputatio.core.engine.journal.store import Store
from disputatio.core.runs import history
from disputatio.tui.live import Progress
from tests.support.debates import AGREEMENT, DEADLOCK, critic, point
from tests.support.product import play
from tests.support.server import Held, Status, Trickle
from tests.tui.driving import chairing, debate


async def stored(chair, **values):
    """Play a debate with no console, and then open it."""
    session = debate(**values)({})
    await play(session)
    chair.app.open_stored(session.folder)
    await chair.sees("Objections ·")
    return session.folder


async def test_a_reply_streams_as_prose_with_its_retry_and_the_run_ends_on_its_subject(script):
    script(AGREEMENT, {"debate/critic-r1": [Status(503, "Busy"), Trickle(), AGREEMENT["debate/critic-r1"]]})
    async with chairing(debate()) as chair:
        await chair.sees("Half: aaa", "writing", "retrying", "● Round 1", "○ Report")
        assert '{"' not in chair.text
        await chair.press("x", then="Try again")
        await chair.press(
            "r", then=("✓ agreement", "O1  critical  ◐ to apply", "+ 4. Keep the old table", "Lead on O1")
        )
        await chair.until(lambda: not chair.run.playing)
        await chair.press("t", then=("O2 withdraw", "✓ Round 2", "5 calls"))
        await chair.press("R", then=("Debate of plan.md", "VERDICT: AGREEMENT"))


async def test_scrolling_up_stops_the_following_and_one_key_resumes_it(script):
    held = Held(critic(*(point(f"Later point {n}.") for n in range(9)), O1="maintain", O2="maintain"))
    script(AGREEMENT, {"debate/critic-r2": held, "debate/lead-r2": Held({})})
    async with chairing(debate(), (80, 16)) as chair:
        await chair.sees("Reading the subject", "round 2")
        await chair.press("t", "shift+tab", "g", then=("G to follow", "critic-r1"))
        held.gate.set()
        await chair.until(lambda: len(chair.view.threads) == 11)
        assert "critic-r1" in chair.text
        pane = chair.run.body.panes["b"]
        assert pane.vertical_scrollbar.display and pane.vertical_scrollbar.window_virtual_size > pane.size.height
        await chair.press("G", then="Later point 8.")
        await chair.loses("to follow")


async def test_the_ledger_filters_searches_and_opens_a_thread(script):
    script(AGREEMENT)
    async with chairing() as chair:
        await stored(chair)
        await chair.press("f", then="Show only")
        await chair.press("4", then="only withdrawn")
        assert [thread.entry.id for thread in chair.run.body.ledger.threads] == ["O2"]
        await chair.press("f", then="Show only")
        await chair.press("1", "slash", then="search")
        await chair.write("why i concede")
        await chair.press("enter", then="/why i concede")
        await chair.press("enter", then=("Lead conceded", "Why I concede O1.", "Drop the old table"))
        await chair.press("escape", then="/why i concede")
        await chair.press("escape", then="O2  high")


async def test_diff_prompts_copy_editor_and_export(script, server, project, monkeypatch):
    script(AGREEMENT)
    async with chairing(size=(120, 40)) as chair:
        folder = await stored(chair)
        await chair.press("D", then="+ 4. Keep the old table for a week")
        await chair.press("escape", "P", then=("critic-r2-1", "subject (", "Prompt, exactly as sent"))
        await chair.press("y", then="Copied")
        assert chair.app.clipboard == (folder.call("critic-r2-1") / "prompt.md").read_text()
        await chair.press("h", "slash", then="search")
        await chair.write("index build blocks")
        await chair.press("enter", then=("Calls · lead-r1-1", "index build blocks"))
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.delenv("EDITOR", raising=False)
        await chair.press("ctrl+g", then="No editor is set")
        await chair.press("q", "R", "y", then="Debate of plan.md")
        assert chair.app.clipboard == folder.report.read_text()
        await chair.press("E", then="Export as")
        await chair.press("o", then="Export to")
        await chair.press("enter", then="Exported")
    assert json.loads((project / f"disputatio-{folder.id}.json").read_text())["outcome"] == "agreement"


async def test_going_back_shows_the_run_as_it_stood_and_a_fork_pays_only_for_what_follows(script, server):
    script(AGREEMENT)
    async with chairing() as chair:
        source = await stored(chair)
        await chair.press("T", then="Show the run as it stood")
        await chair.press("home", "enter", then=("At the end of Round 1", "◐ conceded"))
        assert "critic-r2" not in chair.text
        await chair.press("]", then=("At the end of Round 2", "✓ resolved"))
        await chair.press("[", "F", then="which call")
        await chair.press("enter", then="Fork at critic-r2")
        await chair.write("Mind the locks.")
        await chair.press("enter", then="· fork")
        await chair.sees("✓ agreement")
        assert chair.view.started.forked_from == source.id
    assert server.roles()[3:] == ["debate/critic-r2"]
    assert "Mind the locks." in server.requests[-1].text


async def test_quitting_in_mid_call_asks_first_and_loses_no_finished_step(script, server):
    script(AGREEMENT, {"debate/lead-r1": [Held({}), AGREEMENT["debate/lead-r1"]]})
    async with chairing(debate()) as chair:
        await chair.until(lambda: "debate/lead-r1" in server.roles())
        await chair.press("ctrl+q", then="Quit?")
        await chair.press("n")
        assert chair.app.live.thread.running
        await chair.press("ctrl+q", then="Quit?")
        await chair.press("y")
    folder = Store.of().find("last")
    assert history.result(folder)["status"] == "interrupted"
    async with chairing() as chair:
        chair.app.open_stored(folder)
        await chair.sees("interrupted", "r resume")
        await chair.press("r", then="✓ agreement")
    assert server.roles().count("debate/critic-r1") == 1


async def test_forking_a_run_that_is_going_on_asks_before_it_interrupts(script, server):
    script(AGREEMENT, {"debate/lead-r1": [Held({}), AGREEMENT["debate/lead-r1"]]})
    async with chairing(debate()) as chair:
        await chair.until(lambda: "debate/lead-r1" in server.roles() and "lead-r1" in chair.text)
        source = chair.run.folder
        await chair.press("F", then="which call")
        await chair.press("enter", then="Fork at lead-r1")
        await chair.press("enter", then="Go to the other run?")
        await chair.press("y", then="✓ agreement")
    assert history.result(source)["status"] == "interrupted"


async def test_leaving_for_home_interrupts_the_run(script):
    script({"debate/critic-r1": Held({})})
    async with chairing(debate()) as chair:
        await chair.sees("thinking")
        await chair.press("escape", then="Leave for home?")
        await chair.press("y", then=("Runs", "interrupted"))


async def test_a_question_left_by_a_headless_run_is_answered_in_place(script):
    script(DEADLOCK)
    async with chairing() as chair:
        await stored(chair, mode="deadlock")
        await chair.sees("O1 has not moved")
        await chair.press("d", "enter", then=("✓ agreement", "dismissed"))


async def test_a_run_that_is_played_elsewhere_is_watched(script):
    held = Held(AGREEMENT["debate/critic-r1"])
    script(AGREEMENT, {"debate/critic-r1": held})
    session = debate()({})
    playing = asyncio.create_task(play(session))
    async with chairing() as chair:
        chair.app.open_stored(session.folder)
        await chair.sees("Another process")
        held.gate.set()
        await chair.sees("✓ agreement", "✓ withdrawn")
    await playing


async def test_four_critics_a_warning_and_a_download_fit_a_small_terminal(script):
    script({"debate/critic-r1": Trickle()})
    async with chairing(debate(b=["openai:p", "openai:q", "openai:r", "openai:r"]), (80, 24)) as chair:
        await chair.until(lambda: len(chair.run.run.arriving) == 4 if "Lead" in chair.text else False)
        await chair.press("t")
        await chair.sees("Critic 1", "Critic 2", "Critic 3", "Critic 4", "degraded", "hold the same model")
        await chair.press("shift+tab", then="╭─ Critic 4")
        chair.app.live.on_progress(*Progress("Downloading a model", 135_000_000, 270_000_000))
        await chair.sees("Downloading a model", "50% of 270 MB")
        await chair.press("z")
        await chair.loses("Critic 1")
        await chair.press("escape", then="Critic 1")
        for size in ((20, 5), (200, 60), (1, 1), (60, 20)):
            await chair.pilot.resize_terminal(*size)
            await chair.press("tab")
        await chair.sees("Lead", "Critic 4")


async def test_the_mouse_selects_text_and_picks_rows(script):
    script(AGREEMENT)
    async with chairing(size=(120, 40)) as chair:
        await stored(chair)
        await chair.press("t", then="Verdict")
        await chair.pilot.hover("#b", (2, 1))
        await chair.pilot.mouse_down("#b", (2, 1))
        await chair.pilot.hover("#b", (8, 1))
        await chair.pilot.mouse_up("#b", (8, 1))
        await chair.press("y", then="Copied the selection")
        assert chair.app.clipboard.startswith("Round")
        await chair.pilot.double_click("#ledger", (10, 2))
        await chair.sees("Objections · O2")


async def test_a_form_field_goes_through_the_users_editor(script, monkeypatch):
    script(AGREEMENT)
    code = "import sys; open(sys.argv[1], 'a').write(' And more.')"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{code}"')
    async with chairing(debate(mode="interactive")) as chair:
        monkeypatch.setattr(chair.app, "suspend", nullcontext)  # a test has no terminal to hand over
        await chair.sees("Send all")
        await chair.press("j", "ctrl+g", then="Why I concede O1. And more.")
