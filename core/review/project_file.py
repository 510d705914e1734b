"""`.disputatio.toml`: a repository's settings for `review`, and the dismissals that its authors share.

A review reads it at the base, so that a change cannot loosen its own review.
"""

import re
import tomllib
from collections.abc import Callable, Collection, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from disputatio.core.base import places
from disputatio.core.base.atomic import replace_file
from disputatio.core.base.text import decode, encode_like, read_bytes
from disputatio.core.errors import InputError, cannot_write
from disputatio.core.workspace.git import GitError, Repository, sha256_of
from disputatio.core.workspace.writing import confined, write_files

NAME = ".disputatio.toml"
_MOST_BYTES = 2**20


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class ReviewKeys(_Table):
    check: list[str] = []
    tolerate: Literal["critical", "high", "medium", "low", "none"] | None = None
    require_proof: bool = False
    exclude: list[str] = []
    charge: str | None = None


class Dismissal(_Table):
    """A point that the user has closed for good, or for as long as the lines that it quotes are unchanged."""

    text: str
    why: str = ""
    path: str = ""  # from the top of the project
    lines: str = ""  # the whole lines that it quotes
    side: Literal["head", "base"] = "head"
    branch: str = ""  # with no lines, it holds on this branch alone
    base: str = ""  # the commit that it was reviewed against
    fingerprint: str = ""


class ProjectFile(_Table):
    format: Literal[1] = 1
    review: ReviewKeys = Field(default_factory=ReviewKeys)
    dismissed: list[Dismissal] = []


def _parsed(data: bytes, name: str) -> ProjectFile:
    if len(data) > _MOST_BYTES:
        raise InputError(f"{name} is over the limit of 1 MB.")
    text = decode(data, name, allow_empty=True).text
    try:
        return ProjectFile.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"] if isinstance(part, str))
        keys = ", ".join(ReviewKeys.model_fields)
        unknown = f"this key is not allowed here. [review] takes {keys}; parties and the sandbox belong in your config"
        cause = unknown if fault["type"] == "extra_forbidden" else fault["msg"]
        raise InputError(f"{name}, line {_line_of(fault['loc'], text)}: {key}: {cause}.") from None


def _line_of(path: Sequence[str | int], text: str) -> int:
    """Each name of the path is looked for after the one before it. A number counts the tables of a list."""
    at, name = 0, ""
    for part in path:
        if isinstance(part, str):
            name, times = re.escape(part), 1
        else:
            times = part if name == "dismissed" else 0
        for _ in range(times):
            found = re.compile(rf"""^[^#\n]*?(?<![\w-]){name}["']?\s*[=.\]]""", re.M).search(text, at)
            at = text.find("\n", found.end() - 1) % (len(text) + 1) if found else at
    return text.count("\n", 0, at) + 1


def _at(repository: Repository, commit: str) -> bytes:
    try:
        return repository.git("cat-file", "blob", f"{commit}:{NAME}")
    except GitError:
        return b""


def _working(root: Path) -> bytes:
    return read_bytes(root / NAME) if (root / NAME).is_file() else b""


def _stamp(root: Path, data: bytes) -> Path:
    """This file exists if Disputatio wrote these bytes on this machine."""
    return places.project_dir(root) / "project-files" / sha256_of([data.replace(b"\r\n", b"\n")])


def at_commit(cwd: Path, commit: str) -> ProjectFile:
    return _parsed(_at(Repository(cwd), commit), f"{NAME} at {commit[:10]}")


def in_force(cwd: Path, base: str, *, binding: bool) -> tuple[ProjectFile, list[str]]:
    """The file that counts for a review against this base, and a note if the working file was passed over."""
    repository = Repository(cwd)
    committed, working = _at(repository, base), _working(repository.root)
    if not binding and working and _stamp(repository.root, working).exists():
        return _parsed(working, NAME), []
    note = f"{NAME} differs from the base's, so it was passed over. It counts once it is merged."
    differs = working.replace(b"\r\n", b"\n") != committed.replace(b"\r\n", b"\n")
    return _parsed(committed, f"{NAME} at the base ({base[:10]})"), [note] if differs else []


def working_review_keys(root: Path) -> dict[str, Any]:
    return _parsed(_working(root), NAME).review.model_dump(exclude_unset=True)


def _rewrite(root: Path, change: Callable[[MutableMapping[str, Any]], None], *, trusted: bool) -> None:
    """Comments and layout stay. Only a `trusted` result counts before it is merged."""
    import tomlkit

    before = _working(root)
    _parsed(before, NAME)
    document = tomlkit.parse(decode(before, NAME, allow_empty=True).text)
    change(document)
    after = encode_like(tomlkit.dumps(document), before)
    _parsed(after, NAME)
    if after != before:
        confined(root, root, NAME)
        write_files(root, {NAME: after})
    if trusted:
        stamp = _stamp(root, after)
        try:
            places.make_private(stamp.parent)
            replace_file(stamp, b"")
        except OSError as error:
            raise cannot_write(stamp, error) from None


def write_review_keys(root: Path, keys: Mapping[str, object]) -> dict[str, Any]:
    """Add the keys that the file lacks, and give all that it then has under `[review]`."""

    def add(document: MutableMapping[str, Any]) -> None:
        review = document.setdefault("review", {})
        review.update({key: value for key, value in keys.items() if key not in review})

    _rewrite(root, add, trusted=True)
    return working_review_keys(root)


def share(root: Path, base: str | None, added: Sequence[Dismissal], removed: Collection[str] = ()) -> bool:
    """Add dismissals, and take out those with these fingerprints. Returns whether the file changed."""
    import tomlkit

    before = _working(root)
    gone = {*removed, *(dismissal.fingerprint for dismissal in added)}
    if not added and gone.isdisjoint(old.fingerprint for old in _parsed(before, NAME).dismissed):
        return False

    def change(document: MutableMapping[str, Any]) -> None:
        tables = tomlkit.aot()
        tables.extend(old for old in document.pop("dismissed", ()) if old.get("fingerprint") not in gone)
        tables.extend(dismissal.model_dump(exclude_defaults=True) for dismissal in added)
        document.update({"dismissed": tables} if tables else {})

    # What the change under review wrote into the file does not become the user's own by this.
    is_own = not before or _stamp(root, before).exists() or (base is not None and before == _at(Repository(root), base))
    _rewrite(root, change, trusted=is_own)
    return True
