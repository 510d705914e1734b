"""What the loop's roles reply, and the rules of a reply that a schema cannot hold."""

from collections.abc import Sequence
from typing import Annotated

from disputatio.core.engine.calls.replies import BadReply, Id, Reply, Words, require_each, steer
from disputatio.core.engine.calls.reply_fields import Confidence, Items
from disputatio.core.measuring.replies import (
    Condition,
    Drawing,
    Exact,
    Measure,
    require_exclusive,
    require_inequalities,
)


class Candidate(Reply):
    hypothesis: Annotated[Words, steer("One refutable sentence that stands alone, without the numbers you saw.")]
    observations: Annotated[Items, steer("What you saw in the corpus that suggests it.")] = []
    alternative: Annotated[str, steer("The strongest other explanation of those observations.")] = ""
    discriminator: Annotated[str, steer("What could be measured to tell the two apart.")] = ""


class Abduction(Reply):
    candidates: Annotated[list[Candidate], steer(minItems=2, maxItems=4)]


class Selection(Reply):
    reason: str = ""
    choice: Annotated[int, steer("The number of the candidate, from 1.")]


class Definition(Reply):
    hypothesis: Annotated[Words, steer("One refutable sentence that does not say whose it is.")]
    extraction_rule: Annotated[Words, steer("Which records count, and how each term is read from them.")]
    false_if: Annotated[Words, steer("What in the corpus would show it to be false.")]


class Prediction(Reply):
    text: Annotated[Words, steer("What must be so if the hypothesis is true.")]
    quantity: Annotated[Words, steer("The one number to compute, with its unit, and no hint of its expected value.")]
    supports_if: Condition
    refutes_if: Condition
    counter_test: Annotated[
        bool, steer("True if it looks where the hypothesis is most likely to fail.", tiny={"enum": [True]})
    ] = False
    subgroup: Annotated[
        bool,
        steer("True if it repeats another prediction's test within one of several subgroups.", tiny={"enum": [False]}),
    ] = False
    exact: Exact = False

    @property
    def conditions(self) -> tuple[Condition, Condition]:
        return self.supports_if, self.refutes_if


class Deduction(Reply):
    predictions: Annotated[list[Prediction], steer(minItems=3, maxItems=5)]


class Measured(Reply):
    id: Id
    measure: Annotated[Measure | None, steer("Null only if the corpus cannot give this quantity.")]


class MeasuredPrediction(Measured):
    examples: Annotated[Items, steer("Up to three cases that fit the prediction.", tiny={"maxItems": 1})] = []
    counterexamples: Annotated[Items, steer("Up to three cases that go against it.", tiny={"maxItems": 1})] = []
    table: Annotated[
        Drawing | None, steer("A picture of what lies behind the number, or null.", tiny={"anyOf": [{"type": "null"}]})
    ] = None


class Induction(Reply):
    findings: list[MeasuredPrediction]
    missed: Annotated[Items, steer("Patterns in the corpus that the predictions overlook.")] = []


class Recompute(Reply):
    findings: list[Measured]


class Arbitration(Reply):
    overreach: Annotated[Items, steer("Where the hypothesis claims more than the numbers show.")] = []
    missed: Annotated[Items, steer("What the numbers show that the hypothesis leaves out.")] = []
    reason: Annotated[str, steer("Why it must change, or may stand.")] = ""
    changed: Annotated[bool, steer("True if the hypothesis must now say something different.")]
    hypothesis: Annotated[Words, steer("The refined hypothesis in one sentence, or the same one if it stands.")]
    extraction_rule: Annotated[str, steer("The whole new rule if the refined hypothesis needs one; else empty.")] = ""
    confidence: Confidence
    moved: Annotated[
        str | None, steer("If it is no longer the first hypothesis: what of that one it has given up.")
    ] = None


def prediction_ids(predictions: Sequence[Prediction]) -> dict[str, Prediction]:
    return {f"P{number}": prediction for number, prediction in enumerate(predictions, 1)}


def check_abduction(reply: Abduction) -> None:
    if not 2 <= len(reply.candidates) <= 4:
        raise BadReply(f"`candidates` needs two to four items, and has {len(reply.candidates)}.")


def check_selection(reply: Selection, candidates: int) -> None:
    if not 1 <= reply.choice <= candidates:
        raise BadReply(f"`choice` must be from 1 to {candidates}, not {reply.choice}.")


def check_conditions(prediction: Prediction, what: str, *, census: bool) -> None:
    require_exclusive(*prediction.conditions, what)
    if not (prediction.exact or census):
        require_inequalities(prediction.conditions, what)


def check_deduction(reply: Deduction, *, census: bool = False) -> None:
    """Every fault is named at once, since there is only one correction."""
    faults = []
    if not 3 <= len(reply.predictions) <= 5:
        faults.append(f"`predictions` needs three to five items, and has {len(reply.predictions)}.")
    if not any(prediction.counter_test for prediction in reply.predictions):
        faults.append("At least one prediction must be a counter-test, with `counter_test` true.")
    for id, prediction in prediction_ids(reply.predictions).items():
        try:
            check_conditions(prediction, f"{id}: `supports_if` and `refutes_if`", census=census)
        except BadReply as fault:
            faults.append(str(fault))
    if faults:
        raise BadReply(" ".join(faults))


def check_findings(reply: Induction | Recompute, wanted: Sequence[str], known: Sequence[str]) -> None:
    """A later attempt need not repeat what already has a number, but it may."""
    given = [finding.id for finding in reply.findings]
    require_each("findings", given, [id for id in known if id in wanted or id in given])
