"""How often intervals mislead, on seeded data whose truth is known, and what they cost.

Every interval comes from the worker's own job on a snapshot, and every verdict from the methods' own rule.
"""

import asyncio
import math
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import duckdb

from benchmarks.rows import Row, medians, seconds
from benchmarks.scratch import scratch_project
from disputatio.core.corpus.measures import DEFAULT_TIMEOUT, MEMORY_CAP, Result, run_measure
from disputatio.core.corpus.snapshot import Corpus, load_corpus
from disputatio.core.corpus.worker.__main__ import perform
from disputatio.core.measuring.measurer import AT_ONCE
from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.measuring.verdicts import judge

TRIALS = 200  # of each shape at each size
SIZES = (30, 300, 3_000)
LARGE_BYTES = 10**9

_MEAN = "SELECT avg(x) FROM records"
_DIFFERENCE = "SELECT avg(x) FILTER (arm = 1) - avg(x) FILTER (arm = 0) FROM records"
_LOGNORMAL_SPREAD = math.sqrt((math.e - 1) * math.e)
_CLUSTERS = {30: 10, 300: 30, 3_000: 100}


@dataclass(frozen=True)
class Shape:
    """The true value of its query is zero."""

    name: str
    query: str
    sampling: str
    values: Callable[[random.Random, int], list[float]]
    error: Callable[[int], float]  # the true standard error, on so many rows


def _normal(chance: random.Random, rows: int) -> list[float]:
    return [chance.gauss() for _ in range(rows)]


def _skewed(chance: random.Random, rows: int) -> list[float]:
    return [chance.lognormvariate(0, 1) - math.sqrt(math.e) for _ in range(rows)]


def _clustered(chance: random.Random, rows: int) -> list[float]:
    """Half of the variance is shared within a cluster."""
    shared = _normal(chance, _CLUSTERS[rows])
    return [shared[row % len(shared)] + chance.gauss() for row in range(rows)]


SHAPES = (
    Shape("a difference of normal means", _DIFFERENCE, "rows", _normal, lambda rows: 2 / math.sqrt(rows)),
    Shape("a difference of lognormal means", _DIFFERENCE, "rows", _skewed, lambda n: 2 * _LOGNORMAL_SPREAD / n**0.5),
    Shape("a lognormal mean", _MEAN, "rows", _skewed, lambda rows: _LOGNORMAL_SPREAD / math.sqrt(rows)),
    Shape("a mean over clusters", _MEAN, "cluster:site", _clustered, lambda n: math.sqrt(1 / _CLUSTERS[n] + 1 / n)),
)


def trial(shape: int, rows: int, seed: int) -> Counter[str]:
    """One data set. Moving the threshold by four standard errors is the same as an effect of that size."""
    kind = SHAPES[shape]
    values = kind.values(random.Random(f"{kind.name}/{rows}/{seed}"), rows)
    with tempfile.TemporaryDirectory() as scratch:
        database = str(Path(scratch, "snapshot.duckdb"))
        with duckdb.connect(database, config={"threads": 1}) as connection:
            connection.execute(
                f"""CREATE TABLE records AS SELECT unnest('{values}'::DOUBLE[]) AS x,
                    unnest(range({rows})) % 2 AS arm, unnest(range({rows})) % {_CLUSTERS[rows]} AS site"""
            )
        request = {"database": database, "memory": MEMORY_CAP, "seconds": 3600, "code": kind.query}
        found = perform("sql", request | {"sampling": kind.sampling, "exact": False, "text": []}, lambda *_: None)
    taken = Taken.model_validate(found)

    def verdict(threshold: float) -> str:
        return judge(taken, Condition(op=">", value=threshold), Condition(op="<=", value=threshold))

    covered = taken.interval is not None and taken.interval[0] <= 0 <= taken.interval[1]
    told = verdict(-4 * kind.error(rows)) == "supported"
    return Counter({verdict(0): 1, "covered": int(covered), "told": int(told), "all": 1})


def errors(trials: int = TRIALS, processes: int | None = None) -> list[Row]:
    """With the threshold at the truth, where a wrong verdict either way is likeliest."""
    rows = []
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        for number, shape in enumerate(SHAPES):
            sizes = [
                sum(pool.map(trial, [number] * trials, [size] * trials, range(trials), chunksize=10), Counter[str]())
                for size in SIZES
            ]
            rows.append(_errors_row(shape, sizes))
    return rows


def _errors_row(shape: Shape, sizes: Sequence[Counter[str]]) -> Row:
    def rates(counts: Counter[str]) -> list[float]:
        return [100 * counts[key] / counts["all"] for key in ("supported", "refuted", "covered", "told")]

    def text(counts: Counter[str]) -> str:
        return " / ".join(f"{rate:.1f}" for rate in rates(counts))

    pooled = sum(sizes, Counter[str]())
    supported, refuted, covered, told = rates(pooled)
    return Row(
        f"{shape.name}, {pooled['all']} data sets; in 100: false supports / false refutations / covered / "
        "4 standard errors supported",
        text(pooled),
        "; ".join(f"{size:,} rows: {text(counts)}" for size, counts in zip(SIZES, sizes, strict=True)),
        "5 / 5 / 90 / 90",
        max(supported, refuted) <= 5 and min(covered, told) >= 90,
    )


_RECORD = """
    range AS id, ['search', 'cart', 'login', 'feed'][1 + (hash(range) % 4)::INT] AS service,
    (hash(range + 1e10::BIGINT) % 50 = 0)::INT AS failed, hash(range + 2e10::BIGINT) % 90000 / 100 AS latency,
    (hash(range + 3e10::BIGINT) % 50000)::INT AS bytes, md5(range::VARCHAR) AS trace
"""
_RECORD_BYTES = 62
_ROUND = (
    ("sql", "SELECT corr(latency, bytes) FROM records"),
    ("sql", "SELECT avg(failed) FILTER (service = 'cart') - avg(failed) FILTER (service <> 'cart') FROM records"),
    ("sql", "SELECT median(latency) FROM records WHERE service = 'search'"),
    ("sql", "SELECT avg(latency) FILTER (id < 100) - avg(latency) FROM records"),
    ("python", "max(row['mean'] for row in sql('SELECT avg(latency) AS mean FROM records GROUP BY service'))"),
)


def _loaded(project: Path, rows: int) -> Corpus:
    with duckdb.connect(config={"memory_limit": "500MB"}) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (SELECT {_RECORD} FROM range({rows})) TO '{project / 'records.csv'}'")
    return asyncio.run(load_corpus(["records.csv"], project))


def _round(corpus: Corpus, sampling: str) -> list[tuple[Result, float]]:
    """Each result and its time, with as many at once as in a run."""

    async def one(workers: asyncio.Semaphore, language: str, code: str) -> tuple[Result, float]:
        async with workers:
            start = time.perf_counter()
            return await run_measure(corpus, language, code, sampling=sampling), time.perf_counter() - start

    async def all_of_them() -> list[tuple[Result, float]]:
        workers = asyncio.Semaphore(AT_ONCE)
        return await asyncio.gather(*(one(workers, *measure) for measure in _ROUND))

    results = asyncio.run(all_of_them())
    if lacking := [result for result, _ in results if sampling and not result.interval]:
        raise AssertionError(f"A measure has no interval: {lacking[0]}")
    return results


def small_cost() -> Row:
    with scratch_project() as (_, project), _loaded(project, 10_000) as corpus:
        rounds = [lambda sampling=sampling: seconds(lambda: _round(corpus, sampling)) for sampling in ("rows", "")]
        ours, plain = medians(*rounds, repeats=3)
    gain = ours - plain
    return Row("five intervals on 10,000 rows", f"{gain:.1f} s more", f"{plain:.1f} s without", "10 s", gain < 10)


def _slowest_and_largest(corpus: Corpus) -> tuple[float, int]:
    slowest = max(took for _, took in _round(corpus, "rows"))
    return slowest, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def large_cost(size: int = LARGE_BYTES) -> Row:
    with scratch_project() as (_, project), _loaded(project, size // _RECORD_BYTES) as corpus:
        what = f"five measures with intervals on {(project / 'records.csv').stat().st_size / 1e6:,.0f} MB of CSV"
        slowest, memory = _slowest_and_largest(corpus)
    return Row(
        what,
        f"the slowest {slowest:.1f} s; {memory / 1e6:,.0f} MB in any one worker, the loading included",
        "",
        f"{DEFAULT_TIMEOUT:g} s; 2,000 MB",
        slowest < DEFAULT_TIMEOUT and memory < 2 * 10**9,
    )


def measure(trials: int = TRIALS, size: int = LARGE_BYTES) -> list[Row]:
    return [*errors(trials), small_cost(), large_cost(size)]
