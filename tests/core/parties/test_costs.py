import pytest

from benchmarks import cache
from tests.support import debates
from tests.support.server import Received


def test_most_of_a_debate_with_edits_is_read_from_the_cache():
    assert [row.measured for row in cache.measure() if not row.met] == []


@pytest.mark.parametrize("rules", [cache.at_marks, cache.by_prefix])
def test_the_simulation_gives_nothing_for_a_start_that_changes(rules):
    def share(*starts):
        blocks = ([{"text": start + "x" * 8_000, "cache_control": {}}, {"text": "Go."}] for start in starts)
        return rules([Received("anthropic", {}, {"messages": [{"content": one}]}, 0) for one in blocks]).share

    assert share("a", "b") == 0 and 0.45 < share("a", "a") <= 0.5


def test_a_dry_run_gives_a_likely_cost_and_says_how(server, cli, project):
    arguments = (*debates.arrange(server, project), "--dry-run")
    facts = cli(*arguments, "--json").json
    assert 0 < facts["likely_cost_usd"] < min(1, facts["max_cost_usd"] / 10)
    shown = cli(*arguments).out
    assert f"Likely cost: ${facts['likely_cost_usd']:.2f}" in shown and "4 replies in 2 rounds" in shown
    assert cli(*arguments, "--json", "--b", server.party()).json["likely_cost_usd"] is None
    assert cli(*arguments, "--json", "--a", "you", "--b", "ollama:m").json["likely_cost_usd"] == 0


def test_the_likely_cost_is_its_assumptions_at_the_partys_prices(server, cli, project, home):
    home.mkdir()
    (home / "config.toml").write_text('[parties.own]\nkind = "openai"\ninput_price = 0\noutput_price = 100')
    arguments = (*debates.arrange(server, project), "--dry-run", "--json", "--a", "own", "--single-model")
    assert cli(*arguments).json["likely_cost_usd"] == 4 * 3_000 * 100 / 1e6
    assert cli(*arguments, "--max-rounds", 1, "--max-output-tokens", 500).json["likely_cost_usd"] == 2 * 500 * 100 / 1e6
    deep, usual = (cli(*arguments, "--effort", level).json["max_cost_usd"] for level in ("max", "high"))
    assert deep == 2 * usual
