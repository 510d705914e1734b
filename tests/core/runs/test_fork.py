from pathlib import Path

import pytest

from tests.support import debates
from tests.support.debates import agrees, lead
from tests.support.product import essence


@pytest.fixture
def first(server, cli, project):
    result = cli(*debates.arrange(server, project), "--json").json
    (project / "plan.md").unlink()
    server.requests.clear()
    return result


def test_a_fork_pays_only_for_what_it_makes_anew_and_leaves_its_source(server, cli, first):
    journal = Path(first["dir"], "events.jsonl").read_bytes()
    server.script({"debate/lead-r1": lead(O1="defer", O2="rebut")})
    fork = cli("fork", first["run"], "--at", "lead-r1", "--note", "BE BRIEF", "--json").json
    assert server.roles() == ["debate/lead-r1", "debate/critic-r2"]
    assert all("BE BRIEF" in request.text for request in server.requests)
    assert (fork["usage"]["calls"], fork["inherited_usage"]["calls"], fork["forked_from"]) == (2, 1, first["run"])
    assert (fork["ledger"][0]["ruling"], fork["details"]["diff"]) == ("deferred", "")
    assert Path(first["dir"], "events.jsonl").read_bytes() == journal
    cli("rm", first["run"])
    assert cli("fork", fork["run"], "--at", "critic-r2").code == 0


@pytest.mark.parametrize(("at", "degraded"), [("critic-r1", False), ("critic-r2", True)])
def test_another_party_degrades_a_fork_only_if_its_seat_had_spoken(server, cli, first, at, degraded):
    fork = cli("fork", "last", "--at", at, "--b", "openai:other", "--json").json
    assert (server.requests[0].model, fork["degraded"]) == ("other", degraded)
    assert essence(fork)["ledger"] == first["ledger"]


def test_a_fork_at_no_call_lists_the_calls_and_stores_nothing(cli, first):
    done = cli("fork", "last", "--at", "lead-r7")
    assert (done.code, len(cli("runs", "--json").json)) == (2, 1)
    assert "critic-r1, lead-r1, critic-r2" in done.err


def test_a_fork_at_a_panels_role_asks_the_whole_panel_again(server, cli, project):
    panel = ("--b", server.party("chat", "x"), "--b", server.party("chat", "y"))
    cli(*debates.arrange(server, project, {"debate/critic-r1": agrees()}), *panel)
    assert cli("fork", "last", "--at", "critic-r1", "--json").json["usage"]["calls"] == 2


def test_a_fork_does_not_write_over_the_users_file_unless_it_is_as_it_was(server, cli, project):
    cli(*debates.arrange(server, project), "--write")
    (project / "plan.md").write_text("Mine.")
    assert cli("fork", "last", "--at", "critic-r2", "--json").json["details"]["written"] == []
    assert (project / "plan.md").read_text() == "Mine."
