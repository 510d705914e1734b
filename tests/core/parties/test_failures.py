"""What each way of failing comes to, through the real SDKs."""

import asyncio
import json
import socket
import time
from email.utils import formatdate
from typing import get_args

import pytest

from disputatio.core.parties import faults
from tests.support.server import (
    Cut,
    ErrorEvent,
    Filtered,
    Hangup,
    OutputCap,
    Page,
    Quota,
    Refusal,
    Reply,
    Silence,
    Status,
    Trickle,
    UseTools,
)
from tests.support.server_calls import READ_FILE, ask, chunk, fault_of, stream_of

OK = {"summary": "fine"}
FAILURES = [
    *((Status(code), "passing", str(code)) for code in (408, 409, 429, 500, 502, 503, 529)),
    (Status(401), "unavailable", "key was refused"),
    (Status(403), "unavailable", "access was refused"),
    (Status(404), "unavailable", "not found"),
    (Status(402), "failed", "used up"),
    (Quota(), "failed", "used up"),
    (Status(400, "Your credit balance is too low to access the API."), "failed", "used up"),
    (Status(403, "You have reached your usage limit."), "failed", "used up"),
    (Status(400, "Something is off."), "failed", "Something is off."),
    (Status(400, "prompt is too long: 250000 tokens > 200000 maximum"), "failed", "window"),
    (Status(413), "failed", "window"),
    (Status(400, error="content_policy_violation"), "unusable", "content filter"),
    (ErrorEvent(529), "passing", "overloaded"),
    (ErrorEvent(500, "Oops"), "passing", "Oops"),
    (ErrorEvent(429, "Later"), "passing", "rate limited"),
    (ErrorEvent(401, "No"), "unavailable", "key was refused"),
    (ErrorEvent(400, "No"), "failed", "rejected"),
    (ErrorEvent(429, "No", "insufficient_quota"), "failed", "used up"),
    (Status(200, error="overloaded_error"), "passing", "overloaded"),
    (Status(200, error="authentication_error"), "unavailable", "key was refused"),
    (Status(200, error="insufficient_quota"), "failed", "used up"),
    (Cut(OK), "passing", "ended early"),
    (Cut(OK, drop=True), "passing", "connection"),
    (Hangup(), "passing", "connection"),
    (Page("", "text/event-stream"), "passing", "ended early"),
    (Page("event: message_start\ndata: {broken\n\n", "text/event-stream"), "passing", "broken stream"),
]
UNUSABLE = [
    (OutputCap(), "output cap"),
    (OutputCap(OK), "output cap"),
    (OutputCap(""), "output cap"),
    (UseTools(("read_file", {"path": "a"}), stop="cap"), "output cap"),
    (Reply(""), "empty"),
    (Reply(" \n", reasoning="Only thoughts."), "empty"),
    (Refusal(), "refused"),
    (Reply(OK, stop="schema_enforcement_failed"), "schema_enforcement_failed"),
    (Reply(OK, stop="a_reason_of_the_future"), "a_reason_of_the_future"),
]


async def test_each_failure_has_its_kind_and_cause_and_the_sdk_never_retries(server, party):
    for count, (reply, kind, cause) in enumerate(FAILURES, 1):
        server.script({"*": reply})
        fault = await fault_of(party)
        assert (fault.kind, cause in fault.message, len(server.requests)) == (kind, True, count), (reply, fault.message)


async def test_the_stop_reason_is_checked_before_the_text_and_usage_still_counts(server, party, api):
    for reply, cause in [*UNUSABLE, (Filtered(OK), "refused" if api == "anthropic" else "content filter")]:
        server.script({"*": reply})
        fault = await fault_of(party)
        assert (fault.kind, cause in fault.message) == ("unusable", True), (reply, fault.message)
        assert (fault.usage.input_tokens, fault.usage.output_tokens) == (100, 50)


async def test_every_early_stop_that_the_sdks_list_is_unusable(server, seat):
    from anthropic.types import StopReason
    from openai.types.responses.response import IncompleteDetails

    reasons = {
        "anthropic": set(get_args(StopReason)) - {"end_turn", "tool_use", "stop_sequence"},
        "openai": get_args(get_args(IncompleteDetails.model_fields["reason"].annotation)[0]),
    }
    for kind, listed in reasons.items():
        party = seat(kind)
        assert len(listed) >= 5
        for reason in listed:
            server.script({"*": Reply(OK, stop=reason)})
            assert (await fault_of(party)).kind == "unusable", reason


@pytest.mark.parametrize("page", [Page(), Page("OK", "text/plain"), Page('{"hello": 1}', "application/json")])
async def test_a_page_in_place_of_a_stream_names_the_url(server, party, page):
    server.script({"*": page})
    fault = await fault_of(party)
    assert fault.kind == "failed" and server.url in fault.message


async def test_a_server_that_is_down_is_a_passing_fault_that_names_it(seat):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        fault = await fault_of(seat(f"chat:m@{url}"))
    assert fault.kind == "passing" and url in fault.message


async def test_retry_after_is_passed_on(server, party):
    server.script({"*": [Status(429, retry_after=7), Status(503, retry_after="soon")]})
    assert [(await fault_of(party)).retry_after for _ in range(2)] == [7, None]


def test_retry_after_in_its_other_forms():
    def wait(**headers):
        return faults.from_error({}, 429, {name.replace("_", "-"): v for name, v in headers.items()}).retry_after

    assert wait(retry_after_ms="1500", retry_after="2") == 1.5
    assert 3500 < wait(retry_after=formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert wait(retry_after="-3") == 0
    assert wait(retry_after="inf") is None


async def test_a_key_that_the_server_quotes_is_not_repeated(server, seat, api, monkeypatch):
    monkeypatch.setenv("DISPUTATIO_CHAT_KEY", "dummy-chat-key")
    server.script({"*": Status(401, f"Bad key dummy-{api}-key,\nor sk-proj-ab***cd. " + "x" * 1000)})
    message = (await fault_of(seat(server.party(api)))).message
    assert "Bad key [key], or [key]" in message and len(message) <= 400


@pytest.mark.parametrize("reply", [Silence(), Trickle()])
async def test_only_the_caller_ends_an_endless_call_and_that_hangs_up(server, party, reply):
    server.script({"*": reply})
    heard = asyncio.Event()
    call = asyncio.create_task(ask(party, lambda _: heard.set()))
    await heard.wait()
    assert party._client.timeout.read is None
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    async with asyncio.timeout(20):
        while server.requests[0].ended is None:
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("kind", "refusal", "gone"),
    [
        ("chat", "This response_format type is unavailable now", "json_schema"),
        ("chat", "Function calling with a response mime type: 'application/json' is unsupported", "json_schema"),
        ("chat", "Unrecognized request argument: max_completion_tokens", "max_completion_tokens"),
        ("chat", "Extra inputs are not permitted: stream_options", "stream_options"),
        ("ollama", "registry.ollama.ai/library/m does not support tools", "read_file"),
        ("ollama", '"m" does not support thinking', '"think"'),
        ("openai", "Unsupported parameter: 'reasoning.effort' is not supported with this model.", "effort"),
        ("anthropic", "This model does not support the effort parameter.", "effort"),
        ("anthropic", "The compiled grammar is too large, which would cause performance issues.", "json_schema"),
    ],
)
async def test_a_refused_feature_has_one_fallback(server, seat, kind, refusal, gone):
    party, asked = seat(server.party(kind)), {"tools": (READ_FILE,), "effort": "low"}
    asked["tools_spent"] = gone != "read_file"
    server.script({"*": [Status(400, refusal), OK, Status(400, refusal)]})
    fault = await fault_of(party, **asked)
    assert fault.kind == "quirk"
    completion = await ask(party, quirks=frozenset({fault.quirk}), **asked)
    refused, accepted = server.requests
    assert gone in json.dumps(refused.body) and gone not in json.dumps(accepted.body)
    assert accepted.schema or "In brief." in accepted.text
    assert {"max_tokens", "max_completion_tokens", "max_output_tokens", "options"} & set(accepted.body)
    assert len(completion.warnings) == (gone in ("effort", '"think"', "read_file"))
    assert (await fault_of(party, quirks=frozenset({fault.quirk, "no_summary"}), **asked)).kind == "failed"


async def test_a_cap_that_is_too_large_is_no_quirk(server, seat):
    server.script({"*": Status(400, "max_completion_tokens is too large: 16000")})
    assert (await fault_of(seat(server.party()))).kind == "failed"


async def test_a_call_without_usage_is_estimated_and_says_so(server, seat):
    server.script({"*": stream_of(chunk(content="{}"), chunk("stop"))})
    completion = await ask(seat(server.party()))
    assert completion.usage.input_tokens > 0 and completion.usage.output_tokens > 0
    assert "estimates" in completion.warnings[0]


async def test_the_habits_of_other_chat_servers(server, seat):
    def call(id, path):
        return {"index": 0, "id": id, "function": {"name": "read_file", "arguments": {"path": path}}}

    parts = [{"type": "thinking", "thinking": "private"}, {"type": "text", "text": "Looking."}]
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 40}}
    calls = [chunk(tool_calls=[call("x", "a")]), chunk(tool_calls=[call("y", "b")])]
    server.script({"*": stream_of(chunk(content=parts), *calls, chunk("stop") | usage)})
    completion = await ask(seat(server.party()), tools=(READ_FILE,))
    assert (completion.text, completion.usage.output_tokens) == ("Looking.", 30)
    assert [(one.id, json.loads(one.arguments)["path"]) for one in completion.tool_calls] == [("x", "a"), ("y", "b")]


async def test_a_failed_response_is_its_error_and_is_counted(server, seat):
    response = {"error": {"code": "server_error", "message": "Oops"}, "usage": {"input_tokens": 9}}
    server.script({"*": stream_of({"type": "response.failed", "response": response})})
    fault = await fault_of(seat("openai"))
    assert (fault.kind, fault.usage.input_tokens) == ("passing", 9)


async def test_commentary_is_not_part_of_the_reply(server, seat):
    def said(id, phase, text):
        item = {"type": "message", "id": id, "phase": phase, "content": [{"type": "output_text", "text": text}]}
        yield {"type": "response.output_item.added", "item": item}
        yield {"type": "response.output_text.delta", "item_id": id, "delta": text}
        yield {"type": "response.output_item.done", "item": item}

    events = [*said("1", "commentary", '{"a": 1}'), *said("2", "final_answer", '{"a": 2}')]
    server.script({"*": stream_of(*events, {"type": "response.completed", "response": {}})})
    assert (await ask(seat("openai"))).text == '{"a": 2}'


async def test_events_of_the_wrong_shape_are_the_servers_fault(server, party, api):
    event = {"type": "message_start" if api == "anthropic" else "response.completed", "choices": [7]}
    server.script({"*": Page(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n", "text/event-stream")})
    assert (await fault_of(party)).kind == "failed"
