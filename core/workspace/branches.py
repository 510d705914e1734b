"""What git says of a branch: where it began, whether it was merged since a review, and whose commits it has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from disputatio.core.base.plain import counted
from disputatio.core.errors import InputError
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, some
from disputatio.core.workspace.differences import changed_files
from disputatio.core.workspace.git import GitError, Repository
from disputatio.core.workspace.snapshots import Snapshot

_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_LOCAL, _REMOTE, _ORIGIN = "refs/heads/", "refs/remotes/", "refs/remotes/origin/"
_MERGED_SHARE = 0.8  # of the lines that a change added; the rest may have been reworked before it was squashed

# What the reflog says when a command makes a commit: from the user's own work, or as a copy of another commit.
_WRITTEN = re.compile(r"commit(?: \((?:initial|merge)\))?:|revert:|(?:merge|pull)\b.*: Merge made by")
_COPIED = re.compile(r"commit \(|cherry-pick: |(?:rebase|pull)[^:]*\((?:pick|reword|edit|squash|fixup|continue|merge)")
_PULL_REQUEST = re.compile(r"refs/remotes/origin/(?:prs?|pull|mr|merge-requests?|pull-requests?)[/-]\d+(?:/\w+)?")


@dataclass(frozen=True)
class Range:
    text: str  # as the user gave it, or could have
    base: str  # for `a...b`, the commit where they parted
    head: str | None  # None stands for the working tree
    against: str = ""  # for a range that `default_subject` chose, the name of its base
    sentence: str = ""  # and what it chose, in words
    branch: str = ""  # for a pull request, the name that stands for its branch; the checkout is no part of it


def _ends(text: str) -> tuple[str, str, str]:
    """The base, the dots and the head. The last two are empty for a single revision."""
    ends = re.fullmatch(r"(.*?)(\.\.\.?)(.*)", text.strip())
    return (ends[1] or "HEAD", ends[2], ends[3] or "HEAD") if ends else (text.strip(), "", "")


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

    first, dots, second = _ends(text)
    if not dots:
        return Range(text, commit(first), None)
    is_from_nothing = len(first) >= 40 and first == repository.empty_tree  # as for the first push of a repository
    base, head = first if is_from_nothing else commit(first), commit(second)
    if start := repository.merge_base(base, head) if dots == "..." else base:
        return Range(text, start, head)
    cure = _DEEPEN if repository.is_shallow() else "Use two dots to compare them as they are."
    raise InputError(f"The two ends of {text!r} have no ancestor in common here. {cure}")


def _short(ref: str) -> str:
    return ref.removeprefix(_LOCAL).removeprefix(_REMOTE)


def _ref(repository: Repository, revision: str) -> str:
    """The full name of the branch that a revision names, or nothing."""
    try:
        names = repository.lines("rev-parse", "--verify", "-q", "--symbolic-full-name", "--end-of-options", revision)
    except GitError:
        return ""
    return next((name for name in names if name.startswith((_LOCAL, _REMOTE))), "")


def _default_branches(repository: Repository) -> list[str]:
    """The full names of the default branch: first the remote's, then the local one. Either may be lacking."""
    listed = repository.lines("for-each-ref", "--format=%(refname) %(symref)", _LOCAL, _REMOTE)
    refs = dict(line.split(" ") for line in listed)
    names = [*_USUAL_DEFAULTS, *repository.lines("config", "--default=main", "--get", "init.defaultBranch")]
    remotes = sorted(repository.lines("remote"), key=lambda remote: (remote != "origin", remote != "upstream"))
    for prefix in (f"{_REMOTE}{remote}/" for remote in remotes):
        if found := next((r for r in (refs.get(f"{prefix}HEAD"), *(prefix + n for n in names)) if r and r in refs), ""):
            return [ref for ref in (found, _LOCAL + found.removeprefix(prefix)) if ref in refs]
    usual = [_LOCAL + name for name in names if _LOCAL + name in refs]
    return usual[:1] or (list(refs) if len(refs) == 1 and not remotes else [])


def mainline(repository: Repository) -> dict[str, str]:
    """Where the default branch stands, at the remote and here."""
    return {_short(ref): repository.commit(ref) or "" for ref in _default_branches(repository)}


def default_subject(cwd: Path, base: str | None = None, *, committed: bool = False) -> Range:
    """What `review` reviews, for `read_change`: from where this branch left `base`, or else the default branch.

    It ends at the working files, or if `committed` at the last commit."""
    repository = Repository(cwd)
    branch = repository.branch()
    if not (committed or base or repository.commit("HEAD")):
        sentence = "This repository has no commit yet, so all of its files are reviewed."
        return Range("HEAD", repository.empty_tree, None, "an empty repository", sentence)
    head, defaults = repository.head(), _default_branches(repository)
    if base is not None and (".." in base or not repository.commit(base)):
        cure = _DEEPEN if repository.is_shallow() else "Name a branch, a tag or a commit, and fetch it if need be."
        raise InputError(f"--base {base!r} is not a commit here. {cure}")
    if not (base or defaults):
        raise InputError("No default branch was found here. Fetch it, or name the base with --base REF.")
    name = base or _short(defaults[0])
    if not base and repository.commit(name) != repository.commit(defaults[0]):  # a tag has the same name
        name = defaults[0]
    if (start := repository.merge_base(name, head)) is None:
        cure = _DEEPEN if repository.is_shallow() else "Name another base with --base REF."
        raise InputError(f"{branch or 'HEAD'} and {name} have no ancestor in common here. {cure}")
    commits = counted(int(repository.git("rev-list", "--count", f"{start}..{head}")), "commit")
    work = commits if committed else f"{commits} and any uncommitted work"
    if base or _LOCAL + branch not in defaults:
        what = branch or f"the detached head {head[:12]}"
        sentence = f"Reviewing {what} since it left {name} at {start[:12]}: {work}."
    elif defaults[0].startswith(_REMOTE):
        sentence = f"Reviewing what {branch} has not yet pushed to {name}: {work}."
    else:
        what = "nothing" if committed else "only the uncommitted work"
        sentence = f"Reviewing {what}, since {branch} is the default branch and has no remote. --base REF adds commits."
    return Range(f"{name}...HEAD", start, head if committed else None, name, sentence)


def branch_of(repository: Repository, span: Range) -> str:
    """The branch that the range's head names, or else the one that is checked out, if any."""
    head = _ends(span.text)[2]
    return span.branch or (head not in ("", "HEAD") and _short(_ref(repository, head))) or repository.branch()


def range_warnings(repository: Repository, span: Range, version: str, scope: Sequence[str]) -> Iterator[str]:
    """Why the range, which ends at `version`, is probably not the one that was meant."""
    if span.branch:
        return
    name = _ends(span.text)[0]
    if name not in ("HEAD", "@") and (ref := _ref(repository, name)).startswith(_LOCAL):
        remote = _ref(repository, f"{_ORIGIN}{_short(ref)}") or _ref(repository, f"{_short(ref)}@{{upstream}}")
        if remote.startswith(_REMOTE) and (behind := int(repository.git("rev-list", "--count", f"{ref}..{remote}"))):
            cure = f"--base {_short(remote)}" if span.against else span.text.replace(name, _short(remote), 1)
            yield (
                f"{name} is {counted(behind, 'commit')} behind {_short(remote)}, so this range may hold other "
                f"people's work. Use {cure}, or bring {name} up to date."
            )
    if version not in (INDEX, WORKING) and version == repository.commit("HEAD") and (dirty := repository.dirty(scope)):
        yield (
            f"This range leaves out uncommitted work in {some(dirty, 3)}. "
            "Commit it, or run `disputatio review`, which includes it."
        )


def follows_on(cwd: Path, earlier: ChangeSet, now: ChangeSet) -> bool:
    """Whether `now` continues the work of an earlier review, as it does after more commits, an amend or a rebase.

    It does not on a detached head, after the branch was merged in any way, or when its name is used for new work."""
    if not now.branch or earlier.branch not in ("", now.branch):
        return False
    repository = Repository(cwd)
    work, tip = _work(earlier), earlier.tip or earlier.commit
    for name, target in now.mainline.items():
        then = repository.commit(earlier.mainline.get(name, earlier.base))
        if name != now.branch and then and then != target and _was_merged(repository, earlier, then, target):
            return False
    if tip and now.tip and tip != earlier.base and _holds(repository, now.tip, tip):
        return True
    return not _began_anew(repository, now, tip) or 2 * len(work & _work(now)) >= len(work) > 0


def _holds(repository: Repository, commit: str, ancestor: str) -> bool:
    return repository.merge_base(commit, ancestor) == ancestor


def _work(change: ChangeSet) -> set[tuple[str, ...]]:
    """What a change does, in a form that outlasts a rebase: each changed line, or for a file with none, its object."""
    work: set[tuple[str, ...]] = set()
    for file in change.files:
        place = change.from_root(file.path)
        lines = {line for hunk in file.hunks for line in re.findall(r"(?m)^[+-].*\w.*", hunk.text)}
        work |= {(place, line) for line in lines or [file.new_id or ""]}
    return work


def _was_merged(repository: Repository, change: ChangeSet, then: str, target: str) -> bool:
    """Whether the change entered the default branch as that went from `then` to `target`."""

    def snapshot(commit: str) -> Snapshot:
        made = Snapshot(repository.root, commit)
        made.repository = repository
        return made

    tip = change.tip or change.commit
    is_new_there = tip and _holds(repository, target, tip) and not _holds(repository, then, tip)
    if tip and is_new_there and tip != change.base and (change.commit or snapshot(tip).digest == change.head_tree):
        return True
    # A squash or a rebase leaves no trace but the lines.
    places = {change.from_root(path) for file in change.files for path in (file.path, file.base_path)}
    try:
        files = changed_files(snapshot(then), snapshot(target), places.__contains__, mask=True)
    except InputError:  # too large to compare
        return False
    work = _work(change)
    gained = _work(ChangeSet(range="", title="", base=then, head=target, files=tuple(files)))
    return len(work & gained) >= _MERGED_SHARE * len(work) > 0


def _began_anew(repository: Repository, now: ChangeSet, tip: str | None) -> bool:
    """Whether the branch was made again, or set back to the default branch, since it stood at `tip`."""
    restarts = ("branch: ", *(f"reset: moving to {name}\n" for name in now.mainline))
    ref = _ref(repository, now.branch)
    for _, commit, _, action in _reflog(repository, ref) if ref and tip else ():
        if commit == tip:
            return False
        if f"{action}\n".startswith(restarts):
            return True
    return False


def _reflog(repository: Repository, *refs: str) -> list[list[str]]:
    """Newest first: the ref, the commit that it went to, that commit's author with the time, and the reason."""
    lines = repository.lines("log", "-g", "--no-show-signature", "--format=%gD%x00%H%x00%ae %at%x00%gs", *refs, "--")
    return [line.split("\0", 3) for line in lines]


def is_own_work(cwd: Path, change: ChangeSet) -> bool:
    """Whether every commit of the change, and under it, was made in this clone or is on a branch of `origin`.

    A stranger's commit stays a stranger's when it is rebased, amended or cherry-picked here."""
    if not (tip := change.tip or change.commit):
        return True
    repository = Repository(cwd)
    log = _reflog(repository, "--all")
    # A pull request's head can be fetched to a name under origin/, and is still none of its branches.
    fetched = {ref.partition("@{")[0] for ref, _, _, action in log if action.endswith(": storing ref")}
    refs = repository.lines("for-each-ref", "--format=%(refname)", _ORIGIN)
    trusted = [ref for ref in refs if ref not in fetched and not _PULL_REQUEST.fullmatch(ref)]

    def commits(ends: Iterable[str], outside: Iterable[str]) -> dict[str, str]:
        given = "".join([*(f"{end}\n" for end in ends), *(f"^{end}\n" for end in outside)]).encode()
        with repository.stream("rev-list", "--stdin", "--format=%H %ae %at", given=given) as output:
            lines = output.read().decode(errors="replace").split("\n")[1::2]
        return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines}

    base = [change.base] if change.base != repository.empty_tree else []
    # With no origin, the older history is taken from the default branch, since reflogs expire.
    history = trusted or list(change.mainline.values())
    due = commits([tip], [*trusted, *base]) | commits([tip, *base], history)
    written = {commit: author for _, commit, author, action in log if _WRITTEN.match(action)}
    copies = {commit for _, commit, _, action in log if _COPIED.match(action)}
    if not (due := {commit: author for commit, author in due.items() if commit not in written}):
        return True
    originals = {*written.values(), *(commits(trusted, base).values() if trusted else ())}
    return all(commit in copies and author in originals for commit, author in due.items())
