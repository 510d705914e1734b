"""`resume` and `fork`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli import display
from disputatio.cli.parameters import flag_of, front_options
from disputatio.core.errors import InputError
from disputatio.core.options import SETTINGS
from disputatio.core.run.journal.store import Store

if TYPE_CHECKING:
    from disputatio.core.launch.session import Session


def _settings() -> list[click.Parameter]:
    return [*map(flag_of, SETTINGS), *front_options()]


@click.command(params=_settings())
@click.argument("run")
@click.option("--answer", metavar="KEY", help="The answer to the question that the run waits on.")
@click.option("--note", default="", help="A note for all parties; or the text of an answer that needs one.")
@click.option("--set", "fields", metavar="FIELD=VALUE", multiple=True, help="Change a field of the question's form.")
def resume(
    run: str,
    answer: str | None,
    note: str,
    fields: tuple[str, ...],
    headless: bool,
    as_json: bool,
    events: bool,
    **values: Any,
) -> int:
    """Go on from where a run stopped. RUN is an id, a unique prefix, or `last`.

    No finished call is made again. Limits, effort, mode and seats may be given anew.
    """
    if bare := [field for field in fields if "=" not in field]:
        raise InputError(f"--set takes FIELD=VALUE, not {bare[0]!r}.")
    form = dict(field.split("=", 1) for field in fields)
    folder = Store.of().find(run)

    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.launch import begin

        return begin.resume(folder, {**values, **extra}, answer=answer, fields=form, note=note)

    return display.play(begin, headless=headless, as_json=as_json, events=events)


@click.command(params=_settings())
@click.argument("run")
@click.option("--at", required=True, metavar="ROLE", help="The first call to make anew, such as lead-r2.")
@click.option("--note", default="", help="A note for all parties.")
def fork(run: str, at: str, note: str, headless: bool, as_json: bool, events: bool, **values: Any) -> int:
    """Start a new run that keeps every step before a role's call, and those that ran beside it.

    The steps that are kept are not paid for again, and the first run stays as it is.
    """
    folder = Store.of().find(run)

    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.launch import begin

        return begin.fork(folder, at, {**values, **extra}, note=note)

    return display.play(begin, headless=headless, as_json=as_json, events=events)
