"""`profile`."""

import asyncio
from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON, flag_of
from disputatio.core.base.plain import one_line
from disputatio.core.corpus.options import READING
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Table


@click.command(params=[flag_of(option) for option in READING])
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@JSON
def profile(paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show each table and column of a corpus, and the choices made in reading it. No model is called.

    PATH is a file, a folder or a glob, as for --corpus.
    """
    from disputatio.core.measuring import profile as launch
    from disputatio.core.measuring.profile_blocks import profile_blocks, profile_json

    account = asyncio.run(launch.profile(paths, Path.cwd(), options))
    if as_json:
        output.result_json(profile_json(account))
    else:
        output.result("\n\n".join(map(_text, profile_blocks(account, whole=True))))


def _text(block: Block) -> str:
    if isinstance(block, Table):
        return output.table([tuple(map(str.upper, block.columns)), *(tuple(map(one_line, row)) for row in block.rows)])
    if isinstance(block, Bullets):
        return "\n".join(f"- {one_line(item)}" for item in block.items)
    assert isinstance(block, Paragraph)
    return one_line(block.text)
