"""A record against the files as they are now: in the working tree, in the index and in the last commit."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from disputatio.core.base.options import SEVERITIES
from disputatio.core.errors import InputError
from disputatio.core.review.records.record import Commits, Policy, Record, digest_on_disk, mode_on_disk
from disputatio.core.workspace.branches import resolve_range
from disputatio.core.workspace.files import IGNORED, Workspace
from disputatio.core.workspace.git import FILE_MODE, LINK_MODE, SUBMODULE_MODE, Entry, Repository
from disputatio.core.workspace.names import escaped, is_glob, unescaped
from disputatio.core.workspace.uncommitted import UNREADABLE, index_entries, working_entries

AGREEMENTS = ("agreement", "agreement_if_revised")
ACCEPTED, NOTHING_TO_REVIEW = "accepted", "nothing_to_review"


class _File(NamedTuple):
    mode: str | None  # None where it is not known
    sha256: str | None


class Allowed(NamedTuple):
    """What whoever verifies lets a record rest on. Paths and patterns are from `folder`."""

    policy: Policy
    paths: Sequence[str]
    exclude: Sequence[str]
    base: str | None
    folder: Path


def differences(record: Record, own: Collection[str], cwd: Path, allowed: Allowed) -> list[str]:
    """Every reason why the record does not stand for the files in `cwd`; none if it does.

    `own` has the SHA-256 of the record's file, as checked out and as committed."""
    repository = None
    with suppress(InputError):
        repository = Repository(cwd)
    found = list(_outcome(record, allowed.policy))
    if repository and record.commits.range:
        found += _narrowing(record, allowed, repository)
    if not (record.tree or record.manifest or (record.outcome == NOTHING_TO_REVIEW and record.commits.base)):
        found.append("the record covers no file")
    if repository and record.commits.head:
        found += _in_repository(record, repository, own)
    else:
        found += _in_folder(record, cwd, own)
    base = _base(record, repository) if allowed.base is None else _given_base(record, repository, allowed.base)
    return [*found, *_read_from_disk(record, cwd, repository), *base]


def _narrowing(record: Record, allowed: Allowed, repository: Repository) -> Iterator[str]:
    """What was left out of a diff at the word of whoever made the record."""

    def place(name: str, folder: Path) -> str:
        return repository.from_root(str(folder / name))

    def pattern(glob: str, folder: Path) -> str:
        return f"/{place(glob, folder)}" if "/" in glob.rstrip("/") else glob

    given = {pattern(glob, allowed.folder) for glob in allowed.exclude}
    for glob in record.exclude:
        if pattern(glob, repository.cwd) not in given:
            yield f"it was made with --exclude {shlex.quote(glob)}, and verify was not given that"
    covered = [place(name, repository.cwd) for name in record.scope]
    wanted = [place(name, allowed.folder) for name in allowed.paths] or ["."]
    lacking = [name for name in wanted if not any(f"{name}/".startswith(f"{folder}/") for folder in covered)]
    if lacking and covered and "." not in covered:
        why = f"which leaves out {shlex.join(lacking)}" if allowed.paths else "and verify was not given those paths"
        yield f"it covers only the change in {shlex.join(record.scope)}, {why}"


def _outcome(record: Record, allowed: Policy) -> Iterator[str]:
    used = record.policy
    left = [entry.get("proof") or {} for entry in record.ledger if not entry.get("settled")]
    has_a_reason = used != Policy() or (left and all(proof.get("history") == "existing" for proof in left))
    if record.outcome not in (*AGREEMENTS, NOTHING_TO_REVIEW) and not (record.outcome == ACCEPTED and has_a_reason):
        yield f"the outcome is {record.outcome}, which is no agreement"
        return
    if used.tolerate and (not allowed.tolerate or SEVERITIES.index(allowed.tolerate) > SEVERITIES.index(used.tolerate)):
        yield f"it was accepted with --tolerate {used.tolerate}, and verify was not given one as lenient"
    if used.require_proof and not allowed.require_proof:
        yield "it was accepted with --require-proof, and verify was not given that"


def _recorded(record: Record, repository: Repository | None) -> dict[str, _File]:
    if record.format > 1:
        return {path: _File(record.modes.get(path, FILE_MODE), digest) for path, digest in record.tree.items()}
    # Format 1 has no modes, which its commit can supply, and leaves control characters in names.
    modes = {}
    if repository and record.commits.head and (commit := repository.commit(record.commits.head)):
        modes = {repository.shown(place): entry.mode for place, entry in repository.tree(commit).items()}
    return {(name := escaped(unescaped(path))): _File(modes.get(name), digest) for path, digest in record.tree.items()}


def _difference(then: _File | None, now: _File | None) -> str:
    if then is None or now is None:
        return "" if then == now else "missing" if then else "added"
    if then.sha256 != now.sha256:
        return "changed"
    return "changed mode" if then.mode and now.mode and then.mode != now.mode else ""


def _copy_of_record(record: Record, path: str, then: _File | None, now: _File | None, own: Collection[str]) -> bool:
    """A record may be added to the files that it covers, or replace an earlier record."""
    is_copy = now is not None and now.sha256 in own and now.mode != LINK_MODE
    return is_copy and (then is None or path in record.records)


def _in_repository(record: Record, repository: Repository, own: Collection[str]) -> Iterator[str]:
    recorded = _recorded(record, repository)
    scope = record.scope
    if record.format == 1:  # its tree has nothing for a glob
        scope = [name for name in scope if not is_glob(name) or (repository.cwd / name).exists()]
    inside = repository.within(scope)

    def chosen(entries: dict[str, Entry]) -> dict[str, Entry]:
        return {place: entry for place, entry in entries.items() if (scope or record.format > 1) and inside(place)}

    head = repository.commit("HEAD")
    committed = chosen(repository.tree(head)) if head else {}
    staged = chosen(index_entries(repository, allow_conflicts=True))
    working = _as_git_stores(repository, chosen(working_entries(repository, trust_index=False)), staged)
    digests = repository.digests({entry.id: entry for entries in (committed, staged) for entry in entries.values()})

    def file(place: str, entry: Entry) -> _File:
        return _File(entry.mode, digests.get(entry.id) or digest_on_disk(repository.on_disk(place), follow=False))

    reported: set[str] = set()
    for entries, where in ((working, ""), (committed, " in the last commit"), (staged, " in the index")):
        files = {repository.shown(place): file(place, entry) for place, entry in entries.items()}
        for path in sorted((recorded.keys() | files.keys()) - reported):
            then, now = recorded.get(path), files.get(path)
            if (what := _difference(then, now)) and not _copy_of_record(record, path, then, now, own):
                reported.add(path)
                yield f"{what}{where}: {path}"


def _as_git_stores(repository: Repository, working: dict[str, Entry], staged: dict[str, Entry]) -> dict[str, Entry]:
    """A checkout may differ from its commit by a filter that the user has set up."""
    files = [
        place
        for place, (mode, name) in working.items()
        if place in staged and name not in (staged[place].id, UNREADABLE) and mode not in (LINK_MODE, SUBMODULE_MODE)
    ]
    filtered = repository.as_stored(repository.with_conversions(files))
    return working | {p: Entry(working[p].mode, name) for p, name in filtered.items() if name == staged[p].id}


def _in_folder(record: Record, cwd: Path, own: Collection[str]) -> Iterator[str]:
    """The recorded tree against files that have no repository, as in an archive."""
    recorded = _recorded(record, None)
    present = Workspace([name for name in record.scope if (cwd / name).exists()], cwd)
    files = set(map(escaped, [*present.files(), *present.links]))
    listed = {path for path, reason in present.skipped.items() if reason != IGNORED}
    for path in sorted(recorded.keys() | listed | files):
        file = cwd / unescaped(path)
        now = _File(mode_on_disk(file), digest_on_disk(file, follow=False)) if os.path.lexists(file) else None
        then = recorded.get(path)
        if (what := _difference(then, now)) and not _copy_of_record(record, path, then, now, own):
            yield f"{what}: {path}"


def _read_from_disk(record: Record, cwd: Path, repository: Repository | None) -> Iterator[str]:
    """Documents, material and evidence: the files of the manifest that are outside the tree."""
    expected = {entry.path: entry.sha256 for entry in record.manifest if entry.path not in record.tree}
    at_head = repository.hashes("HEAD", list(expected)) if expected and repository and repository.commit("HEAD") else {}
    on_disk = {path: digest_on_disk(cwd / unescaped(path), follow=True) for path in expected}
    if repository and (converted := [p for p in at_head if at_head[p] == expected[p] != on_disk[p] and on_disk[p]]):
        tree, stored = repository.tree("HEAD"), repository.as_stored(list(map(repository.from_root, converted)))
        on_disk |= {repository.shown(p): at_head[repository.shown(p)] for p in stored if stored[p] == tree[p].id}
    for path, digest in expected.items():
        file = cwd / unescaped(path)
        then = _File(record.modes.get(path, FILE_MODE) if record.format > 1 else None, digest)
        if what := _difference(then, _File(mode_on_disk(file), on_disk[path]) if os.path.lexists(file) else None):
            yield f"{what}: {path}"
        elif path in record.committed and at_head.get(path, digest) != digest:
            yield f"changed in the last commit: {path}"


def _base(record: Record, repository: Repository | None) -> Iterator[str]:
    commits = record.commits
    if not (commits.range and commits.base):
        return
    try:
        base = resolve_range(repository, _as_of_record(commits, repository)).base if repository else None
    except InputError as error:
        yield f"the base commit cannot be checked: {error}"
        return
    if base != commits.base:
        yield f"the base commit of {commits.range} is {base or 'unknown here'}, not {commits.base}"


def _given_base(record: Record, repository: Repository | None, name: str) -> Iterator[str]:
    """The record must begin at that commit, or where the last commit parted from it."""
    if not (commit := repository and repository.commit(name)) or not repository:
        raise InputError(f"--base {name!r} is not a commit here. Fetch it, or name another.")
    if not record.commits.base:
        yield f"it is not the record of a diff, so it has no base to compare with {name}"
    elif record.commits.base not in (commit, parted := repository.merge_base(commit, "HEAD")):
        yield f"its base is {record.commits.base}, and the change against {name} begins at {parted or commit}"


def _as_of_record(commits: Commits, repository: Repository) -> str:
    """Committing the record moves a base that is counted back from the branch's tip, such as HEAD~3."""
    text = (commits.range or "").strip()
    counted_back = re.match(r"(?:(?!\.\.)[^~^])+(?=[~^])|HEAD$", text)
    head = repository.commit("HEAD")
    if counted_back and commits.head and head and repository.commit(counted_back[0]) == head:
        with suppress(InputError):
            repository.git("merge-base", "--is-ancestor", "--end-of-options", commits.head, head)
            return commits.head + text[counted_back.end() :]
    return text
