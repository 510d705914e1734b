"""The line in which a search is typed. What it searches stays in view, and answers to each letter."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.screen import ModalScreen
from textual.widgets import Static

from disputatio.tui.keymap import bind
from disputatio.tui.text import styles
from disputatio.tui.widgets.fields import Line


class Search(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("escape", "cancel", "End the search", "search.cancel"),
        bind("down", "match(1)", "Next match", "search.next"),
        bind("up", "match(-1)", "Previous match", "search.previous"),
    ]

    def __init__(self, seek: Callable[[str, int], bool]) -> None:
        super().__init__()
        self._seek = seek
        self._words = Line(placeholder="search", compact=True)
        self._remark = Static(id="remark")

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(Text("/", styles.KEY)), self._words, self._remark)

    def action_match(self, step: int) -> None:
        found = self._seek(self._words.value, step) or not self._words.value
        hint = Text("↑↓ matches  enter keep  esc end", styles.MUTED)
        self._remark.update(hint if found else styles.status("no match", "bad"))

    def on_input_changed(self) -> None:
        self.action_match(1)

    def on_input_submitted(self) -> None:
        self.dismiss()

    def action_cancel(self) -> None:
        self._seek("", 1)
        self.dismiss()
