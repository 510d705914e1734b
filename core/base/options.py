"""Options as data. The command line, the console's form and the MCP tools are all made from these."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from disputatio.core.errors import InputError

MODES = ("auto", "interactive", "deadlock")
SEVERITIES = ("critical", "high", "medium", "low")
# The headings of `--help`. An option with no group is a common one, and comes before them.
GROUPS = ("What is reviewed", "What passes", "Running tests", "Parties", "Limits", "Other options")
SUBJECT, GATE, PROVING, PARTIES, LIMITS, OTHER = GROUPS

_TYPES: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "path": (str,),
    "int": (int,),
    "number": (int, float),
    "flag": (bool,),
    "object": (dict,),
}


_WANTED = {"int": "a whole number", "number": "a number", "flag": "true or false", "object": "a JSON object"}

Grant = Literal[
    "write",  # among the user's files
    "run",  # a model's commands, in the sandbox
    "secrets",  # send them unmasked
    "dismiss",  # close a finding for good
    "post",  # on a pull request
    "never",  # for the user alone
]


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    kind: Literal["text", "path", "int", "number", "flag", "object"] = "text"
    metavar: str = ""
    default: Any = None
    choices: tuple[str, ...] = ()
    repeat: bool = False
    minimum: float | None = None
    grant: Grant | None = None  # what an MCP server must have been started with to take it
    group: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        """The value, or the default for None; a list where the option repeats."""
        if self.repeat:
            given = value if isinstance(value, list | tuple) else [] if value is None else [value]
            return [self._checked_one(item) for item in given]
        if value is None:
            return False if self.kind == "flag" else self.default
        return self._checked_one(value)

    def _checked_one(self, value: Any) -> Any:
        value = str(value) if type(value) is int and self.metavar.startswith("NUMBER|") else value
        if type(value) not in _TYPES[self.kind] or (isinstance(value, float) and not math.isfinite(value)):
            raise InputError(f"{self.flag} takes {_WANTED.get(self.kind, 'text')}, not {value!r}.")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.flag} takes one of {', '.join(self.choices)}, not {value!r}.")
        if self.minimum is not None and value < self.minimum:
            raise InputError(f"{self.flag} must be at least {self.minimum:g}, not {value:g}.")
        if isinstance(value, str) and "\0" in value:
            raise InputError(f"{self.flag} cannot hold a NUL character.")
        if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
            raise InputError(f"{value!r} is not valid text. Check that the terminal and the locale agree.")
        return value


class MissingOption(InputError):
    """The console asks for the option's value; headless, this is an error like any other."""

    def __init__(self, message: str, option: Option) -> None:
        super().__init__(message)
        self.option = option


def under(group: str, *options: Option) -> tuple[Option, ...]:
    return tuple(replace(option, group=group) for option in options)


def grants_of(options: Iterable[Option], values: Mapping[str, Any]) -> list[Grant]:
    """What the options that were given ask for."""
    given = (option for option in options if values.get(option.name) not in (None, option.checked(None)))
    return list(dict.fromkeys(option.grant for option in given if option.grant))


def checked_values(options: Iterable[Option], values: Mapping[str, Any]) -> dict[str, Any]:
    known = {option.name: option for option in options}
    if unknown := sorted(values.keys() - known.keys()):
        raise InputError(f"Unknown option: {', '.join(unknown)}.")
    return {name: option.checked(values.get(name)) for name, option in known.items()}


ENCODING = Option(
    "encoding", "The encoding of files that are not UTF-8. Default: a guess.", metavar="NAME", group=OTHER
)

# These may be given anew to `resume` and `fork`.
SETTINGS = (
    Option(
        "a", "The model that leads, such as anthropic or ollama:qwen3; or `you`, to argue yourself.", metavar="PARTY"
    ),
    Option(
        "b", "The model that opposes it, such as openai or codex. Repeat it for a panel.", metavar="PARTY", repeat=True
    ),
    *under(
        PARTIES,
        Option(
            "preset",
            "Run models on this machine, with no key. `local` downloads 8 GB, and `trial` 270 MB.",
            choices=("local", "trial"),
        ),
        Option("single_model", "Let A's model play both sides. The run is marked as degraded.", "flag"),
        Option("require_both", "Fail if B is unavailable, and do not go on without it.", "flag"),
        Option("role", "Give one role, such as critic, to another party.", metavar="ROLE=PARTY", repeat=True),
        Option("effort", "How hard the models reason, or one role does.", metavar="[ROLE=]LEVEL", repeat=True),
        Option(
            "mode", "When to ask you: only at a limit (auto, the default), each round, or at a deadlock.", choices=MODES
        ),
        Option("language", "The language of replies. Default: that of your own text.", metavar="NAME"),
    ),
    *under(
        LIMITS,
        Option("budget", "Ask you before the cost could pass this.", "number", "USD", minimum=0),
        Option("max_calls", "Ask you before more calls than this. Each use of a tool counts.", "int", "N", minimum=0),
        Option("max_rounds", "The most rounds of argument.", "int", "N", minimum=1),
        Option("max_output_tokens", "The most that one call may write, with its reasoning.", "int", "N", minimum=1),
        Option("timeout", "How long one call may take. Default: 600 or more.", "number", "SECONDS", minimum=0.001),
    ),
    *under(
        OTHER,
        ENCODING,
        Option("remember", "Store the result in the project's register of claims.", "flag"),
        Option("send_secrets", "Do not mask private keys and tokens in what is sent.", "flag", grant="secrets"),
    ),
)

COMMON = (
    Option("file", "Background that the models may read: a file, a folder or a glob.", "path", "PATH", repeat=True),
    Option("recall", "Show the models what the register of claims holds on the subject.", "flag", group=OTHER),
    *SETTINGS,
)
