"""Long text in the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from disputatio.core.errors import InputError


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


def _run(command: list[str]) -> str:
    """What went wrong, if anything. An error must not escape while the console is suspended."""
    try:
        code = subprocess.call(command)
    except OSError as error:
        return f"Cannot start {command[0]}: {error.strerror}."
    return f"{command[0]} ended with code {code}, so the text stays as it was." if code else ""


def edit(app: App[Any], text: str, suffix: str = ".md") -> str:
    """The text as the editor left it. A run goes on meanwhile."""
    from disputatio.core.base.text import read_text

    command = _command()
    with tempfile.TemporaryDirectory(prefix="disputatio-") as folder:
        path = Path(folder) / f"text{suffix}"
        path.write_text(text, encoding="utf-8", errors="replace")
        try:
            with app.suspend():
                problem = _run([*command, str(path)])
        except SuspendNotSupported:
            problem = "This terminal cannot be handed to an editor."
        if problem:
            raise InputError(problem)
        return read_text(path, allow_empty=True).text.rstrip("\n")
