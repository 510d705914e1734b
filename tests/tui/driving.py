"""The console on a real run, driven with Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager, suppress

from textual.errors import NoWidget
from textual.events import Key, Paste
from textual.keys import key_to_character
from textual.strip import Strip

from disputatio.core.engine.flow import RunRequest
from disputatio.core.runs.begin import start
from disputatio.tui.app import Console

PATIENCE = 40
NAMES = {" ": "space", "|": "vertical_line", "&": "ampersand", "/": "slash", "?": "question_mark", "+": "plus"}
NAMES |= {"[": "left_square_bracket", "]": "right_square_bracket", "=": "equals_sign"}
NAMES |= {"{": "left_curly_bracket", "}": "right_curly_bracket", "<": "less_than_sign", ">": "greater_than_sign"}


def key_event(key):
    """`key` is a name, such as "enter", or a character."""
    if len(key) > 1:
        return Key(key, key_to_character(key))
    return Key(NAMES.get(key, key), key)


def drawn(screen):
    """The screen's lines, as its widgets draw them, without scrollbars."""
    if not (screen.is_mounted and screen.size):
        return []
    stack = screen.app.screen_stack
    lines = drawn(stack[stack.index(screen) - 1]) if screen.styles.background.a < 1 else []
    lines = lines if len(lines) == screen.size.height else list(screen.render_lines(screen.size.region))
    placed = []
    for widget in screen.walk_children():
        with suppress(NoWidget):
            if widget.visible and all(node.display for node in widget.ancestors_with_self[:-1]):
                placed.append((screen.find_widget(widget), widget))
    for place, widget in sorted(placed, key=lambda pair: pair[0].order):
        if shown := place.region.intersection(place.clip).intersection(screen.size.region):
            for y, strip in enumerate(widget.render_lines(shown.translate(-place.region.offset)), shown.y):
                lines[y] = Strip.join([lines[y].crop(0, shown.x), strip, lines[y].crop(shown.right)])
    return lines


class Chair:
    """Someone at the keyboard."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in drawn(self.app.screen))

    @property
    def run(self):
        return next(screen for screen in self.app.screen_stack if type(screen).__name__ == "RunScreen")

    @property
    def view(self):
        return self.run.run.now

    async def until(self, condition):
        deadline, nap = time.monotonic() + PATIENCE, 0.01
        while not condition():
            assert self.app.failure is None, repr(self.app.failure)
            assert time.monotonic() < deadline, f"waited in vain before:\n{self.text}"
            await asyncio.sleep(nap := min(nap * 1.3, 0.2))
        await self.app.finish_messages()  # one part of a screen may change a message before another

    async def sees(self, *words):
        if words:
            await self.until(lambda: all(map(self.text.__contains__, words)))

    async def loses(self, word):
        await self.until(lambda: word not in self.text)

    async def press(self, *keys, then=()):
        """The keys come in one burst. `then` is what must come into view."""
        await self._send(*map(key_event, keys))
        await self.sees(*([then] if isinstance(then, str) else then))

    async def ends(self):
        """Wait for the report that a run ends with, and go back to the panes."""
        await self.until(lambda: type(self.app.screen).__name__ == "Reader" and not self.run.playing)
        await self.press("escape", then="esc home")

    async def write(self, text):
        await self.until(lambda: hasattr(self.app.focused, "cursor_blink"))
        await self._send(Paste(text))

    async def _send(self, *events):
        arrived = []
        for event in events:
            self.app.post_message(event)
        self.app.call_later(arrived.append, True)
        await self.until(lambda: not self.app.is_running or (arrived and not self.app.has_keys_waiting))


def method(name, **values):
    return lambda more: start(RunRequest(name, {**values, **more}))


def debate(**values):
    return method("debate", paths=["plan.md"], **values)


@asynccontextmanager
async def chairing(begin=None, size=(100, 30)):
    app = Console(begin)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Chair(app, pilot)
    finally:
        if app.live:
            app.live.thread.end()
