"""What the moderator's acts do to the ledger, during a run and after it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import assert_never

from pydantic import ValidationError

from disputatio.core.base.options import SEVERITIES
from disputatio.core.engine import acts
from disputatio.core.engine.halts import ActRefused
from disputatio.core.review.ledger import Ledger, NotAllowed
from disputatio.core.review.objection import MODERATOR, Objection


def reserved_ids(received: Iterable[acts.Act]) -> set[str]:
    """Those that `disputatio object` has given out while the run was halted."""
    return {id for act in received if isinstance(act, acts.Object) for id in act.ids}


@dataclass(frozen=True)
class Chair:
    ledger: Ledger
    critics: tuple[str, ...]
    base: str = ""  # of a diff
    part_of: Callable[[Objection], int] = lambda objection: 0

    def apply(self, act: acts.LedgerAct) -> None:
        """Raises ActRefused, having changed nothing."""
        named = [id.strip().upper() for id in act.ids]
        try:
            self._apply(act, named)
        except NotAllowed as error:
            raise ActRefused(str(error)) from None

    def _apply(self, act: acts.LedgerAct, named: list[str]) -> None:
        ledger = self.ledger
        if isinstance(act, acts.Retract) and not named:  # the latest, whose id was not known when this was sent
            named = [objection.id for objection in ledger.unsettled if objection.origin == MODERATOR][-1:]
        if not isinstance(act, acts.Object | acts.Merge) and len(named) != 1:
            raise NotAllowed(f"To {act.kind}, name exactly one objection.")
        match act:
            case acts.Object():
                self._object(act, named)
            case acts.Merge():
                ledger.merge(named, act.text, MODERATOR)
            case acts.Split():
                ledger.split(named[0], act.parts, MODERATOR)
            case acts.Uphold():
                ledger.uphold(named[0], act.text)
            case acts.Grade():
                ledger.grade(named[0], act.severity, MODERATOR, act.text)
            case acts.Dismiss():
                if ledger.rules.binding and ledger[named[0]].confirmed:
                    raise NotAllowed(f"{named[0]} is a confirmed defect, which a binding run cannot dismiss.")
                ledger.dismiss(named[0], act.text, base=self.base)
            case acts.Reopen():
                ledger.reopen(named[0], MODERATOR, act.text)
            case acts.Retract():
                ledger.retract(named[0])
            case _:
                assert_never(act)

    def _object(self, act: acts.Object, named: list[str]) -> None:
        given = {
            "id": "".join(named[:1]),
            "text": act.text.strip(),
            "severity": act.severity,
            "citation": act.at or None,
        }
        try:
            objection = Objection.model_validate(act.place | given | {"origin": MODERATOR, "owners": self.critics})
        except ValidationError:
            raise NotAllowed(f"An objection's severity is one of {', '.join(SEVERITIES)}.") from None
        if not objection.text:
            raise NotAllowed("An objection needs a text.")
        self.ledger.add(objection.changed(part=self.part_of(objection)), MODERATOR)
