"""`verify`."""

from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.base.options import SEVERITIES
from disputatio.core.errors import Exit


@click.command()
@click.argument("record", metavar="RUN|RECORD", type=click.Path(readable=False))
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--base", metavar="REF", help="Pass only a record of the change against this branch or commit.")
@click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Also pass a record of a diff that left these files out."
)
@click.option(
    "--tolerate",
    type=click.Choice((*SEVERITIES, "none"), case_sensitive=False),
    help="Also pass a record that was accepted with findings up to this severity.",
)
@click.option("--require-proof", is_flag=True, help="Also pass a record that was accepted with unproved findings.")
@JSON
def verify(record: str, as_json: bool, **allowed: Any) -> int:
    """Check the record of a binding debate against the files as they are now.

    Exits 0 only for a passing outcome whose files still match. It detects change; it is not a signature.
    The record of a diff that was narrowed to some paths passes only if you name them too.
    """
    from disputatio.core.review.records import verify as checking

    result = checking.verify(record, Path.cwd(), **allowed)
    if as_json:
        output.result_json(result.to_json())
    else:
        output.result(result.text)
    return Exit.SETTLED if result.verified else Exit.UNSETTLED
