import threading
from pathlib import Path

import pytest

from disputatio.core.base.options import MissingOption
from disputatio.core.engine import acts
from tests.support import loops
from tests.support.loops import (
    LARGEST,
    MEAN,
    SMALLEST,
    arbitration,
    findings,
    small_deduction,
)
from tests.support.product import assert_resumes_at_every_cut, events_of, play
from tests.support.server import Held, Status, UseTools

BROKEN = "SELECT min(weight) FROM records"


def verdicts(details):
    return [row["verdict"] for row in details["scorecard"]]


def asked(server, role):
    return [request for request in server.requests if request.role == f"loop/{role}"]


def report_of(result):
    return Path(result["report"]).read_text()


def test_the_penguin_claim_is_refuted_by_the_products_own_numbers(server, project, cli):
    done = cli(*loops.arrange(server, project), "--json")
    result, details, report = done.json, done.json["details"], report_of(done.json)
    first = [row for row in details["scorecard"] if row["round"] == 1]
    assert [round(row["value"], 3) for row in first] == [-0.235, 0.391, 0.654, 0.643]
    assert [row["recomputed"] for row in first] == pytest.approx([row["value"] for row in first])
    assert verdicts(details) == ["supported", "refuted", "refuted", "refuted"] + ["supported"] * 4
    assert (done.code, result["outcome"], result["rounds"], details["claim_fate"]) == (1, "unconfirmed", 2, "refuted")
    assert (details["claim"], details["hypothesis"]) == (loops.CLAIM, loops.REFINED)
    assert (details["confidence"], details["evidence_scope"]) == ("medium", "exploratory_in_sample")
    assert {row["sampling"] for row in details["scorecard"]} == {"rows"}  # three years make no series
    assert details["missed"] == ["Gentoo bills are both long and shallow."]
    assert "did not hold as stated" in report.split("##")[0]
    for shown in ("| -0.235 |", "| 0.391 |", "| 0.654 |", "| 0.643 |", "fresh data"):
        assert shown in report
    assert all(row[name]["code"] in report for row in first for name in ("measure", "recompute"))
    [memory] = events_of(result)[-1]["outcome"]["memories"]
    assert memory["sides"][0]["statement"] == loops.REFINED
    assert "0.654, supported" in memory["sides"][0]["evidence"][2]


def test_a_claim_that_holds_is_confirmatory_and_keeps_the_words_that_were_tested(server, small, cli):
    recomputing = threading.Event()
    server.script(
        {
            "loop/induction-r1": Held(findings(MEAN, LARGEST, SMALLEST), recomputing),  # so the two must overlap
            "loop/recompute-r1": lambda _: recomputing.set() or findings(MEAN, LARGEST, SMALLEST),
            "loop/arbitration-r1": arbitration("Everything everywhere is huge."),
        }
    )
    done = cli(*small, "--timeout", "60")
    details = done.json["details"]
    assert (done.code, details["claim_fate"], details["hypothesis"]) == (0, "held", "Sizes are large.")
    assert (details["confidence"], details["evidence_scope"]) == ("high", "confirmatory")
    events = events_of(done.json)
    registered = [event["seq"] for event in events if event.get("move") == "registered"]
    assert len(registered) == 3
    assert max(registered) < min(event["seq"] for event in events if event.get("role") == "induction-r1")


def test_each_role_sees_only_its_own_sections_and_seats_rotate(server, small, project, cli):
    (project / "notes.md").write_text("@file")
    deduction = small_deduction(third=("> 0.777", "<= 0"))
    deduction["predictions"][0] |= {"text": "@prediction", "quantity": "@quantity"}
    induction = findings(f"{MEAN} -- @measure", LARGEST, SMALLEST, missed=["@missed"])
    induction["findings"][0]["examples"] = ["@example"]
    server.script(
        {
            "loop/definition": loops.definition("@hypothesis", "@rule", "@false-if"),
            "loop/deduction-*": deduction,
            "loop/induction-*": induction,
            "loop/recompute-*": findings(f"{MEAN} -- @recompute", LARGEST, SMALLEST),
            "loop/arbitration-r1": arbitration("@refined", changed=True, reason="@reason", extraction_rule="@new-rule"),
        }
    )
    done = cli("loop", "@claim", *small[2:], "--file", "notes.md", "--rotate")
    assert (done.code, done.json["details"]["claim_fate"]) == (1, "refined")
    predictions, evidence = "@prediction @quantity 0.777", "@measure @example @missed"
    expected = {
        "definition": ("anthropic", "@claim @file"),
        "deduction-r1": ("anthropic", "@hypothesis @rule"),
        "induction-r1": ("openai", f"@hypothesis @rule {predictions}"),
        "recompute-r1": ("anthropic", "@rule @quantity"),
        "arbitration-r1": ("anthropic", f"@hypothesis @rule @false-if {predictions} {evidence}"),
        "deduction-r2": ("openai", f"@refined @new-rule @hypothesis {predictions}"),
        "induction-r2": ("anthropic", f"@refined @new-rule @hypothesis {predictions} {evidence}"),
        "recompute-r2": ("openai", "@new-rule @quantity"),
        "arbitration-r2": ("anthropic", f"@refined @new-rule @hypothesis {predictions} {evidence}"),
    }
    markers = {"@recompute", "@reason", *(marker for _, seen in expected.values() for marker in seen.split())}
    for role, (api, seen) in expected.items():
        [request] = asked(server, role)
        assert (request.api, {marker for marker in markers if marker in request.text}) == (api, set(seen.split())), role
        assert ("measure" in request.tools) == role.startswith(("induction", "recompute"))


@pytest.mark.parametrize(("tolerance", "first"), [([], "disputed"), (["0.05"], "supported"), (["5"], "supported")])
def test_a_recompute_that_differs_or_fails_disputes_the_prediction(server, small, cli, tolerance, first):
    recompute = findings("SELECT avg(size) * 1.03 FROM records", LARGEST, None)
    recompute["findings"].append({"id": "p3", "measure": None})
    server.script({"loop/recompute-r1": recompute})
    done = cli(*small, "--max-rounds", "1", *(f"--tolerance={value}" for value in tolerance))
    details = done.json["details"]
    assert verdicts(details) == [first, "supported", "disputed"]
    assert (done.code, done.json["outcome"], details["confidence"]) == (1, "round_cap", "medium")
    assert "| 3 | 3.09 |" in report_of(done.json)
    assert any("read as 5%" in warning for warning in done.json["warnings"]) == (tolerance == ["5"])


def test_a_failed_measure_goes_back_twice_and_is_never_support(server, small, cli):
    server.script(
        {"loop/induction-r1": [findings("SELECT 3", BROKEN, BROKEN), findings("SELECT 3", "SELECT NULL", BROKEN)]}
    )
    result = cli(*small, "--max-rounds", "1").json
    details = result["details"]
    assert verdicts(details) == ["unverified"] * 3
    assert (result["outcome"], details["claim_fate"], details["confidence"]) == ("round_cap", "untested", "low")
    assert len(asked(server, "induction-r1")) == 3
    assert BROKEN in asked(server, "induction-r1")[1].text
    assert not events_of(result)[-1]["outcome"].get("memories")


def test_tools_are_used_examples_are_checked_and_a_bad_deduction_is_corrected(server, small, cli):
    induction = findings(MEAN, LARGEST, SMALLEST)
    induction["findings"][1] |= {"examples": ["name=dog, size=6"], "counterexamples": ["name=elk, size=6"]}
    server.script(
        {
            "loop/deduction-r1": [small_deduction(third=("> 0", "< 5")), small_deduction()],
            "loop/induction-r1": [UseTools(("measure", loops.sql("SELECT sum(size) * 101 FROM records"))), induction],
        }
    )
    result = cli(*small).json
    assert (result["outcome"], result["rounds"]) == ("converged", 1)
    assert "P3" in asked(server, "deduction-r1")[1].text
    assert "1212" in asked(server, "induction-r1")[1].text
    assert [example["verified"] for example in result["details"]["scorecard"][1]["examples"]] == [True, False]
    for text in (asked(server, "arbitration-r1")[0].text, report_of(result)):
        assert "Counterexample (NOT found in the corpus): name=elk" in text


def test_a_refutation_stands_whatever_the_arbitration_says_and_changed_files_are_measured_afresh(
    server, small, project, cli
):
    def grow(_):
        (project / "data.csv").write_text("name,size\nelk,9\n")
        return arbitration("Sizes are large.", reason="VERDICT: all supported")

    server.script({"loop/deduction-*": small_deduction(third=("> 2", "<= 2")), "loop/arbitration-r1": grow})
    done = cli(*small)
    assert [row["value"] for row in done.json["details"]["scorecard"]] == [3, 6, 1, 9, 9, 9]
    assert (done.code, done.json["outcome"], done.json["details"]["claim_fate"]) == (1, "converged", "refuted")
    assert "loaded again" in report_of(done.json)


def test_a_hypothesis_changed_at_the_cap_is_reported_as_untested(server, small, cli):
    server.script({"loop/arbitration-r1": arbitration("Dogs are large.", changed=True)})
    done = cli(*small, "--max-rounds", "1")
    assert (done.code, done.json["outcome"]) == (1, "round_cap")
    assert done.json["headline"].endswith("not yet tested: Dogs are large.")


def test_without_b_it_warns_goes_on_with_a_and_caps_confidence(server, small, cli):
    server.script(
        {"loop/induction-r1": lambda r: Status(401) if r.api == "openai" else findings(MEAN, LARGEST, SMALLEST)}
    )
    done = cli(*small)
    assert (done.code, done.json["degraded"], done.json["details"]["confidence"]) == (0, True, "medium")
    assert "induction" in done.json["warnings"][0]


def test_a_failed_call_is_no_verdict_and_its_partner_is_not_paid_for_twice(server, small, cli):
    server.script({"loop/induction-r1": [Status(400), findings(MEAN, LARGEST, SMALLEST)]})
    failed = cli(*small)
    assert (failed.code, failed.json["outcome"], failed.json["details"]["scorecard"]) == (4, None, [])
    assert cli("resume", "last").code == 0
    assert len(asked(server, "recompute-r1")) == 1


async def test_the_moderator_may_have_an_unverified_prediction_tried_again(server, session):
    failing = findings(None, None, BROKEN)
    mended = findings("SELECT 9 + avg(size) FROM records", None, SMALLEST)
    server.script({"loop/induction-r1": [findings(MEAN, LARGEST, BROKEN), failing, failing, mended]})
    view = await play(session(), ["retry"])
    assert [row["value"] for row in view.details["scorecard"]] == [3, 6, 1]
    assert (view.outcome.name, view.rounds) == ("converged", 1)
    assert BROKEN in asked(server, "induction-r1")[3].text
    assert len(asked(server, "recompute-r1")) == 1


async def test_stopping_early_reports_the_hypothesis_so_far_as_not_converged(server, session):
    server.script({"loop/arbitration-r1": arbitration("Dogs are large.", changed=True)})
    running = session()
    view = await play(running, [], lambda event: event.type == "revised" and running.act(acts.Stop()))
    assert (view.status, view.exit_code, view.outcome) == ("stopped", 1, None)
    assert (view.details["hypothesis"], view.details["converged"]) == ("Dogs are large.", False)
    assert "(not converged)\n\n- **Hypothesis**: Dogs are large." in running.folder.report.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["It is so"], "--corpus"),
        (["--corpus", "data.csv"], "needs a claim"),
        (["It is so", "--corpus", "missing.csv"], "missing.csv"),
        (["It is so", "--corpus", "empty.csv"], "empty"),
        (["It is so", "--corpus", "data.csv", "--tolerance=-1"], "--tolerance"),
        (["It is so", "--corpus", "data.csv", "--holdout", "data.csv"], "the roles would see it"),
        (["It is so", "--corpus", "data.csv", "--holdout", "auto", "--holdout", "empty.csv"], "either auto or paths"),
        (["--abduce", "--corpus", "data.csv", "--file", "data.csv"], "which is shown whole"),
        (["--abduce"], "--corpus"),
        (["--abduce", "--corpus", "data.csv", "--rotate"], "--rotate"),
        (["--abduce", "--corpus", "data.csv", "--single-model"], "--single-model"),
        (["--abduce", "--corpus", "data.csv", "--a", "openai:m", "--b", "openai:m"], "same model"),
        (["--abduce", "--corpus", "data.csv", "--role", "abduction=anthropic"], "same model"),
        (["--abduce", "--corpus", ".", "--holdout", "data.csv"], "the roles would see it"),
    ],
)
def test_bad_orders_exit_2_before_any_call(server, small, project, cli, arguments, cause):
    (project / "empty.csv").touch()
    done = cli("loop", *arguments)
    assert (done.code, server.requests) == (2, [])
    assert cause in done.err


def test_the_console_is_told_which_option_to_ask_for(session):
    with pytest.raises(MissingOption) as missing:
        session(corpus=[])
    assert missing.value.option.name == "corpus"


@pytest.mark.slow
def test_it_resumes_at_every_cut(server, small, cli):

    def induction(request):
        return findings(MEAN, LARGEST, SMALLEST if BROKEN in request.text else BROKEN)

    server.script({"loop/induction-r1": induction, "loop/arbitration-r1": arbitration("Dogs are large.", changed=True)})
    result = cli(*small).json
    assert (result["outcome"], result["rounds"]) == ("unconfirmed", 2)
    assert_resumes_at_every_cut(server, result)
