"""A run without the console: progress on stderr as it happens, and the result on stdout."""

import errno
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from disputatio.cli import output
from disputatio.core.base.plain import inert, one_line
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Watcher
from disputatio.core.errors import Exit
from disputatio.core.report.markdown import report_markdown
from disputatio.core.report.masks import public_event
from disputatio.core.report.progress import last_words, progress_line
from disputatio.core.report.result import result_of
from disputatio.core.runs.reports import report_of
from disputatio.core.runs.session import Session
from disputatio.core.runs.threads import SessionThread

_BAR = 24
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Printer(Watcher):
    def __init__(self, session: Session, events: bool) -> None:
        self._session = session
        self._events = events
        self._next_bar = 0.0
        self._bar_shown = False
        self.unheard: Exception | None = None

    def emit(self, event: ev.Event) -> None:
        if not self._events:
            return
        try:
            output.result_json(public_event(event), indent=None)
        except (BrokenPipeError, output.Unwritable) as error:  # the reader has gone, or its disk is full
            self._events, self.unheard = False, error
            self._session.interrupt()

    def on_event(self, event: ev.Event) -> None:
        self.emit(event)
        if line := progress_line(self._session.view, event):
            self._say(line)

    def _say(self, line: str, *, in_place: bool = False) -> None:
        line = inert(line)
        try:
            print(
                f"\r\x1b[K{line}" if self._bar_shown else line,
                end="" if in_place else "\n",
                file=sys.stderr,
                flush=True,
            )
        except OSError as error:
            if error.errno in (errno.EPIPE, errno.EIO):  # whoever watched has gone; a full log stops nothing
                self._session.interrupt()
        self._bar_shown = in_place

    def on_progress(self, what: str, done: int, total: int | None) -> None:
        if done == total == 1:  # work without a measure has ended
            return
        live = sys.stderr.isatty()
        if time.monotonic() < self._next_bar and done != total:
            return
        self._next_bar = time.monotonic() + (0.1 if live else 3)
        share = min(done / total, 1) if total else None
        bar = "" if share is None else f" [{('#' * round(share * _BAR)).ljust(_BAR, '.')}] {share:.0%}"
        self._say(one_line(what, 46 if live else None) + bar, in_place=live)


@contextmanager
def _interrupted_by_signals(session: Session) -> Iterator[None]:
    with ExitStack() as restore:
        with suppress(ValueError):  # not the main thread
            for number in _SIGNALS:
                if signal.getsignal(number) is not signal.SIG_IGN or number == signal.SIGINT:  # respect nohup
                    restore.callback(signal.signal, number, signal.signal(number, lambda *_: session.interrupt()))
        yield


def run_headless(session: Session, *, as_json: bool, events: bool) -> int:
    printer = _Printer(session, events)
    view = session.view
    for event in session.events:
        printer.emit(event)
    output.tell(f"{view.started.command or view.card.name} · {one_line(view.title, 60)} · run {view.id}")
    for warning in view.warnings:
        output.tell(f"warning: {one_line(warning)}")
    with _interrupted_by_signals(session):
        SessionThread(session, printer).play()
    for line in last_words(view):
        output.tell(line)
    try:
        if printer.unheard:
            raise printer.unheard
        if as_json:
            output.result_json(result_of(view, session.folder), indent=None if events else 2)
        elif not events:
            output.result(report_markdown(report_of(view, session.folder)))
    except output.Unwritable as error:
        output.tell(f"error: {error} The run is kept: disputatio show {view.id}")
        return Exit.CALL_FAILED
    return Exit.BUG if view.exit_code is None else view.exit_code
