"""Entering what the critics said in one round."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from disputatio.core.base.options import SEVERITIES
from disputatio.core.base.stored import Stored
from disputatio.core.review.ledger import MOST_NEW, Ledger, Said
from disputatio.core.review.objection import Blame, Cited, Objection, Place, ids
from disputatio.core.review.proofs.replies import Proof
from disputatio.core.review.replies import Critique, Point, Response
from disputatio.core.workspace.quotes import plain

C = TypeVar("C", bound=Critique)
C_co = TypeVar("C_co", bound=Critique, covariant=True)


class Checked(Stored):
    """What code found of the quotes in one objection or response."""

    place: Place = Place()
    promise: Cited | None = None
    blame: Blame | None = None


@dataclass(frozen=True)
class Turn(Generic[C_co]):
    """One critic's reply on one part."""

    seat: str
    part: int
    reply: C_co
    checked: Sequence[Checked]  # for its objections, and then its responses

    @property
    def items(self) -> list[tuple[Point | Response, Checked]]:
        every: list[Point | Response] = [*self.reply.objections, *self.reply.responses]
        return list(zip(every, self.checked, strict=True))


@dataclass(frozen=True)
class Offer:
    id: str
    proof: Proof
    seat: str  # the critic who brought it


@dataclass
class Heard(Generic[C]):
    turns: list[Turn[C]]
    new: int = 0
    maintained: list[Said] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # points that had been dismissed, and were raised again

    @property
    def replies(self) -> list[C]:
        return [turn.reply for turn in self.turns]

    @property
    def objects(self) -> bool:
        return bool(self.new or self.maintained)


def enter_critiques(
    turns: Sequence[Turn[C]], ledger: Ledger, remembered: Mapping[str, Objection], *, capped: bool = True
) -> Heard[C]:
    """`remembered` holds the dismissals from other runs, by the ids that the critics were given for them."""
    heard = Heard(list(turns))
    said: defaultdict[str, dict[str, Said]] = defaultdict(dict)
    known = {objection.id: objection for objection in ledger.all} | dict(remembered)
    new: list[list[tuple[Point, Checked]]] = []
    for turn in turns:
        new.append([])
        for item, checked in reversed(turn.items):  # the responses first, since a repeat overrides one
            if isinstance(item, Response):
                said[item.id][turn.seat] = Said(item.stance, item.reason, item.moved, item.severity, item.quote or "")
                _back_up(item.id, item, checked, turn.seat, ledger, heard)
            elif (id := _repeated(item, checked.place, known)) is None:
                new[-1].insert(0, (item, checked))
            elif id in ledger and ledger[id].unsettled:
                if not ledger[id].waiting and getattr(said[id].get(turn.seat), "stance", None) != "maintain":
                    said[id][turn.seat] = Said("maintain", item.text, moved=False)
                _back_up(id, item, checked, turn.seat, ledger, heard)
            else:
                _enter_repeat(known[id], item, checked, turn, ledger, heard)
    for id in filter(said.get, ids(ledger.all)):
        ledger.hear(id, said[id])
    heard.maintained = [one for by_seat in said.values() for one in by_seat.values() if one.stance == "maintain"]
    for turn, points in zip(turns, new, strict=True):
        # Those that bring a proof go first, and then the gravest, so that a long list cannot hide them.
        by_weight = sorted(points, key=lambda pair: (not _proof_of(pair[0]), SEVERITIES.index(pair[0].severity)))
        later = by_weight[MOST_NEW:] if capped else []
        for pair in [*(pair for pair in points if not any(pair is one for one in later)), *later]:
            waiting = any(pair is one for one in later)
            id = ledger.add(_objection(*pair, turn).changed(waiting=waiting), turn.seat)
            _offer(id, pair[0], turn.seat, heard)
            heard.new += 1
    heard.offers = [offer for offer in heard.offers if ledger[offer.id].unsettled or offer.id in heard.passed_over]
    return heard


def _repeated(point: Point, place: Place, known: Mapping[str, Objection]) -> str | None:
    """The id of what it repeats. A dismissal covers its own point at its own place, and no other."""

    def is_elsewhere(other: Objection) -> bool:
        return bool(place.path and other.path and place.path != other.path)

    def has_its_words(other: Objection) -> bool:
        same_lines = place.overlaps(other) or not (place.line and other.line)
        return plain(point.text) == plain(other.text) and not is_elsewhere(other) and same_lines

    if point.repeats:
        return (
            None if known[point.repeats].status == "dismissed" and is_elsewhere(known[point.repeats]) else point.repeats
        )
    earlier = (id for id, other in known.items() if other.status == "dismissed" or (other.carried and other.unsettled))
    return next((id for id in earlier if has_its_words(known[id])), None)


def _objection(point: Point, checked: Checked, turn: Turn[C]) -> Objection:
    given = point.model_dump(include={"text", "title", "severity", "quote", "citation", "alternative"})
    found = {**dict(checked.place), "promise": checked.promise, "blame": checked.blame}
    return Objection(**given, **found, owners=(turn.seat,), part=turn.part)


def _enter_repeat(
    closed: Objection, point: Point, checked: Checked, turn: Turn[C], ledger: Ledger, heard: Heard[C]
) -> None:
    id = next((other.id for other in ledger.all if other.fingerprint == closed.fingerprint), None)
    if id is None and closed.dismissal:
        id = ledger.add(_objection(point, checked, turn).changed(fingerprint=closed.fingerprint), turn.seat)
        ledger.dismiss(id, closed.dismissal.reason, base=closed.dismissal.base, earlier=True)
    elif id:
        ledger.note_repeat(id, turn.seat, point.text)
    assert id
    if ledger[id].status == "dismissed":
        heard.passed_over.append(id)
    _offer(id, point, turn.seat, heard)


def _back_up(id: str, item: Point | Response, checked: Checked, seat: str, ledger: Ledger, heard: Heard[C]) -> None:
    """A response or a repeat may bring a better quote, more grounds, or a proof."""
    if isinstance(item, Response) and item.stance == "withdraw":
        return
    if checked.place.quote_verified is not None and ledger[id].quote_verified is False:
        ledger.support(id, seat, item.quote, item.citation, checked.place)
    if grounds := {name: cited for name, cited in checked if isinstance(cited, Cited) and cited.verified}:
        ledger.add_grounds(id, seat, **grounds)
    _offer(id, item, seat, heard)


def _proof_of(item: Point | Response) -> Proof | None:
    return getattr(item, "proof", None)


def _offer(id: str, item: Point | Response, seat: str, heard: Heard[C]) -> None:
    if proof := _proof_of(item):
        heard.offers.append(Offer(id, proof, seat))
