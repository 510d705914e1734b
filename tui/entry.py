"""Opens the console, and sees to it that no run outlives it."""

import asyncio
import os
import signal
from typing import TYPE_CHECKING

from disputatio.core.engine.method_spec import MethodSpec
from disputatio.tui.app import Console
from disputatio.tui.shell import Begin

if TYPE_CHECKING:
    from disputatio.core.engine.journal.store import RunFolder
    from disputatio.core.runs.session import Session

_TERMINAL_CHECK = 1.0  # seconds


def open_console(
    begin: Begin | None = None, spec: MethodSpec | None = None, stored: "RunFolder | None" = None
) -> "Session | None":
    """Show home, a `stored` run, or the run that `begin` gives, which is one of `spec` if that is known.

    Returns the last session that ran, once it has fully ended. An InputError from this first `begin` is raised from
    here, and so is a crash.
    """
    app = Console(begin, spec, stored)
    asyncio.run(_run(app))
    if failure := app.failure or (app.live.thread.crash if app.live else None):
        raise failure
    return app.live.session if app.live else None


async def _run(app: Console) -> None:
    had_terminal = os.isatty(0)

    def leave() -> None:
        if had_terminal and not os.isatty(0):
            _discard_output()
        if app.live:
            app.live.session.interrupt()
        app.exit()

    async def watch_terminal() -> None:
        """A closed terminal sends no signal to a process that is not in its foreground."""
        while os.isatty(0) == had_terminal:
            await asyncio.sleep(_TERMINAL_CHECK)
        leave()

    if os.name == "posix":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, leave)
    watching = asyncio.create_task(watch_terminal())
    try:
        await app.run_async()
    finally:
        watching.cancel()
        if app.live:
            app.live.thread.end()


def _discard_output() -> None:
    """Writing to a closed terminal fails, which would stop the console from closing in good order."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    os.close(nowhere)
