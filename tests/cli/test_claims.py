import json
import shlex
from pathlib import Path

import pytest

from disputatio.cli.main import run
from tests.support.server import APIS, ModelServer, Status

IMPACT = {"reason": "A week is not a month.", "scope": 0.2, "reversibility": 0.9, "stakes": 0.1}
CONTRADICTS = {"findings": [{"id": "c1", "relation": "Contradicts"}], **IMPACT}


@pytest.fixture
def claims(capsys):
    """Run a command, and give its output: parsed, if it is JSON. What it told the user is in `claims.told`."""

    def command(line, code=0):
        exit_code = run(["claims", *shlex.split(line)])
        out, command.told = capsys.readouterr()
        assert exit_code == code, command.told
        return json.loads(out) if "--json" in line and out else out

    return command


@pytest.fixture
def clash(claims):
    claims("add 'Port is 80' --topic port --value 80 --context prod --confidence 0,8 --domain net")
    return claims("add 'Port is 8080' --topic port --value 8080 --context dev --json")


def test_the_json_has_the_promised_keys(claims, clash):
    (record,) = clash["contradictions"]
    assert clash["claim"] == "C2"
    assert record.keys() >= {"id", "detected_at", "strategy", "status", "level", "bridge_rules", "resolution"}
    assert (record["evidence_log"], record["recurrence_count"]) == ([], 0)
    assert record["claims"][0].items() >= {"id": "C1", "source": "", "confidence": 0.8, "context": "prod"}.items()
    assert record["impact"] == {"scope": 0.5, "reversibility": 0.5, "stakes": 0.5, "composite": 0.5}
    assert claims("show X1 --json") == record
    assert claims("list --json") == [record | {"domain": "net", "energy": 0}]
    assert claims("ask port --json").items() >= {"truth": -1, "value": None, "claims": record["claims"]}.items()


def test_a_contradiction_from_evidence_to_reopening(claims, clash):
    assert claims("evidence X1 --for C1 --weight 0.5 --note scan --json")["strategy"] == "branch"
    assert "holds when: eu" in claims("bridge X1 --when eu --prefer C2")
    assert claims("ask port --context eu").startswith("8080\n")
    assert "Known contexts, for --context:\n  eu" in claims("ask port --context us")
    assert claims("resolve X1 --keep C1 --json")["status"] == "resolved"
    assert claims("list --active --json") == []
    assert claims("reopen X1 --json")["status"] == "active"
    assert "reopened: Port is 80" in claims("show X1")
    assert [claim["id"] for claim in claims("search 8080 --json")] == ["C2"]
    assert [domain["domain"] for domain in claims("domains --json")] == ["net", ""]


def test_outside_text_cannot_drive_the_terminal(claims, clash):
    shown = claims("add '[/b] \x1b[2J' --topic port --value '\x1b]0;' --domain '\x1b' --stakes 1 --scope 1")
    assert "is high" in claims.told
    for line in ("list", "show X1", "show C3", "ask port", "search", "export"):
        shown += claims.told + claims(line)
    assert "\x1b" not in shown
    assert "[/b] ␛[2J" in shown


@pytest.mark.parametrize("name", ["all.csv", "all.json", "all.jsonl"])
def test_an_export_imports_into_another_project(claims, clash, name, tmp_path, monkeypatch):
    claims(f"export --out {tmp_path / name}")
    monkeypatch.chdir(tmp_path)
    assert "Added 2 claims" in claims(f"import {name}")
    assert claims("ask port --context dev --json")["value"] == "8080"


@pytest.mark.parametrize(
    "line", ["add a --stakes 2", "add a --a nobody", "show X9", "import none.csv", "import .", "export --out no/a.csv"]
)
def test_bad_input_exits_2_and_stores_nothing(claims, line, home):
    assert claims(line, code=2) == ""
    assert not home.exists()


def test_with_no_party_a_claim_waits_to_be_checked(claims):
    claims("add 'Logs are kept a week'")
    assert claims("add 'Logs are kept a month' --json") == {"claim": "C2", "contradictions": [], "checked": False}
    assert "unchecked" in claims.told
    claims("check", code=2)
    with ModelServer() as server:
        server.script(
            {"claims/judge": [{"findings": [{"id": "C2", "relation": "contradicts"}], **IMPACT}, CONTRADICTS]}
        )
        assert [done["checked"] for done in claims(f"check --a {server.party()} --json")] == [True, True]
    assert [record["recurrence_count"] for record in claims("list --json")] == [0]
    assert claims("check --json") == []


@pytest.mark.parametrize("api", APIS)
def test_one_call_judges_the_candidates_and_proposes_an_impact(claims, server, api):
    server.script({"claims/judge": CONTRADICTS})
    for statement in ("Logs are kept a week", "Lunch is at noon", "Logs are kept a month"):
        added = claims(f"add '{statement}' --a {server.party(api)} --json")
    (request,) = server.requests
    assert ("a week" in request.text, "Lunch" in request.text) == (True, False)
    assert (added["checked"], added["contradictions"][0]["impact"]["composite"]) == (True, 0.15)


@pytest.mark.parametrize(("reply", "code", "calls"), [(Status(401), 4, 1), ({"findings": [], **IMPACT}, 5, 2)])
def test_a_failed_call_is_never_no_contradiction(claims, server, home, reply, code, calls):
    home.mkdir()
    Path(home, "config.toml").write_text(f'[claims]\njudge = "{server.party(model="judge")}"')
    server.script({"claims/judge": reply})
    claims("add 'Logs are kept a week'")
    assert claims("add 'Logs are kept a month' --json", code)["checked"] is False
    assert "C2 is stored as unchecked" in claims.told
    assert [request.model for request in server.requests] == ["judge"] * calls


def test_a_usual_seat_without_its_key_is_no_party_at_hand(claims, monkeypatch):
    monkeypatch.setenv("DISPUTATIO_A", "anthropic")
    assert [claims(f"add 'Logs are kept a {span}' --json")["checked"] for span in ("week", "month")] == [False, False]


@pytest.mark.parametrize("api", APIS)
def test_a_drafted_rewrite_takes_effect_when_accepted(claims, clash, server, api):
    def reply(*topics):
        sides = [{"id": f"C{n}", "topic": topic, "condition": ""} for n, topic in enumerate(topics, 1)]
        return {"revision": "There are two ports", "sides": sides}

    server.script({"claims/rewrite": [reply("same", "same"), reply("public port", "local port")]})
    assert "There are two ports" in claims(f"rewrite X1 --a {server.party(api)}")
    assert "clash again" in claims.told
    assert claims("ask 'local port' --json")["truth"] == 0
    assert claims("accept X1 --json")["resolution"]["kind"] == "rewrite"
    assert claims("ask 'local port' --json")["value"] == "8080"


def test_a_rewrite_that_fails_leaves_the_record_as_it_was(claims, clash, server):
    server.script({"claims/rewrite": "I would rather not."})
    claims("rewrite X1", code=5)
    assert claims("show X1 --json") == clash["contradictions"][0]
