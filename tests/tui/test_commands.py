"""What can be done with a run that has ended."""

import json

from disputatio.core.runs import history
from tests.support import loops
from tests.support.debates import AGREEMENT, PLAN, agrees, critic, point
from tests.support.product import play
from tests.support.server import Status
from tests.support.workers import work_in_process
from tests.tui.driving import chairing, debate, method

SMALL = (80, 24)


async def opened(chair, begin):
    session = begin({})
    await play(session)
    chair.app.open_stored(session.folder)
    await chair.sees("space more")
    return session.folder


async def test_a_question_on_an_entry_survives_a_failed_call_and_its_answer_is_kept(script, server):
    script(AGREEMENT, {"*/followup": [Status(401), {"answer": "Writes would stop."}]})
    async with chairing(size=SMALL) as chair:
        folder = await opened(chair, debate())
        await chair.press("j", "a", *"why?", "enter", then=("401", "About O2: why?"))
        await chair.press("enter", then=("Critic answers", "Writes would stop."))
        await chair.until(lambda: chair.view.details.get("followups"))
    assert history.result(folder)["details"]["followups"][0]["question"] == "About O2: why?"


async def test_edits_are_applied_only_after_a_yes_and_only_while_they_fit(script, project):
    script(AGREEMENT)
    async with chairing(size=SMALL) as chair:
        await opened(chair, debate())
        await chair.press("A", then=("Write into your files", "+ 4. Keep the old table"))
        await chair.press("escape")
        assert (project / "plan.md").read_text() == PLAN
        (project / "plan.md").write_text("Another plan.\n")
        await chair.press("A", "enter")
        await chair.until(lambda: chair.app.screen.query("Toast.-error"))
        (project / "plan.md").write_text(PLAN)
        await chair.press("A", "y")
        await chair.until(lambda: "for a week" in (project / "plan.md").read_text())


async def test_a_record_is_verified_against_the_files_as_they_are_now(script, project):
    script({"debate/critic-r1": agrees()})
    async with chairing(size=SMALL) as chair:
        await opened(chair, debate(binding=True))
        await chair.press("V", then="Verified: agreement")
        (project / "plan.md").write_text("Another plan.\n")
        await chair.press("escape", "V", then=("Not verified", "plan.md"))


async def test_a_review_is_started_again_with_its_options_and_its_ledger(script, server, project):
    script(AGREEMENT)
    async with chairing(size=SMALL) as chair:
        first = await opened(chair, debate(charge="Mind the locks", critic_only=True))
        server.script({"debate/critic-r1": agrees(O1="withdraw", O2="withdraw")})
        (project / "plan.md").write_text(f"{PLAN}5. Check it.\n")
        await chair.press("S", then=("debate again", "$ disputatio debate plan.md", "Mind the locks"))
        await chair.press("enter", then="✓ agreement")
        assert chair.view.details["since"] == first.id
        assert all(thread.entry.data["carried"] for thread in chair.view.ledger)


async def test_each_export_that_fits_a_review_is_offered(script, project):
    script({"debate/critic-r1": critic(point(quote="Drop the old table"))})
    async with chairing(size=SMALL) as chair:
        folder = await opened(chair, debate(critic_only=True))
        await chair.press("E", then=("comment", "sarif"))
        assert "sql" not in chair.text
        await chair.press("s", "enter", then="Exported")
    (path,) = project.glob(f"disputatio-{folder.id}*")
    assert json.loads(path.read_text())["version"] == "2.1.0"


async def test_a_corpus_is_profiled_from_the_form_and_a_loop_is_retested(server, project, monkeypatch):
    work_in_process(monkeypatch)
    loops.arrange(server, project)
    values = {"claim": loops.CLAIM, "corpus": ["penguins.csv"], "max_rounds": 1, "sampling": "census"}
    async with chairing(size=(120, 40)) as chair:
        await chair.press("6", *"x", "tab", *"penguins.csv", "ctrl+l", then=("Profile", "344 rows", "bill_depth_mm"))
        await opened(chair, method("loop", **values))
        calls = len(server.requests)
        await chair.press("X", then="Retest")
        await chair.press(*"penguins.csv", "enter", then=("Every verdict", "-0.235053"))
    assert len(server.requests) == calls
