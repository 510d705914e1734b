"""`resume` and `fork`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from disputatio.cli import display
from disputatio.cli.finding import find_run
from disputatio.cli.parameters import flag_of, front_options
from disputatio.core.base.options import SETTINGS
from disputatio.core.errors import InputError

if TYPE_CHECKING:
    from disputatio.core.runs.session import Session


def _settings() -> list[click.Parameter]:
    return [*map(flag_of, SETTINGS), *front_options()]


@click.command(params=_settings())
@click.argument("run")
@click.option("--answer", metavar="KEY", help="The answer to the question that the run waits on.")
@click.option("--note", default="", help="A note for all parties; or the text of an answer that needs one.")
@click.option("--set", metavar="FIELD=VALUE", multiple=True, help="Change a field of the question's form.")
@click.option("--reply", metavar="FILE", help="The JSON reply of the seat `you`; - for standard input.")
def resume(run: str, reply: str | None, headless: bool, as_json: bool, events: bool, **arguments: Any) -> int:
    """Go on from where a run stopped. RUN is an id, either end of one, or `last`.

    No finished call is made again. Limits, effort, mode and seats may be given anew.
    """
    folder = find_run(run)
    given = None if reply is None else _read_reply(reply)

    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.runs import requests

        return requests.resume(folder, reply=given, **{**arguments, **extra})

    return display.play(begin, headless=headless, as_json=as_json, events=events)


def _read_reply(path: str) -> dict[str, Any]:
    from disputatio.core.base.text import read_text

    try:
        reply = json.loads(display.read_stdin() if path == "-" else read_text(Path(path)).text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The reply is not valid JSON: {error}") from None
    if not isinstance(reply, dict):
        raise InputError("A reply is one JSON object, in the schema that the run's `question` gives.")
    return reply


@click.command(params=_settings())
@click.argument("run")
@click.option("--at", required=True, metavar="ROLE", help="The first call to make anew, such as lead-r2.")
@click.option("--note", default="", help="A note for all parties.")
def fork(run: str, headless: bool, as_json: bool, events: bool, **arguments: Any) -> int:
    """Start a new run that keeps every step before a role's call, and those that ran beside it.

    The steps that are kept are not paid for again, and the first run stays as it is.
    """
    folder = find_run(run)

    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.runs import requests

        return requests.fork(folder, **{**arguments, **extra})

    return display.play(begin, headless=headless, as_json=as_json, events=events)
