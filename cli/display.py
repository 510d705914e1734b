"""Chooses between the console and headless output for a run."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from disputatio.cli import output
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.errors import Exit

if TYPE_CHECKING:
    from disputatio.core.engine.flow import RunRequest
    from disputatio.core.runs.session import Session

Begin = Callable[[Mapping[str, Any]], "Session"]  # given any values that the console had to ask for


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.isatty(0) and os.environ.get("TERM") != "dumb"


def read_stdin(encoding: str | None = None) -> str:
    from disputatio.core.base.text import MAX_TEXT_BYTES, decode, reading_as

    with reading_as(encoding, output.tell):
        text = decode(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if sys.stdin else b"", "The standard input").text
    if sys.stdout.isatty():
        with suppress(OSError):  # the console needs the keyboard back; without one, the run is headless
            os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
    return text


def starter(order: Callable[[Mapping[str, Any]], "RunRequest"]) -> Begin:
    def begin(extra: Mapping[str, Any]) -> "Session":
        from disputatio.core.runs.begin import start

        return start(order(extra))

    return begin


def play(begin: Begin, spec: MethodSpec | None = None, *, headless: bool, as_json: bool, events: bool) -> int:
    if headless or as_json or events or not has_terminal():
        from disputatio.cli.headless import run_headless

        return run_headless(begin({}), as_json=as_json, events=events)
    return in_console(begin, spec)


def in_console(begin: Begin | None, spec: MethodSpec | None = None) -> int:
    from disputatio.tui.entry import open_console

    session = open_console(begin, spec)
    if session is None:
        return Exit.INTERRUPTED
    from disputatio.core.base.plain import one_line
    from disputatio.core.report.progress import last_words

    view = session.view
    if view.outcome:
        output.result(f"{view.outcome.name}: {one_line(view.outcome.headline)}\nReport: {session.folder.report}")
    for line in last_words(view):
        output.tell(line)
    return Exit.INTERRUPTED if view.exit_code is None else view.exit_code
