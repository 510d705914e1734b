"""Home: start a method, go back to an earlier run, or open the register."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from disputatio.core.base import places
from disputatio.core.base.plain import counted
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.core.runs import history
from disputatio.tui.form.spec import FormSpec, Values, method_form, resume_form
from disputatio.tui.home import history as runs
from disputatio.tui.home.overview import Job, Overview, overview
from disputatio.tui.keymap import bind, key_for
from disputatio.tui.shell import Shell
from disputatio.tui.text import styles, untrusted
from disputatio.tui.threads import holding_keys, in_background, in_thread
from disputatio.tui.widgets.filter_line import TYPING_PAUSE, Filter
from disputatio.tui.widgets.key_bar import KeyBar
from disputatio.tui.widgets.pager import Pager
from disputatio.tui.widgets.row_list import RowList, cell
from disputatio.tui.widgets.title_bar import StyledText, TitleBar, active_key

_POLL = 3.0  # seconds; other terminals and coding agents start runs too


_METHODS = [Job(spec.name, spec.summary, spec.fits, number=n) for n, spec in enumerate(METHODS.values(), 1)]


def _job_row(job: Job, width: int) -> Text:
    mark = Text(f"{job.number}  ", styles.MUTED) if job.number else Text("▸  ", styles.ACCENT)
    words = untrusted.line(job.words, "" if job.number else styles.ACCENT)
    return Text.assemble(mark, cell(Text(job.method, "bold"), 10), words)


class HomeScreen(Screen[None]):
    HELP = """Choose a method to start it from a form, or one of this project's earlier runs to read it or go on with
    it. A resume makes no finished call again."""
    BINDING_GROUP_TITLE = "Home"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("enter", "start", "start", "home.start", "Fill in the form for this job", show=True),
        bind("enter", "open", "open", "home.open", "Read this run", show=True),
        bind("r", "resume", "resume", "home.resume", "Go on with this run", show=True),
        bind("R", "resume_anew", "Go on with this run, with other seats or limits", "home.resume_anew"),
        bind("E,e", "export", "export", "home.export", "Export this run", show=True),
        bind("d,delete", "delete", "delete", "home.delete", "Delete this run", show=True),
        bind("equals_sign", "compare", "compare", "home.compare", "Compare: press it on two runs", show=True),
        bind("y", "copy", "Copy this run's id", "home.copy"),
        bind("tab,shift+tab", "switch", "other list", "home.switch", "Go between methods and runs", show=True),
        bind("C,c", "register", "register", "home.register", "Open the register of claims", show=True),
        bind("p", "parties", "parties", "home.parties", "Choose the parties", show=True),
        bind("slash", "filter", "search", "home.filter", "Search titles, ledgers and reports", show=True),
        bind("escape", "unfilter", "End the search, or the comparing", "home.unfilter"),
        *(
            bind(str(number), f"method('{name}')", f"New {name}: {spec.summary}", f"home.{name}")
            for number, (name, spec) in enumerate(METHODS.items(), 1)
        ),
        bind("q", "app.quit", "quit", "home.quit", "Quit", show=True),
    ]
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]
    AUTO_FOCUS = "#methods"
    DEFAULT_CSS = """
    HomeScreen {
        #start { height: auto; }
        #fits { height: 3; padding: 1 1 0 2; color: $muted; }
        #notices { padding: 0 2; max-height: 5; display: none; }
        #history { height: 1fr; }
        #list { width: 6fr; }
        #runs { height: 1fr; }
        #empty { padding: 0 1 0 2; }
        #summary { width: 4fr; display: none; }
        &.wide #fits { height: 2; }
        &.wide #summary.filled { display: block; }
    }
    """

    app: Shell

    def __init__(self) -> None:
        super().__init__()
        self._methods = RowList(_job_row, _METHODS, key=lambda job: job, id="methods")
        self._methods.styles.height = len(METHODS)
        self._runs = RowList(runs.run_row, key=lambda result: result["run"], id="runs")
        self._filter = Filter(self._runs, "Search titles, ledgers and reports")
        self._summary = Pager(id="summary", classes="framed")
        self._summary.can_focus = False
        # Kept, not queried: a worker may end while the console is closing and its widgets are gone.
        self._title_bar = TitleBar(places.project_root().name or "/")
        self._fits, self._notices, self._empty = StyledText("fits"), StyledText("notices"), StyledText("empty")
        self._list = Vertical(self._filter, self._empty, self._runs, id="list", classes="framed")
        self._list.border_title = "Runs"
        self._summarised: runs.Result | None = None
        self._drafts: dict[str, dict[str, str]] = defaultdict(dict)
        self._limit = history.PAGE
        self._listing = history.Listing([], [], 0)
        self._overview = Overview()
        self._total = 0  # of runs, found or not
        self._stamps: list[object] = []
        self._marked: runs.Result | None = None  # the first of two to compare
        self._reading = False

    def compose(self) -> ComposeResult:
        yield self._title_bar
        with Vertical(id="start", classes="framed") as start:
            start.border_title = "Start"
            yield self._methods
            yield self._fits
        yield self._notices
        yield Horizontal(self._list, self._summary, id="history")
        yield KeyBar()

    def on_mount(self) -> None:
        self._methods.move_to(0)
        self.app.remapped.subscribe(self, lambda _: self._show_notices())
        self.set_interval(_POLL, self._poll)
        self.set_interval(60, self._runs.refresh)  # each row has its age

    def on_screen_resume(self) -> None:
        self._read_runs()
        self.call_after_refresh(self._read_overview)

    def _poll(self) -> None:
        if self.is_active and self._limit == history.PAGE and not (self._reading or self._filter.value):
            running = {result["run"] for result in self._listing.results if result["status"] == "running"}
            with suppress(InputError):
                before, self._stamps = self._stamps, runs.stamps(self._store, running)
                if before != self._stamps:
                    self._read_runs()

    @cached_property
    def _store(self) -> Store:
        return Store.of()

    @work(exclusive=True, group="runs")
    async def _read_runs(self, pause: float = 0) -> None:
        self._reading, words = True, self._filter.value
        try:
            with holding_keys():
                await asyncio.sleep(pause)
                self._listing = await in_thread(lambda: history.listing(self._store, self._limit, words))
        except InputError as error:
            self._listing = history.Listing([], [str(error)], 0)
        self._reading = False
        if not words:
            self._total = len(self._listing.results) + self._listing.more
        self._show_runs()

    @work(exclusive=True, group="overview")
    async def _read_overview(self) -> None:
        self._overview = await in_background(overview)
        self._title_bar.show(self._overview.seated())
        self._show_runs()
        await in_background(_load_screens)

    def _show_runs(self) -> None:
        shown, had = self._listing.results, self._methods.items
        asking = (result for result in shown if result["status"] == "waiting" and result["question"])
        waits = [Job("answer", r["title"], f"It waits for you. {r['question']['text']}", run=r["dir"]) for r in asking]
        if (jobs := [*waits[:1], *self._overview.jobs, *_METHODS]) != had:
            self._methods.styles.height = len(jobs)
            self._methods.show(jobs, at=None if self._methods.cursor else jobs[0])
        self._runs.show(shown)
        self._runs.can_focus = bool(self._total)
        if not self._total:
            self.set_focus(self._methods)
        self.refresh_bindings()
        self._list.border_subtitle = f"{len(shown):,} of {self._total:,}" if len(shown) < self._total else ""
        otherwise = Text("No run fits.", styles.MUTED) if self._total else self._overview.welcome()
        self._empty.show(None if shown else otherwise)
        self._show_notices()

    def _show_notices(self) -> None:
        notices = [*self._overview.notices(active_key(self, "home.parties"), active_key(self, "home.register"))]
        if unread := self._listing.problems:
            notices.append(styles.status(f"{counted(len(unread), 'run')} cannot be read. {unread[0]}", "bad"))
        if self._marked:
            source = ", or again on this fork for its source" if self._marked["forked_from"] else ""
            key = key_for(self, "home.compare")
            hint = f"Comparing {self._marked['run']}: press {key} on another run{source}."
            notices.append(styles.status(hint, "pending"))
        self._notices.show(*notices)

    def on_row_list_moved(self, event: RowList.Moved) -> None:
        if event.rows is self._methods:
            self._fits.show(untrusted.text(self._methods.items[self._methods.cursor].about))
            return
        if (result := self._runs.current) != self._summarised:
            self._summarised = result
            self._summary.set_class(result is not None, "filled")
            self._summary.show([*runs.run_passages(result)] if result else [], from_top=True)
            self.refresh_bindings()
        if self._listing.more and not self._reading and self._runs.cursor == len(self._runs.items) - 1:
            self._limit *= 4
            self._read_runs()

    def on_row_list_overrun(self, event: RowList.Overrun) -> None:
        if event.step == (1 if event.rows is self._methods else -1):
            self.action_switch()

    async def on_row_list_chosen(self, event: RowList.Chosen) -> None:
        await self.run_action("start" if event.rows is self._methods else "open")

    def on_input_changed(self) -> None:
        self._read_runs(TYPING_PAUSE)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        result = self._runs.current if self.focused is self._runs else None
        if action in ("resume", "resume_anew"):
            return result is not None and runs.can_resume(result)
        if action in ("open", "export", "delete", "copy"):
            return result is not None
        if action in ("switch", "filter"):
            return bool(self._total)
        allowed = {
            "start": self.focused is self._methods,
            "unfilter": bool(self._filter.value or self._marked),
            "compare": result is not None and self._total > 1,
        }
        return allowed.get(action, True)

    @property
    def _result(self) -> runs.Result:
        return self._runs.items[self._runs.cursor]

    @property
    def _folder(self) -> RunFolder:
        return RunFolder(Path(self._result["dir"]))

    def _fill_in(self, form_spec: FormSpec, values: Values | None = None) -> None:
        from disputatio.tui.form.screen import FormScreen

        self.app.push_screen(FormScreen(form_spec, self._drafts[" ".join(form_spec.command)], values))

    def action_switch(self) -> None:
        self.set_focus(self._runs if self.focused is self._methods and self._runs.items else self._methods)

    def action_start(self) -> None:
        job = self._methods.items[self._methods.cursor]
        if job.run:
            self.app.open_stored(RunFolder(Path(job.run)))
        else:
            self._fill_in(method_form(METHODS[job.method]), {"paths": job.paths} if job.paths else None)

    def action_method(self, name: str) -> None:
        self._methods.move_to(self._methods.items.index(_METHODS[list(METHODS).index(name)]))
        self.action_start()

    def action_open(self) -> None:
        self.app.open_stored(self._folder)

    def action_resume(self) -> None:
        self.app.open_run(resume_form(self._folder, self._result["title"]).begin)

    def action_resume_anew(self) -> None:
        self._fill_in(resume_form(self._folder, self._result["title"]))

    @work
    async def action_export(self) -> None:
        await in_thread(_load_screens)
        from disputatio.core.report import loading
        from disputatio.tui.run.commands import Commands

        folder = self._folder
        try:
            await Commands(self.app, folder, (await in_thread(lambda: loading.load(folder)))[1]).export()
        except InputError as error:
            self.app.complain(error)

    @work
    async def action_compare(self) -> None:
        first, second = self._marked, self._result
        self._marked = None if first else second
        self._show_notices()
        if first is None or not (name := first["forked_from"] if first["run"] == second["run"] else first["run"]):
            return
        await in_thread(_load_screens)
        from disputatio.core.runs.comparison import compare, comparison_sections
        from disputatio.tui.run.commands import show_sections

        try:
            compared = await in_thread(lambda: compare(self._store.find(name), self._store.find(second["run"])))
        except InputError as error:
            self.app.complain(error)
        else:
            show_sections(self.app, "Compare", comparison_sections(compared))

    def action_copy(self) -> None:
        self.app.copy(self._folder.id, "the run's id")

    @work
    async def action_delete(self) -> None:
        from disputatio.tui.widgets.dialogs import Confirm

        folder, result = self._folder, self._result
        question = f"Delete the {result['method']} “{result['title']}” ({folder.id}), with its journal and report?"
        if await self.app.push_screen_wait(Confirm(f"{question} This cannot be undone.", "Delete")):
            try:
                await in_thread(folder.remove)
            except InputError as error:
                self.app.complain(error)
            self._read_runs()

    def action_filter(self) -> None:
        self._filter.open()

    def action_unfilter(self) -> None:
        if self._marked:
            self._marked = None
            self._show_notices()
        else:
            self._filter.action_drop()

    async def action_register(self) -> None:
        await in_thread(_load_screens)
        from disputatio.tui.register.screen import RegisterScreen

        self.app.push_screen(RegisterScreen())

    async def action_parties(self) -> None:
        await in_thread(_load_screens)
        from disputatio.tui.setup.screen import SetupScreen

        self.app.push_screen(SetupScreen())


def _load_screens() -> None:
    for name in ("form.screen", "setup.screen", "register.screen", "run.commands"):
        import_module(f"disputatio.tui.{name}")
