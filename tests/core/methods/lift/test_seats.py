"""Independence, `--role` and `--effort`."""

import pytest

from tests.support.lifts import BUY, mapping, report, solution
from tests.support.server import Quota, Status


def unavailable_on(api, reply):
    return lambda request: Status(401) if request.api == api else reply


def test_without_a_key_for_b_it_warns_first_and_goes_on_with_a(server, lift, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    done = lift({"mapper": mapping()})
    result = done.json
    assert (result["outcome"], result["degraded"]) == ("no_material_divergence", True)
    [warning] = result["warnings"]
    assert all(words in warning for words in ("OPENAI_API_KEY", "solver", "mapper", "audit"))
    assert done.err.index("OPENAI_API_KEY") < done.err.index("contract ·")
    assert warning in report(result)
    assert "not independent confirmation" in result["headline"]
    assert {request.api for request in server.requests} == {"anthropic"}


def test_a_refused_key_in_mid_run_degrades_it_and_the_key_names_who_really_solved(server, lift):
    result = lift({"solver-b": unavailable_on("openai", solution(BUY))}).json
    assert (result["outcome"], result["degraded"]) == ("lifted", True)
    assert [request.role for request in server.requests if request.api == "openai"] == ["lift/solver-b"]
    assert "is seat B (anthropic:" in report(result)


@pytest.mark.parametrize(("fault", "flags"), [(Status(401), ["--require-both"]), (Quota(), [])])
def test_a_does_not_stand_in_where_it_may_not(lift, fault, flags):
    done = lift({"solver-b": fault}, *flags)
    assert (done.code, done.json["degraded"]) == (4, False)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--single-model"], "Seats A and B"),
        (["--role", "solver-b=anthropic"], "solver-a and solver-b"),
        (["--role", "review=anthropic"], "steelman-a and review-b"),
        (["--role", "audit=anthropic"], "architect and audit"),
    ],
)
def test_one_model_on_both_sides_of_a_check_is_named_before_any_call(lift, flags, named):
    done = lift(None, *flags)
    assert done.json["degraded"]
    assert [named in warning for warning in done.json["warnings"]] == [True]
    assert done.err.index(named) < done.err.index("contract ·")


@pytest.mark.parametrize(("architect", "auditor"), [("openai", "anthropic"), ("anthropic:other", "openai")])
def test_the_auditor_sits_opposite_the_architect(server, lift, architect, auditor):
    result = lift(None, "--role", f"architect={architect}").json
    assert [request.api for request in server.requests[-2:]] == [architect.partition(":")[0], auditor]
    assert not result["degraded"]


def test_effort_by_role(server, lift):
    def efforts():
        holders = {r.role[5:]: r.body.get("reasoning") or r.body.get("output_config", {}) for r in server.requests}
        return {role: holder.get("effort") for role, holder in holders.items()}

    lift(None, "--effort", "medium", "--effort", "solver=high")
    assert efforts() == dict.fromkeys(efforts(), "medium") | {"solver-a": "high", "solver-b": "high", "mapper": "low"}
    lift(None, "--effort", "mapper=high")
    assert efforts()["mapper"] == "high"
