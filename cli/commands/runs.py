"""The commands on stored runs that call no model."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.finding import find_run
from disputatio.cli.parameters import JSON
from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.journal.store import Store
from disputatio.core.runs import history
from disputatio.core.runs.export import FORMATS, export_bytes, export_to, format_of


def _row(result: dict[str, Any]) -> tuple[str, ...]:
    started = datetime.fromisoformat(result["started_at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    return (
        result["run"],
        started,
        history.command_of(result),
        result["badge"]["text"],
        one_line(result["title"], 50),
    )


@click.command()
@click.option("--limit", type=click.IntRange(1), default=history.PAGE, metavar="N", help="How many of the newest.")
@click.option("--search", default="", metavar="WORDS", help="Only runs with these in their title, ledger or report.")
@click.option("--all", "everything", is_flag=True, help="List them all.")
@JSON
def runs(limit: int, search: str, everything: bool, as_json: bool) -> None:
    """List this project's runs, newest first."""
    found = history.listing(store := Store.of(), None if everything else limit, search)
    if as_json:
        output.result_json(found.results)
    elif found.results:
        output.result(output.table([("RUN", "STARTED", "METHOD", "RESULT", "ABOUT"), *map(_row, found.results)]))
    elif not found.problems:
        output.tell("No run has those words." if search else f"This project has no runs yet. {store.elsewhere()}")
    for problem in found.problems:
        output.tell(f"warning: {problem}")
    if found.more:
        output.tell(f"{counted(found.more, 'older run')} not shown; --all lists them.")


@click.command()
@click.argument("run")
@click.option("--full", is_flag=True, help="Add every board, and each finding's whole thread.")
@JSON
def show(run: str, full: bool, as_json: bool) -> None:
    """Print a run's report, or its interim report. RUN is an id, either end of one, or `last`."""
    folder = find_run(run)
    if as_json:
        output.result_json(history.result(folder))
    else:
        output.result(export_bytes(folder, "full" if full else "md").decode())


@click.command()
@click.argument("run")
@click.option("--format", "form", type=click.Choice(list(FORMATS)), help="Default: by --out's ending, or md.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not to stdout.")
def export(run: str, form: str | None, out: Path | None) -> None:
    """Write a run as one self-contained document: its report, its findings for a review, its edits or its queries."""
    folder, form = find_run(run), form or format_of(out)
    if out:
        export_to(out, folder, form)
        output.tell(f"Wrote {out}.")
    else:
        output.document(export_bytes(folder, form), form)


@click.command()
@click.argument("run", nargs=-1, required=True)
def rm(run: tuple[str, ...]) -> None:
    """Delete runs, with their journals, prompts and reports. A run that is going on is refused."""
    for folder in dict.fromkeys([find_run(name) for name in run]):
        folder.remove()
        output.tell(f"Deleted run {folder.id}.")


@click.command()
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@JSON
def compare(first: str, second: str, as_json: bool) -> None:
    """Set two runs side by side: seats, outcome, cost, the findings that both have and those that only one has.

    Two findings are the same if they have the same text, the same quote or the same place.
    """
    from disputatio.core.report.markdown import sections_markdown
    from disputatio.core.runs import comparison

    compared = comparison.compare(find_run(first), find_run(second))
    if as_json:
        output.result_json(compared)
    else:
        output.result(sections_markdown(comparison.comparison_sections(compared)))


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def adopt(folder: Path) -> None:
    """Bring along the runs and the register of a project that was moved here. FOLDER is where it used to be."""
    from disputatio.core.runs import adoption

    output.tell(adoption.adopt(folder))
