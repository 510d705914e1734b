"""What intervals do to a loop, through the whole command."""

import random
from collections import Counter
from pathlib import Path

import pytest

from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.moderator import Answer
from disputatio.core.runs import begin
from tests.support import loops
from tests.support.loops import TRT1_LOWERS, difference, one_round
from tests.support.product import assert_resumes_at_every_cut, events_of, play

MEAN, LARGEST = "SELECT avg(weight) FROM records", "SELECT max(weight) FROM records"
CLEAR = (MEAN, "> 4", "< 3")


@pytest.fixture
def loop(server, project, cli):
    loops.plants(project / "plants.csv")

    def run(tests, *arguments, corpus="plants.csv", **script):
        server.script(one_round(*tests) | {f"loop/{role}-r1": reply for role, reply in script.items()})
        return cli("loop", "trt1 lowers the weight", "--corpus", corpus, *arguments, "--json")

    return run


def column(result, key):
    return [row[key] for row in result["details"]["scorecard"]]


def report_of(result):
    return Path(result["report"]).read_text()


def test_noise_is_inconclusive_at_once_and_is_not_filed(loop, server, cli):
    done = loop(TRT1_LOWERS, "--remember")
    result, details = done.json, done.json["details"]
    assert column(result, "verdict") == ["uncertain", "uncertain", "supported"]
    assert (done.code, result["outcome"], result["rounds"]) == (1, "inconclusive", 1)
    assert (details["claim_fate"], details["confidence"]) == ("inconclusive", "low")
    assert column(result, "value")[0] == pytest.approx(-0.371)
    low, high = column(result, "interval")[0]
    assert -1.2 < low < -1.02 < 0.28 < high < 0.45  # Welch's is -1.03 to 0.29
    assert 150 <= column(result, "rows_needed")[0] <= 300  # 2 groups of 56 for a power of 0.8, and so 168 rows
    assert result["headline"].startswith("These data cannot tell")
    assert f"Roughly {details['rows_needed']:,} rows would tell; there are 30." in result["headline"]
    assert "It is so" not in cli("claims", "list").out
    assert report_of(result).split("\n## ")[1].startswith("The numbers")
    assert "Sampling: rows; resampled: records." in report_of(result)
    [arbitration] = [request.text for request in server.requests if "arbitration" in request.role]
    assert "-0.371 (95% interval -1." in arbitration


def test_as_many_rows_as_it_asked_for_do_tell(loop, project):
    tests = [TRT1_LOWERS[0], CLEAR, CLEAR]
    needed = loop(tests).json["details"]["rows_needed"]
    done = loop(tests, corpus=loops.plants(project / "more.csv", needed // 30))
    assert (done.code, done.json["details"]["claim_fate"], done.json["details"]["confidence"]) == (0, "held", "high")
    assert events_of(done.json)[-1]["outcome"]["verdict"] == "held"


@pytest.mark.parametrize("sampling", ["rows", "census"])
def test_an_effect_smaller_than_claimed_is_overstated(loop, cli, sampling):
    done = loop([CLEAR, CLEAR, (MEAN, "> 9", "< 1")], "--sampling", sampling, "--remember")
    result, details = done.json, done.json["details"]
    assert (done.code, result["outcome"], details["claim_fate"]) == (1, "overstated", "overstated")
    assert (result["rounds"], details["rows_needed"], details["confidence"]) == (1, None, "low")
    assert "no effect of the size claimed: P3 came to 5.073" in result["headline"]
    assert "It is so" not in cli("claims", "list").out


def test_a_slope_that_vanishes_once_adjusted_does_not_hold(loop, project):
    chance = random.Random(3)
    rows = [(z := chance.gauss(), z + chance.gauss(), z + chance.gauss()) for _ in range(300)]
    (project / "t.csv").write_text("z,x,y\n" + "".join(f"{z},{x},{y}\n" for z, x, y in rows))
    raw = ("SELECT regr_slope(y, x) FROM records", "> 0", "< -0.2", {"counter_test": False})
    measures = loops.findings(raw[0], raw[0], raw[0])
    measures["findings"][2]["measure"] = {
        "language": "model",
        "code": "FROM records",
        "formula": "y ~ x + z",
        "term": "x",
    }
    done = loop([raw, raw, raw[:3]], corpus="t.csv", induction=measures, recompute=measures)
    assert column(done.json, "verdict") == ["supported", "supported", "uncertain"]
    assert (done.code, done.json["outcome"]) == (1, "inconclusive")
    assert "the term x of the linear model y ~ x + z" in report_of(done.json)


def test_subgroups_that_are_uncertain_by_themselves_hold_together_with_less_confidence(loop, project):
    rows = [f"{n % 4},{n // 4 % 2},{n // 4 % 2 * 1.2 + n // 8 % 10}\n" for n in range(320)]
    (project / "t.csv").write_text("region,arm,y\n" + "".join(rows))
    lift = "SELECT avg(y) FILTER (arm = 1) - avg(y) FILTER (arm = 0) FROM records"
    parts = [(f"{lift} WHERE region = {n}", "> 0", "<= 0", {"subgroup": True}) for n in range(4)]
    done = loop([(lift, "> 0", "<= 0"), *parts], corpus="t.csv")
    assert Counter(column(done.json, "verdict"))["uncertain"] >= 2
    assert (done.code, done.json["details"]["confidence"], done.json["details"]["subgroups_supported"]) == (
        0,
        "medium",
        True,
    )
    # The same rows four times over are no more evidence than once.
    doubtful = parts[column(done.json, "verdict").index("uncertain") - 1]
    assert loop([(lift, "> 0", "<= 0"), *[doubtful] * 4], corpus="t.csv").json["outcome"] == "inconclusive"


def test_a_group_of_few_rows_refutes_nothing(loop):
    result = loop([CLEAR, CLEAR, (f"{MEAN} WHERE weight > 6", "< 5", "> 5")]).json
    assert (column(result, "verdict")[2], column(result, "interval")[2]) == ("uncertain", None)
    assert "P3: it rests on a group of only 4 rows" in result["headline"]
    assert result["details"]["rows_needed"] == 120


@pytest.mark.parametrize(
    ("conditions", "sampling", "fate"),
    [
        (("< 7", ">= 7"), "rows", "inconclusive"),
        (("< 7", ">= 7"), "census", "held"),
        (("< 6", ">= 6"), "rows", "refuted"),
    ],
)
def test_an_exact_prediction_can_refute_and_supports_only_a_census(loop, conditions, sampling, fate):
    result = loop([(LARGEST, *conditions, {"exact": True})] * 3, "--sampling", sampling, "--max-rounds=1").json
    assert (result["details"]["claim_fate"], column(result, "exact")) == (fate, [True] * 3)
    assert column(result, "interval") == [None] * 3
    assert (events_of(result)[-1]["outcome"].get("verdict") == "refuted") == (fate == "refuted")


def test_missing_values_are_counted_and_many_bring_a_warning(loop, project):
    rows = [f"{'NA' if n % 4 == 0 else n},{'NA' if n == 1 else n % 7},NA\n" for n in range(100)]
    (project / "air.csv").write_text("ozone,wind,unused\n" + "".join(rows))
    tests = [(f"SELECT {cell} FROM records", "> -1", "< -1") for cell in ("corr(ozone, wind)", "avg(wind)", "count(*)")]
    result = loop(tests, corpus="air.csv").json
    assert column(result, "missing") == [{"ozone": 25, "wind": 1}, {"wind": 1}, {}]
    assert [text.split(" (")[0] for text in result["warnings"] if "is missing in" in text] == [
        "ozone is missing in 25 of 100 rows"
    ]


def test_ozone_rises_with_temperature_in_a_series_of_days(loop, project):
    whole = "SELECT corr(Ozone, Temp) FROM records"
    parts = [(f"{whole} WHERE Month {months}", "> 0", "<= 0", {"subgroup": True}) for months in ("< 7", ">= 7")]
    done = loop([(whole, "> 0.3", "<= 0"), *parts], corpus=loops.ozone(project / "ozone.csv"))
    row = done.json["details"]["scorecard"][0]
    assert (done.code, round(row["value"], 2), row["sampling"]) == (0, 0.70, "series:Month,Day")
    assert 0.45 < row["interval"][0] <= 0.60 and 0.80 <= row["interval"][1] < 0.9


def test_men_are_admitted_more_often_but_not_in_department_a(loop, project):
    """R's UCBAdmissions (Bickel, Hammel and O'Connell, 1975), with the departments C to F taken together."""
    counts = iter((512, 313, 89, 19, 353, 207, 17, 8, 333, 973, 451, 1251))
    cells = [(d, g, a) for d in "ABC" for g in ("Male", "Female") for a in ("Admitted", "Rejected")]
    (project / "ucb.csv").write_text(
        "Dept,Gender,Admit,Freq\n" + "".join(f"{','.join(c)},{next(counts)}\n" for c in cells)
    )
    rate = "sum(Freq) FILTER (Admit = 'Admitted' AND Gender = '{0}') / sum(Freq) FILTER (Gender = '{0}')"
    lead = f"SELECT {rate.format('Male')} - {rate.format('Female')} FROM records"
    tests = [(lead, "> 0", "<= 0")] * 2 + [(f"{lead} WHERE Dept = 'A'", "> 0", "<= 0", {"subgroup": True})]
    result = loop(tests, "--max-rounds=1", corpus="ucb.csv").json
    assert (result["details"]["claim_fate"], column(result, "sampling")) == ("refuted", ["counts:Freq"] * 3)
    assert column(result, "interval")[0] == pytest.approx([0.113, 0.170], abs=0.007)
    assert column(result, "interval")[2] == pytest.approx([-0.28, -0.12], abs=0.015)
    assert "Sampling: counts:Freq (each row stands for as many cases as Freq says)" in result["headline"]


@pytest.mark.parametrize(
    ("sampling", "cause"),
    [
        ("bootstrap", "takes rows, cluster:COLUMN"),
        ("cluster", "takes rows"),
        ("rows:arm", "takes rows"),
        ("series:", "takes rows"),
        ("series:weight,", "takes rows"),
        ("series:arm", "needs 8 times"),
        ("cluster:arm+series:day", "no table has a column day"),
        ("cluster:plot", "There are: weight, arm"),
        ("counts:weight", "whole numbers"),
        ("counts:arm", "whole numbers"),
    ],
)
def test_a_sampling_that_cannot_be_is_refused_before_any_call(loop, server, sampling, cause):
    done = loop(TRT1_LOWERS, "--sampling", sampling)
    assert (done.code, server.requests) == (2, [])
    assert cause in done.out + done.err


@pytest.mark.slow
def test_a_findings_table_is_drawn_and_a_bad_one_costs_only_itself(loop, cli, server):
    induction = loops.findings(MEAN, MEAN, MEAN)
    queries = (
        "SELECT arm, avg(weight) AS mean FROM records GROUP BY 1 ORDER BY 1",
        "FROM records, range(9)",
        "SELECT 1",
    )
    for finding, query in zip(induction["findings"], queries, strict=True):
        finding["table"] = {"title": "By arm", "shape": "bars", "sql": query}
    result = loop([CLEAR] * 3, induction=induction).json
    means, long, constant = column(result, "table")
    assert means["rows"] == [["ctrl", "5.032"], ["trt1", "4.661"], ["trt2", "5.526"]]
    assert (len(long["rows"]), long["title"], constant) == (200, "By arm (first 200 rows)", None)
    assert (result["outcome"], "reads nothing" in report_of(result)) == ("converged", True)
    assert "<svg" in cli("export", "last", "--format", "html").out.partition("The data")[2]
    assert_resumes_at_every_cut(server, result)


def test_the_arbitration_sees_the_first_hypothesis_and_the_report_says_how_far_it_moved(loop, server):
    changed = loops.arbitration("It is partly so.", changed=True, moved="Its reach.")
    result = loop([CLEAR] * 3, arbitration=changed).json
    first, second = (request.text for request in server.requests if "arbitration" in request.role)
    assert ("<first_hypothesis" in first, "<first_hypothesis" in second) == (False, True)
    assert (result["details"]["first_hypothesis"], result["details"]["changes"]) == ("It is so.", 1)
    assert "changed 1 time. The first came to 3 supported. By the arbitration's account: Its reach." in report_of(
        result
    )


async def test_the_moderator_edits_thresholds_before_and_queries_after(server, project):
    server.script(one_round(CLEAR, CLEAR, (MEAN, "> 9", "< 1")))
    order = {"claim": "Heavy", "corpus": [loops.plants(project / "plants.csv")], "mode": "interactive"}
    session, mine = begin.start(RunRequest("loop", order)), difference("trt2", "ctrl") + " WHERE true"
    mine = f"SELECT 5 + ({mine})"

    def mend(question):
        assert "P3 can both hold" in question.text
        assert {field.name: field.value for field in question.form}["P3.supports_if"] == ">4.5"
        assert not any("induction" in role for role in server.roles())
        return Answer(key="continue", values={"P3.refutes_if": "≤ 4"})

    answers = [
        "continue",
        Answer(key="continue", values={"P3.supports_if": "large"}),
        Answer(key="continue", values={"P3.supports_if": ">4.5", "P3.refutes_if": "< 5"}),
        mend,
        Answer(key="continue", values={"P1.measure": mine}),
        lambda question: Answer(key="continue", values={"P1.recompute": mine} if "disputed" in str(question) else {}),
        "continue",
        "continue",
    ]
    view = await play(session, answers)
    first, _, third = view.details["scorecard"]
    assert (first["value"], first["verdict"], first["edited"]) == (
        pytest.approx(5.494),
        "supported",
        ["measure", "recompute"],
    )
    assert (third["supports_if"], third["verdict"], third["edited"]) == (
        {"op": ">", "value": 4.5},
        "supported",
        ["thresholds"],
    )
    assert (view.details["claim_fate"], view.details["confidence"]) == ("held", "medium")
    assert "query that the moderator changed" in view.outcome.headline
    assert "R1 P3: The moderator changed the thresholds." in session.folder.report.read_text()

    lines = session.folder.journal.read_bytes().splitlines(keepends=True)
    session.folder.journal.write_bytes(b"".join(lines[:-1]))
    assert (await play(begin.resume(session.folder))).details == view.details
