"""Loading JSON Lines and taking one measure, against plain DuckDB doing the same load and query."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rows import Row, medians

LARGE_BYTES = 10**9
MOST_MEMORY = 2 * 10**9

QUERY = "SELECT corr(latency_ms, bytes) FROM records WHERE status = 200 AND service = 'search'"
_RECORD = """
    range AS id, strftime(TIMESTAMP '2024-01-01' + to_seconds(range), '%Y-%m-%dT%H:%M:%S') AS time,
    ['search', 'cart', 'login', 'feed'][1 + (hash(range) % 4)::INT] AS service,
    [200, 200, 200, 404, 500][1 + (hash(range, 1) % 5)::INT] AS status,
    hash(range, 2) % 90000 / 100 AS latency_ms, (hash(range, 3) % 50000)::INT AS bytes,
    'user-' || hash(range, 4) % 100000 AS who, 'handled request ' || md5(range::VARCHAR) AS message
"""
_RECORD_BYTES = 187

# Each runs in a process of its own, start-up included, and prints its number.
_PLAIN = """
import duckdb, sys
connection = duckdb.connect(sys.argv[3] + "/plain.duckdb")
connection.execute("SET enable_progress_bar = false")
connection.execute("CREATE TABLE records AS FROM read_json(?)", [sys.argv[1]])
connection.execute("CHECKPOINT")
print(connection.execute(sys.argv[2]).fetchone()[0])
"""
_PRODUCT = """
import asyncio, pathlib, sys
from disputatio.core.corpus.snapshot import load_corpus
from disputatio.core.corpus.measures import run_measure
with asyncio.run(load_corpus([sys.argv[1]], pathlib.Path())) as corpus:
    print(asyncio.run(run_measure(corpus, "sql", sys.argv[2])).value)
"""


def _write_records(path: Path, size: int) -> Path:
    import duckdb

    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY (SELECT {_RECORD} FROM range({size // _RECORD_BYTES})) TO '{path}' (FORMAT json)")
    return path


class _Trials:
    def __init__(self, program: str, source: Path) -> None:
        self._command = [sys.executable, "-c", program, str(source), QUERY]
        self.value = math.nan
        self.memory = 0  # the peak of the process or of any one worker

    def __call__(self) -> float:
        with tempfile.TemporaryDirectory() as home:
            start = time.perf_counter()
            environment = os.environ | {"DISPUTATIO_HOME": home}
            with subprocess.Popen([*self._command, home], env=environment, stdout=subprocess.PIPE) as process:
                assert process.stdout
                self.value = float(process.stdout.read())
                usage = os.wait4(process.pid, 0)[2]
            self.memory = max(self.memory, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
            return time.perf_counter() - start


def measure(size: int = LARGE_BYTES) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        large = _write_records(Path(scratch, "large.jsonl"), size)
        small = _write_records(Path(scratch, "small.jsonl"), size // 10)
        product, plain = _Trials(_PRODUCT, large), _Trials(_PLAIN, large)
        ours, theirs, tenth = medians(product, plain, _Trials(_PRODUCT, small))
        what = f"{large.stat().st_size / 1e6:,.0f} MB of JSON Lines"
    if not math.isclose(product.value, plain.value, abs_tol=1e-9):
        raise AssertionError(f"The product measured {product.value}, and plain DuckDB {plain.value}.")
    return [
        Row(
            f"loading and measuring {what}",
            f"{ours:.1f} s ({ours / theirs:.2f}x)",
            f"{theirs:.1f} s for plain DuckDB, into a file",
            "1.4x",
            ours <= 1.4 * theirs,
        ),
        Row(
            "its peak memory",
            f"{product.memory / 1e6:,.0f} MB",
            f"{plain.memory / 1e6:,.0f} MB for plain DuckDB",
            f"{MOST_MEMORY / 1e6:,.0f} MB",
            product.memory < MOST_MEMORY,
        ),
        Row(
            "ten times the data",
            f"{ours / tenth:.1f}x the time",
            f"{tenth:.1f} s for a tenth",
            "12x",
            ours <= 12 * tenth,
        ),
    ]
