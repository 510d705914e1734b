"""The one reader of the user's TOML files. It imports little, since the console needs it before its first frame."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.text import read_text
from disputatio.core.errors import InputError


def config_path() -> Path:
    return places.config_dir() / "config.toml"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, allow_empty=True).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def file_values() -> dict[str, Any]:
    path = config_path()
    return read_toml(path) if path.exists() else {}


def variable_of(key: str) -> str:
    return f"DISPUTATIO_{key.upper()}"


def preference(key: str, default: str) -> str:
    """One key, unchecked. A fault in the file is left for `load_config` to report."""
    if given := os.environ.get(variable_of(key)):
        return given
    with suppress(InputError):
        return str(file_values().get(key, default))
    return default


def is_on(key: str) -> bool:
    return preference(key, "false").lower() in ("1", "true", "t", "yes", "y", "on")
