"""What a method has published so far: a scorecard, a manifest, an audit, a mechanism."""

from bisect import bisect_right
from itertools import accumulate
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content

from disputatio.core.engine.blocks import Section
from disputatio.core.report.run_view import RunView
from disputatio.tui.keymap import bind
from disputatio.tui.text import untrusted
from disputatio.tui.text.blocks import blocks_passages
from disputatio.tui.text.passages import Passage, gap, heading
from disputatio.tui.widgets.pager import Pager, set_title


def boards_of(view: RunView) -> list[tuple[tuple[str, str], str, Section]]:
    """Each with its key and title, and those of inner runs last."""
    ordered = sorted(view.sections.items(), key=lambda item: (item[0][0], item[1].order))
    return [(key, f"{key[0]}: {section.title}" if key[0] else section.title, section) for key, section in ordered]


class Boards(Pager):
    HELP = "The boards hold what the run has established so far. They turn to whichever changed last."
    BINDING_GROUP_TITLE = "Boards and reading"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "screen.read_boards", "open", "boards.open", "Read the boards one by one", show=True)
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="framed")
        self.latest = ""  # the title of the board that changed last
        self._boards: dict[tuple[str, str], tuple[Section, list[Passage]]] = {}
        self._turn_to: int | None = None  # kept until there is a size to scroll in

    @property
    def count(self) -> int:
        return len(self._boards)

    @property
    def in_view(self) -> int:
        """Which board is at the top of the view."""
        ends = accumulate(len(passages) for _, passages in self._boards.values())
        return bisect_right(list(ends), self._place(self.scroll_offset.y)[0])

    def draw(self, view: RunView) -> None:
        before, self._boards = self._boards, {}
        passages: list[Passage] = []
        changed: list[tuple[int, str]] = []
        for key, title, section in boards_of(view):
            if key in before and before[key][0] == section:
                self._boards[key] = before[key]
            else:
                self._boards[key] = section, [heading(title), *blocks_passages(section.blocks), gap()]
                changed.append((len(passages), title))
            passages += self._boards[key][1]
        if changed or len(before) != len(self._boards):
            self.show(passages[:-1])
        if changed:
            index, self.latest = changed[0]
            self._turn_to = None if self.has_focus else index
            self._turn()

    def _turn(self) -> None:
        if self._turn_to is not None and self.display and self.size.height:
            self._settle(self._turn_to, 0)

    def on_resize(self) -> None:
        self._turn()

    def on_focus(self) -> None:
        self.call_after_refresh(setattr, self, "_turn_to", None)

    def retitle(self, beside: Content) -> None:
        set_title(self, untrusted.content("Boards: what the run has established") + beside)
