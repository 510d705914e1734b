import pytest

from tests.support import debates


@pytest.fixture
def debate(server, project):
    return debates.arrange(server, project)


def test_max_calls_asks_before_the_call_that_would_pass_it(server, cli, debate):
    done = cli(*debate, "--max-calls", 1, "--json")
    assert (done.code, done.json["status"], len(server.requests)) == (3, "waiting", 1)
    assert (cli("resume", "last").code, len(server.requests)) == (3, 1)
    assert (cli("resume", "last", "--answer", "once").code, len(server.requests)) == (3, 2)
    assert (cli("resume", "last", "--max-calls", 3).code, len(server.requests)) == (0, 3)


def test_the_limit_can_be_lifted_or_the_run_stopped(server, cli, debate):
    cli(*debate, "--max-calls", 0)
    stopped = cli("resume", "last", "--answer", "stop", "--json")
    assert (stopped.code, stopped.json["status"], server.requests) == (1, "stopped", [])
    assert cli("resume", "last").code == 3
    assert cli("resume", "last", "--answer", "continue").code == 0


def test_parallel_calls_count_together(server, cli, debate):
    panel = [word for model in "xyz" for word in ("--b", server.party("chat", model))]
    assert (cli(*debate, *panel, "--max-calls", 2).code, len(server.requests)) == (3, 2)


def test_the_budget_is_never_passed(server, cli, debate, home):
    home.mkdir()
    party = f'kind = "chat"\nmodel = "m"\nurl = "{server.url}/v1"\ninput_price = 0\noutput_price = 10000\n'
    (home / "config.toml").write_text(f"[parties.dear]\n{party}")
    done = cli(*debate, "--a", "dear", "--single-model", "--max-output-tokens", 60, "--budget", 1.2, "--json")
    assert (done.code, done.json["usage"]["cost_usd"]) == (3, 1.0)
    assert cli("resume", "last", "--budget", 2).code == 0


def test_a_budget_with_an_unpriced_model_is_refused_up_front(server, cli, debate):
    done = cli(*debate, "--b", "openai:no-such-model", "--budget", 5)
    assert (done.code, server.requests) == (2, [])
    assert "no-such-model" in done.err


def test_an_unknown_price_is_never_zero(cli, debate):
    assert cli(*debate, "--b", "openai:no-such-model", "--json").json["usage"]["cost_usd"] is None


def test_a_dry_run_shows_what_would_be_sent_and_calls_and_stores_nothing(server, cli, debate):
    facts = cli(*debate, "--dry-run", "--max-rounds", 2, "--json").json
    assert (facts["max_replies"], facts["max_calls"]) == (6, 12)
    assert facts["max_cost_usd"] > 0
    assert "Drop the old table." in cli(*debate, "--dry-run").out
    assert (server.requests, cli("runs", "--json").json) == ([], [])
