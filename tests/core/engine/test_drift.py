"""A changed flow must never replay a stored run wrongly."""

import json
import random
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from disputatio.core.base.options import Option
from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Entry, Outcome, Paragraph
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Flow, Plan
from disputatio.core.engine.journal.events import FORMAT
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.moderator import STOP, Choice, Question
from disputatio.core.engine.roles import Role
from disputatio.core.methods.table import METHODS
from tests.support import debates
from tests.support.product import assert_resumes_at_every_cut, events_of


class Word(Reply):
    word: str


SPEAKER = Role("speaker", "a", Word, (), template="discuss/preflight")
ASKED = Question(text="Go on?", options=(Choice(key="yes", label="Yes"), STOP))
SPEC = MethodSpec("toy", "A toy.", "Tests.", "toy", Option("what", "Nothing."), 1, ("A", "B"), "Entries")


async def perform(run, action):
    """An action is `KIND NAME`, or a tuple of branches that run at once."""
    if isinstance(action, tuple):
        await run.together(*(perform_all(run, branch) for branch in action))
        return
    kind, name, *move = action.split()
    match kind:
        case "call":
            await run.ask(SPEAKER, {}, suffix=name)
        case "step":
            await run.step(name, int, lambda: 1)
        case "list":
            await run.step(name, list[int], list)
        case "consult":
            await run.consult(name, ASKED, default="yes")
        case "entry":
            run.enter(Entry(id=name, text=name, status=move[0], tone="open"), "a", move[0])
        case "detail":
            run.detail(**dict.fromkeys([name, *move], True))
        case "section":
            run.publish(name, name, Paragraph(text=name))
        case "say":
            run.say(name)
        case "draw":
            run.say(str(await run.draw(name, float, random.random)))


async def perform_all(run, actions):
    for action in actions:
        await perform(run, action)


@pytest.fixture
def install(server, monkeypatch):
    """Make these actions the flow of the method `toy`, which then waits for the moderator before its last call."""
    server.script({"*": {"word": "ok"}})

    def install(actions):
        async def flow(run, inputs):
            async with run.phase("main", "Main", pause=False):
                await perform_all(run, actions)
                await run.consult("end", ASKED, default="yes", modes=("interactive",))
                await run.ask(SPEAKER, {}, suffix="last")
            return Outcome(name="done", settled=True, headline="Done.")

        toy = Flow(Stored, lambda order: Plan("toy", Stored(), {SPEAKER: 9}, {}), flow, (SPEAKER,))
        monkeypatch.setitem(sys.modules, "toy.flow", SimpleNamespace(FLOW=toy))
        monkeypatch.setitem(METHODS, "toy", SPEC)

    return install


FLOW = [
    "call one",
    "entry E1 raised",
    "step draw",
    "detail size",
    "consult check",
    (["call left", "say left"], ["step right", "section board"]),
    "entry E1 conceded",
    "call two",
]


def with_(index, *actions, instead=0):
    return [*FLOW[:index], *actions, *FLOW[index + instead :]]


CHANGES = {
    "a call is inserted": with_(1, "call new"),
    "a call is renamed": with_(0, "call first", instead=1),
    "a call is removed": with_(7, instead=1),
    "calls are reordered": ["call two", *FLOW[1:-1], "call one"],
    "a step is inserted": with_(2, "step new"),
    "a step is renamed": with_(2, "step lots", instead=1),
    "a step is moved": ["step draw", *with_(2, instead=1)],
    "a step has another kind of result": with_(2, "list draw", instead=1),
    "a step becomes a question": with_(2, "consult draw", instead=1),
    "a question is renamed": with_(4, "consult other", instead=1),
    "a change to an entry is inserted": with_(2, "entry E1 rebutted"),
    "a change to an entry is removed": with_(6, instead=1),
    "changes to an entry are reordered": ["call one", FLOW[6], *FLOW[2:6], FLOW[1], "call two"],
    "a detail is inserted": with_(3, "detail new"),
    "a detail is renamed": with_(3, "detail weight", instead=1),
    "a line is inserted": with_(1, "say new"),
    "a section is renamed in a branch": with_(5, (FLOW[5][0], ["step right", "section other"]), instead=1),
    "a branch is removed": with_(5, (FLOW[5][0],), instead=1),
    "a branch grows": with_(5, ([*FLOW[5][0], "call more"], FLOW[5][1]), instead=1),
}


def stored(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("change", CHANGES)
def test_drift_stops_a_resume_before_any_call_or_write(change, install, server, cli, home):
    install(FLOW)
    assert cli("toy", "--mode", "interactive").code == 3
    before, calls = stored(home), len(server.requests)
    install(CHANGES[change])
    done = cli("resume", "last", "--answer", "yes")
    assert (done.code, "drifted" in done.err, "`export` still work" in done.err) == (2, True, True)
    assert (stored(home), len(server.requests)) == (before, calls)
    assert cli("show", "last").code == 0
    install(FLOW)
    assert cli("resume", "last", "--answer", "yes").code == 0


def test_a_fork_is_refused_after_the_drift_and_works_before_it(install, cli):
    install(FLOW)
    run = cli("toy", "--json").json["run"]
    install(CHANGES["a step is inserted"])
    assert (cli("fork", run, "--at", "speaker-two").code, len(cli("runs", "--json").json)) == (2, 1)
    assert cli("fork", run, "--at", "speaker-one").code == 0


def as_of_an_earlier_release(result):
    journal = Path(result["dir"], "events.jsonl")
    journal.write_text(journal.read_text().replace(f'"format": {FORMAT}', f'"format": {FORMAT - 1}', 1))
    return journal.read_bytes()


# The calls that must be made again, besides the last.
AGAIN = {
    "a call is inserted": ["new", "left", "two"],
    "a call is renamed": ["first", "left", "two"],
    "calls are reordered": ["two", "left", "one"],
    "a change to an entry is inserted": ["left", "two"],
    "a change to an entry is removed": ["two"],
    "changes to an entry are reordered": ["left", "two"],
    "a branch grows": ["more", "two"],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_run_of_an_earlier_release_is_carried_over(change, install, server, cli):
    install(FLOW)
    halted = cli("toy", "--mode", "interactive", "--json").json
    old = as_of_an_earlier_release(halted)
    install(CHANGES[change])
    server.requests.clear()
    done = cli("resume", "last", "--answer", "yes", "--json").json
    again = AGAIN.get(change, [])
    if again:  # the question is put anew, since other things were said before it
        assert done["status"] == "waiting"
        done = cli("resume", "last", "--answer", "yes", "--json").json
    assert (done["run"], done["outcome"]) == (halted["run"], "done")
    assert server.roles() == [f"toy/speaker-{name}" for name in (*again, "last")]
    assert done["usage"]["calls"] == 3 + len(server.requests)
    assert "of its 3 finished calls were reused" in done["warnings"][-1]
    assert Path(done["dir"], f"events-{FORMAT - 1}.jsonl").read_bytes() == old


def test_a_carried_run_keeps_its_draws_and_resumes_from_any_cut(install, server, cli):
    install(["draw lot", *FLOW])
    halted = cli("toy", "--max-calls", 3, "--json").json
    as_of_an_earlier_release(halted)
    install(["step new", "draw lot", *FLOW])
    done = cli("resume", "last", "--max-calls", 999, "--json").json
    first, second = (
        [e["text"] for e in events if e["type"] == "said"] for events in (events_of(done), old_events(done))
    )
    assert (first, done["outcome"]) == (second, "done")

    journal = Path(done["dir"], "events.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    for cut in range(3, len(lines)):
        journal.write_bytes(b"".join(lines[:cut]))
        server.requests.clear()
        assert cli("resume", "last", "--json").json["outcome"] == "done"
        assert set(server.roles()) <= {"toy/speaker-last"}


def old_events(result):
    return map(json.loads, Path(result["dir"], f"events-{FORMAT - 1}.jsonl").read_text().splitlines())


def test_a_fork_of_an_earlier_release_is_carried_over_too(install, server, cli):
    install(FLOW)
    source = cli("toy", "--json").json
    old = as_of_an_earlier_release(source)
    install(CHANGES["a step is inserted"])
    server.requests.clear()
    fork = cli("fork", "last", "--at", "speaker-two", "--json").json
    assert server.roles() == ["toy/speaker-two", "toy/speaker-last"]
    assert (fork["usage"]["calls"], fork["inherited_usage"]["calls"]) == (2, 2)
    assert Path(source["dir"], "events.jsonl").read_bytes() == old


def test_facts_of_parallel_branches_cannot_swap(install, server, cli):
    """The first branch waits for its call, so its line comes second; on a replay it comes first."""
    install([(["call slow", "say slow"], ["say quick"])])
    result = cli("toy", "--json").json
    journal = Path(result["dir"], "events.jsonl")
    cut = next(event["seq"] for event in events_of(result) if event["type"] == "replied")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:cut]))
    resumed = cli("resume", "last", "--json").json
    assert [event["text"] for event in events_of(resumed) if event["type"] == "said"] == ["quick", "slow"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_an_unchanged_flow_never_drifts(seed, install, server, cli):
    chance, names = random.Random(seed), iter(range(99))

    def actions(depth):
        kinds = ["call n{}", "step n{}", "consult n{}", "say same", "entry E1 m{}", "detail same", "section same"]
        return [
            (actions(depth + 1), actions(depth + 1))
            if depth < 2 and chance.random() < 0.2
            else chance.choice(kinds).format(next(names))
            for _ in range(3)
        ]

    install(actions(0))
    assert_resumes_at_every_cut(server, cli("toy", "--json").json)


def test_a_real_call_under_another_key_is_not_paid_for_again(server, cli, project):
    result = cli(*debates.arrange(server, project), "--max-calls", 2, "--json").json
    journal = Path(result["dir"], "events.jsonl")
    journal.write_text(journal.read_text().replace('"key": "r1/lead-r1"', '"key": "r1/defence-r1"'))
    assert (cli("resume", "last", "--answer", "continue").code, len(server.requests)) == (2, 2)


@pytest.mark.parametrize(("flags", "cap"), [((), 10), (("--max-rounds", "1"), 1)])
def test_a_chosen_cap_holds_after_a_switch_of_method(flags, cap, install, cli, monkeypatch):
    install([])
    monkeypatch.setitem(METHODS, "toy", replace(SPEC, rounds=10))

    async def flow(run, inputs):
        return await run.switch("toy", {})

    first = Flow(Stored, lambda order: Plan("first", Stored(), {}, {}), flow, ())
    monkeypatch.setitem(sys.modules, "first.flow", SimpleNamespace(FLOW=first))
    monkeypatch.setitem(METHODS, "first", replace(SPEC, name="first", package="first", rounds=2, hands_to=("toy",)))
    events = events_of(cli("first", *flags, "--json").json)
    assert [event["settings"] for event in events if "settings" in event][-1]["max_rounds"] == cap
