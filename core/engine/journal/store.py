"""The folders in which runs are kept. Many processes share the store; a lock gives each run to one of them."""

import hashlib
import json
import os
import secrets
import shutil
import string
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.atomic import replace_file
from disputatio.core.errors import InputError, StoreError, cannot_write

MOVED = "moved-to"  # a file beside the journal, which is never rewritten
_DIGITS = string.digits + string.ascii_lowercase
_LOCK_PATIENCE = 0.5  # seconds; someone who only looks holds the lock for a moment


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def journal(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def report(self) -> Path:
        return self.path / "report.md"

    @property
    def first_event(self) -> dict[str, Any]:
        """As plain values, which costs no import of the engine. Empty if the journal is damaged."""
        with suppress(OSError, ValueError, TypeError), self.journal.open("rb") as journal:
            return dict(json.loads(journal.readline()))
        return {}

    @property
    def cwd(self) -> Path | None:
        """The folder in which the run began, or where that is now. None if the journal does not say."""
        with suppress(OSError):
            return Path(os.fsdecode((self.path / MOVED).read_bytes()))
        return Path(cwd) if isinstance(cwd := self.first_event.get("cwd"), str) else None

    def move_cwd(self, folder: Path) -> None:
        self.write(MOVED, os.fsencode(folder), durable=True)

    def call(self, name: str) -> Path:
        return self.path / "calls" / name

    def write(self, name: str | Path, content: str | bytes, *, durable: bool = False) -> Path:
        """Replace a file in one step, so that no reader sees half of it."""
        path = self.path / name
        data = content.encode("utf-8", "replace") if isinstance(content, str) else content
        try:
            places.make_private(path.parent)
            replace_file(path, data, durable=durable, private=True)
        except OSError as error:
            raise cannot_write(path, error) from None
        return path

    def put(self, text: str) -> str:
        data = text.encode("utf-8", "replace")
        digest = hashlib.sha256(data).hexdigest()
        if not (self.path / "blobs" / digest).exists():
            self.write(f"blobs/{digest}", data, durable=True)
        return digest

    def get(self, digest: str) -> str:
        path = self.path / "blobs" / digest
        with suppress(OSError):
            data = path.read_bytes()
            if hashlib.sha256(data).hexdigest() == digest:
                return data.decode()
        raise StoreError(f"{path} is missing or damaged, so this run cannot go on. It can still be shown.")

    @contextmanager
    def held(self, patience: float = _LOCK_PATIENCE) -> Iterator[None]:
        """The system frees this lock when its process ends, however it ends."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / "lock", mode=0o600, thread_local=False)
        try:
            lock.acquire(timeout=patience, poll_interval=0.01)
        except Timeout:
            raise RunIsLive(f"Run {self.id} is still going on, in process {self._owner()}.") from None
        except OSError as error:
            raise cannot_write(self.path, error) from None
        try:
            yield
        finally:
            lock.release()

    def claim(self) -> None:
        self.write("pid", str(os.getpid()))

    def _owner(self) -> str:
        try:
            return (self.path / "pid").read_text("ascii")
        except (OSError, ValueError):
            return "unknown"

    def is_live(self) -> bool:
        try:
            with self.held(patience=0.03):
                return False
        except StoreError as error:
            return isinstance(error, RunIsLive)

    def remove(self) -> None:
        with self.held():
            try:
                self.journal.unlink(missing_ok=True)
                shutil.rmtree(self.path)
            except OSError as error:
                raise StoreError(f"Cannot delete {self.path}: {error.strerror}.") from None


class RunIsLive(StoreError):
    pass


@dataclass(frozen=True)
class Store:
    path: Path
    worktree: Path | None = field(default=None, compare=False)  # whose runs `last` chooses among

    @classmethod
    def of(cls, cwd: Path | None = None) -> "Store":
        """The runs of the project that holds this folder."""
        return cls(places.project_dir(cwd) / "runs", places.repository_root(cwd or Path.cwd()))

    def create(self, clock: Callable[[], float] = time.time) -> RunFolder:
        while True:
            now = clock()
            # The suffix starts with the millisecond, so that ids sort in the order of their starts.
            suffix = [*divmod(int(now % 1 * 1000), 36), secrets.randbelow(36), secrets.randbelow(36)]
            name = time.strftime("%Y%m%d-%H%M%S-", time.gmtime(now)) + "".join(_DIGITS[digit] for digit in suffix)
            try:
                places.make_private(self.path)
                (self.path / name).mkdir(mode=0o700)
            except OSError as error:
                if isinstance(error, FileExistsError) and (self.path / name).is_dir():
                    continue
                raise cannot_write(self.path, error) from None
            return RunFolder(self.path / name)

    def ids(self) -> list[str]:
        """Newest first. A folder whose run died before its first event is among them."""
        try:
            return sorted(os.listdir(self.path), reverse=True)  # noqa: PTH208 (a Path for each would be slow)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise StoreError(f"Cannot read {self.path}: {error.strerror}.") from None

    def folders(self, ids: list[str]) -> Iterator[RunFolder]:
        return (folder for name in ids if (folder := RunFolder(self.path / name)).journal.exists())

    def _fitting(self, name: str) -> Iterator[RunFolder]:
        ids = self.ids()
        return self.folders([run for run in ids if name and (run.startswith(name) or run.endswith(name))])

    def _is_of_this_worktree(self, folder: RunFolder) -> bool:
        began_in = folder.cwd
        if self.worktree is None or began_in is None:
            return True
        return began_in.resolve().is_relative_to(self.worktree) and places.repository_root(began_in) == self.worktree

    def find(self, name: str) -> RunFolder:
        """By id, by either end of one, or `last`: the newest run of this worktree."""
        found = filter(self._is_of_this_worktree, self.folders(self.ids())) if name == "last" else self._fitting(name)
        first = next(found, None)
        if first is None and name == "last" and any(self.folders(self.ids())):
            raise InputError("This worktree has no runs yet. `disputatio runs` lists those of the project's others.")
        if first is None:
            missing = "runs yet" if name == "last" else f"run {name!r}"
            hint = self.elsewhere("" if name == "last" else name) or "`disputatio runs` lists what it has."
            raise InputError(f"This project has no {missing}. {hint}")
        if name != "last" and (second := next(found, None)):
            raise InputError(f"{name!r} fits more than one run, such as {first.id} and {second.id}.")
        return first

    def elsewhere(self, name: str = "") -> str:
        """Where another project has this run; with no name, a project whose folder is gone. Empty if there is none."""
        for project in sorted((places.state_dir() / "projects").glob("*")):
            other = Store(project / "runs")
            folder = next(other._fitting(name) if name else other.folders(other.ids()), None)
            began_in = folder.cwd if folder and other != self else None
            parents = (began_in, *began_in.parents) if began_in else ()
            root = next((parent for parent in parents if places.state_of(parent) == project), None)
            whose = f"Run {folder.id} belongs to" if name and folder else "There are runs of"
            if root and not root.exists():
                return f"{whose} {root}, which is gone. If it was moved here, run: disputatio adopt {quote(str(root))}"
            if name and began_in:
                return f"{whose} {root or began_in}; run the command there."
        return ""
