import re

import pytest

from tests.support.server import OutputCap, Reply, Silence, Status, UseTools


@pytest.fixture(autouse=True)
def codex(tmp_path, monkeypatch):
    """The only program on PATH. It leaves a mark when it is run."""
    program = tmp_path / "codex"
    program.write_text(f"#!/bin/sh\necho > {tmp_path}/ran; echo Not logged in")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path / "ran"


def statuses(done):
    return {party["name"]: party["status"] for party in done.json["parties"]}


def test_with_nothing_set_up_it_shows_the_places_and_the_choices_and_starts_nothing(cli, home, codex):
    done = cli("doctor")
    assert done.code == 0
    assert "no key: set ANTHROPIC_API_KEY" in done.out and "--preset local" in done.err
    for place in ("config.toml", "prompts", "themes", "projects"):
        assert str(home / place) in done.out
    assert "register.sqlite3" in done.out
    assert not codex.exists() and not home.exists()


def test_each_party_that_is_set_up_gets_one_call_and_no_key_is_shown(cli, server, home):
    home.mkdir()
    (home / "config.toml").write_text("""
        b = "near"
        [parties.near]
        kind = "ollama"
        model = "m"
        [parties.broken]
        kind = "chat"
    """)
    replies = {"anthropic": {"ok": True}, "openai": Status(401, "Bad key dummy-openai-key"), "ollama": OutputCap("")}
    server.script({"doctor/ping": lambda request: replies[request.api]})
    done = cli("doctor", "--json")
    expected = {"anthropic": "answers", "near": "answers", "openai": "unavailable", "broken": "unavailable"}
    assert expected.items() <= statuses(done).items() and done.code == 0
    assert [party["seats"] for party in done.json["parties"][:3]] == [["a"], ["b"], []]
    assert sorted(request.api for request in server.requests) == ["anthropic", "ollama", "openai"]
    shown = cli("doctor").out
    assert "near (ollama:m)" in shown and "the key was refused" in shown
    assert "dummy" not in done.out + done.err + shown


@pytest.mark.parametrize(
    ("reply", "status", "code"),
    [([Status(400, "No response_format"), "{}"], "answers", 0), (Status(500), "failed", 4)],
)
def test_a_named_party_decides_the_exit_code(cli, server, reply, status, code):
    server.script({"*": reply})
    done = cli("doctor", server.party(), "--json")
    assert (statuses(done), done.code) == ({server.party(): status}, code)


def test_a_silent_party_fails_at_the_timeout(cli, server):
    server.script({"*": Silence()})
    assert "no whole reply within 0.2 s" in cli("doctor", "openai", "--timeout", "0.2").out


def test_codex_is_run_when_it_is_named(cli):
    done = cli("doctor", "codex")
    assert done.code == 4 and "run codex login" in done.out


def test_offline_calls_nobody(cli, server):
    assert statuses(cli("doctor", "--offline", "--json"))["anthropic"] == "unchecked"
    assert not server.requests


def test_a_model_is_never_downloaded(cli, monkeypatch):
    pytest.importorskip("xllamacpp")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (party,) = cli("doctor", "local:owner/absent-GGUF", "--json").json["parties"]
    assert party["status"] == "unchecked" and "not downloaded" in party["detail"]


def test_a_broken_config_still_shows_the_places(cli, home):
    home.mkdir()
    (home / "config.toml").write_text("colour = 1")
    done = cli("doctor")
    assert done.code == 2 and "colour: unknown key" in done.err and str(home / "prompts") in done.out
    assert "unknown key" in cli("doctor", "--json").json["error"]


def test_an_unknown_party_is_bad_usage(cli):
    done = cli("doctor", "nobody")
    assert done.code == 2 and "Unknown party" in done.err


FIT = {
    "doctor/ping": {"ok": True},
    "doctor/schema": {"verdict": "AGREEMENT"},
    "doctor/tools": [UseTools(("read_file", {"path": "note.txt"})), {"word": "walnut"}],
    "doctor/recall": lambda request: {"word": re.search(r"code word is (\w+)", request.text)[1]},
}


@pytest.mark.parametrize("kind", ["anthropic", "openai", "chat", "ollama"])
def test_a_fit_party_passes_the_full_checks(cli, server, kind):
    server.script(FIT)
    done = cli("doctor", "--full", server.party(kind))
    assert (done.code, done.out.count("passed")) == (0, 3)
    assert len(server.wait_for("doctor/recall").text) > 32_000


@pytest.mark.parametrize(
    ("check", "reply", "cause"),
    [
        ("schema", "Looks fine.", "not valid"),
        ("tools", {"word": "guessed"}, "called no tool"),
        ("tools", UseTools(("read_file", {})), "kept asking"),
        ("recall", {"word": "walnut"}, "lost a word"),
        ("recall", Reply({"word": "walnut"}, input_tokens=4_096), "cut the prompt"),
    ],
)
def test_each_full_check_can_fail_alone(cli, server, monkeypatch, check, reply, cause):
    server.script(FIT | {f"doctor/{check}": reply})
    monkeypatch.setenv("DISPUTATIO_B", server.party())
    for key in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(key)
    done = cli("doctor", "--full", "--json")
    party = done.json["parties"][0]
    (failed,) = [one for one in party["checks"] if not one["passed"]]
    assert (done.code, party["status"], failed["name"], cause in failed["detail"]) == (4, "failed", check, True)


def test_a_key_without_a_party_and_a_missing_sandbox_are_only_notes(cli, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    done = cli("doctor", "--json")
    assert (done.code, statuses(done)["gemini:MODEL"], done.json["sandbox"]["works"]) == (0, "unchecked", False)
    assert cli("doctor", "--full", "--offline").code == 2
