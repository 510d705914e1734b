"""Things to type in and choose from."""

from collections.abc import Sequence
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.reactive import reactive
from textual.widget import Widget
from textual.widgets import Input, OptionList, TextArea

from disputatio.tui.keymap import bind
from disputatio.tui.text import styles, untrusted


class Options(OptionList):
    BINDING_GROUP_TITLE = "Lists"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "cursor_down", "Next row", "list.down"),
        bind("k,up", "cursor_up", "Previous row", "list.up"),
        bind("enter", "select", "choose", "list.choose", "Choose this row", show=True),
    ]


class Line(Input):
    """A blinking cursor would keep a waiting console busy, so no field has one."""

    def on_mount(self) -> None:
        self.cursor_blink = False

    def joined(self, lines: Sequence[str]) -> str:
        return " ".join(lines)

    def on_paste(self, event: events.Paste) -> None:
        """An Input keeps only the first line of a paste."""
        if len(lines := [line.strip() for line in event.text.splitlines() if line.strip()]) > 1:
            event.text = self.joined(lines)
        elif lines and len(event.text.splitlines()) > 1:
            event.text = lines[0]


class _Area(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [bind("ctrl+underscore", "undo", "Undo the typing", "dialog.undo")]

    def on_mount(self) -> None:
        self.cursor_blink = False


class Lines(_Area):
    """A list, an item to a line."""


class Prose(_Area):
    """Enter belongs to the dialog around it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("ctrl+j,shift+enter", "break_line", "new line", "dialog.new_line", show=True)
    ]

    def action_break_line(self) -> None:
        self.insert("\n", maintain_selection_offset=False)


def choices_line(choices: Sequence[str], value: str) -> Text:
    return Text("  ").join(
        untrusted.line(f"● {choice}", styles.KEY) if choice == value else untrusted.line(f"○ {choice}", styles.MUTED)
        for choice in choices
    )


def stepped(choices: Sequence[str], value: str, step: int) -> str:
    return choices[(choices.index(value) + step) % len(choices)] if value in choices else choices[0]


class Choices(Widget, can_focus=True):
    """One of a few, on a line."""

    auto_links = reactive(False)
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("right,l,space", "step(1)", "change", "choice.next", "Next choice", show=True),
        bind("left,h", "step(-1)", "Previous choice", "choice.previous"),
    ]

    def __init__(self, choices: Sequence[str], value: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.choices = choices
        self.value = value if value in choices else choices[0]

    def render(self) -> Text:
        line = choices_line(self.choices, self.value)
        line.stylize(Style(meta={"@click": "step(1)"}))
        return line

    def action_step(self, step: int) -> None:
        self.value = stepped(self.choices, self.value, step)
        self.refresh()
