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

from disputatio.core import review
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
from disputatio.tui.run.keys import ACTS, KEYS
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
_MOVING_KEYS = "jkgzq"  # no answer takes these
_TAKES_EFFECT = dict.fromkeys(review.ACTS, "It takes effect at the next checkpoint.") | {
    "note": "It goes out with the next call.",
    "stop": "It ends once the running call is in.",
}


class RunScreen(RunViews):
    HELP = """
    You chair this run. The parties write in the panes, and code keeps the ledger below them. Step in at any time:
    each act is recorded, takes effect at the next checkpoint, and stands in the report under your name.
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [*KEYS]

    def __init__(
        self, folder: RunFolder, events: Sequence[ev.Event], live: LiveRun | None = None, view: RunView | None = None
    ) -> None:
        super().__init__(folder, RunState(events, view))
        self._live = live
        self.playing = live is not None  # this process is playing the run
        self._header, self._timeline, self._notices = Headline(self.run), Timeline(self.run), Notices(self.run)
        self._key_bar = KeyBar()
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
        if self._live:
            self._follow(self._live)
        else:
            self.set_interval(WATCH, self._watch_journal)

    def on_resize(self) -> None:
        self._notices.draw()

    def draw(self) -> None:
        self.body.draw()
        self._header.refresh()
        self._timeline.refresh()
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
        undisturbed = self.is_active and not self.run.past and all(p.following for p in self.body.panes.values())
        if self.run.now.status in ("finished", "stopped") and undisturbed:
            self.action_report()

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
        foot = (asking and id(asking[0]), past and past.path, self.playing, self.run.now.status, self.run.now.paused)
        if foot == self._shown_below:
            return
        self._shown_below = foot
        if asking and not past:
            panel.ask(asking[0], [*_MOVING_KEYS, *remapped_keys(self)], asking[1])
            self.body.ledger.point_at(asking[0].entry)
            if self.body.current != QUESTION:
                self._before_question, self.body.zoomed = self.body.current, False
                self.body.go_to(QUESTION)
        else:
            status = status_of(self.run, is_playing=self.playing, is_asking=bool(asking))
            hints = [self._hint(id, label) for id, label in status.offers.items()]
            panel.tell(status.title, status.tone, status.passages, list(filter(None, hints)))
            if self.body.current == QUESTION:
                self.body.go_to(self._before_question)
        if asking and asking[0] is not self._announced:
            self._announce(asking[0])
        self._key_bar.taken = [*panel.keys, *(hint.plain.split()[0] for hint in panel.hints)]
        self.refresh_bindings()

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
        if action in ("act", "acts"):
            return self.playing and all(acts.is_possible(str(kind), self.run.now) for kind in parameters)
        if action == "command" and self.playing:
            return parameters == ("export",)
        if action == "resume":
            return not (self.playing or self._waits_for) and self.run.now.status in RESUMABLE
        return super().check_action(action, parameters)

    def action_resume(self) -> None:
        self.app.open_run(lambda more: begin.resume(self.folder, more))

    @work
    async def action_acts(self) -> None:
        kinds = {binding: str(parse(binding.action)[2][0]) for binding in ACTS}
        items = [
            MenuItem(kind, binding.tooltip, key_for(self, binding.id or ""))
            for binding, kind in kinds.items()
            if acts.is_possible(kind, self.run.now)
        ]
        if kind := await self.app.push_screen_wait(Menu("Moderate", items)):
            self.action_act(kind)

    @work
    async def action_act(self, kind: str) -> None:
        act = await acts.ActDialogs(self.app, self.run.now, self.body.pointed).ask(kind)
        if act is None:
            return
        if not (self._live and self.playing):
            self.notify("The run ended before this reached it. A resume or a fork can go on.", severity="warning")
            return
        self._live.session.act(act)
        if when := _TAKES_EFFECT.get(kind):
            self.notify(one_line(f"You {act.told(self.run.now.seat_title)}", 120) + f"\n{when}", timeout=4)

    @work
    async def action_back(self) -> None:
        if self.body.zoomed:
            self.action_zoom()
        elif self.run.past:
            self.look_at(None)
        elif await self.app.may_leave_run("Leave for home?") and self.is_active:
            self.app.go_home()
