"""`verify`: whether a binding debate's record still stands."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import counted, one_line
from disputatio.core.base.text import read_bytes
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.errors import InputError
from disputatio.core.report import loading
from disputatio.core.review.records.differences import differences
from disputatio.core.review.records.record import Policy, parse_record
from disputatio.core.workspace.git import sha256_of


@dataclass(frozen=True)
class Verification:
    outcome: str
    differences: list[str]
    files: int

    @property
    def verified(self) -> bool:
        return not self.differences

    @property
    def text(self) -> str:
        if self.differences:
            return "\n".join(["Not verified:", *(f"  {one_line(line)}" for line in self.differences)])
        return f"Verified: {one_line(self.outcome)}, and no change in {counted(self.files, 'file')}."

    def to_json(self) -> dict[str, Any]:
        return {"format": 1, "verified": self.verified, "outcome": self.outcome, "differences": self.differences}


def verify(
    target: str | Path | RunFolder, cwd: Path, *, tolerate: str | None = None, require_proof: bool = False
) -> Verification:
    """`target` is a record's file, or a run. The flags say what an `accepted` record may have let pass."""
    if tolerate is not None and tolerate not in SEVERITIES:
        raise InputError(f"--tolerate takes one of {', '.join(SEVERITIES)}.")
    if isinstance(target, str):
        target = _named(target, cwd)
    if isinstance(target, RunFolder):
        path = target.path / "record.json"
        if not path.exists():
            raise InputError(f"Run {target.id} has no record. Only a finished `debate --binding` makes one.")
        cwd = working_folder(Path(loading.load(target)[1].started.cwd), cwd)
    else:
        path = cwd / target
    data = read_bytes(path)
    record = parse_record(data, str(path))
    policy = Policy.model_validate({"tolerate": tolerate, "require_proof": require_proof})
    found = differences(record, {sha256_of([data]), sha256_of([data.replace(b"\r\n", b"\n")])}, cwd, policy)
    return Verification(record.outcome, found, len({*record.tree, *(entry.path for entry in record.manifest)}))


def _named(name: str, cwd: Path) -> Path | RunFolder:
    path = cwd / name
    if (os.path.lexists(path) and not path.is_dir()) or "/" in name or "." in name:
        return path
    return Store.of(cwd).find(name)


def working_folder(started_in: Path, cwd: Path) -> Path:
    """A run's paths are relative to where it started. This is that folder in the working tree that holds `cwd`."""
    then, now = places.repository_root(started_in), places.repository_root(cwd)
    if then is None or now is None:
        return cwd
    return now / started_in.resolve().relative_to(then)
