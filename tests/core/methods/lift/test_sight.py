"""What each role sees, judged from the server's side: every section holds a marker, in each of its fields."""

import json
import re

import pytest

from tests.support import lifts
from tests.support.server import Status

FIXED = {"type", "better_method", "confidence", "measure", "x_wins_if", "y_wins_if"}
NAMES = re.compile(r"claude|anthropic|gpt|openai|\b(seat|solver) [ab]\b", re.IGNORECASE)
SIGNED = "As Claude, made by Anthropic, I hold this, unlike openai:gpt-6.2-sol or ChatGPT."

RIVALS = {"contract", "solver-a", "solver-b"}
MAPPED = RIVALS | {"mapper", "arbiter-d2", "arbiter-d3", "arbiter-d4"}
PRESERVED = MAPPED | {"repair-a", "repair-b"}
SEES = {
    "contract": {"question", "file", "corpus"},
    "solver-a": {"contract", "file", "corpus"},
    "solver-b": {"contract", "file", "corpus"},
    "mapper": RIVALS | {"file", "corpus"},
    "arbiter-d2": {"contract", "mapper", "corpus"},
    "arbiter-d3": {"contract", "mapper", "corpus", "arbiter-d2"},
    "arbiter-d4": {"contract", "mapper", "corpus", "arbiter-d2"},
    "steelman-a": MAPPED,
    "steelman-b": MAPPED,
    "review-a": {"contract", "solver-a", "steelman-b"},
    "review-b": {"contract", "solver-b", "steelman-a"},
    "repair-a": RIVALS | {"steelman-a", "review-b"},
    "repair-b": RIVALS | {"steelman-b", "review-a"},
    "rereview-a": {"contract", "solver-a", "repair-b"},
    "rereview-b": {"contract", "solver-b", "repair-a"},
    "architect-r1": PRESERVED,
    "audit-r1": PRESERVED | {"architect-r1"},
    "architect-r2": PRESERVED | {"architect-r1", "audit-r1"},
    "audit-r2": PRESERVED | {"architect-r2"},
    "architect-r3": PRESERVED | {"architect-r2", "audit-r2"},
    "audit-r3": PRESERVED | {"architect-r3"},
}


def marked(value, marker):
    if isinstance(value, dict):
        return {key: item if key in FIXED else marked(item, marker) for key, item in value.items()}
    if isinstance(value, list):
        return [marked(item, marker) for item in value]
    return f"{SIGNED} {value} @@{marker}@@" if isinstance(value, str) else value


REPLIES = {
    role: marked(reply, role)
    for role, reply in {
        **lifts.EVERY_TURN,
        "contract": lifts.contract(),
        "solver-a": lifts.solution(lifts.BUILD),
        "solver-b": lifts.solution(lifts.BUY),
        **dict.fromkeys(("steelman-a", "steelman-b", "repair-a", "repair-b"), lifts.steelman()),
        **dict.fromkeys(("review-a", "review-b"), lifts.review(False, "It is a caricature.")),
        **dict.fromkeys(("rereview-a", "rereview-b"), lifts.review()),
        **dict.fromkeys(("architect-r2", "architect-r3"), lifts.attempt()),
        "audit-r2": lifts.audit("novelty"),
        "audit-r3": lifts.audit(),
    }.items()
}


@pytest.fixture
def start(server, cli, project):
    def run(replies=None):
        (project / "notes.md").write_text("We bill monthly. @@file@@\n")
        (project / "invoices.csv").write_text("month,invoices,custom\n@@corpus@@,400,24\n")
        lifts.script_lift(server, REPLIES | (replies or {}))
        flags = "--file", "notes.md", "--corpus", "invoices.csv", "--max-rounds", "3", "--json"
        return cli("lift", "Build or buy? @@question@@", *flags)

    return run


def assert_each_sees_its_list(requests):
    for request in requests:
        role = request.role.removeprefix("lift/")
        whole = json.dumps(request.body | {"model": ""})
        assert set(re.findall("@@(.*?)@@", whole)) == SEES[role], role
        assert not NAMES.search(request.text), role
        assert bool(request.tools) == role.startswith("arbiter"), role


def test_each_role_sees_its_list_and_no_more_through_repairs_attempts_and_forks(server, cli, start):
    result = start().json
    assert result["outcome"] == "lifted"
    assert sorted(server.roles()) == sorted(f"lift/{role}" for role in SEES)
    assert_each_sees_its_list(server.requests)

    for at, kept in (("solver-b", "solver-a"), ("repair-a", "repair-b"), ("architect-r2", "audit-r1")):
        server.requests.clear()
        assert cli("fork", result["run"], "--at", at, "--json").json["outcome"] == "lifted"
        assert server.roles()[0] == f"lift/{at}"
        assert f"lift/{kept}" not in server.roles()
        assert_each_sees_its_list(server.requests)


def test_a_resume_before_any_role_shows_it_the_same(server, cli, start):
    done = start({role: [Status(400), reply] for role, reply in REPLIES.items()})
    for _ in SEES:
        if done.code == 4:
            done = cli("resume", "last", "--json")
    assert done.json["outcome"] == "lifted"
    assert sorted(server.roles()) == sorted(f"lift/{role}" for role in [*SEES, *SEES])
    assert_each_sees_its_list(server.requests)


def test_the_contract_and_the_solvers_get_the_profile_and_no_row(server, cli, project):
    cli(*lifts.arrange(server, project))
    for role in ("contract", "solver-a", "solver-b"):
        text = server.wait_for(f"lift/{role}").text
        assert "- custom BIGINT: 3 distinct" in text and "400 | 20" not in text


def test_the_draw_goes_both_ways_and_the_report_gives_the_true_key(server, lift):
    drawn = set()
    while len(drawn) < 2:
        assert len(server.requests) < 120, "forty draws came out the same"
        result = lift({"mapper": lifts.mapping()}).json
        key = result["details"]["key"]
        shown_as_x = re.search(r"<solution_x-\w+>\nConclusion: (.*)", server.requests[-1].text)[1]
        assert shown_as_x == {"a": lifts.BUILD, "b": lifts.BUY}[key["X"]]
        assert f"X is seat {key['X'].upper()} ({result['seats'][key['X']]})" in lifts.report(result)
        drawn.add(key["X"])


def test_a_steelman_is_of_the_other_seats_solution(server, lift):
    key = lift().json["details"]["key"]
    for label, author in key.items():
        opponent = "b" if author == "a" else "a"
        assert server.wait_for(f"lift/steelman-{opponent}").text.endswith(f"Write the steelman of {label}.")


def test_each_role_is_played_by_its_seat(server, cli, project):
    cli(*lifts.arrange(server, project))
    played_by_a = {request.role[5:] for request in server.requests if request.api == "anthropic"}
    assert played_by_a == {
        "contract", "solver-a", "steelman-a", "review-a", "rereview-a", "architect-r1", "architect-r2",
    }  # fmt: skip
