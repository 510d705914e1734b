"""The user's `config.toml` and `DISPUTATIO_*` variables. Flags beat variables, which beat the file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from disputatio.core import places
from disputatio.core.errors import InputError
from disputatio.core.text import read_text

Share = Annotated[float, Field(ge=0, le=1)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class PartyConfig(_Table):
    kind: str
    model: str | None = None
    url: str | None = None
    key_variable: str | None = None
    effort: str | None = None
    window: int | None = Field(default=None, gt=0)
    input_price: Price | None = None  # USD for a million tokens
    output_price: Price | None = None
    headers: dict[str, str] = {}
    header_variables: dict[str, str] = {}
    body: dict[str, JsonValue] = {}


class Thresholds(_Table):
    medium: Share | None = None
    high: Share | None = None
    critical: Share | None = None


class ClaimsConfig(Thresholds):
    merge_lead: float = Field(1.0, gt=0)
    energy_lambda: float = 1.0
    judge: str | None = None
    domains: dict[str, Thresholds] = {}


class Config(_Table):
    a: str | None = None
    b: str | None = None
    preset: Literal["local", "trial"] | None = None
    mode: Literal["auto", "interactive", "deadlock"] | None = None
    effort: str | None = None
    language: str | None = None
    max_rounds: int | None = Field(None, ge=1)
    timeout: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_output_tokens: int | None = Field(None, ge=1)
    budget: Price | None = None
    max_calls: int | None = Field(None, ge=0)
    theme: str = "dark"
    bell: bool = False
    parties: dict[str, PartyConfig] = {}
    claims: ClaimsConfig = Field(default_factory=ClaimsConfig)


_TABLES = ("parties", "claims")


def config_path() -> Path:
    return places.config_dir() / "config.toml"


def load_config() -> Config:
    path = config_path()
    values: dict[str, Any] = {}
    if path.exists():
        try:
            values = tomllib.loads(read_text(path, allow_empty=True).text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
    variables = {
        key: value
        for key in Config.model_fields
        if key not in _TABLES and (value := os.environ.get(f"DISPUTATIO_{key.upper()}"))
    }
    if "preset" in variables:  # a preset is a choice of both seats, so it beats the file's seats too
        values = {key: value for key, value in values.items() if key not in ("a", "b")}
    try:
        return Config.model_validate(values | variables)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        where = f"DISPUTATIO_{key.upper()}" if key in variables else f"{path}: {key}"
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise InputError(f"{where}: {cause}") from None
