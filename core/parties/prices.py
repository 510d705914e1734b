"""What a party's call costs and how much fits into it, as its provider says."""

from disputatio.core.parties.protocol import PartySpec, Usage
from disputatio.core.parties.table import provider_of
from disputatio.core.parties.tokens import estimate_tokens

__all__ = ["cost", "default_output_tokens", "estimate_tokens", "window"]


def cost(spec: PartySpec, usage: Usage) -> float | None:
    """In USD. None when the price is not known, which is not the same as free."""
    return provider_of(spec).cost(spec, usage)


def window(spec: PartySpec) -> int | None:
    return provider_of(spec).window(spec)


def default_output_tokens(spec: PartySpec, effort: str | None = None) -> int:
    return provider_of(spec).output_tokens(spec, effort or spec.effort)
