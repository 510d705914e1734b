"""The console on a real run, driven with Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Paste

from disputatio.core.launch.begin import start
from disputatio.core.run.flow import Order
from disputatio.tui.app import Console

PATIENCE = 30


class Chair:
    """Someone at the keyboard."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def run(self):
        return next(screen for screen in self.app.screen_stack if type(screen).__name__ == "RunScreen")

    @property
    def view(self):
        return self.run.run.now

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.app.failure is None, repr(self.app.failure)
            assert time.monotonic() < deadline, f"waited in vain before:\n{self.text}"
            await asyncio.sleep(0.02)

    async def sees(self, *words):
        await self.until(lambda: all(word in self.text for word in words))

    async def loses(self, word):
        await self.until(lambda: word not in self.text)

    async def press(self, *keys, then=()):
        """`then` is what must come into view."""
        await self.pilot.press(*keys)
        await self.sees(*([then] if isinstance(then, str) else then))

    async def ends(self):
        """Wait for the report that a run ends with, and go back to the panes."""
        await self.until(lambda: type(self.app.screen).__name__ == "Reader" and not self.run.going)
        await self.press("escape", then="esc home")

    async def write(self, text):
        await self.until(lambda: hasattr(self.app.focused, "cursor_blink"))
        self.app.post_message(Paste(text))
        await self.pilot.pause()


def method(name, **values):
    return lambda more: start(Order(name, {**values, **more}))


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
            app.live.end()
