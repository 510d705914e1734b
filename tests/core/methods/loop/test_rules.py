from typing import get_args

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply
from disputatio.core.measuring.replies import Condition, Taken, can_both_hold
from disputatio.core.measuring.verdicts import Verdict, judged, verdict_of
from disputatio.core.methods.loop import ledger, rules
from disputatio.core.methods.loop.inquiry import Round, Score
from disputatio.core.methods.loop.replies import Deduction, Prediction, Recompute, check_deduction, check_findings
from tests.support.loops import MEAN, findings, prediction, small_deduction

LEVELS = ["low", "medium", "high"]
numbers = st.integers(-3, 3).map(float) | st.floats(-1e6, 1e6)
conditions = st.builds(Condition, op=st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), value=numbers)
predictions = (
    st.tuples(conditions, conditions)
    .filter(lambda pair: not can_both_hold(*pair))
    .map(lambda pair: Prediction(text="t", quantity="q", supports_if=pair[0], refutes_if=pair[1]))
)
verdicts = st.lists(st.sampled_from(get_args(Verdict)), min_size=3, max_size=5)
rounds = st.lists(st.builds(rules.Tested, verdicts, st.booleans()), min_size=1, max_size=4)
ABOVE_TEN = Prediction.model_validate(prediction("t", "q", "> 10", "< 5"))


@pytest.mark.parametrize(
    ("value", "recomputed", "verdict"),
    [
        (100, 100.9, "supported"),
        (100, 101.1, "disputed"),
        (4, 4, "refuted"),
        (5, 5, "partial"),
        (10, 10, "partial"),
        (10.01, 9.99, "disputed"),
        (0, 1e-17, "refuted"),
        (0, 1e-6, "disputed"),
        (100, None, "disputed"),
        (None, 100, "unverified"),
        (None, None, "unverified"),
    ],
)
def test_verdicts(value, recomputed, verdict):
    assert verdict_of(*ABOVE_TEN.conditions, Taken(value=value), recomputed, 0.01) == verdict


@given(predictions, numbers, st.floats(0.9, 1.1), st.floats(0, 1))
def test_a_verdict_stands_only_if_both_numbers_bear_it_out(prediction, value, ratio, tolerance):
    pair = value, value * ratio
    verdict = verdict_of(*prediction.conditions, Taken(value=pair[0]), pair[1], tolerance)
    assert verdict == verdict_of(*prediction.conditions, Taken(value=pair[1]), pair[0], tolerance)
    if verdict != "disputed":
        assert abs(pair[0] - pair[1]) <= max(tolerance * max(map(abs, pair)) * 1.001, 1e-12)
        for number in pair:
            assert prediction.supports_if.holds(number) == (verdict == "supported")
            assert prediction.refutes_if.holds(number) == (verdict == "refuted")


@given(st.floats(-1, 1), st.integers(1, 5))
def test_a_shown_number_is_on_the_same_side_of_its_threshold(value, digits):
    near = Prediction.model_validate(prediction("t", "q", f"> {value:.{digits}g}", f"<= {value:.{digits}g}"))
    value = float(f"{value:.6g}")
    score = Score("P1", near, Taken(value=value), Taken(value=value), (), judged(*near.conditions, value))
    assert judged(*near.conditions, float(ledger.numbers(score)[0])) == score.verdict


@given(st.sampled_from(LEVELS), verdicts, st.booleans(), st.booleans())
def test_confidence_is_only_ever_lowered_and_then_with_a_reason(stated, verdicts, degraded, in_sample):
    confidence, reasons = rules.capped(stated, rules.Tested(verdicts, True, in_sample=in_sample), degraded=degraded)
    doubtful = [verdict for verdict in verdicts if verdict in ("disputed", "unverified")]
    cap = 0 if doubtful == verdicts else 1 if doubtful or "uncertain" in verdicts or degraded or in_sample else 2
    assert confidence == LEVELS[min(cap, LEVELS.index(stated))]
    assert bool(reasons) == (confidence != stated)


@given(rounds, rounds)
def test_no_later_round_changes_the_fate_of_a_refuted_or_replaced_claim(earlier, later):
    assume(rules.fate_of(earlier) == "refuted" or any(tested.changed for tested in earlier[-1:]))
    assert rules.fate_of(earlier + later) == rules.fate_of(earlier)


@pytest.mark.parametrize(
    ("history", "fate"),
    [
        ([], "untested"),
        ([(["supported", "uncertain"], False)], "held"),
        ([(["supported", "partial", "disputed"], False)], "overstated"),
        ([(["supported"], False, True, True)], "unconfirmed"),
        ([(["supported"], False, True, False, "open")], "untested"),
        ([(["supported"], False, True, False, "sealed")], "held"),
        ([(["supported", "disputed"], False, False, False, "sealed")], "inconclusive"),
        ([(["supported", "supported"], None)], "untested"),
        ([(["supported", "unverified"], False)], "untested"),
        ([(["supported", "disputed"], False), (["supported", "supported"], False)], "held"),
        ([(["supported", "partial"], True), (["refuted"], False)], "refined"),
        ([(["unverified", "disputed"], True), (["supported"], False)], "untested"),
        ([(["supported", "refuted"], False), (["supported"], False)], "refuted"),
        ([(["unverified"], False), (["refuted"], None)], "refuted"),
        ([(["supported", "uncertain"], False, False)], "inconclusive"),
        ([(["uncertain", "disputed"], False, False)], "untested"),
        ([(["uncertain"], True, False), (["uncertain"], False, False)], "refined"),
        ([(["refuted"], False, False), (["uncertain"], False, False)], "refuted"),
    ],
)
def test_the_fate_of_a_claim(history, fate):
    assert rules.fate_of([rules.Tested(*round) for round in history]) == fate


@given(verdicts, st.sampled_from([True, False, None]), st.booleans(), st.booleans(), st.sampled_from(["all", "open"]))
def test_only_unchanged_unopposed_and_fresh_numbers_converge(verdicts, changed, enough, in_sample, rows):
    tested = rules.Tested(verdicts, changed, enough, in_sample, rows)
    stands = changed is False and rows == "all" and set(verdicts) <= {"supported", "uncertain"}
    assert (rules.ending(tested) == "converged") == (stands and enough and not in_sample)
    if rules.ending(tested) in ("inconclusive", "overstated"):
        assert rules.capped("high", tested, degraded=False)[0] == "low"


@pytest.mark.parametrize(
    ("whole", "subgroups", "enough"),
    [
        ([3, 3], [], True),
        ([3, 3, 3, 1.9], [], False),
        ([3], [1.2, 1.2, 1.2, 0.6], True),
        ([3], [1.2, 1.2, 0.6, 0.6], False),
        ([3], [9, 9, -1], True),
        ([3], [9, 9, -3], False),
        ([3], [1.9], False),
        ([1.9], [9, 9], False),
    ],
)
def test_to_hold_takes_every_test_on_all_rows_and_the_subgroups_together(whole, subgroups, enough):
    """Each number is given as its distance from the threshold, in standard errors. No two share a row."""
    scores = []
    for place, distance in enumerate([*whole, *subgroups]):
        influence = {"rows": [float(block == place) for block in range(5)]}
        taken = Taken(value=10 + distance, interval=(8 + distance, 12 + distance), influence=influence)
        predicted = ABOVE_TEN.model_copy(update={"subgroup": place >= len(whole)})
        scores.append(Score("P", predicted, taken, taken, (), verdict_of(*predicted.conditions, taken, taken.value, 0)))
    assert Round(1, "", scores, []).is_enough == enough


def test_one_correction_names_every_fault_of_a_deduction():
    check_deduction(Deduction.model_validate(small_deduction()))
    overlapping = prediction("t", "q", ">= 1", "<= 1", counter_test=False)
    with pytest.raises(BadReply, match=r"three to five.*counter-test.*P1.*both hold"):
        check_deduction(Deduction.model_validate({"predictions": [overlapping]}))
    equal = Deduction.model_validate(small_deduction(third=("> 0", "== 0")))
    check_deduction(equal, census=True)
    with pytest.raises(BadReply, match=r"P3.*only an exact number"):
        check_deduction(equal)
    with pytest.raises(BadReply, match="has 6"):
        check_deduction(Deduction.model_validate({"predictions": small_deduction()["predictions"] * 2}))


def test_findings_must_cover_what_is_wanted_and_name_nothing_unknown():
    reply = Recompute.model_validate(findings(MEAN, MEAN))
    check_findings(reply, ["P2"], ["P1", "P2", "P3"])
    with pytest.raises(BadReply, match="leaves out P3"):
        check_findings(reply, ["P3"], ["P1", "P2", "P3"])
    with pytest.raises(BadReply, match="not asked for: P2"):
        check_findings(reply, ["P1"], ["P1"])
