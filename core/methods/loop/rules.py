"""What numbers mean: verdicts, convergence, the fate of the claim, and the cap on confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from disputatio.core.methods.loop.replies import Prediction
from disputatio.core.methods.reply_fields import Confidence

Verdict = Literal["supported", "refuted", "partial", "disputed", "unverified"]
Fate = Literal["held", "refined", "refuted", "untested"]

VERIFIED = frozenset({"supported", "refuted", "partial"})
PASSING = frozenset({"supported", "partial"})
_ROUNDING = 1e-12  # a sum that should be zero comes out a little off it, by an amount that depends on its order


@dataclass(frozen=True)
class Tested:
    """One round, as far as the rules need it. `changed` is None until its arbitration."""

    verdicts: Sequence[Verdict]
    changed: bool | None


def judged(prediction: Prediction, value: float) -> Verdict:
    if prediction.supports_if.holds(value):
        return "supported"
    return "refuted" if prediction.refutes_if.holds(value) else "partial"


def verdict_of(prediction: Prediction, value: float | None, recomputed: float | None, tolerance: float) -> Verdict:
    if value is None:
        return "unverified"
    if recomputed is None or not math.isclose(value, recomputed, rel_tol=tolerance, abs_tol=_ROUNDING):
        return "disputed"
    verdict = judged(prediction, value)
    return verdict if verdict == judged(prediction, recomputed) else "disputed"


def converged(tested: Tested) -> bool:
    return tested.changed is False and PASSING.issuperset(tested.verdicts)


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
    return "held" if any(map(converged, own)) else "untested"


def in_sample(rounds: Sequence[Tested], *, drawn_from_the_data: bool) -> bool:
    return drawn_from_the_data or any(tested.changed for tested in rounds)


def capped(
    stated: Confidence, verdicts: Sequence[Verdict], *, degraded: bool, in_sample: bool
) -> tuple[Confidence, list[str]]:
    """The confidence that may be reported, and each reason for which it is lower than stated."""
    limits: list[tuple[bool, Confidence, str]] = [
        (VERIFIED.isdisjoint(verdicts), "low", "nothing was verified"),
        ("disputed" in verdicts, "medium", "a prediction is disputed"),
        ("unverified" in verdicts, "medium", "a prediction is unverified"),
        (in_sample, "medium", "the hypothesis was shaped on the data that tests it"),
        (degraded, "medium", "the run is degraded"),
    ]
    rank = get_args(Confidence).index
    binding = [(cap, reason) for applies, cap, reason in limits if applies and rank(cap) < rank(stated)]
    return min([stated, *(cap for cap, _ in binding)], key=rank), [reason for _, reason in binding]


def seats_of(round: int, *, rotate: bool) -> tuple[str, str]:
    """The seat that deduces and recomputes, and the seat that tests."""
    return ("b", "a") if rotate and round % 2 == 0 else ("a", "b")
