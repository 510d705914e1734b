"""The panes, the ledger, the boards and the question, each in the place that `arrange` gives it."""

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region
from textual.widget import Widget

from disputatio.core.engine.blocks import Entry
from disputatio.tui.keymap import key_for
from disputatio.tui.run.boards import Boards
from disputatio.tui.run.layout import BOARDS, LEDGER, QUESTION, Needs, arrange
from disputatio.tui.run.ledger import Ledger
from disputatio.tui.run.pane import Pane
from disputatio.tui.run.question import QuestionPanel
from disputatio.tui.run.state import RunState
from disputatio.tui.text import untrusted

_PROFILE = "corpus"  # the board that is shown before the first call


class Body(Widget):
    def __init__(self, run: RunState) -> None:
        super().__init__()
        self.panes = {seat: Pane(seat) for seat in run.now.settings.seats}
        self.ledger = Ledger(run.view, id=LEDGER)
        self.boards = Boards(id=BOARDS)
        self.question = QuestionPanel(id=QUESTION)
        self.parts: dict[str, Widget] = {
            **self.panes,
            LEDGER: self.ledger,
            BOARDS: self.boards,
            QUESTION: self.question,
        }
        self.current = LEDGER  # the part that has the focus
        self.zoomed = False
        self._run = run
        self._open_seat = "b"
        self._lower = LEDGER
        self._boards_stand_in = False
        self._places: dict[str, Region] = {}

    def compose(self) -> ComposeResult:
        yield from self.parts.values()

    @property
    def is_whole(self) -> bool:
        """A screen that closes loses its widgets before its timers and workers end."""
        return self.is_attached and all(part.is_attached for part in (*self.parts.values(), self.question.form))

    @property
    def pointed(self) -> Entry | None:
        """The entry under the cursor, if the ledger is in view."""
        return self.ledger.thread.entry if self.ledger.display and self.ledger.thread else None

    def stream(self) -> None:
        for pane in self.panes.values():
            pane.stream(self._run.arriving)

    def draw(self) -> None:
        for pane in self.panes.values():
            pane.draw(self._run.view, self._run.arriving, self._run.withheld())
        self.ledger.draw(self._run.view)
        self.boards.draw(self._run.view)
        stand_in = ("", _PROFILE) in self._run.view.sections and not self._run.view.threads
        if stand_in != self._boards_stand_in:  # for a ledger that is still empty
            self._boards_stand_in, self._lower = stand_in, BOARDS if stand_in else LEDGER
            if self.current in (LEDGER, BOARDS):
                self.go_to(self._lower)

    @property
    def _present(self) -> list[str]:
        absent = {BOARDS: not self.boards.count, QUESTION: not self.question.form.passages}
        return [name for name in self.parts if not absent.get(name)]

    def go_to(self, name: str) -> None:
        self.current = name
        self._lower = name if name in (LEDGER, BOARDS) else self._lower
        self._open_seat = name if name in self.panes else self._open_seat
        self.place()
        self.screen.set_focus(self.question.form if name == QUESTION else self.parts[name], scroll_visible=False)

    def cycle(self, step: int) -> None:
        names = self._present
        self.go_to(names[(names.index(self.current) + step) % len(names)])

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        name = QUESTION if event.widget is self.question.form else event.widget.id
        if name and name != self.current and self.screen.focused is event.widget:  # by a click
            self.go_to(name)

    def on_resize(self) -> None:
        self.place()

    def on_rows_shown(self) -> None:
        if self.is_whole:
            self.place()

    def place(self) -> None:
        """It changes only what has moved."""
        if self.current not in self._present:
            self.go_to(self._lower if self._lower in self._present else LEDGER)
        width, height = self.size
        needs = Needs(
            seats=list(self.panes),
            open_seat=self._open_seat,
            lower=self._lower if self.boards.count else LEDGER,
            has_boards=bool(self.boards.count),
            ledger_height=self.ledger.wanted_height,
            question_height=self.question.wanted_height(width, height) if width else 0,
            focused=self.current,
            zoomed=self.zoomed,
        )
        if width and height and (places := arrange(width, height, needs)) != self._places:
            self._places = places
            for name, part in self.parts.items():
                part.display = name in places
                if region := places.get(name):
                    part.styles.offset, (part.styles.width, part.styles.height) = region.offset, region.size
                    part.set_class(region.height == 1, "folded")
        self._retitle()

    def _retitle(self) -> None:
        for pane in self.panes.values():
            pane.retitle()
        shows_both = LEDGER in self._places and BOARDS in self._places

        def other(name: str) -> Content:
            if shows_both or not self.boards.count:
                return Content()
            key = untrusted.content(key_for(self.screen, "run.boards"), "bold $primary")
            return Content.assemble((" ── ", "$frame"), key, " ", untrusted.content(name, "$muted not bold"))

        self.ledger.retitle(other(f"boards: {self.boards.latest}"))
        self.boards.retitle(other(self._run.view.card.ledger))
