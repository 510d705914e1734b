"""Answers that have a cure, worded as the vendors' SDKs and their users' reports have them."""

import json

import pytest

from disputatio.core.parties import prices
from disputatio.core.parties.protocol import ToolAnswer, ToolAnswers
from tests.support import debates
from tests.support.debates import agrees
from tests.support.server import Page, Refusal, Reply, Status, UseTools
from tests.support.server_calls import READ_FILE, REQUEST, ask, fault_of
from tests.support.server_wire import Messages

FIRST = "debate/critic-r1"
OK = {"summary": "fine"}


@pytest.fixture
def review(server, cli, project, home, monkeypatch):
    """Reviews a plan with a critic of any kind, reached at the stand-in server."""

    def run(kind, replies, *flags, model="m"):
        home.mkdir(exist_ok=True)
        url = server.url + ("" if kind in ("anthropic", "azure") else "/v1")
        party = f'kind = "{kind}"\nmodel = "{model}"\nurl = "{url}"\nkey_variable = "OWN_KEY"'
        (home / "config.toml").write_text(f"[parties.own]\n{party}")
        monkeypatch.setenv("OWN_KEY", "dummy-own-key")
        return cli(*debates.arrange(server, project, {FIRST: replies}), "--b", "own", "--json", *flags)

    return run


@pytest.mark.parametrize(
    ("kind", "stop"),
    [
        ("anthropic", "schema_enforcement_failed"),
        ("gemini", "MALFORMED_FUNCTION_CALL"),
        ("gemini", "function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_reply_that_failed_by_chance_is_sent_again_and_never_used(review, kind, stop):
    done = review(kind, [Reply("", stop=stop), agrees()])
    assert (done.code, done.json["usage"]["output_tokens"]) == (0, 100)
    done = review(kind, Reply(agrees(), stop=stop))
    assert (done.code, done.json["outcome"], done.json["usage"]["output_tokens"]) == (5, None, 150)


def test_a_refusal_is_explained_with_its_cure(review):
    details = {"type": "refusal", "category": "cyber", "explanation": "It may enable harm."}
    done = review("anthropic", Refusal(stop_details=details))
    assert done.code == 5 and "cyber: It may enable harm." in done.err and "another model" in done.err


def test_a_thinking_level_that_gemini_lacks_is_left_out(review, server):
    refusal = Status(400, "Thinking level MINIMAL is not supported for this model.")
    done = review("gemini", [refusal, agrees()], "--effort", "minimal")
    assert (done.code, [request.body.get("reasoning_effort") for request in server.requests]) == (0, ["minimal", None])
    assert "refuses the effort minimal" in done.err


async def test_a_model_without_tools_on_openrouter_is_not_unavailable(server, seat, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    party = seat("openrouter:maker/m", url=f"{server.url}/v1")
    server.script({"*": [Status(404, "No endpoints found that support tool use."), OK, Status(404, "No such model.")]})
    fault = await fault_of(party, tools=(READ_FILE,))
    completion = await ask(party, tools=(READ_FILE,), quirks=frozenset({fault.quirk}))
    assert server.requests[1].tools == [] and "cannot use tools" in completion.warnings[0]
    assert (await fault_of(party, tools=(READ_FILE,))).kind == "unavailable"


@pytest.mark.parametrize(
    ("name", "refusal", "gone"),
    [
        ("azure:gpt-4-of-mine", "Encrypted content is not supported with this model.", "encrypted_content"),
        ("azure:mine", "Unsupported parameter: 'reasoning.summary' is not supported with this model.", '"auto"'),
        ("openai", "Your organization must be verified to generate reasoning summaries.", '"auto"'),
        ("anthropic", "thinking.adaptive.display: Extra inputs are not permitted", "summarized"),
        ("anthropic", "system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted", '"1h"'),
    ],
)
async def test_what_a_deployment_refuses_is_left_out_whatever_its_name(server, seat, monkeypatch, name, refusal, gone):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    server.script({"*": lambda request: Status(400, refusal) if gone in json.dumps(request.body) else OK})
    party, asked = seat(name), {"tools": (READ_FILE,), "long_cache": True}
    fault = await fault_of(party, **asked)
    assert json.loads((await ask(party, quirks=frozenset({fault.quirk}), **asked)).text) == OK


@pytest.mark.parametrize(("model", "marked"), [("anthropic/claude-x", ["The subject.", "contents"]), ("maker/m", [])])
async def test_claudes_tool_loop_through_openrouter_is_cached(server, seat, monkeypatch, model, marked):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    server.script({"*": UseTools(("read_file", {"path": "a"}))})
    party = seat(f"openrouter:{model}", url=f"{server.url}/v1")
    first = await ask(party, tools=(READ_FILE,))
    answers = ToolAnswers((ToolAnswer(first.tool_calls[0].id, "contents"),))
    await ask(party, tools=(READ_FILE,), messages=(*REQUEST.messages, first, answers))
    contents = [message["content"] for message in server.requests[1].body["messages"]]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    assert [part["text"] for part in parts if "cache_control" in part] == marked


async def test_a_write_to_the_longer_cache_has_its_own_price(server, seat):
    start, *rest = Messages(Reply(OK, input_tokens=0, output_tokens=0)).events()
    written = {"cache_creation_input_tokens": 3_000, "cache_creation": {"ephemeral_1h_input_tokens": 1_000}}
    start["message"]["usage"] |= written
    server.script({"*": Page(b"".join(map(Messages.encode, [start, *rest])).decode(), "text/event-stream")})
    party = seat("anthropic")
    assert prices.cost(party.spec, (await ask(party)).usage) == (2_000 * 5 + 1_000 * 8) / 1e6
