"""The ledger in words: for the next prompt, for the views, and for the register."""

from collections.abc import Sequence

from disputatio.core.base.plain import one_line
from disputatio.core.engine.blocks import Block, Code, Entry, Memory, Pairs, Side, Tone
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import CODE, CRITIC, LEAD, MODERATOR, RULED, Move, Objection
from disputatio.core.review.rules import Rules
from disputatio.core.workspace.edits import as_diff

_CLOSED_WIDTH = 140
_EDIT_WIDTH = 2_000
_RECENT_MOVES = 3  # enough to tell a new argument from a restatement, and the same in any round
_UNSPOKEN = ("showed it to the critic", "looked into it")
_TONES: dict[str, Tone] = {"open": "open", **dict.fromkeys(RULED, "pending"), "resolved": "good", "withdrawn": "good"}


def _evidence(objection: Objection) -> list[str]:
    given = [f'quote "{objection.quote}"'] if objection.quote else []
    if place := (objection.citation and (objection.where or objection.citation)):
        given.append(f"at {place}")
    check = {True: "verified", False: "NOT VERIFIED: code could not find it", None: "not checked"}
    is_gone = objection.carried and objection.quote and objection.quote_verified and not objection.line
    result = "it was there in the earlier review, and is no longer" if is_gone else check[objection.quote_verified]
    return [f"  Evidence: {' '.join(given)} ({result})"] if given else []


def _move_line(move: Move) -> str:
    who = {LEAD: "lead", MODERATOR: "moderator", CODE: "code"}.get(move.by, "critic")
    when = f"Round {move.round}" if move.round else "Earlier"
    return f"  {when}, {who} {move.kind}" + (f": {move.reason}" if move.reason else "")


def _argument(objection: Objection) -> list[Move]:
    """The latest moves, and the one that first gave the reason for the ruling."""
    moves = [move for move in objection.moves[1:] if move.kind not in _UNSPOKEN]
    recent = moves[-_RECENT_MOVES * len(objection.owners) :]
    first = [m for m in moves if (m.kind, m.reason) == (objection.ruling, objection.first_reason)][:1]
    return [*(move for move in first if move not in recent), *recent]


def _in_full(objection: Objection, rules: Rules) -> list[str]:
    marks = [objection.severity, "confirmed defect" if objection.confirmed else objection.status]
    if objection.origin != CRITIC:
        marks.append("the moderator's" if objection.origin == MODERATOR else "raised by code")
    marks += ["from the earlier review"] if objection.carried else []
    marks += ["left to the author"] if objection.for_author or objection.stuck else []
    lines = [f"{objection.id} ({', '.join(marks)}): {objection.text}", *_evidence(objection)]
    grounds = {
        "Promised in": objection.promise,
        "The change answers for it by": objection.blame,
        "Alternative": objection.alternative,
    }
    lines += [f"  {name}: {words}" for name, words in grounds.items() if words]
    lines += map(_move_line, _argument(objection))
    if objection.ruling_quote:
        lines.append(f"  The lead cites {objection.ruling_quote}")
    if objection.edits and rules.as_submitted and not objection.confirmed:
        lines.append(f"  The lead's suggested edit, which is not made:\n{as_diff(objection.edits)[:_EDIT_WIDTH]}")
    if objection.disputed_severity:
        lines.append(f"  The lead holds its severity to be {objection.disputed_severity}.")
    is_asked = objection.status != "open" and (not objection.confirmed or rules.may_be_mended(objection))
    if objection.upheld:
        lines.append("  The moderator upheld this objection: it must be conceded.")
    elif is_asked and (why := rules.against_satisfaction(objection)):
        lines.append(f"  `satisfied` alone will not close it. {why}")
    return lines


def in_brief(id: str, objection: Objection) -> str:
    status = "resolved by an edit that the subject does not hold" if objection.unwritten else objection.status
    if objection.status != "dismissed":
        return f"{id} ({status}): {one_line(objection.text, _CLOSED_WIDTH)}"
    if objection.carried and objection.place_changed:
        return f"{id} (dismissed, but its lines have changed since): {one_line(objection.text, 3 * _CLOSED_WIDTH)}"
    place = f" At {objection.where}." if objection.where else ""
    why = (
        f" The reason: {one_line(objection.dismissal.reason, 1000)}"
        if objection.dismissal and objection.dismissal.reason
        else ""
    )
    return f"{id} (dismissed): {one_line(objection.text, 3 * _CLOSED_WIDTH)}{place}{why}"


def ledger_section(objections: Sequence[Objection], rules: Rules) -> str:
    standing = [objection for objection in objections if objection.unsettled]
    groups = {
        "Closed:": [in_brief(objection.id, objection) for objection in objections if objection.settled],
        "Waiting for a later round:": [in_brief(o.id, o) for o in standing if o.waiting],
        "Unsettled:": [line for o in standing if not o.waiting for line in _in_full(o, rules)],
    }
    return "\n".join(line for heading, lines in groups.items() if lines for line in (heading, *lines))


def blocks_of(objection: Objection, move: Move) -> list[Block]:
    """What the views show beside a move."""
    if move.kind in ("suggested a fix", "edited the text"):
        return [Code(text=as_diff(objection.edits), language="diff")]
    given: dict[str, object] = {}
    if move.kind in ("raised", "supported it", "carried it over", "gave more grounds"):
        given = {"Quote": objection.quote, "Citation": objection.citation, "Promise": objection.promise}
        given["Alternative"] = objection.alternative
    elif move.kind in RULED:
        given = {"Cites": objection.ruling_quote, "Disputes the severity, as": objection.disputed_severity}
    items = tuple((name, str(text)) for name, text in given.items() if text)
    return [Pairs(items=items)] if items else []


def _checked(objection: Objection) -> str:
    mark = {True: "✓", False: "✗ not found", None: ""}[objection.quote_verified]
    place = objection.citation and (objection.where or objection.citation)
    checked = [objection.proof.label if objection.proof else "", mark and f"{one_line(place or 'quote', 40)} {mark}"]
    return " · ".join(filter(None, checked))


def entry_of(objection: Objection) -> Entry:
    flags = {
        "waiting": objection.waiting,
        "on the base": objection.is_old,
        "tolerated": objection.tolerated,
        "defect": objection.confirmed,
        "for you": objection.for_author,
        "unreviewed": objection.unreviewed,
        "deadlock": objection.deadlocked or objection.stuck,
        "upheld": objection.upheld,
    }
    flag = next((word for word, applies in flags.items() if applies and objection.unsettled), "")
    return Entry(
        id=objection.id,
        text=objection.text,
        title=objection.title,
        status=objection.status,
        tone="bad" if flag == "defect" else "warn" if flag else _TONES.get(objection.status, "muted"),
        rank=objection.severity,
        evidence=_checked(objection),
        flag=flag,
        settled=objection.settled,
        data={key: value for key, value in objection.as_json().items() if key not in ("id", "text", "status")},
    )


def round_line(ledger: Ledger, cap: int, verdict: str) -> str:
    kinds = [move.kind for move in ledger.moves_this_round()]
    counts = " · ".join(f"{kinds.count(kind)} {kind}" for kind in ("raised", "conceded", "rebutted", "deferred"))
    return f"Round {ledger.round}/{max(cap, ledger.round)}: {verdict} · {counts}"


def open_contradictions(title: str, objections: Sequence[Objection]) -> tuple[Memory, ...]:
    def sides(objection: Objection) -> tuple[Side, ...]:
        raised = Side(statement=objection.text, source="critic")
        if objection.ruling == "conceded":  # both sides say so: a claim, and no contradiction
            return (raised,)
        return raised, Side(statement=objection.first_reason or f"{title} holds as it stands.", source="lead")

    return tuple(Memory(topic=f"{title}: {one_line(o.text, 80)}", sides=sides(o)) for o in objections)
