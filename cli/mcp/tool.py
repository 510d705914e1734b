"""A tool of the MCP server. Its arguments are the core's options, which also check them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from disputatio.core.errors import InputError
from disputatio.core.options import Option, checked_values

Tell = Callable[[str], Awaitable[None]]  # sends a line of progress
Result = dict[str, Any]  # one whose `error` is set goes out as a tool error

_JSON_TYPES = {"text": "string", "path": "string", "int": "integer", "number": "number", "flag": "boolean"}
WRITE_FLAG = "This server was started without --allow-write, so it does not write to the user's files."


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    options: tuple[Option, ...]
    use: Callable[[dict[str, Any], Tell], Awaitable[Result]]
    required: tuple[str, ...] = ()
    only_reads: bool = False
    calls_models: bool = False

    def offered(self, allow_write: bool) -> list[Option]:
        return [option for option in self.options if allow_write or not option.writes]

    def schema(self, allow_write: bool) -> dict[str, Any]:
        properties = {option.name: _schema(option) for option in self.offered(allow_write)}
        return {"type": "object", "properties": properties, "required": [*self.required], "additionalProperties": False}

    def checked(self, arguments: Mapping[str, Any], allow_write: bool) -> dict[str, Any]:
        if unknown := sorted(arguments.keys() - {option.name for option in self.options}):
            known = ", ".join(option.name for option in self.offered(allow_write)) or "none"
            raise InputError(f"{self.name} has no argument {', '.join(unknown)}. It has: {known}.")
        values = checked_values(self.options, arguments)
        if missing := [name for name in self.required if values[name] is None]:
            raise InputError(f"{self.name} needs {', '.join(missing)}.")
        if not allow_write and (writing := [o.name for o in self.options if o.writes and values[o.name]]):
            raise InputError(f"{WRITE_FLAG} Leave out {', '.join(writing)}: the result is then kept with the run.")
        return values


def _schema(option: Option) -> dict[str, Any]:
    one: dict[str, Any] = {"type": _JSON_TYPES[option.kind]}
    if option.choices:
        one["enum"] = list(option.choices)
    if option.minimum is not None:
        one["minimum"] = option.minimum
    form = f" As {option.metavar}." if "=" in option.metavar else ""
    default = {} if option.default is None else {"default": option.default}
    return ({"type": "array", "items": one} if option.repeat else one) | {"description": option.help + form} | default
