"""The console's own files, read before the first frame and so without the engine's help."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from disputatio.core import places
from disputatio.core.errors import InputError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        return tomllib.loads(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def preference(name: str, default: str) -> str:
    """One key of `config.toml`, or its variable. Faults in that file are the engine's to report."""
    if given := os.environ.get(f"DISPUTATIO_{name.upper()}"):
        return given
    with suppress(InputError):
        return str(read_toml(places.config_dir() / "config.toml").get(name, default))
    return default


def wants_bell() -> bool:
    return preference("bell", "false").lower() in ("1", "true", "t", "yes", "y", "on")
