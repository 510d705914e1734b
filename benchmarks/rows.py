"""One line of the table of results."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

REPEATS = 5


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    reference: str
    target: str
    met: bool


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*samples: Callable[[], float], repeats: int = REPEATS) -> list[float]:
    """The median of each sampler. They take turns, so that a busy moment weighs on all alike."""
    taken = [[sample() for sample in samples] for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]
