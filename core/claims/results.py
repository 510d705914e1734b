"""Between a contradiction and a method: what a run on it is asked, and what a finished run leaves in the register."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from disputatio.core.base.plain import one_line, visible
from disputatio.core.claims import checks, wording
from disputatio.core.claims.filing import Clash, Filed, file_result, record_result
from disputatio.core.claims.model import Claim, Evidence, Ground, Record
from disputatio.core.claims.register import Register
from disputatio.core.claims.words import key, same_words
from disputatio.core.engine.blocks import Memory, Outcome, Side

# What a claim that held against data weighs, by the run's confidence.
HELD_WEIGHTS = {"low": 0.25, "medium": 0.5, "high": 1.0}
# That one claim failed says little for its rivals, so by default it takes two corpora to settle for one of them.
REFUTED_WEIGHT = -0.5
_NAMES_A_CLAIM = re.compile(r"\W*(C\d+)\W*?(?::|$)", re.IGNORECASE)
_CUT = " [... the rest is in the run's report]"


@dataclass(frozen=True)
class Finished:
    """A run that has an outcome."""

    id: str
    method: str
    outcome: Outcome
    details: Mapping[str, Any]
    project: Path

    @property
    def name(self) -> str:
        return f"{self.method} {self.id}"


def stated(claim: Claim) -> str:
    """The statement, with the value where it does not say that itself."""
    said = key(claim.value) in key(claim.statement)
    return claim.statement if said else f"{claim.statement} ({claim.topic}: {claim.value})"


def lift_question(record: Record) -> str:
    rivals = " ".join(f'{side}: "{one_line(stated(claims[0]), 500)}"' for side, claims in record.sides.items())
    about = f" on {one_line(record.topic, 200)}" if record.topic else ""
    return f"Which claim{about} should we act on? {rivals}"


def lift_material(record: Record) -> str:
    return (
        f"{wording.record_text(record)}\n\nA conclusion that adopts one of these claims begins with its id and a "
        f'colon, as in "{record.claims[0].id}: ...".'
    )


def _storable(text: str) -> str:
    text = visible(text).strip()
    return text if len(text) <= checks.LONGEST_TEXT else text[: checks.LONGEST_TEXT - len(_CUT)] + _CUT


def _claim(side: Side, run: Finished) -> Claim:
    grounds = tuple(Ground(_storable(note)) for note in side.evidence)
    confidence = min(max(side.confidence, 0), 1)
    source = ", ".join(filter(None, (run.name, side.source.removeprefix(run.method).lstrip(", "))))
    return Claim(_storable(side.statement), source, confidence, grounds=grounds)


def _sides(memory: Memory) -> list[Side]:
    return [side for side in memory.sides if side.statement.strip()]


def remember(run: Finished) -> Filed:
    claims, clashes = [], []
    for memory in run.outcome.memories:
        sides, topic = _sides(memory), _storable(memory.topic)
        said = tuple(_claim(side, run) for side in sides)
        if len({key(claim.statement) for claim in said}) > 1:
            conditions = tuple((_storable(side.when), index) for index, side in enumerate(sides) if side.when.strip())
            clashes.append(Clash(said, topic, conditions, _summary(run)))
        else:
            claims += [replace(claim, topic=topic) for claim in said[:1]]
    return file_result(run.id, claims, clashes, project=run.project)


def _summary(run: Finished) -> str:
    return _storable(f"{run.name}: {run.outcome.name}. {run.outcome.headline}")


def _adopted(record: Record, conclusion: str) -> Claim | None:
    """The claim that a conclusion names or repeats. Its meaning is never guessed."""
    named = _NAMES_A_CLAIM.match(conclusion)
    for claim in record.claims:
        wordings = filter(None, (claim.statement, claim.value))
        if (named and named[1].upper() == claim.id) or any(same_words(conclusion, text) for text in wordings):
            return claim
    return None


def _conditions(run: Finished, record: Record) -> list[tuple[str, Claim]]:
    sides = [side for memory in run.outcome.memories for side in _sides(memory) if side.when.strip()]
    adopted = [_adopted(record, side.statement) for side in sides]
    taken = [claim.side for claim in adopted if claim]
    # Two solutions that adopt one claim differ in something else, so each stands for itself.
    return [
        (_storable(side.when), claim if claim and taken.count(claim.side) == 1 else _claim(side, run))
        for side, claim in zip(sides, adopted, strict=True)
    ]


def _evidence(run: Finished, record: Record) -> list[Evidence]:
    fate, confidence = run.details.get("claim_fate"), run.details.get("confidence") or "low"
    tested = [claim for claim in record.claims if same_words(stated(claim), run.details.get("claim") or "")]
    if not fate or fate == "inconclusive":  # the data could not tell, so they are evidence of nothing
        return []
    weight = {"held": HELD_WEIGHTS[confidence], "refuted": REFUTED_WEIGHT}.get(fate, 0.0)
    how = f"held, with {confidence} confidence" if fate == "held" else fate
    note = _storable(f"{run.name}: {how}. {run.outcome.headline}")
    return [Evidence(claim.id, weight, note, corpus=run.details.get("corpus_id") or "") for claim in tested[:1]]


def record_on(record_id: str, run: Finished) -> Record:
    """A lift's conditions become bridge rules, and the fate of a tested claim becomes evidence."""
    record = Register(run.project).contradiction(record_id)
    conditions, evidence = _conditions(run, record), _evidence(run, record)
    return record_result(
        run.id, record.id, _summary(run), conditions=conditions, evidence=evidence, project=run.project
    )
