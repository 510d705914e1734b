"""`dismiss`, `reopen` and `object`."""

from pathlib import Path
from typing import Any

import click

from disputatio.cli import output
from disputatio.cli.finding import find_run
from disputatio.cli.parameters import JSON
from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line

_IDS = click.argument("ids", metavar="ID...", nargs=-1, required=True)


def _tell(result: dict[str, Any], verb: str, then: str, *, as_json: bool) -> None:
    if as_json:
        output.result_json(result)
    else:
        lines = [f"{verb} {finding['id']}: {one_line(finding['title'])}" for finding in result["ledger"]]
        shared = ["Changed .disputatio.toml. Commit it, and it counts for others once it is merged."]
        output.result("\n".join([*lines, then, *(shared if result.get("shared") else [])]))


@click.command()
@click.argument("run")
@_IDS
@click.option("--why", required=True, metavar="TEXT", help="Your reason. Later critics are given it.")
@click.option("--share", is_flag=True, help="Also write it to .disputatio.toml, for colleagues and binding reviews.")
@JSON
def dismiss(run: str, ids: tuple[str, ...], why: str, share: bool, as_json: bool) -> None:
    """Close findings of a finished or waiting run. Later reviews remember that while the lines are unchanged."""
    from disputatio.core.runs import deciding

    result = deciding.dismiss(find_run(run), Path.cwd(), ids, why, share=share, front="command")
    _tell(
        result,
        "Dismissed",
        f"To take it back: disputatio reopen {result['run']} {' '.join(result['ids'])}",
        as_json=as_json,
    )


@click.command()
@click.argument("run")
@_IDS
@JSON
def reopen(run: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Take back a dismissal: in this run, in what is remembered, and in .disputatio.toml."""
    from disputatio.core.runs import deciding

    result = deciding.reopen(find_run(run), Path.cwd(), ids, front="command")
    _tell(result, "Reopened", "The next review takes it up again.", as_json=as_json)


@click.command("object")
@click.argument("run")
@click.argument("text")
@click.option("--at", default="", metavar="PATH:LINE", help="The line, or the lines as FIRST-LAST, that it is about.")
@click.option("--severity", type=click.Choice(SEVERITIES), default="medium", help="Default: medium.")
@JSON
def object(run: str, text: str, at: str, severity: str, as_json: bool) -> None:
    """Add a finding of your own to a finished or waiting run."""
    from disputatio.core.runs import deciding

    result = deciding.object(find_run(run), Path.cwd(), text, at, severity, front="command")
    then = "In the next round or review, the critic tries to prove it, and the lead rules on it and suggests a fix."
    _tell(result, "Raised", then, as_json=as_json)
