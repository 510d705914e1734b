"""`verify`."""

from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.errors import Exit
from disputatio.core.plain import counted, one_line


@click.command()
@click.argument("record", type=click.Path(path_type=Path))
@JSON
def verify(record: Path, as_json: bool) -> int:
    """Check a binding record against the files as they are now, from the folder in which the debate ran.

    Exits 0 only for an agreement whose files still match. It detects change; it is not a signature.
    """
    from disputatio.core.workspace.record import differences, read_record

    read = read_record(record)
    found = differences(read, Path.cwd(), record)
    if as_json:
        output.result_json({"format": 1, "verified": not found, "outcome": read.outcome, "differences": found})
    elif found:
        output.result("\n".join(["Not verified:", *(f"  {one_line(line)}" for line in found)]))
    else:
        files = counted(len({*read.tree, *(entry.path for entry in read.manifest)}), "file")
        output.result(f"Verified: {read.outcome}, and no change in {files}.")
    return Exit.UNSETTLED if found else Exit.SETTLED
