import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply
from disputatio.core.methods.lift.attempts import Audited
from disputatio.core.methods.lift.replies import Attempt, Audit, Solution, check_attempt, check_solution
from tests.support import lifts
from tests.support.lifts import BUILD, BUY, TESTS, audit, divergence, mapping, report, review, solution
from tests.support.product import events_of
from tests.support.server import Status

SEVEN_DEEP = ["contract", "solver", "mapper", "steelman", "review", "architect", "audit"]


def memories(result):
    return events_of(result)[-1]["outcome"]["memories"]


def test_a_lift_reports_its_rule_and_is_remembered_as_a_mirror_pair(lift):
    done = lift()
    result, attempt = done.json, lifts.attempt()
    assert (done.code, result["outcome"], result["rounds"], result["warnings"]) == (0, "lifted", 1, [])
    assert result["details"]["empirical"] == "not_applicable"
    assert result["details"]["lift"] == attempt
    assert [(entry["id"], entry["type"], entry["status"]) for entry in result["ledger"]] == [
        ("D1", "normative", "lifted")
    ]
    assert result["headline"] == f"{attempt['mechanism']} In this case: {attempt['for_this_case']}"
    assert all(text in report(result) for text in attempt.values())
    assert report(result).count("✓ passed") == 8
    [memory] = memories(result)
    x, y = (BUILD, BUY) if result["details"]["key"]["X"] == "a" else (BUY, BUILD)
    assert memory["topic"] == lifts.QUESTION
    sides = [(side["statement"], side["when"]) for side in memory["sides"]]
    assert sides == [(x, attempt["selects_x_when"]), (y, attempt["selects_y_when"])]


def test_it_is_seven_calls_deep(server, lift):
    def once_both_are_in(reply):
        both = threading.Barrier(2, timeout=20)

        def answer(request):
            both.wait()
            return reply

        return answer

    paired = {"solver-*": solution(BUY), "steelman-*": lifts.steelman(), "review-*": review()}
    replies = {role: once_both_are_in(reply) for role, reply in paired.items()}
    replies["solver-a"] = replies["solver-b"] = replies["solver-*"]
    assert lift(replies).json["outcome"] == "lifted"
    assert list(dict.fromkeys(role[5:].partition("-")[0] for role in server.roles())) == SEVEN_DEEP
    assert len(server.requests) == 10


def test_one_handshake_does_not_wait_for_the_other(server, lift):
    def after_the_others_repair(request):
        server.wait_for("lift/rereview-a")
        return lifts.steelman()

    assert lift({"steelman-a": after_the_others_repair, "review-a": review(False, "Weak.")}).code == 0


def test_two_failed_audits_are_an_aporia(server, lift):
    done = lift({"audit-*": audit("dominance", "causal", evidence="It never beats buying.")})
    result = done.json
    assert (done.code, result["outcome"], result["rounds"]) == (1, "aporia", 2)
    assert result["details"]["failed_tests"] == ["dominance", "causal"]
    assert result["details"]["aporia"]["cause"] == "audit"
    assert result["ledger"][0]["status"] == "irreducible"
    for words in ("Control against focus", "Pricing is the product", "Pricing is plumbing", BUILD, BUY):
        assert words in result["headline"]
    assert "✗ failed · Dominance: It never beats buying." in report(result).partition("## Divergences")[0]
    assert "## The lift" not in report(result)
    assert [side["when"] for side in memories(result)[0]["sides"]] == ["", ""]


@pytest.mark.parametrize(
    ("flag", "attempts"), [("--max-lift-attempts", 1), ("--max-lift-attempts", 3), ("--max-rounds", 3)]
)
def test_the_cap_on_attempts(server, lift, flag, attempts):
    result = lift({"audit-*": audit("novelty")}, flag, attempts).json
    assert (result["outcome"], result["details"]["attempts"]) == ("aporia", attempts)
    assert server.roles()[-1] == f"lift/audit-r{attempts}"


def test_an_uncertified_steelman_fails_conservation_whatever_the_auditor_says(server, lift):
    refusal = review(False, "It drops the lock-in.")
    result = lift({"review-a": refusal, "rereview-a": refusal}).json
    details = result["details"]
    label = "X" if details["key"]["X"] == "a" else "Y"
    assert (result["outcome"], details["aporia"]["cause"]) == ("aporia", "steelman")
    assert details["failed_tests"] == ["conservation"]
    assert [name for name, certified in details["certified"].items() if not certified] == [label]
    assert [role for role in server.roles() if "rep" in role or "arch" in role] == [
        "lift/repair-b",
        "lift/architect-r1",
    ]
    assert f"The steelman of {label} was never accepted" in result["headline"]
    assert "It drops the lock-in." in report(result)


@given(st.sets(st.sampled_from([*TESTS, "causal"])), st.sets(st.sampled_from("XY")))
def test_only_a_clean_audit_of_certified_steelmen_passes(failing, uncertified):
    audited = Audited(1, Attempt(**lifts.attempt()), Audit(**audit(*failing)), sorted(uncertified))
    assert set(audited.failed) == failing | ({"conservation"} if uncertified else set())


@pytest.mark.parametrize("small", [[], [divergence("empirical", "Which vendor is cheapest.", load_bearing=False)]])
def test_with_nothing_load_bearing_no_further_call_is_made(server, lift, small):
    done = lift({"mapper": mapping(*small)})
    result = done.json
    assert (done.code, result["outcome"], server.roles()[-1]) == (0, "no_material_divergence", "lift/mapper")
    assert result["details"]["empirical"] == "not_applicable"
    assert "card data stays with a processor" in result["headline"]
    assert ("Which vendor is cheapest." in report(result).partition("## Small differences")[2]) == bool(small)
    assert memories(result) == []


@pytest.mark.parametrize(
    ("role", "reply"),
    [
        ("mapper", {"shared_core": "All of it."}),
        ("mapper", mapping(divergence("aesthetic"))),
        ("mapper", mapping(divergence(load_bearing=False), opposed=True)),
        ("architect-r1", lifts.attempt(cause="")),
        ("review-b", {"misrepresented": ""}),
        ("audit-r1", audit(tests={name: {"passed": True} for name in TESTS[:-1]})),
        ("audit-r1", audit(causal=None)),
        ("solver-a", solution(BUILD, flip_observation="Nothing could overturn this.")),
    ],
)
def test_a_reply_that_leaves_out_what_decides_is_corrected_and_never_an_outcome(server, lift, role, reply):
    done = lift({role: reply})
    assert (done.code, done.json["outcome"], done.json["error"]["role"]) == (5, None, role)
    assert server.roles().count(f"lift/{role}") == 2


@pytest.mark.parametrize("part", ["conserves_x", "conserves_y", "new_element", "cause", "fails_if"])
@pytest.mark.parametrize("blank", [None, " ", "N/A", "-"])
def test_a_rule_needs_all_its_parts(part, blank):
    with pytest.raises(BadReply, match=part):
        check_attempt(Attempt(**lifts.attempt(**{part: blank})))


def test_the_form_of_a_reply_is_forgiven(lift):
    tests = {name.replace("_", "-").title(): {"passed": True, "evidence": None} for name in TESTS}
    replies = {
        "solver-a": solution(BUILD, confidence=0.8),
        "mapper": mapping(divergence("Normative"), shared_core=["One.", "Two."]),
        "review-*": review(True, []),
        "audit-*": audit(tests=tests, irreducible_axis=None),
    }
    result = lift(replies).json
    assert (result["outcome"], result["usage"]["calls"]) == ("lifted", 10)


@pytest.mark.parametrize("flip", ["None", "n/a", "-", "Nothing.", "There is no evidence that would change my mind."])
def test_a_solution_that_nothing_could_overturn_is_refused(flip):
    with pytest.raises(BadReply, match="flip_observation"):
        check_solution(Solution(**solution(BUY, flip_observation=flip)))


@pytest.mark.parametrize("flip", ["None of the pilot users renew.", "No drop in latency.", "Nothing ships by May."])
def test_an_absence_can_overturn_a_solution(flip):
    assert check_solution(Solution(**solution(BUY, flip_observation=flip))) is None


def test_when_one_solver_fails_the_other_is_kept_and_nothing_is_built_on_it(server, cli, lift):
    done = lift({"solver-b": Status(500)})
    assert (done.code, done.json["outcome"], done.json["degraded"]) == (4, None, False)
    assert "lift/mapper" not in server.roles()
    assert BUILD in report(done.json)

    server.script({"lift/solver-b": solution(BUY)})
    result = cli("resume", "last", "--json").json
    assert (result["outcome"], server.roles().count("lift/solver-a")) == ("lifted", 1)
    assert "(solver-b)" in report(result).partition("## Failed calls")[2]


@pytest.mark.parametrize(
    "arguments", [["Why?", "--file", "gone.md"], ["Why?", "--file", "logo.png"], ["Why?", "--corpus", "gone"], [" "]]
)
def test_bad_input_exits_2_before_any_call(server, cli, project, arguments):
    (project / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0")
    assert (cli("lift", *arguments).code, server.requests) == (2, [])


def test_a_dry_run_calls_nothing(server, lift):
    plan = lift(None, "--dry-run", "--max-lift-attempts", 3).json
    assert {role["role"]: role["replies"] for role in plan["roles"]}["audit"] == 3
    assert not server.requests
