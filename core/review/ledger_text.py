"""The ledger in words: for the next prompt, for the views, and for the register."""

from collections.abc import Sequence

from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Block, Code, Entry, Memory, Pairs, Side, Tone
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import CODE, CRITIC, LEAD, MODERATOR, Move, Objection, Replacement
from disputatio.core.review.rules import Rules

_CLOSED_WIDTH = 140
_EDIT_WIDTH = 2_000
_RECENT_MOVES = 3  # enough to tell a new argument from a restatement, and the same in any round
_TONES: dict[str, Tone] = {
    "open": "open",
    "conceded": "pending",
    "rebutted": "pending",
    "deferred": "pending",
    "resolved": "good",
    "withdrawn": "good",
}


def place_of(objection: Objection) -> str:
    """Where code found its quote or citation."""
    found = objection.evidence
    place = f"{found.path}:{found.line}" if found.line else found.path or ""
    return f"{place} (base)" if found.side == "base" else place


def _evidence(objection: Objection) -> list[str]:
    given = [f'quote "{objection.quote}"'] if objection.quote else []
    if place := (objection.citation and (place_of(objection) or objection.citation)):
        given.append(f"at {place}")
    check = {True: "verified", False: "NOT VERIFIED: code could not find it", None: "not checked"}
    found = objection.evidence
    is_gone = objection.carried and objection.quote and found.verified and found.path and not found.line
    result = "it was there in the earlier review, and is no longer" if is_gone else check[found.verified]
    return [f"  Evidence: {' '.join(given)} ({result})"] if given else []


def _move_line(move: Move) -> str:
    who = {LEAD: "lead", MODERATOR: "moderator", CODE: "code"}.get(move.by, "critic")
    when = f"Round {move.round}" if move.round else "Earlier"
    return f"  {when}, {who} {move.kind}" + (f": {move.reason}" if move.reason else "")


def _as_diff(edits: Sequence[Replacement]) -> str:
    lines = []
    for edit in edits:
        lines += [f"@@ {edit.path}", *(f"-{line}" for line in edit.old.splitlines())]
        lines += [f"+{line}" for line in edit.new.splitlines()]
    return "\n".join(lines)


def _in_full(objection: Objection, rules: Rules) -> list[str]:
    marks = [objection.severity, "confirmed defect" if objection.confirmed else objection.status]
    if objection.origin != CRITIC:
        marks.append("the moderator's" if objection.origin == MODERATOR else "raised by code")
    if objection.carried:
        marks.append("from the earlier review")
    lines = [f"{objection.id} ({', '.join(marks)}): {objection.text}", *_evidence(objection)]
    if objection.alternative:
        lines.append(f"  Alternative: {objection.alternative}")
    lines += map(_move_line, objection.moves[1:][-_RECENT_MOVES * len(objection.owners) :])
    if objection.edits and rules.as_submitted and not objection.confirmed:
        lines.append(f"  The lead's suggested edit, which is not made:\n{_as_diff(objection.edits)[:_EDIT_WIDTH]}")
    if objection.disputed:
        lines.append(f"  The lead holds its severity to be {objection.disputed}.")
    if objection.upheld:
        lines.append("  The moderator upheld this objection: it must be conceded.")
    elif objection.status != "open" and not objection.confirmed and (why := rules.against_satisfaction(objection)):
        lines.append(f"  `satisfied` will not close it. {why}")
    return lines


def _in_brief(objection: Objection) -> str:
    status = "resolved by an edit that the subject does not hold" if objection.unwritten else objection.status
    return f"{objection.id} ({status}): {one_line(objection.text, _CLOSED_WIDTH)}"


def ledger_section(objections: Sequence[Objection], rules: Rules) -> str:
    groups = {
        "Closed:": [_in_brief(objection) for objection in objections if not objection.unsettled],
        "Unsettled:": [line for objection in objections if objection.unsettled for line in _in_full(objection, rules)],
    }
    return "\n".join(line for heading, lines in groups.items() if lines for line in (heading, *lines))


def blocks_of(objection: Objection, move: Move) -> list[Block]:
    """What the views show beside a move."""
    if move.kind in ("suggested a fix", "edited the text"):
        return [Code(text=_as_diff(objection.edits), language="diff")]
    given = {}
    if move.kind in ("raised", "supported it", "carried it over"):
        given = {"Quote": objection.quote, "Citation": objection.citation, "Alternative": objection.alternative}
    elif move == objection.ruling:
        given = {"Disputes the severity, as": objection.disputed}
    items = tuple((name, text) for name, text in given.items() if text)
    return [Pairs(items=items)] if items else []


def _checked(objection: Objection) -> str:
    mark = {True: "✓", False: "✗ not found", None: ""}[objection.evidence.verified]
    place = objection.citation and (place_of(objection) or objection.citation)
    checked = [objection.proof.label if objection.proof else "", mark and f"{one_line(place or 'quote', 40)} {mark}"]
    return " · ".join(filter(None, checked))


def entry_of(objection: Objection) -> Entry:
    flags = {
        "tolerated": objection.tolerated,
        "defect": objection.confirmed,
        "unreviewed": objection.unreviewed,
        "deadlock": objection.deadlocked,
        "upheld": objection.upheld,
    }
    flag = next((word for word, applies in flags.items() if applies and objection.unsettled), "")
    ruling, found = objection.ruling, objection.evidence
    return Entry(
        id=objection.id,
        text=objection.text,
        status=objection.status,
        tone="bad" if flag == "defect" else "warn" if flag else _TONES.get(objection.status, "muted"),
        rank=objection.severity,
        evidence=_checked(objection),
        flag=flag,
        settled=not objection.unsettled,
        data={
            "severity": objection.severity,
            "quote": objection.quote,
            "citation": objection.citation,
            "quote_verified": found.verified,
            "path": found.path,
            "line": found.line,
            "end_line": found.end_line,
            "side": found.side,
            "raised_by": objection.moves[0].by,
            "origin": objection.origin,
            "owners": list(objection.owners),
            "round": objection.moves[0].round,
            "ruling": ruling and ruling.kind,
            "reason": ruling and ruling.reason,
            "first_severity": objection.raised_as,
            "disputed_severity": objection.disputed,
            "unreviewed": objection.unreviewed,
            "confirmed": objection.confirmed,
            "settled": not objection.unsettled,
            "tolerated": objection.tolerated,
            "carried": objection.carried,
            "fingerprint": objection.fingerprint,
            "replaced_by": list(objection.replaced_by),
            "edits": [dict(vars(edit)) for edit in objection.edits],
            "proof": objection.proof and objection.proof.as_json(),
        },
    )


def round_line(ledger: Ledger, cap: int, verdict: str) -> str:
    kinds = [move.kind for move in ledger.moves_this_round()]
    counts = " · ".join(f"{kinds.count(kind)} {kind}" for kind in ("raised", "conceded", "rebutted", "deferred"))
    return f"Round {ledger.round}/{max(cap, ledger.round)}: {verdict} · {counts}"


def open_contradictions(title: str, objections: Sequence[Objection]) -> tuple[Memory, ...]:
    def sides(objection: Objection) -> tuple[Side, ...]:
        raised = Side(statement=objection.text, source="critic")
        ruling = objection.ruling
        if ruling and ruling.kind == "conceded":  # both sides say so: a claim, and no contradiction
            return (raised,)
        answer = ruling.reason if ruling and ruling.reason else f"{title} holds as it stands."
        return raised, Side(statement=answer, source="lead")

    return tuple(Memory(topic=f"{title}: {one_line(o.text, 80)}", sides=sides(o)) for o in objections)
