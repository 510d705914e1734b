"""An earlier review's findings, and the user's dismissals, as they stand on today's subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from disputatio.core.base.stored import Stored
from disputatio.core.review.follow_up.differences import Now, changes_since
from disputatio.core.review.follow_up.dismissals import Decision, top_of
from disputatio.core.review.follow_up.previous import Previous
from disputatio.core.review.ledger import fingerprint
from disputatio.core.review.objection import MODERATOR, Dismissed, Objection, Place, at_least
from disputatio.core.review.project_file import Dismissal
from disputatio.core.review.subject.places import found_again, place_in
from disputatio.core.workspace.edits import Edit, Misfit, apply_edits, is_made
from disputatio.core.workspace.git import Repository
from disputatio.core.workspace.names import excluded_by, relative
from disputatio.core.workspace.quotes import quote_occurs

_CLOSURES = ("resolved", "withdrawn", "dismissed")


class Earlier(Stored):
    run: str
    entries: tuple[Objection, ...]
    why: dict[str, str] = {}  # an entry is not carried over as it was left
    changed: bool
    changes: dict[str, str]  # path -> its diff since then, or nothing where that cannot be shown
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Memory:
    """What the user has decided, on this machine and in the repository's own file."""

    local: Mapping[str, Decision]
    shared: Sequence[Dismissal]
    branch: str

    def in_force(self, now: Now) -> list[Objection]:
        """Those whose lines stand in today's subject, as dismissed objections."""
        shared = [_objection(dismissal, now) for dismissal in self.shared]
        local = [] if now.binding else [_objection(d.dismissal, now) for d in self.local.values() if not d.reopened]
        taken_back = {mark for mark, decision in self.local.items() if decision.reopened and not now.binding}
        branches = {d.fingerprint: d.branch for d in (*self.shared, *(one.dismissal for one in self.local.values()))}
        standing: dict[str, Objection] = {}
        for objection in (*shared, *local):
            if objection.fingerprint in taken_back:
                continue
            if objection.quoted_lines:
                place = found_again(now.read(objection.path or "", objection.side), objection)
                standing |= {objection.fingerprint: objection.changed(**dict(place))} if place else {}
            elif self.branch and branches.get(objection.fingerprint) == self.branch:
                standing[objection.fingerprint] = objection
        return list(standing.values())


def _objection(dismissal: Dismissal, now: Now) -> Objection:
    objection = Objection(
        text=dismissal.text,
        severity="medium",
        status="dismissed",
        path=relative(top_of(now.cwd) / dismissal.path, now.cwd.resolve()) if dismissal.path else None,
        side=dismissal.side,
        quoted_lines=dismissal.lines.strip("\n") or None,
        dismissal=Dismissed(reason=dismissal.why, base=dismissal.base, earlier=True),
    )
    return objection.changed(fingerprint=dismissal.fingerprint or fingerprint(objection))


def earlier_of(previous: Previous, now: Now, memory: Memory, in_force: Sequence[Objection], *, mask: bool) -> Earlier:
    changes = changes_since(previous, now, mask=mask)
    takes_closures = not now.binding or (previous.details.binding and now.has_the_scope_of(previous))
    dismissed = {objection.fingerprint: objection for objection in in_force}
    since = previous.review.view.started.at if previous.review else 0.0
    regrouped = {id for finding in previous.findings for id in finding.replaced_by}
    entries, why = [], {}
    for finding in previous.findings:
        entry = _placed(finding, now, changes)
        decision = memory.local.get(entry.fingerprint)
        is_later = decision is not None and decision.at > since
        closure = dismissed.get(entry.fingerprint)
        has_lapsed = (decision and decision.reopened) or (entry.dismissal and not entry.dismissal.lasting)
        # The user may give up a point that is theirs alone, even before a gate: no critic holds it.
        is_own = (
            entry.origin == MODERATOR and entry.id not in regrouped and not (entry.proved or entry.ruling == "conceded")
        )
        if entry.status == "dismissed" and (not closure if now.binding and not is_own else has_lapsed):
            entry, why[entry.id] = _open(entry), "Its dismissal was taken back, or does not bind this review."
        elif (
            entry.unsettled and closure and closure.dismissal and (is_later or not decision) and entry.origin != "code"
        ):
            entry = entry.changed(status="dismissed", confirmed=False, dismissal=closure.dismissal)
        elif entry.status in _CLOSURES[:2] and not (takes_closures or is_own):
            entry, why[entry.id] = _open(entry), "It was closed in a run that does not bind this one."
        elif entry.unwritten and now.binding:
            entry, why[entry.id] = _open(entry), "It was resolved by an edit that the subject does not hold."
        if not takes_closures and entry.first_severity and at_least(entry.first_severity, entry.severity):
            entry = entry.changed(severity=entry.first_severity)  # to lower it could let it pass, as to close it would
        entries.append(
            entry.changed(dismissal=entry.dismissal and entry.dismissal.model_copy(update={"earlier": True}))
        )
    warnings = []
    if not takes_closures and why:
        warnings.append(f"Run {previous.run} was no binding debate of the same scope, so what it closed is open again.")
    changed = changes is None or bool(changes)
    return Earlier(
        run=previous.run,
        entries=tuple(entries),
        why=why,
        changed=changed,
        changes=changes or {},
        warnings=tuple(warnings),
    )


def _open(entry: Objection) -> Objection:
    return entry.changed(status="open", dismissal=None, unwritten=False)


def _placed(entry: Objection, now: Now, changes: Mapping[str, str] | None) -> Objection:
    """Where its lines are today, and which of its edits still fit."""
    place, place_changed = _place_today(entry, now, changes)
    is_applied = bool(entry.usable_fix) and all(is_made(now.read(e.path) or "", e) for e in entry.usable_fix)
    fix = entry.fix if entry.fix and now.case.as_submitted and all(_fits(e, now) for e in entry.fix.edits) else None
    if fix and fix.status == "verified" and changes != {}:
        fix = fix.model_copy(update={"status": "untested"})
    is_revised = entry.status == "resolved" and not now.case.as_submitted
    anew: dict[str, Any] = {
        "place_changed": place_changed or (is_applied and entry.unsettled),
        "out_of_scope": _is_out_of_scope(entry, now),
        "confirmed": entry.confirmed and now.case.as_submitted and entry.status == "conceded",
        "unwritten": is_revised and any(_is_missing(edit, now) for edit in entry.edits),
        "edits": entry.edits if now.case.as_submitted and all(_fits(edit, now) for edit in entry.edits) else (),
        "fix": fix,
        "proof": entry.proof and entry.proof.model_copy(update={"fixed": entry.proof.fixed and entry.settled}),
        **dict.fromkeys(("waiting", "tolerated", "upheld"), False),
    }
    return entry.changed(**dict(place), **anew)


def _place_today(entry: Objection, now: Now, changes: Mapping[str, str] | None) -> tuple[Place, bool]:
    """And whether it has changed."""
    old = Place(**{name: getattr(entry, name) for name in Place.model_fields})
    if _is_out_of_scope(entry, now):
        return old, False
    is_restored = entry.side == "base" and found_again(now.read(entry.path or ""), entry)
    if not is_restored and (same := found_again(now.read(entry.path or "", entry.side), entry)):
        return same, False
    if not (entry.quote_verified and (entry.quote or entry.quoted_lines)):
        return old, changes is None or (entry.path in changes if entry.path else bool(changes))
    near = [f"{entry.path}:{entry.line}"] if entry.line else []
    tries = (now.find(entry.quote, citation) for citation in (*near, entry.path, None) if entry.quote)
    if found := next((one for one in tries if one.verified), None):
        return place_in(now.read(found.path or "", found.side), found), bool(entry.quoted_lines)
    gone = old.model_copy(update={"line": None, "end_line": None, "quoted_lines": None, "excerpt": None})
    return gone, bool(entry.line) or changes is None or entry.path in changes


def _is_out_of_scope(entry: Objection, now: Now) -> bool:
    if not (now.change and entry.path and (now.scope or now.case.exclude)) or entry.path.startswith("/"):
        return False
    repository = Repository(now.cwd)
    place = relative(now.cwd.resolve() / entry.path, repository.root)
    excluded = excluded_by(now.case.exclude, repository.from_root, repository.has)
    return not repository.within(now.scope)(place) or excluded(place)


def _fits(edit: Edit, now: Now) -> bool:
    try:
        apply_edits(now.read(edit.path) or "", [(edit.old, edit.new)])
    except Misfit:
        return False
    return _is_missing(edit, now)


def _is_missing(edit: Edit, now: Now) -> bool:
    """The old text is still there, other than as a part of the new."""
    return quote_occurs(edit.old, (now.read(edit.path) or "").replace(edit.new if edit.old in edit.new else "\0", ""))
