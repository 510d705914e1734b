"""What a flow asks of a role, once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from disputatio.core.base.tools import Tool
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.calls.schema import Hints
from disputatio.core.engine.roles import Role

R = TypeVar("R", bound=Reply)


@dataclass(frozen=True)
class Call(Generic[R]):
    key: str
    method: str
    role: Role[R]
    name: str
    seat: str
    sections: Mapping[str, str]
    facts: Mapping[str, Any] = field(default_factory=dict)
    hints: Hints | None = None
    check: Callable[[R], None] | None = None
    tools: Sequence[Tool] = ()
    files: Sequence[str] = ()
    editable: Mapping[str, str] = field(default_factory=dict)
