import pytest

from disputatio.core.base.config import Config, config_path, load_config
from disputatio.core.errors import InputError
from disputatio.core.parties import naming, prices
from disputatio.core.parties.connect import connect
from disputatio.core.parties.protocol import Usage
from tests.support import price_list
from tests.support.server_calls import ask, spec_of

MILLION = Usage(input_tokens=1_000_000, output_tokens=1_000_000)


@pytest.mark.parametrize(
    ("name", "model", "url"),
    [
        (" anthropic ", naming.DEFAULT_MODELS["anthropic"], None),
        ("openai:ft:gpt-9:me", "ft:gpt-9:me", None),
        ("chat:org/m:free@https://host.example/api/v1/", "org/m:free", "https://host.example/api/v1"),
        ("chat:@cf/m@2@http://[::1]:80/v1/chat/completions", "@cf/m@2", "http://[::1]:80/v1"),
        ("ollama:qwen3:8b", "qwen3:8b", "http://127.0.0.1:11434"),
        ("local:owner/name-GGUF:Q8_0", "owner/name-GGUF:Q8_0", None),
        ("codex", "", None),
    ],
)
def test_the_forms_of_a_name(name, model, url):
    spec = spec_of(name)
    assert (spec.model, spec.url) == (model, url)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "Unknown party"),
        ("claude", "Unknown party"),
        ("ollama", "names no model"),
        ("chat:m", "needs an address"),
        ("chat:m@localhost:8000", "needs an address"),
        ("chat:m@ftp://host.example", "not an address"),
        ("chat:m@http://host.example:port", "not an address"),
        ("chat:m@https://me:secret@host.example", "no login"),
        ("chat:m@https://host.example/v1?key=secret", "no login"),
        ("local:models/gone.gguf", "neither a GGUF file"),
    ],
)
def test_a_bad_name_gives_its_cause(name, cause):
    with pytest.raises(InputError, match=cause) as raised:
        spec_of(name)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "url"),
    [("0.0.0.0", "http://127.0.0.1:11434"), ("box:1", "http://box:1"), ("https://box/v1/", "https://box")],
)
def test_ollama_is_found_where_its_own_variable_says(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert spec_of("ollama:m").url == url


def test_a_model_file_is_kept_by_its_absolute_path(project):
    (project / "m.gguf").touch()
    assert spec_of("local:m.gguf").model == str(project / "m.gguf")


async def test_a_party_from_the_config_has_its_own_address_key_effort_and_prices(server, home, monkeypatch):
    home.mkdir()
    config_path().write_text(f"""
        [parties.work]
        kind = "anthropic"
        model = "in-house"
        url = "{server.url}"
        key_variable = "WORK_KEY"
        effort = "high"
        input_price = 2
        output_price = 10
    """)
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    spec = naming.parse_party("work", load_config())
    assert naming.missing(spec) == "no key: set WORK_KEY"
    monkeypatch.setenv("WORK_KEY", " dummy-work-key\n")
    server.script({"*": {}})
    party = connect(spec)
    await ask(party)
    await party.aclose()
    (sent,) = server.requests
    assert (sent.model, sent.headers["authorization"]) == ("in-house", "Bearer dummy-work-key")
    assert sent.body["output_config"]["effort"] == "high"
    assert prices.cost(spec, MILLION) == 12
    assert "dummy" not in spec.model_dump_json()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"key_variable": "OPENAI_API_KEY"}, "vendor's key"),
        ({"key_variable": "sk-secret"}, "never a key"),
        ({"effort": "huge"}, "Use one of"),
        ({"input_price": 1}, "both"),
        ({"kind": "codex"}, "takes no url"),
    ],
)
def test_a_bad_party_in_the_config_gives_its_cause(fields, cause):
    config = Config(parties={"p": {"kind": "chat", "model": "m", "url": "http://localhost/v1"} | fields})
    with pytest.raises(InputError, match=cause) as raised:
        naming.parse_party("p", config)
    assert "secret" not in str(raised.value)


def test_a_key_that_no_header_can_hold_is_unavailable(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "“dummy”")
    assert "set it again" in naming.missing(spec_of("openai"))


@pytest.mark.parametrize(
    ("keys", "seats"),
    [((), None), (("OPENAI",), ("openai", "anthropic")), (("OPENAI", "ANTHROPIC"), ("anthropic", "openai"))],
)
def test_a_vendor_with_a_key_leads(monkeypatch, keys, seats):
    for vendor in keys:
        monkeypatch.setenv(f"{vendor}_API_KEY", "dummy")
    assert naming.default_names() == seats


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("anthropic", f"anthropic:{naming.DEFAULT_MODELS['anthropic']}", True),
        ("anthropic:claude-opus-4-5-20251101", "chat:anthropic/claude-opus-4.5@https://host.example", True),
        ("openai:gpt-5.5", "codex:gpt-5.5", True),
        ("ollama:qwen3", "ollama:qwen3:latest", True),
        ("local:a/Name-GGUF:Q4_0", "local:b/name-GGUF:Q8_0", True),
        ("codex", "codex", True),
        ("ollama:qwen3:4b", "ollama:qwen3:8b", False),
        ("anthropic", "openai", False),
        (naming.PRESETS["local"].a, naming.PRESETS["local"].b, False),
    ],
)
def test_one_model_is_one_model_by_any_route(a, b, same):
    assert naming.same_model(spec_of(a), spec_of(b)) is same


@pytest.mark.parametrize("vendor", naming.VENDORS)
def test_a_listed_model_has_a_price_a_window_and_cheaper_cached_input(vendor):
    spec = spec_of(vendor)
    plain = prices.cost(spec, Usage(input_tokens=10_000))
    assert 0 < prices.cost(spec, Usage(input_tokens=10_000, cache_read_tokens=9_000)) < plain
    assert prices.cost(spec, Usage(input_tokens=10, cache_read_tokens=90, cache_write_tokens=90)) > 0
    assert prices.window(spec) == price_list.WINDOW


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("anthropic:not-yet-listed", None),
        ("openai:not-yet-listed", None),
        ("chat:gpt-5.5@http://127.0.0.1:1/v1", None),
        ("chat:m@https://host.example/v1", None),
        ("codex:gpt-5.5", None),
        ("ollama:m", 0),
        (naming.PRESETS["trial"].a, 0),
    ],
)
def test_an_unknown_price_is_not_zero(name, cost):
    assert prices.cost(spec_of(name), MILLION) == cost


def test_the_output_cap_fits_the_model_and_its_window():
    assert prices.default_output_tokens(spec_of("openai:gpt-4o")) == 16_384
    assert prices.default_output_tokens(spec_of("ollama:m", window=8_000)) == 2_000
    assert prices.default_output_tokens(spec_of(naming.PRESETS["trial"].a)) == 2_048


def test_tokens_are_estimated_by_script():
    assert [prices.estimate_tokens(letter * 400) for letter in "aя語"] == [100, 250, 400]
