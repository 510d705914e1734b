import math
import random
import statistics

import duckdb
import numpy
import pytest
import scipy

from disputatio.core.corpus.intervals import estimate, reruns
from disputatio.core.corpus.intervals.trees import Usage
from disputatio.core.corpus.jobs import in_worker
from disputatio.core.corpus.measures import run_measure
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.worker import dependence, sealed
from disputatio.core.corpus.worker.__main__ import perform

CHANCE = random.Random(7)
X = [CHANCE.gauss(10, 2) for _ in range(240)]
Y = [x / 2 + CHANCE.gauss() for x in X]
SHARED = [3 * statistics.NormalDist().inv_cdf((site + 0.5) / 24) for site in range(24)]
Z = [SHARED[row % 24] + CHANCE.gauss() for row in range(240)]
OTHER = [CHANCE.gauss(5, 4) for _ in range(100)]
DIFFERENCE = "SELECT avg(x) FILTER (id < {0}) - avg(x) FILTER (id >= {0}) FROM t"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("intervals") / "snapshot.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(f"""
            CREATE TABLE t AS SELECT unnest(range(240)) AS id, unnest(range(240)) % 24 AS site,
                unnest({X})::DOUBLE AS x, unnest({Y})::DOUBLE AS y, unnest({Z})::DOUBLE AS z;
            CREATE TABLE other AS SELECT unnest({OTHER})::DOUBLE AS x, 'its own' AS RowId;
            CREATE TABLE sites AS SELECT range AS site, range % 2 = 0 AS urban FROM range(24);
            CREATE TABLE counted AS FROM (VALUES ('a', true, 30), ('a', false, 70), ('b', true, 4e6::INT),
                ('b', false, 6e6::INT), ('c', true, 2), ('c', false, 2), ('d', true, NULL)) rows(kind, won, "n of");
            CREATE TABLE lines AS SELECT 'line ' || range AS text FROM range(100);
            CREATE TABLE large AS SELECT range AS id, (hash(range) % 1000) / 1000 AS x FROM range(30000)""")
    return str(path)


@pytest.fixture
def measure(database):
    def measure(code, sampling="rows", language="sql", seconds=600):
        request = {"database": database, "memory": 2**30, "seconds": seconds, "code": code, "sampling": sampling}
        return perform(language, request, lambda *_: None)

    return measure


def assert_like(found, reference, within=0.2):
    """Each end, within that share of the reference's reach."""
    low, high = reference
    assert found.get("interval") == pytest.approx((low, high), abs=within * (high - low) / 2), found


def of_mean(values):
    return scipy.stats.ttest_1samp(values, 0).confidence_interval()


def test_it_agrees_with_scipy(measure):
    assert_like(measure("SELECT avg(x) FROM t"), of_mean(X))
    assert_like(measure("SELECT sum(x) FROM t"), [240 * end for end in of_mean(X)])
    assert_like(measure("SELECT corr(x, y) FROM t"), scipy.stats.pearsonr(X, Y).confidence_interval(), 0.3)
    assert_like(
        measure(DIFFERENCE.format(120)), scipy.stats.ttest_ind(X[:120], X[120:], equal_var=False).confidence_interval()
    )
    median = scipy.stats.bootstrap((X,), numpy.median, n_resamples=1000, method="percentile", rng=0).confidence_interval
    assert_like(measure("SELECT median(x) FROM t"), median, 0.45)


def test_a_small_group_gets_at_least_welchs_reach(measure):
    low, high = measure(DIFFERENCE.format(12))["interval"]
    welch = scipy.stats.ttest_ind(X[:12], X[12:], equal_var=False).confidence_interval()
    assert 0.95 < (high - low) / (welch.high - welch.low) < 1.4


def test_skew_reaches_further_on_the_side_of_the_tail_and_a_rate_stays_within_its_bounds(measure):
    found = measure("SELECT avg(exp(x / 2)) FROM t WHERE id < 40")
    assert found["interval"][1] - found["value"] > 1.15 * (found["value"] - found["interval"][0])
    low, high = measure("SELECT avg((id < 3)::INT) FROM t")["interval"]
    assert (low, high) == pytest.approx(scipy.stats.binomtest(3, 240).proportion_ci(), abs=0.002)


def test_clusters_are_drawn_whole_also_for_a_measure_that_groups_by_them(measure):
    reference = of_mean([statistics.mean(Z[site::24]) for site in range(24)])
    assert_like(measure("SELECT avg(z) FROM t", "cluster:site"), reference, 0.3)
    assert_like(measure("SELECT avg(m) FROM (SELECT avg(z) AS m FROM t GROUP BY site)", "cluster:SITE"), reference, 0.3)
    assert_like(measure("SELECT sum(z) / 10 / count(DISTINCT site) FROM t", "cluster:site"), reference, 0.3)
    low, high = measure("SELECT avg(z) FROM t")["interval"]
    assert high - low < (reference.high - reference.low) / 2
    steps = "SELECT avg(abs(step)) FROM (SELECT z - lag(z) OVER (PARTITION BY site ORDER BY id) AS step FROM t)"
    assert "interval" in measure(steps, "cluster:site")


def test_counts_are_drawn_anew(measure):
    rate = """SELECT sum("n of") FILTER (won) / sum("n of") FROM counted WHERE kind = '{}'"""
    assert_like(
        measure(rate.format("a"), "counts:n of"), scipy.stats.binomtest(30, 100).proportion_ci(method="wilson"), 0.3
    )
    assert_like(measure(rate.format("b"), "counts:n of"), scipy.stats.binomtest(4 * 10**6, 10**7).proportion_ci(), 0.3)
    assert "counted cases" in measure(rate.format("c"), "counts:n of")["no_interval"]
    assert "does not use the counts" in measure("SELECT avg(won::INT) FROM counted", "counts:n of")["no_interval"]


def test_a_large_table_of_counts_takes_few_resamples(measure, monkeypatch):
    monkeypatch.setattr(dependence, "SMALL_ROWS", 3)
    found = measure("""SELECT sum("n of") FILTER (won) / sum("n of") FROM counted WHERE kind = 'a'""", "counts:n of")
    assert_like(found, scipy.stats.binomtest(30, 100).proportion_ci(method="wilson"), 0.4)


def test_of_joined_tables_one_is_resampled_and_of_independent_ones_each(measure):
    for query in ("t JOIN sites USING (site) WHERE urban", "t WHERE site IN (SELECT site FROM sites WHERE urban)"):
        found = measure(f"SELECT avg(x) FROM {query}")
        assert found["resampled"] == ["t"]
        assert_like(found, of_mean(X[::2]), 0.3)
    both = "SELECT (SELECT avg(x) FROM t) - (SELECT avg(x) FROM other)"
    assert measure(both)["resampled"] == ["t", "other"]
    assert_like(measure(both), scipy.stats.ttest_ind(X, OTHER, equal_var=False).confidence_interval(), 0.3)
    assert "other has no column site" in measure(both, "cluster:site")["no_interval"]


def test_text_that_is_no_log_is_a_census_unless_its_rows_are_called_a_sample(measure):
    share = "SELECT avg((text LIKE '%1%')::INT) FROM lines"
    found = [measure(share, sampling) for sampling in ("auto", "cluster:site", "rows")]
    assert [(one["sampling"], "interval" in one) for one in found] == [("census", False)] * 2 + [("rows", True)]
    assert measure("SELECT avg(x) FROM t", "census").keys().isdisjoint({"interval", "no_interval"})


@pytest.mark.parametrize(
    ("query", "sampling", "reason"),
    [
        (DIFFERENCE.format(4), "rows", "a group of only about 4 rows"),
        ("SELECT avg(x) FROM t WHERE site < 5", "cluster:site", "a group of only 5 clusters"),
        ("SELECT x FROM t WHERE id = 3", "rows", "only about 1 row"),
        ("SELECT avg(0 * x + 7) FROM t", "rows", "the same on every resample"),
        ("SELECT avg(x) FILTER (id >= 12) - avg(0 * x + 7) FILTER (id < 12) FROM t", "rows", "rows that never vary"),
        ("SELECT max(x) FROM t", "rows", "extreme"),
        ("SELECT max(x) - max(y) FROM t", "rows", "extreme"),
        ("SELECT max(x) FROM large", "rows", "the same on every resample"),
        ("SELECT if(count(*) < 240 OR avg(x) > {mean} - 0.05, avg(x), NULL) FROM t", "rows", "gives no number on"),
        ("SELECT count(*) FROM (SELECT id FROM t GROUP BY id)", "rows", "repeated rows distort it"),
        ("SELECT count(DISTINCT site) FROM t", "rows", "a count of distinct values"),
    ],
)
def test_no_sound_interval(measure, query, sampling, reason):
    found = measure(query.format(mean=statistics.mean(X)), sampling)
    assert ("interval" in found, found["value"] is not None) == (False, True)
    assert reason in found["no_interval"]


def test_the_parse_tree_shows_what_repeated_rows_distort(database):
    means = "(SELECT site, avg(x) AS m FROM t GROUP BY site)"
    queries = {
        "SELECT approx_count_distinct(x) FROM t": "distinct values",
        "WITH a AS (SELECT DISTINCT x FROM t) SELECT count(*) FROM a": "distinct rows",
        "SELECT count(*) FROM (SELECT x FROM t UNION SELECT y FROM t)": "set operation",
        "WITH a AS (FROM t) SELECT corr(a.x, b.x) FROM a JOIN main.T b ON a.id = b.id + 1": "with itself",
        "SELECT avg(x) FROM t WHERE site IN (SELECT site FROM t WHERE y > 8)": "with itself",
        "SELECT corr(x, w) FROM (SELECT x, LAG(x) OVER (ORDER BY id) AS w FROM t)": "lag()",
        "SELECT max(w) FROM (SELECT avg(x) OVER (ORDER BY id ROWS 3 PRECEDING) AS w FROM t)": "avg() over neighbouring",
        "WITH unused AS (SELECT DISTINCT x FROM t) SELECT avg(x) FROM t": "",
        "SELECT avg(x) FROM t WHERE y > (SELECT median(y) FROM t)": "",
        f"SELECT avg(abs(x - m)) FROM t JOIN {means} USING (site)": "",
        f"SELECT avg(d) FROM (SELECT m - lag(m) OVER (ORDER BY site) AS d FROM {means})": "",
        "SELECT corr(a, b) FROM (SELECT rank() OVER (ORDER BY x) AS a, rank() OVER (ORDER BY y) AS b FROM t)": "",
        "SELECT avg(x) FROM (SELECT x FROM t UNION ALL SELECT y FROM t)": "",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT avg(x * i) FROM t, n": "",
        "SELECT a - b FROM (PIVOT (SELECT x, id % 2 AS k FROM t) ON k IN (0 AS a, 1 AS b) USING avg(x))": "",
    }
    snapshot = sealed.Snapshot(*sealed.sealed(database, 2**30))
    with snapshot.connection:
        for query, what in queries.items():
            snapshot.select(query, 1)
            usage = Usage(snapshot.aggregates)
            usage.add(snapshot.asked[query])
            assert [what in one.what for one in usage.distortions] == ([True] if what else []), query
            assert "t" in usage.tables


def test_it_is_seeded_and_the_same_however_the_samples_are_run(measure, monkeypatch):
    monkeypatch.setattr(dependence, "RESAMPLES", 40)
    monkeypatch.setattr(estimate, "SMALL_BLOCKS", 10)
    at_once = measure("SELECT avg(x) FROM t")["interval"]
    assert measure("SELECT avg(x) FROM t; -- again")["interval"] == at_once
    assert measure("SELECT avg(x) FROM main.t")["interval"] == pytest.approx(at_once)  # which only plain runs resample
    script = "rows = sql('FROM t')\nsum(row['x'] for row in rows) / len(rows)"
    assert measure(script, language="python")["interval"] == pytest.approx(at_once)
    distinct = "len({row['x'] for row in sql('FROM t')})"
    assert "repeated rows distort it" in measure(distinct, language="python")["no_interval"]


def test_size_alone_makes_nothing_uncertain(measure):
    for cell, rows, scale in [
        ("avg(x)", 30_000, 1),
        ("sum(x - 0.5)", 30_000, 30_000),
        ("avg(x) FILTER (id < 40)", 40, 1),
    ]:
        found = measure(f"SELECT {cell} FROM large")
        low, high = found["interval"]
        assert low < found["value"] < high
        assert 0.7 < (high - low) / (2 * 1.96 * scale / math.sqrt(12 * rows)) < 1.5, cell


def test_a_slow_measure_gets_a_cheaper_way_and_at_worst_keeps_its_number(measure, monkeypatch):
    def too_slow(*_):
        raise reruns.OutOfTime

    monkeypatch.setattr(reruns.Reruns, "on_resamples", too_slow)
    assert_like(measure("SELECT avg(x) FROM t"), of_mean(X), 0.4)
    found = measure("SELECT avg(x) FROM main.t", seconds=0)
    assert (found["value"], "time limit" in found["no_interval"]) == (pytest.approx(statistics.mean(X)), True)


async def test_a_real_worker_gives_it_and_one_that_is_killed_meanwhile_leaves_the_number(project, monkeypatch):
    (project / "t.csv").write_text("x,y\n" + "".join(f"{x},{'' if x > 12 else 1}\n" for x in X))
    with await load_corpus(["t.csv"], project) as corpus:
        monkeypatch.setattr("disputatio.core.corpus.jobs.in_worker", in_worker)
        result = await run_measure(corpus, "sql", "SELECT avg(x + coalesce(y, 1) - 1) FROM records", sampling="auto")
        assert_like(vars(result), of_mean(X))
        assert (result.missing, result.rows) == ({"y": sum(x > 12 for x in X)}, 240)

        async def dies(job, request, on_progress):
            on_progress({"value": 3.0, "output": "3"})
            raise TimeoutError

        monkeypatch.setattr("disputatio.core.corpus.jobs.in_worker", dies)
        result = await run_measure(corpus, "sql", "SELECT 3", sampling="auto")
        assert (result.value, "time limit" in result.no_interval) == (3, True)
