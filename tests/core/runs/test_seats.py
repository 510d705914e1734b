import pytest

from tests.support import debates


@pytest.fixture
def debate(server, project):
    return debates.arrange(server, project)


@pytest.fixture
def config(home):
    home.mkdir()
    return home / "config.toml"


def test_with_nothing_set_up_the_choices_are_listed_and_no_toy_is_seated(cli, project):
    (project / "plan.md").write_text("A plan.")
    done = cli("debate", "plan.md")
    assert done.code == 2
    assert all(words in done.err for words in ("ANTHROPIC_API_KEY", "--preset trial", "ollama"))


def test_flags_beat_variables_which_beat_the_file(cli, debate, config, monkeypatch):
    def seat_a(*flags):
        return cli(*debate, "--dry-run", "--json", *flags).json["seats"]["a"]

    assert seat_a().startswith("anthropic:")
    config.write_text('a = "openai:file"\n')
    assert seat_a() == "openai:file"
    monkeypatch.setenv("DISPUTATIO_A", "openai:variable")
    assert (seat_a(), seat_a("--a", "openai:flag")) == ("openai:variable", "openai:flag")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_config_is_read_however_it_was_saved(server, cli, debate, config, encoding):
    config.write_bytes('# réglages préférés\r\nlanguage = "Français"\r\n'.encode(encoding))
    cli(*debate)
    assert "Français" in server.requests[0].text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("colour = 1", "colour: unknown key"),
        ("a = ", "not valid TOML"),
        ("max_rounds = 0", "max_rounds"),
        ('b = "nobody"', "nobody"),
    ],
)
def test_bad_config_exits_2_with_the_cause(cli, debate, config, text, cause):
    config.write_text(text)
    done = cli(*debate)
    assert done.code == 2
    assert cause in done.err


@pytest.mark.parametrize(
    "flags", [("--single-model",), ("--a", "openai:m", "--b", "openai:m"), ("--role", "critic=anthropic")]
)
def test_one_model_on_both_sides_is_warned_of_at_the_start_and_degrades(cli, debate, flags):
    done = cli(*debate, *flags, "--json")
    assert (done.code, done.json["degraded"]) == (0, True)
    assert done.err.index("independent") < done.err.index("critic-r1")


def test_a_debate_does_not_go_on_without_b(server, cli, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    done = cli("debate", "--topic", "Anything", "--a", "anthropic", "--b", "openai", "--json")
    assert (done.code, server.requests) == (4, [])
    assert "OPENAI_API_KEY" in done.json["error"]["message"]


def test_party_and_effort_can_be_given_by_role(server, cli, debate):
    roles = ("--role", "critic-r2=openai:late", "--effort", "low", "--effort", "critic=high")
    cli(*debate, "--a", "openai:one", "--b", "openai:two", *roles, "--max-output-tokens", 777)
    sent = [(r.model, r.body["reasoning"]["effort"], r.body["max_output_tokens"]) for r in server.requests]
    assert sent == [("two", "high", 777), ("one", "low", 777), ("late", "high", 777)]


def test_a_resume_may_change_a_seat_which_degrades_the_run(server, cli, debate):
    cli(*debate, "--max-calls", 2)
    result = cli("resume", "last", "--max-calls", 9, "--b", "openai:other", "--json").json
    assert (result["outcome"], result["degraded"], server.requests[-1].model) == ("agreement", True, "other")


@pytest.mark.parametrize(
    "flags",
    [
        "--b openai:y --role critic=openai:z",
        "--role critic=anthropic:lead",
        "--role critic-r1=openai:z --role critic-r2=anthropic:lead",
        "--role lead-r2=openai:x",
        "--role recheck=openai:x",
    ],
)
def test_no_role_lets_a_model_check_itself_unflagged(server, cli, project, flags):
    arguments = [*debates.arrange(server, project), "--a", "anthropic:lead", "--b", "openai:x", *flags.split()]
    refused = cli(*arguments, "--binding")
    assert (refused.code, "cannot be degraded" in refused.err, server.requests) == (2, True, [])
    assert cli(*arguments, "--max-calls", 0, "--json").json["degraded"]


def test_a_seat_with_no_role_needs_no_key(server, cli, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    arguments = [*debates.arrange(server, project), "--a", "anthropic", "--b", "openai"]
    assert (cli(*arguments).code, server.requests) == (4, [])
    assert (cli(*arguments, "--critic-only").code, server.roles()) == (1, ["debate/critic-r1"])
