"""The half of the run screen that needs no live run: threads, diffs, prompts, the report, the past, and commands."""

from collections.abc import Callable, Sequence
from functools import partial

from textual import work

from disputatio.core.engine.blocks import Entry
from disputatio.core.errors import InputError
from disputatio.core.report.run_view import Phase
from disputatio.core.runs import register
from disputatio.tui.live import Progress
from disputatio.tui.run import commands, pages
from disputatio.tui.run.deciding import Deciding
from disputatio.tui.run.forking import fork_run
from disputatio.tui.run.layout import BOARDS, FILES, LEDGER, SUBJECT
from disputatio.tui.text import styles
from disputatio.tui.threads import in_thread
from disputatio.tui.widgets.dialogs import Menu, MenuItem
from disputatio.tui.widgets.reader import Page, Reader

_NOW = "now"
_COMMANDS = ("ask", "again", "verify", "retest", "export")


class RunViews(Deciding):
    _waits_for = ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view, now = self.run.view, self.run.now
        if action in _COMMANDS or action == "command":
            command = str(parameters[0]) if parameters else action
            return commands.is_possible(command, now) and (command == "export" or not self._waits_for)
        if action == "apply":
            return self.can_apply
        if action == "subject":
            has_files = (
                parameters[0] not in ("file", "viewed") or len(self.body.files.items if self.body.subject else ()) > 1
            )
            return bool(self.body.shows_subject and self.body.subject and self.body.subject.path and has_files)
        if action == "prompts":
            return len(view.transcript.speeches) > len(self.run.withheld())
        needs = {
            "undo": self.undos,
            "thread": self.body.ledger.threads,
            "step": self.body.ledger.threads,
            "transcript": self.body.subject and (self.body.shows_subject,) == parameters,
            "diff": view.revisions,
            "fork": now.transcript.speeches,
            "boards": view.sections,
            "timeline": now.phases,
            "remember": now.outcome and now.outcome.memories,
        }
        return bool(needs.get(action, True))

    def _read(self, title: str, shown: Sequence[Page], at: int = 0, offers: Sequence[str] = ()) -> None:
        doing: dict[str, Callable[[Page], object]] = {
            "diff": lambda page: self.action_diff(),
            **{name: partial(self._command_on_page, name) for name in _COMMANDS},
            "apply": lambda page: self.action_apply(page.entry),
            "fork": lambda page: self.action_fork(page.call),
            "remember": lambda page: self.action_remember(),
        }
        self.app.push_screen(Reader(title, shown, at, {n: doing[n] for n in offers if self.check_action(n, ())}))

    def action_thread(self) -> None:
        ledger, view = self.body.ledger, self.run.view
        self._read(view.card.ledger, pages.thread_pages(view, ledger.threads), ledger.cursor, ("ask", "apply"))

    def action_read_boards(self) -> None:
        self._read("Boards", pages.board_pages(self.run.view), self.body.boards.in_view)

    def action_report(self) -> None:
        self._read(
            "",
            [pages.report_page(self.run.view, self.folder)],
            offers=("diff", "fork", "remember", "apply", *_COMMANDS),
        )

    def action_diff(self) -> None:
        self._read("Diff", pages.diff_pages(self.run.view), at=-1)

    def action_prompts(self) -> None:
        """It opens at the call that the focused pane shows, or else at the last."""
        shown = pages.prompt_pages(self.run.view, self.folder, self.run.withheld())
        pane = self.body.panes.get(self.body.current)
        call = pane.speech.key if pane and pane.speech else None
        self._read("Calls", shown, next((n for n, page in enumerate(shown) if page.call == call), -1), ("fork",))

    def action_log(self) -> None:
        self._read("", [pages.log_page(self.run.shown_events())])

    def action_register(self) -> None:
        from disputatio.tui.register.screen import RegisterScreen

        self.app.push_screen(RegisterScreen())

    def action_command(self, name: str) -> None:
        self._command(name, self.body.pointed)

    def _command_on_page(self, name: str, page: Page) -> None:
        if self.check_action(name, ()):
            self._command(name, page.entry)

    @work
    async def _command(self, name: str, entry: Entry | None) -> None:
        try:
            await getattr(commands.Commands(self.app, self.folder, self.run.now, entry, self._show_wait), name)()
            if name == "ask":  # which has added to the journal
                await self.reload()
        except InputError as error:
            self.app.complain(error)

    def _show_wait(self, what: str) -> None:
        self._waits_for, self.run.progress = what, {what: Progress(what, 0, None)} if what else {}
        if what and not self.is_active:
            self.notify(what)
        if self.body.is_whole:
            self.draw()

    def action_fork(self, call: str = "") -> None:
        self.app.run_worker(fork_run(self.app, self.folder, self.run, call))

    @work
    async def action_remember(self) -> None:
        try:
            self.notify(await in_thread(lambda: register.remember(self.folder)), timeout=10)
        except InputError as error:
            self.app.complain(error)

    def action_cycle(self, step: int) -> None:
        self.body.cycle(step)

    def action_step(self, by: int) -> None:
        self.body.step(by)

    def action_transcript(self, shown: bool) -> None:
        self.body.turn()
        self.draw()

    def action_subject(self, name: str, *given: int) -> None:
        """The subject's keys work wherever the focus is."""
        if name in ("change", "file", "viewed") and self.body.current != FILES:
            self.body.go_to(SUBJECT)
        getattr(self.body.subject, f"action_{name}")(*given)

    def action_boards(self) -> None:
        self.body.go_to(LEDGER if self.body.current == BOARDS else BOARDS)

    def action_zoom(self) -> None:
        self.body.zoomed = not self.body.zoomed
        self.body.place()

    def look_at(self, phase: Phase | None) -> None:
        self.run.look_at(phase)
        self.draw()

    def action_look_at(self, number: int) -> None:
        self.look_at(self.run.now.phases[number])

    def action_travel(self, step: int) -> None:
        self.run.step(step)
        self.draw()

    def action_timeline(self) -> None:
        view = self.run.now

        def item(number: int, phase: Phase) -> MenuItem:
            spent = styles.duration((phase.ended or view.updated) - phase.started)
            label = f"{'· ' * phase.depth}{'✓' if phase.ended else '●'} {phase.title}"
            return MenuItem(str(number), label, about=f"{spent} · {phase.tally}")

        def chosen(value: str | None) -> None:
            if value:
                self.look_at(None if value == _NOW else self.run.now.phases[int(value)])

        items = [*(item(number, phase) for number, phase in enumerate(view.phases)), MenuItem(_NOW, "▸ Now")]
        here = next((str(n) for n, phase in enumerate(view.phases) if phase is self.run.past), _NOW)
        self.app.push_screen(Menu("Show the run as it stood at the end of", items, here), chosen)
