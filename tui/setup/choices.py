"""The ways to get two parties, as the first start offers them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from disputatio.core.errors import InputError
from disputatio.core.launch.default_seats import Seats, check_seats
from disputatio.core.parties import naming
from disputatio.tui.widgets.dialogs import Field

Typed = Mapping[str, str]


@dataclass(frozen=True)
class Way:
    name: str  # a part of the command line that makes the same choice
    title: str
    takes: str
    about: str
    seats: Callable[[Typed], Seats]  # raises InputError
    fields: tuple[Field, ...] = ()
    needs: Seats | None = None  # what must be installed, where that is known before anything is typed
    secret: bool = False  # its fields take keys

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


def _with_keys(typed: Typed) -> Seats:
    """The keys go into this process's environment, and nowhere else."""
    keys = {naming.KEY_VARIABLES[vendor]: key.strip() for vendor, key in typed.items() if key.strip()}
    if not all(key.isascii() and key.isprintable() and " " not in key for key in keys.values()):
        raise InputError("That holds characters that no key has. Paste it again.")
    os.environ.update(keys)
    keyed = [vendor for vendor in naming.VENDORS if has_key(vendor)]
    if not keyed:
        raise InputError("Paste at least one key.")
    return {"a": keyed[0], "b": keyed[-1]}


def has_key(vendor: str) -> bool:
    return bool(os.environ.get(naming.KEY_VARIABLES[vendor], "").strip())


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


def _preset(name: str, title: str, takes: str) -> Way:
    seats = {"preset": name}
    about = f"{naming.PRESETS[name].note} The download starts with the first run, which shows its progress."
    return Way(f"--preset {name}", title, takes, about, lambda typed: seats, needs=seats)


def ways() -> list[Way]:
    hints = {vendor: "already set; leave empty to keep it" * has_key(vendor) for vendor in naming.VENDORS}
    models = " and ".join(naming.DEFAULT_MODELS[vendor] for vendor in naming.VENDORS)
    return [
        Way(
            "API_KEY",
            "API keys",
            "Claude and GPT, on your own keys",
            f"Seats {models}. The vendors get your material, and bill you for each call. A key that you paste here "
            "is never stored, and is forgotten when you quit. With one key, its model takes both seats, and runs are "
            "marked as degraded.",
            _with_keys,
            tuple(Field(vendor, naming.KEY_VARIABLES[vendor], hint=hint) for vendor, hint in hints.items()),
            secret=True,
        ),
        _preset("local", "Local preset", "no key; about 8 GB to download, 16 GB of memory"),
        _preset("trial", "Trial preset", "no key; 270 MB; only shows the mechanics"),
        Way(
            "ollama:",
            "Ollama",
            "no key; models that you have pulled",
            "Two models that you have pulled; `ollama list` names them. Models of different families check each "
            "other best. OLLAMA_HOST gives the address, if it is not the usual one.",
            lambda typed: _pair(typed, "ollama:{}"),
            _seat_fields("Model", "as `ollama list` names it"),
        ),
        Way(
            "chat:",
            "Another server",
            "any Chat Completions address",
            "vLLM, llama.cpp, LM Studio, OpenRouter, Gemini, or any other that speaks Chat Completions. It gets the "
            f"key in {naming.KEY_VARIABLES['chat']}, if that is set, and never a vendor's key.",
            _on_a_server,
            (
                Field("url", "Address", hint="http://localhost:8000/v1", required=True),
                *_seat_fields("Model", "as the server names it"),
            ),
        ),
        Way(
            "codex",
            "Codex",
            "your Codex login, in seat B",
            "Your own Codex CLI and login take seat B, in a read-only sandbox. Seat A is any other party: "
            f"{naming.FORMS}.",
            lambda typed: {"a": typed["a"].strip(), "b": "codex"},
            _seat_fields("Party", "such as anthropic, or ollama:MODEL")[:1],
            needs={"a": "codex", "b": "codex"},
        ),
        Way(
            "--a PARTY --b PARTY",
            "Name the parties",
            "any mix of these",
            f"Any two of {naming.FORMS}, or names from your config.toml.",
            _pair,
            _seat_fields("Party", "such as anthropic, or ollama:MODEL"),
        ),
    ]
