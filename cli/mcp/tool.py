"""A tool of the MCP server. Its arguments are the core's options, which also check them."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disputatio.core.base.options import Grant, Option, checked_values, grants_of
from disputatio.core.errors import InputError
from disputatio.core.workspace.withholding import withheld

Tell = Callable[[str], Awaitable[None]]  # sends a line of progress
Result = dict[str, Any]  # one whose `error` is set goes out as a tool error

Granted = frozenset[Grant]

RUN = Option("run", "A run's id, either end of one, or `last`.")
_JSON_TYPES = {"int": "integer", "number": "number", "flag": "boolean", "object": "object"}
_REFUSALS: dict[str, str] = {
    "write": "This server was started without --allow-write, so it does not write to the user's files.",
    "run": "This server was started without --allow-run, so it runs no commands.",
    "secrets": "This server was started without --allow-secrets, so it sends no secret unmasked.",
    "dismiss": "This server was started without --allow-dismiss, so it closes no finding for good.",
    "post": "This server was started without --allow-post, so it posts nothing on GitHub.",
    "never": "Only the user can set this, on the command line or in their config.",
}


def require(needed: Iterable[str], granted: Granted, cure: str) -> None:
    if lacking := [grant for grant in needed if grant not in granted]:
        raise InputError(f"{_REFUSALS[lacking[0]]} {cure}")


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    options: tuple[Option, ...]
    use: Callable[[dict[str, Any], Tell], Awaitable[Result]]
    required: tuple[str, ...] = ()
    only_reads: bool = False
    reaches_out: bool = False  # to a model, or to GitHub

    def offered(self, granted: Granted) -> list[Option]:
        return [option for option in self.options if option.grant in (None, *granted)]

    def schema(self, granted: Granted) -> dict[str, Any]:
        properties = {option.name: _schema(option) for option in self.offered(granted)}
        return {"type": "object", "properties": properties, "required": [*self.required], "additionalProperties": False}

    def checked(self, arguments: Mapping[str, Any], granted: Granted) -> dict[str, Any]:
        options = {option.name: option for option in self.options}
        if unknown := sorted(arguments.keys() - options.keys()):
            known = ", ".join(option.name for option in self.offered(granted)) or "none"
            raise InputError(f"{self.name} has no argument {', '.join(unknown)}. It has: {known}.")
        values = checked_values(self.options, {name: _meant(options[name], given) for name, given in arguments.items()})
        if missing := [name for name in self.required if values[name] is None]:
            raise InputError(f"{self.name} needs {', '.join(missing)}.")
        for option in self.options:
            require(grants_of([option], values), granted, f"Leave out {option.name}.")
            if option.kind == "path" and not option.grant and "secrets" not in granted:
                _refuse_withheld(values[option.name] if option.repeat else [values[option.name] or "."], granted)
        return values


def _refuse_withheld(names: list[str], granted: Granted) -> None:
    """A file that is named by itself would be read, whatever it holds."""
    files = {Path.cwd() / os.path.expanduser(name): name for name in names}  # noqa: PTH111 - Path's raises on "~draft"
    for file, reason in withheld(filter(os.path.isfile, files)).items():
        require(["secrets"], granted, f"Leave out {files[file]}, which {reason}.")


def plain_tool(
    name: str, about: str, work: Callable[..., Result], *options: Option, needs: int = 0, **traits: bool
) -> Tool:
    """It calls a function in a thread. The first `needs` options are required."""

    async def use(values: dict[str, Any], tell: Tell) -> Result:
        return await asyncio.to_thread(work, **values)

    return Tool(name, about, options, use, tuple(option.name for option in options[:needs]), **traits)


def _meant(option: Option, value: Any) -> Any:
    """Some clients send every argument as a string, with a list, an object or a number as JSON inside it."""
    if isinstance(value, str) and (option.repeat or option.kind in _JSON_TYPES):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            if isinstance(parsed, list) or option.kind in _JSON_TYPES:
                return parsed
    return value


def _schema(option: Option) -> dict[str, Any]:
    one: dict[str, Any] = {"type": _JSON_TYPES.get(option.kind, "string")}
    if option.choices:
        one["enum"] = list(option.choices)
    if option.minimum is not None:
        one["minimum"] = option.minimum
    form = f" As {option.metavar}." if "=" in option.metavar else ""
    default = {} if option.default is None else {"default": option.default}
    return ({"type": "array", "items": one} if option.repeat else one) | {"description": option.help + form} | default
