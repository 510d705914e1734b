"""A pager in which some passages are rows that a cursor can rest on."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message

from disputatio.tui.text import styles
from disputatio.tui.text.passages import Passage
from disputatio.tui.widgets.pager import Pager


class Rows(Pager):
    """With the class `steered`, its row looks selected while another widget has the keys."""

    MARGIN = 1
    AHEAD = 0  # lines that stay in view below the cursor
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}

    class Shown(Message):
        """The rows are new, and may need more room or less."""

    @dataclass
    class Moved(Message):
        rows: "Rows"

    def __init__(self, *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.stops: Sequence[int] = ()  # which passages are rows
        self.cursor = 0  # among the stops

    def show_rows(self, passages: Sequence[Passage], stops: Sequence[int], *, from_top: bool = False) -> None:
        self.stops, self.cursor = stops, 0 if from_top else max(min(self.cursor, len(stops) - 1), 0)
        self.show(passages, from_top=from_top)
        self.post_message(self.Shown())

    def _span(self, row: int) -> tuple[int, int]:
        return self._starts[self.stops[row]], self._starts[self.stops[row] + 1]

    def _refresh_marked(self) -> None:
        top, bottom = self._span(self.marked_rows()[0])[0], self._span(self.marked_rows()[1])[1]
        self.refresh_lines(top, bottom - top)

    def move_to(self, row: int) -> None:
        if not self.stops:
            return
        self._refresh_marked()
        self.cursor = max(min(row, len(self.stops) - 1), 0)
        index, height = self.stops[self.cursor], self.scrollable_content_region.height
        top, bottom = self._span(self.cursor)
        if top < self.scroll_offset.y or bottom - top > height:
            self._settle(index, 0)
        elif bottom + self.AHEAD > self.scroll_offset.y + height:
            self._settle(index, 0)  # this draws what lies above it, whose heights were guesses
            self._settle(
                *self._place(max(self._span(self.cursor)[1] + min(self.AHEAD, height - bottom + top) - height, 0))
            )
        self._refresh_marked()
        self.refresh_bindings()
        self.post_message(self.Moved(self))

    def action_lines(self, lines: int) -> None:
        """Text that lies between the rows, or a row taller than the view, is scrolled through on the way."""
        row, y, height = self.cursor + lines, self.scroll_offset.y, self.scrollable_content_region.height
        if abs(lines) > 1:
            super().action_lines(lines)
            self.move_to(bisect_left(self.stops, self._place(self.scroll_offset.y)[0]))
        elif 0 <= row < len(self.stops) and self._span(row)[0] <= y + height and self._span(row)[1] >= y:
            self.move_to(row)
        else:
            super().action_lines(lines)

    def action_top(self) -> None:
        self._settle(0, 0)
        self.move_to(0)

    def action_follow(self) -> None:
        super().action_follow()
        self.cursor = max(len(self.stops) - 1, 0)
        self.refresh_bindings()
        self.post_message(self.Moved(self))

    def marked_rows(self) -> tuple[int, int]:
        return self.cursor, self.cursor

    def action_choose(self) -> None:
        """What Enter, or a second click, does to the row under the cursor."""

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and (index := self._place(spot.y + self.scroll_offset.y)[0]) in self.stops:
            self.move_to(self.stops.index(index))
            if event.chain > 1:
                self.action_choose()

    def _margin(self, y: int) -> tuple[Segment, Style]:
        (first, last), paper = self.marked_rows(), self._base_style
        if not (self.stops and self._span(first)[0] <= y < self._span(last)[1]):
            return Segment(" ", paper), paper
        if self.has_focus or self.has_class("steered"):
            paper += Style(bgcolor=self.get_component_rich_style("rows--cursor").bgcolor)
        return Segment("▌", paper + Style(color=styles.ACCENT if self.has_focus else styles.MUTED)), paper
