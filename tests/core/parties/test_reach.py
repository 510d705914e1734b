"""Routers, clouds and gateways, through their real SDK clients, with dummy credentials."""

import json
import socket
import sys
from pathlib import Path

import pytest

from disputatio.core.base.config import Config, config_path
from disputatio.core.errors import InputError
from disputatio.core.parties import naming, prices
from disputatio.core.parties.codex import command
from disputatio.core.parties.protocol import PartySpec, Usage
from disputatio.core.parties.table import PROVIDERS, provider_of
from tests.support import debates
from tests.support.server import ErrorEvent, ModelServer, Status
from tests.support.server_calls import ask, fault_of, spec_of

OK = {"summary": "fine"}
CLAUDE = "claude-opus-5-5"


@pytest.fixture(autouse=True)
def only_loopback(server, monkeypatch):
    """An SDK that looked for anything beyond this machine would be stopped, and fail the test."""
    asked, resolve = [], socket.getaddrinfo

    def guarded(host, *rest, **more):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            asked.append(host)
            raise OSError("not loopback")
        return resolve(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for vendor in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Gateway: dummy-vendor\nAuthorization: Bearer dummy-vendor")
    monkeypatch.setenv("OPENAI_ORG_ID", "dummy-vendor")
    server.script({"*": OK})
    yield
    assert not asked


@pytest.fixture
def setenv(monkeypatch):
    return lambda **values: [monkeypatch.setenv(name, value) for name, value in values.items()]


@pytest.fixture
def aws(server, setenv):
    pytest.importorskip("boto3")
    setenv(ANTHROPIC_BEDROCK_BASE_URL=server.url, AWS_REGION="eu-west-1", AWS_EC2_METADATA_DISABLED="true")
    setenv(AWS_ACCESS_KEY_ID="own-id", AWS_SECRET_ACCESS_KEY="own-secret", AWS_BEARER_TOKEN_BEDROCK="")


@pytest.fixture
def google(server, setenv, tmp_path):
    pytest.importorskip("google.auth")
    path = tmp_path / "account.json"
    setenv(ANTHROPIC_VERTEX_BASE_URL=f"{server.url}/v1", GOOGLE_APPLICATION_CREDENTIALS=str(path))
    return path


def has_no_vendors_key(request):
    return not any(word in json.dumps(request.headers) for word in ("dummy-vendor", "dummy-anthropic", "dummy-openai"))


@pytest.mark.parametrize(
    ("kind", "host"), [("gemini", "generativelanguage.googleapis.com"), ("openrouter", "openrouter.ai")]
)
async def test_a_service_has_its_own_address_key_and_prices(server, seat, setenv, kind, host):
    name, variable = f"{kind}:{PROVIDERS[kind].example}", f"{kind.upper()}_API_KEY"
    assert spec_of(name).url.startswith(f"https://{host}/")
    assert naming.missing(spec_of(name)) == f"no key: set {variable}"
    assert prices.cost(spec_of(name), Usage(input_tokens=1_000)) > 0
    setenv(**{variable: "own-key"}, DISPUTATIO_CHAT_KEY="dummy-vendor")
    await ask(seat(name, url=f"{server.url}/v1"))
    (sent,) = server.requests
    assert sent.headers["authorization"] == "Bearer own-key" and has_no_vendors_key(sent)
    assert ("cache_control" in json.dumps(sent.body)) == (kind == "openrouter")


@pytest.mark.parametrize("tail", ["", "/", "/openai/v1/"])
async def test_azure_is_reached_at_its_endpoint_with_its_key_alone(server, seat, setenv, tail):
    setenv(AZURE_OPENAI_API_KEY="own-key")
    assert "AZURE_OPENAI_ENDPOINT" in naming.missing(spec_of("azure:mine"))
    setenv(AZURE_OPENAI_ENDPOINT=server.url + tail)
    await ask(seat("azure:mine"))
    (sent,) = server.requests
    assert (sent.path, sent.model, sent.headers["api-key"]) == ("/openai/v1/responses", "mine", "own-key")
    assert has_no_vendors_key(sent)


async def test_bedrock_is_signed_and_its_binary_stream_is_read(server, seat, aws):
    party = seat(f"bedrock:eu.anthropic.{CLAUDE}")
    completion = await ask(party)
    (sent,) = server.requests
    assert (json.loads(completion.text), completion.usage.output_tokens) == (OK, 50)
    assert sent.path == f"/model/eu.anthropic.{CLAUDE}/invoke-with-response-stream"
    assert "Credential=own-id/" in sent.headers["authorization"] and "/eu-west-1/" in sent.headers["authorization"]
    assert has_no_vendors_key(sent) and "gateway" not in sent.headers["authorization"]
    assert prices.cost(party.spec, completion.usage) > 0
    server.script({"*": [ErrorEvent(message="Too many tokens", error="throttlingException"), Status(403)]})
    assert "rate limited" in (await fault_of(party)).message
    assert (await fault_of(party)).kind == "unavailable"


async def test_bedrock_takes_its_own_key_and_says_what_it_lacks(server, seat, aws, setenv, monkeypatch):
    setenv(AWS_BEARER_TOKEN_BEDROCK="own-key")
    await ask(seat("bedrock:m"))
    assert server.requests[0].headers["authorization"] == "Bearer own-key"
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    setenv(AWS_REGION="us-west-2")  # the SDK keeps a session, with its credentials, for each region
    fault = await fault_of(seat("bedrock:m"))
    assert (fault.kind, "AWS_PROFILE" in fault.message, len(server.requests)) == ("unavailable", True, 1)
    monkeypatch.delenv("AWS_REGION")
    assert naming.missing(spec_of("bedrock:m")) == "no region: set AWS_REGION"


async def test_vertex_logs_in_with_a_service_account_and_takes_its_project(server, seat, google):
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    assert "gcloud auth" in (await fault_of(seat(f"vertex:{CLAUDE}"))).message
    key = rsa.generate_private_key(65537, 1024).private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "mine", "client_email": "test@example.invalid"}
    google.write_text(json.dumps(account | {"private_key": key.decode(), "token_uri": f"{server.url}/token"}))
    server.script({"*": [OK, Status(401, "dummy-google-token has expired")]})
    party = seat(f"vertex:{CLAUDE}")
    assert json.loads((await ask(party)).text) == OK
    (sent,) = server.requests
    assert sent.path == f"/v1/projects/mine/locations/global/publishers/anthropic/models/{CLAUDE}:streamRawPredict"
    assert sent.headers["authorization"] == "Bearer dummy-google-token" and has_no_vendors_key(sent)
    assert "[key] has expired" in (await fault_of(party)).message


async def test_vertex_takes_an_access_token_and_a_named_project(server, seat, google, setenv):
    setenv(CLOUDSDK_AUTH_ACCESS_TOKEN="own-key", CLOUD_ML_REGION="europe-west1")
    assert "no project" in (await fault_of(seat("vertex:m"))).message
    setenv(ANTHROPIC_VERTEX_PROJECT_ID="mine")
    await ask(seat("vertex:m"))
    assert server.requests[0].headers["authorization"] == "Bearer own-key"
    assert "/mine/locations/europe-west1/" in server.requests[0].path


async def test_anthropics_token_is_a_key_too(server, seat, setenv, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_CUSTOM_HEADERS")
    setenv(ANTHROPIC_API_KEY="", ANTHROPIC_AUTH_TOKEN="own-token")
    assert naming.default_names() == ("anthropic", "openai")
    await ask(seat("anthropic"))
    assert server.requests[0].headers["authorization"] == "Bearer own-token"


@pytest.mark.parametrize("kind", ["anthropic", "openai", "chat", "ollama"])
def test_headers_and_body_go_out_and_a_secret_one_reaches_no_disk(server, cli, project, home, setenv, kind):
    home.mkdir()
    config_path().write_text(f"""
        [parties.work]
        kind = "{kind}"
        model = "in-house"
        url = "{server.url}{"" if kind == "anthropic" else "/v1"}"
        headers = {{ X-Team = "search" }}
        header_variables = {{ X-Gateway-Auth = "WORK_SECRET" }}
        body = {{ metadata = {{ user_id = "7" }} }}
    """)
    arguments = debates.arrange(server, project, {"debate/critic-r1": Status(400, "Bad header own-secret")})
    assert "set WORK_SECRET" in cli(*arguments, "--b", "work").err and not server.requests
    setenv(WORK_SECRET="own-secret")
    assert "Bad header [key]" in cli("resume", "last").err
    (sent,) = server.requests
    assert (sent.headers["x-team"], sent.headers["x-gateway-auth"]) == ("search", "own-secret")
    assert sent.body["metadata"] == {"user_id": "7"}
    assert not [path for path in home.rglob("*") if path.is_file() and b"own-secret" in path.read_bytes()]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"headers": {"Authorization": "secret"}}, "header_variables"),
        ({"headers": {"X-Team": "a\nb"}}, "one line"),
        ({"headers": {"Host": "a"}}, "cannot set"),
        ({"header_variables": {"X-Key": "sk-secret"}}, "never a key"),
        ({"header_variables": {"X-Key": "ANTHROPIC_AUTH_TOKEN"}}, "vendor's key"),
        ({"kind": "azure", "key_variable": "OPENAI_API_KEY"}, "vendor's key"),
        ({"kind": "openai", "url": None, "key_variable": "ANTHROPIC_API_KEY"}, "vendor's key"),
        ({"body": {"model": "other", "max_tokens": 1}}, "model, max_tokens"),
        ({"kind": "codex", "url": None, "body": {"a": 1}}, "takes no body"),
        ({"kind": "gpt"}, "unknown kind"),
    ],
)
def test_an_addition_that_would_leak_or_mislead_is_refused(fields, cause):
    config = Config(parties={"p": {"kind": "chat", "model": "m", "url": "http://localhost/v1"} | fields})
    with pytest.raises(InputError, match=cause) as raised:
        naming.parse_party("p", config)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("kind", ["anthropic", "chat", "ollama"])
async def test_no_key_follows_a_redirect_to_another_server(server, seat, setenv, kind):
    setenv(WORK_SECRET="own-secret", DISPUTATIO_CHAT_KEY="own-key")
    with ModelServer() as other:
        other.script({"*": OK})
        server.script({"*": lambda request: Status(307, headers={"location": other.url + request.path})})
        await ask(seat(server.party(kind), header_variables={"X-Gateway-Auth": "WORK_SECRET"}))
    assert server.requests[0].headers["x-gateway-auth"] == "own-secret"
    assert has_no_vendors_key(other.requests[0]) and "own-" not in json.dumps(other.requests[0].headers)


@pytest.mark.parametrize(
    "names",
    [
        (
            "anthropic:claude-sonnet-4-5",
            "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "bedrock:arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "vertex:claude-sonnet-4-5@20250929",
            "openrouter:anthropic/claude-sonnet-4.5:nitro",
        ),
        ("anthropic:claude-opus-4-6", "bedrock:global.anthropic.claude-opus-4-6-v1"),
        ("openai:gpt-5.5-2026-04-23", "azure:gpt-5.5", "openrouter:openai/gpt-5.5"),
        ("gemini:models/gemini-3.6-flash", "openrouter:google/gemini-3.6-flash:free"),
        ("ollama:qwen3:8b-q8_0", "openrouter:qwen/qwen3-8b", "local:Qwen/Qwen3-8B-GGUF:Q4_K_M"),
    ],
)
def test_one_model_by_every_route(names):
    first, *others = map(spec_of, names)
    assert all(naming.same_model(first, other) for other in others)
    assert not naming.same_model(first, spec_of("anthropic"))


def test_a_person_costs_nothing_and_is_no_model():
    you = spec_of("you")
    assert (naming.is_person(you), naming.missing(you), prices.window(you)) == (True, None, None)
    assert prices.cost(you, Usage(input_tokens=9)) == 0 and not naming.same_model(you, you)
    with pytest.raises(InputError, match="takes no model"):
        spec_of("you:me")


@pytest.mark.parametrize(
    ("name", "effort", "cap"),
    [
        ("anthropic", "xhigh", 64_000),
        ("openai", "max", 64_000),
        ("anthropic", "high", 32_000),
        ("anthropic:claude-opus-4-1", "max", 32_000),
        ("ollama:m", "max", 16_000),
    ],
)
async def test_the_deepest_efforts_get_room_to_think(server, seat, name, effort, cap):
    await ask(seat(name), effort=effort)
    body = server.requests[0].body
    assert (body.get("max_tokens") or body.get("max_output_tokens") or body["options"]["num_predict"]) == cap


def test_other_packages_are_looked_at_only_for_an_unknown_name(monkeypatch, tmp_path):
    info = tmp_path / "added-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: added\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[disputatio.parties]\nbroken = absent:X\nwrong = os:sep\nchat = absent:X\n")
    monkeypatch.syspath_prepend(tmp_path)
    for name, cause in (("broken:m", "cannot be loaded"), ("wrong:m", "must be a Provider"), ("no:m", "broken:MODEL")):
        with pytest.raises(InputError, match=cause):
            spec_of(name)
    gone = PartySpec(name="gone:m", kind="gone", model="m")
    assert "no installed package" in naming.missing(gone) and prices.cost(gone, Usage()) is None
    monkeypatch.setitem(sys.modules, "importlib.metadata", None)
    assert provider_of(spec_of("chat:m@http://localhost/v1")) is PROVIDERS["chat"]


def test_the_manual_names_every_provider_and_its_variables():
    manual = (Path(__file__).parents[3] / "docs" / "parties.md").read_text()
    for kind, provider in PROVIDERS.items():
        names = (f"`{kind}", *provider.key_variables, *provider.settings, getattr(provider, "url_variable", None) or "")
        assert [name for name in names if name not in manual] == []


def test_codex_gets_no_other_partys_key(home, setenv):
    home.mkdir()
    config_path().write_text('[parties.p]\nkind = "chat"\nkey_variable = "OWN"\nheader_variables = { X-A = "MORE" }')
    keys = ("OWN", "MORE", "GEMINI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "CODEX_API_KEY")
    setenv(**dict.fromkeys(keys, "dummy"))
    assert command.environment().keys() & keys == {"CODEX_API_KEY"}
