"""A proof as a critic writes it. One that breaks a rule is still a valid reply: it becomes an `error`."""

from typing import Annotated

from disputatio.core.engine.calls.replies import Reply, steer
from disputatio.core.workspace.edits import Edit


class NewFile(Reply):
    path: Annotated[str, steer("Where to add it. No file may be there yet.")] = ""
    content: Annotated[str, steer(maxLength=8000)] = ""


class Proof(Reply):
    files: Annotated[list[NewFile], steer("New files that the command needs, such as a test.")] = []
    command: Annotated[str, steer("A shell line that fails because of the flaw, and passes without it.")] = ""
    fix: Annotated[list[Edit], steer("The least edit to the project that makes it pass; may be empty.")] = []


Offered = Annotated[Proof | None, steer("A test that shows the flaw, or null.")]


class Repair(Reply):
    proof: Annotated[Proof | None, steer("The whole proof, corrected; or null to give it up.")] = None
