"""From a range, or the index, to the change that is reviewed."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from disputatio.core.errors import InputError
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, FileChange
from disputatio.core.workspace.differences import changed_files
from disputatio.core.workspace.files import SECRET
from disputatio.core.workspace.git import GitError, Repository
from disputatio.core.workspace.names import excluded_by
from disputatio.core.workspace.snapshots import Snapshot

RULES_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_RULES_CHARS = 40_000
MAX_MESSAGES, MAX_MESSAGE_CHARS = 50, 1_000

_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."


class Range(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    text: str  # as the user gave it
    base: str  # for `a...b`, the commit where they parted
    head: str | None  # None stands for the working tree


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
    files = changed_files(base, head, repository.within(scope), excluded, mask=not send_secrets)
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
    options = ("--no-show-signature", "--format=%B%x00", "--encoding=UTF-8", f"--max-count={MAX_MESSAGES + 1}")
    output = repository.git("log", *options, f"{base}..{head}", "--").decode(errors="replace")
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
