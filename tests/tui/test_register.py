from contextlib import asynccontextmanager

import pytest

from disputatio.core.base import places
from disputatio.core.claims import Register
from disputatio.core.engine.moderator import Answer
from disputatio.core.errors import StoreError
from tests.support import debates, lifts
from tests.support.server import Silence, Status
from tests.tui.driving import chairing, debate

SMALL = (80, 24)
DRAFT = {
    "revision": "The port depends on the stage.",
    "sides": [
        {"id": "C1", "topic": "", "condition": "in production"},
        {"id": "C2", "topic": "dev port", "condition": ""},
    ],
}


@pytest.fixture
def register():
    register = Register()
    register.add("It is 443", topic="port", value="443", source="nginx.conf")
    register.add("It is 8080", topic="port", value="8080", context="dev")
    return register


def clash(register, topic, values=("yes", "no"), **more):
    for value in values:
        register.add(f"{topic}: {value}", topic=topic, value=value, **more)


@asynccontextmanager
async def browsing(size=SMALL, until="port: 443 / 8080"):
    async with chairing(size=size) as chair:
        await chair.sees("Start")
        await chair.press("C", then=("Contradictions", until))
        yield chair


async def test_an_empty_register_says_so_and_is_not_created():
    async with browsing(until="No claims clash") as chair:
        await chair.press("r", "l", "enter", "y", "v", then="No claims yet")
        await chair.press("escape", then="Start")
    assert not Register().path.exists()


async def test_escalations_come_first_whatever_their_impact(register):
    (places.config_dir() / "config.toml").write_text("[claims.domains.security]\nmedium = 0.1\nhigh = 0.2")
    clash(Register(), "tls", domain="security", scope=0.3, stakes=0.3, reversibility=0.7)
    async with chairing(size=SMALL) as chair:
        await chair.sees("2 open contradictions, 1 waiting for you")
        await chair.press("C", then=("It waits for you", "port: 443"))
        assert chair.text.index("tls: yes") < chair.text.index("port: 443")


async def test_rivals_stand_side_by_side_with_their_evidence_as_typed(register):
    register.add_evidence("X1", "C1", 0.4, "[b]seen[/b] \x1b[31m")
    register.add_evidence("X1", "C2", 0.2, "read")
    async with browsing() as chair:
        await chair.sees("nginx.conf")
        lines = chair.text.split("\n")
        assert any("It is 443" in line and "It is 8080" in line for line in lines)
        assert any("+0.4 [b]seen[/b] ␛[31m" in line and "+0.2 read" in line for line in lines)


@pytest.mark.parametrize("size", [(40, 60), (160, 48)])
async def test_five_rivals_are_all_shown(size):
    clash(Register(), "n", "abcde")
    async with browsing(size, "X1") as chair:
        await chair.sees(*(f"C{number} {value}" for number, value in enumerate("abcde", 1)))


async def test_resolve_reopen_and_synthesise(register):
    async with browsing() as chair:
        await chair.press("r", then="Keep C2")
        await chair.press("2", *"Ops said so.", "enter", then=("A person kept C2", "Ops said so.", "o reopen"))
        assert register.ask("port").value == "8080"
        await chair.press("o", then="r resolve")
        await chair.press("r", then="Synthesis")
        await chair.press("s", then="What holds instead")
        await chair.write("Both, behind a proxy")
        await chair.press("enter", then="put a synthesis")
    assert register.ask("port").value == "Both, behind a proxy"


async def test_the_next_step_is_named_and_taken_with_one_key(register):
    async with browsing(until="Next: lift") as chair:
        await chair.press("space", then="$ disputatio claims lift X1")
        register.bridge("X1", "dev", "C2")
        await chair.press("escape", "ctrl+r", then="Next: ask")
        await chair.press("space", *"dev", "enter")
        await chair.until(lambda: any("8080" in str(toast.render()) for toast in chair.app.screen.query("Toast")))


async def test_bridge(register):
    async with browsing() as chair:
        await chair.press("b", then="Which side")
        await chair.press("2", then="Where C2 holds")
        await chair.press("enter", then="holds when dev")
    assert register.contradiction("X1").strategy == "mirror-pair"


async def test_evidence_survives_a_bad_weight_and_a_failed_write(register, monkeypatch):
    def refuse(*_):
        raise StoreError("The disk is full.")

    async with browsing() as chair:
        await chair.press("e", then="which side")
        await chair.press("1", then="What was found")
        await chair.write("curl says so")
        await chair.press("tab", "x", "enter", then="must be a number")
        with monkeypatch.context() as patch:
            patch.setattr(Register, "add_evidence", refuse)
            await chair.press("ctrl+u", "2", "enter", then=("The disk is full.", "curl says so"))
        await chair.press("enter", then="It merged, on the evidence, for C1")
    assert [(e.claim, e.weight, e.note) for e in register.contradiction("X1").evidence_log] == [
        ("C1", 2, "curl says so")
    ]


async def test_a_rewrite_takes_effect_only_when_accepted(register, server):
    server.script({"claims/rewrite": [Status(401), DRAFT]})
    async with browsing() as chair:
        await chair.press("w", then="draft a rewrite")
        assert not server.requests
        await chair.press("y", then="401")
        await chair.press("w", then="draft a rewrite")
        await chair.press("y", then=("not accepted yet", DRAFT["revision"]))
        assert register.contradiction("X1").status == "active"
        await chair.press("a", then="into effect?")
        await chair.press("y", then="accepted a rewrite")
    assert register.ask("port", "production").value == "443"


async def test_a_new_claim_is_checked_and_its_clash_shown(register, server):
    register.add("The cache makes checkout faster")
    impact = {"scope": 0.5, "reversibility": 0.5, "stakes": 0.5, "reason": ""}
    server.script({"claims/judge": {"findings": [{"id": "C3", "relation": "contradicts"}], **impact}})
    async with browsing() as chair:
        await chair.press("n", then="A new claim")
        await chair.write("Cache makes checkout slower")
        await chair.press("enter", then="c check")
        await chair.press("c", then="check C4")
        await chair.press("y", then="2 active")
        await chair.sees("─ X2")
    assert [claim.id for claim in register.contradiction("X2").claims] == ["C3", "C4"]


async def test_filter_zoom_and_domains(register):
    clash(register, "tls", domain="security")
    async with browsing() as chair:
        await chair.press("slash", *"secu", then=("1 of 2", "X2 · tls"))
        await chair.press("enter", "enter")
        await chair.loses("Contradictions")
        await chair.press("escape", "escape", then="port: 443")
        await chair.press("v", "v", then=("security", "no more than that"))


async def test_a_lift_is_run_on_a_contradiction_and_recorded_on_it(register, server):
    lifts.script_lift(server)
    async with browsing() as chair:
        await chair.press("l", then="$ disputatio claims lift X1")
        await chair.press("enter")
        await chair.until(lambda: chair.app.live and (chair.app.live.asking or not chair.app.live.thread.running))
        if asking := chair.app.live.asking:
            asking.give(Answer(key="confirm"))
        await chair.until(lambda: not chair.run.playing)
        while "register" not in chair.text.partition("\n")[0]:
            await chair.press("escape")
        await chair.sees("Contradictions", "holds when")
    assert register.contradiction("X1").strategy == "mirror-pair"


async def test_starting_over_a_live_run_asks_first(register, server, project):
    debates.arrange(server, project, {"debate/critic-r1": Silence()})
    async with chairing(debate(), size=SMALL) as chair:
        await chair.until(lambda: server.requests)
        await chair.press("C", then="port: 443")
        await chair.press("t", then="Test which side")
        await chair.press("2", then="claims test X1 --claim C2")
        await chair.press("enter", then="Interrupt it?")
        await chair.press("n", then="claims test X1")
        assert chair.app.live.thread.running


async def test_a_damaged_register_is_reported(register):
    register.path.write_bytes(b"not a database" * 100)
    async with browsing((160, 48), "✗") as chair:
        await chair.sees("register.sqlite3")
