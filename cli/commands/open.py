"""`open`."""

import click

from disputatio.cli import display
from disputatio.cli.finding import find_run


@click.command()
@click.argument("run", default="last")
def open(run: str) -> None:
    """Open a run in the console: its subject, with each finding on its lines. No party is called. Default: last."""
    if not display.has_terminal():
        raise click.UsageError("The console needs a terminal. `disputatio show` prints a run's report.")
    folder = find_run(run)
    from disputatio.tui.entry import open_console

    open_console(stored=folder)
