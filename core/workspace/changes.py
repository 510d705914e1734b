"""A range of commits as a list of changed files, and the patch for those chosen."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from disputatio.core.errors import InputError
from disputatio.core.text import sniff_encoding
from disputatio.core.workspace.files import holds_secrets
from disputatio.core.workspace.git import GitError, Repository, fields

Status = Literal["added", "removed", "modified", "renamed"]

_STATUSES: dict[str, Status] = {"A": "added", "D": "removed", "R": "renamed"}
_LOCK_FILE = re.compile(
    r".*\.lock[b]?|.*[-.]lock\.(json|ya?ml|hcl|toml)|.*\.lockfile|go(\.work)?\.sum|npm-shrinkwrap\.json"
    r"|Package\.resolved|pylock\..*toml"
)
_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "-l1000"),
    *("--diff-algorithm=myers", "--indent-heuristic", "--ignore-submodules=none", "--submodule=short"),
    f"-O{os.devnull}",
)
_PATCH = ("--unified=3", "--inter-hunk-context=0", "--abbrev=12", "--src-prefix=a/", "--dst-prefix=b/")
_PATHS_PER_COMMAND = 200
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."


class Range(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    text: str  # as the user gave it
    base: str  # for `a...b`, the commit where they parted
    head: str | None  # None stands for the working tree

    @property
    def commits(self) -> tuple[str, ...]:
        return (self.base, self.head) if self.head else (self.base,)


class Change(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    path: str
    status: Status
    old_path: str | None = None  # when renamed
    added: int = 0
    removed: int = 0
    binary: bool = False
    lock_file: bool = False
    secret: bool = False

    @property
    def withheld(self) -> str | None:
        """Why this file is to be listed and not shown, if so."""
        reasons = {"binary": self.binary, "lock file": self.lock_file, "usually holds secrets": self.secret}
        return next((reason for reason, applies in reasons.items() if applies), None)


def resolve_range(repository: Repository, text: str) -> Range:
    """`a..b`, `a...b`, or one revision, which is compared with the working tree."""

    def commit(revision: str) -> str:
        if found := repository.commit(revision):
            return found
        repository.head()
        cure = "Fetch it, or give a range such as main...HEAD, HEAD~3..HEAD or HEAD."
        raise InputError(
            f"{revision!r} in the range {text!r} is not a commit here. {_DEEPEN if repository.is_shallow() else cure}"
        )

    ends = re.fullmatch(r"(.*?)(\.\.\.?)(.*)", text.strip())
    if ends is None:
        return Range(text=text, base=commit(text.strip()), head=None)
    base, head = commit(ends[1] or "HEAD"), commit(ends[3] or "HEAD")
    if ends[2] == "...":
        try:
            base = repository.git("merge-base", base, head).decode().strip()
        except GitError as error:
            cure = _DEEPEN if repository.is_shallow() else "Use two dots to compare them as they are."
            raise InputError(f"The two ends of {text!r} have no ancestor in common here. {cure}") from error
    return Range(text=text, base=base, head=head)


def changed_files(repository: Repository, span: Range, scope: Sequence[str] = ()) -> list[Change]:
    """What changed, in or under `scope` if one is given. An InputError when nothing did."""
    places = [repository.from_root(path) for path in scope]
    parts = iter(fields(repository.git(*_DIFF, "--raw", "--numstat", "-z", *span.commits, "--", *places)))
    statuses: dict[str, Status] = {}
    changes = []
    for part in parts:
        if part.startswith(":"):
            status, path = _STATUSES.get(part.split()[-1][0], "modified"), next(parts)
            statuses[next(parts) if status == "renamed" else path] = status
            continue
        added, removed, path = part.split("\t", 2)
        old_path, path = (None, path) if path else (next(parts), next(parts))
        changes.append(
            Change(
                path=repository.shown(path),
                status=statuses[path],
                old_path=old_path and repository.shown(old_path),
                added=int(added) if added.isdigit() else 0,
                removed=int(removed) if removed.isdigit() else 0,
                binary=added == "-",
                lock_file=_LOCK_FILE.fullmatch(posixpath.basename(path)) is not None,
                secret=holds_secrets(path) or holds_secrets(old_path or ""),
            )
        )
    if not changes:
        cure = "Check the order: the base comes first." if span.head else "New files count once `git add` has them."
        raise InputError(f"The range {span.text!r} holds no change{' in those paths' if scope else ''}. {cure}")
    return changes


def patch(repository: Repository, span: Range, changes: Sequence[Change], max_bytes: int) -> str | None:
    """The unified diff of these files, or None if it is larger than `max_bytes`: it is never cut."""
    data = b""
    for paths in _batches(repository, changes):
        with repository.stream(*_DIFF, *_PATCH, *span.commits, "--", *paths) as output:
            data += output.read(max_bytes + 1 - len(data))
        if len(data) > max_bytes:
            return None
    return "".join(_readable(repository, part) for part in re.split(rb"(?m)^(?=diff --git )", data))


def _batches(repository: Repository, changes: Sequence[Change]) -> Iterator[list[str]]:
    for start in range(0, len(changes), _PATHS_PER_COMMAND):
        batch = changes[start : start + _PATHS_PER_COMMAND]
        yield [repository.from_root(path) for change in batch for path in (change.old_path, change.path) if path]


def _readable(repository: Repository, part: bytes) -> str:
    """One file's patch in its own encoding, under the path that citations and tools use."""
    header, marker, hunks = part.partition(b"\n@@ ")
    names = header.decode(errors="replace")
    if repository.cwd != repository.root:
        names = re.sub(r"(?m)^diff --git a/(.*) b/(.*)$", lambda m: _both(repository, m[1], m[2]), names)
        names = re.sub(
            r"(?m)^(--- a/|\+\+\+ b/|rename from |rename to )(.*)$", lambda m: m[1] + repository.shown(m[2]), names
        )
    body = hunks.decode(sniff_encoding(hunks) or "utf-8", errors="replace")
    return names + marker.decode() + body.replace("\r\n", "\n")


def _both(repository: Repository, old: str, new: str) -> str:
    return f"diff --git a/{repository.shown(old)} b/{repository.shown(new)}"
