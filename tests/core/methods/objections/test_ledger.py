from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.methods.advocate.verdict import VERDICTS, held
from disputatio.core.methods.objections.ledger import Ledger, NotAllowed
from disputatio.core.methods.objections.objection import Objection, Response, ids
from disputatio.core.methods.objections.rules import Rules
from disputatio.core.options import SEVERITIES

IDS = st.sampled_from([f"O{number}" for number in range(1, 6)])
CRITICS = st.sampled_from(["b", "b2"])
STANCES = st.builds(Response, st.sampled_from(["satisfied", "withdraw", "maintain"]), moved=st.booleans())
OBJECTIONS = st.builds(Objection, st.just("A point."), st.sampled_from(SEVERITIES), st.tuples(CRITICS))
MOVES = st.one_of(
    st.tuples(st.just("add"), OBJECTIONS, st.just("b")),
    st.tuples(st.just("rule"), IDS, st.sampled_from(["concede", "rebut", "defer"]), st.just("")),
    st.tuples(st.just("hear"), IDS, st.dictionaries(CRITICS, STANCES, min_size=1)),
    st.tuples(st.sampled_from(["uphold", "dismiss"]), IDS),
    st.tuples(st.just("split"), IDS, st.lists(st.sampled_from(["Part.", " "]), max_size=3), st.just("a")),
    st.tuples(st.just("merge"), st.lists(IDS, max_size=3), st.just(""), st.just("a")),
)
HISTORIES = st.tuples(
    st.lists(OBJECTIONS, min_size=3, max_size=3), st.lists(MOVES, min_size=25, max_size=50), st.booleans()
)


def transitions(history):
    """Each move that was allowed, with the ledger before and after it. One that is refused must change nothing."""
    first, moves, as_submitted = history
    ledger = Ledger(Rules(as_submitted))
    for objection in first:
        ledger.add(objection, "b")
    for name, *arguments in moves:
        before = ledger.copy()
        with suppress(NotAllowed):
            getattr(ledger, name)(*arguments)
            yield name, arguments, before, ledger
            continue
        assert ledger.all == before.all


@given(HISTORIES)
def test_ids_are_never_used_again_and_what_is_closed_stays_closed(history):
    for _, _, before, after in transitions(history):
        assert ids(after.all) == [f"O{number + 1}" for number in range(len(after.all))]
        for old in before.all:
            assert after[old.id].text == old.text
            assert old.unsettled or after[old.id] == old


@given(HISTORIES)
def test_only_all_its_owners_or_the_moderator_settle_an_objection(history):
    for name, arguments, before, after in transitions(history):
        for old in before.unsettled:
            new = after[old.id]
            if new.unsettled or name == "dismiss":
                continue
            if name == "hear":
                assert old.status != "open"
                assert not old.confirmed
                assert all(arguments[1][owner].stance != "maintain" for owner in old.owners)
            else:
                assert name in ("split", "merge")
                for heir in map(after.__getitem__, new.replaced_by):
                    assert heir.status == "open"
                    assert set(heir.owners) >= set(old.owners)
                    assert SEVERITIES.index(heir.severity) <= SEVERITIES.index(old.severity)


@given(HISTORIES)
def test_an_upheld_objection_can_only_be_conceded(history):
    for name, arguments, before, after in transitions(history):
        if name == "rule" and before[arguments[0]].upheld:
            assert after[arguments[0]].status == "conceded"


@given(st.sampled_from(VERDICTS), st.lists(OBJECTIONS))
def test_the_advocates_verdict_is_lowered_only_as_far_as_the_ledger_demands(verdict, unsettled):
    severities = {objection.severity for objection in unsettled}
    if "critical" in severities:
        assert held(verdict, unsettled) == "REJECT"
    elif "high" in severities and verdict == "APPROVE":
        assert held(verdict, unsettled) == "CONDITIONAL"
    else:
        assert held(verdict, unsettled) == verdict
