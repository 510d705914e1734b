"""What goes out to each API, and what is made of a good reply."""

import json
import re

import pytest

from disputatio.core.parties.protocol import ToolAnswer, ToolAnswers, Usage, UserMessage
from tests.support.server import Reply, UseTools
from tests.support.server_calls import READ_FILE, REQUEST, ask, fault_of

OK = {"summary": "naïve 日本語 \u2028 text"}
SENT = {
    "anthropic": {"model", "stream", "system", "messages", "max_tokens", "output_config"},
    "openai": {"model", "stream", "instructions", "input", "max_output_tokens", "text", "store", "prompt_cache_key"},
    "chat": {"model", "stream", "messages", "max_completion_tokens", "response_format", "stream_options"},
}
CAP = {"anthropic": "max_tokens", "openai": "max_output_tokens", "chat": "max_completion_tokens"}


@pytest.fixture(autouse=True)
def scripted(server):
    server.script({"*": OK})


def effort_of(body):
    return (
        (body.get("output_config") or body.get("reasoning") or {}).get("effort")
        or body.get("reasoning_effort")
        or body["think"]
    )


def after_tools(completion):
    answers = tuple(ToolAnswer(call.id, f"contents {number}") for number, call in enumerate(completion.tool_calls))
    return (*REQUEST.messages, completion, ToolAnswers(answers))


async def test_a_reply_streams_without_its_reasoning_and_is_counted(server, party):
    server.script({"*": Reply(OK, input_tokens=120, cached_tokens=20, output_tokens=7, reasoning="private")})
    deltas = []
    completion = await ask(party, deltas.append)
    assert json.loads(completion.text) == OK
    assert len(deltas) == 3 and "".join(deltas) == completion.text
    assert completion.usage == Usage(input_tokens=120, output_tokens=7, cache_read_tokens=20)
    assert "private" not in completion.model_dump_json()
    assert completion.warnings == ()


async def test_a_request_has_its_role_and_schema_and_no_sampling_parameter(server, party, api):
    await ask(party, max_output_tokens=777)
    (sent,) = server.requests
    assert (sent.api, sent.role, sent.model) == (api, "debate/critic-r1", "m")
    assert set(sent.body) - {"reasoning"} == SENT[api]
    assert sent.body["stream"] is True and not sent.body.get("store")
    assert sent.body[CAP[api]] == 777
    assert sent.schema["required"] == ["summary", "rulings"]
    assert re.fullmatch(r"The rules\. (.*In brief.* )?The subject\. The task\.", " ".join(sent.text.split()))
    assert ("In brief." in sent.text) == (api == "chat")


async def test_the_default_cap_leaves_room_for_reasoning(server, party, api):
    await ask(party)
    assert server.requests[0].body[CAP[api]] >= 16_000


@pytest.mark.parametrize(
    ("kind", "asked", "sent"),
    [
        ("anthropic", "xhigh", "xhigh"),
        ("anthropic", "minimal", "low"),
        ("openai", "none", "none"),
        ("chat", "max", "max"),
        ("ollama", "max", "high"),
    ],
)
async def test_effort_goes_out_as_a_level_that_the_api_has(server, seat, kind, asked, sent):
    await ask(seat(server.party(kind), effort="medium"), effort=asked)
    await ask(seat(server.party(kind), effort="medium"))
    assert [effort_of(request.body) for request in server.requests] == [sent, "medium"]


@pytest.mark.parametrize(
    ("model", "effort", "thinks"),
    [
        ("claude-opus-5-5", None, True),
        ("claude-opus-4-6", None, False),
        ("claude-opus-4-6", "high", True),
        ("claude-opus-4-5-20251101", "high", False),
    ],
)
async def test_adaptive_thinking_is_asked_only_of_models_that_have_it(server, seat, model, effort, thinks):
    await ask(seat(f"anthropic:{model}"), effort=effort)
    assert server.requests[0].body.get("thinking") == (
        {"type": "adaptive", "display": "summarized"} if thinks else None
    )


async def test_anthropic_caches_rules_subject_and_a_growing_tool_loop(server, seat):
    server.script({"*": [OK, UseTools(("read_file", {"path": "a"})), OK]})
    party = seat("anthropic")
    await ask(party)
    await ask(party, tools=(READ_FILE,), messages=after_tools(await ask(party, tools=(READ_FILE,))))

    def cached(body):
        blocks = body["system"] + [block for message in body["messages"] for block in message["content"]]
        return [block.get("text") or block["content"] for block in blocks if "cache_control" in block]

    assert cached(server.requests[0].body) == ["The rules.", "The subject."]
    assert cached(server.requests[2].body) == ["The rules.", "The subject.", "contents 0"]


@pytest.mark.parametrize(("model", "marked"), [("gpt-6.2-sol", True), ("gpt-5.6-luna", True), ("gpt-5.5", False)])
async def test_openai_marks_the_subject_for_models_that_take_a_breakpoint(server, seat, model, marked):
    await ask(seat(f"openai:{model}"))
    assert ["prompt_cache_breakpoint" in part for part in server.requests[0].body["input"][0]["content"]] == [
        marked,
        False,
    ]


async def test_a_tool_loop_hands_reasoning_back_even_after_the_journal(server, party, api):
    server.script({"*": [UseTools(("read_file", {"path": "a"}), ("read_file", {"path": "b"})), OK]})
    first = await ask(party, tools=(READ_FILE,))
    assert [(call.name, json.loads(call.arguments)["path"]) for call in first.tool_calls] == [
        ("read_file", "a"),
        ("read_file", "b"),
    ]
    journalled = type(first).model_validate_json(first.model_dump_json())
    last = await ask(party, tools=(READ_FILE,), tools_spent=True, messages=after_tools(journalled))
    assert json.loads(last.text) == OK and not last.tool_calls

    opening, follow_up = server.requests
    assert opening.tools == follow_up.tools == ["read_file"]
    assert opening.schema == (None if api == "chat" else follow_up.schema) and follow_up.schema
    assert follow_up.role == opening.role
    assert "tool_choice" not in opening.body and follow_up.body["tool_choice"] in ("none", {"type": "none"})
    sent = json.dumps(follow_up.body)
    assert ("I should look first." if api == "chat" else "sealed-1") in sent
    assert all(sent.count(f'"{call.id}"') == 2 for call in first.tool_calls)
    assert follow_up.text.endswith("contents 0\ncontents 1")
    if api == "openai":
        assert opening.body["include"] == ["reasoning.encrypted_content"]


async def test_another_model_never_gets_signed_reasoning(server, seat, party, api):
    server.script({"*": [UseTools(("read_file", {"path": "a"})), OK]})
    first = await ask(party, tools=(READ_FILE,))
    await ask(seat(server.party(api, "other")), tools=(READ_FILE,), messages=after_tools(first))
    sent = json.dumps(server.requests[1].body)
    assert "sealed" not in sent and "I should look" not in sent
    assert sent.count(f'"{first.tool_calls[0].id}"') == 2


async def test_broken_arguments_come_through_as_written_and_can_be_answered(server, party):
    server.script({"*": [UseTools(("read_file", '{"path": ')), OK]})
    first = await ask(party, tools=(READ_FILE,))
    assert first.tool_calls[0].arguments == '{"path": '
    assert json.loads((await ask(party, tools=(READ_FILE,), messages=after_tools(first))).text) == OK


async def test_a_correction_carries_the_refused_reply(server, party):
    server.script({"*": ["Only prose.", OK]})
    await ask(party, messages=(*REQUEST.messages, await ask(party), UserMessage("Correct it.")))
    assert server.requests[1].text.endswith("The task.\nOnly prose.\nCorrect it.")


async def test_each_vendor_gets_its_own_key(server, seat):
    await ask(seat("anthropic"))
    await ask(seat("openai"))
    keys = [re.findall(r"dummy-[\w-]+", json.dumps(request.headers)) for request in server.requests]
    assert keys == [["dummy-anthropic-key"], ["dummy-openai-key"]]


@pytest.mark.parametrize(
    ("kind", "key", "sent"), [("chat", "own-key", "Bearer own-key"), ("chat", "", None), ("ollama", "own-key", None)]
)
async def test_nothing_of_a_vendors_account_reaches_another_server(server, seat, monkeypatch, kind, key, sent):
    monkeypatch.setenv("DISPUTATIO_CHAT_KEY", key)
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "dummy-account")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: dummy-team\nAuthorization: Bearer dummy-custom")
    await ask(seat(server.party(kind)))
    headers = server.requests[0].headers
    assert headers.get("authorization") == sent
    assert "dummy" not in json.dumps(headers)


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
async def test_a_vendor_without_a_key_is_unavailable_and_never_called(server, seat, monkeypatch, kind):
    monkeypatch.delenv(f"{kind.upper()}_API_KEY")
    fault = await fault_of(seat(kind))
    assert (fault.kind, fault.message) == ("unavailable", f"no key: set {kind.upper()}_API_KEY")
    assert not server.requests


async def test_ollama_is_shown_the_schema_that_its_grammar_enforces(server, seat):
    await ask(seat("ollama:m"))
    (sent,) = server.requests
    assert "In brief." in sent.text
    assert [item["properties"]["id"]["enum"] for item in sent.schema["properties"]["rulings"]["prefixItems"]] == [
        ["O1"],
        ["O2"],
    ]
