"""A run's measures taken again on other data, so that a finding can serve as a check. No model is called."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from disputatio.core.base.options import checked_values
from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.stored import Stored
from disputatio.core.corpus.snapshot import OnProgress, load_corpus
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Table
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.blocks import interval_text, missing_warnings, number_text
from disputatio.core.measuring.measurer import AT_ONCE, Terms, take
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.measuring.results import Earlier, Number, number_of
from disputatio.core.measuring.sources import DataOptions, Sources, check_sampling
from disputatio.core.measuring.stored_measures import Check, Measured, measured_in


class RetestRow(Number):
    round: int
    id: str
    text: str
    supports_if: Condition
    refutes_if: Condition
    recomputed: float | None
    verdict: str
    error: str | None
    recompute_error: str | None
    old: Earlier
    same: bool


class Retest(Stored):
    format: int = 1
    run: str
    corpus: tuple[str, ...]
    same: bool
    scorecard: tuple[RetestRow, ...]
    warnings: tuple[str, ...]


async def retest(
    folder: RunFolder, options: Mapping[str, Any], cwd: Path, on_progress: OnProgress | None = None
) -> dict[str, Any]:
    """The JSON result. `options` are those of CORPUS; what is not given is as in the run. Nothing is stored."""
    run = measured_in(folder)
    sources = _sources(run.sources, options, cwd)
    last = max(check.round for check in run.checks)
    checks = [check for check in run.checks if check.round == last or not check.recomputed]
    workers = asyncio.Semaphore(AT_ONCE)

    with await load_corpus(sources.patterns, cwd, on_progress, reading=sources) as corpus:
        check_sampling(sources, corpus.account)

        async def again(earlier: Taken, terms: Terms) -> Taken:
            if not earlier.measure:
                return Taken(error="No measure was given.")
            async with workers:
                return await take(corpus, sources, earlier.measure, terms)

        async def both(check: Check) -> tuple[Taken, Taken | None]:
            taken = await again(
                check.taken, Terms(exact=check.taken.exact, tests=len(checks) if check.recomputed else 1)
            )
            return taken, check.recomputed and await again(check.recomputed, Terms(bare=True))

        results = await asyncio.gather(*map(both, checks))

    warnings = corpus.account.warnings() + [text for taken, _ in results for text in missing_warnings(taken)]
    scorecard = tuple(_row(run, check, *result) for check, result in zip(checks, results, strict=True))
    same, said = all(row.same for row in scorecard), tuple(dict.fromkeys(warnings))
    found = Retest(run=run.view.id, corpus=sources.patterns, same=same, scorecard=scorecard, warnings=said)
    return found.model_dump(mode="json")


def retest_blocks(result: Mapping[str, Any]) -> tuple[Block, ...]:
    """The answer, old beside new, and why a number or an interval is lacking."""
    found = Retest.model_validate(result)
    rows = {f"R{row.round} {row.id}": row for row in found.scorecard}
    changed = sum(not row.same for row in found.scorecard)
    answer = f"{changed} of {counted(len(rows), 'verdict')} changed" if changed else "Every verdict is the same"
    cells = [(name, one_line(row.text, 60), *_cells(row.old), *_cells(row)) for name, row in rows.items()]
    remarks = [
        f"{name}: {lead}{one_line(text, 300)}"
        for name, row in rows.items()
        for lead, text in (
            ("", row.error),
            ("the recompute: ", row.recompute_error),
            ("no sound interval: ", row.no_interval),
        )
        if text
    ]
    samplings = dict.fromkeys(row.sampling for row in found.scorecard if row.sampling)
    remarks += [f"Sampling: {', '.join(samplings)}."] if samplings else []
    return (
        Paragraph(text=f"{answer} on {', '.join(found.corpus)}."),
        Table(columns=("Id", "Quantity", "Then", "Verdict", "Now", "Verdict"), rows=tuple(cells)),
        *([Bullets(items=tuple(remarks))] if remarks else []),
    )


def _sources(stored: Sources, options: Mapping[str, Any], cwd: Path) -> Sources:
    """The options that were given, and the run's own for the rest."""
    values = checked_values(CORPUS, options)
    given = {name: value for name, value in values.items() if options.get(name) is not None and value != []}
    chosen = DataOptions.model_validate(stored.model_dump() | {"measure_timeout": stored.timeout} | given)
    if not chosen.corpus:
        raise InputError("Name the data to test on. Give --corpus with a file, a folder or a glob.")
    return chosen.sources(chosen.corpus, cwd)


def _row(run: Measured, check: Check, taken: Taken, recomputed: Taken | None) -> RetestRow:
    verdict = run.verdict(check, taken, recomputed)
    return RetestRow(
        **dict(number_of(taken)),
        round=check.round,
        id=check.id,
        text=check.text,
        supports_if=check.conditions[0],
        refutes_if=check.conditions[1],
        recomputed=recomputed.value if recomputed else None,
        verdict=verdict,
        error=taken.error or None,
        recompute_error=recomputed.error if recomputed and recomputed.error and not taken.error else None,
        old=Earlier(value=check.taken.value, interval=check.taken.interval, verdict=check.verdict),
        same=verdict == check.verdict,
    )


def _cells(result: Earlier | RetestRow) -> tuple[str, str]:
    number = "none" if result.value is None else number_text(result.value)
    return f"{number} ({interval_text(result.interval)})" if result.interval else number, result.verdict
