"""The ledger of objections, free of I/O. Only code gives ids and changes statuses."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.objection import (
    AFTER_RULING,
    CODE,
    CRITIC,
    LEAD,
    MODERATOR,
    RULED,
    Cited,
    Dismissed,
    Fix,
    Move,
    Objection,
    Place,
    Ruling,
    Stance,
    Status,
)
from disputatio.core.review.proofs.results import Result
from disputatio.core.review.rules import Rules
from disputatio.core.workspace.edits import Edit
from disputatio.core.workspace.quotes import plain

MOST_NEW = 12  # of one reply's objections, that the lead is given at once
_STANCE_MOVES = {
    "satisfied": "is satisfied",
    "withdraw": "withdrew it",
    "maintain": "maintained",
    "refer": "referred it to the author",
}


class NotAllowed(Exception):
    """The move breaks a rule. The ledger is unchanged."""


@dataclass(frozen=True)
class Said:
    """A critic's answer on one objection."""

    stance: Stance
    reason: str = ""
    moved: bool = True
    severity: str | None = None  # a new one
    quote: str = ""


def fingerprint(objection: Objection, salt: str = "") -> str:
    """Line numbers are left out, as they move."""
    words = (objection.path or "", plain(objection.quote or ""), plain(objection.text), salt)
    return hashlib.sha256("\0".join(words).encode("utf-8", "replace")).hexdigest()[:32]


class Ledger:
    def __init__(self, rules: Rules | None = None, reserved: Collection[str] = ()) -> None:
        """`reserved` are ids that were given out ahead of the flow, to objections of the moderator's."""
        self.round = 0
        self.rules = rules or Rules()
        self._reserved = reserved
        self._objections: dict[str, Objection] = {}
        self._news: list[tuple[Objection, Move]] = []

    def copy(self) -> "Ledger":
        twin = Ledger(self.rules, self._reserved)
        twin.round, twin._objections = self.round, dict(self._objections)
        return twin

    def __contains__(self, id: object) -> bool:
        return id in self._objections

    def __getitem__(self, id: str) -> Objection:
        if id not in self._objections:
            raise NotAllowed(f"There is no objection {id}.")
        return self._objections[id]

    @property
    def all(self) -> list[Objection]:
        return list(self._objections.values())

    @property
    def unsettled(self) -> list[Objection]:
        return [objection for objection in self.all if objection.unsettled]

    @property
    def in_play(self) -> list[Objection]:
        """The unsettled ones that the parties are shown."""
        return [objection for objection in self.unsettled if not (objection.waiting or objection.out_of_scope)]

    @property
    def open(self) -> list[Objection]:
        return [objection for objection in self.in_play if objection.status == "open"]

    @property
    def waiting(self) -> list[Objection]:
        return [objection for objection in self.unsettled if objection.waiting]

    def open_in(self, part: int) -> list[Objection]:
        return [objection for objection in self.open if objection.part == part]

    def answerable(self, critic: str, part: int) -> list[Objection]:
        return [
            objection
            for objection in self.in_play
            if (objection.status in RULED or objection.inherited or objection.origin == MODERATOR)
            and critic in objection.owners
            and objection.part == part
        ]

    def owed(self, critic: str, part: int) -> list[Objection]:
        return [
            objection
            for objection in self.answerable(critic, part)
            if self.rules.owes_reply(objection, self.round)
            or (objection.disputed_severity and objection.origin == CRITIC)
        ]

    def is_decided(self, objection: Objection) -> bool:
        """Unsettled, and another round could change no more than its severity."""
        if objection.out_of_scope:
            return True
        if objection.status not in RULED or self.rules.owes_reply(objection, self.round + 1):
            return False
        if self.rules.awaits_proof(objection):
            return False
        said = objection.last(*_STANCE_MOVES.values())
        both_doubt_it = objection.status == "rebutted" and said and said.kind == _STANCE_MOVES["withdraw"]
        is_final = objection.confirmed or objection.for_author or objection.stuck or bool(both_doubt_it)
        # The critics hear a mere ruling once all the same, since they may answer it with a proof or an argument.
        return is_final or not any(move.round == self.round for move in objection.moves if move.kind in RULED)

    def moves_this_round(self) -> list[Move]:
        return [move for objection in self.all for move in objection.moves if move.round == self.round]

    def take_news(self) -> list[tuple[Objection, Move]]:
        news, self._news = self._news, []
        return news

    def _move(self, id: str, by: str, kind: str, why: str = "", moved: bool = True, /, **changes: Any) -> None:
        move = Move(by=by, kind=kind, round=self.round, reason=why, moved=moved)
        self._objections[id] = self[id].changed(moves=(*self[id].moves, move), **changes)
        self._news.append((self[id], move))

    def _note(self, id: str, by: str, kind: str, why: str = "", /, **changes: Any) -> None:
        """A change that the views show, and that is no step in the argument."""
        self._objections[id] = self[id].changed(**changes)
        self._news.append((self[id], Move(by=by, kind=kind, round=self.round, reason=why)))

    # Entering

    @property
    def next_id(self) -> str:
        last = max((int(id[1:]) for id in self._objections if id not in self._reserved), default=0)
        return next(
            id for number in count(last + 1) if (id := f"O{number}") not in (*self._reserved, *self._objections)
        )

    def add(self, objection: Objection, by: str, kind: str = "raised") -> str:
        id = objection.id if objection.id and objection.id not in self else self.next_id
        mark = objection.fingerprint or fingerprint(objection)
        if any(other.fingerprint == mark for other in self._objections.values()):
            mark = fingerprint(objection, id)
        first_severity = objection.first_severity or objection.severity
        entered = {
            "id": id,
            "fingerprint": mark,
            "first_severity": first_severity,
            "raised_by": by,
            "round": self.round,
        }
        self._objections[id] = objection.changed(**entered)
        self._move(id, by, kind)
        return id

    def restore(self, objection: Objection) -> None:
        """Put one back as a result has it, under its own id. Its rulings become moves of round 0."""
        moves = [Move(by=objection.raised_by, kind="raised", round=0)]
        if ruling := objection.status if objection.status in RULED else objection.ruling:
            reasons = dict.fromkeys(filter(None, [objection.first_reason, objection.reason])) or [""]
            moves += [Move(by=LEAD, kind=ruling, round=0, reason=reason) for reason in reasons]
        mark = objection.fingerprint or fingerprint(objection, objection.id)
        self._objections[objection.id] = objection.changed(moves=tuple(moves), fingerprint=mark)

    def carry(self, objection: Objection, reason: str) -> None:
        self.restore(objection)
        self._note(objection.id, CODE, "carried it over", reason, carried=True, round=0)

    def admit(self) -> list[str]:
        """Give their turn to those that wait, as many for each part as a reply may bring."""
        admitted = []
        for part in {objection.part for objection in self.waiting}:
            admitted += [objection.id for objection in self.waiting if objection.part == part][:MOST_NEW]
        for id in sorted(admitted, key=list(self._objections).index):
            self._note(id, CODE, "gave it its turn", waiting=False)
        return admitted

    # The lead

    def rule(
        self,
        id: str,
        ruling: Ruling,
        reason: str,
        *,
        moved: bool = True,
        by: str = LEAD,
        severity: str | None = None,
        quote: Cited | None = None,
    ) -> None:
        """`severity` is a dispute, which changes nothing until its critic agrees."""
        objection, status = self[id], AFTER_RULING[ruling]
        if objection.status != "open":
            raise NotAllowed(f"{id} is not open.")
        if objection.upheld and ruling != "concede":
            raise NotAllowed(f"The moderator upheld {id}, so it must be conceded.")
        again = objection.ruling == status and by == LEAD
        changes = {
            "status": status,
            "ruling": status,
            "reason": reason,
            "first_reason": (again and objection.first_reason) or reason,
            "ruling_quote": quote or (objection.ruling_quote if again else None),
            "confirmed": ruling == "concede" and self.rules.confirms(objection),
            "for_author": ruling == "defer" and objection.ruling == status,
            "disputed_severity": None if severity == objection.severity else severity,
        }
        self._move(id, by, status, reason, moved, upheld=False, stuck=False, **changes)

    def set_edits(self, id: str, edits: Sequence[Edit]) -> None:
        """A suggestion replaces the earlier one. An edit that was made comes after the earlier ones."""
        every = (*(() if self.rules.as_submitted else self[id].edits), *edits)
        kind = "suggested a fix" if self.rules.as_submitted else "edited the text"
        self._note(id, LEAD, kind, edits=every, fix=Fix(edits=every))

    # The critics

    def hear(self, id: str, responses: Mapping[str, Said]) -> None:
        """All that the critics said of one unsettled objection in one round. A critic who maintains it joins it."""
        self._regrade(self._unsettled(id), responses)
        objection = self[id]
        # Only a point on which the lead has not given way can be left to the author.
        may_refer = objection.status in ("deferred", "rebutted")
        stances = {c: "maintain" if s.stance == "refer" and not may_refer else s.stance for c, s in responses.items()}
        maintainers = [critic for critic, stance in stances.items() if stance == "maintain"]
        status, obstacle, referred = objection.status, "", "refer" in stances.values() and not maintainers
        is_stuck = objection.stuck and not any(responses[critic].moved for critic in maintainers)
        if maintainers:
            status = status if objection.confirmed or objection.for_author or is_stuck else "open"
        elif not referred and (status in RULED or objection.inherited) and stances.keys() >= set(objection.owners):
            status, obstacle = self._closing(objection, responses)
        changes = {
            "status": status,
            "owners": tuple(dict.fromkeys([*objection.owners, *maintainers])),
            "confirmed": objection.confirmed and status == "conceded",
            "for_author": (objection.for_author or referred) and status in RULED,
            "stuck": is_stuck and status in RULED,
            "disputed_severity": None,
        }
        for critic, said in responses.items():
            self._move(id, critic, _STANCE_MOVES[stances[critic]], said.reason, said.moved, **changes)
        if obstacle and (objection.carried or not objection.confirmed):
            self._move(id, CODE, "kept it unsettled", obstacle)

    def _closing(self, objection: Objection, responses: Mapping[str, Said]) -> tuple[Status, str]:
        quotes = [said.quote for said in responses.values() if said.stance == "satisfied"]
        obstacles = [self.rules.against_satisfaction(objection, quote) for quote in quotes]
        if obstacle := min(obstacles, key=len, default=self.rules.against_withdrawal(objection)):
            return objection.status, obstacle
        disproved = objection.proof is not None and objection.proof.unsupported and not objection.inherited
        return "resolved" if quotes and not disproved else "withdrawn", ""

    def _regrade(self, objection: Objection, responses: Mapping[str, Said]) -> None:
        """It is as severe as any of its owners holds it to be."""
        if objection.origin != CRITIC:
            return
        given = {owner: responses[owner].severity for owner in objection.owners if owner in responses}
        held = {owner: given.get(owner) or objection.severity for owner in objection.owners}
        by = min(held, key=lambda owner: SEVERITIES.index(held[owner]))
        if held[by] != objection.severity:
            self.grade(objection.id, held[by], by)

    def grade(self, id: str, severity: str, by: str, reason: str = "") -> None:
        if severity not in SEVERITIES:
            raise NotAllowed(f"A severity is one of {', '.join(SEVERITIES)}.")
        kind = f"changed its severity from {self._unsettled(id).severity} to {severity}"
        self._move(id, by, kind, reason, severity=severity, disputed_severity=None)

    def support(self, id: str, by: str, quote: str | None, citation: str | None, place: Place) -> None:
        """A new quote or citation, for an objection whose own was not found."""
        if not place.quote_verified:
            self._move(id, CODE, "could not find its new quote or citation either", quote or citation or "")
            return
        self._move(id, by, "supported it", quote=quote, citation=citation, **dict(place))
        self._confirm_if_due(id)

    def add_grounds(self, id: str, by: str, **grounds: Cited) -> None:
        """A `promise` or a `blame`."""
        self._note(id, by, "gave more grounds", **grounds)

    def seen_by_critics(self, part: int) -> None:
        for objection in self.in_play:
            if objection.part == part and self.rules.awaits_proof(objection):
                self._move(objection.id, objection.owners[0], "looked into it")
            elif objection.part == part and objection.status == "conceded":
                seen = Move(by=CODE, kind="showed it to the critic", round=self.round)
                self._objections[objection.id] = objection.changed(moves=(*objection.moves, seen))
                if objection.unreviewed:
                    self._note(objection.id, CODE, seen.kind, unreviewed=False)

    def note_repeat(self, id: str, by: str, text: str) -> None:
        """Of a closed objection. One that was closed on other lines than today's is open again."""
        objection = self[id]
        lapsed = objection.status == "dismissed" and objection.place_changed
        if objection.inherited and (objection.status == "resolved" or lapsed):
            self._move(id, by, "raised it again", text, status="open", owners=(by,), unwritten=False, dismissal=None)
        else:
            self._move(id, by, "repeated it after it closed", text, False)

    # Code

    def set_proof(self, id: str, proof: Result) -> None:
        """Its latest result. A check settles its own objection, and a proof that fails again reopens one."""
        self._note(id, CODE, "ran its check" if proof.check else "ran its proof", proof.summary, proof=proof)
        objection = self[id]
        if proof.check and proof.fixed and objection.unsettled:
            self._move(id, CODE, "resolved it", "The check passes now.", status="resolved", confirmed=False)
        elif proof.holds_open and objection.status == "resolved":
            self._move(id, CODE, "reopened it", "It fails on the subject as it now stands.", status="open")
        elif objection.confirmed and proof.unsupported and not objection.inherited:
            self._move(id, CODE, "no longer counts it as confirmed", confirmed=False)
        else:
            self._confirm_if_due(id)

    def set_fix(self, id: str, fix: Fix | None) -> None:
        if fix != self[id].fix:
            found = f"The {fix.by}'s fix is {fix.status.replace('breaks', 'not offered')}. {fix.note}" if fix else ""
            self._note(id, CODE, "tried its fix", found.strip(), fix=fix)

    def _confirm_if_due(self, id: str) -> None:
        objection = self[id]
        if objection.status == "conceded" and not objection.confirmed and self.rules.confirms(objection):
            self._move(id, CODE, "confirmed it", "It is conceded, and now supported.", confirmed=True)

    def blame_the_change(self, id: str, blame: Cited) -> None:
        self._note(id, CODE, "found that the change touches its lines", blame=blame)

    def mark_stuck(self, id: str) -> None:
        self._note(id, CODE, "left it to the author", "Neither side has moved for two rounds.", stuck=True)

    def tolerate(self, id: str, reason: str) -> None:
        self._note(id, CODE, "let it pass", reason, tolerated=True)

    def close(self) -> None:
        """No critic will speak again, so a concession that none has seen stays unreviewed."""
        for objection in self.unsettled:
            last = objection.last("conceded", "showed it to the critic")
            if objection.status == "conceded" and last and last.kind == "conceded" and last.round:
                self._move(objection.id, CODE, "marked the concession as unreviewed", unreviewed=True)

    # The moderator; the lead too may split and merge

    def uphold(self, id: str, reason: str = "") -> None:
        self._undecided(id)
        self._move(id, MODERATOR, "upheld", reason, status="open", upheld=True, for_author=False, stuck=False)

    def dismiss(
        self, id: str, reason: str = "", *, base: str = "", earlier: bool = False, lasting: bool = True
    ) -> None:
        objection = self._unsettled(id)
        if objection.origin == CODE:
            raise NotAllowed(f"{id} is a failing check, which cannot be dismissed. Mend the code, or the check.")
        dismissal = Dismissed(
            reason=reason, earlier=earlier, base=base, lasting=lasting, status_before=objection.status
        )
        who = (CODE, "entered it as dismissed earlier") if earlier else (MODERATOR, "dismissed")
        self._move(id, *who, reason, status="dismissed", dismissal=dismissal, confirmed=False, upheld=False)

    def reopen(self, id: str, by: str, reason: str = "") -> None:
        """It stands again as it did before it was dismissed."""
        objection = self[id]
        if objection.status != "dismissed":
            raise NotAllowed(f"{id} is {objection.status}. Only a dismissed objection can be reopened.")
        status = objection.dismissal.status_before if objection.dismissal else "open"
        confirmed = status == "conceded" and self.rules.confirms(objection)
        self._move(id, by, "reopened", reason, status=status, dismissal=None, confirmed=confirmed)

    def retract(self, id: str) -> None:
        if self._unsettled(id).origin != MODERATOR:
            raise NotAllowed(f"{id} is not your own objection. Dismiss it instead.")
        self._move(id, MODERATOR, "took it back", status="withdrawn", confirmed=False, upheld=False)

    def drop_edits(self, id: str, dropped: int, kept: int) -> None:
        told = "The other edits were made." if kept else "The text was not changed for this objection."
        self._move(id, MODERATOR, f"dropped {dropped} of the lead's edits", told)

    def split(self, id: str, parts: Sequence[str], by: str) -> list[str]:
        if len(parts) < 2 or not all(part.strip() for part in parts):
            raise NotAllowed("A split needs two or more parts, none of them empty.")
        whole = self._divisible(id)
        ids = [self.add(_heir(whole, part), by, f"split it from {id}") for part in parts]
        self._move(id, by, f"split it into {', '.join(ids)}", status="split", replaced_by=tuple(ids))
        return ids

    def merge(self, ids: Sequence[str], text: str, by: str) -> str:
        """The result is as severe as its worst part, and belongs to all their owners."""
        if len(set(ids)) != len(ids) or len(ids) < 2:
            raise NotAllowed("A merge needs two or more different objections.")
        parts = [self._divisible(id) for id in ids]
        worst = min(parts, key=lambda part: SEVERITIES.index(part.severity))
        whole = _heir(worst, text.strip() or " ".join(part.text for part in parts)).changed(
            owners=tuple(dict.fromkeys(owner for part in parts for owner in part.owners)),
            origin=MODERATOR if any(part.origin == MODERATOR for part in parts) else CRITIC,
            upheld=any(part.upheld for part in parts),
        )
        merged = self.add(whole, by, f"merged it from {', '.join(ids)}")
        for id in ids:
            self._move(id, by, f"merged it into {merged}", status="merged", replaced_by=(merged,))
        return merged

    def _unsettled(self, id: str) -> Objection:
        if not self[id].unsettled:
            raise NotAllowed(f"{id} is already {self[id].status}.")
        return self[id]

    def _undecided(self, id: str) -> Objection:
        if self._unsettled(id).confirmed:
            raise NotAllowed(f"{id} is already a confirmed defect.")
        return self[id]

    def _divisible(self, id: str) -> Objection:
        if self._undecided(id).proved:
            raise NotAllowed(f"{id} rests on a command that fails, so it cannot be split or merged.")
        return self[id]


_INHERITED = {*Place.model_fields, "severity", "first_severity", "quote", "citation", "promise", "origin", "owners"}


def _heir(objection: Objection, text: str) -> Objection:
    """It keeps a proof that has not shown the flaw: regrouping must not clear that."""
    kept = {name: value for name, value in objection if name in (*_INHERITED, "part", "upheld", "about_evidence")}
    return Objection(text=text, proof=objection.proof, **kept)
