import subprocess
import sys

import pytest

from disputatio.core.claims import Claim, lookup, wording
from disputatio.core.claims.filing import Clash, file_result, record_result
from disputatio.core.claims.model import Evidence, Ground
from disputatio.core.errors import InputError

CRITICAL = {"scope": 1, "reversibility": 0, "stakes": 1}
LIFT = Clash(
    (Claim("Keep one service"), Claim("Split into services")),
    topic="Should we split?",
    conditions=(("When the team is small and releases aren't blocked", 0), ("If several teams release daily", 1)),
)


@pytest.mark.parametrize(
    ("context", "value"),
    [
        ("when the team is small and releases aren't blocked", "Keep one service"),
        ("small team", "Keep one service"),
        ("releases not blocked", "Keep one service"),
        ("several teams", "Split into services"),
        ("we have several teams that release daily now", "Split into services"),
        ("releases blocked", None),
        ("not small", None),
        ("not several teams", None),
        ("team", None),
        ("the", None),
        ("", None),
    ],
)
def test_a_remembered_lift_answers_by_context(register, context, value):
    file_result("run-1", clashes=[LIFT])
    answer = register.ask("should we split?", context)
    assert (answer.truth, answer.value, len(answer.contexts)) == ((1, value, 0) if value else (0, None, 2))


def test_a_result_is_filed_once_and_whole(register):
    refined = Claim("Bills deepen with length within a species", grounds=(Ground("r = 0.39", 0.5),))
    with pytest.raises(InputError):
        file_result("run-1", [refined], [Clash((Claim("same"), Claim("Same")))])
    assert register.claims() == []
    first, second = (file_result("run-1", [refined], [LIFT]) for _ in range(2))
    assert (first.new, second.new, second.claims, second.contradictions) == (True, False, first.claims, ("X1",))
    assert [claim.grounds for claim in register.claims()] == [refined.grounds, (), ()]


def test_an_open_objection_does_not_settle_itself_and_can_recur(register):
    low = {"scope": 0.1, "reversibility": 1, "stakes": 0.1}
    objection = Clash((Claim("The plan is safe", confidence=0.9, **low), Claim("It loses writes", **low)))
    file_result("run-1", clashes=[objection])
    file_result("run-2", clashes=[objection])
    (record,) = register.contradictions()
    assert (record.level, record.status, record.recurrence_count) == ("low", "active", 2)


def test_a_runs_result_is_recorded_once_on_its_contradiction(register, clash):
    clash()
    for _ in range(2):
        conditions, evidence = [("behind a proxy", register.claim("C2"))], [Evidence("C1", 0.5, "measured")]
        record = record_result("run-1", "X1", "Lifted", conditions=conditions, evidence=evidence)
    assert (len(record.evidence_log), [note.text for note in record.history]) == (1, ["Lifted"])
    assert register.ask("port", "proxy").value == "8080"


def test_a_critical_one_stops_every_run_but_its_own_until_resolved(register, clash):
    clash(**CRITICAL)
    (record,) = lookup.critical()
    assert "X1 on 'port' is critical" in wording.escalation(record)
    assert "claims resolve X1 --keep" in wording.escalation(record)
    for value in "ab":
        register.add(value, topic="other", value=value, **CRITICAL)
    assert lookup.critical(besides="x1") == []
    register.resolve("X1", keep="C1")
    assert [record.id for record in lookup.critical(besides="X1")] == ["X2"]


def test_a_message_names_only_a_few_of_many_sides(register):
    for number in range(9):
        register.add(f"It is {number}", topic="t", value=str(number), **CRITICAL)
    message = wording.escalation(register.contradiction("X1"))
    assert ('C5 "It is 4"\n  and 4 more.' in message, "C6" in message) == (True, False)


def test_related_entries_are_found_and_the_high_ones_marked(register, clash):
    clash(scope=0.8, reversibility=0.2, stakes=0.8)
    register.add("Ports below 1024 need root")
    register.add("Lunch is at noon")
    related = lookup.related("Which port should the service use?")
    assert ([claim.id for claim in related.claims], [record.id for record in related.high]) == (["C3"], ["X1"])
    assert "Port is 8080" in related.text
    assert "Lunch" not in related.text
    assert lookup.critical() == []


def test_a_project_with_no_register_pays_nothing(home):
    code = (
        "import sys; from disputatio.core.claims import lookup\n"
        "assert not lookup.critical() and not lookup.related('x').text\n"
        "assert not {'sqlite3', 'pydantic', 'disputatio.core.claims.model'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert not home.exists()
