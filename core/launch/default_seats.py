"""Choosing the parties that sit when no flag names any: for this process, or for good in `config.toml`."""

import json
import os
import re
import tomllib
from collections.abc import Mapping

from disputatio.core import places
from disputatio.core.config import config_path, load_config
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.text import decode, encode_like, read_bytes

Seats = Mapping[str, str]  # `preset`, or `a` and `b`

_KEYS = ("a", "b", "preset")
_SEAT_LINE = re.compile(rf"^[ \t]*({'|'.join(_KEYS)})[ \t]*=.*\n?", re.MULTILINE)
_FIRST_TABLE = re.compile(r"^[ \t]*\[|\Z", re.MULTILINE)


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
        os.environ[f"DISPUTATIO_{key.upper()}"] = seats.get(key, "")


def keep_seats(seats: Seats) -> None:
    """Everything else in the file stays as it is written."""
    path = config_path()
    load_config()  # a broken file is reported, and left alone
    data = read_bytes(path) if path.exists() else b""
    before = decode(data, str(path), allow_empty=True).text
    end = next(_FIRST_TABLE.finditer(before)).start()
    lines = "".join(f"{key} = {json.dumps(name, ensure_ascii=False)}\n" for key, name in seats.items())
    after = lines + _SEAT_LINE.sub("", before[:end]) + before[end:]
    wanted = {key: value for key, value in tomllib.loads(before).items() if key not in _KEYS} | dict(seats)
    try:
        is_right = tomllib.loads(after) == wanted
    except tomllib.TOMLDecodeError:
        is_right = False
    if not is_right:
        raise InputError(f"The seats in {path} cannot be changed safely. Set them there yourself:\n{lines}")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        places.make_private(target.parent)
        draft.write_bytes(encode_like(after, data))
        draft.chmod(target.stat().st_mode if data else 0o600)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
