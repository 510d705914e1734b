import pytest

from tests.support import debates
from tests.support.debates import critic, lead, point
from tests.support.product import assert_resumes_at_every_cut
from tests.support.server import Quota, Status


@pytest.fixture
def advocate(server, cli, project):
    def run(replies, *flags):
        debates.arrange(server, project, {f"advocate/{role}": reply for role, reply in replies.items()})
        return cli("advocate", "plan.md", "--json", *flags)

    return run


@pytest.mark.parametrize(
    ("severity", "outcome"), [("critical", "reject"), ("high", "conditional"), ("medium", "approve")]
)
def test_the_verdict_at_the_cap_is_held_to_the_ledger(advocate, server, severity, outcome):
    replies = {
        "critic-r1": critic(point("No way back.", severity), verdict="REJECT"),
        "critic-*": critic(verdict="APPROVE", O1="maintain") | {"risks": ["Downtime."]},
        "lead-*": lead(O1="rebut"),
    }
    done = advocate(replies)
    details, lowered = done.json["details"], outcome != "approve"
    assert (done.code, done.json["outcome"], done.json["rounds"]) == (int(lowered), outcome, 3)
    assert (details["lowered"], details["conditions"], details["risks"]) == (
        lowered,
        ["O1: No way back."] * lowered,
        ["Downtime."],
    )
    assert ("lowered" in done.json["headline"]) == lowered
    assert server.roles()[-1] == "advocate/critic-r3"
    assert "at least three" in server.requests[0].text


SATISFIED = {
    "critic-r1": critic(point(), verdict="CONDITIONAL"),
    "lead-r1": lead(O1="concede"),
    "critic-r2": critic(verdict="APPROVE", O1="satisfied"),
}


@pytest.mark.slow
def test_it_ends_early_when_nothing_is_unsettled_and_the_advocate_reads_no_files(advocate, server, project):
    (project / "facts.txt").write_text("ONLY FOR THE LEAD")
    result = advocate(SATISFIED, "--file", "facts.txt").json
    assert (result["outcome"], result["rounds"]) == ("approve", 2)
    assert [(bool(r.tools), "ONLY FOR" in r.text) for r in server.requests] == [
        (False, False),
        (True, True),
        (False, False),
    ]
    assert_resumes_at_every_cut(server, result, every=3)


def test_a_run_that_is_stopped_has_no_verdict(advocate, cli):
    advocate(SATISFIED, "--mode", "interactive")
    result = cli("resume", "last", "--answer", "stop", "--json").json
    assert (result["status"], result["outcome"], result["details"].get("verdict")) == ("stopped", None, None)


def test_a_panels_worst_verdict_counts(advocate, server):
    replies = {"critic-r1": lambda request: critic(verdict=request.model)}
    panel = [word for model in ("APPROVE", "CONDITIONAL") for word in ("--b", server.party("chat", model))]
    assert advocate(replies, *panel).json["outcome"] == "conditional"


def refusing(fault):
    return {"critic-r1": lambda request: fault if request.api == "openai" else critic(verdict="APPROVE")}


@pytest.mark.parametrize("code", [401, 403, 404])
def test_a_goes_on_alone_when_b_is_unavailable(advocate, code):
    done = advocate(refusing(Status(code)))
    assert (done.code, done.json["degraded"]) == (0, True)
    assert all(words in done.json["warnings"][0] for words in (str(code), "critic", "not independent"))


def test_a_missing_key_is_warned_of_before_any_call(advocate, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    done = advocate(refusing(None), "--a", "anthropic", "--b", "openai")
    assert (done.code, len(server.requests)) == (0, 1)
    assert done.err.index("OPENAI_API_KEY") < done.err.index("critic-r1")


@pytest.mark.parametrize(("fault", "flags"), [(Quota(), ()), (Status(500), ()), (Status(401), ("--require-both",))])
def test_no_other_failure_changes_a_seat(advocate, server, fault, flags):
    assert advocate(refusing(fault), *flags).code == 4
    assert {request.api for request in server.requests} == {"openai"}


def test_an_unavailable_member_of_a_panel_is_never_counted_as_agreeing(advocate, server):
    done = advocate(refusing(Status(401)), "--b", server.party(), "--b", "openai")
    assert (done.code, done.json["outcome"]) == (4, None)
