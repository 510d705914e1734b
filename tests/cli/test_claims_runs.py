"""The results of lifts and loops, in the register."""

import re

import pytest

from disputatio.core.claims import Claim, Register
from disputatio.core.claims.filing import file_result
from tests.support import lifts, loops
from tests.support.server import Status
from tests.support.workers import work_in_process

CRITICAL = {"scope": 1, "reversibility": 0, "stakes": 1}
CUSTOM, LISTED = "custom terms pass a fifth", "customers on list prices"


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    work_in_process(monkeypatch)


def billing(**impact):
    Register().add("We should build billing", topic="billing", value="build", **impact)
    Register().add("We should buy billing", topic="billing", value="buy", **impact)


def by_context(cli, topic):
    answers = [cli("claims", "ask", topic, "--context", where, "--json").json for where in (CUSTOM, LISTED, "on Mars")]
    return [(answer["truth"], answer["value"]) for answer in answers]


def in_drawn_order(result, of_a, of_b):
    """The conditions are scripted for X and Y, and a draw says which seat is which."""
    return (of_a, of_b) if result["details"]["key"]["X"] == "a" else (of_b, of_a)


def concluding(server, of_a, of_b, **more):
    lifts.script_lift(server, {"solver-a": lifts.solution(of_a), "solver-b": lifts.solution(of_b), **more})


def test_an_accepted_lift_is_remembered_and_answers_differently_in_two_contexts(cli, server):
    lifts.script_lift(server)
    result = cli("lift", lifts.QUESTION, "--remember", "--json").json
    x, y = in_drawn_order(result, lifts.BUILD, lifts.BUY)
    assert by_context(cli, lifts.QUESTION) == [(1, x), (1, y), (0, None)]
    assert [(record.strategy, record.status) for record in Register().contradictions()] == [("mirror-pair", "active")]


def test_an_aporia_is_remembered_as_a_contradiction_with_no_rule(cli, server):
    lifts.script_lift(server, {"audit-*": lifts.audit("novelty")})
    assert cli("lift", lifts.QUESTION, "--remember", "--max-lift-attempts", 1).code == 1
    (record,) = Register().contradictions()
    assert (record.status, record.bridge_rules, len(record.sides)) == ("active", (), 2)


def test_what_a_lift_recalls_reaches_only_the_role_that_frames_it(cli, server):
    billing()
    lifts.script_lift(server)
    cli("lift", lifts.QUESTION, "--recall")
    assert [request.role for request in server.requests if "We should buy billing" in request.text] == ["lift/contract"]


@pytest.mark.parametrize(
    ("conclusions", "values", "sides"),
    [
        (("C1: own it.", "we should buy billing."), ("build", "buy"), 2),
        (("C1 is wrong.", "Buy"), ("C1 is wrong.", "buy"), 3),
        (("C2: now.", "C2: next year."), ("C2: now.", "C2: next year."), 4),
    ],
)
def test_a_lift_on_a_contradiction_bridges_the_sides_that_it_adopts(cli, server, conclusions, values, sides):
    billing()
    concluding(server, *conclusions)
    done = cli("claims", "lift", "x1", "--json")
    assert (done.code, done.json["details"]["contradiction"], "Recorded on X1" in done.err) == (0, "X1", True)
    assert "We should buy billing" in server.wait_for("lift/solver-a").text
    x, y = in_drawn_order(done.json, *values)
    assert by_context(cli, "billing") == [(1, x), (1, y), (0, None)]
    before = Register().export()
    cli("resume", "last")
    assert (Register().export(), len(Register().contradiction("X1").sides)) == (before, sides)


def test_a_lift_runs_on_a_critical_contradiction_and_leaves_the_decision_to_a_person(cli, server):
    billing(**CRITICAL)
    lifts.script_lift(server)
    assert cli("lift", lifts.QUESTION).code == 3
    assert cli("claims", "lift", "X1", "--recall").code == 0
    record = Register().contradiction("X1")
    assert (record.status, record.level, len(record.bridge_rules)) == ("active", "critical", 2)
    assert by_context(cli, "billing") == [(-1, None)] * 3


def test_a_lift_undoes_no_decision(cli, server):
    billing()
    Register().resolve("X1", keep="C2")
    lifts.script_lift(server)
    cli("claims", "lift", "X1")
    assert by_context(cli, "billing") == [(1, "buy")] * 3
    assert "lifted" in Register().contradiction("X1").history[-1].text


def test_bad_orders_and_dry_runs_call_nothing(cli, server):
    billing()
    wrong = [("lift", "X9"), ("test", "X1"), ("test", "X1", "--claim", "C7", "--corpus", ".")]
    assert [cli("claims", *order).code for order in wrong] == [2, 2, 2]
    assert "We should buy billing" in cli("claims", "lift", "X1", "--dry-run").out
    assert (server.requests, cli("runs", "--json").json) == ([], [])


def test_a_side_that_holds_against_data_gains_evidence(cli, server, project):
    Register().add("Sizes are small", topic="size", value="small")
    Register().add("Sizes are large", topic="size", value="large")
    (project / "sizes.csv").write_text("size\n1\n2\n3\n6\n")
    server.script(loops.small_script())
    assert cli("claims", "test", "X1", "--claim", "c2", "--corpus", "sizes.csv", "--sampling", "census").code == 0
    record = Register().contradiction("X1")
    assert ([(entry.claim, entry.weight) for entry in record.evidence_log], record.resolution.keep) == (
        [("C2", 1)],
        "C2",
    )


def judging(relation):
    def reply(request):
        ids = re.findall(r"^(C\d+)  ", request.text.partition("<candidates")[2], re.M)
        findings = [{"id": id, "relation": relation} for id in ids]
        return {"reason": "", "findings": findings, "scope": 0.5, "reversibility": 0.5, "stakes": 0.5}

    return {"claims/judge": reply}


def test_a_refutation_counts_against_its_side_and_its_successor_can_be_remembered(cli, server, project):
    Register().add(loops.CLAIM, topic="bills", value="negative trend")
    Register().add("penguins with longer bills have deeper bills", topic="bills", value="positive trend")
    corpus = loops.arrange(server, project)[2:]
    server.script(judging("compatible"))
    assert cli("claims", "test", "X1", *corpus, "--sampling", "census", "--remember").code == 1
    record = Register().contradiction("X1")
    (entry,) = record.evidence_log
    assert (record.status, entry.claim, entry.weight, "refuted" in entry.note) == ("active", "C1", -0.5, True)
    assert entry.corpus and record.next_step.command == "disputatio claims test X1 --claim C2 --corpus PATH"
    refined = Register().claim("C3")
    assert (refined.statement, "-0.235" in refined.grounds[0].note, refined.checked) == (loops.REFINED, True, True)


@pytest.fixture
def remember(cli, server, project):
    """A loop that holds, filed beside its opposite, which shares words only with the loop's topic."""
    Register().add("Widgets are tiny")
    (project / "sizes.csv").write_text("size\n1\n2\n3\n6\n")
    server.script(loops.small_script() | judging("contradicts"))
    command = "loop", "Widgets are large", "--corpus", "sizes.csv", "--sampling", "census", "--remember", "--json"
    return lambda *flags: cli(*command, *flags).json


def test_a_remembered_claim_is_found_to_clash_with_its_opposite(cli, server, remember):
    result = remember()
    assert result["details"]["remembered"] == {"claims": ["C2"], "contradictions": ["X1"]}
    assert (result["usage"]["calls"], result["status"]) == (len(server.requests), "finished")
    assert "Widgets are large" in server.wait_for("claims/judge").text
    assert cli("resume", "last", "--json").json == result
    assert server.roles().count("claims/judge") == 1


def test_a_judge_that_fails_leaves_the_outcome_and_is_asked_again(cli, server, remember):
    server.script({"claims/judge": Status(401)})
    result = remember()
    assert (result["exit_code"], Register().claim("C2").checked) == (0, False)
    assert "claims check" in result["warnings"][-1]
    server.script(judging("contradicts"))
    assert cli("resume", "last", "--json").json["details"]["remembered"]["contradictions"] == ["X1"]


def test_the_judge_does_not_pass_a_limit_of_the_run(server, remember):
    assert "limit" in remember("--max-calls", 6)["warnings"][-1]
    assert "claims/judge" not in server.roles()


def test_a_value_on_a_remembered_topic_is_judged(cli, server):
    file_result("run", [Claim("The mean exceeds 2", topic="size")])
    server.script(judging("contradicts"))
    added = cli("claims", "add", "They are small", "--topic", "size", "--value", "small", "--json").json
    assert [[claim["id"] for claim in record["claims"]] for record in added["contradictions"]] == [["C1", "C2"]]
