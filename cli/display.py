"""Chooses between the console and headless output for a run."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from disputatio.cli import output
from disputatio.core.errors import Exit

if TYPE_CHECKING:
    from disputatio.core.launch.session import Session
    from disputatio.core.run.flow import Order

Begin = Callable[[Mapping[str, Any]], "Session"]  # given any values that the console had to ask for


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.isatty(0) and os.environ.get("TERM") != "dumb"


def starter(order: Callable[[Mapping[str, Any]], "Order"]) -> Begin:
    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.launch.begin import start

        return start(order(extra))

    return begin


def play(begin: Begin, *, headless: bool, as_json: bool, events: bool) -> int:
    if headless or as_json or events or not has_terminal():
        from disputatio.cli.headless import run_headless

        return run_headless(begin({}), as_json=as_json, events=events)
    return in_console(begin)


def in_console(begin: Begin | None) -> int:
    from disputatio.tui.entry import open_console

    session = open_console(begin)
    if session is None:
        return Exit.INTERRUPTED
    from disputatio.core.plain import one_line
    from disputatio.core.views.progress import last_words

    view = session.view
    if view.outcome:
        output.result(f"{view.outcome.name}: {one_line(view.outcome.headline)}\nReport: {session.folder.report}")
    for line in last_words(view):
        output.tell(line)
    return Exit.INTERRUPTED if view.exit_code is None else view.exit_code
