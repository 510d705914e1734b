"""The loop's account of itself. It is published after every step, so that a run cut short reports what it has."""

from collections import Counter

from disputatio.core.methods.loop import ledger, rules
from disputatio.core.methods.loop.inquiry import Inquiry, Round
from disputatio.core.methods.reply_fields import WEIGHTS
from disputatio.core.plain import counted
from disputatio.core.run.blocks import Block, Bullets, Memory, Outcome, Pairs, Paragraph, Side, Table
from disputatio.core.run.run import Run

_CONFIRMATORY = "Confirmatory: the hypothesis was not shaped on the data that tests it."
_IN_SAMPLE = (
    "Exploratory, in-sample: the hypothesis was shaped on the same data that tests it. "
    "Test it on fresh data before you rely on it."
)


def announce(run: Run, claim: str) -> None:
    """Every key of `details` is there from the start."""
    run.detail(claim=claim, claim_fate="untested", hypothesis=None, confidence=None, evidence_scope=None)
    run.detail(converged=False, missed=[], scorecard=[])


def publish(run: Run, inquiry: Inquiry, tolerance: float) -> None:
    run.detail(
        claim=inquiry.claim,
        claim_fate=inquiry.fate,
        hypothesis=inquiry.definition.hypothesis,
        extraction_rule=inquiry.definition.extraction_rule,
        converged=inquiry.converged,
        confidence=inquiry.confidence,
        evidence_scope=_scope(inquiry),
        missed=inquiry.missed,
        scorecard=[ledger.row_of(round.number, score) for round in inquiry.rounds for score in round.scores],
    )
    run.publish("claim", "The claim", _pairs(("Claim", inquiry.claim), ("Fate", _fate(inquiry))), order=1)
    title = "The hypothesis" if inquiry.converged else "The hypothesis so far (not converged)"
    run.publish("hypothesis", title, _hypothesis(inquiry), order=2)
    if inquiry.rounds:
        run.publish("scorecard", "Scorecard", *_scorecards(inquiry.rounds, tolerance), order=3)
        run.publish("history", "Round by round", *map(_history, inquiry.rounds), order=4)
    if inquiry.missed:
        said = Paragraph(text="These are the parties' own remarks. Code has not checked them.")
        run.publish("missed", "What the hypothesis missed", said, Bullets(items=tuple(inquiry.missed)), order=5)


def outcome_of(inquiry: Inquiry) -> Outcome:
    return Outcome(
        name="converged" if inquiry.converged else "round_cap",
        settled=inquiry.converged and inquiry.fate != "refuted",
        headline=f"{_fate(inquiry)} {_ending(inquiry)}",
        memories=_memories(inquiry),
    )


def tally(round: Round) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(round.tested.verdicts).items())


def _scope(inquiry: Inquiry) -> str:
    return "exploratory_in_sample" if inquiry.in_sample else "confirmatory"


def _fate(inquiry: Inquiry) -> str:
    subject = "The abduced claim" if inquiry.abduced else "Your claim"
    own = inquiry.rounds[: len(rules.of_the_claim(inquiry.tested))]
    if not own:
        return f"{subject} is untested so far."
    counts = "; ".join(f"round {round.number}: {tally(round)}" for round in own)
    match inquiry.fate:
        case "held":
            return f"{subject} held ({counts})."
        case "refuted":
            return f"{subject} did not hold as stated: it was refuted ({counts})."
        case "refined":
            return f"{subject} did not hold as stated: nothing refuted it, but it had to be refined ({counts})."
    if all(rules.VERIFIED.isdisjoint(round.tested.verdicts) for round in own):
        return f"{subject} is untested: none of its predictions could be verified ({counts})."
    return f"{subject} counts as untested: nothing refuted it, but its test is not complete ({counts})."


def _ending(inquiry: Inquiry) -> str:
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    reshaped = any(tested.changed for tested in inquiry.tested)
    if not inquiry.converged:
        cap = f"The loop did not converge in {counted(last.number, 'round')}."
        if not reshaped:
            return cap
        return f"{cap} The hypothesis so far{', not yet tested' * bool(last.tested.changed)}: {hypothesis}"
    standing = f"{inquiry.confidence} confidence{', in-sample' * inquiry.in_sample}"
    if reshaped:
        return f"A refined hypothesis converged in round {last.number} ({standing}): {hypothesis}"
    if inquiry.fate == "refuted":
        return f"It passed other predictions in round {last.number}, which does not undo that."
    return f"The loop converged ({standing})."


def _hypothesis(inquiry: Inquiry) -> Pairs:
    last = inquiry.rounds[-1].arbitration if inquiry.rounds else None
    confidence: str = inquiry.confidence if last else ""
    if last and inquiry.lowered_because:
        confidence += f", lowered by code from {last.confidence}: {'; '.join(inquiry.lowered_because)}"
    verified = any(verdict in rules.VERIFIED for tested in inquiry.tested for verdict in tested.verdicts)
    return _pairs(
        ("Hypothesis", inquiry.definition.hypothesis),
        ("Extraction rule", inquiry.definition.extraction_rule),
        ("False if", inquiry.definition.false_if),
        ("Confidence", confidence),
        ("Evidence", _IN_SAMPLE if inquiry.in_sample else _CONFIRMATORY if verified else "None yet."),
    )


def _scorecards(rounds: list[Round], tolerance: float) -> list[Block]:
    rows = tuple(
        (
            f"R{round.number} {score.id}",
            score.prediction.quantity,
            *ledger.numbers(score),
            str(score.prediction.supports_if),
            str(score.prediction.refutes_if),
            score.verdict,
        )
        for round in rounds
        for score in round.scores
    )
    how = (
        "The thresholds were registered before measuring, and code computed every number. A number counts only if "
        f"the other seat's blind recompute agrees with it within {tolerance * 100:g}%."
    )
    columns = ("Id", "Quantity", "Value", "Recomputed", "Supported if", "Refuted if", "Verdict")
    return [Table(columns=columns, rows=rows), Paragraph(text=how)]


def _history(round: Round) -> Pairs:
    tested = (f"Round {round.number} tested", round.hypothesis), ("Result", tally(round))
    if not (reply := round.arbitration):
        return _pairs(*tested)
    return _pairs(
        *tested,
        *(("Overreach", text) for text in reply.overreach),
        ("Changed to", reply.hypothesis) if reply.changed else ("Changed", "no"),
        ("Reason", reply.reason),
    )


def _pairs(*items: tuple[str, str]) -> Pairs:
    return Pairs(items=tuple((name, text) for name, text in items if text))


def _memories(inquiry: Inquiry) -> tuple[Memory, ...]:
    """The hypothesis is worth filing if numbers bear on it and none has refuted it."""
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    own = [round for round in inquiry.rounds if round.hypothesis == hypothesis]
    if rules.VERIFIED.isdisjoint(last.tested.verdicts) or any("refuted" in round.tested.verdicts for round in own):
        return ()
    whose = "" if own else "Of the hypothesis that it replaced: "
    evidence = [
        f"{whose}{score.prediction.text} ({score.prediction.quantity}: {ledger.numbers(score)[0]}, {score.verdict})"
        for score in last.scores
    ]
    evidence.append(f"{'Converged' if inquiry.converged else 'Not converged'}; {_scope(inquiry)}.")
    weight = WEIGHTS[inquiry.confidence if inquiry.converged else "low"]
    side = Side(statement=hypothesis, source="loop", confidence=weight, evidence=tuple(evidence))
    return (Memory(topic=inquiry.claim, sides=(side,)),)
