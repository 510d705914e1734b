"""Filing a run's result. Each filing is one transaction, and happens once for its key however often it is asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from disputatio.core.claims import checks, detection, rules
from disputatio.core.claims.location import register_path
from disputatio.core.claims.model import Bridge, Claim, Evidence, Record
from disputatio.core.claims.tables import Tables, load_policy, now, opened
from disputatio.core.errors import InputError


@dataclass(frozen=True)
class Clash:
    """Statements that a run left in contradiction. With conditions, a mirror pair."""

    claims: tuple[Claim, ...]
    topic: str = ""  # what `claims ask` finds it by; a claim without a value then has its statement as one
    conditions: tuple[tuple[str, int], ...] = ()  # a sentence, and the index of the claim that holds then
    note: str = ""


@dataclass(frozen=True)
class Filed:
    claims: tuple[str, ...]
    contradictions: tuple[str, ...]
    new: bool  # False if this key had been filed before


def _add_conditions(tables: Tables, record: Record, conditions: Sequence[tuple[str, str]]) -> None:
    for when, claim_id in conditions:
        rule = Bridge(checks.text("when", when, required=True), checks.member(record, claim_id).side, sentence=True)
        if rule not in record.bridge_rules:
            tables.append(record.id, "bridge", rule)


def _file_clash(tables: Tables, clash: Clash) -> list[str]:
    topic = checks.text("topic", clash.topic)
    given = [replace(c, topic=topic, value=(c.value or c.statement) if topic else "") for c in clash.claims]
    claims = [checks.claim(vars(claim), checked=True) for claim in given]
    if len({rules.side_key(claim) for claim in claims}) < 2:
        raise InputError("A contradiction needs two statements that differ.")
    stored = [tables.claim(tables.add_claim(claim)) for claim in claims]
    if topic:
        detection.detect_on_topic(tables, topic)
        record_id = tables.holding(stored[0].id)[0]
    else:  # the same clash from another run is a recurrence
        homes = [set(tables.holding(tables.saying_the_same(claim)[0].id)) for claim in stored]
        record_id = min(set.intersection(*homes), default="") or tables.open_record("")
        detection.enlist(tables, record_id, stored)
    record = tables.record(record_id)
    _add_conditions(tables, record, [(when, stored[index].id) for when, index in clash.conditions])
    if not record.decided:
        tables.append(record_id, "hold")
    if clash.note:
        tables.note(record_id, "filed", checks.text("note", clash.note))
    return [claim.id for claim in stored]


def file_result(
    key: str, claims: Sequence[Claim] = (), clashes: Sequence[Clash] = (), *, project: Path | None = None
) -> Filed:
    """File claims (their evidence goes in `grounds`) and clashes, which do not settle themselves."""
    with opened(
        register_path(project), "create" if claims or clashes else "change", load_policy(), defers=True
    ) as tables:
        if before := tables.filing(key):
            return Filed(tuple(before["claims"]), tuple(before["contradictions"]), new=False)
        ids = [detection.store(tables, checks.claim(vars(claim))).id for claim in claims]
        for clash in clashes:
            ids += _file_clash(tables, clash)
        filed = Filed(tuple(ids), tuple(tables.changed), new=True)
        tables.add_filing(key, filed)
        return filed


def _side(tables: Tables, record: Record, claim: Claim) -> str:
    if claim.id:
        return claim.id
    placed = replace(claim, topic=record.topic, value=record.topic and claim.statement, domain=record.domains[0])
    stored = tables.claim(tables.add_claim(checks.claim(vars(placed), checked=True)))
    detection.enlist(tables, record.id, [stored], record.impact)
    return stored.id


def _beyond_what_is_counted(record: Record, entry: Evidence) -> Evidence:
    """To measure the same data again shows nothing new. Only a surer result adds, and only the difference."""
    side_of = {claim.id: claim.side for claim in record.claims}
    counted = sum(
        abs(earlier.weight)
        for earlier in record.evidence_log
        if entry.corpus
        and earlier.corpus == entry.corpus
        and side_of.get(earlier.claim or "") == side_of.get(entry.claim or "")
        and earlier.weight * entry.weight > 0
    )
    if not counted:
        return entry
    rest = max(abs(entry.weight) - counted, 0.0)
    note = f"These data were counted before. {entry.note}"[: checks.LONGEST_TEXT]
    return replace(entry, weight=math.copysign(rest, entry.weight) if rest else 0.0, note=note)


def record_result(
    key: str,
    record_id: str,
    summary: str,
    *,
    conditions: Sequence[tuple[str, Claim]] = (),
    evidence: Sequence[Evidence] = (),
    project: Path | None = None,
) -> Record:
    """Put a run's result on the contradiction that it was about.

    A condition is a sentence and the claim that holds then; one without an id joins as a new side. A result never
    resolves a high or critical contradiction, and never undoes a person's decision.
    """
    with opened(register_path(project), "change", load_policy(), defers=True) as tables:
        record = tables.record(record_id)
        filing = f"{key} on {record.id}"
        if tables.filing(filing):
            return record
        if not record.decided:
            sides = [(when, _side(tables, record, claim)) for when, claim in conditions]
            _add_conditions(tables, tables.record(record.id), sides)
        for entry in evidence:
            claim_id = entry.claim and checks.member(record, entry.claim).id
            weight, note = checks.weight(entry.weight, signed=True), checks.text("note", entry.note)
            checked = Evidence(claim_id, weight, note, now(), entry.corpus)
            tables.append(record.id, "evidence", _beyond_what_is_counted(tables.record(record.id), checked))
        tables.note(record.id, "result", checks.text("summary", summary, required=True))
        tables.add_filing(filing, Filed((), (record.id,), new=True))
        return tables.updated(record.id)
