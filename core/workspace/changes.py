"""From a range, or the index, to the change that is reviewed."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.workspace.branches import Range, branch_of, mainline, range_warnings, resolve_range
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, FileChange
from disputatio.core.workspace.content import is_test
from disputatio.core.workspace.differences import changed_files
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.secrets import masked
from disputatio.core.workspace.snapshots import Snapshot
from disputatio.core.workspace.withholding import ENCRYPTED, SECRET

RULES_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_RULES_CHARS = 40_000
MAX_MESSAGES, MAX_MESSAGE_CHARS = 50, 1_000


def read_change(
    cwd: Path,
    diff: str | Range | None,
    *,
    staged: bool = False,
    scope: Sequence[str] = (),
    exclude: Sequence[str] = (),
    committed: bool = False,
    send_secrets: bool = False,
) -> ChangeSet:
    """One revision is compared with the working files; with `staged`, with the index; with `committed`, with HEAD."""
    repository = Repository(cwd)
    if isinstance(diff, Range):
        span = diff
    elif staged and diff is None and repository.commit("HEAD") is None:
        span = Range(text="HEAD", base=repository.empty_tree, head=None)
    else:
        span = resolve_range(repository, "HEAD" if diff is None else diff)
    if staged and span.head:
        raise InputError(f"--staged compares the index with one commit, and {span.text!r} is a range.")
    version = span.head or (INDEX if staged else repository.head() if committed else WORKING)
    base, head = Snapshot(cwd, span.base, beside=version), Snapshot(cwd, version, exclude, beside=span.base)
    base.repository = head.repository = repository
    for name in scope:
        if not any(map(repository.within([name]), [*head.entries, *base.entries])):
            raise InputError(
                f"{name} matches no file in the base or the head of {span.text!r}. "
                "Check the path; it is taken from the current folder."
            )
    files = changed_files(base, head, repository.within(scope), mask=not send_secrets)
    rules, left_out = _rules(base, files)
    tip, branch = span.head or repository.commit("HEAD"), branch_of(repository, span)
    safe = str if send_secrets else masked
    return ChangeSet(
        range=span.text,
        title=" ".join([_name(span, branch, staged=staged), *scope]),
        base=span.base,
        head=head.version,
        root=repository.shown("."),
        folder=repository.from_root("."),
        scope=tuple(scope),
        exclude=tuple(exclude),
        files=tuple(files),
        messages=_messages(repository, span.base, tip, safe),
        rules={path: safe(text) for path, text in rules.items()},
        warnings=(
            *range_warnings(repository, span, version, scope),
            *_withheld(files, head),
            *(f"{path} was not shown: the rules may come to {MAX_RULES_CHARS:,} characters." for path in left_out),
        ),
        changed_tests=tuple(file.base_path for file in files if _weakens_a_test(file, repository)),
        branch=branch,
        tip=tip,
        mainline=mainline(repository),
        base_tree=base.digest,
        head_tree=head.digest,
    )


def _withheld(files: Sequence[FileChange], head: Snapshot) -> Iterator[str]:
    for file in files:
        if file.excluded in (SECRET, ENCRYPTED) and file.status != "removed":
            if file.excluded == ENCRYPTED or head.repository.from_root(file.path) in head.untracked:
                yield f"{file.path} {file.excluded}, so it was left out of the review."
            else:
                yield f"{file.path} {SECRET}, and is being committed. It was excluded from the review."


def _weakens_a_test(file: FileChange, repository: Repository) -> bool:
    """A change that is not shown may do so. A test with a new name that no runner looks for is as good as gone."""
    if file.status == "added" or not is_test(old := repository.from_root(file.base_path)):
        return False
    new = repository.from_root(file.path)
    is_lost = not is_test(new) or is_test(posixpath.basename(old)) > is_test(posixpath.basename(new))
    is_hidden = file.old_id != file.new_id and bool(file.excluded or file.unseen)
    return file.status == "removed" or file.removed > 0 or is_lost or is_hidden


def _name(span: Range, branch: str, *, staged: bool) -> str:
    """The range, with its branch where it does not name one."""
    if span.against:
        return f"{branch or 'HEAD'} against {span.against}"
    name = "staged changes" if staged else span.text
    checked_out = span.head is None or re.search(r"\.\.(HEAD|@)?$", span.text.strip())
    return f"{name} on {branch}" if checked_out and branch else name


def _messages(repository: Repository, base: str, head: str | None, safe: Callable[[str], str]) -> tuple[str, ...]:
    if head in (None, base):
        return ()
    options = ("--no-show-signature", "--format=%B%x00", "--encoding=UTF-8", f"--max-count={MAX_MESSAGES + 1}")
    output = repository.git("log", *options, f"{base}..{head}", "--").decode(errors="replace")
    messages = [safe(message.strip()) for message in output.split("\0")[:-1]]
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
    places = [place for place in places if place in base.entries and base.entries[place].mode.startswith("100")]
    withheld = base.withheld_among(places)
    paths = [base.repository.shown(place) for place in places if place not in withheld]
    rules: dict[str, str] = {}
    left_out = []
    for path, text in base.texts(paths):
        if not text or text in rules.values():
            continue
        if len(text) + sum(map(len, rules.values())) > MAX_RULES_CHARS:
            left_out.append(path)
        else:
            rules[path] = text
    return rules, left_out
