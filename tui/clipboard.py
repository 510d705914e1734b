"""Copying, through the terminal (OSC 52), which also works over SSH."""

from typing import Any

from textual.app import App

from disputatio.tui.text import untrusted


def copy(app: App[Any], text: str, what: str) -> None:
    app.copy_to_clipboard(untrusted.editable(text))
    app.notify(f"Copied {what}.", timeout=2)
