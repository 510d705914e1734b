"""Click parameters from the core's options."""

from typing import Any

import click

from disputatio.cli.help import GroupedOption
from disputatio.core.base.options import OTHER, Option

_TYPES: dict[str, Any] = {"int": int, "number": float, "path": click.Path(readable=False, allow_dash=True)}

JSON = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def front_options() -> list[click.Parameter]:
    return [
        click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
        flag_of(
            Option("headless", "Print plain text, and open no console. A pipe does the same.", "flag", group=OTHER)
        ),
        flag_of(Option("events", "Print each event as a line of JSON, as it happens.", "flag", group=OTHER)),
    ]


def flag_of(option: Option) -> click.Option:
    default = option.default
    shown = f"{default:g}" if isinstance(default, float) else default
    if option.kind == "flag":
        flag = GroupedOption([option.flag], is_flag=True, help=option.help)
    else:
        flag = GroupedOption(
            [option.flag],
            type=click.Choice(option.choices, False) if option.choices else _TYPES.get(option.kind, str),
            multiple=option.repeat,
            metavar=option.metavar or None,
            help=option.help + ("" if default is None else f" Default: {shown}."),
        )
    flag.group = option.group
    return flag


def argument_of(option: Option) -> click.Argument:
    metavar = f"[{option.metavar or option.name.upper()}]" + ("..." if option.repeat else "")
    kind = _TYPES.get(option.kind, str)
    return click.Argument([option.name], type=kind, nargs=-1 if option.repeat else 1, required=False, metavar=metavar)
