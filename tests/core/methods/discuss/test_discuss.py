from datetime import date
from pathlib import Path

import pytest

from tests.support.debates import arrange_discussion, critic, lead, point
from tests.support.product import assert_resumes_at_every_cut
from tests.support.server import Status

GOAL = "Should we split billing?"
REMAIN, DONE = "OBJECTIONS REMAIN", "NO FURTHER OBJECTIONS"


@pytest.fixture(autouse=True)
def discussion(server, project):
    arrange_discussion(server, project)
    server.script({"discuss/lead-r2": lead(O2="rebut") | {"goal_settled": True}})


def conclusion(result):
    return Path(result["details"]["conclusion"]).read_text()


@pytest.mark.parametrize(
    ("second", "ended_by", "heading"),
    [
        (critic(verdict=DONE, O1="satisfied", O2="withdraw"), "no_objections", "tensions\n\nNone."),
        (critic(verdict=REMAIN, moved=False, O1="satisfied", O2="maintain"), "repeats", "tensions\n\n- Too dear."),
        (
            critic(verdict=REMAIN, O1="satisfied", O2="maintain") | {"goal_settled": True},
            "goal_settled",
            "Refinements\n\n- Too dear.",
        ),
        (critic(verdict=DONE, O1="satisfied", O2="maintain"), "cap", "tensions\n\n- Too dear."),
    ],
)
def test_the_ways_to_end(server, cli, second, ended_by, heading):
    server.script({"discuss/critic-r2": second})
    done = cli("discuss", GOAL, "--max-rounds", 2, "--json")
    ending = (1, "round_cap") if ended_by == "cap" else (0, "converged")
    assert (done.code, done.json["outcome"], done.json["details"]["ended_by"]) == (*ending, ended_by)
    assert all(
        words in conclusion(done.json) for words in ("Split it next year.", "Why I rebut this objection.", heading)
    )
    assert all(words in done.err for words in ("Split it now.", "Too soon.", "Why I concede O1."))


@pytest.mark.slow
def test_a_conclusion_never_goes_over_a_file_and_is_saved_once(server, cli, project):
    usual = project / f"{date.today()}-should-we-split-billing-conclusion.md"
    usual.write_text("Mine.")
    result = cli("discuss", GOAL, "--json").json
    assert_resumes_at_every_cut(server, result, every=3)
    assert (usual.read_text(), len(list(project.iterdir()))) == ("Mine.", 2)
    assert cli("discuss", GOAL, "--out", "here.md", "--json").json["details"]["conclusion"] == str(project / "here.md")
    assert cli("discuss", GOAL, "--out", "no/such/folder.md").code == 2


@pytest.mark.parametrize("fault", [Status(503), Status(401), "Hello!"])
def test_a_failed_preflight_ends_it_at_once(server, cli, project, fault):
    server.script({"discuss/preflight": fault})
    assert cli("discuss", GOAL).code == 4
    assert (server.roles(), list(project.iterdir())) == (["discuss/preflight"], [])
    assert server.requests[0].body["reasoning"]["effort"] == "low"


@pytest.mark.parametrize(("fault", "tries"), [(Status(400), 2), (Status(500), 3), ("Prose.", 4)])
def test_a_call_that_fails_twice_cuts_the_discussion_short_with_a_conclusion(server, cli, fault, tries):
    server.script({"discuss/critic-r2": fault})
    done = cli("discuss", GOAL, "--json")
    assert (done.code, done.json["outcome"], done.json["details"]["ended_by"]) == (4, None, "error")
    assert server.roles().count("discuss/critic-r2") == tries
    assert all(words in conclusion(done.json) for words in ("cut short", "Split it next year."))
    server.script({"discuss/critic-r2": critic(verdict=DONE, O1="satisfied", O2="withdraw")})
    resumed = cli("resume", "last", "--json").json
    assert resumed["outcome"] == "converged"
    assert "cut short" not in conclusion(resumed)


def test_the_critic_may_read_the_repository_unless_forbidden(server, cli, project):
    (project / ".git").mkdir()
    (project / "a.py").write_text("x = 1\n")
    cli("discuss", GOAL)
    cli("discuss", GOAL, "--no-read")
    assert [bool(request.tools) for request in server.requests if request.role == "discuss/critic-r1"] == [True, False]


@pytest.mark.parametrize(("severity", "rounds"), [("critical", 3), ("high", 3), ("medium", 2)])
def test_an_unanswered_grave_objection_keeps_it_going(server, cli, severity, rounds):
    second = critic(point("No budget.", severity), verdict=REMAIN, O1="satisfied", O2="withdraw")
    server.script(
        {
            "discuss/critic-r2": second | {"goal_settled": True},
            "discuss/lead-r2": lead(O3="rebut"),
            "discuss/critic-r3": critic(verdict=DONE, O3="withdraw"),
        }
    )
    result = cli("discuss", GOAL, "--json").json
    assert (result["outcome"], result["rounds"]) == ("converged", rounds)


def test_the_lead_restates_its_position_and_the_conclusion_can_be_handed_on(server, cli, project):
    anew = f"Do not split it (O1). O2 was right: see {project}/notes.md. " + "More. " * 1_000
    server.script({"discuss/lead-r1": lead(O1="concede", O2="rebut") | {"position": anew}})
    result = cli("discuss", GOAL, "--b", server.party("chat", "models/critic"), "--json").json
    text = conclusion(result)
    assert result["details"]["position"] == anew.strip()
    assert "## Decision\n\n> Do not split it. An objection was right: see notes.md." in text
    assert text.index("## Decision") == text.index("## ")
    assert not any(local in text for local in ("O1", "O2", result["run"], str(project), "127.0.0.1", "models/"))
