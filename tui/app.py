"""The console: its themes and help, and how one screen leads to the next."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from textual import work
from textual.app import App, SystemCommand
from textual.screen import Screen

from disputatio.core.base.config_file import is_on, preference
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.errors import InputError
from disputatio.tui import keymap, theming
from disputatio.tui.actions import actions_of
from disputatio.tui.run.starting import StartingScreen
from disputatio.tui.shell import Begin, Shell
from disputatio.tui.threads import in_thread

if TYPE_CHECKING:
    from disputatio.core.engine.journal.store import RunFolder

_INTERRUPTS = "This run is then interrupted. Finished steps are kept for a resume."


def _load_run_screen() -> None:
    """It brings the engine with it, so call this in a thread."""
    import_module("disputatio.tui.run.screen")


class Console(Shell):
    TITLE = "Disputatio"
    CSS_PATH = "console.tcss"

    def __init__(
        self, begin: Begin | None = None, spec: MethodSpec | None = None, stored: "RunFolder | None" = None
    ) -> None:
        """`spec` is the method that `begin` starts, if that is known. `stored` is a run to show instead."""
        super().__init__()
        self.rings = is_on("bell")
        self.animation_level = "none"
        self._first, self._first_spec, self._stored = begin, spec, stored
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
        return StartingScreen(self._first_spec) if self._first or self._stored else Screen()

    def on_mount(self) -> None:
        if not (self._first or self._stored):
            self.go_home()
        self.call_after_refresh(self._after_first_frame)

    @work
    async def _after_first_frame(self) -> None:
        if keymap.keymap_path().exists():
            try:
                self.remap(await in_thread(keymap.load_keymap))
            except InputError as error:
                self._problems.append(f"{error} The default keys are in use.")
        for problem in self._problems:
            self.notify(problem, severity="warning", timeout=15)
        if self._first:
            self.open_run(self._first, self._fail)
        elif self._stored:
            self._open_stored(self._stored, self._fail)

    def _fail(self, error: Exception) -> None:
        self.failure = error
        self.exit()

    def use_theme(self, name: str) -> None:
        for colours in (App.ansi_theme_dark, App.ansi_theme_light):  # else the styles would be parsed once more
            self.set_reactive(colours, self._palettes[name].terminal())
        self.theme = name

    # From screen to screen

    def go_home(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
        if len(self.screen_stack) == 1:
            from disputatio.tui.home.screen import HomeScreen

            self.push_screen(HomeScreen())

    async def may_leave_run(self, question: str) -> bool:
        if self.live and self.live.thread.running:
            from disputatio.tui.widgets.dialogs import Confirm

            if not await self.push_screen_wait(Confirm(f"{question} {_INTERRUPTS}", "Leave")):
                return False
            await in_thread(self.live.thread.end)
        return True

    def open_run(self, begin: Begin, on_error: Callable[[InputError], None] | None = None) -> None:
        self._open_run(begin, on_error or self.complain)

    @work
    async def _open_run(self, begin: Begin, on_error: Callable[[InputError], None]) -> None:
        if self._opening:
            return
        self._opening = True
        try:
            if not await self.may_leave_run("Go to the other run?"):
                return
            await in_thread(_load_run_screen)
            from disputatio.tui.live import LiveRun
            from disputatio.tui.missing_values import begin_asking
            from disputatio.tui.run.screen import RunScreen

            if session := await begin_asking(self, begin):
                self.live = LiveRun(session)
                self._show_run(RunScreen(session.folder, session.events, self.live))
                self.live.thread.start()
            elif len(self.screen_stack) == 1:
                self.go_home()
        except InputError as error:
            on_error(error)
        finally:
            self._opening = False

    def open_stored(self, folder: "RunFolder") -> None:
        self._open_stored(folder, self.complain)

    @work
    async def _open_stored(self, folder: "RunFolder", on_error: Callable[[InputError], None]) -> None:
        if not await self.may_leave_run("Go to the other run?"):
            return
        await in_thread(_load_run_screen)
        from disputatio.core.report import loading
        from disputatio.tui.run.screen import RunScreen

        try:
            events, view = await in_thread(lambda: loading.load(folder))
        except InputError as error:
            on_error(error)
        else:
            self._show_run(RunScreen(folder, events, view=view))

    def _show_run(self, screen: Screen[None]) -> None:
        """It takes the place of any run that is open."""
        while any(isinstance(other, type(screen)) for other in self.screen_stack):
            self.pop_screen()
        self.push_screen(screen)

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
        if self._quitting or not (self.live and self.live.thread.running):
            self.exit()
            return
        from disputatio.tui.widgets.dialogs import Confirm

        def answered(yes: bool | None) -> None:
            self._quitting = False
            if yes:
                self.exit()

        self._quitting = True
        self.push_screen(Confirm(f"Quit? {_INTERRUPTS}", "Quit"), answered)
