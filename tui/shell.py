"""What every screen may ask of the console. The screens themselves are known only to `app`."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import rich.console
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel

from disputatio.core.errors import InputError
from disputatio.tui import clipboard
from disputatio.tui.keyboard import KeyboardApp
from disputatio.tui.keymap import bind
from disputatio.tui.text import untrusted

if TYPE_CHECKING:
    from disputatio.core.engine.journal.store import RunFolder
    from disputatio.core.runs.session import Session
    from disputatio.tui.live import LiveRun

Begin = Callable[[Mapping[str, Any]], "Session"]  # given the values that the console had to ask for


class Undo(NamedTuple):
    what: str
    entry: str
    by: object  # the opposite act, the writes to put back, or a function; None for what cannot be undone


class Shell(KeyboardApp, inherit_bindings=False):
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("question_mark", "help", "help", "app.help", "Show the keys that work here", show=True),
        Binding("f1", "help", "help", priority=True, id="app.help_anywhere", tooltip="Show the keys that work here"),
        Binding("ctrl+p", "command_palette", "Find any action by name", show=False, priority=True, id="app.palette"),
        bind("ctrl+t", "change_theme", "Change the theme", "app.theme"),
        Binding("ctrl+z", "suspend", "Go to the shell, until `fg`", show=False, priority=True, id="app.suspend"),
        Binding("ctrl+q", "quit", "Quit", show=False, priority=True, id="app.quit"),
        bind("ctrl+c", "quit", "Quit", "app.interrupt"),
    ]

    def __init__(self) -> None:
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)  # or Textual would send greys
        self.live: LiveRun | None = None  # the latest run of this process
        self.failure: BaseException | None = None  # why the console closed, if not by the user's wish
        self.rings = False
        self.undos: dict[str, list[Undo]] = defaultdict(list)  # by run, since a resume brings a new screen
        # Textual would print a traceback with every local value. Whoever opened the console reports `failure`.
        self.error_console = rich.console.Console(quiet=True)

    def _keep_crash(self) -> None:
        """Textual has no hook for a crash, but it calls `bell` or `panic` while the error is being handled."""
        if self.return_code and (error := sys.exception()):
            self.failure = self.failure or getattr(error, "error", error)  # a worker's error comes wrapped

    def bell(self) -> None:
        self._keep_crash()
        super().bell()

    def panic(self, *renderables: rich.console.RenderableType) -> None:
        self._keep_crash()
        super().panic(*renderables)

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

    def go_home(self) -> None:
        """Leave the screen on top for the one under it, which is home at the last."""
        raise NotImplementedError

    async def may_leave_run(self, question: str) -> bool:
        """One console plays one run. If that is going on, ask, and end it. Call it in a worker."""
        raise NotImplementedError

    def open_run(self, begin: Begin, on_error: Callable[[InputError], None] | None = None) -> None:
        """Start, resume or fork a run, and show it. If `begin` refuses, the screen stays and `on_error` is told."""
        raise NotImplementedError

    def open_stored(self, folder: "RunFolder") -> None:
        """Show a run without going on with it."""
        raise NotImplementedError
