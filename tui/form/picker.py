"""Picking files and folders: walk through the folders, or type a few letters of any name below."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.filesize import decimal
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from disputatio.tui.text import styles, untrusted
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Dialog
from disputatio.tui.widgets.fields import Line
from disputatio.tui.widgets.filter_line import fits
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.row_list import RowList
from disputatio.tui.widgets.title_bar import StyledText

_SEARCHED = 20_000  # names; the nearest come first
_NOT_SEARCHED = ("node_modules", "__pycache__", "venv", "site-packages")


class Found(NamedTuple):
    name: str  # from the folder that is open
    is_folder: bool
    size: int | None = None


def _entries(folder: Path, prefix: str = "") -> list[Found]:
    found = []
    with os.scandir(folder / prefix) as entries:
        for entry in entries:
            with suppress(OSError):  # a broken link
                found.append(
                    Found(prefix + entry.name, entry.is_dir(), None if entry.is_dir() else entry.stat().st_size)
                )
    return sorted(found, key=lambda one: (not one.is_folder, one.name.casefold()))


def _hidden(name: str) -> bool:
    return name.rpartition("/")[2].startswith(".")


def below(folder: Path) -> tuple[list[Found], bool]:
    """What lies in the folder and under it, and whether that is all."""
    found: list[Found] = []
    pending = deque([""])
    while pending and len(found) < _SEARCHED:
        with suppress(OSError):
            entries = _entries(folder, pending.popleft())
            found += entries
            folders = (one.name for one in entries if one.is_folder and not _hidden(one.name))
            pending.extend(
                f"{name}/" for name in folders if not name.endswith(_NOT_SEARCHED) and not (folder / name).is_symlink()
            )
    return found, not pending


def matching(found: list[Found], words: str) -> list[Found]:
    """Those that fit by their own name come first. Hidden ones show when the words start with a dot."""
    fitting = (one for one in found if fits(words, one.name) and (words.startswith(".") or not _hidden(one.name)))
    return sorted(fitting, key=lambda one: not fits(words, one.name.rpartition("/")[2]))


def _spelled(path: Path) -> str:
    """From the current folder where it lies in it. A bare - would mean standard input."""
    name = path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(path)
    return f"./{name}" if name.startswith(("-", "~")) else name


class FilePicker(Dialog[list[str]]):
    HELP = """Type a few letters to search this folder and those below it, or a folder's path with / at its end to go
    there. Start with a dot to see hidden names. The row ./ picks the folder that is open."""
    BINDING_GROUP_TITLE = "Picking files"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "pick or open", priority=True, id="picker.choose"),
        Binding("tab", "mark", "mark", priority=True, id="picker.mark", tooltip="Mark this one, to pick several"),
        Binding("backspace,left", "up", "up", priority=True, id="picker.up", tooltip="Go to the folder above"),
        Binding("down", "move(1)", "Next row", show=False, priority=True, id="picker.next"),
        Binding("up", "move(-1)", "Previous row", show=False, priority=True, id="picker.previous"),
        Binding("pagedown", "move(10)", "Page down", show=False, priority=True, id="picker.page_down"),
        Binding("pageup", "move(-10)", "Page up", show=False, priority=True, id="picker.page_up"),
    ]
    DEFAULT_CSS = "FilePicker RowList { height: 60vh; background: $background; }"

    def __init__(self, several: bool) -> None:
        super().__init__()
        self._several = several
        self._folder = Path.cwd()
        self._marked: list[Path] = []
        self._below: tuple[Path, list[Found], bool] | None = None
        self._frame = self.frame("")
        self._words = Line(placeholder="Type to search", compact=True)
        self._status = StyledText("status")
        self._rows = RowList(self._row, classes="steered")
        self._rows.can_focus = False

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from (self._words, self._rows, self._status)
        yield KeyBar()

    def on_mount(self) -> None:
        self._list()

    def _path(self, found: Found) -> Path:
        return Path(os.path.normpath(self._folder / found.name))

    def _row(self, found: Found, width: int) -> Text:
        mark = ("✓ ", styles.GOOD) if self._path(found) in self._marked else "  "
        name = untrusted.line(f"{found.name}/", styles.ACCENT) if found.is_folder else untrusted.line(found.name)
        aside = {".": "this whole folder", "..": "the folder above"}.get(found.name, "")
        size = aside if found.size is None else decimal(found.size)
        return styles.spread(Text.assemble(mark, name), Text(size, styles.MUTED), width)

    def on_input_changed(self, event: Input.Changed) -> None:
        typed = os.path.expanduser(event.value)  # noqa: PTH111 - Path's raises on an unknown ~name
        folder, slash, rest = typed.rpartition("/")
        if slash and os.path.isdir(self._folder / f"{folder}/"):  # noqa: PTH112 - Path's raises on a long name
            self._folder = Path(os.path.normpath(self._folder / f"{folder}/"))
            self._words.value = rest
        self._list()

    @work(exclusive=True)
    async def _list(self) -> None:
        folder, words = self._folder, self._words.value.strip()
        self._frame.border_title = untrusted.content(f"Pick from {folder}")
        status = Text()
        try:
            if words:
                if self._below is None or self._below[0] != folder:
                    self._below = (folder, *await in_thread(lambda: below(folder)))
                _, found, whole = self._below
                rows = await in_thread(lambda: matching(found, words))
                part = "" if whole else f"Only the nearest {len(found):,} names were searched."
                status = Text(("" if rows else "Nothing fits. ") + part, styles.MUTED)
            else:
                rows = await in_thread(lambda: matching(_entries(folder), ""))
        except OSError as error:
            rows, status = [], untrusted.line(f"✗ Cannot read this folder: {error.strerror}.", styles.BAD)
        self._rows.show(rows if words else [Found(".", True), Found("..", True), *rows])
        self._rows.move_to(2 if rows and not words else 0)
        self._status.show(status)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"mark": self._several, "up": not self._words.value}.get(action, True)

    def _open(self, folder: Path) -> None:
        self._folder, self._words.value = folder, ""
        self._list()

    def action_up(self) -> None:
        self._open(self._folder.parent)

    def action_move(self, step: int) -> None:
        self._rows.move_to(self._rows.cursor + step)

    def action_mark(self) -> None:
        if found := self._rows.current:
            path = self._path(found)
            (self._marked.remove if path in self._marked else self._marked.append)(path)
            self._frame.border_subtitle = f"{len(self._marked)} marked" if self._marked else ""
            self.action_move(1)

    def on_row_list_chosen(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        found = self._rows.current
        if not (found or self._marked):
            return
        if found and found.is_folder and found.name != ".":
            self._open(self._path(found))
        else:
            self.dismiss([*map(_spelled, self._marked or [self._path(found or Found(".", True))])])
