"""Calls that read much, take long, meet a busy server or never end, through the real SDKs and the whole engine."""

import asyncio
import json
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.turns import Retries
from disputatio.core.parties import faults
from disputatio.core.parties.providers.anthropic import Anthropic
from tests.support import debates
from tests.support.debates import agrees
from tests.support.product import assert_resumes_at_every_cut, events_of
from tests.support.server import APIS, Endless, Reply, Silence, Slow, Status, UseTools
from tests.support.server_calls import READ_FILE, ask, fault_of

FIRST = "debate/critic-r1"
OK = {"summary": "fine"}
NO_ROOM = "no room for this result"


@pytest.fixture
def read_all(server, cli, write):
    """Reviews a folder of large files, with a critic that reads one after another for as long as it is let."""
    write({f"docs/{name}.md": f"A line of the notes on part {name}, of some length.\n" * 420 for name in range(30)})

    def reader(request):
        if request.body.get("tool_choice") in ("none", {"type": "none"}):
            return agrees()
        return UseTools(("read_file", {"path": f"docs/{request.text.count('420: A line')}.md"}))

    def run(*flags, critic=lambda request, usual: usual):
        server.script({"debate/explor*": {}, "debate/critic-*": lambda request: critic(request, reader(request))})
        return cli("debate", "docs", "--json", *flags)

    return run


def uses_of(result):
    """The last word on each tool call."""
    return list({event["call_id"]: event for event in events_of(result) if event["type"] == "tool_used"}.values())


@pytest.mark.parametrize("api", APIS)
def test_a_critic_that_fills_its_prompt_is_asked_for_its_reply(server, read_all, api):
    result = read_all("--b", server.party(api)).json
    *reads, last = uses_of(result)
    assert (result["outcome"], last["failed"], last["paths"]) == ("agreement", True, [])
    assert 12 < len(reads) < 24 and not any(use["failed"] for use in reads)
    assert NO_ROOM in server.requests[-1].text and len(server.requests[-1].text) < 4 * 101_000
    assert any("filled its prompt" in warning for warning in result["warnings"])


def test_reading_leaves_room_in_the_window_for_the_reply_and_resumes_from_any_point(server, read_all, home):
    home.mkdir()
    (home / "config.toml").write_text('[parties.small]\nkind = "openai"\nwindow = 20000')
    result = read_all("--b", "small").json
    assert [use["failed"] for use in uses_of(result)] == [False, False, True]
    assert_resumes_at_every_cut(server, result, every=2)


def test_the_providers_own_count_ends_the_reading(read_all):
    def dense(request, usual):
        return UseTools(*usual.calls, input_tokens=990_000) if isinstance(usual, UseTools) else usual

    assert [use["failed"] for use in uses_of(read_all(critic=dense).json)] == [True]


def test_a_result_that_the_server_has_no_room_for_is_taken_back(server, read_all):
    def narrow(request, usual):
        return Status(400, "This exceeds the context window.") if len(request.text) > 65_000 else usual

    result = read_all(critic=narrow).json
    assert (result["outcome"], [use["failed"] for use in uses_of(result)]) == ("agreement", [False, False, True])
    assert [file["path"] for file in result["details"]["coverage"] if file["state"] == "read"] == [
        "docs/0.md",
        "docs/1.md",
    ]


@pytest.mark.parametrize("api", APIS)
def test_a_call_that_times_out_is_paid_for(server, cli, project, api):
    arguments = debates.arrange(server, project, {FIRST: Silence()})
    usage = cli(*arguments, "--b", server.party(api, "claude-x"), "--timeout", 2, "--json").json["usage"]
    assert usage["input_tokens"] == 100 if api == "anthropic" else usage["input_tokens"] > 300
    assert usage["output_tokens"] > 0 and (api != "anthropic" or usage["cost_usd"] > 0)


@pytest.mark.parametrize(
    ("flags", "limit"),
    [((), 900), (("--effort", "max"), 1_800), (("--max-output-tokens", 500), 600), (("--timeout", 600), 600)],
)
def test_the_default_time_limit_grows_with_the_output_cap(server, cli, project, flags, limit):
    result = cli(*debates.arrange(server, project, {FIRST: agrees()}), "--json", *flags).json
    assert [event["limit"] for event in events_of(result) if event["type"] == "call_started"] == [limit]


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_waited_for_visibly(server, cli, project, status):
    done = cli(*debates.arrange(server, project, {FIRST: [*[Status(status)] * 6, agrees()]}))
    assert (done.code, done.err.count("retrying in")) == (0, 6)


def waits_for(statuses, allowed=2):
    retries = Retries(allowed)
    for status, named in statuses:
        if retries.next_wait(faults.from_error("", status, {"retry-after": str(named)})) is None:
            break
    return retries.waits


def test_the_back_off_lasts_about_a_minute():
    assert 50 <= sum(waits_for([(529, None)] * 20)) <= 63
    assert sum(waits_for([(500, None)] * 20)) <= 3
    assert waits_for([(429, 40)] * 20) == [40, 40]
    assert waits_for([(529, None)], allowed=0) == []


@given(st.lists(st.tuples(st.sampled_from([429, 500, 529]), st.none() | st.integers(0, 200)), min_size=12))
def test_any_run_of_faults_comes_to_an_end(statuses):
    waits = waits_for(statuses)
    assert len(waits) <= 8 and max(waits, default=0) <= 120


@pytest.mark.parametrize("kind", [*APIS, "ollama"])
async def test_a_reply_that_never_ends_is_cut_and_counted(server, seat, kind):
    party = seat(server.party(kind))
    for of in ("text", "reasoning", "arguments", "line", "error"):
        server.script({"*": Endless(of)})
        shown = []
        fault = await fault_of(party, on_delta=shown.append, on_thought=shown.append, max_output_tokens=1_000)
        assert (fault.kind, "output cap of 1,000" in fault.message) == ("unusable", True), (of, fault.message)
        assert fault.usage.input_tokens > 0 and fault.usage.output_tokens >= 1_000 and len("".join(shown)) < 90_000


def test_a_reply_that_never_ends_exits_5(server, cli, project):
    done = cli(*debates.arrange(server, project, {FIRST: Endless()}), "--json")
    assert (done.code, done.json["outcome"], len(server.requests)) == (5, None, 1)


async def test_a_reply_as_long_as_the_cap_allows_is_not_cut(server, party):
    server.script({"*": Slow({"summary": "        indented" * 1_000}, 0, 1_000)})
    assert len((await ask(party, max_output_tokens=1_000)).text) > 16_000


@pytest.mark.parametrize("kind", [*APIS, "ollama"])
async def test_a_silent_connection_is_kept_alive(server, seat, kind):
    server.script({"*": Silence()})
    heard = asyncio.Event()
    party = seat(server.party(kind))
    call = asyncio.create_task(ask(party, lambda _: heard.set()))
    await heard.wait()
    client = getattr(party._client, "_client", party._client)
    pool = client._transport_for_url(party._transport._home)._pool
    connection = pool.connections[0]._connection._network_stream.get_extra_info("socket")
    assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 60
    call.cancel()


@pytest.mark.parametrize("kind", [*APIS, "ollama"])
def test_a_summary_of_reasoning_reaches_the_watcher_and_nothing_else(server, cli, project, monkeypatch, kind):
    thoughts = []
    monkeypatch.setattr("disputatio.cli.headless._Printer.on_thought", lambda _, *told: thoughts.append(told))
    replies = {role: Reply(reply, reasoning="A THOUGHT") for role, reply in debates.AGREEMENT.items()}
    done = cli(*debates.arrange(server, project, replies), "--b", server.party(kind), "--json")
    keys = [event["key"] for event in events_of(done.json) if event["type"] == "call_started"]
    assert thoughts == [(key, "A THOUGHT") for key in keys]
    stored = [path.read_text() for path in Path(done.json["dir"]).rglob("*") if path.is_file()]
    assert "A THOUGHT" not in json.dumps([done.out, done.err, stored, [request.body for request in server.requests]])


async def test_a_summary_does_not_travel_in_a_tool_loop_on_openai(server, seat):
    server.script({"*": UseTools(("read_file", {"path": "a"}), reasoning="A THOUGHT")})
    assert "A THOUGHT" not in (await ask(seat("openai"), tools=(READ_FILE,))).model_dump_json()
    assert server.requests[0].body["reasoning"] == {"summary": "auto"}


@pytest.mark.parametrize(("seconds", "rounds", "marks"), [(0.0, 2, 2), (0.0, 1, 0), (300, 2, 0)])
def test_the_longer_cache_is_for_slow_rounds_that_may_recur(server, cli, project, monkeypatch, seconds, rounds, marks):
    monkeypatch.setattr(Anthropic, "cache_seconds", (seconds, 3_600))
    cli(*debates.arrange(server, project), "--max-rounds", rounds)
    assert json.dumps(server.wait_for("debate/lead-r1").body).count('"ttl": "1h"') == marks
