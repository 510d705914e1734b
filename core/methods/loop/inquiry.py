"""What a loop has found so far."""

from dataclasses import dataclass, field, replace

from disputatio.core.engine.calls.reply_fields import Confidence
from disputatio.core.measuring.measurer import Drawn
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.seal import Seal
from disputatio.core.measuring.verdicts import Verdict, rows_to_tell, supported_together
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
    open: "Score | None" = None  # on the open rows, where this one is of the sealed ones

    @property
    def supports(self) -> bool:
        return self.verdict == "supported" and not self.measured.these_rows_only

    @property
    def query_was_edited(self) -> bool:
        """After the number that decides was known."""
        return not self.open and bool({"measure", "recompute"}.intersection(self.edited))

    @property
    def rows_to_tell(self) -> int | None:
        return rows_to_tell(self.measured, self.prediction.supports_if) if self.verdict == "uncertain" else None


@dataclass
class Round:
    number: int
    hypothesis: str
    scores: list[Score]
    missed: list[str]  # by the tester's account
    arbitration: Arbitration | None = None
    halves_disagree: bool = False  # the open half of the same rows speaks against it

    def with_sealed(self, scores: list[Score], *, halved: bool) -> "Round":
        against = halved and not {"refuted", "partial"}.isdisjoint(self.verdicts)
        return replace(self, scores=scores, halves_disagree=against)

    @property
    def verdicts(self) -> list[Verdict]:
        return [score.verdict for score in self.scores]

    @property
    def is_sealed(self) -> bool:
        return any(score.open for score in self.scores)

    @property
    def subgroups(self) -> list[Score]:
        return [score for score in self.scores if score.prediction.subgroup]

    @property
    def subgroups_supported(self) -> bool | None:
        """Each subgroup has only a part of the rows, so they are tested together. None if there is none."""
        verdicts = {score.verdict for score in self.subgroups}
        if not verdicts <= {"supported", "uncertain"}:
            return False
        tests = [(score.measured, score.prediction.supports_if) for score in self.subgroups]
        return ("uncertain" not in verdicts or supported_together(tests)) if tests else None

    @property
    def subgroup_words(self) -> str:
        if len(self.subgroups) < 2:
            return ""
        ids = ", ".join(score.id for score in self.subgroups)
        return f"Taken together, the subgroups ({ids}) are {'' if self.subgroups_supported else 'not '}supported."

    @property
    def is_enough(self) -> bool:
        """For a hypothesis to hold. Support that describes only these very rows is not enough by itself."""
        whole = all(score.verdict == "supported" for score in self.scores if not score.prediction.subgroup)
        beyond = any(not score.measured.these_rows_only for score in self.scores)
        return whole and beyond and self.subgroups_supported is not False and not self.halves_disagree

    @property
    def rows_to_tell(self) -> int | None:
        """The most that a prediction on all the rows needs; without one, the least that a subgroup does."""
        needed = [(score.prediction.subgroup, rows) for score in self.scores if (rows := score.rows_to_tell)]
        whole = [rows for subgroup, rows in needed if not subgroup]
        if whole or self.subgroups_supported is not False:
            return max(whole, default=None)
        return min((rows for _, rows in needed), default=None)


@dataclass
class Inquiry:
    claim: str
    abduced: bool
    definition: Definition  # as last refined
    corpus_id: str  # of the files that it is tested on
    seal: Seal | None = None
    rounds: list[Round] = field(default_factory=list)
    degraded: bool = False

    @property
    def tested(self) -> list[rules.Tested]:
        sealing = bool(self.seal and self.seal.sealed)
        return [
            rules.Tested(
                round.verdicts,
                round.arbitration.changed if round.arbitration else None,
                round.is_enough,
                bool(self._flaw(round)),
                "sealed" if round.is_sealed else "open" if sealing else "all",
            )
            for round in self.rounds
        ]

    @property
    def fate(self) -> rules.Fate:
        return rules.fate_of(self.tested)

    @property
    def ending(self) -> rules.Ending | None:
        return rules.ending(self.tested[-1]) if self.rounds else None

    @property
    def flaw(self) -> str:
        """Why the latest numbers cannot confirm the hypothesis, whatever they say."""
        return self._flaw(self.rounds[-1] if self.rounds else None)

    def _flaw(self, round: Round | None) -> str:
        if self.seal and self.seal.flaw:
            return self.seal.flaw
        if round and round.is_sealed:
            for score in round.scores:
                if beyond := [one.measured for one in (score, score.open) if one and one.measured.beyond_the_seal]:
                    return f"the sealed rows cannot show {score.id}, since {beyond[0].no_interval}"
                if score.measured.value is None:
                    return f"the sealed rows cannot show {score.id}, since it gives no number there"
            return ""
        if self.abduced:
            return "it was found on the rows that test it"
        reshaped = any(
            one.arbitration and one.arbitration.changed for one in self.rounds[: round.number if round else 0]
        )
        return "it was reshaped on the rows that test it" if reshaped else ""

    @property
    def confidence(self) -> tuple[Confidence, list[str]]:
        """As code caps it, with the reasons. That of an earlier round says nothing of the latest numbers."""
        last = self.rounds[-1] if self.rounds else None
        if not (last and last.arbitration):
            return "low", []
        edited = any(score.query_was_edited for score in last.scores)
        return rules.capped(last.arbitration.confidence, self.tested[-1], degraded=self.degraded, edited=edited)

    @property
    def first_hypothesis(self) -> str:
        return self.rounds[0].hypothesis if self.rounds else self.definition.hypothesis

    @property
    def changes(self) -> int:
        return sum(bool(tested.changed) for tested in self.tested)

    @property
    def missed(self) -> list[str]:
        items: list[str] = []
        for round in self.rounds:
            items += [*round.missed, *(round.arbitration.missed if round.arbitration else [])]
        return list(dict.fromkeys(items))

    def add(self, round: Round) -> None:
        self.rounds[round.number - 1 :] = [round]

    def arbitrate(self, reply: Arbitration, *, degraded: bool) -> None:
        """Unless it is declared as changed, the hypothesis keeps the very words that were tested."""
        self.rounds[-1].arbitration, self.degraded = reply, degraded
        if reply.changed:
            rule = reply.extraction_rule.strip() or self.definition.extraction_rule
            changes = {"hypothesis": reply.hypothesis, "extraction_rule": rule, "false_if": ""}
            self.definition = self.definition.model_copy(update=changes)
