"""The seat `you`: a form made from each reply's schema."""

import json
import sys
from contextlib import nullcontext

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.prompts import fenced
from disputatio.core.engine.calls.schema import reply_schema
from disputatio.core.engine.flow import flow_of
from disputatio.core.engine.journal.store import Store
from disputatio.core.methods.table import METHODS
from disputatio.core.runs import history
from disputatio.tui.seat import edits
from disputatio.tui.seat.brief import Brief
from disputatio.tui.seat.drawing import form_passages
from disputatio.tui.seat.rows import rows_of, value_at
from disputatio.tui.seat.shape import fitted, reply_of, shape_of
from tests.support import lifts
from tests.support.debates import AGREEMENT, PLAN
from tests.support.product import play
from tests.tui.driving import chairing, debate, method

SMALL = (80, 24)
ROLES = {f"{name}/{role.name}": role for name, spec in METHODS.items() for role in flow_of(spec).roles}


def own_replies(view):
    return [speech.reply for speech in view.transcript.speeches.values() if speech.party == "you" and speech.reply]


def use_editor(chair, monkeypatch, old, new):
    code = f"import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace({old!r}, {new!r}))"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -S -c "{code}"')
    monkeypatch.setattr(chair.app, "suspend", nullcontext)  # a test has no terminal to hand over


async def test_a_plan_is_defended_from_the_leads_seat(script, server, monkeypatch):
    script(AGREEMENT)
    async with chairing(debate(a="you"), SMALL) as chair:
        await chair.sees("your turn as Lead", "There is no way back", "○ concede", "2 to fill in")
        await chair.press("tab", then=("Your task", "Subject ─", "4. Drop the old table."))
        await chair.press("tab", "1", "enter", *"Keep it a week.", "enter")
        use_editor(chair, monkeypatch, "Drop the old", "Keep, for a week, the old")
        await chair.press("k", "e", then="now has 1 edit")
        await chair.press("ctrl+s", then=("✗", "O2", "Keep it a week."))  # the engine's rules: O2 has no ruling
        await chair.press("right", "right", "ctrl+s", then="✓ agreement")
        (reply,) = own_replies(chair.view)
        assert "+4. Keep, for a week, the old table." in chair.view.details["diff"]
    assert [(r["id"], r["ruling"], r["reason"]) for r in reply["rulings"]] == [
        ("O1", "concede", "Keep it a week."),
        ("O2", "rebut", ""),
    ]
    assert server.roles() == ["debate/critic-r1", "debate/critic-r2"]


async def test_a_draft_outlasts_the_console_and_a_stored_run_takes_the_reply(script, monkeypatch):
    script(AGREEMENT)
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    await play(debate(a="you")({}))
    folder = Store.of().find("last")
    async with chairing(size=SMALL) as chair:
        chair.app.open_stored(folder)
        await chair.sees("r Give your reply")
        await chair.press("r", "j", "enter", *"Half a thought", "enter", "e", "enter", *"5. Tell support.", "ctrl+s")
        await chair.press("ctrl+s", then="O1 Ruling is still needed")
    async with chairing(size=SMALL) as chair:
        chair.app.open_stored(folder)
        await chair.sees("r Give your reply")
        await chair.press("r", "1", "ctrl+s", then=("Half a thought", "breaks the rules"))
        assert history.result(folder)["status"] == "waiting"
        await chair.press("2", "ctrl+s", then="✓ agreement")
        assert "+5. Tell support." in chair.view.details["diff"]


async def test_a_critic_adds_and_removes_objections(script):
    script({"debate/lead-r1": {"rulings": [{"id": "O1", "ruling": "rebut", "reason": "It is backed up."}]}})
    async with chairing(debate(b=["you"]), SMALL) as chair:
        await chair.sees("your turn as Critic", "+ Add objections")
        await chair.press("enter", *"A slip.", "enter", "a", *"No way back.", "enter", "2", "j", "enter", "enter")
        await chair.write("Drop the old table")
        await chair.press("enter", "g", "d", then="No way back.")
        assert "A slip." not in chair.text
        await chair.press("u", then="A slip.")
        await chair.press("g", "d", "ctrl+s", then="Verdict is still needed")
        await chair.press("2", "ctrl+s", then=("your turn as Critic", "critic-r2", "It is backed up."))
        await chair.press("2", "G", "1", "ctrl+s", then="✓ agreement")
        (entry,) = (thread.entry for thread in chair.view.ledger)
    assert (entry.text, entry.rank, entry.status) == ("No way back.", "high", "withdrawn")
    assert entry.data["quote_verified"]


async def test_the_other_sealed_solution_stays_out_of_sight(server):
    lifts.script_lift(server)
    async with chairing(method("lift", question=lifts.QUESTION, b=["you"]), (160, 48)) as chair:
        await chair.sees("c Confirm")
        await chair.press("c", then=("your turn as", "solver-b"))
        speeches = chair.view.transcript.speeches.values()
        await chair.until(lambda: any(speech.role == "solver-a" and speech.reply for speech in speeches))
        theirs = next(speech.reply["conclusion"] for speech in speeches if speech.role == "solver-a")
        assert theirs[:20] not in chair.text
        await chair.press("escape", then="Sealed until you")
        assert theirs[:20] not in chair.text
        await chair.press("R", then="Interim report")
        assert theirs[:20] not in chair.text
        await chair.press("escape", "P", then="Calls")
        assert "solver-a" not in chair.text


@pytest.mark.parametrize("role", ROLES.values(), ids=ROLES)
def test_the_form_of_every_role_reaches_every_field_and_gives_a_reply_that_fits_its_schema(role):
    schema = reply_schema(role.reply)
    shape, unfolded, added = shape_of(schema), set(), set()
    reply = fitted(shape)

    def closed(row):
        return row.kind in ("add", "more") and (row.kind, row.path) not in added

    while row := next(filter(closed, rows_of(shape, reply, unfolded)), None):
        added.add((row.kind, row.path))
        if row.kind == "more":
            unfolded.add(row.path)
        else:
            more = [*(row.value or []), fitted(row.shape.item)] if row.shape.item else fitted(row.shape, {})
            value_at(reply, row.path[:-1])[row.path[-1]] = more
    rows = rows_of(shape, reply, unfolded)
    assert form_passages(rows, Brief.of(""))[1]
    for row in rows:
        if row.kind == "field":
            value = {"text": "typed", "number": 2}.get(row.shape.kind) or row.shape.choices[-1]
            value_at(reply, row.path[:-1])[row.path[-1]] = value
    sent = reply_of(shape, reply)
    jsonschema.validate(sent, schema)
    role.reply.model_validate(sent)
    assert not any(blank in json.dumps(sent) for blank in ("null", '""', "[]"))


LINES = st.lists(st.sampled_from(["a\n", "b\n", "aa\n", "\n", "c\n", "b"]), max_size=12).map("".join)


@given(LINES.filter(str.strip), LINES)
def test_edits_give_the_edited_text_and_each_fits_once(before, after):
    text = before
    for old, new in edits.changes(before, after):
        assert old and before.find(old) == before.rfind(old) >= 0 and text.find(old) == text.rfind(old) >= 0
        text = text.replace(old, new)
    assert text == after


def test_changes_far_apart_are_separate_small_edits():
    after = PLAN.replace("overnight", "at noon") + "5. Tell support.\n"
    assert edits.changes(PLAN, after) == [
        ("1. Copy the orders table overnight.\n", "1. Copy the orders table at noon.\n"),
        ("4. Drop the old table.\n", "4. Drop the old table.\n5. Tell support.\n"),
    ]


def test_the_brief_has_headings_for_tags_and_quotes_an_entry_whole():
    ledger = "O1 (high): No way back.\n  Evidence: a quote\nO10 (low): A typo."
    brief = Brief.of(f"Rules.\n\n{fenced('subject', fenced('file', 'The plan.'))}{fenced('ledger', ledger)}Rule now.")
    assert (brief.rules, brief.task, dict(brief.sections)["subject"].strip()) == ("Rules.", "Rule now.", "The plan.")
    assert brief.about("O1") == "O1 (high): No way back.\n  Evidence: a quote"
