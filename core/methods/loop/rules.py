"""What numbers mean: verdicts, convergence, the fate of the claim, and the cap on confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from disputatio.core.engine.calls.reply_fields import Confidence
from disputatio.core.measuring.verdicts import Verdict
from disputatio.core.methods.loop.replies import Prediction

Fate = Literal["held", "refined", "refuted", "inconclusive", "untested"]

VERIFIED = frozenset({"supported", "refuted", "uncertain", "partial"})
UNOPPOSED = frozenset({"supported", "uncertain", "partial"})


@dataclass(frozen=True)
class Tested:
    """One round, as far as the rules need it. `changed` is None until its arbitration."""

    verdicts: Sequence[Verdict]
    changed: bool | None
    enough: bool = True  # see `is_enough`


def is_enough(verdicts: Sequence[Verdict], support: Sequence[Prediction]) -> bool:
    """For a hypothesis to hold. `support` has the predictions whose support says something beyond these rows."""
    most = len(support) > len(verdicts) / 2
    return most and any(prediction.counter_test for prediction in support) and "uncertain" not in verdicts


def converged(tested: Tested) -> bool:
    return _stands(tested) and tested.enough


def inconclusive(tested: Tested) -> bool:
    """The run ends here, since more rounds on the same rows would only fish."""
    return _stands(tested) and not tested.enough


def _stands(tested: Tested) -> bool:
    return tested.changed is False and UNOPPOSED.issuperset(tested.verdicts)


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
    if any(map(converged, own)):
        return "held"
    return "inconclusive" if any(map(inconclusive, own)) else "untested"


def in_sample(rounds: Sequence[Tested], *, drawn_from_the_data: bool) -> bool:
    return drawn_from_the_data or any(tested.changed for tested in rounds)


def capped(
    stated: Confidence, tested: Tested, *, degraded: bool, in_sample: bool, edited: bool = False
) -> tuple[Confidence, list[str]]:
    """The confidence that may be reported, and each reason for which it is lower than stated."""
    verdicts = tested.verdicts
    limits: list[tuple[bool, Confidence, str]] = [
        (VERIFIED.isdisjoint(verdicts), "low", "nothing was verified"),
        (inconclusive(tested), "low", "the data cannot tell"),
        ("uncertain" in verdicts, "medium", "a prediction is uncertain"),
        ("disputed" in verdicts, "medium", "a prediction is disputed"),
        ("unverified" in verdicts, "medium", "a prediction is unverified"),
        (in_sample, "medium", "the hypothesis was shaped on the data that tests it"),
        (edited, "medium", "a query was changed after its number was known"),
        (degraded, "medium", "the run is degraded"),
    ]
    rank = get_args(Confidence).index
    binding = [(cap, reason) for applies, cap, reason in limits if applies and rank(cap) < rank(stated)]
    return min([stated, *(cap for cap, _ in binding)], key=rank), [reason for _, reason in binding]


def seats_of(round: int, *, rotate: bool) -> tuple[str, str]:
    """The seat that deduces and recomputes, and the seat that tests."""
    return ("b", "a") if rotate and round % 2 == 0 else ("a", "b")
