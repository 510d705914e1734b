"""The ledger of objections, free of I/O. Only code gives ids and changes statuses."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from disputatio.core.base.options import SEVERITIES
from disputatio.core.review.objection import (
    AFTER_RULING,
    CODE,
    CRITIC,
    LEAD,
    MODERATOR,
    RULED,
    Move,
    Objection,
    Replacement,
    Response,
    Ruling,
    Status,
)
from disputatio.core.review.proofs.results import Result
from disputatio.core.review.rules import Rules
from disputatio.core.workspace.quotes import Evidence, plain

_STANCE_MOVES = {"satisfied": "is satisfied", "withdraw": "withdrew it", "maintain": "maintained"}


class NotAllowed(Exception):
    """The move breaks a rule. The ledger is unchanged."""


def fingerprint(objection: Objection, salt: str = "") -> str:
    """Line numbers are left out, as they move."""
    words = (objection.evidence.path or "", plain(objection.quote or ""), plain(objection.text), salt)
    return hashlib.sha256("\0".join(words).encode("utf-8", "replace")).hexdigest()[:32]


class Ledger:
    def __init__(self, rules: Rules | None = None) -> None:
        self.round = 0
        self.rules = rules or Rules()
        self._objections: dict[str, Objection] = {}
        self._news: list[tuple[Objection, Move]] = []

    def copy(self) -> "Ledger":
        twin = Ledger(self.rules)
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
    def open(self) -> list[Objection]:
        return [objection for objection in self.all if objection.status == "open"]

    def open_in(self, part: int) -> list[Objection]:
        return [objection for objection in self.open if objection.part == part]

    def answerable(self, critic: str, part: int) -> list[Objection]:
        return [
            objection
            for objection in self.unsettled
            if (objection.status in RULED or objection.inherited)
            and critic in objection.owners
            and objection.part == part
        ]

    def owed(self, critic: str, part: int) -> list[Objection]:
        return [o for o in self.answerable(critic, part) if self.rules.owes_reply(o, self.round)]

    def is_decided(self, objection: Objection) -> bool:
        """Unsettled, and another round could not change that. The critics hear a mere ruling once all the same."""
        if objection.status not in RULED or self.rules.owes_reply(objection, self.round + 1):
            return False
        return objection.confirmed or not any(m.round == self.round for m in objection.moves if m.kind in RULED)

    def moves_this_round(self) -> list[Move]:
        return [move for objection in self.all for move in objection.moves if move.round == self.round]

    def take_news(self) -> list[tuple[Objection, Move]]:
        news, self._news = self._news, []
        return news

    def _move(self, id: str, by: str, kind: str, reason: str = "", moved: bool = True, **changes: Any) -> None:
        move = Move(by, kind, self.round, reason, moved)
        self._objections[id] = replace(self[id], moves=(*self[id].moves, move), **changes)
        self._news.append((self[id], move))

    def _note(self, id: str, by: str, kind: str, reason: str = "", **changes: Any) -> None:
        """A change that the views show, and that is no step in the argument."""
        self._objections[id] = replace(self[id], **changes)
        self._news.append((self[id], Move(by, kind, self.round, reason)))

    # Entering

    def add(self, objection: Objection, by: str, kind: str = "raised", reason: str = "") -> str:
        id = f"O{max((int(known[1:]) for known in self._objections), default=0) + 1}"
        mark = fingerprint(objection)
        if any(other.fingerprint == mark for other in self._objections.values()):
            mark = fingerprint(objection, id)
        self._objections[id] = replace(
            objection, id=id, fingerprint=mark, raised_as=objection.raised_as or objection.severity
        )
        self._move(id, by, kind, reason)
        return id

    def carry(self, objection: Objection, reason: str) -> None:
        """From an earlier run, under its own id."""
        mark = objection.fingerprint or fingerprint(objection, objection.id)
        self._objections[objection.id] = replace(objection, carried=True, fingerprint=mark)
        self._note(objection.id, CODE, "carried it over", reason)

    # The lead

    def rule(
        self, id: str, ruling: Ruling, reason: str, *, moved: bool = True, by: str = LEAD, severity: str | None = None
    ) -> None:
        """`severity` is a dispute, which changes nothing until its critic agrees."""
        objection = self[id]
        if objection.status != "open":
            raise NotAllowed(f"{id} is not open.")
        if objection.upheld and ruling != "concede":
            raise NotAllowed(f"The moderator upheld {id}, so it must be conceded.")
        status, confirmed = AFTER_RULING[ruling], ruling == "concede" and self.rules.confirms(objection)
        disputed = None if severity == objection.severity else severity
        self._move(id, by, status, reason, moved, status=status, confirmed=confirmed, upheld=False, disputed=disputed)

    def set_edits(self, id: str, edits: Sequence[Replacement]) -> None:
        """A suggestion replaces the earlier one. An edit that was made comes after the earlier ones."""
        if self.rules.as_submitted:
            self._note(id, LEAD, "suggested a fix", edits=tuple(edits))
        else:
            self._note(id, LEAD, "edited the text", edits=(*self[id].edits, *edits))

    # The critics

    def hear(self, id: str, responses: Mapping[str, Response]) -> None:
        """All that the critics said of one unsettled objection in one round. A critic who maintains it joins it."""
        self._regrade(self._unsettled(id), responses)
        objection = self[id]
        stances = {critic: response.stance for critic, response in responses.items()}
        maintainers = [critic for critic, stance in stances.items() if stance == "maintain"]
        status, obstacle = objection.status, ""
        if maintainers:
            status = status if objection.confirmed else "open"
        elif (status in RULED or objection.inherited) and stances.keys() >= set(objection.owners):
            status, obstacle = self._closing(objection, satisfied="satisfied" in stances.values())
        changes = {
            "status": status,
            "owners": tuple(dict.fromkeys([*objection.owners, *maintainers])),
            "confirmed": objection.confirmed and status == "conceded",
            "disputed": None,
        }
        for critic, said in responses.items():
            self._move(id, critic, _STANCE_MOVES[said.stance], said.reason, said.moved, **changes)
        if obstacle and (objection.carried or not objection.confirmed):
            self._move(id, CODE, "kept it unsettled", obstacle)

    def _closing(self, objection: Objection, *, satisfied: bool) -> tuple[Status, str]:
        obstacle = (self.rules.against_satisfaction if satisfied else self.rules.against_withdrawal)(objection)
        if obstacle:
            return objection.status, obstacle
        disproved = objection.proof is not None and objection.proof.unsupported and not objection.inherited
        return "resolved" if satisfied and not disproved else "withdrawn", ""

    def _regrade(self, objection: Objection, responses: Mapping[str, Response]) -> None:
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
        self._move(id, by, kind, reason, severity=severity, disputed=None)

    def support(self, id: str, by: str, quote: str | None, citation: str | None, evidence: Evidence) -> None:
        """A new quote or citation, for an objection whose own was not found."""
        if not evidence.verified:
            self._move(id, CODE, "could not find its new quote or citation either", quote or citation or "")
            return
        self._move(id, by, "supported it", quote=quote, citation=citation, evidence=evidence)
        self._confirm_if_due(id)

    def note_repeat(self, id: str, by: str, text: str) -> None:
        if self[id].status == "resolved" and self[id].inherited:  # it was resolved on another text
            self._move(id, by, "raised it again", text, status="open", owners=(by,), unwritten=False)
        else:
            self._move(id, by, "repeated it after it closed", text, moved=False)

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

    def _confirm_if_due(self, id: str) -> None:
        objection = self[id]
        if objection.status == "conceded" and not objection.confirmed and self.rules.confirms(objection):
            self._move(id, CODE, "confirmed it", "It is conceded, and now supported.", confirmed=True)

    def tolerate(self, id: str, reason: str) -> None:
        self._note(id, CODE, "let it pass", reason, tolerated=True)

    def close(self) -> None:
        """No critic will speak again, so a concession that none has answered stays unreviewed."""
        for objection in self.all:
            spoken = [move.kind for move in objection.moves if move.by != CODE]
            if objection.status == "conceded" and spoken[-1] == "conceded":
                self._move(objection.id, CODE, "marked the concession as unreviewed", unreviewed=True)

    # The moderator; the lead too may split and merge

    def uphold(self, id: str, reason: str = "") -> None:
        self._undecided(id)
        self._move(id, MODERATOR, "upheld", reason, status="open", upheld=True)

    def dismiss(self, id: str, reason: str = "") -> None:
        self._unsettled(id)
        self._move(id, MODERATOR, "dismissed", reason, status="dismissed", confirmed=False, upheld=False)

    def split(self, id: str, parts: Sequence[str], by: str) -> list[str]:
        if len(parts) < 2 or not all(part.strip() for part in parts):
            raise NotAllowed("A split needs two or more parts, none of them empty.")
        heir = _heir(self._divisible(id))
        ids = [self.add(replace(heir, text=part), by, f"split it from {id}") for part in parts]
        self._move(id, by, f"split it into {', '.join(ids)}", status="split", replaced_by=tuple(ids))
        return ids

    def merge(self, ids: Sequence[str], text: str, by: str) -> str:
        """The result is as severe as its worst part, and belongs to all their owners."""
        if len(set(ids)) != len(ids) or len(ids) < 2:
            raise NotAllowed("A merge needs two or more different objections.")
        parts = [self._divisible(id) for id in ids]
        whole = replace(
            _heir(min(parts, key=lambda part: SEVERITIES.index(part.severity))),
            text=text.strip() or " ".join(part.text for part in parts),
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


def _heir(objection: Objection) -> Objection:
    """It keeps a proof that showed nothing or did not run: regrouping must not clear that."""
    proof = objection.proof if objection.proof and objection.proof.status != "failing" else None
    return replace(objection, status="open", moves=(), edits=(), disputed=None, carried=False, proof=proof)
