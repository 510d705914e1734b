"""Adding what a file holds to the register. Whatever is already there is left as it is."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from disputatio.core.claims import detection
from disputatio.core.claims.model import Claim, Draft, Imported, Record
from disputatio.core.claims.tables import Tables
from disputatio.core.claims.words import key

T = TypeVar("T", bound=Hashable)


def _missing(wanted: Iterable[T], present: Iterable[T]) -> list[T]:
    """In order, and counting repeats."""
    spare, missing = Counter(present), []
    for item in wanted:
        spare[item] -= 1
        if spare[item] < 0:
            missing.append(item)
    return missing


def _existing(tables: Tables, record: Record, ids: dict[str, str]) -> str | None:
    if record.topic:
        return tables.record_on(record.topic)
    first, second, *_ = record.sides
    return next((name for name in tables.holding(ids[first]) if name in tables.holding(ids[second])), None)


def _restore(tables: Tables, record: Record, ids: dict[str, str]) -> None:
    """`ids` maps the file's names of the claims to the register's."""
    existing = _existing(tables, record, ids)
    name = existing or tables.open_record(record.topic, record.detected_at, record.id)
    claims = [replace(claim, id=ids[claim.id], side=ids[claim.side]) for claim in record.claims]
    detection.enlist(tables, name, claims, record.impact, restoring=True)
    ours = tables.record(name)
    evidence = [replace(entry, claim=ids.get(entry.claim or "")) for entry in record.evidence_log]
    for entry in _missing(evidence, ours.evidence_log):
        tables.append(name, "evidence", entry)
    bridges = [replace(rule, prefer=ids.get(rule.prefer or "")) for rule in record.bridge_rules]
    for rule in _missing(bridges, ours.bridge_rules):
        tables.append(name, "bridge", rule)
    for note in _missing(record.history, ours.history):
        tables.append(name, "note", note)
    if record.recurrence_count > ours.recurrence_count:
        tables.append(name, "recur", record.recurrence_count - ours.recurrence_count)
    if record.held and not existing:
        tables.append(name, "hold")
    # A file overrules no decision that was made here, and decides nothing for a side that it does not know.
    kinds = {kind for kind, _ in tables.entries(name)}
    if "decide" in kinds or len(ours.sides) > len(record.sides):
        return
    if record.resolution:
        tables.append(name, "decide", replace(record.resolution, keep=ids.get(record.resolution.keep or "")))
    if record.draft and "draft" not in kinds:
        revisions = tuple(replace(revision, claim=ids[revision.claim]) for revision in record.draft.revisions)
        tables.append(name, "draft", Draft(record.draft.text, revisions))


def import_items(tables: Tables, items: Sequence[Claim | Record]) -> Imported:
    added: dict[str, Claim] = {}
    known = 0

    def place(claim: Claim) -> str:
        nonlocal known
        if name := tables.stored_as(claim):
            known += 1
        else:
            added[name := tables.add_claim(claim)] = claim
        return name

    for item in items:
        if isinstance(item, Record):
            _restore(tables, item, {claim.id: place(claim) for claim in item.claims})
        else:
            place(item)
    for topic in dict.fromkeys(key(claim.topic) for claim in added.values() if claim.value):
        detection.detect_on_topic(tables, topic)
    unchecked = [name for name, claim in added.items() if not (claim.value or claim.checked)]
    for name in unchecked:
        if not tables.holding(name):
            detection.detect_repeated(tables, tables.claim(name))
    return Imported(len(added), known, len(unchecked), tuple(tables.changed))
