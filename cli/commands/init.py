"""`init`."""

import asyncio
import json
from pathlib import Path

import click

from disputatio.cli import output
from disputatio.cli.parameters import JSON
from disputatio.core.base.plain import one_line
from disputatio.core.errors import Exit


@click.command()
@click.option(
    "--check", "checks", multiple=True, metavar="COMMAND", help="The command that runs the tests. It can be repeated."
)
@JSON
def init(checks: tuple[str, ...], as_json: bool) -> int:
    """Find the project's tests, try them in the sandbox, and write .disputatio.toml.

    It calls no model, and keeps what the file already holds. If the tests cannot run, it says why and exits 2.
    """
    from disputatio.core.parties.naming import CHOICES
    from disputatio.core.runs.init import init

    done = asyncio.run(init(Path.cwd(), checks, output.tell))
    if as_json:
        output.result_json(done.to_json())
        return Exit.SETTLED
    keys = [f"  {key} = {json.dumps(value, ensure_ascii=False)}" for key, value in done.review.items()]
    seats = [
        f"Seat {seat.seat.upper()}, {seat.party}, " + (f"is not ready: {seat.lacks}" if seat.lacks else "is ready.")
        for seat in done.parties
    ]
    if not done.is_ready:
        ways = output.table([(f"  {how}", needs) for how, needs in CHOICES])
        seats.append(f"A review needs two parties that are ready. The choices:\n{ways}")
    parts = [
        *(f"`{one_line(tried.command)}` ran for {tried.seconds:g} s. {tried.said}" for tried in done.checks),
        *(f"Warning: {warning}" for warning in done.warnings),
        "\n".join([f"{done.path} now holds this under [review]. Commit it, so that others use it too.", *keys]),
        "\n".join(seats),
        f"Next, {'' if done.is_ready else 'choose the parties and '}type: disputatio review",
    ]
    output.result("\n\n".join(parts))
    return Exit.SETTLED
