"""Entering what the critics said in one round."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.plain import one_line
from disputatio.core.review import replies
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import Objection, Response, ids
from disputatio.core.review.proofs.prover import Offer
from disputatio.core.review.replies import MOST_NEW, Critique, Point
from disputatio.core.workspace.quotes import Evidence, plain

C = TypeVar("C", bound=Critique)
C_co = TypeVar("C_co", bound=Critique, covariant=True)


def with_evidence(reply: Critique) -> list[Point | replies.Response]:
    """The items of a reply whose quote and citation code checks."""
    return [*reply.objections, *(response for response in reply.responses if response.quote or response.citation)]


@dataclass(frozen=True)
class Turn(Generic[C_co]):
    """One critic's reply on one part."""

    seat: str
    part: int
    reply: C_co
    found: Sequence[Evidence]  # for each item of `with_evidence`


@dataclass
class Heard(Generic[C]):
    turns: list[Turn[C]]
    new: int = 0
    maintained: list[Response] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    left_out: list[list[str]] = field(default_factory=list)  # for each reply that passed the limit

    @property
    def replies(self) -> list[C]:
        return [turn.reply for turn in self.turns]

    @property
    def objects(self) -> bool:
        return bool(self.new or self.maintained)


def enter_critiques(turns: Sequence[Turn[C]], ledger: Ledger) -> Heard[C]:
    heard = Heard(list(turns))
    for turn in turns:
        _enter_support(turn, ledger, heard)
    _enter_responses(turns, ledger, heard)
    for turn in turns:
        _enter_points(turn, ledger, heard)
    heard.offers = [offer for offer in heard.offers if ledger[offer.id].unsettled]
    return heard


def _repeated(point: Point, ledger: Ledger) -> str | None:
    """What the moderator dismissed in an earlier run does not come back under a new id, word for word."""
    dismissed = (o for o in ledger.all if o.carried and o.status == "dismissed")
    words = plain(point.text), plain(point.quote or "")
    return point.repeats or next((o.id for o in dismissed if (plain(o.text), plain(o.quote or "")) == words), None)


def _offer(item: Point | replies.Response, id: str, turn: Turn[C], ledger: Ledger, heard: Heard[C]) -> None:
    if proof := getattr(item, "proof", None):
        heard.offers.append(Offer(id, proof, turn.seat, ledger[id].text))


def _enter_support(turn: Turn[C], ledger: Ledger, heard: Heard[C]) -> None:
    """A response or a repeat may bring a better quote, or a proof."""
    for item, found in zip(with_evidence(turn.reply), turn.found, strict=True):
        id = item.repeats if isinstance(item, Point) else item.id if item.stance != "withdraw" else None
        if id and found.verified is not None and ledger.rules.needs_support(ledger[id]):
            ledger.support(id, turn.seat, item.quote, item.citation, found)
    for response in turn.reply.responses:
        _offer(response, response.id, turn, ledger, heard)
    for point in turn.reply.objections:
        if point.repeats:
            _offer(point, point.repeats, turn, ledger, heard)


def _enter_responses(turns: Sequence[Turn[C]], ledger: Ledger, heard: Heard[C]) -> None:
    said: defaultdict[str, dict[str, Response]] = defaultdict(dict)
    for turn in turns:
        for response in turn.reply.responses:
            said[response.id][turn.seat] = Response(response.stance, response.reason, response.moved, response.severity)
    for turn in turns:
        for point in turn.reply.objections:
            id = _repeated(point, ledger)
            if id and not ledger[id].unsettled:
                ledger.note_repeat(id, turn.seat, point.text)
            elif id and getattr(said[id].get(turn.seat), "stance", None) != "maintain":
                said[id][turn.seat] = Response("maintain", point.text, moved=False)
    for id in filter(said.__contains__, ids(ledger.all)):
        ledger.hear(id, said[id])
    heard.maintained = [one for by_seat in said.values() for one in by_seat.values() if one.stance == "maintain"]


def _enter_points(turn: Turn[C], ledger: Ledger, heard: Heard[C]) -> None:
    new = [pair for pair in zip(turn.reply.objections, turn.found, strict=False) if not _repeated(pair[0], ledger)]
    # Past the limit the least severe wait, so that a long list cannot hide a grave point.
    by_weight = sorted(range(len(new)), key=lambda index: SEVERITIES.index(new[index][0].severity))
    for index in sorted(by_weight[:MOST_NEW]):
        point, found = new[index]
        alternative = getattr(point, "alternative", "")
        objection = Objection(
            point.text, point.severity, (turn.seat,), point.quote, point.citation, found, alternative, part=turn.part
        )
        _offer(point, ledger.add(objection, turn.seat), turn, ledger, heard)
        heard.new += 1
    if left_out := [one_line(new[index][0].text, 100) for index in by_weight[MOST_NEW:]]:
        heard.left_out.append(left_out)
