"""The subject on screen: one cursor, decisions during a run and after it, and rulings one at a time."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from disputatio.core.report import loading
from disputatio.tui import editor
from tests.support import repositories
from tests.support.debates import AGREEMENT, DEADLOCK, PLAN, agrees, answer_all, critic, edit, lead, point, rule_all
from tests.support.product import play
from tests.support.server import Held, Reply, Slow
from tests.tui.driving import chairing, debate, method

SMALL = (80, 24)
BEFORE = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(30))
AFTER = BEFORE.replace("return 3\n", "return 3 / 0\n").replace("return 20\n", "return -20\n")
MEND = {"objection": "O2", "path": "a.py", "old": "3 / 0", "new": "3"}
REPLIES = {
    "debate/critic-r1": critic(
        point("The greeting is rude.", "medium", "go away", citation="b.txt:1"),
        point("It divides by zero.", "high", "3 / 0", citation="a.py:14"),
        point("The sign is lost.", "medium", "return -20", citation="a.py:82"),
    ),
    "debate/lead-r1": lead(MEND, O1="defer", O2="concede", O3="concede"),
    "debate/critic-r2": answer_all("refer"),
}


@pytest.fixture
def review(server, write):
    """A branch of two files, and its review."""
    repositories.start()
    write({"a.py": BEFORE, "b.txt": "hello\n"})
    repositories.commit()
    write({"a.py": AFTER, "b.txt": "go away\n"})
    server.script(REPLIES)
    return method("review", no_prove=True)


async def opened(chair, begin):
    session = begin({})
    await play(session)
    chair.app.open_stored(session.folder)
    await chair.sees("o object")
    return session.folder


def statuses(folder):
    return {thread.entry.id: thread.entry.status for thread in loading.load(folder)[1].ledger}


@pytest.fixture
def edited(monkeypatch, tmp_path):
    """An editor that notes its arguments."""
    log = tmp_path / "editor.json"
    code = f"import sys, json; json.dump(sys.argv[1:], open('{log}', 'w'))"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{code}"')
    monkeypatch.setattr("textual.app.App.suspend", lambda app: nullcontext())  # a test has no terminal to hand over
    return lambda: json.loads(log.read_text())


async def test_the_ledger_the_subject_and_the_panes_share_one_cursor(review):
    async with chairing(size=SMALL) as chair:
        folder = await opened(chair, review)
        await chair.sees("a.py · 1 of 2", "+     return 3 / 0", "Critic on O2", "Lead on O2: conceded", "2 to fix")
        await chair.press("j", "j", then=("b.txt · 2 of 2", "Critic on O1", "Why I defer O1."))
        await chair.press("<", then=("a.py · 1 of 2", "Critic on O2"))
        await chair.press("}", "}", then=("return -20", "Critic on O3"))
        assert chair.run.body.finding.id == "O3"
        await chair.press("/", *"AWAY", "enter", then=("b.txt", "Critic on O1"))
        await chair.press("escape", "i", then="a.py · 1 of 2")
        assert json.loads((folder.path / "viewed.json").read_text()) == ["b.txt"]
        await chair.press("W", "G", then=("whole file", "return 29"))
        await chair.press("j", then="b.txt · 2 of 2 files · ✓ viewed")
        await chair.press("t", then="Verdict: DISPUTE")
        await chair.pilot.resize_terminal(160, 50)
        await chair.press("t", then=("Verdict: DISPUTE", "go away", "Files · 1 of 2 viewed"))


async def test_a_finished_review_is_triaged_and_every_decision_is_undone(review):
    async with chairing(size=SMALL) as chair:
        folder = await opened(chair, review)
        await chair.press("A", then=("The fix for O2", "+     return 3"))
        await chair.press("enter", then="✓ applied")
        assert "3 / 0" not in Path("a.py").read_text()
        await chair.press("j", "d", *"Meant.", "enter", then=("1 dismissed (O3)", "Critic on O1"))
        await chair.press("K", "tab", "tab", "k", "o", *"It was right.", "enter", then="You on O4")
        own = chair.run.run.dispute.findings["O4"]
        assert (own.where, own.quoted_lines) == ("a.py:14 (base)", "    return 3")
        assert {record.act.front for record in chair.view.acts.values()} == {"console"}
        await chair.press("U", "U", "U", then="Undone: You applied")
    assert statuses(folder) == {"O1": "deferred", "O2": "conceded", "O3": "conceded", "O4": "withdrawn"}
    assert Path("a.py").read_text() == AFTER and not loading.load(folder)[1].details["applied"]


async def test_an_applied_fix_is_not_undone_over_later_work_and_enter_never_applies_another(review):
    async with chairing(size=SMALL) as chair:
        await opened(chair, review)
        await chair.press("j", "A", then="Nothing, since O3 has no fix")
        await chair.press("enter", "k")
        assert Path("a.py").read_text() == AFTER
        await chair.press("A", "y", then="✓ applied")
        Path("a.py").write_text("mine\n")
        await chair.press("U", then="has changed since")
    assert Path("a.py").read_text() == "mine\n"


async def test_decisions_during_a_run_show_at_once_and_can_be_undone_before_they_take_effect(review, server):
    held = Held(REPLIES["debate/lead-r1"])
    server.script({"debate/lead-r1": held})
    async with chairing(review, (100, 40)) as chair:
        await chair.sees("Ruling on each objection", "It divides by zero")
        await chair.press("o", *"Mine.", "enter", then="◐ raising")
        await chair.press("U")
        await chair.loses("◐ raising")
        await chair.press("G", "d", "enter", then="◐ dismissing")
        held.gate.set()
        await chair.sees("1 dismissed")
        folder = chair.run.folder
    assert statuses(folder) == {"O1": "deferred", "O2": "conceded", "O3": "dismissed", "O4": "withdrawn"}


async def test_the_editor_gets_the_real_file_at_the_line_as_it_is_now(review, edited, project):
    async with chairing(size=SMALL) as chair:
        await opened(chair, review)
        Path("a.py").write_text("# two more\n# lines\n" + AFTER)
        await chair.press("e")
        assert edited() == ["+16", str(project.resolve() / "a.py")]
        Path("a.py").unlink()
        await chair.press("e", then="There is no file a.py")
        await chair.press("W", "tab", "tab", "G", then="return 29")


@pytest.mark.parametrize(("name", "words"), [("code", "--goto {}:7"), ("hx", "{}:7"), ("nano", "+7 {}")])
def test_each_editor_is_told_the_line_in_its_own_form(name, words, project, monkeypatch):
    (project / name).write_text('#!/bin/sh\necho "$@" > got\n')
    (project / name).chmod(0o700)
    monkeypatch.setenv("VISUAL", str(project / name))
    editor.open_at(type("App", (), {"suspend": nullcontext}), Path("-a{b}"), 7)
    assert Path("got").read_text().strip() == words.format(Path.cwd() / "-a{b}")


async def test_a_page_goes_to_the_editor_read_only_and_what_is_saved_all_the_same_is_kept(script, edited, monkeypatch):
    script(AGREEMENT)
    async with chairing(size=(160, 40)) as chair:
        await opened(chair, debate())
        await chair.press("D", "ctrl+g")
        assert not Path(edited()[0]).parent.exists()
        code = "import sys, os; p = sys.argv[1]; m = os.stat(p).st_mode; os.chmod(p, 0o600); open(p, 'w').write(oct(m))"
        monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{code}"')
        monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
        await chair.press("ctrl+g", then="Your version is kept")
    assert [path.read_text() for path in Path().glob("disputatio-*/*")] == ["0o100400"]


async def test_a_hostile_file_is_shown_as_typed_and_its_secrets_are_not(server, write):
    text = f"[/b][@click=app.quit]x \x1b]0;t\x07 needle\n{'長' * 60_000}\n{repositories.KEY}end\n"
    write({"[b]x.py": text})
    server.script({"debate/critic-r1": critic(point(quote="needle"))})
    async with chairing(size=SMALL) as chair:
        await opened(chair, method("debate", paths=["[b]x.py"], critic_only=True))
        await chair.sees("[b]x.py", "[/b][@click=app.quit]x ␛]0;t␇ needle")
        await chair.press("tab", "G", then=("end", "[masked"))
        await chair.press("/", *"MIIE", then="no match")
        await chair.press("escape")
        for size in ((20, 5), (200, 60), (1, 1), (41, 13), SMALL):
            await chair.pilot.resize_terminal(*size)
            await chair.press("tab", "j", "tab")
        await chair.press("K", then="needle")


async def test_at_a_deadlock_a_key_acts_on_the_row_that_looks_selected(script):
    first = critic(point("It locks.", quote="on the live table"), point("No way back.", "low", "Drop the old table"))
    replies = {"critic-r1": first, "lead-r1": lead(O1="rebut", O2="defer")}
    replies["critic-r2"] = critic(O1="maintain", O2="refer", moved=False)
    script(DEADLOCK, {f"debate/{role}": reply for role, reply in replies.items()})
    async with chairing(debate(mode="deadlock"), SMALL) as chair:
        await chair.sees("O1 has not moved", "Why I rebut O1.")
        await chair.press("J", then="esc back to O1")
        await chair.press("l", "d", then="Dismiss O2")
        await chair.press("enter", then="l Lift")
        assert not chair.view.decisions
        await chair.press("d", *"Known.", "enter", then="2 dismissed")
        assert chair.run.run.dispute.findings["O1"].dismissal.reason == "Known."
        await chair.press("U", then="1 for you to decide")


async def test_each_edit_is_kept_dropped_or_reworded_in_place_and_a_dismissal_drops_its_edits(script, server):
    quotes = ("Copy the orders", "Build the index", "Switch the application")
    edits = [
        ("O1", "overnight", "at noon"),
        ("O1", "# Move", "# Shift"),
        ("O2", "live", "new"),
        ("O3", "Switch", "Cut"),
    ]
    ruled = lead(
        *(edit(old, new) | {"objection": id} for id, old, new in edits), O1="concede", O2="concede", O3="rebut"
    )
    first = critic(*(point(f"About: {quote}.", quote=quote) for quote in quotes))
    script(
        {"debate/critic-r1": first, "debate/lead-r1": ruled, "debate/critic-r2": agrees(O1="satisfied", O2="satisfied")}
    )
    async with chairing(debate(mode="interactive", max_rounds=2), (120, 45)) as chair:
        await chair.sees("1 of 3", "with 4 edits", "+ 1. Copy the orders table at noon.", "About: Copy the orders.")
        await chair.press("j", "j", "enter", *" sharp", "enter", then="+ 1. Copy the orders table at noon sharp.")
        await chair.press("j", "right", then="with 3 edits")
        await chair.press("j", "right", then=("2 of 3", "no longer conceded", "with 2 edits"))
        await chair.press("U", then="with 3 edits")
        await chair.press("J", "d", then="Dismiss O3")
        await chair.press("enter", then="with 2 edits")
        await chair.press("a", then="1 dismissed")
        await chair.press("A", "a", then="✓ applied")
    assert Path("plan.md").read_text() == PLAN.replace("overnight", "at noon sharp").replace("live", "new")
    assert "dropped 1 of the lead's edits" in server.wait_for("debate/critic-r2").text


async def test_a_silent_call_says_what_it_does_for_how_long_and_how_to_cancel_beside_the_subject(script):
    thinking = Slow(Reply(critic(point("Long. " * 300)), reasoning="Weighing the locks. " * 200), 60, 600)
    script({"debate/critic-r1": Held({}), "debate/lead-*": rule_all("rebut")})
    async with chairing(debate(timeout=120), SMALL) as chair:
        await chair.sees("2. Build the index", "Reading the subject", "x cancels", "s of 2m")
        script({"debate/critic-r1": thinking})
        await chair.press("x", then="Try again")
        await chair.press("r", then="Weighing the locks.")


async def test_a_finding_in_a_large_folder_brings_its_file(server, write):
    write({f"src/m{n}.py": f"x = {n}\n" * 3000 for n in range(12)} | {"src/z.py": "y = 1 / 0\n"})
    held = Held(critic(point(quote="1 / 0", citation="src/z.py:1")))
    server.script({"debate/critic-r1": held})
    async with chairing(method("debate", paths=["src"], critic_only=True), SMALL) as chair:
        await chair.sees("read this folder with their tools")
        await chair.press("tab", "j", "}", "/", "x", "enter", "escape", "escape")
        held.gate.set()
        await chair.sees("src/z.py", "y = 1 / 0", "Critic on O1")


async def test_home_offers_the_likely_jobs_first(review, script):
    script(DEADLOCK)
    await play(debate(mode="deadlock")({}))
    async with chairing(size=SMALL) as chair:
        await chair.sees("▌ ▸  answer    plan.md", "▸  review    the uncommitted work", "▸  debate    plan.md")
        await chair.press("j", "j", "enter", then="$ disputatio debate plan.md")
        await chair.press("escape", "g", "enter", then="d Dismiss it")
