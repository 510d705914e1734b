"""Slow work, off the display's loop."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_holds: list[object] = []


@contextmanager
def holding_keys() -> Iterator[None]:
    """Keys that are typed meanwhile are meant for what comes of this, so they wait for it."""
    _holds.append(hold := object())
    try:
        yield
    finally:
        _holds.remove(hold)


def keys_must_wait() -> bool:
    return bool(_holds)


async def in_thread(work: Callable[[], T]) -> T:
    with holding_keys():
        return await in_background(work)


async def in_background(work: Callable[[], T]) -> T:
    """As `asyncio.to_thread`, but quitting does not wait for it. The keyboard stays in use."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
