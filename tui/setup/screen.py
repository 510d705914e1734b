"""The first start: who argues. The choice becomes the usual seats, so a run that waits on it needs no more values."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Input, Static

from disputatio.core.config import config_path
from disputatio.core.errors import InputError
from disputatio.core.launch.default_seats import Seats, check_seats, keep_seats, use_seats
from disputatio.tui.keymap import bind
from disputatio.tui.setup.choices import Typed, Way, ways
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap, hanging, paragraphs
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Prompt
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.masthead import Masthead
from disputatio.tui.widgets.pager import Pager
from disputatio.tui.widgets.row_list import RowList, cell

if TYPE_CHECKING:
    from disputatio.tui.app import Console

_INTRODUCTION = "A run needs two parties: A leads, and B opposes. Where shall they come from?"


class _KeyPrompt(Prompt):
    def on_mount(self) -> None:
        for field in self.query(Input):
            field.password = True


def _checked(way: Way, typed: Typed) -> Seats:
    check_seats(seats := way.seats(typed))
    return seats


class SetupScreen(Screen[dict[str, Any] | None]):
    HELP = """Your choice holds until you quit. To have it every time, save it: that writes the parties' names to
    config.toml, and never a key. A run's own form or flags can still name other parties."""
    BINDING_GROUP_TITLE = "Choosing parties"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "choose(False)", "use now", "setup.use", "Use this until you quit", show=True),
        bind("s", "choose(True)", "use and save as default", "setup.save", "Use this, and save it", show=True),
        bind("escape", "dismiss", "back", "setup.back", "Go back without choosing", show=True),
    ]
    DEFAULT_CSS = """
    SetupScreen {
        #introduction { padding: 1 2 0 2; }
        #way { height: 1fr; padding-left: 3; }
    }
    """

    app: "Console"

    def __init__(self) -> None:
        super().__init__()
        self._ways = RowList(self._row, ways(), classes="framed")
        self._ways.styles.height = len(self._ways.items) + 2
        self._ways.border_title = "Choices"
        self._about = Pager(id="way", classes="framed")
        self._lacks: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield Masthead("choose the parties")
        yield Static(_INTRODUCTION, id="introduction")
        yield from (self._ways, self._about, KeyBar())

    @work
    async def on_mount(self) -> None:
        self._ways.move_to(0)
        self._lacks = await in_thread(lambda: {way.name: way.lacks() for way in self._ways.items})
        self._ways.move_to(self._ways.cursor)

    @property
    def _way(self) -> Way:
        return self._ways.items[self._ways.cursor]

    def _row(self, way: Way, width: int) -> Text:
        lacking = styles.status("not ready", "warn") if self._lacks.get(way.name) else Text()
        return styles.spread(
            Text.assemble(cell(Text(way.title, "bold"), 18), (way.takes, styles.MUTED)), lacking, width
        )

    def _passages(self, way: Way) -> Iterator[Passage]:
        yield from paragraphs(way.about)
        if lacks := self._lacks.get(way.name):
            yield from (gap(), hanging(Text("! ", styles.WARN), untrusted.text(f"Not ready: {lacks}", styles.WARN)))
        yield from (gap(), hanging(Text("From a shell  ", styles.MUTED), Text(way.on_the_command_line)))

    def on_row_list_moved(self) -> None:
        self._about.border_title = self._way.title
        self._about.show([*self._passages(self._way)], from_top=True)

    def on_row_list_chosen(self) -> None:
        self.action_choose(False)

    @work(exclusive=True, group="choice")
    async def action_choose(self, save: bool) -> None:
        way = self._way
        typed: Typed | None = {}
        if way.fields and not self._lacks.get(way.name):
            asks = _KeyPrompt if way.secret else Prompt
            typed = await self.app.push_screen_wait(asks(way.title, way.fields, check=lambda t: _checked(way, t)))
        if typed is None:
            return
        try:
            if way.needs:
                await in_thread(lambda: check_seats(way.needs or {}))
            seats = way.seats(typed)
            if save:
                await in_thread(lambda: keep_seats(seats))
                self.notify(f"Saved in {config_path()}." + " The keys were not: set them in your shell." * way.secret)
        except InputError as error:
            self.app.complain(error)
            return
        use_seats(seats)
        self.dismiss({})
