from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.methods.advocate.verdict import VERDICTS, held
from disputatio.core.methods.objections.ledger import Ledger, NotAllowed
from disputatio.core.methods.objections.objection import Objection, Response, ids
from disputatio.core.methods.objections.rules import Rules
from disputatio.core.methods.proofs.results import Result
from disputatio.core.options import SEVERITIES
from disputatio.core.workspace.quotes import Evidence

IDS = st.sampled_from([f"O{number}" for number in range(1, 6)])
CRITICS = st.sampled_from(["b", "b2"])
GRADES = st.sampled_from([None, *SEVERITIES])
STANCES = st.builds(
    Response, st.sampled_from(["satisfied", "withdraw", "maintain"]), moved=st.booleans(), severity=GRADES
)
PROOFS = [Result(command="test", status=status) for status in ("proved", "failing", "passing", "flaky", "error")]
OBJECTIONS = st.builds(
    Objection,
    st.just("A point."),
    st.sampled_from(SEVERITIES),
    st.tuples(CRITICS),
    evidence=st.sampled_from([Evidence(verified=verified) for verified in (None, True, False)]),
    origin=st.sampled_from(["critic", "critic", "moderator"]),
    proof=st.sampled_from([None, None, None, *PROOFS]),
)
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
    ledger = Ledger(Rules(as_submitted, gate=as_submitted))
    for objection in first:
        ledger.add(objection, "b")
    for name, *arguments in moves:
        before = ledger.copy()
        with suppress(NotAllowed):
            getattr(ledger, name)(*arguments)
            yield name, arguments, before, ledger
            continue
        assert ledger.all == before.all


def ids_are_never_used_again_and_what_is_closed_stays_closed(name, arguments, old, after):
    assert ids(after.all) == [f"O{number + 1}" for number in range(len(after.all))]
    assert len({objection.fingerprint for objection in after.all}) == len(after.all)
    assert after[old.id].text == old.text
    assert old.unsettled or after[old.id] == old


def only_all_its_owners_or_the_moderator_settle_it(name, arguments, old, after):
    new = after[old.id]
    if not old.unsettled or new.unsettled or name == "dismiss":
        return
    if name == "hear":
        assert old.status != "open" and not old.confirmed
        assert all(arguments[1][owner].stance != "maintain" for owner in old.owners)
        return
    assert name in ("split", "merge") and not old.proved
    for heir in map(after.__getitem__, new.replaced_by):
        assert heir.status == "open" and set(heir.owners) >= set(old.owners)
        assert SEVERITIES.index(heir.severity) <= SEVERITIES.index(old.severity)
        assert old.origin != "moderator" or heir.origin == "moderator"


def an_upheld_objection_can_only_be_conceded(name, arguments, old, after):
    if name == "rule" and arguments[0] == old.id and old.upheld:
        assert after[old.id].status == "conceded"


def a_critics_word_does_not_close_what_nothing_has_changed(name, arguments, old, after):
    new = after[old.id]
    if name == "hear" and old.unsettled and not new.unsettled:
        assert old.origin != "moderator" or (old.status, new.status) == ("conceded", "resolved")
        grave_deferral = after.rules.gate and old.status == "deferred" and new.severity in ("critical", "high")
        assert new.status == "withdrawn" or not (old.proved or grave_deferral)


def only_its_critic_regrades_it_and_what_failed_its_check_is_not_confirmed(name, arguments, old, after):
    new = after[old.id]
    assert new.severity == old.severity or (name == "hear" and old.origin == "critic")
    refuted = new.evidence.verified is False or (new.proof and new.proof.status in ("passing", "flaky"))
    assert not new.confirmed or new.proved or not refuted


RULES = (
    ids_are_never_used_again_and_what_is_closed_stays_closed,
    only_all_its_owners_or_the_moderator_settle_it,
    an_upheld_objection_can_only_be_conceded,
    a_critics_word_does_not_close_what_nothing_has_changed,
    only_its_critic_regrades_it_and_what_failed_its_check_is_not_confirmed,
)


@given(HISTORIES)
def test_every_rule_holds_after_every_move(history):
    for name, arguments, before, after in transitions(history):
        for old in before.all:
            for rule in RULES:
                rule(name, arguments, old, after)


@given(st.sampled_from(VERDICTS), st.lists(OBJECTIONS))
def test_the_advocates_verdict_is_lowered_only_as_far_as_the_ledger_demands(verdict, unsettled):
    severities = {objection.severity for objection in unsettled}
    if "critical" in severities:
        assert held(verdict, unsettled) == "REJECT"
    elif "high" in severities and verdict == "APPROVE":
        assert held(verdict, unsettled) == "CONDITIONAL"
    else:
        assert held(verdict, unsettled) == verdict
