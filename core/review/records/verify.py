"""`verify`: whether a binding debate's record still stands."""

import os
import shlex
from collections.abc import Sequence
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
from disputatio.core.review import project_file
from disputatio.core.review.records.differences import Allowed, differences
from disputatio.core.review.records.record import Policy, Record, parse_record
from disputatio.core.workspace.change_set import some
from disputatio.core.workspace.git import sha256_of
from disputatio.core.workspace.names import unescaped


@dataclass(frozen=True)
class Verification:
    record: Record
    differences: list[str]

    @property
    def verified(self) -> bool:
        return not self.differences

    @property
    def subject(self) -> str:
        """What the record is about, in words."""
        record, commits = self.record, self.record.commits
        names = record.scope or [entry.path for entry in record.manifest if entry.part == "subject"]
        said = some(names)
        if commits.range:
            ends = f"{(commits.base or '')[:12]}..{(commits.head or '')[:12]}"
            said = f"{commits.range} ({ends}), in {said if record.is_narrowed else 'the whole repository'}"
        return said + (f", excluding {some(record.exclude)}" if record.exclude else "")

    @property
    def text(self) -> str:
        record = self.record
        about = one_line(f"The record is of run {record.run}, on {self.subject}.")
        if self.differences:
            return "\n".join(["Not verified:", *(f"  {one_line(line)}" for line in self.differences), about])
        files = len({*record.tree, *(entry.path for entry in record.manifest)})
        return f"Verified: {one_line(record.outcome)}, and no change in {counted(files, 'file')}.\n{about}"

    def to_json(self) -> dict[str, Any]:
        record = self.record
        about = {"run": record.run, **record.commits.model_dump(), "scope": record.scope, "exclude": record.exclude}
        return {
            "format": 1,
            "verified": self.verified,
            "outcome": record.outcome,
            "differences": self.differences,
        } | about


def load_record(target: str | Path | RunFolder, cwd: Path) -> tuple[Record, bytes, Path]:
    """From a record's file, or a run: the record, its bytes, and the folder that its paths start from."""
    if isinstance(target, str):
        target = _named(target, cwd)
    if isinstance(target, RunFolder):
        path = target.path / "record.json"
        if not path.exists():
            raise InputError(f"Run {target.id} has no record. Only a finished run with --binding makes one.")
        cwd = working_folder(Path(loading.load(target)[1].started.cwd), cwd)
    else:
        path = cwd / target
    data = read_bytes(path)
    record = parse_record(data, str(path))
    if record.folder is not None and (top := places.repository_root(cwd)) and (top / unescaped(record.folder)).is_dir():
        cwd = top / unescaped(record.folder)
    return record, data, cwd


def verify(
    target: str | Path | RunFolder,
    cwd: Path,
    *,
    tolerate: str | None = None,
    require_proof: bool = False,
    paths: Sequence[str] = (),
    exclude: Sequence[str] = (),
    base: str | None = None,
    as_recorded: bool = False,
) -> Verification:
    """The keywords, or else the base's `.disputatio.toml`, say what a record may rest on.

    `as_recorded` allows whatever it does rest on, so it is no gate.
    Paths, and patterns with a slash, are absolute or from `cwd`."""
    if tolerate is not None and tolerate not in (*SEVERITIES, "none"):
        raise InputError(f"--tolerate takes one of {', '.join(SEVERITIES)}.")
    record, data, folder = load_record(target, cwd)
    if record.commits.base and (top := places.repository_root(folder)):
        keys = project_file.at_commit(top, record.commits.base).review
        tolerate, require_proof = tolerate or keys.tolerate, require_proof or keys.require_proof
        exclude = exclude or [f"{top}/{glob.lstrip('/')}" if "/" in glob.rstrip("/") else glob for glob in keys.exclude]
    policy = Policy.model_validate(
        {"tolerate": None if tolerate == "none" else tolerate, "require_proof": require_proof}
    )
    allowed = Allowed(policy, paths, exclude, base, cwd.resolve())
    if as_recorded:
        allowed = Allowed(record.policy, record.scope, record.exclude, base, folder.resolve())
    own = {sha256_of([data]), sha256_of([data.replace(b"\r\n", b"\n")])}
    return Verification(record, differences(record, own, folder, allowed))


def verify_command(
    record: str, paths: Sequence[str], exclude: Sequence[str], tolerate: str | None, require_proof: bool
) -> str:
    """The command that passes a record which rests on these, quoted for a shell."""
    words = ["disputatio", "verify", record, *(f"./{path}" if path.startswith("-") else path for path in paths)]
    words += [word for glob in exclude for word in ("--exclude", glob)]
    words += ["--tolerate", tolerate] if tolerate else []
    return shlex.join([*words, *["--require-proof"] * require_proof])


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
