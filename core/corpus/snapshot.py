"""The data that measures run on: found, loaded into a snapshot, watched for change and cleaned up."""

import asyncio
import shutil
import uuid
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock

from disputatio.core.base import places
from disputatio.core.corpus.account import Account, Table
from disputatio.core.corpus.database_logs import logs_of
from disputatio.core.corpus.jobs import run_job
from disputatio.core.corpus.reading import Reading
from disputatio.core.errors import InputError, cannot_write
from disputatio.core.workspace.files import Workspace

OnProgress = Callable[[int, int, str], None]  # bytes done, bytes in all, the file being read


@dataclass(eq=False)
class Part:
    """Rows that measures run on."""

    database: Path
    account: Account
    is_half: bool = False


@dataclass(frozen=True)
class Halves:
    open: Part
    sealed: Part
    by: dict[str, str]  # what each table was cut by; one that is not here is whole in both


class Corpus(Part):
    """One snapshot of the files. It is deleted on `close`, at exit, or by the next load after a kill."""

    def __init__(self, patterns: Sequence[str], cwd: Path) -> None:
        self.workspace = _find(patterns, cwd)
        self._patterns = patterns
        self._stamps = _stamps(self.workspace)
        folder = places.cache_dir() / "snapshots" / uuid.uuid4().hex
        super().__init__(folder / "snapshot.duckdb", Account())
        try:
            places.make_private(folder.parent)
            remove_abandoned_snapshots()
            lock = _lock(folder)
            lock.acquire()  # before the folder exists, so that no other process finds it unowned
            self._remove = weakref.finalize(self, _remove, folder, lock)
            places.make_private(folder)
        except OSError as error:
            raise cannot_write(folder.parent, error) from error

    def is_stale(self) -> bool:
        """Whether a file was written, added or removed since the load. No file is read."""
        try:
            return _stamps(Workspace(self._patterns, self.workspace.cwd)) != self._stamps
        except InputError:
            return True

    async def halves(self, sampling: str) -> Halves | None:
        """The same files are always cut in the same way. None if there are too few rows."""
        paths = [self.database.with_name(f"{side}.duckdb") for side in ("open", "sealed")]
        found = await run_job(
            "split",
            database=str(self.database),
            halves=list(map(str, paths)),
            tables=self._tables,
            sampling=sampling,
            salt=int(self.account.fingerprint, 16),
        )
        if not found["by"]:
            return None
        # A note on how a file was read may quote any of its cells.
        accounts = ({"tables": list(map(Table.model_validate, tables)), "notes": []} for tables in found["tables"])
        first, second = (
            Part(path, self.account.model_copy(update=own), True) for path, own in zip(paths, accounts, strict=True)
        )
        return Halves(first, second, found["by"])

    async def repeated_in(self, holdout: "Corpus") -> list[str]:
        """The tables of the holdout that share more rows with these than chance explains."""
        databases = [str(self.database), str(holdout.database)]
        return list(await run_job("shared", databases=databases, tables=[self._tables, holdout._tables]))

    @property
    def _tables(self) -> list[dict[str, object]]:
        return [table.model_dump() for table in self.account.tables]

    def close(self) -> None:
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def find_corpus(patterns: Sequence[str], cwd: Path) -> list[Path]:
    """The files that would be loaded, or an InputError when there is nothing. Quick: it loads none of them."""
    workspace = _find(patterns, cwd)
    return [(workspace.cwd / path).resolve() for path in workspace.files()]


async def load_corpus(
    patterns: Sequence[str],
    cwd: Path,
    on_progress: OnProgress | None = None,
    *,
    reading: Reading | None = None,
) -> Corpus:
    """An InputError when nothing can be loaded, or when a table could be read in two ways."""
    reading = reading or Reading.chosen({})
    corpus = await asyncio.to_thread(Corpus, patterns, cwd)
    workspace = corpus.workspace
    try:
        loaded = await run_job(
            "load",
            on_progress,
            database=str(corpus.database),
            cwd=str(workspace.cwd),
            files=workspace.files(),
            named=workspace.named_files(),
            reading=reading.model_dump(include=set(Reading.model_fields)),
        )
        corpus.account = Account.model_validate(loaded | {"skipped": loaded["skipped"] | workspace.skipped})
        if not corpus.account.tables:
            raise _empty(patterns, corpus.account.skipped)
    except BaseException:
        corpus.close()
        raise
    return corpus


def remove_abandoned_snapshots() -> None:
    """A snapshot whose lock is free belongs to no living process."""
    for folder in (places.cache_dir() / "snapshots").glob("*/"):
        with suppress(OSError):  # a lock that is held times out at once
            if folder.is_dir():
                lock = _lock(folder)
                lock.acquire(blocking=False)
                _remove(folder, lock)


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _remove(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _find(patterns: Sequence[str], cwd: Path) -> Workspace:
    if not patterns:
        raise InputError("No corpus was named. Give --corpus with a file, a folder or a glob.")
    workspace = Workspace(patterns, cwd)
    if not any(size for size, *_ in _stamps(workspace).values()):
        raise _empty(patterns, workspace.skipped)
    return workspace


def _stamps(workspace: Workspace) -> dict[Path, tuple[int, int, int]]:
    stamps = {}
    for path in workspace.files():
        with suppress(OSError):
            for file in (workspace.cwd / path, *logs_of(workspace.cwd / path)):
                status = file.stat()
                stamps[file] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps


def _empty(patterns: Sequence[str], skipped: dict[str, str]) -> InputError:
    reasons = "".join(f" {path}: {reason.removesuffix('.')}." for path, reason in list(skipped.items())[:5])
    return InputError(f"The corpus ({', '.join(patterns)}) is empty.{reasons} Give tables or text with --corpus.")
