import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.cli.commands.methods import method_command
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.tui.form.option_field import completion, parsed
from disputatio.tui.form.picker import below, matching
from disputatio.tui.form.spec import method_form
from tests.support import debates
from tests.tui.driving import chairing

SMALL = (80, 24)
DEBATE = {option.name: option for option in METHODS["debate"].options}


def field(chair, name):
    return chair.app.screen.query_one(f"#field-{name}")


async def fill(chair, **typed):
    chair.app.screen.action_more(True)
    for name, text in typed.items():
        chair.app.screen.set_focus(field(chair, name).entry)
        await chair.write(text)


async def open_form(chair, key="2"):
    await chair.sees("Start")
    await chair.press(key, then="$ disputatio")


@pytest.mark.parametrize("spec", METHODS.values(), ids=METHODS)
def test_a_form_has_every_option_once_and_its_argument_first(spec):
    shown = [option for options in method_form(spec).groups().values() for option in options]
    assert shown[0] is spec.argument
    assert sorted(option.name for option in shown) == sorted(option.name for option in spec.options)


async def test_a_debate_is_started_from_a_picked_file_and_leads_back_home(server, project):
    (project / "docs").mkdir()
    debates.arrange(server, project / "docs")
    (project / "docs/plan.md").rename(project / "docs/bob's plan.md")
    async with chairing(size=SMALL) as chair:
        await open_form(chair)
        await chair.press("ctrl+o", then="docs/")
        await chair.press("p", "l", "enter", then="$ disputatio debate 'docs/bob")
        await fill(chair, max_rounds="4")
        await chair.press("enter", then="agreement")
        assert chair.view.title == "docs/bob's plan.md" and chair.view.settings.max_rounds == 4
        await chair.until(lambda: not chair.run.playing)
        await chair.press("escape", then=("Runs", "✓ agreement"))


async def test_errors_show_at_their_field_and_nothing_typed_is_lost(server, project):
    debates.arrange(server, project)
    async with chairing(size=SMALL) as chair:
        await open_form(chair)
        await chair.press("enter", then="debate needs a subject")
        await fill(chair, paths="plan.md", max_rounds="many", b="[b]nobody")
        await chair.press("enter", then="takes a whole number")
        assert field(chair, "max_rounds").entry is chair.app.focused
        await chair.press("ctrl+u")
        await chair.loses("takes a whole number")
        await chair.press("enter", then="Unknown party '[b]nobody'")
        assert field(chair, "b").entry is chair.app.focused and field(chair, "b").has_class("wrong")
        await chair.press("escape")
        await open_form(chair)
        await chair.sees("debate plan.md --b '[b]nobody'")
    assert not server.requests and not Store.of().ids()


async def test_a_missing_corpus_leads_to_its_field(server):
    async with chairing(size=SMALL) as chair:
        await open_form(chair, str(list(METHODS).index("loop") + 1))
        await chair.write("Longer bills are shallower\x1b[31m")
        await chair.press("enter", then=("✗", "␛[31m"))
        assert field(chair, "corpus").entry is chair.app.focused


async def test_a_dry_run_calls_nothing(server, project):
    debates.arrange(server, project)
    async with chairing(size=(160, 48)) as chair:
        await open_form(chair)
        await chair.write("plan.md")
        await chair.press("ctrl+r", then=("The most that the run could take", "Drop the old table"))
        await chair.press("escape", then="$ disputatio debate plan.md")
    assert not server.requests and not Store.of().ids()


async def test_arrows_stay_in_a_text_until_its_edge():
    async with chairing(size=SMALL) as chair:
        await open_form(chair)
        await chair.press("down", "a", "ctrl+j", "b", "up")
        assert field(chair, "charge").entry is chair.app.focused and field(chair, "charge").value == "a\nb"
        await chair.press("up")
        assert field(chair, "paths").entry is chair.app.focused


async def test_the_picker_marks_several_and_goes_outside_the_project(project):
    for path in (project / "a.md", project / "b.md", project.parent / "out.md"):
        path.write_text("x")
    async with chairing(size=SMALL) as chair:
        await open_form(chair)
        await chair.press("ctrl+o", then="b.md")
        await chair.press("tab", "tab", then="2 marked")
        await chair.press("enter", then="debate a.md b.md")
        await chair.press("ctrl+o", then="this whole folder")
        await chair.write("../out")
        await chair.press("enter")
        await chair.loses("Pick from")
        assert field(chair, "paths").value == ["a.md", "b.md", str(project.parent / "out.md")]


def test_the_search_prefers_own_names_and_skips_clutter(project):
    for name in ("plans/x.md", "a/b/plan.md", ".git/plan", "node_modules/plan.js", ".plan"):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    (project / "a/loop").symlink_to(project)
    found, whole = below(project)
    assert whole and [one.name for one in matching(found, "PLAN")] == ["plans", "a/b/plan.md", "plans/x.md"]
    assert ".plan" in [one.name for one in matching(found, ".pl")]


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("paths", "bob's plan.md", ["bob's plan.md"]),
        ("paths", r'a.md "b c.md" d\ e.md', ["a.md", "b c.md", "d e.md"]),
        ("budget", " 1.5 ", 1.5),
        ("max_calls", "0", 0),
        ("mode", "default", None),
        ("language", "default", "default"),
        ("write", "no", None),
        ("write", "yes", True),
    ],
)
def test_what_is_typed_becomes_a_value(project, name, typed, value):
    (project / "bob's plan.md").touch()
    assert parsed(DEBATE[name], typed) == value


@pytest.mark.parametrize(("name", "typed"), [("paths", 'a "b'), ("budget", "nan"), ("max_rounds", "0")])
def test_what_is_no_value_is_refused(name, typed):
    with pytest.raises(InputError):
        parsed(DEBATE[name], typed)


def test_paths_are_completed(project):
    (project / "docs").mkdir()
    (project / "docs/plan.md").touch()
    assert [completion(typed) for typed in ("a do", "docs/p", "x", "~nobody/x")] == [
        "a docs/",
        "docs/plan.md",
        None,
        None,
    ]


WORDS = st.text("-a '\"$é", min_size=1, max_size=5)


@given(st.lists(WORDS, min_size=1, max_size=3), WORDS, st.lists(WORDS, min_size=1, max_size=2), st.floats(0, 1e9))
def test_the_command_that_is_shown_gives_the_same_values(paths, charge, b, budget):
    values = {"paths": paths, "charge": charge, "b": b, "budget": budget, "write": True}
    _, _, *words = shlex.split(method_form(METHODS["debate"]).command_line(values))
    read = method_command(METHODS["debate"]).make_context("debate", words).params
    assert {name: list(read[name]) if DEBATE[name].repeat else read[name] for name in values} == values


async def test_a_form_is_short_tab_takes_a_completion_and_the_rest_is_under_more(project):
    (project / "GOVERNANCE.md").write_text("x")
    async with chairing(size=SMALL) as chair:
        await open_form(chair)
        assert "Max rounds" not in chair.text
        await chair.press(*"GOV", then="GOVERNANCE.md")
        await chair.press("tab", "tab", "tab", "right", "right", then="debate GOVERNANCE.md --mode interactive")
        await chair.press("tab", "tab", "tab", "enter", then=("▾ More", "Topic"))
