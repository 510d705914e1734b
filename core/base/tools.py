"""What a role may be given to look things up with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ToolResult:
    text: str  # for the model; says so when it was cut
    summary: str  # one line for people, such as "read src/app.py:1-200"
    paths: tuple[str, ...] = ()  # files whose content the model was shown
    failed: bool = False
    spans: tuple[tuple[str, str, int, int], ...] = ()  # what came back whole: path, side, and its first and last line


@dataclass(frozen=True)
class Tool:
    """`use` answers bad arguments with a failed result; it raises only for a bug of ours."""

    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema
    use: Callable[[dict[str, Any]], Awaitable[ToolResult]]
