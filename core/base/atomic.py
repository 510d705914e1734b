"""Changing files so that no reader, no crash and no second writer ever finds half of a change.

A change to several files first stores its intent: what each holds, and what it is to hold. While that exists, the
change can be undone, by this process or by the next."""

import base64
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from disputatio.core.base import places
from disputatio.core.errors import InputError

LOCK_SECONDS = 60


class Change(NamedTuple):
    path: Path  # with every link resolved
    old: bytes | None  # None where there is no file
    new: bytes | None
    mode: int | None = None  # for a file that is made, or made again


class _Intent(NamedTuple):
    mark: str  # in the names of its drafts
    changes: Sequence[Change]
    folders: Sequence[Path]  # that it makes, outermost first


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def replace_file(path: Path, data: bytes, *, durable: bool = True, private: bool = False) -> None:
    """Through any link. A file keeps its mode and, where allowed, its owner; a new one may be `private`."""
    target = Path(os.path.realpath(path))
    draft = _draft_of(target, os.urandom(4).hex())
    try:
        _write_draft(draft, Change(target, None, data), durable=durable, private=private)
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(target)) from None
        raise


def _draft_of(target: Path, mark: str) -> Path:
    return target.with_name(f".{target.name[:40]}.{mark}")


def _write_draft(draft: Path, change: Change, *, durable: bool = True, private: bool = False) -> None:
    mode = 0o600 if private else 0o666
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, mode)) as file:
        if change.mode is not None:
            os.fchmod(file.fileno(), change.mode)
        with suppress(FileNotFoundError):
            status = change.path.stat()
            with suppress(OSError):
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
            os.fchmod(file.fileno(), status.st_mode)
        file.write(change.new or b"")
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _put(draft: Path, change: Change) -> None:
    """The draft goes only once the file is whole."""
    if change.new is None:
        change.path.unlink()
    elif change.path.exists() and change.path.stat().st_nlink > 1:  # a rename would part it from its other names
        with change.path.open("r+b") as file:
            file.write(change.new)
            file.truncate()
            os.fsync(file.fileno())
    else:
        draft.replace(change.path)
    draft.unlink(missing_ok=True)


def _folder() -> Path:
    return places.state_dir() / "writes"


def _intent_file() -> Path:
    return _folder() / "intent.json"


def _drafts(intent: _Intent) -> list[tuple[Path, Change]]:
    return [(_draft_of(c.path, f"{intent.mark}-{number}"), c) for number, c in enumerate(intent.changes)]


def _sync(folders: set[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            handle = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


def _store(intent: _Intent) -> None:
    def coded(data: bytes | None) -> str | None:
        return None if data is None else base64.b64encode(data).decode()

    changes = [[str(c.path), coded(c.old), coded(c.new), c.mode] for c in intent.changes]
    text = json.dumps([intent.mark, changes, list(map(str, intent.folders))])
    with open(_intent_file(), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    _sync({_folder()})


def _stored() -> _Intent | None:
    """None also for one that was cut short as it was stored, since nothing had been touched by then."""

    def plain(text: str | None) -> bytes | None:
        return None if text is None else base64.b64decode(text)

    try:
        mark, changes, folders = json.loads(content_of(_intent_file()) or b"")
        changes = [Change(Path(path), plain(old), plain(new), mode) for path, old, new, mode in changes]
        return _Intent(mark, changes, list(map(Path, folders)))
    except (ValueError, TypeError):
        return None


@contextmanager
def write_lock(seconds: float = LOCK_SECONDS) -> Iterator[list[str]]:
    """One holder at a time, among all processes and threads. It first settles what a killed one left, and says so."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(places.make_private(_folder()) / "lock").acquire(seconds)
    except Timeout:
        raise InputError("Another command is still writing files. Try again when it has ended.") from None
    except OSError as error:
        raise InputError(f"Cannot write in {_folder()}: {error.strerror}.") from None
    with held:
        yield _settle()


def recover() -> list[str]:
    """Undoes a change that a killed command left half made. Returns what to tell the user: nearly always nothing."""
    if not os.path.lexists(_intent_file()):
        return []
    try:
        with write_lock(0) as notes:
            return notes
    except (InputError, OSError):  # its owner is alive, or the next command must try again
        return []


def change_files(changes: Sequence[Change]) -> list[Path]:
    """All or none, under `write_lock`. Returns the folders that it made. An OSError names the file at fault."""
    wanted = {parent for change in changes if change.new is not None for parent in change.path.parents}
    intent = _Intent(os.urandom(4).hex(), changes, sorted(folder for folder in wanted if not os.path.lexists(folder)))
    at = _intent_file()
    try:
        _store(intent)
        for at in intent.folders:
            at.mkdir()
        for draft, change in _drafts(intent):
            at = change.path
            _write_draft(draft, change)
        for draft, change in _drafts(intent):
            at = change.path
            _put(draft, change)
    except BaseException as error:
        _undo(intent)
        _intent_file().unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(at)) from None
        raise
    _sync({change.path.parent for change in changes})
    _intent_file().unlink()
    return list(intent.folders)


def _settle() -> list[str]:
    notes = []
    if intent := _stored():
        names = ", ".join(str(change.path) for change in intent.changes[:3]) + ", ..." * (len(intent.changes) > 3)
        is_under_way = any(os.path.lexists(draft) or _now(c.path) == c.old for draft, c in _drafts(intent))
        if is_under_way:
            notes = [f"A command was killed while it wrote {names}. Its edits were undone.", *_undo(intent)]
    _intent_file().unlink(missing_ok=True)
    return notes


def _now(path: Path) -> bytes | OSError | None:
    try:
        return content_of(path)
    except OSError as error:
        return error


def _is_torn(now: bytes, change: Change) -> bool:
    """Whether it is a mixture of the two contents, as a write in place leaves when it is cut short."""
    old, new = change.old or b"", change.new or b""
    fits = min(len(old), len(new)) <= len(now) <= max(len(old), len(new))
    return fits and all(byte in old[at : at + 1] or byte in new[at : at + 1] for at, byte in enumerate(now))


def _undo(intent: _Intent) -> list[str]:
    """It can be cut short and begun again. Returns a note on each file that it could not, or must not, put back."""
    notes = []
    for draft, change in _drafts(intent):
        now, back = _now(change.path), change._replace(old=change.new, new=change.old)
        is_in_place = isinstance(now, bytes) and os.path.lexists(draft) and change.path.stat().st_nlink > 1
        if now == change.old:
            pass
        elif now == change.new or (is_in_place and isinstance(now, bytes) and _is_torn(now, change)):
            try:
                _write_draft(draft, back)
                _put(draft, back)
            except OSError as error:
                replace_file(kept := _folder() / draft.name[1:], change.old or b"", private=True)
                notes.append(f"{change.path} could not be put back ({error.strerror}). What it held is in {kept}.")
        else:
            notes.append(f"{change.path} has changed since, and was left as it is.")
        with suppress(OSError):
            draft.unlink()
    remove_if_empty(intent.folders)
    return notes


def remove_if_empty(folders: Sequence[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
