"""`apply`."""

from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.finding import find_run
from disputatio.cli.parameters import JSON
from disputatio.core.errors import Exit


@click.command()
@click.argument("run")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--check", is_flag=True, help="Only try: say whether the edits fit, and change nothing.")
@click.option("--with-proofs", is_flag=True, help="Also add the files of their proofs, as regression tests.")
@click.option("--encoding", metavar="NAME", help="The encoding of files that are not UTF-8. Default: as in the run.")
@JSON
def apply(run: str, ids: tuple[str, ...], check: bool, with_proofs: bool, encoding: str | None, as_json: bool) -> int:
    """Put the edits for these objections, by default all, into the working tree.

    It makes all of them or none, and exits 1 naming the file if one no longer fits.
    """
    from disputatio.core.runs import deciding

    flags = {"check": check, "with_proofs": with_proofs, "is_last": run == "last"}
    result = deciding.apply(find_run(run), Path.cwd(), ids, front="command", encoding=encoding, **flags)
    if as_json:
        output.result_json(result.to_json())
    elif result.ok:
        output.result(result.text)
    else:
        output.tell(result.text)
    return Exit.SETTLED if result.ok else Exit.UNSETTLED
