"""The journal on disk: one event to a line, only ever appended to."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from disputatio.core.engine.journal.events import (
    FORMAT,
    ActApplied,
    ActReceived,
    CallEvent,
    CallStarted,
    Event,
    RunStarted,
    event_json,
    parse_event,
)
from disputatio.core.engine.journal.store import MOVED
from disputatio.core.errors import StoreError, cannot_write

TORN_NOTE = "The journal's last line was half written, and was ignored."


@dataclass(frozen=True)
class Contents:
    events: list[Event]
    size: int  # of the whole lines, in bytes
    torn: bool


def encode(event: Event) -> bytes:
    return json.dumps(event_json(event), ensure_ascii=False).encode("utf-8", "replace") + b"\n"


def read_journal(path: Path) -> Contents:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from None
    lines = data.removesuffix(b"\n").split(b"\n")
    _check_format(path, lines[0])
    events: list[Event] = []
    begun: set[str | int] = set()
    size = 0
    for number, line in enumerate(lines, 1):
        try:
            event = parse_event(line)
        except ValueError:
            if 1 < number == len(lines) and not _is_json(line):
                return Contents(events, size, torn=True)
            raise _damaged(path, number) from None
        if event.seq != number or isinstance(event, RunStarted) != (number == 1) or not _follows(event, begun):
            raise _damaged(path, number)
        if number == 1 and (moved := path.with_name(MOVED)).exists():
            event = event.model_copy(update={"cwd": os.fsdecode(moved.read_bytes())})
        events.append(event)
        size += len(line) + 1
    return Contents(events, size, torn=False)


def _follows(event: Event, begun: set[str | int]) -> bool:
    """Whether what the event refers to came before it. `begun` holds the calls' keys and the acts still to apply."""
    match event:
        case CallStarted():
            begun.add(event.key)
            return event.folder.rpartition("-")[2].isdecimal()
        case CallEvent():
            return event.key in begun
        case ActReceived():
            begun.add(event.seq)
        case ActApplied():
            known = event.received in begun
            begun.discard(event.received)
            return known
    return True


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _check_format(path: Path, first: bytes) -> None:
    head = json.loads(first) if _is_json(first) else None
    found = head.get("format") if isinstance(head, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise StoreError(f"{path} has format {found}, and this release reads up to {FORMAT}. Upgrade Disputatio.")


def _damaged(path: Path, number: int) -> StoreError:
    return StoreError(f"{path} is damaged at line {number}. The file was left as it is.")


class Journal:
    """Appends to a journal whose lock the caller holds, after its first `size` bytes."""

    def __init__(self, path: Path, size: int) -> None:
        self._path = path
        self._broken: StoreError | None = None
        try:
            self._file = path.open("r+b", buffering=0)
            # Drop a torn tail, and restore a line end that a crash may have cut off.
            self._file.truncate(size)
            self._file.seek(size - 1)
            self._file.write(b"\n")
        except OSError as error:
            raise cannot_write(path, error) from None

    def append(self, event: Event, *, durable: bool) -> None:
        if self._broken:  # a later line after a partial one would turn a torn tail into damage
            raise self._broken
        try:
            rest = memoryview(encode(event))
            while rest:
                rest = rest[self._file.write(rest) :]
            if durable:
                os.fsync(self._file.fileno())
        except OSError as error:
            self._broken = cannot_write(self._path, error)
            raise self._broken from None

    def close(self) -> None:
        self._file.close()
