"""`--since`: an earlier run's ledger, and what has changed in the subject since."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from disputatio.core.base.stored import Stored
from disputatio.core.base.text import read_text
from disputatio.core.engine.journal.file import read_journal
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError, StoreError
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.report.result import result_of
from disputatio.core.report.run_view import RunView
from disputatio.core.review.objection import (
    CODE,
    CRITIC,
    LEAD,
    MODERATOR,
    RULED,
    Move,
    Objection,
    Replacement,
    Severity,
    Status,
    at_least,
)
from disputatio.core.review.proofs.results import Result
from disputatio.core.review.subject import diff_to_send
from disputatio.core.workspace.change_set import INDEX, WORKING, ChangeSet, Side
from disputatio.core.workspace.changes import read_change
from disputatio.core.workspace.edits import Misfit, apply_edits
from disputatio.core.workspace.quotes import Evidence, quote_occurs

_CLOSURES = ("resolved", "withdrawn", "dismissed")
_SHOWN_TOKENS = 12_000  # of what has changed, in one prompt


class Carried(Stored):
    """A ledger entry, as the JSON result has it."""

    id: Annotated[str, Field(pattern=r"^O[1-9][0-9]{0,5}$")]
    text: str
    severity: Severity
    first_severity: Severity | None = None
    status: Status
    quote: str | None = None
    citation: str | None = None
    quote_verified: bool | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    side: Side = "head"
    raised_by: str = "b"
    origin: Literal["critic", "moderator", "code"] | None = None
    owners: tuple[str, ...] = ()
    ruling: Literal["conceded", "rebutted", "deferred"] | None = None
    reason: str | None = None
    confirmed: bool = False
    fingerprint: str = ""
    replaced_by: tuple[str, ...] = ()
    edits: tuple[Replacement, ...] = ()
    proof: Result | None = None
    unwritten: bool = False
    why: str = ""  # it is not carried over as it was left

    def as_objection(self, critics: tuple[str, ...], part: int) -> Objection:
        moves = [Move(self.raised_by, "raised", 0)]
        if ruling := self.status if self.status in RULED else self.ruling:
            moves.append(Move(LEAD, ruling, 0, self.reason or ""))
        place = self.model_dump(include={"path", "line", "end_line", "side"})
        return Objection(
            self.text,
            self.severity,
            self.owners if self.owners and set(self.owners) <= set(critics) else critics,
            self.quote,
            self.citation,
            Evidence(verified=self.quote_verified, **place),
            origin=self.origin or (self.raised_by if self.raised_by in (MODERATOR, CODE) else CRITIC),
            part=part,
            id=self.id,
            fingerprint=self.fingerprint,
            status=self.status,
            confirmed=self.confirmed and self.status == "conceded",
            raised_as=self.first_severity or self.severity,
            edits=self.edits,
            proof=self.proof,
            unwritten=self.unwritten,
            replaced_by=self.replaced_by,
            moves=tuple(moves),
        )


class _Details(Stored):
    binding: bool = False
    range: str | None = None
    scope: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    head: str | None = None
    change: dict[str, Any] | None = None
    digests: dict[str, str] | None = None


class _Result(Stored):
    run: str
    method: str
    ledger: list[Carried]
    details: _Details


class Earlier(Stored):
    run: str
    entries: tuple[Carried, ...]
    changed: bool
    changes: dict[str, str]  # path -> its diff since then, or nothing where that cannot be shown
    warnings: tuple[str, ...] = ()

    def section(self, paths: Sequence[str]) -> str:
        """For a prompt that is about these files."""
        if not self.changed:
            return "Nothing has changed since the earlier review."
        diffs, named, left = [], [], _SHOWN_TOKENS
        for path in paths:
            if (diff := self.changes[path]) and (tokens := estimate_tokens(diff)) <= left:
                diffs.append(diff)
                left -= tokens
            else:
                named.append(path)
        lines = [f"Changed, and the difference is not shown here: {', '.join(named)}"] if named else []
        elsewhere = "Other files have changed, but none of these." if self.changes else "What changed is not known."
        return "\n".join([*lines, "".join(diffs)]).strip() or elsewhere


@dataclass(frozen=True)
class Now:
    """The subject of the run that is being planned."""

    cwd: Path
    binding: bool
    as_submitted: bool
    scope: tuple[str, ...]
    exclude: tuple[str, ...]
    digests: Mapping[str, str] | None  # None where the files were too many to read
    files: Mapping[str, str]  # documents' texts
    change: ChangeSet | None
    read: Callable[[str], str | None]
    find: Callable[[str | None, str | None], Evidence]
    send_secrets: bool


def earlier_of(name: str, now: Now) -> Earlier:
    result = _result_of(name, now.cwd)
    before = result.details
    same_scope = (before.range is None) == (now.change is None) and all(
        theirs is not None and set(theirs) == set(ours)
        for theirs, ours in ((before.scope, now.scope), (before.exclude, now.exclude))
    )
    paths = _changed_paths(before, now, same_scope=same_scope)
    diffs = _diffs(result, now)
    if paths is None and diffs is not None:
        paths = list(diffs)
    takes_closures = not now.binding or (before.binding and same_scope)
    entries = tuple(_carried(entry, now, takes_closures=takes_closures) for entry in result.ledger)
    warnings = []
    if not takes_closures and any(entry.status in _CLOSURES for entry in result.ledger):
        warnings.append(f"Run {result.run} was no binding debate of the same scope, so what it closed is open again.")
    return Earlier(
        run=result.run,
        entries=entries,
        changed=paths is None or bool(paths),
        changes={path: (diffs or {}).get(path, "") for path in paths or ()},
        warnings=tuple(warnings),
    )


def _result_of(name: str, cwd: Path) -> _Result:
    file = cwd / name
    try:
        if file.is_file() or "/" in name or name.endswith(".json"):
            data = json.loads(read_text(file).text)
        else:
            folder = Store.of(cwd).find(name)
            data = result_of(RunView(read_journal(folder.journal).events), folder)
        if isinstance(data, dict) and data.get("method", "debate") != "debate":
            raise InputError(f"--since takes a debate, and {name} is a run of {data['method']}.")
        result = _Result.model_validate(data)
    except (ValidationError, ValueError, RecursionError, OSError):
        raise InputError(f"--since: {name} is not the result of a debate, as --json prints it.") from None
    if len({entry.id for entry in result.ledger}) < len(result.ledger):
        raise InputError(f"--since: the ledger in {name} has an id twice.")
    return result


def _changed_paths(before: _Details, now: Now, *, same_scope: bool) -> list[str] | None:
    """None when it cannot be told. To look at other files is not to change any."""
    if now.change and now.change.commit and _head_of(before) == now.change.commit:
        return []
    if before.digests is None or now.digests is None:
        return None
    paths = before.digests.keys() | now.digests.keys() if same_scope else before.digests.keys() & now.digests.keys()
    return sorted(path for path in paths if before.digests.get(path) != now.digests.get(path))


def _head_of(before: _Details) -> str | None:
    head = before.change.get("head") if before.change else before.head
    return head if isinstance(head, str) and head.isalnum() and head not in (INDEX, WORKING) else None


def _diffs(result: _Result, now: Now) -> dict[str, str] | None:
    """From the earlier commit if this clone has it, or from the stored run's texts."""
    with suppress(InputError, StoreError):
        if now.change and (head := _head_of(result.details)):
            since = read_change(
                now.cwd,
                f"{head}..{now.change.commit}" if now.change.commit else head,
                staged=now.change.head == INDEX,
                scope=now.change.scope,
                exclude=now.exclude,
                send_secrets=now.send_secrets,
            )
            return {file.path: "" if file.excluded or file.unseen else file.text() for file in since.files}
        if now.files:
            folder = Store.of(now.cwd).find(result.run)
            started = RunView(read_journal(folder.journal).events[:1]).started
            then = json.loads(folder.get(started.inputs)).get("case", {}).get("subject", {}).get("files", {})
            return {
                path: diff_to_send({path: then.get(path, "")}, {path: text}, mask=not now.send_secrets)
                for path, text in now.files.items()
                if then.get(path) != text
            }
    return None


def _carried(entry: Carried, now: Now, *, takes_closures: bool) -> Carried:
    changes: dict[str, Any] = {"why": "", "unwritten": False, "confirmed": entry.confirmed and now.as_submitted}
    if entry.quote_verified and entry.quote:  # its lines may have moved
        found = now.find(entry.quote, f"{entry.path}:{entry.line}") if entry.line else Evidence()
        found = found if found.verified else now.find(entry.quote, entry.path)
        changes |= found.model_dump(exclude={"verified"}) if found.verified else {"line": None, "end_line": None}
    if not all(_fits(edit, now) for edit in entry.edits) or not now.as_submitted:
        changes["edits"] = ()
    if entry.proof:
        changes["proof"] = entry.proof.model_copy(update={"fixed": entry.proof.fixed and entry.status == "resolved"})
    unwritten = entry.status == "resolved" and not now.as_submitted and any(_is_missing(e, now) for e in entry.edits)
    if not takes_closures and entry.first_severity and at_least(entry.first_severity, entry.severity):
        changes["severity"] = entry.first_severity  # to lower it could let it pass, just as to close it would
    if entry.status in _CLOSURES and not takes_closures:
        changes |= {"status": "open", "why": "It was closed in a run that does not bind this one."}
    elif unwritten and now.binding:
        changes |= {"status": "open", "why": "It was resolved by an edit that the subject does not hold."}
    elif unwritten:
        changes["unwritten"] = True
    return entry.model_copy(update=changes)


def _fits(edit: Replacement, now: Now) -> bool:
    try:
        apply_edits(now.read(edit.path) or "", [(edit.old, edit.new)])
    except Misfit:
        return False
    return _is_missing(edit, now)


def _is_missing(edit: Replacement, now: Now) -> bool:
    """The old text is still there, other than as a part of the new."""
    return quote_occurs(edit.old, (now.read(edit.path) or "").replace(edit.new if edit.old in edit.new else "\0", ""))
