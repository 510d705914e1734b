"""Slow work, off the display's loop."""

import asyncio
import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_MANY_MODULES = 100


async def in_thread(work: Callable[[], T]) -> T:
    """As `asyncio.to_thread`, but quitting does not wait for it."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


_frozen_modules = 0


def freeze_new_modules() -> None:
    """Modules are most of the heap, and a full collection over them would stall the display. SDKs load in mid-run."""
    global _frozen_modules
    if len(sys.modules) > _frozen_modules + _MANY_MODULES:
        _frozen_modules = len(sys.modules)
        gc.freeze()
