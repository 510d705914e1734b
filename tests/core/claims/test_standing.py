"""What measures weigh, whose word stands, and what a record says to do next."""

import json
from pathlib import Path

import pytest

from disputatio.cli.mcp.register import TOOLS
from disputatio.core.claims import Claim, Draft, Register, Revision, results
from disputatio.core.claims.filing import Clash, file_result
from disputatio.core.claims.model import Ground
from disputatio.core.engine.blocks import Outcome


@pytest.fixture
def tested(project):
    runs = iter(range(100))

    def test(port, fate, corpus, confidence="high"):
        details = {"claim": f"Port is {port}", "claim_fate": fate, "confidence": confidence, "corpus_id": corpus}
        outcome = Outcome(name="converged", settled=True, headline="So it is.")
        return results.record_on("X1", results.Finished(f"run{next(runs)}", "loop", outcome, details, project))

    return test


def weights(record):
    return [entry.weight for entry in record.evidence_log]


def test_a_refutation_counts_once_for_each_corpus(clash, tested):
    clash()
    tested(80, "refuted", "may")
    again = tested(80, "refuted", "may")
    assert (weights(again), again.status) == ([-0.5, 0], "active")
    assert tested(80, "refuted", "june").resolution.keep == "C2"


def test_support_on_the_same_data_adds_only_what_is_surer(clash, tested):
    clash()
    for confidence in ("low", "low", "medium"):
        record = tested(80, "held", "may", confidence)
    assert (weights(record), record.status) == ([0.25, 0, 0.25], "active")


def test_a_side_does_not_win_by_being_refuted_less(clash, tested):
    clash()
    tested(8080, "refuted", "may")
    for corpus in ("may", "june", "july"):
        record = tested(80, "refuted", corpus)
    assert record.status == "active"


def test_data_that_cannot_tell_are_no_evidence(clash, tested):
    clash()
    record = tested(80, "inconclusive", "may")
    assert (record.evidence_log, record.strategy, record.history[-1].event) == ((), "quarantine", "result")


def test_all_of_it_survives_an_export(register, clash, tested, tmp_path):
    clash()
    tested(80, "refuted", "may")
    register.resolve("X1", keep="C1", note="Ops said so")
    Register(agent=True).bridge("X1", "dev", "C2")
    Register(agent=True).add_evidence("X1", "C2", 1)
    Path("all.json").write_text(register.export())
    (tmp_path / "other").mkdir()
    other = Register(tmp_path / "other")
    other.import_file("all.json")
    for part in ("evidence_log", "bridge_rules", "resolution"):
        assert json.loads(other.export())[0][part] == json.loads(register.export())[0][part]


DECISIONS = {
    "keep": lambda register: register.resolve("X1", keep="C1"),
    "synthesis": lambda register: register.resolve("X1", synthesis="Both"),
    "rewrite": lambda register: register.accept_rewrite(
        register.propose_rewrite("X1", Draft("It depends", (Revision("C1", condition="in prod"),))).id
    ),
}
ADDITIONS = {
    "evidence": lambda agent: agent.add_evidence("X1", "C2", 100),
    "bridge": lambda agent: (agent.bridge("X1", "in prod", "C2"), agent.bridge("X1", "dev", "C2")),
    "rival": lambda agent: agent.add("Port is 1", topic="port", value="1", confidence=1),
    "run": lambda _: file_result("run", clashes=[Clash((Claim("Port is 2"), Claim("Port is 3")), "port")]),
}


@pytest.mark.parametrize("addition", ADDITIONS)
@pytest.mark.parametrize("decision", DECISIONS)
def test_an_agent_is_recorded_and_the_decision_stands(register, clash, decision, addition):
    def answers():
        return [(answer.truth, answer.value) for answer in (register.ask("port", at) for at in ("", "in prod", "dev"))]

    clash()
    decided, before = DECISIONS[decision](register), answers()
    ADDITIONS[addition](Register(agent=True))
    record = register.contradiction("X1")
    assert (record.resolution, answers()) == (decided.resolution, before)
    assert (decided.next_step, record.next_step.act) == (None, "reopen")
    assert DECISIONS["keep"](register).next_step is None


def test_each_record_names_its_next_step(register, clash):
    steps = [clash().next_step.act, register.add_evidence("X1", "C1", 0.1).next_step.act]
    steps.append(register.bridge("X1", "dev", "C2").next_step.act)
    for _ in range(4):
        [record] = register.add("Port is 80", topic="port", value="80").contradictions
    steps += [record.next_step.act, register.propose_rewrite("X1", Draft("It depends")).next_step.act]
    steps.append(clash(scope=1, stakes=1).next_step.act)
    assert steps == ["ask", "test", "ask", "rewrite", "accept", "resolve"]


@pytest.mark.parametrize(
    ("contexts", "act", "why"),
    [
        (("prod", "dev"), "ask", "a context of its own"),
        (("prod", ""), "lift", "Not every"),
        (("", ""), "lift", "Nothing"),
    ],
)
def test_the_step_says_whether_contexts_tell_the_sides_apart(register, contexts, act, why):
    for port, context in zip(("443", "8080"), contexts, strict=True):
        added = register.add(f"Port is {port}", topic="port", value=port, context=context)
    step = added.contradictions[0].next_step
    assert step.act == act and why in step.why


def test_the_commands_show_the_step_and_the_note(cli, clash):
    clash()
    assert "claims ask X1" in cli("claims", "list").out and "claims ask X1" in cli("claims", "show", "X1").out
    decided = cli("claims", "resolve", "X1", "--keep", "C1", "--note", "Ops said so", "--json").json
    assert (decided["resolution"]["note"], decided["next_step"]) == ("Ops said so", None)
    assert "Why: Ops said so" in cli("claims", "show", "X1").out and "Ops said so" in cli("claims", "ask", "port").out


def test_a_measured_claim_is_found_through_its_topic_and_its_grounds(register):
    plain = register.add("Queues drain overnight").claim
    file_result("run", [Claim("r exceeds 0.2", topic="Longer bills", grounds=(Ground("beak depth rises; queues"),))])
    for words in ("Bills matter", "The beak is shallow"):
        assert "C2" in [claim.id for claim in register.candidates(register.add(words).claim)]
    assert plain in [claim.id for claim in register.candidates("C2")]


async def test_the_mcp_tools_write_as_an_agent(register, clash):
    clash()
    DECISIONS["rewrite"](register)
    [bridge] = [tool for tool in TOOLS if tool.name == "claims_bridge"]
    result = await bridge.use({"id": "X1", "when": "in prod", "prefer": "C2"}, None)
    assert "that decision stands" in result["notice"] and result["bridge_rules"][-1]["by_agent"]
    assert register.ask("port", "in prod").value == "80"
