"""The tool with which a party tries a command before it commits itself."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from disputatio.core.base.plain import one_line
from disputatio.core.base.tools import Tool, ToolResult
from disputatio.core.review.proofs import RUN_TOOL
from disputatio.core.review.proofs.executor import Executor
from disputatio.core.review.proofs.replies import Proof
from disputatio.core.sandbox.variants import Variant

_DESCRIPTION = (
    "Run a shell line on a fresh copy of the project, in the sandbox in which proofs run. There is no network, and "
    "nothing is kept from one use to the next. Returns the exit code and the end of the output."
)


class _Attempt(Proof):
    base: bool = False


def _list_of(description: str, *names: str) -> dict[str, Any]:
    item = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": list(names)}
    return {"type": "array", "description": description, "items": item}


def run_tool(executor: Executor, revised: Callable[[], Mapping[str, str]], *, has_base: bool) -> Tool:
    properties = {
        "command": {"type": "string", "description": "A line for /bin/sh."},
        "files": _list_of("New files to add first.", "path", "content"),
        "fix": _list_of("Edits to make first; `old` must occur exactly once in its file.", "path", "old", "new"),
    }
    if has_base:
        properties["base"] = {"type": "boolean", "description": "Run it on the code as it was before the change."}

    async def use(arguments: dict[str, Any]) -> ToolResult:
        try:
            attempt = _Attempt.model_validate(arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            problem = f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}"
            return ToolResult(f"Nothing was run. {problem}.", f"run: {problem}", failed=True)
        variant = Variant(
            base=attempt.base,
            revised={} if attempt.base else revised(),
            edits=[(edit.path, edit.old, edit.new) for edit in attempt.fix],
            added=[(file.path, file.content) for file in attempt.files],
        )
        ran = await executor.shown("a party's command", attempt.command, variant)
        ending = f"Error: {ran.problem}" if ran.problem else f"Exit code {ran.exit_code}"
        text = f"{ending}. " + (f"The end of its output:\n{ran.output}" if ran.output else "There was no output.")
        summary = f"ran {one_line(attempt.command, 80)} ({ran.problem or f'exit {ran.exit_code}'})"
        return ToolResult(text, summary, failed=bool(ran.problem))

    return Tool(RUN_TOOL, _DESCRIPTION, {"type": "object", "properties": properties, "required": ["command"]}, use)
