"""A full screen for reading: one page, or several to turn through."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import OptionList

from disputatio.core.errors import InputError
from disputatio.tui import editor
from disputatio.tui.keymap import bind
from disputatio.tui.text import untrusted
from disputatio.tui.text.passages import Passage
from disputatio.tui.widgets.fields import Options
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager

if TYPE_CHECKING:
    from disputatio.core.engine.blocks import Entry


@dataclass(frozen=True)
class PageText:
    passages: Sequence[Passage]
    source: str = ""  # what is copied or edited, where that is not the text as it is drawn


@dataclass(frozen=True)
class Page:
    title: str
    build: Callable[[], PageText]  # called when the page is turned to
    call: str = ""  # the call that a fork from this page makes anew
    entry: "Entry | None" = None  # that of the ledger which it shows


class _PageView(Pager):
    BINDINGS: ClassVar[list[BindingType]] = [bind("y", "copy", "copy", "text.copy", "Copy this page", show=True)]
    source = name_of_page = ""

    def copied(self) -> tuple[str, str]:
        return self.source or self.plain, self.name_of_page


class Reader(Screen[None]):
    """`offers` are the run's own actions that make sense here, by name. Each is given the page that is open."""

    AUTO_FOCUS = "_PageView"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("escape,q", "dismiss", "back", "reader.close", "Go back", show=True),
        bind("l,right,right_square_bracket", "turn(1)", "next", "reader.next", "Next page", show=True),
        bind("h,left,left_square_bracket", "turn(-1)", "previous", "reader.previous", "Previous page", show=True),
        bind("a", "offer('ask')", "ask", "run.ask", "Ask a party about this", show=True),
        bind("A", "offer('apply')", "apply", "run.apply", "Preview fixes, and write them into your files", show=True),
        bind("S", "offer('again')", "again", "run.again", "Review again, with this ledger carried over", show=True),
        bind("V", "offer('verify')", "verify", "run.verify", "Check the record against the files", show=True),
        bind("X", "offer('retest')", "retest", "run.retest", "Run the measures on new data", show=True),
        bind("E", "offer('export')", "export", "run.export", "Export in one of several formats", show=True),
        bind("D", "offer('diff')", "diff", "run.diff", "Show the diff by round", show=True),
        bind("F", "offer('fork')", "fork", "run.fork", "Fork the run, making this call anew", show=True),
        bind("M", "offer('remember')", "remember", "run.remember", "File the result in the register", show=True),
        bind("ctrl+g", "editor", "view", "reader.editor", "View a read-only copy in $VISUAL or $EDITOR", show=True),
    ]

    def __init__(
        self,
        title: str,
        pages: Sequence[Page],
        at: int = 0,
        offers: Mapping[str, Callable[[Page], object]] | None = None,
    ) -> None:
        super().__init__()
        self._heading, self._pages, self._at, self._offers = title, pages, at % len(pages), offers or {}
        self.page_view = _PageView(classes="framed")
        self._contents = Options(*(untrusted.line(page.title) for page in pages), classes="framed")
        self._contents.can_focus = False
        self._contents.border_title = untrusted.content(title)

    def compose(self) -> ComposeResult:
        yield Horizontal(self._contents, self.page_view) if len(self._pages) > 1 else self.page_view
        yield KeyBar()

    def on_mount(self) -> None:
        self.action_turn(0)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_turn(event.option_index - self._at)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "offer":
            return parameters[0] in self._offers
        return action != "turn" or len(self._pages) > 1

    def action_turn(self, step: int) -> None:
        self._at = (self._at + step) % len(self._pages)
        page = self._pages[self._at]
        text = page.build()
        self.page_view.source, self.page_view.name_of_page = text.source, page.title
        self.page_view.show(text.passages, from_top=True)
        self.page_view.border_title = untrusted.content(" · ".join(filter(None, (self._heading, page.title))))
        self.page_view.border_subtitle = f"{self._at + 1} of {len(self._pages)}" if len(self._pages) > 1 else ""
        self._contents.highlighted = self._at

    def action_offer(self, name: str) -> None:
        self._offers[name](self._pages[self._at])

    def action_editor(self) -> None:
        try:
            editor.view(self.app, untrusted.editable(self.page_view.copied()[0]))
        except InputError as error:
            self.notify(str(error), severity="error")
