"""The ledger of objections and its rules, free of I/O. Only code gives ids and changes statuses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from disputatio.core.options import SEVERITIES

Status = Literal["open", "conceded", "rebutted", "deferred", "resolved", "withdrawn", "dismissed", "split", "merged"]
Ruling = Literal["concede", "rebut", "defer"]
Stance = Literal["satisfied", "withdraw", "maintain"]

LEAD, MODERATOR = "a", "moderator"
AFTER_RULING: dict[str, Status] = {"concede": "conceded", "rebut": "rebutted", "defer": "deferred"}
RULED = frozenset(AFTER_RULING.values())
UNSETTLED = RULED | {"open"}
_STANCE_MOVES = {"satisfied": "is satisfied", "withdraw": "withdrew it", "maintain": "maintained"}


class NotAllowed(Exception):
    """The move breaks a rule. The ledger is unchanged."""


@dataclass(frozen=True)
class Move:
    by: str  # a seat, the moderator, or "code"
    kind: str
    round: int
    reason: str = ""
    moved: bool = True


@dataclass(frozen=True)
class Response:
    stance: Stance
    reason: str = ""
    moved: bool = True


@dataclass(frozen=True)
class Objection:
    text: str
    severity: str
    owners: tuple[str, ...]  # the critics who must all be content before it closes
    quote: str | None = None
    citation: str | None = None
    verified: bool | None = None
    alternative: str = ""
    about_evidence: bool = False  # it stands for a declined request
    id: str = ""
    status: Status = "open"
    upheld: bool = False
    confirmed: bool = False  # a defect in work that is judged as submitted
    unreviewed: bool = False
    replaced_by: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def unsettled(self) -> bool:
        return self.status in UNSETTLED

    def last(self, *kinds: str) -> Move | None:
        return next((move for move in reversed(self.moves) if move.kind in kinds), None)

    @property
    def ruling(self) -> Move | None:
        return self.last(*RULED)

    @property
    def deadlocked(self) -> bool:
        """Rebutted in one round, then maintained and rebutted in the next with neither side having moved."""
        if self.status != "rebutted" or self.about_evidence:
            return False
        *earlier, last = (move for move in self.moves if move.kind in RULED)
        maintained = [move for move in self.moves if move.kind == "maintained" and move.round == last.round]
        return (
            bool(earlier and maintained)
            and (earlier[-1].kind, earlier[-1].round) == ("rebutted", last.round - 1)
            and not any(move.moved for move in (*maintained, last))
        )


def at_least(severity: str, exchange: str) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(exchange)


class Ledger:
    def __init__(self, *, as_submitted: bool = False) -> None:
        self.round = 0
        self._as_submitted = as_submitted
        self._objections: dict[str, Objection] = {}
        self._news: list[tuple[Objection, Move]] = []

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

    def ruled_for(self, critic: str) -> list[Objection]:
        return [objection for objection in self.all if objection.status in RULED and critic in objection.owners]

    def moves_this_round(self) -> list[Move]:
        return [move for objection in self.all for move in objection.moves if move.round == self.round]

    def take_news(self) -> list[tuple[Objection, Move]]:
        news, self._news = self._news, []
        return news

    def _move(self, id: str, by: str, kind: str, reason: str = "", moved: bool = True, **changes: Any) -> None:
        move = Move(by, kind, self.round, reason, moved)
        self._objections[id] = replace(self[id], moves=(*self[id].moves, move), **changes)
        self._news.append((self[id], move))

    def add(self, objection: Objection, by: str, kind: str = "raised", reason: str = "") -> str:
        id = f"O{len(self._objections) + 1}"
        self._objections[id] = replace(objection, id=id)
        self._move(id, by, kind, reason)
        return id

    def rule(self, id: str, ruling: Ruling, reason: str, *, moved: bool = True, by: str = LEAD) -> None:
        if self[id].status != "open":
            raise NotAllowed(f"{id} is not open.")
        if self[id].upheld and ruling != "concede":
            raise NotAllowed(f"The moderator upheld {id}, so it must be conceded.")
        status, confirmed = AFTER_RULING[ruling], self._as_submitted and ruling == "concede"
        self._move(id, by, status, reason, moved, status=status, confirmed=confirmed, upheld=False)

    def hear(self, id: str, responses: Mapping[str, Response]) -> None:
        """All that the critics said of one unsettled objection in one round. A critic who maintains it joins it."""
        objection = self._unsettled(id)
        stances = {critic: response.stance for critic, response in responses.items()}
        maintainers = [critic for critic, stance in stances.items() if stance == "maintain"]
        status = objection.status
        if maintainers and not objection.confirmed:
            status = "open"
        elif status in RULED and not objection.confirmed and stances.keys() >= set(objection.owners):
            status = "resolved" if "satisfied" in stances.values() else "withdrawn"
        owners = tuple(dict.fromkeys([*objection.owners, *maintainers]))
        for critic, said in responses.items():
            self._move(id, critic, _STANCE_MOVES[said.stance], said.reason, said.moved, status=status, owners=owners)

    def note_repeat(self, id: str, by: str, text: str) -> None:
        self._move(id, by, "repeated it after it closed", text, moved=False)

    def uphold(self, id: str, reason: str = "") -> None:
        self._undecided(id)
        self._move(id, MODERATOR, "upheld", reason, status="open", upheld=True)

    def dismiss(self, id: str, reason: str = "") -> None:
        self._unsettled(id)
        self._move(id, MODERATOR, "dismissed", reason, status="dismissed", confirmed=False, upheld=False)

    def split(self, id: str, parts: Sequence[str], by: str) -> list[str]:
        if len(parts) < 2 or not all(part.strip() for part in parts):
            raise NotAllowed("A split needs two or more parts, none of them empty.")
        whole = self._undecided(id)
        fresh = replace(whole, status="open", moves=())
        ids = [self.add(replace(fresh, text=part), by, f"split it from {id}") for part in parts]
        self._move(id, by, f"split it into {', '.join(ids)}", status="split", replaced_by=tuple(ids))
        return ids

    def merge(self, ids: Sequence[str], text: str, by: str) -> str:
        """The result is as severe as its worst part, and belongs to all their owners."""
        if len(set(ids)) != len(ids) or len(ids) < 2:
            raise NotAllowed("A merge needs two or more different objections.")
        parts = [self._undecided(id) for id in ids]
        whole = replace(
            min(parts, key=lambda part: SEVERITIES.index(part.severity)),
            text=text.strip() or " ".join(part.text for part in parts),
            owners=tuple(dict.fromkeys(owner for part in parts for owner in part.owners)),
            upheld=any(part.upheld for part in parts),
            status="open",
            moves=(),
        )
        merged = self.add(whole, by, f"merged it from {', '.join(ids)}")
        for id in ids:
            self._move(id, by, f"merged it into {merged}", status="merged", replaced_by=(merged,))
        return merged

    def close(self) -> None:
        """No critic will speak again, so a concession that none has answered stays unreviewed."""
        for objection in self.all:
            if objection.status == "conceded" and objection.moves[-1].kind == "conceded":
                self._move(objection.id, "code", "marked the concession as unreviewed", unreviewed=True)

    def _unsettled(self, id: str) -> Objection:
        if not self[id].unsettled:
            raise NotAllowed(f"{id} is already {self[id].status}.")
        return self[id]

    def _undecided(self, id: str) -> Objection:
        if self._unsettled(id).confirmed:
            raise NotAllowed(f"{id} is already a confirmed defect.")
        return self[id]


def ids(objections: Iterable[Objection]) -> list[str]:
    return [objection.id for objection in objections]
