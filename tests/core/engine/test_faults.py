"""What failing servers and bad replies lead to, through the real SDKs and the whole engine."""

import json
import threading
from pathlib import Path

import pytest

from tests.support import debates
from tests.support import server as s
from tests.support.debates import agrees, critic, lead, point
from tests.support.product import events_of

FIRST = "debate/critic-r1"


@pytest.fixture(params=s.APIS)
def meet(request, server, cli, project):
    def run(replies, *flags):
        arguments = debates.arrange(server, project, {FIRST: replies})
        return cli(
            *arguments, "--a", server.party("chat", "lead"), "--b", server.party(request.param), "--json", *flags
        )

    return run


PASSING = [
    *map(s.Status, (408, 409, 429, 500, 503, 529)),
    s.Hangup(),
    s.ErrorEvent(),
    s.Cut(agrees()),
    s.Cut(agrees(), drop=True),
]


def test_every_passing_fault_is_tried_again_visibly(meet, server):
    for fault in PASSING:
        done = meet([fault, fault, agrees()])
        assert (done.code, done.json["usage"]["calls"], done.err.count("retrying in")) == (0, 3, 2), fault


@pytest.mark.parametrize(
    ("fault", "calls", "code", "cause"),
    [
        (s.Status(500), 3, 4, "tried 3 times"),
        (s.Status(503), 7, 4, "tried 7 times"),
        (s.Cut(agrees()), 3, 4, "tried 3 times"),
        (s.Status(429, retry_after=121), 1, 4, "121 s"),
        (s.Status(401), 1, 4, "401"),
        (s.Status(402), 1, 4, "402"),
        (s.Status(403), 1, 4, "403"),
        (s.Status(404), 1, 4, "404"),
        (s.Quota(), 1, 4, "no credit"),
        (s.Page(), 1, 4, "127.0.0.1"),
        (s.OutputCap(agrees()), 1, 5, "cap"),
        (s.Reply(""), 1, 5, "empty"),
        (s.Refusal(), 1, 5, "refus"),
        ("Looks fine to me. VERDICT: AGREEMENT", 2, 5, "no JSON object"),
        ({"objections": []}, 2, 5, "verdict"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_fault_is_never_a_verdict_and_resume_is_the_consent_to_try_again(
    meet, server, cli, fault, calls, code, cause
):
    done = meet(fault)
    result = done.json
    assert (done.code, result["status"], result["outcome"]) == (code, "failed", None)
    assert (len(server.requests), result["usage"]["calls"], result["error"]["role"]) == (calls, calls, "critic-r1")
    assert result["error"]["party"].endswith(":m")
    assert cause in result["error"]["message"]
    assert f"disputatio resume {result['run']}" in done.err
    assert code == 4 or result["usage"]["output_tokens"] == 50 * calls
    assert Path(result["dir"], "calls", f"critic-r1-{calls}", "error.log").read_text()
    server.script({FIRST: agrees()})
    assert cli("resume", "last", "--json").json["outcome"] == "agreement"
    assert len(server.requests) == calls + 1


@pytest.mark.parametrize("fault", [s.Silence(), s.Trickle()], ids=["silence", "trickle"])
def test_the_timeout_ends_a_call_however_it_trickles(meet, fault):
    done = meet(fault, "--timeout", 0.3)
    assert (done.code, done.json["usage"]["calls"]) == (4, 1)
    assert "--timeout" in done.json["error"]["message"]


def test_the_servers_own_wait_is_honoured(meet, server):
    meet([s.Status(429, retry_after=0.3), agrees()])
    assert server.requests[1].started - server.requests[0].ended >= 0.3


@pytest.mark.parametrize(
    "bad",
    [lead(), lead(O1="rebut", O9="rebut"), {"rulings": "none"}, "I concede."],
    ids=["left out", "unknown", "type", "prose"],
)
def test_one_correction_goes_under_the_same_role_and_is_no_round(meet, server, bad):
    server.script({"debate/lead-r1": [bad, lead(o1="Rebut")], "debate/critic-r2": agrees(O1="withdraw")})
    result = meet(critic(point())).json
    assert (result["outcome"], result["rounds"]) == ("agreement", 2)
    assert server.roles()[1:3] == ["debate/lead-r1"] * 2
    assert "could not be used" in server.requests[2].text


def test_reasoning_reaches_no_other_party(meet, server):
    server.script({"debate/lead-r1": lead(O1="rebut")})
    reply = s.Reply(f"<think>PRIVATE</think>Here:\n```json\n{json.dumps(critic(point()))}\n```", reasoning="PRIVATE")
    assert meet(reply, "--max-rounds", 1).code == 1
    assert "PRIVATE" not in server.requests[1].text


def test_a_fallback_for_a_chat_server_is_remembered_for_the_run(server, cli, project):
    def picky(request):
        if "response_format" in request.body:
            return s.Status(400, "Unknown field: response_format")
        return debates.AGREEMENT[request.role]

    arguments = debates.arrange(server, project, {"debate/*": picky})
    assert cli(*arguments, "--a", server.party(), "--single-model").code == 0
    assert ["response_format" in request.body for request in server.requests] == [True, False, False, False]


@pytest.mark.parametrize("kind", ["chat", "ollama"])
def test_a_reply_to_a_cut_prompt_is_no_verdict(server, cli, project, kind):
    arguments = debates.arrange(server, project, {FIRST: [s.Reply(agrees(), input_tokens=2048), agrees()]})
    (project / "plan.md").write_text(debates.PLAN * 400)
    done = cli(*arguments, "--b", server.party(kind), "--json")
    assert (done.code, done.json["outcome"], done.json["usage"]["input_tokens"]) == (4, None, 2048)
    assert "cut the prompt" in done.json["error"]["message"] and "window" in done.json["error"]["message"]
    assert cli("resume", "last", "--json").json["outcome"] == "agreement"


def test_critics_that_meet_one_refusal_at_once_both_fall_back(server, cli, project):
    both = threading.Barrier(2, timeout=30)

    def picky(request):
        if "stream_options" not in request.body:
            return agrees()
        both.wait()
        return s.Status(400, "Unknown field: stream_options")

    panel = ("--b", server.party(), "--b", server.party())
    assert cli(*debates.arrange(server, project, {FIRST: picky}), *panel).code == 0
    assert len(server.requests) == 4


def test_when_one_of_a_panel_fails_the_others_reply_is_kept_and_nothing_is_built_on_it(server, cli, project):
    panel = ("--b", server.party("chat", "good"), "--b", server.party("chat", "bad"))
    replies = {FIRST: lambda request: s.Slow(agrees(), 0.2) if request.model == "good" else s.Status(400)}
    done = cli(*debates.arrange(server, project, replies), *panel, "--json")
    assert (done.code, done.json["outcome"]) == (4, None)
    assert [event["party"] for event in events_of(done.json) if event["type"] == "replied"] == ["chat:good"]
    server.script({FIRST: agrees()})
    assert cli("resume", "last").code == 0
    assert [request.model for request in server.requests[2:]] == ["bad"]


def test_a_prompt_that_outgrows_the_window_is_refused_by_its_largest_part(server, cli, project, home):
    home.mkdir()
    (home / "config.toml").write_text(
        f'[parties.small]\nkind = "chat"\nmodel = "m"\nurl = "{server.url}/v1"\nwindow = 3000\n'
    )
    arguments = debates.arrange(server, project, {FIRST: critic(point("Many words. " * 3000))})
    done = cli(*arguments, "--a", "small", "--json")
    assert (done.code, server.roles()) == (4, [FIRST])
    assert "`ledger`" in done.json["error"]["message"]
    (project / "plan.md").write_text(debates.PLAN * 200)
    done = cli(*arguments, "--a", "small")
    assert (done.code, len(server.requests)) == (2, 1)
    assert "`subject`" in done.err


def test_outside_text_reaches_the_terminal_as_typed_and_never_as_an_escape(server, cli, project):
    text = "[/INST] list[int] a|b\nc \x1b[31m \x9b2J \u202e"
    done = cli(
        *debates.arrange(server, project, {FIRST: critic(point(text)), "*/lead-r1": lead(O1="rebut")}),
        "--max-rounds",
        1,
    )
    assert not set("\x1b\x9b\u202e") & set(done.out + done.err)
    assert "| [/INST] list[int] a\\|b c ␛[31m &lt;U+009B>2J &lt;U+202E> |" in done.out


def test_a_full_disk_stops_the_run_before_another_call_is_paid_for(server, cli, project, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    def fill_the_disk(request):
        monkeypatch.setattr("os.fsync", full)
        return critic(point())

    done = cli(*debates.arrange(server, project, {FIRST: fill_the_disk}), "--json")
    assert (done.code, done.json["outcome"], len(server.requests)) == (4, None, 1)
    assert "No space left" in done.err


def test_a_state_folder_that_cannot_be_made_is_an_error_before_any_call(server, cli, project, monkeypatch):
    monkeypatch.setenv("DISPUTATIO_HOME", str(project / "plan.md" / "home"))
    done = cli(*debates.arrange(server, project))
    assert (done.code, server.requests) == (2, [])
    assert "Cannot write" in done.err


def test_our_own_bug_exits_70_with_a_log(server, project, monkeypatch, capsys):
    from disputatio.cli.main import run

    monkeypatch.setattr("disputatio.core.review.ledger_text.round_line", None)
    assert run(debates.arrange(server, project)) == 70
    error = capsys.readouterr().err
    assert "Traceback" not in error
    assert "TypeError" in Path(error.partition("The log is at ")[2].splitlines()[0]).read_text()
