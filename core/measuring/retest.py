"""A run's measures taken again on other data, so that a finding can serve as a check. No model is called."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from disputatio.core.base.options import checked_values
from disputatio.core.base.plain import counted, one_line
from disputatio.core.corpus.intervals.sampling import AUTO, read_sampling
from disputatio.core.corpus.options import READING
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.snapshot import OnProgress, load_corpus
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Table
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.measuring.blocks import interval_text, missing_warnings, number_text
from disputatio.core.measuring.measurer import AT_ONCE, Terms, take
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.sources import Sources, check_sampling
from disputatio.core.measuring.stored_measures import Check, Measured, measured_in

_WITHOUT_INTERVALS = "The run is from before intervals, so each number decides by itself. --sampling gives it one."


async def retest(
    folder: RunFolder, options: Mapping[str, Any], cwd: Path, on_progress: OnProgress | None = None
) -> dict[str, Any]:
    """The JSON result. `options` are those of CORPUS; what is not given is as in the run. Nothing is stored."""
    run = measured_in(folder)
    sources = _sources(run.sources, options)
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
            taken = await again(check.taken, Terms(exact=check.taken.exact))
            return taken, check.recomputed and await again(check.recomputed, Terms(bare=True))

        results = await asyncio.gather(*map(both, checks))

    warnings = corpus.account.warnings() + [text for taken, _ in results for text in missing_warnings(taken)]
    warnings += corpus.account.sampling_hints() if sources.sampling in (AUTO, "rows") else []
    warnings += [] if sources.sampling else [_WITHOUT_INTERVALS]
    scorecard = [_row(run, check, *result) for check, result in zip(checks, results, strict=True)]
    return {
        "format": 1,
        "run": run.view.id,
        "corpus": list(sources.patterns),
        "same": all(row["same"] for row in scorecard),
        "scorecard": scorecard,
        "warnings": list(dict.fromkeys(warnings)),
    }


def retest_blocks(result: Mapping[str, Any]) -> tuple[Block, ...]:
    """The answer, old beside new, and why a number or an interval is lacking."""
    rows = result["scorecard"]
    changed = sum(not row["same"] for row in rows)
    answer = f"{changed} of {counted(len(rows), 'verdict')} changed" if changed else "Every verdict is the same"
    cells = [(_name(row), one_line(row["text"], 60), *_cells(row["old"]), *_cells(row)) for row in rows]
    remarks = [
        f"{_name(row)}: {lead}{one_line(row[key], 300)}"
        for row in rows
        for key, lead in (("error", ""), ("recompute_error", "the recompute: "), ("no_interval", "no sound interval: "))
        if row[key]
    ]
    return (
        Paragraph(text=f"{answer} on {', '.join(result['corpus'])}."),
        Table(columns=("Id", "Quantity", "Then", "Verdict", "Now", "Verdict"), rows=tuple(cells)),
        *([Bullets(items=tuple(remarks))] if remarks else []),
    )


def _sources(stored: Sources, options: Mapping[str, Any]) -> Sources:
    values = checked_values(CORPUS, options)
    if not values["corpus"]:
        raise InputError("Name the data to test on. Give --corpus with a file, a folder or a glob.")
    changes: dict[str, Any] = {}
    if reading := {option.name: values[option.name] for option in READING if values[option.name] not in (None, [])}:
        changes |= Reading.chosen(stored.model_dump() | reading).model_dump()
    if values["sampling"]:
        changes["sampling"] = str(read_sampling(values["sampling"]))
    if options.get("measure_timeout"):
        changes["timeout"] = values["measure_timeout"]
    return stored.over(values["corpus"]).model_copy(update=changes)


def _row(run: Measured, check: Check, taken: Taken, recomputed: Taken | None) -> dict[str, Any]:
    verdict = run.verdict(check, taken, recomputed)
    return {
        "round": check.round,
        "id": check.id,
        "text": check.text,
        "supports_if": check.conditions[0].model_dump(),
        "refutes_if": check.conditions[1].model_dump(),
        "value": taken.value,
        "recomputed": recomputed and recomputed.value,
        **taken.facts,
        "verdict": verdict,
        "error": taken.error or None,
        "recompute_error": recomputed.error if recomputed and recomputed.error and not taken.error else None,
        "old": {"value": check.taken.value, "interval": check.taken.facts["interval"], "verdict": check.verdict},
        "same": verdict == check.verdict,
    }


def _name(row: Mapping[str, Any]) -> str:
    return f"R{row['round']} {row['id']}"


def _cells(result: Mapping[str, Any]) -> tuple[str, str]:
    number = "none" if result["value"] is None else number_text(result["value"])
    return f"{number} ({interval_text(result['interval'])})" if result["interval"] else number, result["verdict"]
