"""An evaluation's own folder: what it began with, its runs, and its report."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from disputatio.core.base import places
from disputatio.core.base.atomic import replace_file
from disputatio.core.base.stored import Stored
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.errors import InputError, StoreError

FORMAT = 1
_MANIFEST, _LOCK = "evaluation.json", ".lock"


class _Manifest(Stored):
    format: int = FORMAT
    salt: str  # makes a run's name say nothing of its twin, even to one who has the suite
    work: str  # where the twins are laid out; a run keeps its own folder's path
    setup: dict[str, str]


class Folder:
    def __init__(self, path: Path, manifest: _Manifest) -> None:
        self.path = path
        self._manifest = manifest

    def _name(self, key: str) -> str:
        return hashlib.sha256(f"{self._manifest.salt} {key}".encode()).hexdigest()[:16]

    def store(self, key: str) -> Store:
        """Of one run, so that no list of runs has to be kept in step with them."""
        return Store(self.path / "runs" / self._name(key))

    def run(self, key: str) -> RunFolder | None:
        store = self.store(key)
        return next(store.folders(store.ids()), None)

    def work(self, key: str) -> Path:
        return Path(self._manifest.work, self._name(key))

    def write(self, name: str, text: str) -> None:
        try:
            replace_file(self.path / name, text.encode("utf-8", "replace"), private=True)
        except OSError as error:
            raise StoreError(f"Cannot write {self.path / name}: {error.strerror}.") from None


def _manifest(path: Path, setup: Mapping[str, str]) -> _Manifest:
    if not path.exists():
        # Far from the suite, the results and any repository, so that its path gives no twin away.
        work = Path(tempfile.gettempdir(), f"review-{secrets.token_hex(8)}").resolve()
        manifest = _Manifest(salt=secrets.token_hex(16), work=str(work), setup=dict(setup))
        replace_file(path, manifest.model_dump_json(indent=2).encode(), private=True)
        return manifest
    try:
        manifest = _Manifest.model_validate_json(path.read_bytes())
    except ValidationError:
        raise StoreError(f"{path} is damaged. Name a new folder with --out.") from None
    if manifest.format > FORMAT:
        raise StoreError(f"{path} is from a later Disputatio. Upgrade to go on.")
    if changed := [name for name, value in manifest.setup.items() if setup.get(name, value) != value]:
        was = "; ".join(f"{name}: {manifest.setup[name] or 'none'}" for name in changed)
        raise InputError(
            f"The evaluation in {path.parent} began with other settings ({was}), and their scores would be mixed. "
            "Give those again, or name a new folder with --out."
        )
    return manifest


@contextmanager
def opened(path: Path, setup: Mapping[str, str]) -> Iterator[Folder]:
    """New, or begun with the same `setup`. One process has it at a time."""
    lock = FileLock(path / _LOCK, mode=0o600, thread_local=False)
    try:
        try:
            places.make_private(path)
            if not (path / _MANIFEST).exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
                raise InputError(f"{path} holds other things than an evaluation. Name a new folder with --out.")
            lock.acquire(timeout=0)
            manifest = _manifest(path / _MANIFEST, setup)
            work = places.make_private(Path(manifest.work))
        except Timeout:
            raise InputError(f"The evaluation in {path} is still going on, in another process.") from None
        except OSError as error:
            raise StoreError(f"Cannot write {error.filename or path}: {error.strerror}.") from None
        if not work.name.startswith("review-") or work.is_symlink() or work.stat().st_uid != os.getuid():
            raise StoreError(f"{work} is not this evaluation's own. Name a new folder with --out.")
        try:
            yield Folder(path, manifest)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    finally:
        lock.release()
