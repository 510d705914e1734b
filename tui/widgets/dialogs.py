"""Small questions of the console's own. They sit at the foot of the screen, so what they are about stays in view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static, TextArea

from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.keymap import bind
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage
from disputatio.tui.widgets.fields import Choices, Line, Lines, Options, Prose
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Esc gives None."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("escape", "dismiss", "cancel", "dialog.cancel", show=True)]

    def frame(self, title: str) -> VerticalScroll:
        frame = VerticalScroll(classes="dialog", can_focus=False)
        frame.border_title = untrusted.content(title)
        return frame


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("y,enter", "dismiss(True)", "yes", "dialog.yes", show=True),
        bind("n", "dismiss(False)", "no", "dialog.no", show=True),
    ]

    def __init__(self, question: str, title: str = "Confirm") -> None:
        super().__init__()
        self._question, self._heading = question, title

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            yield Static(untrusted.text(self._question))
        yield KeyBar()


@dataclass(frozen=True)
class MenuItem:
    value: str
    label: str
    key: str = ""
    about: str = ""


class Menu(Dialog[str]):
    """Gives the chosen item's value."""

    def __init__(self, title: str, items: Sequence[MenuItem], current: str = "") -> None:
        super().__init__()
        self._heading, self._items = title, items
        self._current = next((number for number, item in enumerate(items) if item.value == current), 0)

    def compose(self) -> ComposeResult:
        labels = [untrusted.line(item.label) for item in self._items]
        widest = max(label.cell_len for label in labels)
        keys = max(len(item.key) for item in self._items)
        rows = [
            Text.assemble(
                (item.key.ljust(keys + 2) if keys else "", styles.KEY),
                label + " " * (widest + 2 - label.cell_len),
                untrusted.line(item.about, styles.MUTED),
            )
            for item, label in zip(self._items, labels, strict=True)
        ]
        with self.frame(self._heading):
            yield from self.above()
            yield Options(*rows)
        yield KeyBar()

    def above(self) -> ComposeResult:
        return ()

    def on_mount(self) -> None:
        self.query_one(Options).highlighted = self._current

    def on_key(self, event: events.Key) -> None:
        if chosen := next(
            (item for item in self._items if item.key and item.key in (event.character, event.key)), None
        ):
            event.stop()
            self.dismiss(chosen.value)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._items[event.option_index].value)


class Preview(Menu):
    """A menu under a view of what the highlighted item would do."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pagedown,ctrl+d", "turn(1)", "scroll", priority=True, id="dialog.page_down"),
        Binding("pageup,ctrl+u", "turn(-1)", "Scroll up", show=False, priority=True, id="dialog.page_up"),
    ]

    def __init__(self, title: str, items: Mapping[MenuItem, Callable[[], Sequence[Passage]]]) -> None:
        super().__init__(title, list(items))
        self._views, self._pager = list(items.values()), Pager()
        self._pager.can_focus = False

    def above(self) -> ComposeResult:
        yield self._pager

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._pager.show(self._views[event.option_index](), from_top=True)

    def action_turn(self, pages: int) -> None:
        self._pager.action_pages(pages)


@dataclass(frozen=True)
class Field:
    name: str
    label: str = ""
    value: str = ""
    kind: Literal["line", "text", "lines", "choice"] = "line"
    choices: Sequence[str] = ()
    hint: str = ""
    required: bool = False
    secret: bool = False


class Prompt(Dialog[dict[str, str]]):
    """Gives each field's value by name. `check` raises InputError to keep the dialog open, with nothing lost."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "done", priority=True, id="dialog.enter"),
        bind("ctrl+s", "submit", "done", "dialog.submit", "Finish, from any field", show=True),
        bind("tab", "next", "next field", "dialog.next", show=True),
        bind("ctrl+g", "editor", "editor", "dialog.editor", "Write this field in $VISUAL or $EDITOR", show=True),
    ]

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        *,
        about: str = "",
        check: Callable[[dict[str, str]], object] = lambda values: None,
    ) -> None:
        super().__init__()
        self._heading, self._fields, self._about, self._check = title, fields, about, check
        self._inputs = [_input(field) for field in fields]

    def compose(self) -> ComposeResult:
        with self.frame(self._heading):
            if self._about:
                yield Static(untrusted.text(self._about, styles.MUTED), classes="about")
            for field, widget in zip(self._fields, self._inputs, strict=True):
                if field.label:
                    yield Static(untrusted.line(field.label, "bold"))
                yield widget
            yield Static(id="problem")
        yield KeyBar()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_list = type(self.focused) is Lines
        allowed = {"enter": not in_list, "editor": isinstance(self.focused, TextArea), "next": len(self._fields) > 1}
        return allowed.get(action, True)

    def action_next(self) -> None:
        self.focus_next()

    def action_enter(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        values = {}
        try:
            for field, widget in zip(self._fields, self._inputs, strict=True):
                typed = widget.text if isinstance(widget, TextArea) else widget.value
                values[field.name] = field.value if typed == untrusted.editable(field.value) else typed
                if field.required and not typed.strip():
                    widget.focus()
                    raise InputError(f"{field.label or 'This'} cannot be empty.")
            self._check(values)
        except InputError as error:
            problem = self.query_one("#problem", Static)
            problem.update(untrusted.text(f"✗ {error}", styles.BAD))
            problem.display = True
            self.call_after_refresh(problem.scroll_visible, animate=False)
        else:
            self.dismiss(values)

    def action_editor(self) -> None:
        if isinstance(area := self.focused, TextArea):
            try:
                area.text = untrusted.editable(editor.edit(self.app, area.text))
            except InputError as error:
                self.notify(str(error), severity="error")


def _input(field: Field) -> Input | TextArea | Choices:
    value = untrusted.editable(field.value)
    if field.kind == "choice":
        return Choices(field.choices, field.value)
    if field.kind == "line":
        return Line(value, untrusted.editable(field.hint), password=field.secret, compact=True)
    area = (Lines if field.kind == "lines" else Prose)(value, compact=True, placeholder=untrusted.content(field.hint))
    area.cursor_location = area.document.end
    return area
