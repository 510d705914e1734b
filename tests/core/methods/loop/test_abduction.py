from pathlib import Path

import pytest

from disputatio.core.engine.moderator import Answer
from disputatio.core.runs import begin
from tests.support import loops
from tests.support.loops import LARGEST, MEAN, SMALLEST, findings
from tests.support.product import assert_resumes_at_every_cut, play
from tests.support.server import Status, UseTools

CANDIDATES = {
    "candidates": [
        {"hypothesis": f"@candidate{n}", "observations": ["@seen"], "alternative": "@other", "discriminator": "@apart"}
        for n in (1, 2)
    ]
}


@pytest.fixture
def abduce(server, small):
    server.script({"loop/abduction": CANDIDATES, "loop/selection": {"choice": 2, "reason": "@why"}})
    return ["loop", "@direction", *small[2:], "--abduce"]


def texts(server, role):
    return [request.text for request in server.requests if request.role == f"loop/{role}"]


def test_nothing_of_abduction_or_the_direction_reaches_the_test(server, abduce, cli):
    look = UseTools(("measure", loops.sql("SELECT '@tool' || max(name) FROM records")))
    server.script(
        {
            "loop/abduction": [look, CANDIDATES],
            "loop/arbitration-r1": loops.arbitration("Dogs are large.", changed=True),
            "loop/deduction-r2": [Status(400), loops.small_deduction()],
        }
    )
    assert cli(*abduce).code == 4
    assert cli("resume", "last", "--json").json["outcome"] == "unconfirmed"
    assert cli("fork", "last", "--at", "induction-r2").code == 1
    markers = ("@direction", "@candidate1", "@candidate2", "@seen", "@other", "@apart", "@why", "@tooldog")
    allowed = {
        "loop/abduction": {"@direction", "@tooldog"},
        "loop/selection": set(markers) - {"@why", "@tooldog"},
        "loop/definition": {"@candidate2"},
    }
    seen = {role: set() for role in server.roles()}
    for request in server.requests:
        seen[request.role] |= {marker for marker in markers if marker in str(request.body)}
    assert seen == {role: set() for role in seen} | allowed
    assert [(r.api, bool(r.tools)) for r in server.requests[1:3]] == [("openai", True), ("anthropic", False)]


@pytest.mark.slow
def test_with_too_few_rows_to_seal_it_is_unconfirmed_and_resumes_at_every_cut(server, abduce, cli):
    result = cli(*abduce).json
    details = result["details"]
    assert (details["claim"], details["direction"], details["claim_fate"]) == (
        "@candidate2",
        "@direction",
        "unconfirmed",
    )
    assert (details["evidence_scope"], details["confidence"]) == ("exploratory_in_sample", "medium")
    assert "fresh data" in Path(result["report"]).read_text()
    assert_resumes_at_every_cut(server, result)


def test_with_a_holdout_the_tests_run_on_data_that_no_role_sees(server, abduce, project, cli):
    (project / "fresh.csv").write_text("name,size\nyak,70\nzebu,90\n")
    peek = UseTools(("read_file", {"path": "fresh.csv"}), ("measure", loops.sql("SELECT * FROM records")))
    server.script({"loop/abduction": [peek, CANDIDATES]})
    details = cli(*abduce, "--holdout", "fresh.csv").json["details"]
    assert [row["value"] for row in details["scorecard"]] == [80, 90, 70]
    assert (details["evidence_scope"], details["confidence"]) == ("confirmatory", "high")
    assert not any("zebu" in str(request.body) for request in server.requests)


def test_a_holdout_that_is_a_copy_confirms_nothing(abduce, project, cli):
    (project / "fresh.csv").write_text((project / "data.csv").read_text())
    result = cli(*abduce, "--holdout", "fresh.csv").json
    assert result["details"]["evidence_scope"] == "exploratory_in_sample"
    assert "repeats the corpus" in result["warnings"][0]


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        (Answer(key="accept"), "@candidate2"),
        (Answer(key="1"), "@candidate1"),
        (Answer(key="edit", text="@mine"), "@mine"),
        (Answer(key="accept", values={"hypothesis": "@edited"}), "@edited"),
    ],
)
async def test_the_moderator_may_change_or_edit_the_choice(server, abduce, session, answer, claim):
    server.script({"loop/selection": [{"choice": 3}, {"choice": 2}], "loop/definition": Status(400)})
    await play(session(abduce=True, claim=None), [answer, "stop"])
    assert "from 1 to 2" in texts(server, "selection")[1]
    assert claim in texts(server, "definition")[0]
    assert texts(server, "definition")[0].count("@") == 1


@pytest.mark.parametrize("has_key", [True, False])
def test_headless_an_unavailable_b_exits_4_and_names_the_ways_on(server, abduce, cli, monkeypatch, has_key):
    server.script({"loop/abduction": Status(401)})
    if not has_key:
        monkeypatch.delenv("OPENAI_API_KEY")
    done = cli(*abduce, "--a", "anthropic", "--b", "openai")
    assert (done.code, done.json["degraded"], server.roles()) == (4, False, ["loop/abduction"] * has_key)
    assert "ordinary loop" in done.json["error"]["message"]


async def test_without_b_the_moderator_may_retry_and_then_give_a_claim_which_a_resume_keeps(
    server, abduce, session, project
):
    def induction(request):
        return Status(401) if request.api == "openai" else findings(MEAN, LARGEST, SMALLEST)

    server.script(
        {
            "loop/abduction": Status(401),
            "loop/induction-r1": induction,
            "loop/deduction-r1": [Status(400), loops.small_deduction()],
        }
    )
    (project / "fresh.csv").write_text("name,size\nyak,70\nzebu,90\n")
    first = session(abduce=True, holdout=["fresh.csv"])
    assert (await play(first, ["retry", Answer(key="claim", text="@mine"), "stop"])).status == "failed"
    view = await play(begin.resume(first.folder))
    assert (view.outcome.name, view.degraded, view.details["claim"]) == ("converged", True, "@mine")
    assert view.details["evidence_scope"] == "confirmatory"
    assert len(texts(server, "abduction")) == 2
