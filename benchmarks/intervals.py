"""How often a whole loop misleads, and what its intervals cost. `whole_runs` has the data and the method."""

import asyncio
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

from benchmarks.rows import Row, medians, seconds
from benchmarks.scratch import scratch_project
from benchmarks.whole_runs import CASES, tally
from disputatio.core.corpus.measures import DEFAULT_TIMEOUT, Result, run_measure
from disputatio.core.corpus.snapshot import Corpus, load_corpus
from disputatio.core.measuring.measurer import AT_ONCE

SEEDS = 1_000
LARGE_BYTES = 10**9

_BATCH = 25


def errors(seeds: int = SEEDS, processes: int | None = None, names: tuple[str, ...] = ()) -> list[Row]:
    rows = []
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        for name, effect, least in CASES:
            if name in names or not names:
                batches = [range(start, min(start + _BATCH, seeds)) for start in range(0, seeds, _BATCH)]
                found = sum(pool.map(tally, [name] * len(batches), [effect] * len(batches), batches), Counter[str]())
                held, rejected = (100 * found[key] / seeds for key in ("exit 0", "rejected"))
                what = f"{name}, {f'an effect of {effect} standard errors' if effect else 'no effect'}, {seeds:,} seeds"
                measured = f"in 100, {held:.1f} exit 0 and {rejected:.1f} are rejected"
                target = f"at least {least} exit 0" if effect else "at most 5 and 5"
                rows.append(Row(what, measured, "", target, held >= least if effect else max(held, rejected) <= 5))
    return rows


_RECORD = """
    range AS id, ['search', 'cart', 'login', 'feed'][1 + (hash(range) % 4)::INT] AS service,
    (hash(range + 1e10::BIGINT) % 50 = 0)::INT AS failed, hash(range + 2e10::BIGINT) % 90000 / 100 AS latency,
    (hash(range + 3e10::BIGINT) % 50000)::INT AS bytes, md5(range::VARCHAR)[:8] AS trace,
    TIMESTAMP '2024-01-01' + to_seconds(range) AS time, (hash(range + 4e10::BIGINT) % 2000)::INT AS user_id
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
        rounds = [lambda sampling=sampling: seconds(lambda: _round(corpus, sampling)) for sampling in ("auto", "")]
        ours, plain = medians(*rounds, repeats=3)
    gain = ours - plain
    return Row("five intervals on 10,000 rows", f"{gain:.1f} s more", f"{plain:.1f} s without", "10 s", gain < 10)


def _slowest_and_largest(corpus: Corpus) -> tuple[float, int]:
    slowest = max(took for _, took in _round(corpus, "auto"))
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


def measure(seeds: int = SEEDS, size: int = LARGE_BYTES) -> list[Row]:
    return [*errors(seeds), small_cost(), large_cost(size)]
