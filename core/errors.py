"""The errors that a user is meant to read, and the exit code of each way that a command can end."""

from enum import IntEnum
from os import PathLike


class Exit(IntEnum):
    SETTLED = 0
    UNSETTLED = 1
    USAGE = 2
    WAITING = 3
    CALL_FAILED = 4
    UNUSABLE_REPLY = 5
    BUG = 70
    INTERRUPTED = 130


class InputError(Exception):
    """Bad usage, config or input. The message names the cause and, where there is one, the cure."""


class StoreError(InputError):
    """A run or a register cannot be read or written."""


def cannot_write(path: PathLike[str], error: OSError) -> StoreError:
    return StoreError(f"Cannot write {path}: {error.strerror}. Free some space, or set DISPUTATIO_HOME elsewhere.")
