"""What is found of the rows with no flag, and what the interval then is."""

import math
import random

import pytest
import scipy
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks import whole_runs
from disputatio.core.corpus.intervals import draws
from disputatio.core.corpus.measures import run_measure
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.worker import dependence
from tests.support.loops import write_table

LIFT = "SELECT avg(y) FILTER (arm = 1) - avg(y) FILTER (arm = 0) FROM records"
CHANGE = "{0} - lag({0}) OVER (ORDER BY day)"


@pytest.fixture
async def measured(project):
    """Loads a table of the benchmark's, or any columns, and gives a function that takes measures on it."""
    corpora = []

    async def load(data, effect=0, seed=0):
        if isinstance(data, str):
            data = whole_runs.KINDS[data].data(whole_runs.numpy.random.default_rng(seed), effect)
        corpora.append(
            corpus := await load_corpus([write_table(project / "t.csv", data)] if data else ["logs"], project)
        )
        return lambda code, sampling="auto", language="sql": run_measure(corpus, language, code, sampling=sampling)

    yield load
    for corpus in corpora:
        corpus.close()


def width(result):
    return result.interval[1] - result.interval[0]


async def test_units_count_only_for_a_measure_whose_variance_they_raise(measured):
    measure = await measured("repeated users")
    found, by_rows = await measure(LIFT), await measure(LIFT, "rows")
    assert (found.sampling, by_rows.sampling, width(found) > 1.5 * width(by_rows)) == ("cluster:ref", "rows", True)
    assert (await measure(LIFT.replace("arm", "part"))).sampling == "rows"  # a comparison within users
    assert (await measure("SELECT sum(y) / count(DISTINCT ref) FROM records")).sampling == "cluster:ref"
    assert (await measure("SELECT median(round(y)) + avg(y) FROM records WHERE ref = 3")).sampling == "rows"


async def test_a_series_is_wider_than_its_rows_and_a_real_step_or_trend_is_no_drift(measured):
    measure = await measured("a daily metric")
    for query in (LIFT, "SELECT median(round(y * 4)) FROM records"):
        found, by_rows = await measure(query), await measure(query, "rows")
        assert (found.sampling, width(found) > 1.8 * width(by_rows)) == ("series:day", True)
    chance = random.Random(0)
    measure = await measured({"day": range(200), "y": [chance.gauss(5 * (day >= 100)) for day in range(200)]})
    step = "SELECT avg(y) FILTER (day >= 100) - avg(y) FILTER (day < 100) FROM records"
    found, by_rows = await measure(step), await measure(step, "rows")
    assert found.interval[0] <= by_rows.interval[0] and width(by_rows) <= width(found) < 1.3 * width(by_rows)
    measure = await measured({"day": range(200), "y": [chance.gauss(day / 10) for day in range(200)]})
    assert (await measure("SELECT regr_slope(y, day) FROM records")).interval == pytest.approx((0.1, 0.1), abs=0.006)


async def test_walks_get_no_interval_on_their_levels_and_a_true_one_on_their_changes(measured):
    measure = await measured("two random walks")
    assert "Relate their changes" in (await measure("SELECT corr(x, y) FROM records")).no_interval
    changes = f"WITH c AS (SELECT {CHANGE.format('x')} AS dx, {CHANGE.format('y')} AS dy FROM records)"
    for cell in ("corr(dx, dy)", "avg(dx)"):  # the mean of the changes rests on all of them, not on the two ends
        found = await measure(f"{changes} SELECT {cell} FROM c")
        assert (found.sampling, found.resampled) == ("series:day", ["records"])
        assert 0.9 < width(found) / (2 * 1.96 / math.sqrt(200)) < 1.5
    trend = "SELECT regr_slope(x, t) FROM (SELECT x, day / 7 AS t FROM records)"
    assert "trend by chance" in (await measure(trend)).no_interval
    script = "rows = sql('SELECT x FROM records ORDER BY day')\n(rows[-1]['x'] - rows[0]['x']) / len(rows)"
    assert (await measure(script, language="python")).no_interval


async def test_walks_in_two_tables_or_in_one_column_are_known_too(project):
    walks = whole_runs.KINDS["two random walks"].data(whole_runs.numpy.random.default_rng(0), 0)
    days, x, y = (list(walks[column]) for column in ("day", "x", "y"))
    write_table(project / "a.csv", {"day": days, "x": x})
    write_table(project / "b.csv", {"day": days, "y": y})
    write_table(project / "long.csv", {"day": days * 2, "name": "x" * 200 + "y" * 200, "value": x + y})
    wide = "SELECT avg(value) FILTER (name = 'x') AS p, avg(value) FILTER (name = 'y') AS q FROM long GROUP BY day"
    with await load_corpus(["."], project) as corpus:
        for query in ("SELECT corr(x, y) FROM a JOIN b USING (day)", f"SELECT corr(p, q) FROM ({wide})"):
            assert "Relate their changes" in (await run_measure(corpus, "sql", query, sampling="auto")).no_interval


@pytest.mark.parametrize("large", [False, True])
async def test_units_and_time_together_add_their_variances(measured, monkeypatch, large):
    chance = random.Random(1)
    users, days = [chance.gauss() for _ in range(60)], [chance.gauss() for _ in range(1_200)]
    stamps = [f"2024-01-{n // 48 + 1:02} {n // 2 % 24:02}:{n % 2 * 30:02}:00" for n in range(1_200)]
    if large:
        for module, name in ((dependence, "SMALL_ROWS"), (draws, "MOST_NUMBERED"), (draws, "_MOST_COPIED")):
            monkeypatch.setattr(module, name, 500)
    y = [users[n % 60] + days[n // 20] + chance.gauss() for n in range(1_200)]
    measure = await measured({"at": stamps, "user_id": [n % 60 for n in range(1_200)], "y": y})
    found = await measure("SELECT avg(y) FROM records")
    assert found.sampling == "cluster:user_id+series:at"
    assert 0.8 < width(found) / (2 * 1.96 * math.sqrt(2 / 60)) < 1.6
    assert width(await measure("SELECT avg(y) FROM records", found.sampling)) == pytest.approx(width(found), rel=0.05)


async def test_few_events_or_none_get_an_interval_however_the_rate_is_written(measured):
    measure = await measured({"arm": [1] * 40 + [0] * 2_000, "y": [0] * 1_980 + [1] * 60})
    reference = confint_proportions_2indep(0, 40, 60, 2_000, method="newcomb")
    spared = "count_if(y = 0) / count(*) FROM records WHERE arm"
    rates = "SELECT arm, sum(y) AS k, count(*) AS n FROM records GROUP BY ALL"
    for query, scale in [
        (LIFT, 1),
        (LIFT.replace("(y)", "(100.0 * y)"), 100),
        (LIFT.replace("(y)", "(37.5 * y)"), 37.5),
        (f"SELECT sum(if(arm = 1, 1, -1) * k / n) FROM ({rates})", 1),
        (
            f"SELECT (SELECT {spared} = 0) - {spared} = 1",
            1,
        ),
    ]:
        assert [end / scale for end in (await measure(query)).interval] == pytest.approx(reference, abs=0.004), query
    none = await measure("SELECT avg(y) FROM records WHERE arm = 1")
    assert none.interval == pytest.approx(scipy.stats.binomtest(0, 40).proportion_ci())
    script = "rows = sql('FROM records WHERE arm = 1 OR true')\nsum(r['y'] for r in rows) / len(rows)"
    assert "only in SQL" in (await measure(script, language="python")).no_interval


@pytest.mark.slow
async def test_a_log_is_a_sample_a_burst_makes_it_a_series_and_source_beside_it_stays_a_census(measured, write):
    chance = random.Random(2)
    lines = [
        f"{'slow' if chance.random() < 0.1 else 'ok'} {'down' if n // 50 in (3, 9, 10) else 'up'}\n" for n in range(900)
    ]
    write({"logs/app.log": "".join(lines), "logs/app.py": "def slow():\n    pass\n"})
    measure = await measured({})
    share = "SELECT avg((text LIKE '%{}%')::INT) FROM lines WHERE path LIKE '%.{}'"
    found = [await measure(share.format(*words)) for words in (("slow", "log"), ("down", "log"), ("slow", "py"))]
    assert [one.sampling for one in found] == ["rows", "series:path,line", "census"]
    whole = await measure(
        "SELECT len(split(text, 'slow')) / len(split(text, chr(10))) FROM files WHERE path LIKE '%.log'"
    )
    assert width(whole) == pytest.approx(width(found[0]), rel=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "effect", "least"), whole_runs.CASES)
def test_a_sample_of_the_whole_runs(name, effect, least):
    found = whole_runs.tally(name, effect, range(4))
    assert found["exit 0"] >= 2 if effect else max(found["exit 0"], found["rejected"]) <= 1


@pytest.mark.parametrize("name", ["repeated users", "rare events"])
def test_one_whole_run_with_an_effect_and_one_without(name):
    assert [whole_runs.whole_run(name, effect, 0).fate for effect in (0, 5)] == ["inconclusive", "held"]
