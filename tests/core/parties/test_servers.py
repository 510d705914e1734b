"""The habits of real servers, in the words that they use."""

import asyncio
import json
import socket
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.parties import faults
from disputatio.core.parties.apis import fallbacks
from disputatio.core.parties.protocol import Fault, ToolAnswer, ToolAnswers, UserMessage
from tests.support.server import ErrorEvent, OutputCap, Page, Reply, Status, UseTools
from tests.support.server_calls import READ_FILE, REQUEST, ask, chunk, fault_of, stream_of

OK = {"summary": "fine"}
READ = UseTools(("read_file", {"path": "a"}))
OPEN = pytest.mark.parametrize("kind", ["chat", "ollama"])
LONG = "Every step of the plan has an owner. " * 1_000  # about 9,000 tokens


async def persist(party, quirks=None, **changes):
    """As the engine does: again for each new quirk, which is kept."""
    quirks = set() if quirks is None else quirks
    while True:
        try:
            return await ask(party, quirks=frozenset(quirks), **changes)
        except Fault as fault:
            if fault.kind != "quirk":
                raise
            assert fault.quirk not in quirks
            quirks.add(fault.quirk)


def after(completion):
    return (*REQUEST.messages, completion, ToolAnswers(tuple(ToolAnswer(c.id, "it") for c in completion.tool_calls)))


def prompt(text):
    return {"messages": (UserMessage(text),)}


@OPEN
@pytest.mark.parametrize(
    ("text", "read", "requests"),
    [(LONG, 4_096, 1), (LONG, 2_047, 1), (LONG, 3_000, 2), (LONG[:20_000], 4_096, 2), ("語" * 9_000, 4_096, 2)],
    ids=["at the window", "just below it", "anywhere", "by a little", "dense"],
)
async def test_a_cut_prompt_is_a_failure_that_is_paid_for(server, seat, kind, text, read, requests):
    server.script({"*": Reply(OK, input_tokens=read)})
    fault = await fault_of(seat(server.party(kind)), **prompt(text))
    assert (fault.kind, len(server.requests), fault.usage.input_tokens) == ("failed", requests, requests * read)
    assert "cut the prompt" in fault.message and "OLLAMA" in fault.message.upper()


async def test_a_cut_is_named_before_the_cap_that_it_led_to(server, seat):
    server.script({"*": OutputCap(input_tokens=4_096)})
    assert "cut the prompt" in (await fault_of(seat(server.party()), **prompt(LONG))).message


@OPEN
@pytest.mark.parametrize(
    ("text", "read"), [(LONG, 7_000), ("Это план. " * 4_000, 10_000), (f"a{' ' * 400}\n" * 100, 400)], ids=range(3)
)
async def test_a_thrifty_tokenizer_is_not_blamed(server, seat, kind, text, read):
    server.script({"*": Reply(OK, input_tokens=read)})
    await ask(seat(server.party(kind)), **prompt(text))
    assert len(server.requests) == 1


@OPEN
async def test_a_cache_that_is_left_out_of_the_count_is_not_blamed(server, seat, kind):
    def uncached(request):
        is_known = any(other.text[:30_000] == request.text[:30_000] for other in server.requests[:-1])
        return Reply(OK, input_tokens=512 if is_known else len(request.text) // 4)

    server.script({"*": uncached})
    party = seat(server.party(kind))
    await ask(party, **prompt(LONG))
    await ask(party, **prompt(LONG + "And more."))
    assert len(server.requests) == 2
    await ask(seat(server.party(kind)), **prompt(LONG))  # as after a resume, which knows of no earlier prompt
    assert len(server.requests) == 4


async def test_a_server_that_drops_the_first_message_of_a_long_loop_is_caught(server, seat):
    server.script({"*": [replace(Reply(), calls=READ.calls), Reply(OK, input_tokens=700), Reply(input_tokens=730)]})
    party = seat(server.party())
    first = await ask(party, tools=(READ_FILE,), **prompt(LONG))
    fault = await fault_of(party, tools=(READ_FILE,), messages=(UserMessage(LONG), *after(first)[1:]))
    assert "cut the prompt" in fault.message


@pytest.mark.parametrize(
    "counts",
    [
        {"usage": {"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 9_000}}},
        {"usage": {"prompt_tokens": 50, "cache_read_input_tokens": 9_000}},
        {"usage": {"prompt_tokens": 50}, "timings": {"cache_n": 9_000}},
        {"usage": {"prompt_tokens": 9_050, "prompt_cache_hit_tokens": 9_000}},
    ],
)
async def test_cached_tokens_count_once_wherever_they_are_reported(server, seat, counts):
    server.script({"*": stream_of(chunk(content="{}"), chunk("stop") | counts)})
    usage = (await ask(seat(server.party()), **prompt(LONG))).usage
    assert (usage.input_tokens, usage.cache_read_tokens, len(server.requests)) == (9_050, 9_000, 1)


async def test_ollama_gets_a_window_that_holds_the_prompt_and_never_shrinks(server, seat):
    server.script({"*": OK})
    party = seat("ollama:m", body={"options": {"temperature": 0}})
    for text in ("Short.", LONG * 3, "Short."):
        await ask(party, max_output_tokens=500, **prompt(text))
    await ask(seat("ollama:m", window=20_000))
    short, long, again, given = (request.body["options"] for request in server.requests)
    assert short == {"num_ctx": 8_192, "num_predict": 500, "temperature": 0}
    assert again["num_ctx"] == long["num_ctx"] > len(LONG) and given["num_ctx"] == 20_000
    assert all(request.body["truncate"] is request.body["shift"] is False for request in server.requests)


async def test_ollama_gets_one_wider_window_and_then_the_cure(server, seat):
    server.script({"*": Status(400, "the input length exceeds the context length")})
    with pytest.raises(Fault, match=r"does not fit.*ollama show"):
        await persist(seat("ollama:m"), **prompt(LONG))
    first, second = (request.body["options"]["num_ctx"] for request in server.requests)
    assert second > first


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (Status(404, "model 'm' not found"), "unavailable", "ollama pull m"),
        (ErrorEvent(500, "the runner has stopped"), "passing", "runner"),
        (OutputCap(OK), "unusable", "output cap"),
        (Page('{"message": {"content": "{}"}, "done": false}\n', "application/x-ndjson"), "passing", "ended early"),
        (Page("{broken\n", "application/x-ndjson"), "passing", "broken stream"),
        (Page("Ollama is running", "text/plain"), "failed", "check the URL"),
    ],
)
async def test_how_ollama_fails(server, seat, reply, kind, cause):
    server.script({"*": reply})
    fault = await fault_of(seat("ollama:m"))
    assert (fault.kind, cause in fault.message) == (kind, True), fault


@OPEN
async def test_a_grammar_does_not_keep_a_model_from_its_tools(server, seat, kind):
    def grammar(request):
        return (
            {"summary": "a\u2028b"} if request.schema else READ if len(server.requests) == 1 else "I have read enough."
        )

    server.script({"*": grammar})
    party, shown = seat(server.party(kind)), []
    first = await ask(party, tools=(READ_FILE,))
    last = await ask(party, shown.append, tools=(READ_FILE,), messages=after(first))
    assert [bool(request.schema) for request in server.requests] == [False, False, True]
    assert (json.loads(last.text), "".join(shown), last.usage.input_tokens) == ({"summary": "a\u2028b"}, last.text, 200)
    sent = json.dumps(server.requests[2].body)
    assert "I should look first." in sent and "read enough" not in sent


@OPEN
async def test_a_valid_reply_in_place_of_a_tool_saves_the_second_request(server, seat, kind):
    server.script({"*": OK})
    party = seat(server.party(kind))
    reply = await ask(party, tools=(READ_FILE,))
    assert len(server.requests) == 1
    await ask(party, tools=(READ_FILE,), messages=(*REQUEST.messages, reply, UserMessage("Correct it.")))
    assert server.requests[2].schema


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_a_reply_in_the_reasoning_is_used_only_if_it_is_all_of_it(server, seat, field):
    party = seat(server.party())

    def script(text, reason="stop"):
        server.script({"*": stream_of(chunk(**{field: text[:4]}), chunk(**{field: text[4:]}), chunk(reason))})

    script('{"a": 1}\n')
    assert json.loads((await ask(party)).text) == {"a": 1}
    assert "empty" in (await fault_of(party, accepts=lambda _: False)).message
    for text, reason in (('Maybe {"a": 1}', "stop"), ('{"a": 1} {"a": 2}', "stop"), ('{"a": 1}', "length")):
        script(text, reason)
        assert (await fault_of(party, accepts=lambda _: True)).kind == "unusable"


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 8192 tokens. However, you requested {total} tokens "
        "({prompt} in the messages, {cap} in the completion).",
        "'max_tokens' or 'max_completion_tokens' is too large: {cap}. This model's maximum context length is 8192 "
        "tokens and your request has {prompt} input tokens ({cap} > 8192 - {prompt}).",
        "This model's maximum context length is 8192 tokens. However, you requested {cap} output tokens and your "
        "prompt contains at least 1 input tokens, for a total of at least 8193 tokens.",
        "max_completion_tokens={cap} cannot be greater than max_model_len=max_total_tokens=8192.",
        "This endpoint's maximum context length is 8,192 tokens. However, you requested about {total} tokens "
        "({prompt} of text input, {cap} in the output).",
        "Request too large for model `m` on tokens per minute (TPM): Limit 8192, Requested {total}, please reduce",
        "`max_completion_tokens` must be less than or equal to `4096`, the maximum value for `max_completion_tokens` "
        "is less than the `context_window` for this model",
    ],
    ids=range(7),
)
async def test_a_cap_that_does_not_fit_is_lowered_once_and_the_limit_is_learnt(server, seat, words):
    def strict(request):
        sent, cap = len(request.text) * 3 // 10, request.body["max_completion_tokens"]
        return OK if sent + cap <= 8_192 else Status(400, words.format(prompt=sent, cap=cap, total=sent + cap))

    server.script({"*": strict})
    party, quirks = seat(server.party()), set()
    await persist(party, quirks, **prompt(LONG[:4_000]))
    await persist(party, quirks, **prompt(LONG[:12_000]))
    assert len(server.requests) == 3 and server.requests[2].body["max_completion_tokens"] > 2_000


@pytest.mark.parametrize(("sent", "requests"), [(9_000, 1), (1_000, 2)])
async def test_a_window_that_no_cap_meets_is_final(server, seat, sent, requests):
    server.script({"*": Status(400, f"maximum context length is 8192 tokens ({sent} in the messages)")})
    with pytest.raises(Fault, match="does not fit"):
        await persist(seat(server.party()))
    assert len(server.requests) == requests


@given(st.integers(512, 10**6), st.integers(1, 10**6), st.integers(1, 10**6), st.integers(1, 64_000))
def test_the_cap_after_a_refusal_fits_the_numbers_in_it(window, sent, estimate, cap):
    said = f"maximum context length is {window} tokens. However, you requested more ({sent} in the messages)"
    if quirk := fallbacks.named_limit(said, frozenset(), estimate, cap):
        assert 0 < fallbacks.fitting_cap(frozenset({quirk}), estimate, cap) <= min(window - sent, cap - 1)
        assert fallbacks.named_limit(said, frozenset({quirk}), estimate, cap) is None


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (400, "System role not supported"),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (500, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
    ],
)
async def test_rules_go_into_the_first_turn_where_there_is_no_system_role(server, seat, code, words):
    server.script({"*": [Status(code, words), OK]})
    await persist(seat(server.party()))
    (only,) = server.requests[1].body["messages"]
    assert only["role"] == "user" and only["content"].startswith("The rules.") and only["content"].endswith("task.")


async def test_a_server_that_does_not_stream_gives_a_whole_reply(server, party):
    refusal = Status(400, "Your organization must be verified to stream this model.")
    server.script({"*": [refusal, READ, OK, OutputCap(OK)]})
    quirks = set()
    first = await persist(party, quirks, tools=(READ_FILE,))
    last = await persist(party, quirks, tools=(READ_FILE,), messages=after(first))
    assert (first.tool_calls[0].name, json.loads(last.text), last.usage.output_tokens) == ("read_file", OK, 50)
    assert not {"stream_options"} & set(server.requests[2].body) and server.requests[2].body["stream"] is False
    assert "output cap" in (await fault_of(party, quirks=frozenset(quirks))).message


def gemini_quota(quota):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "36s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}]


def routed(code, raw):
    return {"error": {"message": "Provider returned error", "code": code, "metadata": {"raw": raw}}}


@pytest.mark.parametrize(
    ("status", "body", "kind", "wait", "shown"),
    [
        (429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), "passing", 36, "rate limited"),
        (429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), "failed", 36, "daily"),
        (429, {"message": "Limit on tokens per day (TPD). Try again in 1h2m3.5s."}, "failed", 3723.5, "daily"),
        (None, {"code": "rate_limit_exceeded", "message": "Please try again in 250ms."}, "passing", 0.25, "rate"),
        (400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}], "unavailable", None, "key"),
        (400, routed(400, '{"error": {"message": "prompt is too long"}}'), "failed", None, "window"),
        (502, routed(502, '{"error": {"code": 429, "message": "retry in 2s"}}'), "passing", 2, "rate limited"),
        (429, routed(429, "m is temporarily rate-limited upstream"), "passing", None, "upstream"),
    ],
)
def test_the_cause_and_the_wait_are_found_in_the_body(status, body, kind, wait, shown):
    fault = faults.from_error(body, status)
    assert (fault.kind, fault.retry_after, shown in fault.message) == (kind, wait, True), fault


async def test_a_refusal_behind_a_router_gets_its_fallback(server, seat):
    server.script({"*": [Status(400, body=routed(400, '{"message": "json_schema is not supported"}')), OK]})
    await persist(seat(server.party()))
    assert [bool(request.schema) for request in server.requests] == [True, False]


async def test_fragments_of_reasoning_go_back_as_whole_blocks(server, seat):
    text = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    sealed = [{"type": "reasoning.encrypted", "data": data, "index": 0} for data in "xy"]
    fragments = [text | {"text": "Let", "signature": ""}, text | {"text": " me."}, text | {"signature": "S"}, *sealed]
    call = {"index": 0, "id": "c", "function": {"name": "read_file", "arguments": "{}"}}
    events = [*(chunk(reasoning_details=[one]) for one in fragments), chunk("tool_calls", tool_calls=[call])]
    server.script({"*": [stream_of(*events), OK]})
    party = seat(server.party())
    await ask(party, tools=(READ_FILE,), messages=after(await ask(party, tools=(READ_FILE,))))
    returned = server.requests[1].body["messages"][2]["reasoning_details"]
    assert returned == [text | {"text": "Let me.", "signature": "S"}, *sealed]


async def test_deepseek_gets_back_the_reasoning_of_every_turn_even_when_there_was_none(server, seat):
    refusal = Status(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    server.script({"*": [UseTools(*READ.calls, reasoning=""), refusal, Reply(OK, reasoning="Hm."), OK]})
    party, quirks = seat(server.party()), set()
    messages = after(await ask(party, tools=(READ_FILE,)))
    reply = await persist(party, quirks, tools=(READ_FILE,), messages=messages)
    await persist(party, quirks, tools=(READ_FILE,), messages=(*messages, reply, UserMessage("Correct it.")))
    own = [turn for turn in server.requests[-1].body["messages"] if turn["role"] == "assistant"]
    assert [turn["reasoning_content"] for turn in own] == ["", "Hm."]


async def test_openai_gets_one_cache_key_for_a_role_unless_it_refuses_it(server, seat):
    server.script({"*": [OK, OK, OK, Status(400, "Unknown parameter: 'prompt_cache_key'."), OK]})
    party = seat("openai")
    for changes in ({}, prompt("Round 2."), {"system": "Other rules."}, {}):
        await persist(party, **changes)
    one, same, other, _, none = (request.body.get("prompt_cache_key") for request in server.requests)
    assert one == same != other and none is None and "prompt_cache" not in json.dumps(server.requests[4].body)


@pytest.fixture
async def socks(server, monkeypatch):
    """A SOCKS5 proxy that leads to the stand-in server alone. Gives the greetings that it got."""
    pytest.importorskip("socksio")
    greetings = []

    async def pipe(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65_536):
                writer.write(data)
        writer.close()

    async def serve(reader, writer):
        greetings.append(await reader.read(16))
        writer.write(b"\x05\x00")
        await reader.read(300)
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        answers, onward = await asyncio.open_connection("127.0.0.1", int(server.url.rpartition(":")[2]))
        await asyncio.gather(pipe(reader, onward), pipe(answers, writer))

    proxy = await asyncio.start_server(serve, "127.0.0.1", 0)
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    yield greetings
    proxy.close()


@pytest.mark.parametrize(("kind", "through"), [("anthropic", 1), ("openai", 1), ("chat", 0), ("ollama", 0)])
async def test_a_socks_proxy_carries_all_but_this_machines_servers(server, socks, seat, kind, through):
    server.script({"*": OK})
    assert json.loads((await ask(seat(server.party(kind)))).text) == OK
    assert len(socks) == through


@pytest.mark.parametrize(("scheme", "kind"), [("socks5", "passing"), ("socks4", "failed")])
async def test_a_proxy_that_does_not_work_is_no_crash(server, socks, seat, monkeypatch, scheme, kind):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{unheard.getsockname()[1]}")
        fault = await fault_of(seat("anthropic"))
    assert fault.kind == kind and "secret" not in fault.message


@OPEN
async def test_a_grammar_gets_the_values_of_a_nullable_field_and_no_wider_choice(server, seat, kind):
    server.script({"*": OK})
    field = {"anyOf": [{"type": "string"}, {"type": "null"}], "x-grammar": {"enum": [None, "O1"]}}
    await ask(seat(server.party(kind)), schema={"type": "object", "properties": {"repeats": field}})
    assert server.requests[0].schema["properties"]["repeats"] == {"enum": [None, "O1"]}
