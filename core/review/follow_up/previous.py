"""Which earlier review a run follows on from."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from disputatio.core.base import places
from disputatio.core.base.text import read_text
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.errors import InputError
from disputatio.core.review.details import Details
from disputatio.core.review.objection import Objection
from disputatio.core.review.stored_review import Review
from disputatio.core.review.upgrades import objection_of
from disputatio.core.workspace.edits import Edit
from disputatio.core.workspace.names import relative

_MOST_LOOKED_AT = 20


@dataclass(frozen=True)
class Previous:
    run: str
    findings: Sequence[Objection]  # with their paths from the current folder
    details: Details
    outcome: str | None = None
    review: Review | None = None  # unless it came from a file
    moved: bool = False  # it ran in another folder


def named(name: str, cwd: Path, store: Store) -> Previous:
    """A run, or a file of its `--json`."""
    file = cwd / name
    if not (file.is_file() or "/" in name or name.endswith(".json")):
        return _stored(store.find(name), cwd)
    try:
        data = json.loads(read_text(file).text)
        _require_debate(name, data.get("method", "debate"))
        details = Details.model_validate(data["details"])
        findings = [objection_of(entry, details.checks) for entry in data["ledger"]]
        previous = Previous(str(data["run"]), findings, details, data.get("outcome"))
    except (ValidationError, ValueError, RecursionError, OSError, LookupError, TypeError, AttributeError):
        raise InputError(f"--since: {name} is not the result of a debate, as --json prints it.") from None
    if len({finding.id for finding in findings if finding.id}) < len(findings):
        raise InputError(f"--since: the ledger in {name} has an id twice.")
    return previous


def _require_debate(name: str, method: str) -> None:
    if method != "debate":
        raise InputError(f"--since takes a debate, and {name} is a run of {method}.")


def _stored(folder: RunFolder, cwd: Path) -> Previous:
    review = Review.with_secrets(folder)
    _require_debate(folder.id, review.view.card.name)
    then, now = (relative(path.resolve(), places.repository_root(path) or cwd.resolve()) for path in (review.cwd, cwd))
    way = posixpath.relpath(f"/{then}", f"/{now}") if not then.startswith("..") else then
    findings = [moved(finding, way) for finding in review.findings] if way != "." else review.findings
    outcome = review.view.outcome
    return Previous(folder.id, findings, review.details, outcome.name if outcome else None, review, moved=way != ".")


def in_folder(command: str, way: str) -> str:
    return command if way == "." else f"cd {shlex.quote(way)} && {command}"


def moved(finding: Objection, way: str) -> Objection:
    """With its paths from here, where `way` leads to the folder in which it was found."""

    def path(name: str) -> str:
        return posixpath.normpath(posixpath.join(way, name))

    def edits(own: Sequence[Edit]) -> tuple[Edit, ...]:
        return tuple(edit.model_copy(update={"path": path(edit.path)}) for edit in own)

    fix, proof = finding.fix, finding.proof
    if proof:
        files = tuple(file.model_copy(update={"path": path(file.path)}) for file in proof.files)
        proof = proof.model_copy(
            update={"command": in_folder(proof.command, way), "files": files, "fix": edits(proof.fix)}
        )
    fix = fix and fix.model_copy(update={"edits": edits(fix.edits)})
    return finding.changed(path=finding.path and path(finding.path), edits=edits(finding.edits), fix=fix, proof=proof)


def branch_of(started: dict[str, Any]) -> str:
    """The branch that a run reviewed. Formats 1 and 2 name it only in the title."""
    if "branch" in started:
        return str(started["branch"])
    found = re.search(r" on (\S+)|\.\.+(?!HEAD\b)([^.\s]\S*)", str(started.get("title")))
    return found[1] or found[2] if found else ""


def _finished(store: Store, cwd: Path, fits: Callable[[RunFolder, dict[str, Any]], bool]) -> Iterator[Previous]:
    """The newest first. A damaged run is an error, since to pass over it could lose a finding."""
    for folder in store.folders(store.ids()):
        started = folder.first_event
        is_wanted = started.get("card", {}).get("name") == "debate" and fits(folder, started)
        if is_wanted and (previous := _stored(folder, cwd)).outcome:
            yield previous


def last_on_branch(store: Store, cwd: Path, branch: str, is_over: Callable[[Previous], bool]) -> Previous | None:
    """The branch's newest finished review, with what older ones left unsettled in files that it was not shown."""
    on_branch = _finished(store, cwd, lambda _, started: bool(branch) and branch_of(started) == branch)
    reviews = (review for review in on_branch if review.details.range or review.details.head)
    newest = next(reviews, None)
    if newest is None or is_over(newest):
        return None
    ancestor, newer = newest.details.since, [newest]
    for older in islice(reviews, _MOST_LOOKED_AT):
        if newer[-1].details.fresh or is_over(older):
            break
        if older.run != ancestor:
            newest = with_findings(newest, [f for f in older.findings if f.unsettled and not _saw(newer, f)])
        newer.append(older)
        ancestor = older.details.since
    return newest


def with_findings(previous: Previous, others: Sequence[Objection]) -> Previous:
    """With those of `others` that it lacks. One whose id is taken gets the next."""
    findings = list(previous.findings)
    for finding in others:
        if all(known.fingerprint != finding.fingerprint for known in findings):
            number = max((int(known.id[1:]) for known in findings), default=0) + 1
            is_free = finding.id and all(known.id != finding.id for known in findings)
            findings.append(finding if is_free else finding.changed(id=f"O{number}"))
    if len(findings) == len(previous.findings):
        return previous
    return replace(previous, findings=findings, details=previous.details.model_copy(update={"review_key": None}))


def _saw(reviews: Sequence[Previous], finding: Objection) -> bool:
    """Whether one of these reviews started afresh, and had the finding's place before it."""

    def saw(details: Details) -> bool:
        shown = {file.path for file in details.coverage if file.state == "shown"}
        return not details.since and (finding.path in shown if finding.path else bool(shown) and not details.scope)

    return any(saw(review.details) for review in reviews)


def last_on_documents(store: Store, cwd: Path, paths: Sequence[str]) -> Previous | None:
    def real(folder: Path, names: Sequence[str]) -> set[Path]:
        return {(folder / name).resolve() for name in names}

    def may_fit(folder: RunFolder, started: dict[str, Any]) -> bool:
        given = started.get("values", {})
        with suppress(OSError, ValueError):
            is_diff = "diff" in given or given.get("staged") or started.get("branch")
            names = given.get("paths") or str(started.get("title")).split(", ")
            return not is_diff and real(folder.cwd or cwd, names) == real(cwd, paths)
        return False

    return next(_finished(store, cwd, may_fit), None)
