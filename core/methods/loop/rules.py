"""What numbers mean: verdicts, convergence, the fate of the claim, and the cap on confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from disputatio.core.engine.calls.reply_fields import Confidence
from disputatio.core.measuring.verdicts import Verdict

Fate = Literal["held", "refined", "refuted", "overstated", "unconfirmed", "inconclusive", "untested"]
Ending = Literal["converged", "refuted", "overstated", "unconfirmed", "inconclusive"]

VERIFIED = frozenset({"supported", "refuted", "uncertain", "partial"})

_FATES: dict[Ending | None, Fate] = {
    "converged": "held",
    "overstated": "overstated",
    "unconfirmed": "unconfirmed",
    "inconclusive": "inconclusive",
}


@dataclass(frozen=True)
class Tested:
    """One round, as far as the rules need it. `changed` is None until its arbitration."""

    verdicts: Sequence[Verdict]
    changed: bool | None
    enough: bool = True  # its numbers are enough for a hypothesis to hold
    in_sample: bool = False  # these rows cannot confirm it
    rows: Literal["all", "open", "sealed"] = "all"


def ending(tested: Tested) -> Ending | None:
    """How the run ends with this round, if it does. More rounds on the same rows would only fish."""
    if tested.changed is not False or tested.rows == "open":
        return None
    if "refuted" in tested.verdicts:
        return "refuted" if tested.rows == "sealed" else None
    if "partial" in tested.verdicts:
        return "overstated"
    if tested.rows == "all" and not VERIFIED.issuperset(tested.verdicts):
        return None
    return "unconfirmed" if tested.in_sample else "converged" if tested.enough else "inconclusive"


def is_final(tested: Tested, *, at_cap: bool) -> bool:
    """Whether the seal is to be opened: the wording stands, and no further round could mend a measure."""
    return tested.rows == "open" and tested.changed is False and (at_cap or VERIFIED.issuperset(tested.verdicts))


def of_the_claim(rounds: Sequence[Tested]) -> Sequence[Tested]:
    """The rounds that tested the claim itself: all up to its first change."""
    return rounds[: next((number for number, tested in enumerate(rounds, 1) if tested.changed), len(rounds))]


def fate_of(rounds: Sequence[Tested]) -> Fate:
    """No later round undoes a refutation, and a claim has held only when all its tests were made."""
    own = of_the_claim(rounds)
    verdicts = {verdict for tested in own for verdict in tested.verdicts}
    if "refuted" in verdicts:
        return "refuted"
    if verdicts & VERIFIED and own[-1].changed:
        return "refined"
    return _FATES.get(ending(own[-1]) if own else None, "untested")


def capped(stated: Confidence, tested: Tested, *, degraded: bool, edited: bool = False) -> tuple[Confidence, list[str]]:
    """The confidence that may be reported, and each reason for which it is lower than stated."""
    verdicts, ended = tested.verdicts, ending(tested)
    limits: list[tuple[bool, Confidence, str]] = [
        (VERIFIED.isdisjoint(verdicts), "low", "nothing was verified"),
        (ended in ("refuted", "overstated"), "low", "the numbers are against it"),
        (ended in ("inconclusive", "unconfirmed") and not tested.enough, "low", "the data cannot tell"),
        ("uncertain" in verdicts, "medium", "a prediction is uncertain"),
        ("disputed" in verdicts, "medium", "a prediction is disputed"),
        ("unverified" in verdicts, "medium", "a prediction is unverified"),
        (tested.in_sample, "medium", "no new rows have confirmed it"),
        (edited, "medium", "a query was changed after its number was known"),
        (degraded, "medium", "the run is degraded"),
    ]
    rank = get_args(Confidence).index
    binding = [(cap, reason) for applies, cap, reason in limits if applies and rank(cap) < rank(stated)]
    return min([stated, *(cap for cap, _ in binding)], key=rank), [reason for _, reason in binding]


def seats_of(round: int, *, rotate: bool) -> tuple[str, str]:
    """The seat that deduces and recomputes, and the seat that tests."""
    return ("b", "a") if rotate and round % 2 == 0 else ("a", "b")
