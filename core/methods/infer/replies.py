"""What the roles of strong inference reply, and the rules of a reply that a schema cannot hold."""

from collections.abc import Collection
from typing import Annotated

from disputatio.core.engine.calls.replies import BadReply, Id, Reply, Words, require_each, steer
from disputatio.core.engine.calls.reply_fields import Confidence, Items
from disputatio.core.measuring.replies import AnyMeasure, Condition, Exact, require_inequalities


class Rival(Reply):
    text: Annotated[Words, steer("One specific cause, in a sentence.")]
    grounds: Annotated[Items, steer("What in the material points to it.")] = []
    ruled_out_by: Annotated[str, steer("An observation that would eliminate it.")] = ""


class Rivals(Reply):
    hypotheses: Annotated[list[Rival], steer("The most likely first.", minItems=2, maxItems=4)]


class Expectation(Reply):
    id: Id
    holds_if: Annotated[Condition, steer("What the number must be if this hypothesis is true.")]


class Design(Reply):
    text: Annotated[Words, steer("The test, and the one number that it comes to, with its unit.")]
    measure: Annotated[AnyMeasure | None, steer("Null if a person must run the test.")]
    expectations: Annotated[list[Expectation], steer(minItems=1)]
    exact: Exact = False


class Review(Reply):
    reason: Annotated[str, steer("Why the evidence does or does not establish this cause.")] = ""
    upheld: bool
    confidence: Confidence = "low"
    fix: Annotated[str, steer("If upheld: what to do now.")] = ""
    prevention: Annotated[str, steer("If upheld: what keeps it from happening again.")] = ""
    rivals: Annotated[list[Rival], steer("If not upheld: causes that nobody has named yet.", maxItems=3)] = []


def check_rivals(reply: Rivals) -> None:
    if not 2 <= len(reply.hypotheses) <= 4:
        raise BadReply(f"`hypotheses` needs two to four items, and has {len(reply.hypotheses)}.")


def check_design(reply: Design, known: Collection[str], *, census: bool = False) -> None:
    """A test need not bear on every hypothesis."""
    given = [expectation.id for expectation in reply.expectations]
    if not any(id in known for id in given):
        raise BadReply("`expectations` must name at least one of the hypotheses that still stand, by its id.")
    require_each("expectations", given, [id for id in known if id in given])
    if reply.measure and reply.measure.language != "shell" and not (reply.exact or census):
        require_inequalities((expectation.holds_if for expectation in reply.expectations), "`expectations`")
