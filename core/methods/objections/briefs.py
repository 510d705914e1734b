"""The ledger in words: for the next prompt, for the views, and for the register."""

from collections.abc import Sequence

from disputatio.core.methods.objections.ledger import LEAD, MODERATOR, Ledger, Move, Objection
from disputatio.core.plain import one_line
from disputatio.core.run.blocks import Entry, Memory, Side, Tone

_CLOSED_WIDTH = 140
_RECENT_MOVES = 3  # enough to tell a new argument from a restatement, and the same in any round
_TONES: dict[str, Tone] = {
    "open": "open",
    "conceded": "pending",
    "rebutted": "pending",
    "deferred": "pending",
    "resolved": "good",
    "withdrawn": "good",
}


def _who(move: Move) -> str:
    return {LEAD: "lead", MODERATOR: "moderator"}.get(move.by, "critic")


def _evidence(objection: Objection) -> list[str]:
    given = [f'quote "{objection.quote}"'] * bool(objection.quote) + [f"at {objection.citation}"] * bool(
        objection.citation
    )
    check = {True: "verified", False: "NOT VERIFIED: code could not find it", None: "not checked"}[objection.verified]
    return [f"  Evidence: {' '.join(given)} ({check})"] if given else []


def _in_full(objection: Objection) -> list[str]:
    state = "confirmed defect" if objection.confirmed else objection.status
    lines = [f"{objection.id} ({objection.severity}, {state}): {objection.text}", *_evidence(objection)]
    if objection.alternative:
        lines.append(f"  Alternative: {objection.alternative}")
    for move in objection.moves[1:][-_RECENT_MOVES * len(objection.owners) :]:
        lines.append(f"  Round {move.round}, {_who(move)} {move.kind}" + (f": {move.reason}" if move.reason else ""))
    if objection.upheld:
        lines.append("  The moderator upheld this objection: it must be conceded.")
    return lines


def ledger_section(ledger: Ledger) -> str:
    closed = [o for o in ledger.all if not o.unsettled]
    lines = [f"{o.id} ({o.status}): {one_line(o.text, _CLOSED_WIDTH)}" for o in closed]
    unsettled = [line for objection in ledger.unsettled for line in _in_full(objection)]
    return "\n".join([*["Closed:"] * bool(lines), *lines, *["Unsettled:"] * bool(unsettled), *unsettled])


def entry_of(objection: Objection) -> Entry:
    flags = {"defect": objection.confirmed, "unreviewed": objection.unreviewed, "deadlock": objection.deadlocked}
    flag = next((word for word, applies in (flags | {"upheld": objection.upheld}).items() if applies), "")
    mark = {True: "✓", False: "✗ not found", None: ""}[objection.verified]
    ruling = objection.ruling
    return Entry(
        id=objection.id,
        text=objection.text,
        status=objection.status,
        tone="bad" if objection.confirmed else "warn" if flag else _TONES.get(objection.status, "muted"),
        rank=objection.severity,
        evidence=f"{one_line(objection.citation or 'quote', 40)} {mark}" if mark else "",
        flag=flag if objection.unsettled else "",
        settled=not objection.unsettled,
        data={
            "severity": objection.severity,
            "quote": objection.quote,
            "citation": objection.citation,
            "quote_verified": objection.verified,
            "raised_by": objection.moves[0].by,
            "owners": list(objection.owners),
            "round": objection.moves[0].round,
            "ruling": ruling and ruling.kind,
            "reason": ruling and ruling.reason,
            "unreviewed": objection.unreviewed,
            "confirmed": objection.confirmed,
            "replaced_by": list(objection.replaced_by),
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
