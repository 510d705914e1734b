"""Where in a flow the current task is. A step's key is its path from here, never its position in time."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Scope:
    method: str
    path: str = ""
    within: str = ""
    lanes: Mapping[str, int] = field(default_factory=dict)
    depth: int = 0  # of phases
    step: str = ""  # the call or step whose work this is
    cap: int | None = None  # an inner run's own cap on rounds

    def key(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name


current: ContextVar[Scope] = ContextVar("scope", default=Scope(method=""))  # noqa: B039 (it is frozen)


def entered(**changes: Any) -> AbstractContextManager[Scope]:
    return _in(replace(current.get(), **changes))


def outermost() -> AbstractContextManager[Scope]:
    """For what happens to the run as a whole, whichever task it arrives through."""
    return _in(Scope(method=""))


@contextmanager
def _in(scope: Scope) -> Iterator[Scope]:
    token = current.set(scope)
    try:
        yield scope
    finally:
        current.reset(token)


def beside(one: Mapping[str, int], other: Mapping[str, int]) -> bool:
    """Whether two sets of lanes are parallel branches, so that neither depends on the other."""
    return any(other.get(group, lane) != lane for group, lane in one.items())
