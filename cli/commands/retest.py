"""`retest`."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON, flag_of
from disputatio.core.base.plain import one_line
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import Exit
from disputatio.core.measuring.options import CORPUS


@click.command(params=[flag_of(replace(option, default=None)) for option in CORPUS])
@click.argument("run")
@JSON
def retest(run: str, as_json: bool, **options: Any) -> int:
    """Take a run's last measures again on the data in --corpus, and print old beside new. No model is called.

    Exits 0 only if every verdict is the same. Options that are not given are as they were in the run.
    """
    from disputatio.core.engine.blocks import Bullets, Paragraph, Table
    from disputatio.core.measuring import retest as launch

    result = asyncio.run(launch.retest(Store.of().find(run), options, Path.cwd()))
    found = launch.Retest.model_validate(result)
    for warning in found.warnings:
        output.tell(f"warning: {warning}")
    if as_json:
        output.result_json(result)
    for block in () if as_json else launch.retest_blocks(result):
        match block:
            case Paragraph():
                output.result(one_line(block.text))
            case Table():
                output.result("\n" + output.table([tuple(map(str.upper, block.columns)), *block.rows]))
            case Bullets():
                output.result("\n" + "\n".join(f"- {item}" for item in block.items))
    return Exit.SETTLED if found.same else Exit.UNSETTLED
