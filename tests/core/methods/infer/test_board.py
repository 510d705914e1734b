import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.engine.calls.replies import BadReply
from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.methods.infer.board import Board
from disputatio.core.methods.infer.replies import Design, Review, Rival, Rivals, check_design, check_rivals
from tests.support.inferences import experiment, hypotheses

IDS = ["H1", "H2", "H3"]
POSITIVE, NEGATIVE = Condition(op=">", value=0), Condition(op="<", value=0)
ONE, DEFERRED, FAILED = Taken(value=1), Taken(), Taken(error="It failed.")
expectations = st.dictionaries(st.sampled_from(IDS), st.sampled_from([POSITIVE, NEGATIVE]))
results = st.sampled_from([ONE, Taken(value=-1), Taken(value=0, by="moderator"), DEFERRED, FAILED])


def board_of(*experiments):
    board = Board()
    board.add(Rival(text=id) for id in IDS)
    for number, (expected, taken) in enumerate(experiments, 1):
        board.record(number, "A test.", expected, taken)
    return board


@given(st.lists(st.tuples(expectations, results), max_size=6))
def test_one_failed_expectation_eliminates_for_good_and_nothing_else_does(experiments):
    board = board_of(*experiments)
    for id, hypothesis in board.hypotheses.items():
        met = [e[id].holds(taken.value) for e, taken in experiments if id in e and taken.value is not None]
        assert hypothesis.status == ("open" if not met else "supported" if all(met) else "eliminated")
    statuses = sorted(hypothesis.status for hypothesis in board.hypotheses.values())
    assert bool(board.survivor) == (statuses == ["eliminated", "eliminated", "supported"])


def test_a_doubted_survivor_needs_a_new_test_and_new_ids_go_on_counting():
    board = board_of(({"H1": POSITIVE, "H2": NEGATIVE, "H3": NEGATIVE}, ONE))
    board.review(1, board.survivor, Review(upheld=False))
    assert (board.survivor, board.finding, len(board.standing)) == (None, None, 1)
    board.record(2, "Another.", {"H1": POSITIVE}, ONE)
    assert board.survivor.id == "H1"
    assert [hypothesis.id for hypothesis in board.add([Rival(text="New.")])] == ["H4"]


@pytest.mark.parametrize(
    ("experiments", "over"),
    [
        ([(dict.fromkeys(IDS, POSITIVE), DEFERRED)], True),
        ([(dict.fromkeys(IDS, POSITIVE), FAILED)], False),
        ([({"H1": POSITIVE}, DEFERRED)], False),
        ([({"H1": POSITIVE}, DEFERRED)] * 2, True),
        ([({"H1": POSITIVE, "H2": NEGATIVE}, ONE), ({"H3": POSITIVE}, DEFERRED)], True),
        ([({"H3": POSITIVE}, DEFERRED), ({"H1": POSITIVE, "H2": NEGATIVE}, ONE)], False),
    ],
)
def test_when_only_deferred_tests_remain(experiments, over):
    assert board_of(*experiments).only_deferred_remain == over


def test_replies_that_break_the_rules():
    for texts in ("a", "abcde"):
        with pytest.raises(BadReply, match="two to four"):
            check_rivals(Rivals.model_validate(hypotheses(*texts)))
    twice = experiment(None, H1="> 0", h1="< 0")
    for reply, fault in [
        (experiment(None), "at least one"),
        (experiment(None, H1="> 0", H9="> 0"), "H9"),
        (twice, "once"),
    ]:
        with pytest.raises(BadReply, match=fault):
            check_design(Design.model_validate(reply), IDS)
