"""The parts of the run screen, each in the place that `arrange` gives it, and the one cursor that they share."""

from dataclasses import replace

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region
from textual.widget import Widget

from disputatio.core.engine.blocks import Entry
from disputatio.core.review.browsing import Browser, File
from disputatio.core.review.objection import Objection
from disputatio.tui.keymap import key_for
from disputatio.tui.run.boards import Boards
from disputatio.tui.run.layout import AGAINST, ANSWER, BOARDS, FILES, LEDGER, QUESTION, SUBJECT, Needs, arrange
from disputatio.tui.run.ledger import Ledger
from disputatio.tui.run.pane import Pane
from disputatio.tui.run.question import QuestionPanel
from disputatio.tui.run.sheets import Rulings
from disputatio.tui.run.state import RunState
from disputatio.tui.subject.arguments import Argument
from disputatio.tui.subject.view import SubjectView
from disputatio.tui.text import untrusted
from disputatio.tui.widgets.key_bar import frame_hints
from disputatio.tui.widgets.row_list import RowList
from disputatio.tui.widgets.rows import Rows

_PROFILE = "corpus"  # the board that is shown before the first call


class Body(Widget):
    def __init__(self, run: RunState) -> None:
        super().__init__()
        self.panes = {seat: Pane(seat, run) for seat in run.now.settings.seats}
        self.ledger = Ledger(run.dispute, id=LEDGER)
        self.boards = Boards(id=BOARDS)
        self.question = QuestionPanel(id=QUESTION)
        self.parts: dict[str, Widget] = {**self.panes, LEDGER: self.ledger, BOARDS: self.boards}
        self.subject: SubjectView | None = None
        if browser := Browser.of(run.dispute.review):
            self.subject = SubjectView(browser, run.dispute, run.folder, id=SUBJECT)
            self.files: RowList[File] = RowList(self.subject.file_row, id=FILES, classes="framed steered")
            self._sides = [Argument(id=AGAINST, is_lead=False), Argument(id=ANSWER, is_lead=True)]
            self.parts |= {FILES: self.files, SUBJECT: self.subject, AGAINST: self._sides[0], ANSWER: self._sides[1]}
        self.parts[QUESTION] = self.question
        self.shows_subject = self.subject is not None  # and not the transcript
        self.current = LEDGER  # the part that has the focus
        self.zoomed = False
        self._run = run
        self._open_seat = "b"
        self._lower = LEDGER
        self._boards_stand_in = False
        self._places: dict[str, Region] = {}
        self._selected = ""  # the entry that the other parts were last turned to

    def compose(self) -> ComposeResult:
        yield from self.parts.values()

    @property
    def is_whole(self) -> bool:
        """A screen that closes loses its widgets before its timers and workers end."""
        return self.is_attached and all(part.is_attached for part in (*self.parts.values(), self.question.form))

    @property
    def pointed(self) -> Entry | None:
        """The entry that looks selected."""
        thread = self.ledger.thread
        return thread.entry if thread and (self.ledger.display or self.shows_subject) else None

    @property
    def finding(self) -> Objection | None:
        return self._run.dispute.finding(self.ledger.thread) if self.pointed else None

    def stream(self) -> None:
        for pane in self.panes.values():
            pane.stream()

    def draw(self) -> None:
        for pane in self.panes.values():
            pane.draw()
        self.ledger.draw(self._run.dispute)
        self.boards.draw(self._run.view)
        stand_in = ("", _PROFILE) in self._run.view.sections and not self._run.view.threads
        if stand_in != self._boards_stand_in:  # for a ledger that is still empty
            self._boards_stand_in, self._lower = stand_in, BOARDS if stand_in else LEDGER
            if self.current in (LEDGER, BOARDS):
                self.go_to(self._lower)
        self.draw_subject()

    def draw_subject(self) -> None:
        dispute, sheet = self._run.dispute, self.question.form.sheet
        if sheet:
            sheet.order = [thread.entry.id for thread in dispute.threads if not thread.within]
            sheet.dismissed = set(filter(dispute.is_dismissed, dispute.findings))
        if self.subject:
            self.subject.browser.follow(dispute.review, [*dispute.findings.values()], sheet.proposed if sheet else ())
            self.subject.draw(dispute)
            self.files.show(files := self.subject.browser.files, at=id(files[self.subject.number]) if files else None)
        self._follow_ledger(moves_subject=self.current != SUBJECT)

    # One cursor

    def _follow_ledger(self, *, moves_subject: bool = True) -> None:
        thread = self.ledger.thread
        was, self._selected = self._selected, thread.entry.id if thread else ""
        self.question.turn_to(self._selected if self.pointed else "", beside_subject=self.shows_subject)
        if self.subject:
            for side in self._sides:
                side.draw(self._run.dispute, thread)
            if moves_subject and was != self._selected and self._run.dispute.finding(thread):
                self.subject.point_at(self._selected)
        if bool(was) != bool(self._selected):
            self.place()

    def select(self, id: str) -> None:
        """Also when it is selected already, and the subject has been scrolled away from it."""
        if self.ledger.point_at(id):
            self._selected = " "
            self._follow_ledger()

    def step(self, by: int) -> None:
        if threads := self.ledger.threads:
            self.select(threads[max(min(self.ledger.cursor + by, len(threads) - 1), 0)].entry.id)

    def move_on(self) -> None:
        """From an entry that is about to sink to the end of the list."""
        later = self.ledger.threads[self.ledger.cursor + 1 :]
        self.step(1 if later and not later[0].entry.settled else -1)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if not self.is_whole:
            return
        if event.rows is self.ledger and (thread := self.ledger.thread) and thread.entry.id != self._selected:
            self._follow_ledger()
        elif self.subject and event.rows is self.subject:
            here = self.subject.id_here(self._selected)
            if self.current in (SUBJECT, FILES) and here != self._selected and self.ledger.point_at(here):
                self._follow_ledger(moves_subject=False)
            if self.files.cursor != self.subject.number:
                self.files.move_to(self.subject.number)
        elif self.subject and event.rows is self.question.form and self.current == QUESTION and self.finding:
            self.subject.point_at(self._selected, self.question.form.edit)

    def on_row_list_moved(self) -> None:
        if self.subject and self.current == FILES and self.files.cursor != self.subject.number:
            self.subject.action_file(self.files.cursor - self.subject.number)

    def on_form_changed(self) -> None:
        self.draw_subject()

    # Places

    def _needs(self) -> Needs:
        width, height = self.size
        files = len(self.subject.browser.files) if self.subject else 0
        return Needs(
            seats=list(self.panes),
            open_seat=self._open_seat,
            lower=self._lower if self.boards.count else LEDGER,
            has_boards=bool(self.boards.count),
            ledger_height=self.ledger.wanted_height,
            question_height=self.question.wanted_height(width, height) if width else 0,
            focused=self.current,
            zoomed=self.zoomed,
            subject=self.shows_subject,
            critic_first=self.subject is not None,
            files_height=files + 2 if files > 1 else 0,
            has_entry=self.ledger.thread is not None,
            speaking={speech.seat for speech in self._run.view.transcript.writing.values()},
            is_ruling=isinstance(self.question.form.sheet, Rulings),
        )

    def _is_present(self, name: str) -> bool:
        if name in (FILES, SUBJECT, AGAINST, ANSWER):
            return self.shows_subject and (name in (FILES, SUBJECT) or self.ledger.thread is not None)
        return bool({BOARDS: self.boards.count, QUESTION: self.question.is_up}.get(name, True))

    def go_to(self, name: str) -> None:
        self.current = name
        self._lower = name if name in (LEDGER, BOARDS) else self._lower
        self._open_seat = name if name in self.panes else self._open_seat
        self.place()
        self.screen.set_focus(self.question.form if name == QUESTION else self.parts[name], scroll_visible=False)

    def cycle(self, step: int) -> None:
        names = list(filter(self._is_present, self.parts))
        if self.shows_subject:
            needs = replace(self._needs(), zoomed=False)
            placed = {LEDGER, SUBJECT, self.current, *arrange(*self.size, needs), *[FILES] * bool(needs.files_height)}
            order = (LEDGER, FILES, SUBJECT, BOARDS, AGAINST, ANSWER, QUESTION, *[*self.panes][1:], "a")
            names = [name for name in order if name in placed]
        self.go_to(names[(names.index(self.current) + step) % len(names)])

    def turn(self) -> None:
        """Between the subject and the transcript."""
        self.shows_subject, self.zoomed = not self.shows_subject, False
        self._follow_ledger()
        self.go_to(QUESTION if self.current == QUESTION else LEDGER)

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
        if not self._is_present(self.current):
            self.go_to(self._lower if self._is_present(self._lower) else LEDGER)
        width, height = self.size
        if width and height and (places := arrange(width, height, self._needs())) != self._places:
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
            if shows_both or self.shows_subject or not self.boards.count:
                return Content()
            key = untrusted.content(key_for(self.screen, "run.boards"), "bold $primary")
            return Content.assemble((" ── ", "$frame"), key, " ", untrusted.content(name, "$muted not bold"))

        self.ledger.retitle(other(f"boards: {self.boards.latest}"))
        self.boards.retitle(other(self._run.view.card.ledger))
        if self.subject:
            count, viewed = len(self.subject.browser.files), len(self.subject.viewed)
            whole = "changes only" if self.subject.is_whole else "whole file"
            hints = {"run.next_change": "next change", "run.whole": whole}
            hints |= {"run.next_file": "next file", "run.viewed": "viewed"} if count > 1 else {}
            if self.files.border_title != (title := f"Files · {viewed:,} of {count:,} viewed"):
                self.files.border_title = title
            if self.subject.border_subtitle != (keys := frame_hints(self.screen, hints)).markup:
                self.subject.border_subtitle = keys
