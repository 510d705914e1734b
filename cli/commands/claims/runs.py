"""`claims lift` and `claims test`: a method's own command, with a contradiction in place of its argument."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli.commands.methods import method_command, show_dry_run
from disputatio.core.methods.table import METHODS

if TYPE_CHECKING:
    from disputatio.core.engine.flow import RunRequest


def _params(method: str) -> list[click.Parameter]:
    return [click.Argument(["record"], metavar="ID"), *method_command(METHODS[method]).params[1:]]


def _launch(
    method: str, record: str, side: str | None, dry_run: bool, headless: bool, as_json: bool, events: bool, **given: Any
) -> int:
    from disputatio.cli import display

    def order(extra: Mapping[str, Any]) -> "RunRequest":
        from disputatio.core.runs import register

        values = {**given, **extra}
        return register.lift_order(record, values) if method == "lift" else register.loop_order(record, side, values)

    if dry_run:
        return show_dry_run(order({}), as_json=as_json)
    return display.play(display.starter(order), headless=headless, as_json=as_json, events=events)


@click.command(params=_params("lift"))
def lift(**arguments: Any) -> int:
    """Run a lift on a contradiction.

    If it is accepted, its conditions become bridge rules.
    """
    return _launch("lift", side=None, **arguments)


@click.command(params=_params("loop"))
@click.option("--claim", "side", metavar="CLAIM", help="The side to test, by its id. Default: the first.")
def test(**arguments: Any) -> int:
    """Test one side against --corpus; its fate becomes evidence."""
    return _launch("loop", **arguments)
