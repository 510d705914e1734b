"""Keys reach the screens one at a time, in the order in which they were typed.

Textual passes a key through the queue of each widget and opens screens in the background, so in a burst Enter would
overtake the text before it, and text would go to a dialog that is not there yet.
"""

import asyncio
import os
import signal
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from textual import constants, events, screen
from textual.app import App, SuspendNotSupported
from textual.command import CommandPalette
from textual.screen import Screen
from textual.signal import Signal
from textual.widgets import Input, TextArea

from disputatio.tui import threads

_QUIET_TURNS = 12  # of the event loop, with no message anywhere; a dialog's result takes a few to reach its worker
_NAP = 0.005
_PATIENCE = 10.0  # seconds for which slow work may keep a key waiting
_URGENT = ("ctrl+c", "ctrl+q", "ctrl+z")

# Textual reads only part of the kitty keyboard protocol: it garbles what an input method commits, and knows ctrl+c on
# Latin layouts alone. So the terminal is not asked for it.
constants.DISABLE_KITTY_KEY = True  # type: ignore[misc]
# One key can take two frames, and at Textual's 60 a second the wait for them is longer than the work.
screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]


class KeyboardApp(App[None], inherit_bindings=False):
    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.keymap: Mapping[str, str] = {}  # the user's keys, by the id of their binding
        self.remapped: Signal[None] = Signal(self, "remapped")
        self._typed: deque[events.Key | events.Paste] = deque()
        self._admitted: events.Event | None = None
        self._feeder: asyncio.Task[None] | None = None
        self._laid_out: Screen[Any] | None = None

    def remap(self, keymap: Mapping[str, str]) -> None:
        self.keymap = keymap
        self.set_keymap(keymap)
        self.remapped.publish(None)

    @property
    def has_keys_waiting(self) -> bool:
        return self._feeder is not None and not self._feeder.done()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded or event is self._admitted:
            await super().on_event(event)
            return
        if isinstance(event, events.Paste):
            event.text = event.text.replace("\r\n", "\n").replace("\r", "\n")  # terminals send a line's end as Enter
        self._typed.append(event)
        if not self.has_keys_waiting:
            self._feeder = asyncio.create_task(self._feed())

    @property
    def _in_text(self) -> bool:
        return isinstance(self.focused, Input | TextArea)

    async def _feed(self) -> None:
        was_letter = False
        while self._typed and self.is_running:
            event = self._typed[0]
            is_letter = isinstance(event, events.Key) and event.is_printable
            if not (was_letter and is_letter):  # the next letter need not wait for a search on the last
                await self._finish_work()
            if not self.is_running:
                return
            self._typed.popleft()
            if isinstance(event, events.Key) and self._is_after_escape(event):
                letter = event.character or ""
                self._typed.appendleft(
                    events.Key(letter if letter.isalpha() else event.key.removeprefix("alt+"), letter)
                )
                event = events.Key("escape", None)
            was_letter, self._admitted = is_letter and self._in_text, event
            self.post_message(event)
            await self.finish_messages()

    def _is_after_escape(self, key: events.Key) -> bool:
        """A terminal sends Esc and a letter just as it sends alt and that letter. In a text, Esc could lose it."""
        is_bound = key.key in self.screen.active_bindings if key.key.startswith("alt+") else True
        return not is_bound and key.is_printable and not self._in_text

    async def finish_messages(self) -> None:
        """Until every part of the screen has followed the last change."""
        quiet, deadline = 0, time.monotonic() + _PATIENCE
        while quiet < _QUIET_TURNS and self.is_running and self.screen_stack and time.monotonic() < deadline:
            nodes = self.screen.walk_children(with_self=True)
            busy = self.message_queue_size or any(node.message_queue_size for node in nodes)
            quiet = 0 if busy or not self.screen.is_mounted else quiet + 1
            await asyncio.sleep(0)

    async def _finish_work(self) -> None:
        """Until the screen is laid out, and shows whatever is being fetched for it."""
        deadline, asked = time.monotonic() + _PATIENCE, None
        while self.is_running and self.screen_stack and time.monotonic() < deadline:
            if self.screen is not self._laid_out:
                if self.screen is not asked and self.screen.is_mounted:
                    asked = self.screen
                    asked.call_after_refresh(setattr, self, "_laid_out", asked)
            elif not self._is_fetching() or any(getattr(event, "key", "") in _URGENT for event in self._typed):
                return
            await asyncio.sleep(_NAP)
            if not self._is_fetching():
                await self.finish_messages()

    def _is_fetching(self) -> bool:
        searches = (worker for worker in self.workers if isinstance(worker.node, CommandPalette))
        return threads.keys_must_wait() or any(not worker.is_finished for worker in searches)

    def action_suspend(self) -> None:
        """As a shell's job stops: the whole group, or a wrapper such as `make` would keep the terminal."""
        try:
            with self.suspend():
                handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)  # which is ignored where no shell could resume
                try:
                    os.kill(0 if _is_foreground_job() else os.getpid(), signal.SIGTSTP)
                finally:
                    signal.signal(signal.SIGTSTP, handler)
        except SuspendNotSupported:
            self.notify("This terminal cannot suspend the console.", severity="warning")


def _is_foreground_job() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False
