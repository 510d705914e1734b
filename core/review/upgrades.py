"""What earlier releases stored of objections, brought into today's form as it is read."""

from collections.abc import Mapping, Sequence
from typing import Any

from disputatio.core.review.objection import CODE, CRITIC, MODERATOR, RULED, Fix, Objection
from disputatio.core.review.proofs.results import CheckRun


def objection_of(stored: Mapping[str, Any], checks: Sequence[CheckRun] = ()) -> Objection:
    """From an entry of a result's ledger, of any release. `checks` are that result's."""
    given = {key: value for key, value in stored.items() if value is not None}
    given.setdefault("origin", given.get("raised_by") if given.get("raised_by") in (MODERATOR, CODE) else CRITIC)
    given |= {"ruling": given["status"]} if given.get("status") in RULED else {}
    given.setdefault("first_reason", given.get("reason"))
    objection = Objection.model_validate(given)
    return objection if "fix" in stored else objection.changed(fix=_fix_of(objection, checks))


def _fix_of(objection: Objection, checks: Sequence[CheckRun]) -> Fix | None:
    """Formats 1 and 2 kept the runs of each fix, and no verdict on it."""
    proof, sound = objection.proof, {check.command for check in checks if check.on == "subject" and check.passed}
    with_edits = {
        c.command: c for c in checks if c.on == "edits" and c.objection == objection.id and c.command in sound
    }
    ran = [run for run in (proof.runs if proof else ()) if run.on == "edits"][-1:]
    fixes = []
    if objection.edits and all(run.passed for run in (*with_edits.values(), *ran)):
        fixes.append(Fix(status="verified" if ran else "untested", edits=objection.edits))
    elif objection.edits:
        fixes.append(Fix(status="breaks", edits=objection.edits, note="With it, a test fails."))
    if proof and proof.status == "proved" and proof.control == "fix":
        fixes.append(Fix(status="verified", by="critic", edits=proof.fix))
    return min(fixes, key=lambda fix: ("verified", "untested", "breaks").index(fix.status), default=None)
