"""One of the core's options as a row of a form: its name, something to type in or choose from, and its help."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Input, Static, TextArea

from disputatio.core.base.options import Option
from disputatio.core.base.plain import one_line
from disputatio.core.errors import InputError
from disputatio.tui.text import styles, untrusted
from disputatio.tui.threads import in_background
from disputatio.tui.widgets.fields import Choices, Line, Prose

UNSET = "default"
_FLAG = ("no", "yes")
_LABELS = {"a": "Seat A", "b": "Seat B", "charge": "Charge (focus)"}


def label_of(option: Option) -> str:
    return _LABELS.get(option.name) or option.name.replace("_", " ").capitalize()


def _takes_lines(option: Option) -> bool:
    return option.repeat and option.metavar == "COMMAND"


def _items(option: Option, typed: str) -> list[str]:
    """As a shell would split them. One path needs no quotes, whatever it holds, and a command has a line."""
    if _takes_lines(option):
        return [line.strip() for line in typed.splitlines() if line.strip()]
    if option.kind == "path" and os.path.lexists(os.path.expanduser(typed)):  # noqa: PTH111 - Path's raises on ~name
        return [typed]
    try:
        return shlex.split(typed.replace("\\", "/") if os.name == "nt" else typed)
    except ValueError:
        raise InputError(f'{label_of(option)}: a quote is not closed. Write a name with spaces as "my plan".') from None


def _one(option: Option, typed: str) -> Any:
    with suppress(ValueError):  # the option's own check says what it takes
        return {"int": int, "number": float}.get(option.kind, str)(typed)
    return typed


def parsed(option: Option, typed: str) -> Any:
    """The option's value, or None where nothing was given."""
    typed = typed.strip()
    if option.kind == "flag":
        return typed == "yes" or None
    if not typed or (option.choices and typed == UNSET):
        return None
    return option.checked(
        [_one(option, item) for item in _items(option, typed)] if option.repeat else _one(option, typed)
    )


def as_typed(option: Option, value: Any) -> str:
    """What `parsed` reads as this value."""
    if option.kind == "flag":
        return _FLAG[bool(value)]
    if option.repeat:
        return ("\n".join if _takes_lines(option) else shlex.join)([str(item) for item in value or ()])
    return "" if value is None else str(value)


def completion(typed: str) -> str | None:
    """The text with its last word completed to the first path that starts so."""
    word = typed.rpartition(" ")[2]
    folder, start = os.path.split(word)
    with suppress(OSError, ValueError, RuntimeError):
        found = sorted(path for path in Path(folder).expanduser().iterdir() if start and path.name.startswith(start))
        if found and (name := found[0].name).isprintable() and not set(name) & set(" '\"\\"):
            return typed + name[len(start) :] + ("/" if found[0].is_dir() else "")
    return None


class _Paths(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        return await in_background(lambda: completion(value))


class _Several(Line):
    def joined(self, lines: Sequence[str]) -> str:
        """Each line of a paste is one value."""
        before = self.value[: min(self.selection)]
        return (" " if before.strip() and not before.endswith(" ") else "") + shlex.join(lines)


class _Choices(Choices):
    def action_step(self, step: int) -> None:
        super().action_step(step)
        self.post_message(OptionField.Changed())


class OptionField(Horizontal):
    DEFAULT_CSS = """
    OptionField {
        height: auto;
        & > .name { width: 21; padding-left: 2; color: $muted; }
        &.current > .name { padding-left: 1; border-left: outer $primary; color: $primary; text-style: bold; }
        &.wrong > .name { color: $bad; text-style: bold; }
        & > .entry { width: 1fr; padding: 0 1; background: $surface; }
        & > Input.entry.-textual-compact { padding: 0 1; }
        & > Choices.entry { background: $background; }
        & > .entry:focus { background: $selection; background-tint: transparent; }
        & > TextArea.entry { height: auto; max-height: 8; }
        & .text-area--cursor-line { background: transparent; }
        & .input--placeholder, & .input--suggestion, & .text-area--placeholder { color: $muted; }
        & > .help { display: none; width: 1fr; padding-left: 2; color: $muted; }
    }
    """

    class Changed(Message):
        pass

    def __init__(self, option: Option, typed: str = "", *, prose: bool = False) -> None:
        super().__init__(id=f"field-{option.name}")
        self.option = option
        self.entry: Input | TextArea | Choices
        if option.kind == "flag" or option.choices:
            self.entry = _Choices(_FLAG if option.kind == "flag" else (UNSET, *option.choices), typed)
        elif prose or _takes_lines(option):
            self.entry = Prose(typed, compact=True)
            self.entry.cursor_location = self.entry.document.end
        else:
            paths = _Paths(use_cache=False, case_sensitive=True) if option.kind == "path" else None
            self.entry = (_Several if option.repeat else Line)(
                typed, compact=True, suggester=paths, select_on_focus=False
            )
        self.entry.add_class("entry")
        self._default = option.default
        self._help = Static(Text(option.help), classes="help")

    def compose(self) -> ComposeResult:
        yield Static(Text(label_of(self.option)), classes="name")
        yield self.entry
        yield self._help

    @property
    def typed(self) -> str:
        return self.entry.text if isinstance(self.entry, TextArea) else self.entry.value

    @property
    def value(self) -> Any:
        return parsed(self.option, self.typed)

    @property
    def about(self) -> Text:
        several = " Separate several with spaces." if self.option.repeat else ""
        several = " Give each a line." if _takes_lines(self.option) else several
        return Text(self.option.help + several, styles.MUTED)

    def hint(self, default: object) -> None:
        self._default = default
        self.on_resize()

    def on_resize(self) -> None:
        """While it is empty it shows its default, or else its help where that has no column of its own."""
        if self._default is not None:
            words = f"{self._default:g}" if isinstance(self._default, float) else str(self._default)
        else:
            words = self.option.metavar if self._help.display else self.option.help
        words = one_line(words, max(self.entry.size.width - 1, 10))
        if isinstance(self.entry, Input):
            self.entry.placeholder = words
        elif isinstance(self.entry, TextArea):
            self.entry.placeholder = untrusted.content(words)

    def complete(self) -> bool:
        """Take the completion that is shown, if there is one."""
        typed = self.typed
        if isinstance(self.entry, Input) and self.entry.cursor_at_end:
            self.entry.action_cursor_right()
        return self.typed != typed

    def add_paths(self, paths: Sequence[str]) -> None:
        assert isinstance(self.entry, Input)
        had: list[str] = []
        with suppress(InputError):
            had = self.value or []
        whole = [path for path in had if os.path.lexists(os.path.expanduser(path)) or set(path) & set("*?[")]  # noqa: PTH111
        self.entry.value = shlex.join(dict.fromkeys([*whole, *paths])) if self.option.repeat else paths[0]
        self.entry.action_end()

    def on_descendant_focus(self) -> None:
        self.add_class("current")

    def on_descendant_blur(self) -> None:
        self.remove_class("current")

    def on_input_changed(self, event: Input.Changed) -> None:
        if (shown := untrusted.editable(event.value)) != event.value:  # pasted control characters
            event.input.value = shown
        self.post_message(self.Changed())

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        if (shown := untrusted.editable(event.text_area.text)) != event.text_area.text:
            event.text_area.text = shown
        self.post_message(self.Changed())
