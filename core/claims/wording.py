"""Claims and records as plain text, for a terminal or a prompt."""

from disputatio.core.base.plain import counted, one_line
from disputatio.core.claims import rules
from disputatio.core.claims.model import Claim, Record

_NAMED_SIDES = 5  # in a message
_RESOLVED = {
    "keep": "Resolved by a person, who kept",
    "synthesis": "Resolved by a person, with a synthesis",
    "rewrite": "Resolved by a person, with a rewrite",
    "weight": "Settled by itself, on weight, for",
    "merge": "Merged, on the evidence, for",
}
STRATEGIES = {
    "escalate": "waits for you",
    "quarantine": "each holds in its own context",
    "mirror-pair": "a rule says where each holds",
    "branch": "evidence is being gathered",
    "rewrite": "needs a better framing",
}


def claim_text(claim: Claim, indent: str = "") -> str:
    has_own_value = claim.value not in ("", claim.statement)
    facts = [f"{claim.topic} = {claim.value}" if has_own_value else claim.topic and f"topic: {claim.topic}"]
    facts += [f"{name}: {fact}" for name in ("context", "domain", "source") if (fact := getattr(claim, name))]
    facts += [f"confidence {claim.confidence:g}", "" if claim.checked else "unchecked"]
    lines = [f"{claim.id}  {one_line(claim.statement)}", f"    {one_line('; '.join(filter(None, facts)))}"]
    if not claim.side:  # within a record, they are in its log
        lines += [f"    evidence{_weighing(ground.weight)}: {one_line(ground.note)}" for ground in claim.grounds]
    return "\n".join(indent + line for line in lines)


def headline(record: Record) -> str:
    how = "" if record.resolution else f": {STRATEGIES[record.strategy]}"
    return f"{record.id}  {record.status}, {record.level} impact{how}"


def subject(record: Record, width: int = 100) -> str:
    sides = [claims[0] for claims in record.sides.values()]
    said = (f"{side.value} in {side.context}" if side.value and side.context else side.value for side in sides)
    rivals = " / ".join(one_line(words or side.statement, width // 2) for words, side in zip(said, sides, strict=True))
    return one_line(f"{one_line(record.topic, width // 2)}: {rivals}" if record.topic else rivals, width * 2)


def _weighing(weight: float) -> str:
    return f" {weight:+g}" if weight else ""


def _whose(by_agent: bool) -> str:
    return " (from an agent)" if by_agent else ""


def record_text(record: Record) -> str:
    lines = [headline(record)]
    totals = rules.evidence_by_side(record)
    for side, (first, *again) in record.sides.items():
        lines.append(claim_text(first, "  "))
        lines += [claim_text(claim, "      again: ").replace("\n      again: ", "\n" + " " * 13) for claim in again]
        ids = {first.id, *(claim.id for claim in again)}
        bridges = [rule for rule in record.bridge_rules if rule.prefer in ids]
        lines += [f"      holds when{_whose(rule.by_agent)}: {one_line(rule.when)}" for rule in bridges]
        log = [entry for entry in record.evidence_log if entry.claim in ids]
        lines += [
            f"      evidence{_weighing(entry.weight)}{_whose(entry.by_agent)}  {one_line(entry.note)}".rstrip()
            for entry in log
        ]
        if len(log) > 1:
            lines.append(f"      evidence in all: {totals[side]:g}")
    lines += [f"  Rule: {one_line(rule.when)}" for rule in record.bridge_rules if not rule.prefer]
    lines += [f"  Evidence: {one_line(entry.note)}" for entry in record.evidence_log if not entry.claim]
    lines.append(f"  Impact δ {record.impact.composite:.2f}, on a scale from 0 to 1. Strategy: {record.strategy}.")
    if record.recurrence_count:
        lines.append(f"  It has recurred {counted(record.recurrence_count, 'time')}.")
    if record.draft:
        lines.append(f"  Draft of a rewrite, not accepted yet: {one_line(record.draft.text)}")
        for revision in record.draft.revisions:
            changes = [f"{name}: {text}" for name in ("topic", "condition") if (text := getattr(revision, name))]
            lines.append(f"      {revision.claim}  {one_line('; '.join(changes)) or 'stays as it is'}")
    if resolution := record.resolution:
        kept = f" {resolution.keep}" if resolution.keep else ""
        lines.append(f"  {_RESOLVED[resolution.kind]}{kept}: {one_line(resolution.text)}")
        if resolution.note:
            lines.append(f"      Why: {one_line(resolution.note)}")
    return "\n".join(lines)


def how_to_resolve(record: Record) -> str:
    command = f"disputatio claims resolve {record.id}"
    choice = f" ({' or '.join(record.sides)})" if len(record.sides) <= _NAMED_SIDES else ""
    return f"`{command} --keep CLAIM`{choice} or `{command} --synthesis TEXT`"


def escalation(record: Record) -> str:
    """Why a high or critical contradiction holds a run up, and what a person can do about it."""
    effect = (
        "No run starts or continues in this project until a person resolves it."
        if record.level == "critical"
        else "Its topic gives no answer, and a run that draws on it pauses, until a person resolves it."
    )
    said = [f'\n  {side} "{one_line(claims[0].statement, 200)}"' for side, claims in record.sides.items()]
    more = f"\n  and {len(said) - _NAMED_SIDES:,} more." if len(said) > _NAMED_SIDES else ""
    sides = "".join(said[:_NAMED_SIDES]) + more
    about = f" on '{one_line(record.topic, 80)}'" if record.topic else ""
    return (
        f"Contradiction {record.id}{about} is {record.level}:{sides}\n{effect}\n"
        f"Resolve it with {how_to_resolve(record)}. To examine it first: `disputatio claims lift {record.id}`."
    )


def next_step(record: Record) -> str:
    """What a person could do about it now, if anything."""
    if record.escalated:
        return escalation(record)
    if not (step := record.next_step):
        return ""
    if step.act in ("reopen", "accept", "rewrite"):
        return f"{record.id}: {step.why} Next: `{step.command}`."
    return (
        f"{record.id} is open for review; work goes on. {step.why} Next: `{step.command}`.\n"
        f"Or decide it with {how_to_resolve(record)}."
    )
