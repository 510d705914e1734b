"""The register of claims. The names here are its public API; each is loaded when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from disputatio.core.claims.model import Added, Answer, Claim, Draft, Impact, Judgement, Record, Revision, Step
    from disputatio.core.claims.register import Register

__all__ = ["Added", "Answer", "Claim", "Draft", "Impact", "Judgement", "Record", "Register", "Revision", "Step"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'register' if name == 'Register' else 'model'}"), name)
