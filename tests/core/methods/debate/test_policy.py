"""From how a debate stands to its outcome."""

from itertools import product

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.objection import Move, Objection
from disputatio.core.review.policy import Policy, Standing
from disputatio.core.review.proofs.results import Result

PROOFS = [None, *(Result(command="test", status=status) for status in ("proved", "passing", "error"))]
CHECK = Objection(
    text="A check fails.", severity="critical", owners=("b",), origin="code", proof=Result(command="test", check=True)
)
OBJECTIONS = [
    Objection(text="A point.", severity=severity, owners=("b",), origin=origin, proof=proof)
    for severity, origin, proof in product(SEVERITIES, ("critic", "moderator"), PROOFS)
]
YES_NO, LEVELS = (False, True), (None, *SEVERITIES)
POLICIES = [Policy(*values) for values in product(YES_NO, LEVELS, LEVELS, YES_NO)]


def test_no_policy_passes_a_gap_a_failing_check_or_what_a_gate_has_not_seen():
    broken = Objection(text="A point.", severity="low", owners=("b",), proof=PROOFS[-1])
    for policy in POLICIES:
        barred = [Standing(True, [], gap="A gap."), Standing(False, [], gap="A gap."), Standing(False, [CHECK])]
        if policy.require_proof:
            barred.append(Standing(False, [broken]))
        if policy.binding:
            barred += [Standing(agreed, [], unwritten=True) for agreed in YES_NO]
            barred.append(Standing(False, [], requests_open=True))
        assert not any(policy.ending(standing).passes for standing in barred)


def test_an_objection_is_accepted_only_if_tolerated_or_unproved_and_is_listed_so():
    for policy, objection in product(POLICIES, OBJECTIONS):
        ending = policy.ending(Standing(False, [objection]))
        tolerated = bool(policy.tolerate) and objection.severity in SEVERITIES[SEVERITIES.index(policy.tolerate) :]
        unproved = policy.require_proof and objection.origin == "critic" and objection.proof != PROOFS[1]
        broken = policy.require_proof and objection.proof == PROOFS[-1]
        assert (ending.name == "accepted") == ((tolerated or unproved) and not broken)
        if ending.name == "accepted":
            assert (ending.tolerated, ending.unproved) == (([objection], []) if tolerated else ([], [objection]))


def test_what_the_moderator_upheld_needs_no_proof():
    def outcome(*moves):
        return (
            Policy(require_proof=True)
            .ending(Standing(False, [Objection(text="A point.", severity="low", owners=("b",), moves=moves)]))
            .name
        )

    assert (outcome(), outcome(Move(by="moderator", kind="upheld", round=1))) == ("accepted", "dispute_remains")
