"""The line in which a list is filtered."""

from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from disputatio.tui.keymap import bind
from disputatio.tui.widgets.fields import Line

TYPING_PAUSE = 0.1  # seconds; a long list is searched once for a word, not for each letter


class Filter(Line):
    """It is there only while it has the keys or some words."""

    BINDING_GROUP_TITLE = "Filter"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter,down", "leave", "to the list", "filter.keep", "Keep the filter, and go to the list", show=True),
        bind("escape", "drop", "clear", "filter.clear", "Clear the filter", show=True),
    ]
    DEFAULT_CSS = "Filter { display: none; padding: 0 2; }"

    def __init__(self, target: Widget, placeholder: str = "Type to filter") -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self._target = target

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def action_leave(self) -> None:
        self.screen.set_focus(self._target)
        self.display = bool(self.value)

    def action_drop(self) -> None:
        self.value = ""
        self.action_leave()


def fits(words: str, text: str) -> bool:
    """Whether every word of a filter is in the text."""
    text = text.casefold()
    return all(word in text for word in words.casefold().split())
