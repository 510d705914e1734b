"""From how a debate stands to its outcome."""

from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.methods.debate.policy import Policy, Standing
from disputatio.core.methods.objections.objection import Move, Objection
from disputatio.core.methods.proofs.results import Result
from disputatio.core.options import SEVERITIES

LEVELS = st.sampled_from([None, *SEVERITIES])
PROOFS = [None, *(Result(command="test", status=status) for status in ("proved", "passing", "error"))]
CHECK = Objection("A check fails.", "critical", ("b",), origin="code", proof=Result(command="test", check=True))
OBJECTIONS = st.just(CHECK) | st.builds(
    Objection,
    st.just("A point."),
    st.sampled_from(SEVERITIES),
    st.just(("b",)),
    origin=st.sampled_from(["critic", "moderator"]),
    confirmed=st.booleans(),
    proof=st.sampled_from(PROOFS),
)
POLICIES = st.builds(Policy, st.booleans(), LEVELS, LEVELS, st.booleans())
DISPUTES = st.builds(
    Standing,
    st.just(False),
    st.lists(OBJECTIONS, max_size=2),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["", "", "Gap."]),
)


@given(POLICIES, DISPUTES)
def test_no_policy_passes_a_gap_a_failing_check_or_what_a_gate_has_not_seen(policy, standing):
    broken = policy.require_proof and any(
        o.proof and o.proof.status == "error" and o != CHECK for o in standing.unsettled
    )
    barred = policy.binding and (standing.unwritten or standing.requests_open)
    if standing.gap or CHECK in standing.unsettled or broken or barred:
        assert not policy.ending(standing).passes


@given(POLICIES, st.lists(OBJECTIONS, max_size=2))
def test_what_is_accepted_is_all_listed_and_within_the_policy(policy, unsettled):
    ending = policy.ending(Standing(False, unsettled))
    if ending.name == "accepted":
        assert len(ending.tolerated) + len(ending.unproved) == len(unsettled)
        assert all(SEVERITIES.index(o.severity) >= SEVERITIES.index(policy.tolerate) for o in ending.tolerated)
        assert all(policy.require_proof and not o.proved and o.origin == "critic" for o in ending.unproved)


def test_what_the_moderator_upheld_needs_no_proof():
    def outcome(*moves):
        return (
            Policy(require_proof=True).ending(Standing(False, [Objection("A point.", "low", ("b",), moves=moves)])).name
        )

    assert (outcome(), outcome(Move("moderator", "upheld", 1))) == ("accepted", "dispute_remains")
