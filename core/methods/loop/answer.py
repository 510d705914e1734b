"""What a loop came to, in plain words."""

from collections import Counter

from disputatio.core.base.plain import counted
from disputatio.core.engine.blocks import Memory, Outcome, Side, Tone
from disputatio.core.engine.calls.reply_fields import WEIGHTS
from disputatio.core.methods.loop import ledger, rules
from disputatio.core.methods.loop.inquiry import Inquiry, Round


def outcome_of(inquiry: Inquiry) -> Outcome:
    verdict, tone = _badge(inquiry)
    words = [fate(inquiry), _ending(inquiry)]
    if any(score.query_was_edited for round in inquiry.rounds for score in round.scores):
        words.append("It rests on a query that the moderator changed after seeing its number.")
    return Outcome(
        name="converged" if inquiry.converged else "inconclusive" if inquiry.inconclusive else "round_cap",
        settled=inquiry.converged and inquiry.fate != "refuted",
        headline=" ".join(words),
        memories=_memories(inquiry),
        verdict=verdict,
        tone=tone,
    )


def tally(round: Round) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(round.tested.verdicts).items())


def scope(inquiry: Inquiry) -> str:
    return "exploratory_in_sample" if inquiry.in_sample else "confirmatory"


def _badge(inquiry: Inquiry) -> tuple[str, Tone | None]:
    """It stands beside the claim, so it says what became of that."""
    if inquiry.fate == "refuted":
        return "refuted", "bad"
    if not inquiry.converged:
        return "", None
    return ("held", "good") if inquiry.fate == "held" else ("refined", "warn")


def fate(inquiry: Inquiry) -> str:
    subject = "The abduced claim" if inquiry.abduced else "Your claim"
    own = inquiry.rounds[: len(rules.of_the_claim(inquiry.tested))]
    if not own:
        return f"{subject} is untested so far."
    counts = "; ".join(f"round {round.number}: {tally(round)}" for round in own)
    match inquiry.fate:
        case "held":
            return f"{subject} held ({counts})."
        case "inconclusive":
            return f"These data cannot tell whether {subject.lower()} holds ({counts})."
        case "refuted":
            return f"{subject} did not hold as stated: it was refuted ({counts})."
        case "refined":
            return f"{subject} did not hold as stated: nothing refuted it, but it had to be refined ({counts})."
    if all(rules.VERIFIED.isdisjoint(round.tested.verdicts) for round in own):
        return f"{subject} is untested: none of its predictions could be verified ({counts})."
    return f"{subject} counts as untested: nothing refuted it, but its test is not complete ({counts})."


def _ending(inquiry: Inquiry) -> str:
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    reshaped = inquiry.changes > 0
    if inquiry.inconclusive:
        refined = f"The refined hypothesis is: {hypothesis} The data cannot tell whether it holds. " if reshaped else ""
        return refined + _why_inconclusive(last)
    if not inquiry.converged:
        cap = f"The loop did not converge in {counted(last.number, 'round')}."
        if not reshaped:
            return cap
        return f"{cap} The hypothesis so far{', not yet tested' if last.tested.changed else ''}: {hypothesis}"
    standing = f"{inquiry.confidence} confidence{', in-sample' if inquiry.in_sample else ''}"
    if reshaped:
        return f"A refined hypothesis converged in round {last.number} ({standing}): {hypothesis}"
    if inquiry.fate == "refuted":
        return f"It passed other predictions in round {last.number}, which does not undo that."
    return f"It stands with {standing}."


def _why_inconclusive(round: Round) -> str:
    def ids(*verdicts: str) -> list[str]:
        return [score.id for score in round.scores if score.verdict in verdicts and not score.supports]

    unsound = [score for score in round.scores if score.verdict == "uncertain" and score.measured.no_interval]
    noisy = [id for id in ids("uncertain") if id not in [score.id for score in unsound]]
    reasons = [f"Chance could explain the result of {_listed(noisy)}."] if noisy else []
    for reason in dict.fromkeys(score.measured.no_interval for score in unsound):
        alike = [score.id for score in unsound if score.measured.no_interval == reason]
        reasons.append(f"No sound interval can be had for {_listed(alike)}: {reason}.")
    if partial := ids("partial"):
        reasons.append(f"{_listed(partial)} fell between the thresholds.")
    if exact := ids("supported"):
        reasons.append(f"The support of {_listed(exact)} describes only these rows (see --sampling census).")
    if not ids("uncertain"):
        reasons.append("To hold, it needs the support of a counter-test and of most predictions.")
    if needed := round.rows_to_tell:
        measured = next(score.measured for score in round.scores if score.rows_to_tell == needed)
        unit = "counted case" if measured.sampling.startswith("counts") else "row"
        more = ", in more clusters," if measured.sampling.startswith("cluster") else ""
        reasons.append(f"Roughly {counted(needed, unit)}{more} would tell; there are {measured.rows:,}.")
    return " ".join(reasons)


def _listed(ids: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(ids[:-1]), ids[-1]]))


def _memories(inquiry: Inquiry) -> tuple[Memory, ...]:
    """The hypothesis is worth filing if numbers bear on it and none has refuted it."""
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    own = [round for round in inquiry.rounds if round.hypothesis == hypothesis]
    if inquiry.inconclusive or (rules.VERIFIED - {"uncertain"}).isdisjoint(last.tested.verdicts):
        return ()
    if any("refuted" in round.tested.verdicts for round in own):
        return ()
    whose = "" if own else "Of the hypothesis that it replaced: "
    evidence = [
        f"{whose}{score.prediction.text} ({score.prediction.quantity}: {ledger.numbers(score)[0]}, {score.verdict})"
        for score in last.scores
    ]
    evidence.append(f"{'Converged' if inquiry.converged else 'Not converged'}; {scope(inquiry)}.")
    weight = WEIGHTS[inquiry.confidence if inquiry.converged else "low"]
    side = Side(statement=hypothesis, source="loop", confidence=weight, evidence=tuple(evidence))
    return (Memory(topic=inquiry.claim, sides=(side,)),)
