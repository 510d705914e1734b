"""From a range, or the index, to the change that is reviewed."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from disputatio.core.errors import InputError
from disputatio.core.text import sniff_encoding
from disputatio.core.workspace import differences
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, FileChange
from disputatio.core.workspace.files import SECRET, holds_secrets
from disputatio.core.workspace.git import GitError, Repository
from disputatio.core.workspace.names import excluded_by
from disputatio.core.workspace.snapshots import Snapshot

RULES_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_RULES_CHARS = 40_000
MAX_MESSAGES, MAX_MESSAGE_CHARS = 50, 1_000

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


def read_change(
    cwd: Path,
    diff: str | None,
    *,
    staged: bool = False,
    scope: Sequence[str] = (),
    exclude: Sequence[str] = (),
    committed: bool = False,
    send_secrets: bool = False,
) -> ChangeSet:
    """One revision is compared with the working files; with `staged`, with the index; with `committed`, with HEAD."""
    repository = Repository(cwd)
    if staged and diff is None and repository.commit("HEAD") is None:
        span = Range(text="HEAD", base=repository.empty_tree, head=None)
    else:
        span = resolve_range(repository, "HEAD" if diff is None else diff)
    if staged and span.head:
        raise InputError(f"--staged compares the index with one commit, and {span.text!r} is a range.")
    base = Snapshot(cwd, span.base)
    head = Snapshot(cwd, span.head or (INDEX if staged else repository.head() if committed else WORKING))
    base.repository = head.repository = repository
    for name in scope:
        if not any(map(repository.within([name]), [*head.entries, *base.entries])):
            raise InputError(
                f"{name} matches no file in the base or the head of {span.text!r}. "
                "Check the path; it is taken from the current folder."
            )
    excluded = excluded_by(exclude, repository.from_root)
    files = differences.changed_files(base, head, repository.within(scope), excluded, mask=not send_secrets)
    rules, left_out = _rules(base, files)
    secrets = [file.path for file in files if file.excluded == SECRET and file.status != "removed"]
    return ChangeSet(
        range=span.text,
        title=" ".join([_name(repository, span, staged=staged), *scope]),
        base=span.base,
        head=head.version,
        root=repository.shown("."),
        scope=tuple(scope),
        exclude=tuple(exclude),
        files=tuple(files),
        messages=_messages(repository, span.base, span.head or repository.commit("HEAD")),
        rules=rules,
        warnings=(
            *(f"{path} {SECRET}, and is being committed. It was excluded from the review." for path in secrets),
            *(f"{path} was not shown: the rules may come to {MAX_RULES_CHARS:,} characters." for path in left_out),
        ),
    )


def _name(repository: Repository, span: Range, *, staged: bool) -> str:
    """The range, with its branch where it does not name one."""
    name = "staged changes" if staged else span.text
    checked_out = span.head is None or re.search(r"\.\.(HEAD|@)?$", span.text.strip())
    return f"{name} on {branch}" if checked_out and (branch := repository.branch()) else name


def _messages(repository: Repository, base: str, head: str | None) -> tuple[str, ...]:
    if head in (None, base):
        return ()
    options = ("--no-commit-header", "--format=%B%x00", "--encoding=UTF-8", f"--max-count={MAX_MESSAGES + 1}")
    output = repository.git("rev-list", *options, f"{base}..{head}", "--").decode(errors="replace")
    messages = [message.strip() for message in output.split("\0")[:-1]]
    shown = [
        m if len(m) <= MAX_MESSAGE_CHARS else f"{m[:MAX_MESSAGE_CHARS].rsplit(None, 1)[0]} [cut]" for m in messages
    ]
    if len(shown) > MAX_MESSAGES:
        shown[-1] = "[Earlier commits are not listed.]"
    return tuple(reversed(shown))


def _rules(base: Snapshot, files: Sequence[FileChange]) -> tuple[dict[str, str], list[str]]:
    """Those at the top and in each folder above a changed file, outermost first; and those that did not fit."""
    folders = {""}
    for file in files:
        folder = base.repository.from_root(file.path)
        while folder := posixpath.dirname(folder):
            folders.add(folder)
    places = [posixpath.join(f, name) for f in sorted(folders, key=lambda f: (len(f), f)) for name in RULES_FILES]
    paths = [base.repository.shown(place) for place in places if place in base.entries]
    rules: dict[str, str] = {}
    left_out = []
    for path, text in base.texts([path for path in paths if path not in base.skipped]):
        if not text or text in rules.values():
            continue
        if len(text) + sum(map(len, rules.values())) > MAX_RULES_CHARS:
            left_out.append(path)
        else:
            rules[path] = text
    return rules, left_out


def changed_files(repository: Repository, span: Range, scope: Sequence[str] = ()) -> list[Change]:
    """What changed, in or under `scope` if one is given. An InputError when nothing did."""
    places = [repository.from_root(path) for path in scope]
    parts = iter(
        repository.git(*_DIFF, "--raw", "--numstat", "-z", *span.commits, "--", *places)
        .decode(errors="backslashreplace")
        .split("\0")[:-1]
    )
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
