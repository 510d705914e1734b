"""Putting claims that clash into one record: by topic, by repetition, or on a judge's word."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from disputatio.core.claims import rules
from disputatio.core.claims.model import Claim, Evidence, Impact, Judgement
from disputatio.core.claims.tables import Tables
from disputatio.core.claims.words import key

CANDIDATES = 8
_UNSTATED = Impact()


def enlist(
    tables: Tables, record_id: str, claims: Iterable[Claim], unstated: Impact = _UNSTATED, *, restoring: bool = False
) -> None:
    """Add those not yet in the record. Each takes the side of the member that says the same, or that its `side` names.

    When `restoring` an imported record, its impact, evidence and recurrences are already counted in it.
    """
    members = tables.members(record_id)
    side_of = {member.id: member.side for member in members}
    side_saying = {rules.side_key(member): member.side for member in members}
    sides = set(side_of.values())
    before = [tables.record(record_id).impact] if members else []
    impacts, recurrences = [], 0
    for claim in claims:
        if claim.id in side_of:
            continue
        side = side_saying.setdefault(rules.side_key(claim), side_of.get(claim.side, claim.id))
        side_of[claim.id] = side
        tables.append(record_id, "join", {"side": side, "rival": side not in sides, "defers": tables.defers}, claim.id)
        recurrences += len(sides) > 1 and side in sides
        sides.add(side)
        impacts.append(rules.impact_of(claim, unstated))
        for ground in () if restoring else claim.grounds:
            tables.append(record_id, "evidence", Evidence(claim.id, ground.weight, ground.note, claim.added_at))
    impact = rules.worst([*before, *impacts, *([unstated] if restoring else [])])
    if [impact] != before:
        tables.append(record_id, "impact", impact)
    if recurrences and not restoring:
        tables.append(record_id, "recur", recurrences)


def detect_on_topic(tables: Tables, topic: str) -> None:
    if not tables.has_several_claims(topic):
        return
    valued = [claim for claim in tables.on_topic(topic) if claim.value]
    record_id = tables.record_on(topic)
    if len({rules.side_key(claim) for claim in valued}) > 1:
        enlist(tables, record_id or tables.open_record(valued[0].topic), valued)
    elif record_id and any(record_id in tables.holding(claim.id) for claim in valued):
        enlist(tables, record_id, valued)


def detect_repeated(tables: Tables, claim: Claim) -> None:
    """Free text that is a side word for word needs no judge to join it."""
    for record_id in tables.holding(tables.saying_the_same(claim)[0].id):
        enlist(tables, record_id, [claim], tables.record(record_id).impact)


def store(tables: Tables, claim: Claim) -> Claim:
    """Add a claim, and find the clashes that need no judge."""
    stored = tables.claim(tables.add_claim(claim))
    if stored.value:
        detect_on_topic(tables, stored.topic)
    else:
        detect_repeated(tables, stored)
    return stored


def candidates(tables: Tables, claim: Claim) -> list[Claim]:
    """Those on its topic, those that share its words, and then those that share words with its grounds."""
    found = tables.free_text_on(claim.topic, CANDIDATES // 2)
    for text in (f"{claim.topic} {claim.statement}", " ".join(ground.note for ground in claim.grounds)):
        found += tables.search(text, CANDIDATES + 1)
    distinct: dict[tuple[str, str], Claim] = {}
    for other in (claim, *found):
        distinct.setdefault((key(other.topic), rules.side_key(other)), other)
    return list(distinct.values())[1 : CANDIDATES + 1]


def apply_judgement(tables: Tables, claim: Claim, judged: Sequence[Claim], judgement: Judgement) -> None:
    rivals = [other for other in judged if other.id in judgement.contradicts]
    allies = [other for other in judged if other.id in judgement.restates and other not in rivals]
    for ally in allies:
        for record_id in tables.holding(ally.id):
            enlist(tables, record_id, [replace(claim, side=ally.id)], judgement.impact)
    # One record a topic, so that a clash on one topic cannot reach another.
    newcomers: dict[str, list[Claim]] = {}
    for rival in rivals:
        held_in = [name for name in tables.holding(rival.id) if key(tables.record(name).topic) == key(rival.topic)]
        if shared := set(tables.holding(rival.id)) & set(tables.holding(claim.id)):
            held_in = sorted(shared)
        if held_in:
            enlist(tables, held_in[0], [claim], judgement.impact)
        else:
            newcomers.setdefault(key(rival.topic or claim.topic), []).extend(tables.saying_the_same(rival))
    for others in newcomers.values():
        topic = others[0].topic or claim.topic
        record_id = tables.record_on(topic) or tables.open_record(topic)
        enlist(tables, record_id, [*others, claim], judgement.impact)
        repeats = [same for same in tables.saying_the_same(claim) if same.id != claim.id]
        enlist(tables, record_id, repeats, judgement.impact)
    if judgement.reason:
        for record_id in list(tables.changed):
            tables.note(record_id, "judged", judgement.reason)
    tables.mark_checked(claim.id)
