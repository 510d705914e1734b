"""What the moderator's acts do to the ledger."""

from collections.abc import Callable
from dataclasses import dataclass

from disputatio.core.base.options import SEVERITIES
from disputatio.core.engine.acts import LedgerAct as Act
from disputatio.core.engine.halts import ActRefused
from disputatio.core.review.ledger import Ledger, NotAllowed
from disputatio.core.review.objection import MODERATOR, Objection


@dataclass(frozen=True)
class Acts:
    ledger: Ledger
    critics: tuple[str, ...]
    part_named_in: Callable[[str], int]
    defects_are_final: bool  # not even the moderator may dismiss one

    def apply(self, act: Act) -> None:
        try:
            self._apply(act, [id.strip().upper() for id in act.ids])
        except NotAllowed as error:
            raise ActRefused(str(error)) from None

    def _apply(self, act: Act, named: list[str]) -> None:
        ledger = self.ledger
        if act.kind == "object":
            self._object(act.text.strip(), act.severity)
        elif act.kind == "merge":
            ledger.merge(named, act.text, MODERATOR)
        elif len(named) != 1:
            raise NotAllowed(f"To {act.kind}, name exactly one objection.")
        elif act.kind == "split":
            ledger.split(named[0], act.parts, MODERATOR)
        elif act.kind == "uphold":
            ledger.uphold(named[0], act.text)
        elif act.kind == "grade":
            ledger.grade(named[0], act.severity, MODERATOR, act.text)
        elif self.defects_are_final and ledger[named[0]].confirmed:
            raise NotAllowed(f"{named[0]} is a confirmed defect, which a binding run cannot dismiss.")
        else:
            ledger.dismiss(named[0], act.text)

    def _object(self, text: str, severity: str) -> None:
        if not text or severity not in SEVERITIES:
            raise NotAllowed(f"An objection needs a text, and a severity among {', '.join(SEVERITIES)}.")
        origin, part = self.ledger.rules.moderators_origin, self.part_named_in(text)
        self.ledger.add(Objection(text, severity, self.critics, origin=origin, part=part), MODERATOR)
