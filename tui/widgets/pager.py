"""Text of any length that scrolls, follows, and can be searched and selected. Only what is in view is drawn."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from disputatio.tui.clipboard import copy
from disputatio.tui.keymap import bind
from disputatio.tui.text.passages import Passage

_FOUND = Style(color="yellow", reverse=True, bold=True)


class Pager(ScrollView, can_focus=True):
    MARGIN = 0  # cells that a subclass draws before each line
    BINDING_GROUP_TITLE = "Reading"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("j,down", "lines(1)", "Scroll down", "text.down"),
        bind("k,up", "lines(-1)", "Scroll up", "text.up"),
        bind("pagedown,ctrl+d", "pages(1)", "Page down", "text.page_down"),
        bind("pageup,ctrl+u", "pages(-1)", "Page up", "text.page_up"),
        bind("g,home", "top", "Go to the top", "text.top"),
        bind("G,end", "follow", "Go to the end, and follow what arrives", "text.end"),
        bind("slash", "search", "search", "text.search", "Search here", show=True),
        bind("n", "match(1)", "next", "text.next_match", "Next match", show=True),
        bind("N", "match(-1)", "Previous match", "text.previous_match"),
        bind("escape", "end_search", "end search", "text.end_search", "End the search", show=True),
        bind("y", "copy", "Copy the selection, or else this text", "text.copy"),
    ]

    def __init__(
        self, passages: Sequence[Passage] = (), *, follows: bool = False, id: str | None = None, classes: str = ""
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.passages = passages
        self.following = self._follows = follows
        self.sought = self.titled = ""
        self._found = -1
        self._starts = [0]  # the first line of each passage, and then the total
        self._settling = False
        self._text_width = 1
        self._base_style = Style()

    @property
    def plain(self) -> str:
        return "\n".join(passage.plain for passage in self.passages)

    def show(self, passages: Sequence[Passage], *, from_top: bool = False) -> None:
        place = (0, 0) if from_top else self._place(self.scroll_offset.y)
        self.passages = passages
        if not self._has_room:
            self._measure()
        self._settle(*place)

    @property
    def _has_room(self) -> bool:
        width, height = self.scrollable_content_region.size
        return width > self.MARGIN and height > 0

    def _measure(self) -> None:
        self._starts = [0, *accumulate([passage.height for passage in self.passages])]

    def on_resize(self) -> None:
        self._settle(*self._place(self.scroll_offset.y))

    def _place(self, y: int) -> tuple[int, int]:
        index = max(bisect_right(self._starts, y, hi=len(self._starts) - 1) - 1, 0)
        return index, y - self._starts[index]

    def _strips(self, index: int) -> list[Strip]:
        return self.passages[index].strips(self.app.console, self._text_width)

    def _draw(self, indexes: range, lines: int) -> None:
        for index in indexes:
            if lines <= 0:
                break
            lines -= len(self._strips(index))

    def _settle(self, index: int, line: int) -> None:
        """Draw what is near the view, and scroll so that this line of this passage stays at its top."""
        if not self._has_room:
            return
        width, height = self.scrollable_content_region.size
        self._text_width = width - self.MARGIN
        count = len(self.passages)
        index = count if self.following else min(index, count)
        self._draw(range(index, count), line + height + 1)
        self._draw(range(index - 1, -1, -1), height)
        self._measure()
        self._settling = True
        # Assigning the size would lay out and repaint the whole screen, for each line that a party writes.
        self.set_reactive(Pager.virtual_size, Size(width, self._starts[-1]))
        self._fit_scrollbar(height)
        self.scroll_target_y = self.scroll_y = min(self._starts[index] + line, max(self._starts[-1] - height, 0))
        self._settling = False
        self.refresh()

    def _fit_scrollbar(self, height: int) -> None:
        was_shown, self.show_vertical_scrollbar = self.show_vertical_scrollbar, self._starts[-1] > height
        if was_shown or self.show_vertical_scrollbar:
            bar = self.vertical_scrollbar
            bar.window_virtual_size, bar.window_size = self._starts[-1], height
            bar.display = self.show_vertical_scrollbar

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if not self._settling:
            self.following = self._follows and new_value >= self.max_scroll_y
            self._settle(*self._place(round(new_value)))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.scrollable_content_region.width != self._text_width + self.MARGIN:  # a frame may precede the Resize
            self._settle(*self._place(self.scroll_offset.y))
        self._base_style = self.rich_style  # too slow to work out for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        strip = self._line(y)
        if self.sought:
            start = strip.text.lower().find(self.sought)
            while start >= 0:
                strip = _marked(strip, start, start + len(self.sought), _FOUND)
                start = strip.text.lower().find(self.sought, start + len(self.sought))
        if self.text_selection and (span := self.text_selection.get_span(y)):
            strip = _marked(strip, span[0], len(strip.text) if span[1] < 0 else span[1], Style(reverse=True))
        margin, paper = self._margin(y)
        strip = strip.apply_style(paper).crop_extend(0, self._text_width, paper)
        # Offsets let the mouse select, but give every segment a style of its own, which no cache knows.
        strip = strip.apply_offsets(0, y) if self.mouse_hover or self.text_selection else strip
        return Strip([margin, *strip], self._text_width + self.MARGIN) if margin else strip

    def _margin(self, y: int) -> tuple[Segment | None, Style]:
        """What stands before this line, and the style that it lies on."""
        return None, self._base_style

    def on_enter(self) -> None:
        self.refresh()

    def _line(self, y: int) -> Strip:
        index, line = self._place(y)
        strips = self._strips(index) if index < len(self.passages) else []
        return strips[line] if line < len(strips) else Strip([])

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        first = selection.start.y if selection.start else 0
        last = selection.end.y if selection.end else self._starts[-1] - 1
        spans = ((self._line(y).text, selection.get_span(y) or (0, 0)) for y in range(first, last + 1))
        return "\n".join(text[start : None if end < 0 else end].rstrip() for text, (start, end) in spans), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

    def seek(self, words: str, step: int = 1) -> bool:
        """Mark `words`, and go to the next passage that holds them, or the previous. Empty words end the search."""
        fresh, self.sought = words.lower() != self.sought, words.lower()
        start = self._place(self.scroll_offset.y)[0] if fresh else self._found + step
        order = ((start + step * number) % len(self.passages) for number in range(len(self.passages) if words else 0))
        found = next((index for index in order if self.sought in self.passages[index].plain.lower()), None)
        self.refresh()
        if found is None:
            return False
        self._found, self.following = found, False
        lines = (number for number, strip in enumerate(self._strips(found)) if self.sought in strip.text.lower())
        self._settle(found, next(lines, 0))
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.sought) or action not in ("match", "end_search")

    def action_search(self) -> None:
        from disputatio.tui.widgets.search import Search

        self.app.push_screen(Search(self.seek), lambda _: self.refresh_bindings())

    def action_match(self, step: int) -> None:
        self.seek(self.sought, step)

    def action_end_search(self) -> None:
        self.seek("")
        self.refresh_bindings()

    def copied(self) -> tuple[str, str]:
        """The text to copy, and what to call it."""
        return self.plain, "the text"

    def action_copy(self) -> None:
        selected = self.screen.get_selected_text()
        copy(self.app, *((selected, "the selection") if selected else self.copied()))

    def action_lines(self, lines: int) -> None:
        self.scroll_target_y = self.scroll_y = self.scroll_offset.y + lines

    def action_pages(self, pages: int) -> None:
        self.action_lines(pages * max(self.scrollable_content_region.height - 1, 1))

    def action_top(self) -> None:
        self.action_lines(-self.scroll_offset.y)

    def action_follow(self) -> None:
        self.following = self._follows
        self._settle(len(self.passages), 0)


def set_title(pager: Pager, title: Content) -> None:
    """Textual repaints on every assignment, changed or not."""
    if title.plain != pager.titled:
        pager.titled, pager.border_title = title.plain, title


def _marked(strip: Strip, start: int, end: int, style: Style) -> Strip:
    """`start` and `end` count characters."""
    first, last = cell_len(strip.text[:start]), cell_len(strip.text[:end])
    middle = Strip(Segment.apply_style(strip.crop(first, last), post_style=style))
    return Strip.join([strip.crop(0, first), middle, strip.crop(last)])
