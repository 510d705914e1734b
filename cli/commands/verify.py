"""`verify`."""

from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.base.options import SEVERITIES
from disputatio.core.errors import Exit


@click.command()
@click.argument("record", metavar="RUN|RECORD", type=click.Path(readable=False))
@click.option(
    "--tolerate",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Also pass a record that was accepted with findings up to this severity.",
)
@click.option("--require-proof", is_flag=True, help="Also pass a record that was accepted with unproved findings.")
@JSON
def verify(record: str, tolerate: str | None, require_proof: bool, as_json: bool) -> int:
    """Check the record of a binding debate against the files as they are now.

    Exits 0 only for a passing outcome whose files still match. It detects change; it is not a signature.
    """
    from disputatio.core.review.records import verify as checking

    result = checking.verify(record, Path.cwd(), tolerate=tolerate, require_proof=require_proof)
    if as_json:
        output.result_json(result.to_json())
    else:
        output.result(result.text)
    return Exit.SETTLED if result.verified else Exit.UNSETTLED
