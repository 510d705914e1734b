"""The first start: who argues. The choice becomes the usual seats, so a run that waits on it needs no more values."""

from collections.abc import Iterator
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from disputatio.core.base.config import config_path
from disputatio.core.errors import InputError
from disputatio.core.parties.default_seats import Seats, check_seats, keep_seats, use_seats
from disputatio.tui.keymap import bind
from disputatio.tui.setup.choices import Setup, Typed, setups
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap, hanging, paragraphs
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Prompt
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager
from disputatio.tui.widgets.row_list import RowList, cell
from disputatio.tui.widgets.title_bar import TitleBar

_INTRODUCTION = "A run needs two parties: A leads, and B opposes. Where shall they come from?"


def _checked(setup: Setup, typed: Typed) -> Seats:
    check_seats(seats := setup.seats(typed))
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
        RowList { max-height: 50vh; }
        #setup { height: 1fr; padding-left: 3; }
    }
    """

    app: Shell

    def __init__(self) -> None:
        super().__init__()
        self._setups = RowList(self._row, setups(), classes="framed")
        self._setups.styles.height = len(self._setups.items) + 2
        self._setups.border_title = "Choices"
        self._about = Pager(id="setup", classes="framed")
        self._lacks: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield TitleBar("choose the parties")
        yield Static(_INTRODUCTION, id="introduction")
        yield from (self._setups, self._about, KeyBar())

    @work
    async def on_mount(self) -> None:
        self._setups.move_to(0)
        self._lacks = await in_thread(lambda: {setup.name: setup.lacks() for setup in self._setups.items})
        self._setups.move_to(self._setups.cursor)

    @property
    def _setup(self) -> Setup:
        return self._setups.items[self._setups.cursor]

    def _row(self, setup: Setup, width: int) -> Text:
        lacking = styles.status("not ready", "warn") if self._lacks.get(setup.name) else Text()
        return styles.spread(
            Text.assemble(cell(Text(setup.title, "bold"), 18), (setup.takes, styles.MUTED)), lacking, width
        )

    def _passages(self, setup: Setup) -> Iterator[Passage]:
        yield from paragraphs(setup.about)
        if lacks := self._lacks.get(setup.name):
            yield from (gap(), hanging(Text("! ", styles.WARN), untrusted.text(f"Not ready: {lacks}", styles.WARN)))
        yield from (gap(), hanging(Text("From a shell  ", styles.MUTED), Text(setup.on_the_command_line)))

    def on_row_list_moved(self) -> None:
        self._about.border_title = self._setup.title
        self._about.show([*self._passages(self._setup)], from_top=True)

    def on_row_list_chosen(self) -> None:
        self.action_choose(False)

    @work(exclusive=True, group="choice")
    async def action_choose(self, save: bool) -> None:
        setup = self._setup
        typed: Typed | None = {}
        if setup.fields and not self._lacks.get(setup.name):
            typed = await self.app.push_screen_wait(
                Prompt(setup.title, setup.fields, check=lambda t: _checked(setup, t))
            )
        if typed is None:
            return
        try:
            if setup.needs:
                await in_thread(lambda: check_seats(setup.needs or {}))
            seats = setup.seats(typed)
            if save:
                await in_thread(lambda: keep_seats(seats))
                unsaved = " and ".join(name for name, value in typed.items() if name.isupper() and value.strip())
                self.notify(f"Saved in {config_path()}." + (f" Set {unsaved} in your shell." if unsaved else ""))
        except InputError as error:
            self.app.complain(error)
            return
        use_seats(seats)
        self.dismiss({})
