"""What the roles of a lift reply, and the rules on a reply that a schema cannot hold."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from disputatio.core.engine.calls.replies import BadReply, Reply, Words, steer
from disputatio.core.measuring.replies import Condition, Exact, Measure, require_exclusive, require_inequalities

MOST_DIVERGENCES = 8

Kind = Literal["semantic", "empirical", "causal", "normative", "constraint", "uncertainty"]

_NOTHING = re.compile(r"\W*(none|nothing|no|n/?a|null|not applicable|tbd|unknown)?\W*", re.IGNORECASE)
_NO_WAY_TO_BE_WRONG = re.compile(
    r"""\W*(none|nothing|no|n/?a|null|not\ applicable)?\W*$
      | \W*(there\ is\ )?(none\W+)?(nothing|no\ (\w+\ )?(observation|evidence|result|fact|data))(\ that)?
        \ (could|would|can|will)\ (ever\ )?(overturn|change|flip|reverse|refute|alter)\ (it|this|that|my|the)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def _as_prose(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return str(value) if isinstance(value, int | float) else value


# For a field whose name invites a list, a number or a yes: any of them says the same thing as text.
Prose = Annotated[str, BeforeValidator(_as_prose)]


class Terms(Reply):
    question: Words
    success_conditions: list[str] = []
    constraints: list[str] = []
    immovable: list[str] = []
    observables: list[str] = []
    decision_format: str = ""
    missing_facts: list[str] = []


class Draft(Terms):
    better_method: Annotated[Literal["infer", "advocate", "loop"] | None, steer("Usually null.")] = None


class Solution(Reply):
    conclusion: Words
    decision_rule: str = ""
    causal_model: str = ""
    assumptions: list[str] = []
    invariants: list[str] = []
    rejected: list[str] = []
    flip_observation: Words
    confidence: Annotated[Prose, steer("low, medium or high.", grammar={"enum": ["low", "medium", "high"]})] = ""


def check_solution(solution: Solution) -> None:
    if _NO_WAY_TO_BE_WRONG.match(solution.flip_observation):
        raise BadReply("`flip_observation` must name something that could be observed and would overturn the solution.")


class Difference(Reply):
    text: Words
    type: Kind
    x_premise: str = ""
    y_premise: str = ""
    load_bearing: bool


class Comparison(Reply):
    shared_core: Prose = ""
    divergences: Annotated[list[Difference], steer("The weightiest first.", maxItems=MOST_DIVERGENCES)]
    opposed: Annotated[bool, steer("Whether the conclusions cannot both be acted on.", tiny={"const": False})] = False


def check_comparison(comparison: Comparison) -> None:
    if comparison.opposed and not any(point.load_bearing for point in comparison.divergences):
        raise BadReply(
            "The conclusions are `opposed`, but no divergence is `load_bearing`. "
            "Give the premise that leads them apart, and mark it so."
        )


class Ruling(Reply):
    finding: str = ""
    x_wins_if: Condition | None = None
    y_wins_if: Condition | None = None
    measure: Measure | None = None
    exact: Exact = False
    favours: Literal["X", "Y", "neither"] | None = None
    settles: bool | None = None  # a finding does, unless it says that it does not


def check_finding(ruling: Ruling) -> None:
    if not ruling.finding.strip():
        raise BadReply("`finding` is empty. It must say what you find, and why.")


def check_experiment(ruling: Ruling, *, census: bool = False) -> None:
    if ruling.x_wins_if and ruling.y_wins_if:
        require_exclusive(ruling.x_wins_if, ruling.y_wins_if, "`x_wins_if` and `y_wins_if`")
        if ruling.measure and not (ruling.exact or census):
            require_inequalities((ruling.x_wins_if, ruling.y_wins_if), "`x_wins_if` and `y_wins_if`")
    elif ruling.x_wins_if or ruling.y_wins_if or ruling.measure:
        raise BadReply("An experiment needs both `x_wins_if` and `y_wins_if`.")


class Steelman(Reply):
    strongest_when: Words
    lost_if_dropped: Prose = ""
    failure_without: str = ""
    still_incompatible: Prose = ""


class Review(Reply):
    faithful: bool
    misrepresented: Prose = ""


class Attempt(Reply):
    mechanism: Words
    conserves_x: Prose = ""
    conserves_y: Prose = ""
    new_element: str = ""
    selects_x_when: Words
    selects_y_when: Words
    differs_from_average_when: str = ""
    fails_if: str = ""
    cause: str = ""
    for_this_case: Words


PARTS_OF_A_RULE = ("conserves_x", "conserves_y", "new_element", "fails_if", "cause")


def check_attempt(attempt: Attempt) -> None:
    """They have defaults only so that the replies of earlier runs can be read."""
    if empty := [f"`{part}`" for part in PARTS_OF_A_RULE if _NOTHING.fullmatch(getattr(attempt, part))]:
        raise BadReply(f"A rule needs all its parts. Say in a sentence what is still missing here: {', '.join(empty)}.")


class Judgement(Reply):
    evidence: str = ""  # first, so that a model gives its reason before its answer
    passed: bool


class Tests(Reply):
    conservation: Judgement
    discrimination: Judgement
    novelty: Judgement
    non_vacuity: Judgement
    dominance: Judgement
    falsifiability: Judgement
    feasibility: Judgement

    @model_validator(mode="before")
    @classmethod
    def _however_spelt(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {re.sub(r"[\s-]", "_", name.strip().lower()): test for name, test in data.items()}


class Audit(Reply):
    tests: Tests
    causal: Judgement
    irreducible_axis: str = ""
    x_right_when: str = ""
    y_right_when: str = ""
    decided_for_this_case: str | None = None
