"""Questions and acts, from the keyboard to the journal and the next prompt."""

from disputatio.core.claims import Register
from disputatio.core.report.contents import moderation
from tests.support import lifts, loops
from tests.support.debates import AGREEMENT, DEADLOCK, critic, point, rule_all
from tests.support.server import Held, Status
from tests.support.workers import work_in_process
from tests.tui.driving import chairing, debate, method


async def test_a_deadlock_is_asked_inline_rings_and_is_broken_by_a_key(script, monkeypatch):
    script(DEADLOCK)
    rings = []
    monkeypatch.setenv("DISPUTATIO_BELL", "1")
    monkeypatch.setattr("textual.app.App.bell", lambda app: rings.append(1))
    async with chairing(debate(mode="deadlock"), (80, 24)) as chair:
        await chair.sees("O1 has not moved", "! deadlock", "Lead on O1", "u Uphold", "d Dismiss", "l Lift", "s Stop")
        assert len(rings) == 1
        await chair.press("[", then="A question waits for you")
        await chair.press("escape", then="O1 has not moved")
        await chair.press("u", then=("✓ agreement", "You upheld"))


async def test_a_review_flips_and_rewrites_rulings_before_they_are_sent(script, server):
    script(AGREEMENT)
    async with chairing(debate(mode="interactive"), (80, 24)) as chair:
        await chair.sees("There is no way back", "● concede")
        await chair.press("J", "right", then=("● defer", "Only the author", "2 of 2"))
        await chair.press("j", "enter", then="new line")
        await chair.write("Ask the DBA.")
        await chair.press("enter", then="Reason ✎")
        await chair.press("a", then="✓ agreement")
    assert "lead deferred: Ask the DBA." in server.requests[-1].text.replace("moderator", "lead")


async def test_every_act_reaches_the_run_and_the_report(script, server):
    held = Held(critic(*(point(f"Point {n}.") for n in range(1, 6))))
    script({"debate/critic-r1": held, "debate/lead-*": rule_all("rebut"), "debate/recheck-*": rule_all("rebut")})
    async with chairing(debate(mode="interactive", max_rounds=1)) as chair:

        async def act(key, dialog, text="", *finish):
            count = len(chair.view.acts)
            await chair.press(key, then=dialog)
            if text:
                await chair.write(text)
            await chair.press(*finish or ["enter"])
            await chair.until(lambda: len(chair.view.acts) > count and chair.run.is_active)

        await chair.sees("thinking")
        await act("space", "Pause after", "", "p")
        held.gate.set()
        await chair.sees("‖ paused", "5 of 5")
        await act("m", "interactive  ", "", "a")
        await act("plus", "More rounds", "2")
        await act("n", "Send a note", "Keep it short.", "tab", "right", "enter")
        await act("o", "Raise an objection", "Who is on call?", "tab", "left", "enter")
        await chair.press("g")
        await act("u", "Uphold O1")
        await act("v", "The severity of O1", "", "l")
        await chair.sees("O1  low")  # which moves it to the end
        await chair.press("g")
        await act("d", "Dismiss O2", "Out of scope.")
        await act("|", "Split O3", "\nIts other half.", "ctrl+s")
        await act("&", "Merge", "o4, o5")
        await act("w", "Change a seat", "openai:other")
        assert server.roles() == ["debate/critic-r1"]
        server.script({"debate/lead-*": Held({})})
        await chair.press("p", then="lead-r1")
        await act("s", "Stop once", "", "y")
        await chair.press("x", then="◐ stopped")
        view = chair.view
    assert [line.partition("moderator ")[2] for line in moderation(view)] == [
        "paused the run",
        "switched to auto mode",
        "extended the cap by 2 rounds",
        "sent a note to Lead: Keep it short.",
        "raised an objection (high) at plan.md:1: Who is on call?",
        "upheld O1",
        "graded O1 as low",
        "dismissed O2: Out of scope.",
        "split O3 into: Point 3.; Its other half.",
        "merged O4, O5: Point 4. Point 5.",
        "seated openai:other as Critic",
        "let the run go on",
        "stopped the run",
        "cancelled the running call",
    ]


async def test_bad_input_keeps_its_dialog_open_and_a_failed_call_offers_another_party(script, server):
    script(AGREEMENT, {"debate/critic-r1": [Status(400, "No such thing"), AGREEMENT["debate/critic-r1"]]})
    async with chairing(debate()) as chair:
        await chair.sees("No such thing", "e Seat another party")
        await chair.press("plus", then="More rounds")
        await chair.press("0", "enter", then="Give a whole number")
        await chair.press("escape", "e", then="such as ollama")
        await chair.press("enter", then="cannot be empty")
        await chair.write("openai:other")
        await chair.press("enter", then="✓ agreement")
    assert server.requests[1].model == "other"


async def test_a_lift_from_its_contract_to_the_register(server, project):
    lifts.script_lift(server, lifts.EVERY_TURN | {"arbiter-d3": lifts.EVERY_TURN["arbiter-d2"]})
    held = Held(lifts.solution(lifts.BUY))
    server.script({"lift/solver-b": held})
    async with chairing(method("lift", question=lifts.QUESTION), (80, 24)) as chair:
        await chair.sees("How often does pricing change?", "c Confirm")
        await chair.press("enter", then="editor")
        await chair.write("Twice a year.")
        await chair.press("enter", then="✎")
        await chair.press("c", then="◈ sealed")
        held.gate.set()
        await chair.sees("D4 needs an experiment")
        await chair.press("r", then="The number")
        await chair.press("x", "enter", then="is not a number")
        await chair.press("backspace", "4", "enter", then="✓ lifted")
        await chair.ends()
        await chair.press("B", "enter", then=("Boards · The lift", "It chooses"))
        await chair.press("escape", "M")
        await chair.until(lambda: chair.app.screen.query("Toast"))
    assert "Twice a year." in server.wait_for("lift/solver-a").text
    assert Register().contradictions()


async def test_a_loop_asks_for_its_corpus_shows_its_profile_and_takes_a_threshold(server, project, monkeypatch):
    work_in_process(monkeypatch)
    loops.arrange(server, project)
    server.script({"loop/definition": (held := Held(loops.definition()))})
    async with chairing(method("loop", claim=loops.CLAIM, max_rounds=1, mode="interactive"), (80, 24)) as chair:
        await chair.sees("This run needs --corpus")
        await chair.write("pengiuns.csv")
        await chair.press("enter")
        await chair.until(lambda: chair.text.count("pengiuns.csv") > 1)
        await chair.write("penguins.csv")
        await chair.press("enter", then=("344 rows", "x cancels"))
        held.gate.set()
        await chair.sees("Definition is done")
        await chair.press("c", then="P1 is supported if")
        await chair.press("enter", *"< -0.07", "enter", then="✎")
        await chair.press("c", then="P1 measure")
        await chair.press("c", then="Arbitration is done")
        await chair.press("m", "a", "c")
        await chair.ends()
        await chair.sees("-0.2351", "━", "✗ refuted")
        assert -0.07 in [mark.value for mark in chair.view.ledger[0].entry.gauge.marks]
