"""`runs`, `show`, `export` and `rm`."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.launch import history
from disputatio.core.plain import counted, one_line
from disputatio.core.run.journal.store import Store


def _row(result: dict[str, Any]) -> tuple[str, ...]:
    started = datetime.fromisoformat(result["started_at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    return (
        result["run"],
        started,
        result["method"],
        result["outcome"] or result["status"],
        one_line(result["title"], 50),
    )


@click.command()
@click.option("--limit", type=click.IntRange(1), default=history.PAGE, metavar="N", help="How many of the newest.")
@click.option("--all", "everything", is_flag=True, help="List them all.")
@JSON
def runs(limit: int, everything: bool, as_json: bool) -> None:
    """List this project's runs, newest first."""
    found = history.listing(Store.of(), None if everything else limit)
    if as_json:
        output.result_json(found.results)
    elif found.results:
        output.result(output.table([("RUN", "STARTED", "METHOD", "RESULT", "ABOUT"), *map(_row, found.results)]))
    elif not found.problems:
        output.tell("This project has no runs yet.")
    for problem in found.problems:
        output.tell(f"warning: {problem}")
    if found.more:
        output.tell(f"{counted(found.more, 'older run')} not shown; --all lists them.")


@click.command()
@click.argument("run")
@JSON
def show(run: str, as_json: bool) -> None:
    """Print a run's report, or its interim report. RUN is an id, a unique prefix, or `last`."""
    from disputatio.core.launch.export import export as exported

    folder = Store.of().find(run)
    if as_json:
        output.result_json(history.result(folder))
    else:
        output.result(exported(folder, "md"))


@click.command()
@click.argument("run")
@click.option("--format", "form", type=click.Choice(["md", "json", "html"]), help="Default: by --out's ending, or md.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not to stdout.")
def export(run: str, form: str | None, out: Path | None) -> None:
    """Write a run as one self-contained document."""
    from disputatio.core.launch.export import export as exported
    from disputatio.core.launch.export import export_to

    folder = Store.of().find(run)
    form = form or {".html": "html", ".htm": "html", ".json": "json"}.get(out.suffix.lower() if out else "", "md")
    if out:
        export_to(out, folder, form)
        output.tell(f"Wrote {out}.")
    else:
        output.result(exported(folder, form))


@click.command()
@click.argument("run", nargs=-1, required=True)
def rm(run: tuple[str, ...]) -> None:
    """Delete runs, with their journals, prompts and reports. A run that is going on is refused."""
    store = Store.of()
    for folder in dict.fromkeys([store.find(name) for name in run]):
        folder.remove()
        output.tell(f"Deleted run {folder.id}.")
