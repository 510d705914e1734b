from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply, Reply, read_reply
from disputatio.core.engine.calls.schema import reply_schema
from disputatio.core.measuring.blocks import number_text
from disputatio.core.measuring.replies import Condition, Measure, can_both_hold, exclusive_hints, require_exclusive
from disputatio.core.parties.schemas import Dialect, in_dialect

conditions = st.builds(Condition, op=st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), value=st.integers(-1, 1))


@given(conditions, conditions)
def test_conditions_can_both_hold_when_some_number_meets_both(first, second):
    numbers = [half / 2 for half in range(-4, 5)]
    assert can_both_hold(first, second) == any(first.holds(number) and second.holds(number) for number in numbers)


def test_conditions_that_meet_at_a_point_are_refused():
    with pytest.raises(BadReply, match=r"P1 can both hold \(>= 0.5 and <= 0.5\)"):
        require_exclusive(Condition(op=">=", value=0.5), Condition(op="<=", value=0.5), "P1")


def test_form_is_forgiven_and_a_missing_number_is_not():
    assert str(read_reply('{"op": "≥", "value": "2"}', Condition)) == ">= 2"
    assert Measure(language="SQL", code="```sql\nSELECT 1\n```") == Measure(language="sql", code="SELECT 1")
    for value in ("NaN", "null", '"half"'):
        with pytest.raises(BadReply):
            read_reply(f'{{"op": "<", "value": {value}}}', Condition)


def test_the_trial_model_cannot_give_conditions_that_overlap():
    class Prediction(Reply):
        yes: Condition
        no: Condition | None

    fields = in_dialect(reply_schema(Prediction, exclusive_hints("yes", "no")), Dialect.TINY)["properties"]
    yes, no = (
        [Condition(op=op, value=value) for op, value in product(field["op"]["enum"], field["value"]["enum"])]
        for field in (fields["yes"]["properties"], fields["no"]["anyOf"][0]["properties"])
    )
    assert {can_both_hold(first, second) for first, second in product(yes, no)} == {False}


def test_a_count_is_shown_whole():
    assert [number_text(value) for value in (12345678.0, 342.0, -0.23505287)] == ["12345678", "342", "-0.235053"]
