"""The hypotheses and what has been done to them. Only a number, against a registered condition, eliminates one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.measuring.verdicts import judge
from disputatio.core.methods.infer.replies import Review, Rival

Status = Literal["open", "supported", "eliminated"]

_MARKS: dict[str, Status] = {"supported": "supported", "refuted": "eliminated"}


@dataclass
class Hypothesis:
    id: str
    rival: Rival
    status: Status = "open"


@dataclass(frozen=True)
class Experiment:
    round: int
    text: str
    expectations: Mapping[str, Condition]
    taken: Taken
    marks: Mapping[str, Status]

    @property
    def uncertain(self) -> list[str]:
        """The hypotheses of which its number could say nothing."""
        return [id for id in self.expectations if id not in self.marks and self.taken.value is not None]

    @property
    def deferred(self) -> bool:
        return self.taken.value is None and not self.taken.error


@dataclass(frozen=True)
class Reviewed:
    round: int
    id: str
    review: Review


@dataclass
class Board:
    hypotheses: dict[str, Hypothesis] = field(default_factory=dict)
    log: list[Experiment | Reviewed] = field(default_factory=list)

    @property
    def standing(self) -> list[Hypothesis]:
        return [hypothesis for hypothesis in self.hypotheses.values() if hypothesis.status != "eliminated"]

    @property
    def experiments(self) -> list[Experiment]:
        return [step for step in self.log if isinstance(step, Experiment)]

    @property
    def survivor(self) -> Hypothesis | None:
        """Being the last one left is not enough: it must have passed a test of its own."""
        standing = self.standing
        return standing[0] if len(standing) == 1 and standing[0].status == "supported" else None

    @property
    def finding(self) -> Reviewed | None:
        return next((step for step in self.log if isinstance(step, Reviewed) and step.review.upheld), None)

    @property
    def only_deferred_remain(self) -> bool:
        """The last test was deferred, and so was the one before it, or else all that is undecided waits for one."""
        experiments = self.experiments
        if not experiments or not experiments[-1].deferred:
            return False
        waiting = {id for experiment in experiments if experiment.deferred for id in experiment.expectations}
        undecided = [hypothesis for hypothesis in self.standing if hypothesis.status == "open"] or self.standing
        twice = len(experiments) > 1 and experiments[-2].deferred
        return twice or all(hypothesis.id in waiting for hypothesis in undecided)

    def add(self, rivals: Iterable[Rival]) -> list[Hypothesis]:
        added = [Hypothesis(f"H{number}", rival) for number, rival in enumerate(rivals, len(self.hypotheses) + 1)]
        self.hypotheses |= {hypothesis.id: hypothesis for hypothesis in added}
        return added

    def at_stake(self, expectations: Mapping[str, Condition]) -> dict[str, Condition]:
        """An eliminated hypothesis stays so, whatever a later test expects of it."""
        return {one.id: expectations[one.id] for one in self.standing if one.id in expectations}

    def record(self, round: int, text: str, expectations: Mapping[str, Condition], taken: Taken) -> Experiment:
        expected = self.at_stake(expectations)
        if known := next((one for one in self.experiments if _repeats(taken, one.taken)), None):
            taken = taken.model_copy(update={"exploratory": f"its number was known from round {known.round}"})
        marks: dict[str, Status] = {}
        if taken.value is not None:
            verdicts = {id: judge(taken, when, when.opposite) for id, when in expected.items()}
            marks = {id: _MARKS[verdict] for id, verdict in verdicts.items() if verdict in _MARKS}
        for id, status in marks.items():
            self.hypotheses[id].status = status
        experiment = Experiment(round, text, expected, taken, marks)
        self.log.append(experiment)
        return experiment

    def review(self, round: int, hypothesis: Hypothesis, review: Review) -> None:
        """A refusal eliminates nothing, but the hypothesis needs a new test before it is reviewed again."""
        self.log.append(Reviewed(round, hypothesis.id, review))
        if not review.upheld:
            hypothesis.status = "open"


def _repeats(taken: Taken, earlier: Taken) -> bool:
    """The same code, or other code for the same fraction. Whole numbers often agree by chance."""
    if not (taken.measure and earlier.measure) or taken.value is None or taken.value != earlier.value:
        return False
    return taken.measure.code.split() == earlier.measure.code.split() or not (taken.value * 100).is_integer()
