import random

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.base.options import SEVERITIES
from disputatio.core.methods.advocate.verdict import VERDICTS, held
from disputatio.core.review.ledger import Ledger, NotAllowed, Said
from disputatio.core.review.objection import Objection, ids
from disputatio.core.review.proofs.results import Result
from disputatio.core.review.rules import Rules

PROOFS = [Result(command="test", status=status) for status in ("proved", "failing", "passing", "flaky", "error")]
OBJECTIONS = st.builds(Objection, text=st.just("A point."), severity=st.sampled_from(SEVERITIES))


def any_objection(chance):
    return Objection(
        text="A point.",
        severity=chance.choice(SEVERITIES),
        owners=(chance.choice(["b", "b2"]),),
        quote_verified=chance.choice([None, True, False]),
        origin=chance.choice(["critic", "critic", "moderator"]),
        proof=chance.choice([None] * 5 + PROOFS),
    )


def any_move(chance, ledger):
    """Mostly on what is unsettled, so that most are allowed."""

    def any_id():
        return chance.choice(ids(ledger.unsettled) * 9 + ids(ledger.all) + ["O99"])

    def any_response():
        stance = chance.choice(["satisfied", "satisfied", "withdraw", "maintain", "refer"])
        return Said(stance, severity=chance.choice([None] * 8 + list(SEVERITIES)))

    ruling = ("rule", any_id(), chance.choice(["concede", "rebut", "defer"]), "")
    hearing = (
        "hear",
        any_id(),
        {critic: any_response() for critic in chance.sample(["b", "b2"], chance.randint(1, 2))},
    )
    others = [
        ("add", any_objection(chance), "b"),
        (chance.choice(["uphold", "uphold", "dismiss"]), any_id()),
        ("split", any_id(), chance.choices(["Part.", "Part.", " "], k=chance.randint(1, 3)), "a"),
        ("merge", [any_id() for _ in range(chance.randint(1, 3))], "", "a"),
    ]
    return chance.choice([ruling, hearing] * 3 + others)


def transitions(seed):
    """Each move that was allowed, with the ledger before and after it. One that is refused must change nothing."""
    chance = random.Random(seed)
    ledger = Ledger(Rules(as_submitted=bool(seed % 2), gate=bool(seed % 3)))
    for _ in range(3):
        ledger.add(any_objection(chance), "b")
    for _ in range(40):
        before, (name, *arguments) = ledger.copy(), any_move(chance, ledger)
        try:
            getattr(ledger, name)(*arguments)
        except NotAllowed:
            assert ledger.all == before.all
        else:
            yield name, arguments, before, ledger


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
    refuted = new.quote_verified is False or (new.proof and new.proof.status in ("passing", "flaky"))
    assert not new.confirmed or new.proved or not refuted


RULES = (
    ids_are_never_used_again_and_what_is_closed_stays_closed,
    only_all_its_owners_or_the_moderator_settle_it,
    an_upheld_objection_can_only_be_conceded,
    a_critics_word_does_not_close_what_nothing_has_changed,
    only_its_critic_regrades_it_and_what_failed_its_check_is_not_confirmed,
)


def test_every_rule_holds_after_every_move():
    reached = set()
    for seed in range(150):
        for name, arguments, before, after in transitions(seed):
            for old in before.all:
                for rule in RULES:
                    rule(name, arguments, old, after)
                if (new := after[old.id]) != old:
                    reached |= {new.status, (old.upheld, new.status), (old.origin, new.status)}
                    reached |= {new.last("kept it unsettled") and f"kept {new.status}"}
    assert reached >= {"withdrawn", "split", "merged", "kept deferred", "kept rebutted", "kept conceded"}
    assert reached >= {(True, "conceded"), ("moderator", "resolved"), ("moderator", "merged")}


@given(st.sampled_from(VERDICTS), st.lists(OBJECTIONS))
def test_the_advocates_verdict_is_lowered_only_as_far_as_the_ledger_demands(verdict, unsettled):
    severities = {objection.severity for objection in unsettled}
    if "critical" in severities:
        assert held(verdict, unsettled) == "REJECT"
    elif "high" in severities and verdict == "APPROVE":
        assert held(verdict, unsettled) == "CONDITIONAL"
    else:
        assert held(verdict, unsettled) == verdict
