"""The register's rules, free of I/O: impact, level, strategy, settling, truth and energy."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from disputatio.core.claims.model import Answer, Claim, Impact, Level, Record, Resolution, Step, Strategy
from disputatio.core.claims.words import key, names_condition

MOST_RECURRENCES = 3
_LARGEST_EXPONENT = 700  # beyond it, a float overflows


@dataclass(frozen=True)
class Thresholds:
    medium: float = 0.3
    high: float = 0.7
    critical: float = 0.9


@dataclass(frozen=True)
class Policy:
    thresholds: Thresholds = field(default_factory=Thresholds)
    domains: Mapping[str, Thresholds] = field(default_factory=dict)  # by key
    merge_lead: float = 1.0
    energy_lambda: float = 1.0

    @property
    def lowest_critical(self) -> float:
        return min(limits.critical for limits in (self.thresholds, *self.domains.values()))


def side_key(claim: Claim) -> str:
    return key(claim.value or claim.statement)


def impact_of(claim: Claim, unstated: Impact) -> Impact:
    return Impact(
        unstated.scope if claim.scope is None else claim.scope,
        unstated.reversibility if claim.reversibility is None else claim.reversibility,
        unstated.stakes if claim.stakes is None else claim.stakes,
    )


def worst(impacts: Sequence[Impact]) -> Impact:
    return Impact(
        max(impact.scope for impact in impacts),
        min(impact.reversibility for impact in impacts),
        max(impact.stakes for impact in impacts),
    )


def level(delta: float, domains: Iterable[str], policy: Policy) -> Level:
    """Where the claims are of several domains, the strictest thresholds apply."""
    limits = [policy.domains.get(key(domain), policy.thresholds) for domain in domains]
    steps: tuple[Level, ...] = ("critical", "high", "medium")
    return next((step for step in steps if any(delta >= getattr(limit, step) for limit in limits)), "low")


def strategy(record: Record) -> Strategy:
    if record.level in ("high", "critical"):
        return "escalate"
    if record.recurrence_count > MOST_RECURRENCES:
        return "rewrite"
    if record.bridge_rules:
        return "mirror-pair"
    return "branch" if record.evidence_log else "quarantine"


def evidence_by_side(record: Record) -> dict[str, float]:
    side_of = {claim.id: claim.side for claim in record.claims}
    totals = dict.fromkeys(side_of.values(), 0.0)
    for evidence in record.evidence_log:
        if evidence.claim:
            totals[side_of[evidence.claim]] += evidence.weight
    return totals


def _leader(weights: Mapping[str, float]) -> tuple[str, float]:
    first, second = sorted(weights, key=weights.__getitem__, reverse=True)[:2]
    return first, round(weights[first] - weights[second], 9)


def _settlement(record: Record, policy: Policy) -> Resolution | None:
    if record.held:
        return None
    sides, evidence = record.sides, evidence_by_side(record)

    def settled(kind: Literal["weight", "merge"], side: str) -> Resolution:
        times = [record.detected_at, *(c.added_at for c in record.claims), *(e.at for e in record.evidence_log)]
        return Resolution(kind, side, sides[side][0].statement, max(times))

    if record.level == "low":
        # Saying a thing again adds no weight: a side has the confidence of its surest claim.
        side, lead = _leader({side: max(c.confidence for c in sides[side]) + evidence[side] for side in sides})
        if lead > 0 and evidence[side] >= 0:
            return settled("weight", side)
    side, lead = _leader(evidence)
    # To be refuted less than the others is not to be right.
    merges = record.strategy == "branch" and lead >= policy.merge_lead and evidence[side] >= 0
    return settled("merge", side) if merges else None


def next_step(record: Record) -> Step | None:
    def command(words: str) -> str:
        act, _, rest = words.partition(" ")
        return f"disputatio claims {act} {record.id} {rest}".strip()

    if record.resolution:
        why = "An agent or a run has added to it since it was decided. The decision stands unless you take it back."
        return Step("reopen", why, command("reopen")) if record.challenged else None
    if record.escalated:
        return Step("resolve", f"It is {record.level}, so only a person settles it.", command("resolve --keep CLAIM"))
    if record.draft:
        return Step("accept", "A rewrite is drafted, and has no effect until you accept it.", command("accept"))
    match record.strategy:
        case "rewrite":
            why = "It keeps coming back, so the framing may be at fault. A party can draft a better one."
            return Step("rewrite", why, command("rewrite"))
        case "mirror-pair":
            why = "Its bridge rules say where each side holds. Ask from where you stand."
            return Step("ask", why, command("ask --context CONTEXT"))
        case "branch":
            side_of = {claim.id: claim.side for claim in record.claims}
            logged = [side_of.get(entry.claim or "") for entry in record.evidence_log]
            side = min(record.sides, key=logged.count)
            why = f"The evidence does not decide yet. Test {side} on data, or add what you know with `claims evidence`."
            return Step("test", why, command(f"test --claim {side} --corpus PATH"), side)
    contexts = [{claim.context.casefold() for claim in claims if claim.context} for claims in record.sides.values()]
    if any(contexts) and sum(map(len, contexts)) == len(set().union(*contexts)):
        if all(contexts):
            why = "Each side has a context of its own, and holds there. Ask from where you stand."
            return Step("ask", why, command("ask --context CONTEXT"))
        return Step("lift", "Not every side says where it holds. A lift looks for when each is right.", command("lift"))
    return Step("lift", "Nothing tells the sides apart yet. A lift looks for when each is right.", command("lift"))


def assess(record: Record, policy: Policy) -> Record:
    """Work out level, strategy and status from the facts. A person's decision, if there is one, stands."""
    record = replace(record, level=level(record.impact.composite, record.domains, policy))
    record = replace(record, strategy=strategy(record))
    resolution = record.resolution or _settlement(record, policy)
    record = replace(record, resolution=resolution, status="resolved" if resolution else "active")
    return replace(record, next_step=next_step(record))


def most_pressing_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.status != "active", -record.impact.composite))


def _stands(claims: Sequence[Claim], reason: str, contradiction: str | None = None) -> Answer:
    value = next((claim.value for claim in claims if claim.value), claims[-1].statement)
    return Answer(1, value, tuple(claims), reason, contradiction)


def uncontested(claims: Sequence[Claim]) -> Answer:
    return _stands(claims, "It has no rival.") if claims else Answer(0, None, (), "There is no claim on this topic.")


def _by_bridge(record: Record, context: str) -> Answer | None:
    side_of = {claim.id: claim.side for claim in record.claims}
    standing = [rule for rule in record.bridge_rules if not (rule.by_agent and record.decided)]
    # A later rule for the same context replaces an earlier one.
    rules = {key(rule.when): (rule, side_of[rule.prefer]) for rule in standing if rule.prefer}
    if key(context) in rules:
        named = [rules[key(context)]]
    else:
        named = [(rule, side) for rule, side in rules.values() if rule.sentence and names_condition(context, rule.when)]
    if len({side for _, side in named}) != 1:
        return None
    rule, side = named[0]
    return _stands(record.sides[side], f"A bridge rule chooses it: {rule.when}", record.id)


def _by_own_context(record: Record, context: str) -> Answer | None:
    sides = {claim.side for claim in record.claims if claim.context and key(claim.context) == key(context)}
    if len(sides) != 1:
        return None
    return _stands(record.sides[sides.pop()], "It answers within its own context.", record.id)


def _resolved(record: Record, resolution: Resolution, context: str) -> Answer:
    # What a person said about a context beats what the register settled by itself.
    if (resolution.by_itself or resolution.kind == "rewrite") and (chosen := _by_bridge(record, context)):
        return chosen
    reason = "It was settled by weight." if resolution.by_itself else "A person decided it."
    if resolution.note:
        reason += f" Their note: {resolution.note}"
    if resolution.keep is None:
        return Answer(1, resolution.text, record.claims, reason, record.id)
    kept = next(claim for claim in record.claims if claim.id == resolution.keep)
    return _stands(record.sides[kept.side], reason, record.id)


def answer(record: Record, context: str) -> Answer:
    def no_value(truth: Literal[-1, 0], reason: str, contexts: Iterable[str] = ()) -> Answer:
        return Answer(truth, None, record.claims, reason, record.id, tuple(dict.fromkeys(filter(None, contexts))))

    if record.resolution:
        return _resolved(record, record.resolution, context)
    own_contexts = [claim.context for claim in record.claims]
    match record.strategy:
        case "escalate":
            return no_value(-1, f"The contradiction is {record.level} and waits for a person.")
        case "rewrite":
            return no_value(-1, "The contradiction keeps recurring and waits for a rewrite.")
        case "branch":
            return no_value(0, "No side's evidence leads by enough yet.")
        case "quarantine":
            reason = "Each claim answers only within its own context."
            return _by_own_context(record, context) or no_value(-1, reason, own_contexts)
        case "mirror-pair":
            chosen, known = _by_bridge(record, context), [rule.when for rule in record.bridge_rules if rule.prefer]
            if len(known) < len(record.bridge_rules):  # an imported sentence names no side, but the claims may
                chosen, known = chosen or _by_own_context(record, context), known + own_contexts
            return chosen or no_value(0, "No bridge rule chooses one side in this context.", known)


def energy(coherence: float, delta: float, policy: Policy) -> float:
    return coherence * math.exp(min(policy.energy_lambda * delta, _LARGEST_EXPONENT))
