"""What a loop has found so far."""

from dataclasses import dataclass, field

from disputatio.core.engine.calls.reply_fields import Confidence
from disputatio.core.measuring.measurer import Drawn
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.verdicts import Verdict, rows_to_tell
from disputatio.core.methods.loop import rules
from disputatio.core.methods.loop.replies import Arbitration, Definition, Prediction


@dataclass(frozen=True)
class Example:
    text: str
    counter: bool
    found: bool | None  # None: the check could not be finished

    def __str__(self) -> str:
        mark = {True: "found in the corpus", False: "NOT found in the corpus", None: "not checked"}[self.found]
        return f"{'Counterexample' if self.counter else 'Example'} ({mark}): {self.text}"


@dataclass(frozen=True)
class Score:
    id: str
    prediction: Prediction
    measured: Taken
    recomputed: Taken
    examples: tuple[Example, ...]
    verdict: Verdict
    edited: tuple[str, ...] = ()  # by the moderator: any of thresholds, measure and recompute
    drawn: Drawn | None = None

    @property
    def supports(self) -> bool:
        return self.verdict == "supported" and not self.measured.these_rows_only

    @property
    def query_was_edited(self) -> bool:
        return bool({"measure", "recompute"}.intersection(self.edited))

    @property
    def rows_to_tell(self) -> int | None:
        if self.verdict not in ("uncertain", "partial"):
            return None
        return rows_to_tell(self.measured, *self.prediction.conditions)


@dataclass
class Round:
    number: int
    hypothesis: str
    scores: list[Score]
    missed: list[str]  # by the tester's account
    arbitration: Arbitration | None = None
    with_intervals: bool = True  # before them, any round without a refutation was enough

    @property
    def tested(self) -> rules.Tested:
        changed = self.arbitration.changed if self.arbitration else None
        verdicts = [score.verdict for score in self.scores]
        enough = rules.is_enough(verdicts, [score.prediction for score in self.scores if score.supports])
        return rules.Tested(verdicts, changed, enough or not self.with_intervals)

    @property
    def rows_to_tell(self) -> int | None:
        """The most that an uncertain prediction needs; without one, the most that a partial one does."""
        uncertain = [score for score in self.scores if score.verdict == "uncertain"]
        return max(filter(None, (score.rows_to_tell for score in uncertain or self.scores)), default=None)


@dataclass
class Inquiry:
    claim: str
    abduced: bool
    drawn_from_the_data: bool  # that now tests it
    definition: Definition  # as last refined
    corpus_id: str  # of the files that it is tested on
    rounds: list[Round] = field(default_factory=list)
    confidence: Confidence = "low"
    lowered_because: list[str] = field(default_factory=list)

    @property
    def tested(self) -> list[rules.Tested]:
        return [round.tested for round in self.rounds]

    @property
    def fate(self) -> rules.Fate:
        return rules.fate_of(self.tested)

    @property
    def converged(self) -> bool:
        return bool(self.rounds) and rules.converged(self.rounds[-1].tested)

    @property
    def inconclusive(self) -> bool:
        return bool(self.rounds) and rules.inconclusive(self.rounds[-1].tested)

    @property
    def first_hypothesis(self) -> str:
        return self.rounds[0].hypothesis if self.rounds else self.definition.hypothesis

    @property
    def changes(self) -> int:
        return sum(bool(tested.changed) for tested in self.tested)

    @property
    def in_sample(self) -> bool:
        return rules.in_sample(self.tested, drawn_from_the_data=self.drawn_from_the_data)

    @property
    def missed(self) -> list[str]:
        items: list[str] = []
        for round in self.rounds:
            items += [*round.missed, *(round.arbitration.missed if round.arbitration else [])]
        return list(dict.fromkeys(items))

    def add(self, round: Round) -> None:
        """The confidence of an earlier round says nothing of these numbers."""
        self.rounds[round.number - 1 :] = [round]
        self.confidence, self.lowered_because = "low", []

    def arbitrate(self, reply: Arbitration, *, degraded: bool) -> None:
        """Unless it is declared as changed, the hypothesis keeps the very words that were tested."""
        last = self.rounds[-1]
        last.arbitration = reply
        if reply.changed:
            rule = reply.extraction_rule.strip() or self.definition.extraction_rule
            changes = {"hypothesis": reply.hypothesis, "extraction_rule": rule, "false_if": ""}
            self.definition = self.definition.model_copy(update=changes)
        self.confidence, self.lowered_because = rules.capped(
            reply.confidence,
            last.tested,
            degraded=degraded,
            in_sample=self.in_sample,
            edited=any(score.query_was_edited for score in last.scores),
        )
