"""Choosing the parties that sit when no flag names any: for this process, or for good in `config.toml`."""

import os
from collections.abc import Mapping, Sequence

from disputatio.core.base import places
from disputatio.core.base.atomic import replace_file
from disputatio.core.base.config import Config, load_config
from disputatio.core.base.config_file import config_path, variable_of
from disputatio.core.base.text import decode, encode_like, read_bytes
from disputatio.core.errors import InputError
from disputatio.core.parties import naming

Seats = Mapping[str, str]  # `preset`, or `a` and `b`

_KEYS = ("a", "b", "preset")


def named_seats(a: str | None, b: Sequence[str], preset: str | None) -> tuple[str | None, list[str]]:
    seated = naming.PRESETS[preset] if preset else None
    return a or (seated.a if seated else None), list(b) or ([seated.b] if seated else [])


def default_seats(config: Config) -> tuple[str | None, list[str]]:
    """The parties that sit when no flag names any."""
    a, b = named_seats(config.a, [config.b] if config.b else [], config.preset)
    vendors = naming.default_names()
    if vendors and a is None:
        a = vendors[0]
    if vendors and not b and a == "you":
        b = [vendors[0]]
    if vendors and not b:
        b = [next(vendor for vendor in reversed(vendors) if vendor != (a or "").partition(":")[0])]
    return a, b


def check_seats(seats: Seats) -> None:
    """Raises InputError for a party that is misnamed or cannot be called. It calls none."""
    config = load_config()
    preset = naming.PRESETS.get(seats.get("preset", ""))
    for name in (preset.a, preset.b) if preset else (seats["a"], seats["b"]):
        party = naming.parse_party(name, config)
        if cause := naming.missing(party):
            raise InputError(f"{party.label} is unavailable: {cause}.")


def use_seats(seats: Seats) -> None:
    """Until this process ends. Variables beat the file, and flags still beat these."""
    for key in _KEYS:
        os.environ[variable_of(key)] = seats.get(key, "")


def keep_seats(seats: Seats) -> None:
    """Everything else in the file stays as it is written."""
    import tomlkit

    path = config_path()
    load_config()  # a broken file is reported, and left alone
    data = read_bytes(path) if path.exists() else b""
    document = tomlkit.parse(decode(data, str(path), allow_empty=True).text)
    for key in _KEYS:
        if key not in seats:
            document.pop(key, None)
    document.update(seats)
    try:
        places.make_private(path.parent)
        replace_file(path, encode_like(tomlkit.dumps(document), data), private=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
