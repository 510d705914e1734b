"""What a flow asks of a role, once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from disputatio.core.run.calls.replies import Reply
from disputatio.core.run.calls.schema import Hints
from disputatio.core.run.roles import Role
from disputatio.core.tools import Tool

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
    read_root: Path | None = None
    editable: Mapping[str, str] = field(default_factory=dict)
