"""The console: themes, keys, help, and the way from one screen to the next."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import Screen

from disputatio.core.errors import InputError
from disputatio.tui import clipboard, keymap, theming
from disputatio.tui.actions import actions_of
from disputatio.tui.keymap import bind
from disputatio.tui.preferences import preference, wants_bell
from disputatio.tui.run.starting import StartingScreen
from disputatio.tui.text import untrusted
from disputatio.tui.threads import in_thread

if TYPE_CHECKING:
    from disputatio.core.launch.session import Session
    from disputatio.core.run.journal.store import RunFolder
    from disputatio.tui.run.live import LiveRun

Begin = Callable[[Mapping[str, Any]], "Session"]  # given the values that the console had to ask for

_INTERRUPTS = "This run is then interrupted. Finished steps are kept for a resume."
_RUN_SCREEN = "disputatio.tui.run.screen"  # it brings the engine with it, so it is imported in a thread


class Console(App[None], inherit_bindings=False):
    TITLE = "Disputatio"
    CSS_PATH = "console.tcss"
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("question_mark", "help", "help", "app.help", "Show the keys that work here", show=True),
        Binding("f1", "help", "help", priority=True, id="app.help_anywhere", tooltip="Show the keys that work here"),
        Binding("ctrl+p", "command_palette", "Find any action by name", show=False, priority=True, id="app.palette"),
        bind("ctrl+t", "change_theme", "Change the theme", "app.theme"),
        Binding("ctrl+q", "quit", "Quit", show=False, priority=True, id="app.quit"),
        bind("ctrl+c", "quit", "Quit", "app.interrupt"),
    ]

    def __init__(self, begin: Begin | None = None) -> None:
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)  # or Textual would send greys
        self.live: LiveRun | None = None  # the latest run of this process
        self.failure: Exception | None = None  # why the console closed, if not by the user's wish
        self.rings = wants_bell()
        self.animation_level = "none"
        self._first = begin
        self._opening = False
        self._quitting = False
        self._palettes, self._problems = theming.load_palettes()
        for palette in self._palettes.values():
            self.register_theme(palette.theme(colourless=self.no_color))
        if (name := preference("theme", theming.DEFAULT)) not in self._palettes:
            self._problems.append(f"There is no theme {name!r}. The themes are: {', '.join(self._palettes)}.")
            name = theming.DEFAULT
        self.use_theme(name)

    def get_default_screen(self) -> Screen[Any]:
        return StartingScreen() if self._first else Screen()

    def on_mount(self) -> None:
        if self._first is None:
            self.go_home()
        self.call_after_refresh(self._after_first_frame)

    @work
    async def _after_first_frame(self) -> None:
        if self._first:
            self.open_run(self._first, self._fail)
        if keymap.keymap_path().exists():
            try:
                self.set_keymap(await in_thread(keymap.load_keymap))
            except InputError as error:
                self._problems.append(f"{error} The default keys are in use.")
        for problem in self._problems:
            self.notify(problem, severity="warning", timeout=15)

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self.exit()

    def _handle_exception(self, error: Exception) -> None:
        self.failure = self.failure or getattr(error, "error", error)  # a worker's error comes wrapped
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        """Textual would print a traceback with every local value. Whoever opened the console reports `failure`."""

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Any toast may hold outside text, so none is parsed as markup."""
        shown, title = untrusted.editable(message), untrusted.editable(title)
        super().notify(shown, title=title, severity=severity, timeout=timeout, markup=False)

    def complain(self, error: Exception) -> None:
        self.notify(str(error), severity="error", timeout=10)

    def copy(self, text: str, what: str) -> None:
        clipboard.copy(self, text, what)

    def use_theme(self, name: str) -> None:
        self.ansi_theme_dark = self.ansi_theme_light = self._palettes[name].terminal()
        self.theme = name

    # From screen to screen

    def go_home(self) -> None:
        """Leave the screen on top for the one under it, which is home at the last."""
        if len(self.screen_stack) > 1:
            self.pop_screen()
        if len(self.screen_stack) == 1:
            from disputatio.tui.home.screen import HomeScreen

            self.push_screen(HomeScreen())

    async def may_leave_run(self, question: str) -> bool:
        """One console plays one run. If that is going on, ask, and end it. Call it in a worker."""
        if self.live and self.live.running:
            from disputatio.tui.widgets.dialogs import Confirm

            if not await self.push_screen_wait(Confirm(f"{question} {_INTERRUPTS}", "Leave")):
                return False
            await in_thread(self.live.end)
        return True

    @work
    async def open_run(self, begin: Begin, on_error: Callable[[InputError], None] | None = None) -> None:
        """Start, resume or fork a run, and show it. If `begin` refuses, the screen stays and `on_error` is told."""
        if self._opening:
            return
        self._opening = True
        try:
            if not await self.may_leave_run("Go to the other run?"):
                return
            if session := await self._begun(begin):
                await self._play(session)
            elif len(self.screen_stack) == 1:
                self.go_home()
        except InputError as error:
            (on_error or self.complain)(error)
        finally:
            self._opening = False

    async def _begun(self, begin: Begin) -> "Session | None":
        await in_thread(lambda: import_module(_RUN_SCREEN))
        from disputatio.tui.beginning import begun

        return await begun(self, begin)

    async def _play(self, session: "Session") -> None:
        from disputatio.tui.run.live import LiveRun
        from disputatio.tui.run.screen import RunScreen

        self.live = LiveRun(session)
        self._show_run(RunScreen(session.folder, session.events, self.live))
        self.live.start()

    @work
    async def open_stored(self, folder: "RunFolder") -> None:
        """Show a run without going on with it."""
        if not await self.may_leave_run("Go to the other run?"):
            return
        await in_thread(lambda: import_module(_RUN_SCREEN))
        from disputatio.core.launch import history
        from disputatio.tui.run.screen import RunScreen

        try:
            events, view = await in_thread(lambda: history.load(folder))
        except InputError as error:
            self.complain(error)
        else:
            self._show_run(RunScreen(folder, events, view=view))

    def _show_run(self, screen: Screen[None]) -> None:
        """It takes the place of any run that is open."""
        while any(isinstance(other, type(screen)) for other in self.screen_stack):
            self.pop_screen()
        self.push_screen(screen)

    @work
    async def export(self, folder: "RunFolder") -> None:
        from disputatio.tui.run.exporting import export_run

        await export_run(self, folder)

    # Actions

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for action in actions_of(screen):
            if action.binding.action != "command_palette":
                run = partial(self.run_action, action.binding.action, action.node)
                yield SystemCommand(action.about[0].upper() + action.about[1:], f"key: {action.keys[0]}", run)
        yield from getattr(screen, "more_commands", ())

    def action_help(self) -> None:
        from disputatio.tui.widgets.help import HelpScreen

        if isinstance(self.screen, HelpScreen):
            self.pop_screen()
        else:
            self.push_screen(HelpScreen(self.screen))

    def action_change_theme(self) -> None:
        from disputatio.tui.widgets.dialogs import Menu, MenuItem

        menu = Menu(
            "Theme (to keep one, set `theme` in config.toml)", [MenuItem(n, n) for n in self._palettes], self.theme
        )
        self.push_screen(menu, lambda name: self.use_theme(name) if name else None)

    async def action_quit(self) -> None:
        if self._quitting or not (self.live and self.live.running):
            self.exit()
            return
        from disputatio.tui.widgets.dialogs import Confirm

        def answered(yes: bool | None) -> None:
            self._quitting = False
            if yes:
                self.exit()

        self._quitting = True
        self.push_screen(Confirm(f"Quit? {_INTERRUPTS}", "Quit"), answered)
