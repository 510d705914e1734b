"""The user's `config.toml` and `DISPUTATIO_*` variables. Flags beat variables, which beat the file."""

import os
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from disputatio.core.base.config_file import config_path, file_values, variable_of
from disputatio.core.errors import InputError

__all__ = ["Config", "PartyConfig", "SandboxConfig", "Thresholds", "config_path", "load_config"]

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


class SandboxConfig(_Table):
    read: list[str] = []
    env: list[str] = []
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    memory_mb: int = Field(default=2048, ge=16)
    disk_mb: int = Field(default=1024, ge=1)
    processes: int = Field(default=512, ge=8)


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
    sandbox: SandboxConfig = Field(default_factory=SandboxConfig)


_TABLES = ("parties", "claims", "sandbox")


def load_config() -> Config:
    values = file_values()
    variables = {
        key: value for key in Config.model_fields if key not in _TABLES and (value := os.environ.get(variable_of(key)))
    }
    if "preset" in variables:  # a preset is a choice of both seats, so it beats the file's seats too
        values = {key: value for key, value in values.items() if key not in ("a", "b")}
    try:
        return Config.model_validate(values | variables)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        where = variable_of(key) if key in variables else f"{config_path()}: {key}"
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise InputError(f"{where}: {cause}") from None
