import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply
from disputatio.core.measuring.blocks import interval_text
from disputatio.core.measuring.replies import Condition, Taken, read_condition
from disputatio.core.measuring.verdicts import favoured, judge, rows_to_tell

numbers = st.integers(-3, 3)
conditions = st.builds(Condition, op=st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), value=numbers)
ABOVE, BELOW = Condition(op=">", value=1), Condition(op="<", value=0)


@given(conditions, st.lists(numbers, min_size=3, max_size=3).map(sorted))
def test_no_threshold_gives_a_verdict_that_some_of_the_interval_denies(when, points):
    low, value, high = points
    met = {when.holds(half / 2) for half in range(2 * low, 2 * high + 1)}
    expected = "uncertain" if len(met) == 2 else "supported" if when.holds(value) else "refuted"
    found = judge(Taken(value=value, interval=(low, high)), when, when.opposite)
    assert found == ("uncertain" if when.is_equality else expected)


@given(st.lists(numbers, min_size=2, max_size=2).map(sorted), st.floats(0, 3), st.floats(0, 1))
def test_a_larger_number_never_gets_a_worse_verdict(values, reach, more):
    def rank(value):
        taken = Taken(value=value, interval=(value - reach, value + reach), strict_interval=(-9, value + reach + more))
        return ["refuted", "partial", "uncertain", "supported"].index(judge(taken, ABOVE, BELOW))

    assert rank(values[0]) <= rank(values[1])


@given(numbers, st.floats(0.1, 3))
def test_neither_side_of_a_lift_is_favoured_by_its_label(value, reach):
    taken = Taken(value=value / 2, interval=(value / 2 - reach, value / 2 + reach))
    swapped = {"X": "Y", "Y": "X"}
    assert favoured(taken, BELOW, ABOVE) == swapped.get(side := favoured(taken, ABOVE, BELOW), side)


@pytest.mark.parametrize(
    ("taken", "verdict", "rows"),
    [
        (Taken(value=2), "supported", None),
        (Taken(value=-1, exact=True, sampling="rows"), "refuted", None),
        (Taken(value=2, interval=(1.5, 9), rows=100), "supported", None),
        (Taken(value=2, interval=(0, 9), rows=100), "uncertain", 800),
        (Taken(value=2, no_interval="few", rows=100, group=4), "uncertain", 400),
        (Taken(value=-1, no_interval="it never varies", rows=100), "uncertain", None),
        (Taken(value=0.5, interval=(-0.5, 0.9), rows=100), "partial", None),
        (Taken(value=-0.5, interval=(-1.9, 0.9), rows=100), "refuted", None),
        (Taken(value=-0.5, interval=(-1.9, 0.9), strict_interval=(-2.5, 1.5), rows=100), "uncertain", 360),
        (Taken(value=0.5, interval=(0.1, 0.9), rows=100), "partial", None),
        (Taken(value=1, interval=(0.5, 2), rows=100), "uncertain", None),
    ],
)
def test_the_verdict_and_the_rows_that_would_tell(taken, verdict, rows):
    assert (judge(taken, ABOVE, BELOW), rows_to_tell(taken, ABOVE)) == (verdict, rows)


def test_an_interval_is_shown_to_the_digits_that_it_can_vouch_for():
    shown = {
        (-1.09041, 0.34841): "-1.09 to 0.35",
        (-0.0004, 2.5): "-0.0004 to 2.5",
        (1234567.8, 1299999.1): "1234600 to 1300000",
    }
    assert {interval: interval_text(interval) for interval in shown} == shown


def test_a_typed_condition():
    assert [str(read_condition(text)) for text in (">0.25", " ≤ -1e3 ", "= 2")] == ["> 0.25", "<= -1000", "== 2"]
    for text in ("", "0.25", "> 0,25", "> nan", ">> 1", "> 5 %"):
        with pytest.raises(BadReply, match="no condition"):
            read_condition(text)
