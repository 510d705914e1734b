"""What is left to do after a debate, in a sentence: the outcome's headline, and the first line of each export."""

from collections.abc import Sequence
from typing import Literal

from disputatio.core.base.plain import counted
from disputatio.core.review.details import Details
from disputatio.core.review.objection import Objection, ids
from disputatio.core.review.policy import Ending, Policy, Standing

Need = Literal["fix", "decide", "revise", "unproved", "tolerated", "old", ""]

_MOST_NAMED = 12
_COUNTED: dict[Need, str] = {
    "fix": "to fix",
    "decide": "for you to decide",
    "revise": "mended only in the proposed revision",
    "unproved": "unproved",
    "tolerated": "tolerated",
    "old": "already on the base",
}


def need_of(finding: Objection, details: Details) -> Need:
    """What a finding asks of the author. Nothing, if it is settled."""
    if finding.settled:
        is_proposed = finding.edits and details.diff and not (details.written or details.position)
        is_unwritten = finding.status == "resolved" and (finding.unwritten or (is_proposed and not details.change))
        return "revise" if is_unwritten and not {finding.id, "the revision"}.intersection(details.applied) else ""
    if finding.is_old:
        return "old"
    if finding.tolerated or finding.id in details.unproved:
        return "tolerated" if finding.tolerated else "unproved"
    return "decide" if finding.status in ("rebutted", "deferred") else "fix"


def _named(findings: Sequence[Objection]) -> str:
    more = f" and {len(findings) - _MOST_NAMED:,} more" if len(findings) > _MOST_NAMED else ""
    return ", ".join(ids(findings[:_MOST_NAMED])) + more


def tally(findings: Sequence[Objection], details: Details) -> str:
    """Such as "3 to fix, 1 for you to decide, 1 dismissed earlier." """
    applied = [finding for finding in findings if finding.unsettled and finding.id in details.applied]
    needs = [need_of(finding, details) for finding in findings if finding not in applied]
    counts = [f"{needs.count(need)} {words}" for need, words in _COUNTED.items() if need in needs]
    if not {"fix", "decide", "revise"}.intersection(needs):
        counts.insert(0, "nothing more to fix" if applied else "nothing to fix")
    counts += [f"{len(applied)} with a fix applied"] if applied else []
    dismissed = [finding for finding in findings if finding.status == "dismissed"]
    earlier = [finding for finding in dismissed if finding.dismissal and finding.dismissal.earlier]
    withdrawn = [finding for finding in findings if finding.status == "withdrawn" and finding.proved]
    for group, words in (
        ([f for f in dismissed if f not in earlier], "dismissed"),
        (withdrawn, "proved and then withdrawn"),
    ):
        counts += [f"{len(group)} {words} ({_named(group)})"] if group else []
    counts += [f"{len(earlier)} dismissed earlier"] if earlier else []
    said = ", ".join(counts)
    return f"{said[0].upper()}{said[1:]}."


def remarks(ending: Ending, standing: Standing, policy: Policy, details: Details, rounds: int) -> list[str]:
    """What a reader must know beyond the tally."""
    if not standing.reviewed:
        return [ending.gap or "The change has no file to review, so no model was called."]
    said = [f"This review cannot pass. {ending.gap}"] if ending.gap else []
    if not rounds:
        said.append(f"Nothing has changed since run {details.since}, so no model was called.")
    elif standing.agreed:
        said.append(f"Agreed after {counted(rounds, 'round')}.")
    elif not standing.unsettled:
        said.append(f"After {counted(rounds, 'round')} no objection is unsettled, but the critic did not agree.")
    if standing.unwritten and (standing.agreed or ending.by_policy):
        said.append("That is for the revised text, which was not written back.")
    if ending.passes and ending.name == "dispute_remains":
        said.append(f"Nothing unsettled is as severe as {policy.fail_on}.")
    if details.changed_tests:
        said.append(f"The change edits or deletes {counted(len(details.changed_tests), 'test file')}.")
    return said
