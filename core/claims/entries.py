"""A contradiction is a list of entries that only grows. Its record is a fold of them."""

from collections.abc import Iterable
from typing import Any, Literal

from disputatio.core.claims.model import (
    FACTORS,
    Bridge,
    Claim,
    Draft,
    Evidence,
    Impact,
    Note,
    Record,
    Resolution,
    Revision,
)

Kind = Literal["join", "impact", "recur", "evidence", "bridge", "decide", "hold", "draft", "note"]


def fold(
    record_id: str, detected_at: str, topic: str, claims: Iterable[Claim], entries: Iterable[tuple[Kind, Any]]
) -> Record:
    """The facts alone: level, strategy and status are for the rules to work out."""
    impact, recurrences, held, challenged = Impact(), 0, False, False
    decision: Resolution | None = None
    draft: Draft | None = None
    evidence, bridges, notes = [], [], []
    for kind, data in entries:
        match kind:
            case "join" if data["rival"] and data.get("defers") and decision:
                challenged = True
            case "join" if data["rival"]:  # neither a decision nor a draft has weighed this side
                decision = draft = None
            case "impact":
                impact = Impact(*(data[factor] for factor in FACTORS))
            case "recur":
                recurrences += data
            case "evidence":
                evidence.append(Evidence(**data))
                held = False
                challenged |= evidence[-1].by_agent or bool(evidence[-1].corpus)
            case "bridge":
                bridges.append(Bridge(**data))
                challenged |= bridges[-1].by_agent
            case "decide":
                decision, draft, held, challenged = Resolution(**data), None, False, False
            case "hold":
                decision, held = None, True
            case "draft":
                draft = Draft(data["text"], tuple(Revision(**revision) for revision in data["revisions"]))
            case "note":
                notes.append(Note(**data))
    return Record(
        record_id,
        detected_at,
        topic,
        tuple(claims),
        impact,
        bridge_rules=tuple(bridges),
        resolution=decision,
        evidence_log=tuple(evidence),
        recurrence_count=recurrences,
        held=held,
        draft=draft,
        history=tuple(notes),
        challenged=challenged and decision is not None,
    )
