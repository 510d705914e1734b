"""The turn of a person who holds a seat: the role's brief, and the form of its reply."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen

from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import Question
from disputatio.core.errors import InputError
from disputatio.tui.keymap import bind
from disputatio.tui.seat.brief import Brief
from disputatio.tui.seat.drawing import choices_of
from disputatio.tui.seat.form import ReplyForm
from disputatio.tui.seat.shape import reply_of, shape_of
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles, untrusted
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager
from disputatio.tui.widgets.title_bar import StyledText, TitleBar


class Draft:
    """What has been typed for one call. It is kept in the run's folder, so that it outlasts the console."""

    def __init__(self, folder: RunFolder, call: str) -> None:
        self._folder, self._call = folder, call
        self.reply: Any = None
        with suppress(OSError, ValueError, KeyError, TypeError):
            self.reply = json.loads((folder.path / "draft.json").read_bytes())[call]

    def keep(self, reply: Any) -> None:
        self.reply = reply
        with suppress(InputError):  # it is still in memory, and the journal's own writes report a full disk
            self._folder.write("draft.json", json.dumps({self._call: reply}))


class SeatScreen(Screen[None]):
    HELP = """You hold a seat, under the same rules as a model. The brief is what a model would be sent. Fill in the
    form and send it: a reply that breaks the rules comes back with the reason. What you type is kept, even if you
    quit."""
    BINDING_GROUP_TITLE = "Your turn"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("ctrl+s", "send", "send", "seat.send", "Send your reply", show=True),
        bind("tab,shift+tab", "switch", "brief", "seat.brief", "Go between your reply and the brief", show=True),
        Binding("escape", "dismiss", "panes", id="seat.back", tooltip="Look at the run; what you typed is kept"),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]
    AUTO_FOCUS = "#reply"
    DEFAULT_CSS = """
    SeatScreen {
        Horizontal { height: 1fr; }
        Horizontal > * { width: 1fr; }
        #reply { padding: 0; }
        #note { padding: 0 2; min-height: 1; max-height: 6; }
        &.narrow #brief, &.narrow.reading #reply { display: none; }
        &.narrow.reading #brief { display: block; }
    }
    """

    app: Shell

    def __init__(self, question: Question, seat: str, draft: Draft, send: Callable[[dict[str, Any]], None]) -> None:
        """`seat` is its title. Whoever takes the reply closes this screen, or calls `refuse`."""
        super().__init__()
        brief, self._send, self._problem = Brief.of(question.prompt), send, question.problem
        reply = draft.reply or question.last_reply
        self.form = ReplyForm(shape_of(question.reply_schema), reply, brief, question.files, draft.keep)
        self.form.border_title = "Your reply"
        self._brief = Pager(list(brief.passages()), id="brief", classes="framed")
        self._brief.border_title = "The brief"
        self._title_bar, self._note = TitleBar(f"your turn as {seat}"), StyledText("note")
        self._title_bar.show(untrusted.line(question.role, styles.MUTED))

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, Horizontal(self._brief, self.form), self._note, KeyBar(screen_first=True))

    def on_mount(self) -> None:
        if self._problem:
            self.call_after_refresh(self.refuse, InputError(self._problem))

    def on_rows_moved(self) -> None:
        row = self.form.row
        left = {other.part or other.path for other in self.form.rows if other.is_missing}
        self.form.border_subtitle = f"{len(left)} to fill in" if left else "ready to send"
        problem = untrusted.text(f"✗ {self._problem}", styles.BAD) if self._problem else None
        about = row.shape.about if row and row.kind != "more" else ""
        if row and row.kind == "field" and (count := min(len(choices_of(row.shape)), 9)) > 1:
            about = f"{about} Keys 1 to {count} choose.".strip()
        self._note.show(problem, untrusted.text(about, styles.MUTED) if about else None if problem else Text())

    def refuse(self, error: InputError) -> None:
        """The cursor goes to what is missing, first in the items that were begun."""
        self._problem = str(error)
        if missing := sorted((row for row in self.form.rows if row.is_missing), key=lambda row: not row.started):
            self.form.go_to(missing[0].path)
        self.on_rows_moved()

    def action_switch(self) -> None:
        self._turn_to(self._brief if self.form.has_focus else self.form)

    def _turn_to(self, part: Pager) -> None:
        self.set_class(part is self._brief, "reading")
        self.set_focus(part)

    def action_send(self) -> None:
        self._turn_to(self.form)
        if row := next((row for row in self.form.rows if row.is_missing and row.started), None):
            self.refuse(InputError(f"{' '.join(filter(None, (row.id, row.label)))} is still needed."))
        else:
            self._send(reply_of(self.form.shape, self.form.reply))
