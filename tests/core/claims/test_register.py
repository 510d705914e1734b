import math
from pathlib import Path

import pytest

from disputatio.core.claims import Draft, Impact, Judgement, Register, Revision
from disputatio.core.errors import InputError

LOW = {"scope": 0.2, "reversibility": 0.9, "stakes": 0.1}


def grave(delta):
    return {"scope": delta, "reversibility": 1 - delta, "stakes": delta}


def asked(register, context="", topic="port"):
    answer = register.ask(topic, context)
    return answer.truth, answer.value


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(text)
    return Register()


def test_one_extreme_factor_is_not_averaged_away():
    assert Impact(**LOW).composite == 0.15
    assert Impact(0, 1, 1).composite == 0.5


@pytest.mark.parametrize(
    ("delta", "level"), [(0.29, "low"), (0.3, "medium"), (0.69, "medium"), (0.7, "high"), (0.9, "critical")]
)
def test_levels_start_at_their_thresholds(clash, delta, level):
    assert clash(**grave(delta)).level == level


def test_each_factor_takes_its_worst_value(register):
    register.add("a", topic="t", value="a", scope=0.9, reversibility=0.9, stakes=0.1)
    (record,) = register.add("b", topic="t", value="b", scope=0.1, reversibility=0.2).contradictions
    assert record.impact == Impact(0.9, 0.2, 0.5)


def test_case_and_padding_make_no_contradiction(register):
    assert asked(register, topic="db") == (0, None)
    register.add("a", topic="DB", value="Postgres")
    assert register.add("b", topic=" db", value=" POSTGRES ").contradictions == ()
    assert asked(register, topic="db") == (1, "Postgres")


def test_quarantine_answers_only_within_a_sides_context(register, clash):
    assert clash().strategy == "quarantine"
    assert [asked(register, c) for c in ("PROD", "dev", "qa", "")] == [(1, "80"), (1, "8080"), (-1, None), (-1, None)]
    register.add("c", topic="port", value="443", context="prod")
    assert asked(register, "prod") == (-1, None)


def test_a_low_one_settles_for_the_heavier_side_and_follows_the_evidence(register, clash):
    record = clash(confidence=0.8, **LOW)
    assert (record.status, record.strategy, asked(register)) == ("resolved", "quarantine", (1, "80"))
    assert register.add_evidence("X1", "C2", 0.3).status == "active"  # a tie
    record = register.add_evidence("X1", "C2", 0.1)
    assert asked(register) == (1, "8080")
    assert [note.event for note in record.history] == ["settled", "unsettled", "settled"]


def test_a_reopened_one_waits_for_new_evidence(register, clash):
    clash(confidence=0.8, **LOW)
    assert register.reopen("x1").status == "active"
    assert register.add_evidence("X1", "C1", 0.1).status == "resolved"


def test_branches_merge_when_one_leads_every_other(register, clash):
    clash()
    register.add("c", topic="port", value="443")
    assert register.add_evidence("X1", "C3", 0.2).strategy == "branch"
    register.add_evidence("X1", "C1", 1.1)
    assert asked(register, "prod") == (0, None)
    assert register.add_evidence("X1", "C1", 0.1).resolution.kind == "merge"
    assert asked(register) == (1, "80")


def test_a_mirror_pair_answers_in_known_contexts(register, clash):
    clash()
    register.add_evidence("X1", "C1", 0.5)
    register.bridge("X1", "in eu", "C1")
    assert register.bridge("X1", "us", "C2").strategy == "mirror-pair"
    assert [asked(register, c) for c in ("In EU", "us", "eu")] == [(1, "80"), (1, "8080"), (0, None)]
    assert register.ask("port").contexts == ("in eu", "us")
    register.bridge("X1", "us", "C1")
    assert asked(register, "us") == (1, "80")


def test_an_escalated_one_yields_only_to_a_person(register, clash):
    clash(**grave(0.7))
    register.bridge("X1", "prod", "C1")
    assert register.add_evidence("X1", "C1", 5).strategy == "escalate"
    assert asked(register, "prod") == (-1, None)
    register.resolve("X1", keep="C2")
    assert asked(register, "prod") == (1, "8080")
    record = register.reopen("X1")
    assert asked(register) == (-1, None)
    assert [note.event for note in record.history] == ["resolved", "reopened"]


def test_a_new_rival_reopens_a_decision_but_a_repeat_does_not(register, clash):
    clash()
    register.resolve("X1", synthesis="Both, behind a proxy")
    register.add("again", topic="port", value="80")
    assert asked(register) == (1, "Both, behind a proxy")
    (record,) = register.add("c", topic="port", value="443").contradictions
    assert (record.id, record.status, len(record.sides)) == ("X1", "active", 3)


def test_a_fourth_recurrence_calls_for_a_rewrite_that_a_person_accepts(register, clash):
    clash()
    records = [register.add("again", topic="port", value="80").contradictions[0] for _ in range(4)]
    assert [(r.recurrence_count, r.strategy) for r in records[2:]] == [(3, "quarantine"), (4, "rewrite")]
    revisions = (Revision("C1", topic="public port"), Revision("C2", condition="when run on a laptop"))
    register.propose_rewrite("X1", Draft("There are two ports", revisions))
    assert (asked(register, "prod"), asked(register, topic="public port")) == ((-1, None), (0, None))
    assert register.accept_rewrite("X1").status == "resolved"
    assert asked(register, topic="public port") == (1, "80")
    assert (asked(register, "laptop"), asked(register)) == ((1, "8080"), (1, "There are two ports"))


def test_thresholds_by_domain_and_the_merging_lead_come_from_the_config(home, clash):
    assert clash(domain="Safety").level == "medium"
    assert configure(home, "[claims.domains.safety]\nhigh = 0.4").contradiction("X1").level == "high"
    register = configure(home, "[claims]\nmerge_lead = 0.2\n[claims.domains.other]\nhigh = 0.4")
    assert register.add_evidence("X1", "C1", 0.2).status == "resolved"


def test_the_list_is_by_impact_and_domains_have_energy(register, clash):
    clash(domain="net")
    register.add("x", topic="mtu", value="1500", domain="NET")
    register.add("y", topic="ttl", value="64", domain="net")
    for value in "ab":
        register.add(value, topic="key", value=value, **grave(0.8))
    assert [record.id for record in register.contradictions()] == ["X2", "X1"]
    assert [(d.domain, d.energy) for d in register.domains()] == [("net", 0.5 * math.exp(0.5)), ("", 0)]


def contradicting(*ids, restates=()):
    return lambda claim, candidates: Judgement(ids, restates, Impact(**LOW), "They differ.")


def test_a_judge_sees_a_few_candidates_and_fills_in_the_unstated_impact(register):
    for number in range(30):
        register.add(f"Cache {number} is shared")
    register.add("Deploys are frozen on Fridays", stakes=0.4)
    added = register.add('We deploy on Friday AND "cache*" NEAR(')
    seen = []

    def judge(claim, candidates):
        Register().add("no lock is held")
        seen.extend(candidates)
        return contradicting("C31")(claim, candidates)

    checked = register.check(added.claim, judge)
    assert (added.checked, checked.checked, len(seen), seen[0].id) == (False, True, 8, "C31")
    assert checked.contradictions[0].impact == Impact(0.2, 0.9, 0.4)


def test_free_text_joins_as_a_rival_or_as_a_repeat(register):
    register.add("Logs are kept a week")
    register.check(register.add("Logs are kept a month").claim, contradicting("C1"))
    register.check(register.add("Logs are kept a year").claim, contradicting("C1", "C2"))
    register.check(register.add("Logs last seven days").claim, contradicting("C2", "C3", restates=("C1",)))
    register.add("logs are kept a WEEK")
    register.check("C1", contradicting("C2", "C3"))
    (record,) = register.contradictions()
    assert [claim.side for claim in record.claims] == ["C1", "C2", "C3", "C1", "C1"]
    assert record.recurrence_count == 2


def test_a_judged_rival_of_two_topics_gets_a_record_on_each(register):
    register.add("The cache is Redis", topic="cache", value="redis")
    register.add("The queue is Redis", topic="queue", value="redis")
    assert len(register.check(register.add("We run no Redis").claim, contradicting("C1", "C2")).contradictions) == 2
    register.resolve(register.ask("cache").contradiction, keep="C3")
    assert (asked(register, topic="cache"), asked(register, topic="queue")) == ((1, "We run no Redis"), (-1, None))


def test_no_candidates_means_no_call_and_a_failure_checks_nothing(register):
    def broken(claim, candidates):
        raise ConnectionError

    assert register.check(register.add("缓存是共享的").claim, broken).checked
    with pytest.raises(ConnectionError):
        register.check(register.add("缓存不是共享的").claim, broken)
    assert [claim.id for claim in register.claims(unchecked=True)] == ["C2"]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda r: r.add(" "), "empty"),
        (lambda r: r.add("a", value="v"), "needs a `topic`"),
        (lambda r: r.add("a", stakes=math.nan), "from 0 to 1"),
        (lambda r: r.add("a\udcff"), "not text"),
        (lambda r: r.add_evidence("X1", "C9", 1), "sides are C1, C2"),
        (lambda r: r.add_evidence("X1", "C1", -1), "weight"),
        (lambda r: r.contradiction("X" + "9" * 30), "no contradiction"),
        (lambda r: r.resolve("X1"), "either"),
        (lambda r: r.reopen("X1"), "not resolved"),
        (lambda r: r.accept_rewrite("X1"), "no draft"),
        (lambda r: r.propose_rewrite("X1", Draft("t", (Revision("C1", "a"), Revision("C2", "A")))), "clash again"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(register, clash, act, cause):
    clash()
    before = register.export()
    with pytest.raises(InputError, match=cause):
        act(register)
    assert register.export() == before


def test_the_manuals_example_runs(register):
    manual = (Path(__file__).parents[3] / "docs" / "claims.md").read_text(encoding="utf-8")
    exec(manual.split("```python")[1].split("```")[0], {})
    assert register.ask("api-port").value == "8080"
