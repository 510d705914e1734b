"""A list of any length with a cursor, a line to an item. Only the rows in view are drawn."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from disputatio.tui.keymap import bind
from disputatio.tui.text import styles

T = TypeVar("T")


def cell(words: Text, width: int) -> Text:
    """Cut or padded to a column's width."""
    fitted = words.copy()
    fitted.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return fitted


class RowList(ScrollView, Generic[T], can_focus=True):
    """With the class `steered` it looks focused while another widget has the keys."""

    ALLOW_SELECT = False
    BINDING_GROUP_TITLE = "Lists"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "move(1)", "Next row", "list.down"),
        bind("k,up", "move(-1)", "Previous row", "list.up"),
        bind("pagedown,ctrl+d", "page(1)", "Page down", "list.page_down"),
        bind("pageup,ctrl+u", "page(-1)", "Page up", "list.page_up"),
        bind("g,home", "jump(0)", "First row", "list.first"),
        bind("G,end", "jump(-1)", "Last row", "list.last"),
    ]
    COMPONENT_CLASSES: ClassVar[set[str]] = {"row-list--cursor"}
    DEFAULT_CSS = """
    RowList { overflow: hidden auto; }
    RowList:focus > .row-list--cursor, RowList.steered > .row-list--cursor { background: $selection; }
    """

    @dataclass
    class Moved(Message):
        """The cursor is on another item, or the items are new."""

        rows: "RowList[Any]"

    @dataclass
    class Overrun(Message):
        """The user tried to move past an end."""

        rows: "RowList[Any]"
        step: int

    @dataclass
    class Chosen(Message):
        """A double click. Enter is for the screen to bind, under a name that fits."""

        rows: "RowList[Any]"

    def __init__(
        self,
        draw: Callable[[T, int], Text],
        items: Sequence[T] = (),
        *,
        key: Callable[[T], Hashable] = id,
        id: str | None = None,
        classes: str = "",
    ) -> None:
        """`draw` takes an item and the width. By `key` the cursor finds its item again among new ones."""
        super().__init__(id=id, classes=classes)
        self.items = items
        self.cursor = 0
        self._draw, self._key = draw, key
        self.virtual_size = Size(0, len(items))

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], *, at: Hashable = None) -> None:
        """The cursor goes to the item whose key is `at`, or else stays with its item, or else where it was."""
        wanted = self._key(self.current) if at is None and self.current is not None else at
        self.items = items
        self.virtual_size = Size(0, len(items))
        self.refresh()
        self.move_to(next((index for index, item in enumerate(items) if self._key(item) == wanted), self.cursor))

    def move_to(self, index: int) -> None:
        self.refresh_line(self.cursor)
        self.cursor = max(min(index, len(self.items) - 1), 0)
        self._keep_in_view()
        self.refresh_line(self.cursor)
        self.post_message(self.Moved(self))

    def _keep_in_view(self) -> None:
        if self.size.height:
            self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, force=True, immediate=True)

    def on_resize(self) -> None:
        self._keep_in_view()

    def action_move(self, step: int) -> None:
        if 0 <= self.cursor + step < len(self.items):
            self.move_to(self.cursor + step)
        else:
            self.post_message(self.Overrun(self, step))

    def action_page(self, step: int) -> None:
        self.move_to(self.cursor + step * max(self.scrollable_content_region.height - 1, 1))

    def action_jump(self, index: int) -> None:
        self.move_to(index % max(len(self.items), 1))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < len(self.items):
            self.move_to(index)
            if event.chain > 1:
                self.post_message(self.Chosen(self))

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= len(self.items):
            return Strip.blank(width, self.rich_style)
        here, active = index == self.cursor, self.has_focus or self.has_class("steered")
        style = self.get_component_rich_style("row-list--cursor") if here else self.rich_style
        row = cell(self._draw(self.items[index], width - 3), width - 3)
        mark = "  " if not here else ("▌ ", styles.ACCENT) if active else ("▏ ", styles.MUTED)
        line = Text.assemble(mark, row)
        return Strip(line.render(self.app.console)).apply_style(style).crop_extend(0, width, style)
