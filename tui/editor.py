"""Long text in the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from disputatio.core.errors import InputError

# How each editor is told of a line. Any other gets `+LINE PATH`.
_AT_LINE = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx", "helix"), ("{path}:{line}",)),
    **dict.fromkeys(("idea", "pycharm", "webstorm", "goland", "kate", "mate"), ("--line", "{line}", "{path}")),
}


def is_set() -> bool:
    return bool((os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip())


def _command() -> list[str]:
    try:
        command = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except ValueError as error:
        raise InputError(f"$VISUAL or $EDITOR is not a command: {error}.") from None
    if not command:
        raise InputError("No editor is set. Name one in $VISUAL or $EDITOR.")
    return command


def _run(app: App[Any], command: list[str]) -> None:
    """An error must not escape while the console is suspended."""
    try:
        with app.suspend():
            try:
                problem = f"{command[0]} ended with code {code}." if (code := subprocess.call(command)) else ""
            except OSError as error:
                problem = f"Cannot start {command[0]}: {error.strerror}."
    except SuspendNotSupported:
        problem = "This terminal cannot be handed to an editor."
    if problem:
        raise InputError(problem)


def open_at(app: App[Any], path: Path, line: int) -> None:
    command = _command()
    form = _AT_LINE.get(Path(command[0]).stem, ("+{line}", "{path}"))
    _run(app, [*command, *(word.format(path=path.absolute(), line=line) for word in form)])


def edit(app: App[Any], text: str, suffix: str = ".md") -> str:
    """The text as the editor left it. A run goes on meanwhile."""
    from disputatio.core.base.text import read_text

    command = _command()
    with tempfile.TemporaryDirectory(prefix="disputatio-") as folder:
        path = Path(folder) / f"text{suffix}"
        path.write_text(text, encoding="utf-8", errors="replace")
        _run(app, [*command, str(path)])
        return read_text(path, allow_empty=True).text.rstrip("\n")


def view(app: App[Any], text: str) -> None:
    """A read-only copy. If it is saved all the same, it is kept."""
    command, data = _command(), text.encode(errors="replace")
    path = Path(tempfile.mkdtemp(prefix="disputatio-")) / "read-only.md"
    path.write_bytes(data)
    path.chmod(0o400)
    try:
        _run(app, [*command, str(path)])
    finally:
        if path.exists() and path.read_bytes() != data:
            app.notify(f"That was a copy, so nothing else has changed. Your version is kept in {path}", timeout=30)
        else:
            path.unlink(missing_ok=True)
            with suppress(OSError):  # it holds a file that was saved under another name
                path.parent.rmdir()
