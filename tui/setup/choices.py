"""Each way to get two parties, as the first start offers them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.default_seats import Seats, check_seats
from disputatio.core.parties.provider import Provider, fits_a_header, variable
from disputatio.core.parties.table import PROVIDERS
from disputatio.tui.widgets.dialogs import Field

Typed = Mapping[str, str]
_OFFERED_APART = ("local", "ollama", "chat", "codex")


@dataclass(frozen=True)
class Setup:
    name: str  # a part of the command line that makes the same choice
    title: str
    takes: str
    about: str
    seats: Callable[[Typed], Seats]  # raises InputError
    fields: tuple[Field, ...] = ()
    needs: Seats | None = None  # what must be installed, where that is known before anything is typed

    @property
    def on_the_command_line(self) -> str:
        return next((how for how, _ in naming.CHOICES if self.name in how), self.name)

    def lacks(self) -> str:
        try:
            if self.needs:
                check_seats(self.needs)
        except InputError as error:
            return str(error).partition("unavailable: ")[2] or str(error)
        return ""


def _set_variables(typed: Typed) -> None:
    """They go into this process's environment, and nowhere else."""
    values = {name: value.strip() for name, value in typed.items() if name.isupper() and value.strip()}
    if unfit := [name for name, value in values.items() if " " in value or not fits_a_header(value)]:
        raise InputError(f"{unfit[0]} holds a space or a character that it cannot have. Paste it again.")
    os.environ.update(values)


def _variable_field(name: str, hint: str = "", *, secret: bool = False) -> Field:
    return Field(name, name, hint="already set; leave empty to keep it" if variable(name) else hint, secret=secret)


def _with_keys(typed: Typed) -> Seats:
    _set_variables(typed)
    keyed = [vendor for vendor in naming.VENDORS if naming.has_key(vendor)]
    if not keyed:
        raise InputError("Paste at least one key.")
    return {"a": keyed[0], "b": keyed[-1]}


def _pair(typed: Typed, form: str = "{}") -> Seats:
    a = typed["a"].strip()
    return {"a": form.format(a), "b": form.format(typed["b"].strip() or a)}


def _on_a_server(typed: Typed) -> Seats:
    return {seat: f"chat:{model}@{typed['url'].strip()}" for seat, model in _pair(typed).items()}


def _seat_fields(what: str, a: str) -> tuple[Field, Field]:
    return (
        Field("a", f"{what} for seat A, which leads", hint=a, required=True),
        Field("b", f"{what} for seat B, which opposes", hint="if empty, A sits twice and runs are marked as degraded"),
    )


def _preset(name: str, title: str, takes: str) -> Setup:
    seats = {"preset": name}
    about = f"{naming.PRESETS[name].note} The download starts with the first run, which shows its progress."
    return Setup(f"--preset {name}", title, takes, about, lambda typed: seats, needs=seats)


def _hosted(provider: Provider) -> Setup:
    """Two models of a provider that needs no more than its variables."""
    form, settings = provider.form or f"{provider.kind}:MODEL", provider.settings

    def seats(typed: Typed) -> Seats:
        _set_variables(typed)
        return _pair(typed, provider.kind + ":{}")

    optional = "if your cloud's usual credentials are not at hand" if provider.key_is_optional else ""
    fields = (
        *_seat_fields("Model", f"such as {provider.example}"),
        *(_variable_field(name, hint) for name, hint in settings.items()),
        *(_variable_field(name, optional, secret=True) for name in provider.key_variables[:1]),
    )
    takes = "your cloud's usual credentials" if provider.key_is_optional else f"a key: {provider.key_variables[0]}"
    return Setup(f"--a {form} --b {form}", provider.title, takes, provider.about, seats, fields)


def setups() -> list[Setup]:
    hosted = [p for p in PROVIDERS.values() if p.kind not in _OFFERED_APART and not (p.is_vendor or p.is_person)]
    models = " and ".join(naming.DEFAULT_MODELS[vendor] for vendor in naming.VENDORS)
    return [
        Setup(
            "API_KEY",
            "API keys",
            "Claude and GPT, on your own keys",
            f"Seats {models}. The vendors get your material, and bill you for each call. A key that you paste here "
            "is never stored, and is forgotten when you quit. With one key, its model takes both seats, and runs are "
            "marked as degraded.",
            _with_keys,
            tuple(_variable_field(naming.KEY_VARIABLES[vendor], secret=True) for vendor in naming.VENDORS),
        ),
        _preset("local", "Local preset", "no key; about 8 GB to download, 16 GB of memory"),
        _preset("trial", "Trial preset", "no key; 270 MB; only shows the mechanics"),
        Setup(
            "ollama:",
            "Ollama",
            "no key; models that you have pulled",
            "Two models that you have pulled; `ollama list` names them. Models of different families check each "
            "other best. OLLAMA_HOST gives the address, if it is not the usual one.",
            lambda typed: _pair(typed, "ollama:{}"),
            _seat_fields("Model", "as `ollama list` names it"),
        ),
        Setup(
            "chat:",
            "Another server",
            "any Chat Completions address",
            "vLLM, llama.cpp, LM Studio, or any other that speaks Chat Completions. It gets the "
            f"key in {naming.KEY_VARIABLES['chat']}, if that is set, and never a vendor's key.",
            _on_a_server,
            (
                Field("url", "Address", hint="http://localhost:8000/v1", required=True),
                *_seat_fields("Model", "as the server names it"),
            ),
        ),
        *map(_hosted, hosted),
        Setup(
            "codex",
            "Codex",
            "your Codex login, in seat B",
            "Your own Codex CLI and login take seat B, with only the tools of its role. Seat A is any other party: "
            f"{naming.FORMS}.",
            lambda typed: {"a": typed["a"].strip(), "b": "codex"},
            _seat_fields("Party", "such as anthropic, or ollama:MODEL")[:1],
            needs={"a": "codex", "b": "codex"},
        ),
        Setup(
            "--a PARTY --b PARTY",
            "Name the parties",
            "any mix of these, or `you` in a seat",
            f"Any two of {naming.FORMS}, or names from your config.toml.",
            _pair,
            _seat_fields("Party", "such as anthropic, or ollama:MODEL"),
        ),
    ]
