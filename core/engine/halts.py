"""The ways in which a run ends without an outcome."""

from disputatio.core.base.stored import Stored
from disputatio.core.errors import Exit


class Halt(Exception):
    pass


class Waiting(Halt):
    """A question needs an answer, and no moderator is present."""


class Stopped(Halt):
    """The moderator ended the run."""


class Failure(Stored):
    party: str | None = None
    role: str | None = None
    message: str


class CallFailure(Halt):
    """A role gave no usable reply. `kind` is a fault's kind, or `cancelled` or `too_large`."""

    def __init__(self, kind: str, message: str, *, party: str, role: str, seat: str) -> None:
        super().__init__(f"{party} ({role}): {message}")
        self.kind = kind
        self.seat = seat
        self.failure = Failure(party=party, role=role, message=message)

    @property
    def exit_code(self) -> Exit:
        return Exit.UNUSABLE_REPLY if self.kind == "unusable" else Exit.CALL_FAILED


class ActRefused(Exception):
    """The rules do not allow this act of the moderator's. The run goes on."""
