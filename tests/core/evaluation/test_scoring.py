import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputatio.core.evaluation.arms import ARMS, findings, finds
from disputatio.core.evaluation.intervals import newcombe, wilson
from disputatio.core.evaluation.suite import Flaw, Place
from disputatio.core.review.objection import Objection


@pytest.mark.parametrize(  # Newcombe, Statistics in Medicine 17 (1998), 857-872
    ("count", "total", "published"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_wilsons_interval_is_as_published(count, total, published):
    assert wilson(count, total) == pytest.approx(published, abs=5e-5)


@pytest.mark.parametrize(  # Newcombe, Statistics in Medicine 17 (1998), 2635-2650, table III, method 10
    ("both", "first", "second", "neither", "published"),
    [
        (36, 12, 2, 0, (0.0569, 0.3404)),
        (20, 12, 2, 16, (0.0562, 0.3292)),
        (36, 14, 0, 0, (0.1528, 0.4167)),
        (35, 14, 0, 1, (0.1461, 0.4175)),
        (0, 29, 1, 0, (0.6666, 0.9882)),
        (0, 30, 0, 0, (0.8395, 1)),
        (54, 0, 0, 0, (-0.0664, 0.0664)),
        (27, 0, 0, 27, (-0.0351, 0.0351)),
    ],
)
def test_the_paired_interval_is_as_published(both, first, second, neither, published):
    pairs = [(True, True)] * both + [(True, False)] * first + [(False, True)] * second + [(False, False)] * neither
    assert newcombe(*zip(*pairs, strict=True)) == pytest.approx(published, abs=5e-5)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_the_paired_interval_holds_the_difference_and_turns_round_with_it(pairs):
    one, two = zip(*pairs, strict=True)
    low, high = newcombe(one, two)
    assert -1 - 1e-9 <= low <= (sum(one) - sum(two)) / len(pairs) <= high <= 1 + 1e-9 and low < high
    assert newcombe(two, one) == pytest.approx((-high, -low))


def objection(line=20, end_line=None, **more):
    known = {"text": "Wrong.", "severity": "medium", "status": "open", "ruling": None, "path": "a.py", "side": "head"}
    return Objection(**known | {"line": line, "end_line": end_line or line} | more)


@pytest.mark.parametrize(
    ("raised", "found"),
    [
        (objection(18), True),
        (objection(17), False),
        (objection(23), True),
        (objection(24), False),
        (objection(15, 24), True),
        (objection(15, 25), False),
        (objection(None), False),
        (objection(path="b.py"), False),
        (objection(side="base"), False),
        (objection(40, side="base"), True),
    ],
)
def test_a_flaw_is_found_within_two_lines_by_a_span_of_at_most_ten(raised, found):
    flaw = Flaw(path="a.py", lines=(20, 21), also=(Place(path="a.py", lines=(40, 40), side="base"),))
    [finding] = findings(ARMS["single"], [[raised]])
    assert finds(finding, flaw) == found


@pytest.mark.parametrize(
    ("arm", "raised", "counts"),
    [
        ("single", objection(), True),
        ("single", objection(severity="low"), False),
        ("debate", objection(status="resolved", ruling="conceded"), True),
        ("debate", objection(status="resolved", ruling="conceded", severity="low"), False),
        ("debate", objection(status="rebutted", ruling="rebutted"), True),
        ("debate", objection(status="deferred", ruling="deferred"), True),
        ("debate", objection(status="resolved", ruling="rebutted"), False),
        ("debate", objection(status="withdrawn", ruling="rebutted"), False),
        ("proved", objection(status="conceded", ruling="conceded", proof=None), False),
        ("proved", objection(proof={"command": "test", "status": "failing"}), False),
        ("proved", objection(proof={"command": "test", "status": "proved"}), True),
    ],
)
def test_what_each_arm_counts(arm, raised, counts):
    assert len(findings(ARMS[arm], [[raised]])) == counts


@pytest.mark.parametrize(
    ("votes", "carried"),
    [
        ([[objection(20)], [objection(22)], []], True),
        ([[objection(20)], [objection(23)], [objection(30)]], False),
        ([[objection(20), objection(21)], [], []], False),
        ([[objection(20)], [objection(20)], [], []], False),
        ([[objection(20)], [objection(20, path="b.py")], []], False),
        ([[objection(20)], [objection(20, severity="low")], []], False),
        ([[objection(20)], [objection(1, 99)], []], False),
        ([[objection(1, 99)], [objection(1, 99)], []], True),
        ([[objection(None)], [objection(None)], []], False),
    ],
)
def test_a_vote_takes_most_of_the_calls_at_one_place(votes, carried):
    assert bool(findings(ARMS["vote"], votes)) == carried
