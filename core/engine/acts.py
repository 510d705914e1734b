"""What the moderator can do unasked. Each act is declared here, once, with the words in which a report tells of it."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored

SeatTitle = Callable[[str], str]
Front = Literal["", "console", "command", "library", "mcp"]


class _Act(Stored):
    by: str = "moderator"
    front: Front = ""  # the front end through which it came

    def told(self, title: SeatTitle) -> str:
        """What was done, to follow the name of whoever did it."""
        raise NotImplementedError


class Pause(_Act):
    kind: Literal["pause"] = "pause"

    def told(self, title: SeatTitle) -> str:
        return "paused the run"


class Proceed(_Act):
    kind: Literal["proceed"] = "proceed"

    def told(self, title: SeatTitle) -> str:
        return "let the run go on"


class Cancel(_Act):
    kind: Literal["cancel"] = "cancel"

    def told(self, title: SeatTitle) -> str:
        return "cancelled the running call"


class Stop(_Act):
    kind: Literal["stop"] = "stop"

    def told(self, title: SeatTitle) -> str:
        return "stopped the run"


class SetMode(_Act):
    kind: Literal["mode"] = "mode"
    text: str

    def told(self, title: SeatTitle) -> str:
        return f"switched to {self.text} mode"


class Extend(_Act):
    kind: Literal["extend"] = "extend"
    rounds: int = 1

    def told(self, title: SeatTitle) -> str:
        return f"extended the cap by {counted(self.rounds, 'round')}"


class Reseat(_Act):
    kind: Literal["seat"] = "seat"
    seat: str
    text: str  # the party

    def told(self, title: SeatTitle) -> str:
        return f"seated {self.text} as {title(self.seat)}"


class Note(_Act):
    kind: Literal["note"] = "note"
    text: str
    seat: str = ""  # if it is for one party alone

    def told(self, title: SeatTitle) -> str:
        return f"sent a note to {title(self.seat) if self.seat else 'all parties'}: {self.text}"


class Applied(_Act):
    """It records that fixes were written into the user's files, or taken out again."""

    kind: Literal["apply"] = "apply"
    ids: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    undone: bool = False

    def told(self, title: SeatTitle) -> str:
        verb = "took back" if self.undone else "applied"
        return f"{verb} the edits of {', '.join(self.ids)} in {', '.join(self.files)}"


class _OnEntries(_Act):
    ids: tuple[str, ...] = ()
    text: str = ""  # the reason, unless the act says otherwise

    def _said(self, verb: str, detail: str = "") -> str:
        return " ".join(filter(None, [verb, ", ".join(self.ids), detail])) + (f": {self.text}" if self.text else "")


class Object(_OnEntries):
    """`text` is the objection. `ids` holds the id that it is to have, where that was given out beforehand."""

    kind: Literal["object"] = "object"
    severity: str = "medium"
    at: str = ""  # PATH:LINE or PATH:FIRST-LAST
    place: dict[str, Any] = {}  # what code found there when the act was made

    def told(self, title: SeatTitle) -> str:
        return self._said("raised", f"an objection ({self.severity})" + (f" at {self.at}" if self.at else ""))


class Retract(_OnEntries):
    """It takes back an objection of the moderator's own."""

    kind: Literal["retract"] = "retract"

    def told(self, title: SeatTitle) -> str:
        return self._said("took back")


class Uphold(_OnEntries):
    kind: Literal["uphold"] = "uphold"

    def told(self, title: SeatTitle) -> str:
        return self._said("upheld")


class Dismiss(_OnEntries):
    kind: Literal["dismiss"] = "dismiss"

    def told(self, title: SeatTitle) -> str:
        return self._said("dismissed")


class Reopen(_OnEntries):
    kind: Literal["reopen"] = "reopen"

    def told(self, title: SeatTitle) -> str:
        return self._said("reopened")


class Split(_OnEntries):
    kind: Literal["split"] = "split"
    parts: tuple[str, ...] = ()

    def told(self, title: SeatTitle) -> str:
        return self._said("split", f"into: {'; '.join(self.parts)}")


class Merge(_OnEntries):
    """`text` is the merged objection."""

    kind: Literal["merge"] = "merge"

    def told(self, title: SeatTitle) -> str:
        return self._said("merged")


class Grade(_OnEntries):
    kind: Literal["grade"] = "grade"
    severity: str

    def told(self, title: SeatTitle) -> str:
        return self._said("graded", f"as {self.severity}")


RunAct = Pause | Proceed | Cancel | SetMode | Extend | Reseat | Applied  # these take effect at once
LedgerAct = Object | Retract | Uphold | Dismiss | Reopen | Split | Merge | Grade  # these wait for a checkpoint
Act = Annotated[RunAct | LedgerAct | Stop | Note, Field(discriminator="kind")]


@cache
def _reader() -> TypeAdapter[Act]:
    return TypeAdapter(Act)


def act_of(fields: Mapping[str, Any]) -> Act:
    """The act that `kind` names."""
    return _reader().validate_python(fields)
