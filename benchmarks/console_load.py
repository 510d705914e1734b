"""The console under load, for `benchmarks.console`: TURNS earlier turns on its screen, then SECONDS of measuring.

The streaming is real: two critics, through the engine and an SDK. The earlier turns are made up.
"""

import asyncio
import json
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from disputatio.cli.collector import spare_the_modules
from disputatio.core.engine.blocks import Entry
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.journal import events as ev
from disputatio.core.runs.begin import start
from disputatio.tui.app import Console
from disputatio.tui.run.screen import RunScreen

_NAP = 0.01
_WORDS = "Nothing says what happens to orders that arrive while the column is being filled. " * 3


def _earlier(turns: int) -> Iterator[ev.Event]:
    """Each turn has a phase, a reply of four points, and an entry in the ledger."""
    for n in range(turns):
        path, at = f"earlier{n}", time.time()
        who = {"key": path, "role": f"critic-r{n}", "seat": ("b", "b2")[n % 2], "party": "openai", "at": at}
        reply = {"objections": [{"text": f"{n}.{point} {_WORDS}", "severity": "high"} for point in range(4)]}
        yield ev.PhaseStarted(path=path, title=f"Earlier {n}", at=at)
        yield ev.CallStarted.model_validate(who | {"folder": path, "turn": 1})
        yield ev.Replied.model_validate(who | {"reply": reply})
        yield ev.EntryChanged(entry=Entry(id=f"E{n}", text=_WORDS, status="open", tone="open"), by="b", move="raised")
        yield ev.PhaseEnded(path=path, seq=1, at=at)


async def _watch(app: Console, turns: int, seconds: float) -> dict[str, float]:
    while not (app.screen_stack and isinstance(screen := app.screen, RunScreen) and screen.is_mounted):
        await asyncio.sleep(_NAP)
    for event in _earlier(turns):
        screen.run.take(event)
    screen.draw()
    while len(screen.run.arriving) < 2:
        await asyncio.sleep(_NAP)
    lags, end = [], time.perf_counter() + seconds
    while (before := time.perf_counter()) < end:
        await asyncio.sleep(_NAP)
        lags.append(time.perf_counter() - before - _NAP)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"lag": statistics.quantiles(lags, n=20)[-1] * 1000, "memory": peak / 1e6}


async def _main(turns: int, seconds: float) -> None:
    spare_the_modules()
    app = Console(lambda more: start(RunRequest("debate", {"paths": ["plan.md"], "b": ["openai:one", "openai:two"]})))
    running = asyncio.create_task(app.run_async())
    figures = await _watch(app, turns, seconds)
    Path("figures.json").write_text(json.dumps(figures))
    app.exit()
    await running
    print("MEASURED", flush=True)


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1]), float(sys.argv[2])))
