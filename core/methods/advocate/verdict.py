"""Code holds the advocate's verdict to the ledger."""

from collections.abc import Iterable, Sequence

from disputatio.core.review.objection import Objection

VERDICTS = ("APPROVE", "CONDITIONAL", "REJECT")  # from the best to the worst
_AT_BEST = {"critical": "REJECT", "high": "CONDITIONAL"}  # with an unsettled objection of this severity


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index)


def held(verdict: str, unsettled: Sequence[Objection]) -> str:
    return worst([verdict, *(_AT_BEST.get(objection.severity, verdict) for objection in unsettled)])


def grave(unsettled: Sequence[Objection]) -> list[Objection]:
    return [objection for objection in unsettled if objection.severity in _AT_BEST]
