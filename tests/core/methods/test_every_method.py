"""What must hold for every method, whatever its parties do."""

import asyncio
import os
import random
from collections import Counter
from itertools import cycle
from pathlib import Path

import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal import events as ev
from disputatio.core.review.objection import Objection
from disputatio.core.runs.begin import start
from tests.support import debates, inferences
from tests.support import server as s
from tests.support.babble import agreeable, any_act, any_answer, babble
from tests.support.kills import SCENARIOS
from tests.support.product import essence, play
from tests.support.workers import work_in_process


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    work_in_process(monkeypatch)


SEEDS = range(int(os.environ.get("FUZZ_SEEDS", "2")))
FAULTS = [
    [s.Reply("")],
    [s.Quota()],
    ["All is well. VERDICT: AGREEMENT"] * 2,
    [s.Cut(), s.ErrorEvent(500), s.Status(500)],
    [s.OutputCap()],
    [s.Page()],
    [s.Refusal()],
]


def fail_each_call_first(server, monkeypatch, faults):
    due, receive = {}, server.receive

    def failing(request):
        serial, pattern, reply = receive(request)
        caller = request.role, request.model
        if caller not in due:
            due[caller] = list(next(faults))
        return serial, pattern, due[caller].pop(0) if due[caller] else reply

    monkeypatch.setattr(server, "receive", failing)


@pytest.mark.parametrize("api", s.APIS)
@pytest.mark.parametrize("scenario", ["debate", "binding", "advocate", "lift", "loop", "infer"])
def test_a_fault_in_any_role_is_no_outcome_and_a_resume_makes_up_for_it(
    scenario, api, server, cli, project, monkeypatch
):
    turn = 2 * s.APIS.index(api)
    fail_each_call_first(server, monkeypatch, cycle(FAULTS[turn:] + FAULTS[:turn]))
    seats = ["--a", server.party(api, "one"), "--b", server.party(api, "two")]
    done, halts = cli(*SCENARIOS[scenario](server, project), *seats, "--json"), 0
    while done.json["status"] != "finished":
        assert (done.json["status"], done.json["outcome"]) == ("failed", None) and done.code in (4, 5)
        assert done.json["error"]["party"] and (halts := halts + 1) < 30
        done = cli("resume", "last", "--json")
    outcomes = {"advocate": "conditional", "lift": "lifted", "loop": "unconfirmed", "infer": "cause_found"}
    assert halts >= 3 and (done.json["outcome"], done.json["degraded"]) == (outcomes.get(scenario, "agreement"), False)


ORDERS = {
    "debate": ("debate", {"paths": ["plan.md"]}),
    "binding": ("debate", {"paths": ["plan.md"], "binding": True}),
    "folder": ("debate", {"paths": ["."]}),
    "topic": ("debate", {"topic": "Build or buy?"}),
    "discuss": ("discuss", {"goal": "Build or buy?"}),
    "advocate": ("advocate", {"paths": ["plan.md"]}),
    "lift": ("lift", {"question": "Build or buy?", "corpus": ["sales.csv"]}),
    "loop": ("loop", {"claim": "Sales rise.", "corpus": ["sales.csv"]}),
    "abduce": ("loop", {"abduce": True, "corpus": ["sales.csv"]}),
    "infer": ("infer", {"problem": inferences.PROBLEM, "corpus": ["sales.csv"]}),
}


def agrees_falsely(result):
    unsettled = {"open", "conceded", "rebutted", "deferred"} & {entry["status"] for entry in result["ledger"]}
    return result["outcome"] in ("agreement", "agreement_if_revised") and bool(unsettled)


def agreeable_debates(server, cli, project, count):
    (project / "plan.md").write_text(debates.PLAN)
    seats = ("--a", server.party("chat", "lead"), "--b", server.party("chat", "critic"))
    for seed in range(count):
        server.script({"*": agreeable(seed)})
        yield cli("debate", "plan.md", *seats, "--max-rounds", 3, "--json").json


def test_critics_who_keep_saying_that_they_agree_bring_no_false_agreement(server, cli, project):
    """Left to chance alone, random play hardly ever ends in agreement."""
    results = list(agreeable_debates(server, cli, project, 8 * len(SEEDS)))
    assert not any(map(agrees_falsely, results))
    fought = Counter(result["outcome"] for result in results if result["ledger"])
    assert fought["agreement"] >= 3 and fought["dispute_remains"] >= 1, fought


def test_that_check_catches_a_debate_that_forgets_what_is_unsettled(server, cli, project, monkeypatch):
    monkeypatch.setattr(Objection, "unsettled", False)
    assert any(map(agrees_falsely, agreeable_debates(server, cli, project, 8)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("case", ORDERS)
def test_no_reply_answer_or_act_breaks_a_run_or_its_replay(case, seed, server, cli, project):
    """FUZZ_SEEDS=100 searches further."""
    chance, (method, values) = random.Random(f"{case}/{seed}"), ORDERS[case]
    (project / "plan.md").write_text(debates.PLAN)
    (project / "sales.csv").write_text("month,sold\n1,10\n2,12\n")
    server.script({"*": babble(f"{case}/{seed}")})
    critics = 2 if method in ("debate", "advocate") and chance.random() < 0.3 else 1
    seats = {"a": server.party("chat", "lead"), "b": [server.party("chat", f"critic-{n}") for n in range(critics)]}
    limits = {} if method == "lift" else {"max_rounds": 2 if method == "loop" else 3}
    mode = chance.choice(["auto", "deadlock", "interactive"])
    session = start(RunRequest(method, values | seats | limits | {"mode": mode}))

    def act_now_and_then(event):
        if isinstance(event, ev.CallStarted) and chance.random() < 0.3:
            session.act(any_act(chance))

    answers = [lambda question: any_answer(chance, question)] * 30 + ["stop"] * 9
    view = asyncio.run(play(session, answers, act_now_and_then))
    result = cli("show", view.id, "--json").json
    for form in ("md", "html"):
        assert "\x1b" not in cli("export", view.id, "--format", form).out
    assert not agrees_falsely(result)
    if result["status"] == "finished":
        journal, calls = Path(result["dir"], "events.jsonl"), len(server.requests)
        journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))
        assert essence(cli("resume", view.id, "--json").json) == essence(result)
        assert len(server.requests) == calls
    assert (result["outcome"] is None) == (result["status"] != "finished")
    assert result["status"] in ("finished", "stopped") or "unusable" in result["error"]["message"]
