"""Kinds of reply field that several methods use."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

Confidence = Literal["low", "medium", "high"]
WEIGHTS: dict[Confidence, float] = {"low": 0.3, "medium": 0.6, "high": 0.9}  # as the register keeps it


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _without_blanks(items: list[str]) -> list[str]:
    return [item.strip() for item in items if item.strip()]


# For a field that a model may as well read as one text or as a list.
Items = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_without_blanks)]
