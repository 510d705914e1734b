"""A run, live or stored. It draws the run's view, passes on the moderator's answers and acts, and decides nothing."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, ClassVar

from rich.text import Text
from textual import events, work
from textual.actions import parse
from textual.app import ComposeResult, SystemCommand
from textual.binding import BindingType
from textual.markup import escape

from disputatio.core.base.plain import one_line
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import REPLY, Answer, Question
from disputatio.core.errors import InputError
from disputatio.core.report import loading
from disputatio.core.report.progress import RESUMABLE
from disputatio.core.report.run_view import RunView
from disputatio.core.runs import begin
from disputatio.tui.keymap import key_for, remapped_keys
from disputatio.tui.live import LiveRun, Pending
from disputatio.tui.run import acts
from disputatio.tui.run.header import Headline, Notices, Timeline
from disputatio.tui.run.keys import KEYS, MENU
from disputatio.tui.run.layout import LEDGER, QUESTION
from disputatio.tui.run.state import RunState
from disputatio.tui.run.status import status_of
from disputatio.tui.run.views import RunViews
from disputatio.tui.seat.screen import Draft, SeatScreen
from disputatio.tui.threads import in_background
from disputatio.tui.widgets.dialogs import Menu, MenuItem
from disputatio.tui.widgets.key_bar import KeyBar, key_hint

TICK = 0.1  # seconds between drawings of what the engine has sent
WATCH = 1.0  # seconds between looks at the journal of a run that another process holds
_SLOW_CLOCK = 4  # seconds; after so long a silence the clocks are drawn only so often, since each costs a repaint
_MOVING_KEYS = "jkgzqti"  # no answer takes these


class RunScreen(RunViews):
    HELP = """
    You chair this run: the parties argue, and code keeps the ledger. Step in at any time. Each of your decisions is
    recorded, takes effect when the run goes on to its next step, and stands in the report under your name.
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [*KEYS]

    def __init__(
        self, folder: RunFolder, events: Sequence[ev.Event], live: LiveRun | None = None, view: RunView | None = None
    ) -> None:
        super().__init__(folder, RunState(folder, events, view), live)
        self._header, self._timeline, self._notices = Headline(self.run), Timeline(self.run), Notices(self.run)
        self._key_bar = KeyBar(taken=self.body.question.taken)
        self._shown_below: object = ()  # what the question panel shows
        self._before_question = LEDGER
        self._announced: Question | None = None
        self._pending: Pending | None = None
        self._journal_size = 0
        self._quiet = 0  # seconds since the engine last sent anything
        self._draft = cache(partial(Draft, folder))  # by call

    def compose(self) -> ComposeResult:
        yield from (self._header, self._timeline, self._notices, self.body, self._key_bar)

    def on_mount(self) -> None:
        self.body.go_to(LEDGER)
        self.draw()
        self.set_interval(1, self._show_time)
        if self.live:
            self._follow(self.live)
        else:
            self.set_interval(WATCH, self._watch_journal)

    def on_resize(self) -> None:
        self._notices.draw()

    def draw(self) -> None:
        self.body.draw()
        self._header.refresh()
        self._timeline.refresh()
        self._notices.has_result = self._key_bar.screen_first = self.body.shows_subject
        self._notices.draw()
        self._draw_question()
        self.body.place()
        self.refresh_bindings()

    def _show_time(self) -> None:
        now, self._quiet = self.run.now, self._quiet + 1
        if self._quiet > _SLOW_CLOCK and self._quiet % _SLOW_CLOCK:
            return
        if self.is_active and self.body.is_whole and now.status == "running" and not (now.question or now.paused):
            self._timeline.refresh()
            for pane in self.body.panes.values():
                pane.retitle()

    @work
    async def _follow(self, live: LiveRun) -> None:
        while self.playing:
            await live.changed()
            if not self.body.is_whole:
                return
            self._quiet = 0
            self._take_updates(live)
            await asyncio.sleep(TICK)

    def _take_updates(self, live: LiveRun) -> None:
        ended, self._pending = live.thread.ended, live.asking  # read first, so that the drain has all that led to them
        updates, progress = list(live.drain()), self.run.progress
        for item in updates:
            self.run.take(item)
            if isinstance(item, ev.ActApplied) and item.refused:
                self.notify(item.refused, title="Refused", severity="error", timeout=10)
        if ended:
            self.playing = False
            self.run.now.mark_interrupted()
        if ended or any(isinstance(item, ev.Event) for item in updates):
            self.draw()
        else:
            self._draw_question()
            self.body.stream()
            if self.run.progress != progress:
                self._notices.draw()
        if ended:
            self._on_ending(live)

    def _on_ending(self, live: LiveRun) -> None:
        if live.thread.crash:
            raise live.thread.crash
        self._ring()
        self.send_again()
        is_reading = self.run.past or not all(pane.following for pane in self.body.panes.values())
        if self.run.now.status not in ("finished", "stopped") or is_reading or not self.is_active:
            return
        if not self.body.subject:
            self.action_report()
        elif self.body.current == LEDGER:
            if not self.body.shows_subject:
                self.action_transcript(False)
            self.body.step(-len(self.body.ledger.threads))

    def _ring(self) -> None:
        if self.app.rings:
            self.app.bell()

    async def _watch_journal(self) -> None:
        if self.run.now.status == "running" and self._may_have_moved():
            try:
                events, view = await in_background(lambda: loading.load(self.folder))
            except InputError:
                self.run.now.mark_interrupted()
            else:
                if (view.seq, view.status) == (self.run.now.seq, self.run.now.status):
                    return
                self.run.replace(events, view)
            self.draw()

    def _may_have_moved(self) -> bool:
        try:
            before, self._journal_size = self._journal_size, self.folder.journal.stat().st_size
        except OSError:
            return True
        return before != self._journal_size or not self.folder.is_live()

    # The panel under the panes

    def _asking(self) -> tuple[Question, Callable[[Answer], None]] | None:
        if self.playing:
            asking = self._pending
            return (asking.question, asking.give) if asking and not asking.answer.done() else None
        question = self.run.now.question
        return (question, self._resume_with) if question and self.run.now.status == "waiting" else None

    def _draw_question(self) -> None:
        asking, past, panel = self._asking(), self.run.past, self.body.question
        now, is_beside = self.run.now, self.body.shows_subject
        foot = (
            asking and id(asking[0]),
            past and past.path,
            self.playing,
            now.status,
            now.paused,
            is_beside,
            len(now.acts),
        )
        if foot == self._shown_below:
            return
        self._shown_below = foot
        if asking and not past:
            if not (panel.form.sheet and panel.form.sheet.question is asking[0]):
                self._put(*asking)
        else:
            had_sheet = panel.form.sheet
            status = status_of(self.run, is_playing=self.playing, is_asking=bool(asking), is_brief=is_beside)
            hints = [self._hint(id, label) for id, label in status.offers.items()]
            panel.tell(status.title, status.tone, status.passages, list(filter(None, hints)))
            if self.body.current == QUESTION:
                self.body.go_to(self._before_question)
            if had_sheet:
                self.body.draw_subject()
        if asking and asking[0] is not self._announced:
            self._announce(asking[0])
        self.refresh_bindings()

    def _put(self, question: Question, give: Callable[[Answer], None]) -> None:
        def answered(answer: Answer) -> None:
            self.close_turn(question, answer)
            give(answer)

        body = self.body
        body.question.ask(question, [*_MOVING_KEYS, *remapped_keys(self)], answered)
        if body.current != QUESTION:
            self._before_question, body.zoomed = LEDGER if body.shows_subject else body.current, False
            body.go_to(QUESTION)
        if about := {question.entry, *(field.entry for field in question.form)} - {""}:
            body.ledger.show_all()
        body.draw_subject()
        body.select(next((thread.entry.id for thread in body.ledger.threads if thread.entry.id in about), ""))

    def _announce(self, question: Question) -> None:
        self._announced = question  # which also keeps its id() from being used again
        self._ring()
        if self.playing and (self.run.past or not self.is_active):
            self.notify(one_line(question.text, 200), title="A question waits", severity="warning")
        elif self.playing and question.role:
            self._take_seat()

    def _take_seat(self) -> None:
        view = self.run.now
        if not (asking := self._asking()) or not view.asked:
            return
        question, give = asking

        def send(reply: dict[str, Any]) -> None:
            if self.playing:
                screen.dismiss()
                give(Answer(key=REPLY, reply=reply))
                self._draw_question()
            else:
                self.app.open_run(lambda more: begin.resume(self.folder, more, reply=reply), screen.refuse)

        seats = [speech.seat for speech in view.transcript.speeches.values() if speech.role == question.role]
        title = view.seat_title(seats[-1]) if seats else question.role
        screen = SeatScreen(question, title, self._draft(view.asked.key), send)
        self.app.push_screen(screen)

    def _hint(self, id: str, label: str) -> Text | None:
        action = next(binding.action for binding in KEYS if binding.id == id)
        _, name, parameters = parse(action)
        return key_hint(key_for(self, id), label, f"screen.{action}") if self.check_action(name, parameters) else None

    def on_key(self, event: events.Key) -> None:
        if event.character in self.body.question.keys:
            event.stop()
            self.action_answer(event.character)

    def action_answer(self, key: str) -> None:
        if (option := self.body.question.keys.get(key)) and option.key == REPLY:
            self._take_seat()
        else:
            self.body.question.answer(key)
            self._draw_question()

    @property
    def more_commands(self) -> Iterator[SystemCommand]:
        for key, option in self.body.question.keys.items():
            title = escape(f"Answer: {one_line(option.label)}")
            yield SystemCommand(title, f"key: {key}", partial(self.action_answer, key))

    def _resume_with(self, answer: Answer) -> None:
        fields, note = answer.values, answer.text
        self.app.open_run(lambda more: begin.resume(self.folder, more, answer=answer.key, fields=fields, note=note))

    # Actions

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "act":
            about = (self.run.now, self.run.dispute, self.body.finding)
            return acts.is_possible(str(parameters[0]), *about, is_playing=self.playing)
        if action == "command" and self.playing:
            return parameters == ("export",)
        if action == "resume":
            return not (self.playing or self._waits_for) and self.run.now.status in RESUMABLE
        return super().check_action(action, parameters)

    def action_resume(self) -> None:
        self.app.open_run(lambda more: begin.resume(self.folder, more))

    @work
    async def action_acts(self) -> None:
        offered = [one for one in KEYS if one.id in MENU and self._hint(one.id or "", "")]
        items = [MenuItem(one.action, one.tooltip, key_for(self, one.id or "")) for one in offered]
        if action := await self.app.push_screen_wait(Menu("Moderate", items)):
            await self.run_action(action)

    @work
    async def action_back(self) -> None:
        if self.body.zoomed:
            self.action_zoom()
        elif self.run.past:
            self.look_at(None)
        elif (sheet := self.body.question.form.sheet) and sheet.is_off_entry:
            self.body.ledger.show_all()
            self.body.select(sheet.question.entry)
        elif self.body.shows_subject and self.body.current not in (LEDGER, QUESTION):
            self.body.go_to(QUESTION if sheet else LEDGER)
        elif await self.app.may_leave_run("Leave for home?") and self.is_active:
            self.app.go_home()
