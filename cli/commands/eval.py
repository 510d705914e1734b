"""`eval make` and `eval run`."""

import asyncio
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON, flag_of
from disputatio.core.base.plain import counted, one_line
from disputatio.core.errors import Exit
from disputatio.core.evaluation.options import OPTIONS

if TYPE_CHECKING:
    from disputatio.core.evaluation.scores import Json

_CHECKS_SHOWN_EVERY = 3.0  # seconds


@click.group("eval")
def eval() -> None:
    """Measure what a verdict is worth, on pairs of subjects: one with a known flaw, and its twin without."""


@eval.command()
@click.option("--from-history", type=int, metavar="N", help="Take up to N of this repository's bug fixes.")
@click.option(
    "--from-humanevalpack", type=click.Path(path_type=Path), metavar="FILE", help="Take a humanevalpack.jsonl."
)
@click.option("--grep", metavar="REGEX", help="What marks a commit's message as that of a fix, in this history.")
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="FOLDER", help="The new suite.")
@JSON
def make(from_history: int | None, from_humanevalpack: Path | None, grep: str | None, out: Path, as_json: bool) -> int:
    """Make a suite. No model is called."""
    from disputatio.core.evaluation import history, humanevalpack

    if from_history is not None and from_humanevalpack is None:
        made = history.from_history(Path.cwd(), from_history, out, grep)
    elif from_history is None and grep is None and from_humanevalpack is not None:
        made = humanevalpack.from_humanevalpack(from_humanevalpack, out)
    else:
        raise click.UsageError("Give either --from-history, with any --grep, or --from-humanevalpack.")
    if made.pairs < (from_history or 0):
        output.tell(f"warning: the history has only {counted(made.pairs, 'fix that fits', 'fixes that fit')}.")
    if as_json:
        output.result_json({"format": 1, **asdict(made), "folder": str(made.folder)})
    else:
        passed_over = [f"Passed over {count}: {why}." for why, count in made.passed_over.items()]
        output.result("\n".join([f"Made {counted(made.pairs, 'pair')} in {made.folder}.", *passed_over, made.about]))
    return Exit.SETTLED


@eval.command(params=[flag_of(option) for option in OPTIONS])
@click.argument("suite")
@click.option("--dry-run", is_flag=True, help="Check the suite, and show the most that it could take.")
@JSON
def run(suite: str, dry_run: bool, as_json: bool, **values: Any) -> int:
    """Review each pair of a suite in several ways, and score them.

    SUITE is a folder with cases.jsonl, or `plans` for the suite that comes with Disputatio.

    Exits 0 when every pair is scored, whatever the scores; 3 at --budget or --max-calls; and 4 if a run failed.
    """
    from disputatio.core.evaluation import report, runner, scores
    from disputatio.core.evaluation.plan import plan_of

    next_line = time.monotonic() + _CHECKS_SHOWN_EVERY

    def on_check(done: int, total: int) -> None:
        nonlocal next_line
        if time.monotonic() > next_line:
            output.tell(f"Checked {done} of {counted(total, 'pair')}")
            next_line = time.monotonic() + _CHECKS_SHOWN_EVERY

    plan = plan_of(suite, values, Path.cwd(), on_check, priced=dry_run)
    if dry_run:
        most = scores.most_of(plan)
        _print(most, report.dry_run_markdown, as_json)
        return Exit.SETTLED
    out = runner.out_of(plan, Path.cwd())
    again = f"To go on, run the same command with --out {out}"
    result = _until_interrupted(runner.run_plan(plan, out, lambda line: output.tell(one_line(line))))
    if result is None:
        output.tell(f"Interrupted. Every finished call is kept. {again}")
        return Exit.INTERRUPTED
    _print(result, report.summary_markdown, as_json)
    output.tell(f"Report: {result['page']}")
    if result["exit_code"]:
        output.tell(" ".join(filter(None, [result["stopped"], again])))
    return int(result["exit_code"])


def _print(result: "Json", markdown: "Callable[[Json], str]", as_json: bool) -> None:
    if as_json:
        output.result_json(result)
    else:
        output.result(markdown(result))


def _until_interrupted(work: "Coroutine[Any, Any, Json]") -> "Json | None":
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(work)
        with suppress(NotImplementedError, RuntimeError, ValueError):  # Windows, or not the main thread
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, task.cancel)
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            return None
