"""Click parameters from the core's options."""

from typing import Any

import click

from disputatio.core.base.options import Option

_TYPES: dict[str, Any] = {"int": int, "number": float, "path": click.Path(readable=False, allow_dash=True)}

JSON = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def front_options() -> list[click.Parameter]:
    return [
        click.Option(["--headless"], is_flag=True, help="No console. Implied when stdout is not a terminal."),
        click.Option(["--json", "as_json"], is_flag=True, help="Headless, with the result as one JSON object."),
        click.Option(["--events"], is_flag=True, help="Headless, with every event as a JSON line, as it happens."),
    ]


def flag_of(option: Option, default: object = None) -> click.Option:
    if option.kind == "flag":
        return click.Option([option.flag], is_flag=True, help=option.help)
    default = option.default if default is None else default
    shown = f"{default:g}" if isinstance(default, float) else default
    return click.Option(
        [option.flag],
        type=click.Choice(option.choices, case_sensitive=False) if option.choices else _TYPES.get(option.kind, str),
        multiple=option.repeat,
        metavar=option.metavar or None,
        help=option.help + ("" if default is None else f" Default: {shown}."),
    )


def argument_of(option: Option) -> click.Argument:
    metavar = f"[{option.metavar or option.name.upper()}]" + ("..." if option.repeat else "")
    kind = _TYPES.get(option.kind, str)
    return click.Argument([option.name], type=kind, nargs=-1 if option.repeat else 1, required=False, metavar=metavar)
