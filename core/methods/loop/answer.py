"""What a loop came to, in plain words."""

from collections import Counter

from disputatio.core.base.plain import counted
from disputatio.core.corpus.intervals.sampling import read_sampling
from disputatio.core.engine.blocks import Memory, Outcome, Side, Tone
from disputatio.core.engine.calls.reply_fields import WEIGHTS
from disputatio.core.measuring.blocks import interval_text, sampling_sentence
from disputatio.core.methods.loop import ledger, rules
from disputatio.core.methods.loop.inquiry import Inquiry, Round

_BADGES: dict[str | None, tuple[str, Tone | None]] = {
    "refuted": ("refuted", "bad"),
    "overstated": ("overstated", "bad"),
    "unconfirmed": ("unconfirmed", "warn"),
}


def outcome_of(inquiry: Inquiry) -> Outcome:
    verdict, tone = _badge(inquiry)
    last = inquiry.rounds[-1]
    words = [fate(inquiry), _ending(inquiry), sampling_sentence(score.measured for score in last.scores)]
    if any(score.query_was_edited for round in inquiry.rounds for score in round.scores):
        words.append("It rests on a query that the moderator changed after seeing its number.")
    return Outcome(
        name=inquiry.ending or "round_cap",
        settled=inquiry.ending == "converged" and inquiry.fate != "refuted",
        headline=" ".join(filter(None, words)),
        memories=_memories(inquiry),
        verdict=verdict,
        tone=tone,
    )


def tally(round: Round) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(round.verdicts).items())


def scope(inquiry: Inquiry) -> str:
    return "exploratory_in_sample" if inquiry.flaw else "confirmatory"


def _badge(inquiry: Inquiry) -> tuple[str, Tone | None]:
    """It stands beside the claim, so it says what became of that."""
    if inquiry.fate == "refuted":
        return _BADGES["refuted"]
    if inquiry.ending == "converged":
        return ("held", "good") if inquiry.fate == "held" else ("refined", "warn")
    return _BADGES.get(inquiry.ending, ("", None))


def _where(round: Round) -> str:
    return "on the sealed rows" if round.is_sealed else f"round {round.number}"


def fate(inquiry: Inquiry) -> str:
    subject = "The abduced claim" if inquiry.abduced else "Your claim"
    own = inquiry.rounds[: len(rules.of_the_claim(inquiry.tested))]
    if not own:
        return f"{subject} is untested so far."
    counts = "; ".join(f"{_where(round)}: {tally(round)}" for round in own)
    match inquiry.fate:
        case "held":
            return f"{subject} held ({counts})."
        case "inconclusive":
            return f"These data cannot tell whether {subject.lower()} holds ({counts})."
        case "overstated":
            return f"{subject} is overstated ({counts})."
        case "unconfirmed":
            return f"{subject} is unconfirmed ({counts})."
        case "refuted":
            return f"{subject} did not hold as stated: it was refuted ({counts})."
        case "refined":
            return f"{subject} did not hold as stated: nothing refuted it, but it had to be refined ({counts})."
    if all(rules.VERIFIED.isdisjoint(round.verdicts) for round in own):
        return f"{subject} is untested: none of its predictions could be verified ({counts})."
    return f"{subject} counts as untested: nothing refuted it, but its test is not complete ({counts})."


def _ending(inquiry: Inquiry) -> str:
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    reshaped = inquiry.changes > 0
    refined = f"The refined hypothesis ({_where(last)}: {tally(last)}) is: {hypothesis} " if reshaped else ""
    match inquiry.ending:
        case "refuted":
            return refined + ("The sealed rows refute it." if reshaped else "")
        case "overstated":
            return refined + _why_overstated(last)
        case "unconfirmed":
            return f"{refined}It needs new rows before it can hold: {inquiry.flaw}."
        case "inconclusive":
            return refined + ("The data cannot tell whether it holds. " if reshaped else "") + _why_inconclusive(last)
        case None:
            cap = f"The loop did not converge in {counted(last.number, 'round')}."
            untested = ", not yet tested" if inquiry.tested[-1].changed else ""
            return f"{cap} The hypothesis so far{untested}: {hypothesis}" if reshaped else cap
    confidence = f"{inquiry.confidence[0]} confidence"
    if reshaped:
        return f"A refined hypothesis held on the sealed rows, with {confidence}: {hypothesis}"
    if inquiry.fate == "refuted":
        return f"It passed other predictions in round {last.number}, which does not undo that."
    doubtful = any(score.verdict == "uncertain" for score in last.subgroups)
    return f"It stands with {confidence}{': the subgroups support it together, though not each by itself' * doubtful}."


def _why_overstated(round: Round) -> str:
    found = [
        f"{score.id} came to {ledger.numbers(score)[0]}"
        + (f" ({interval_text(score.measured.interval)})" if score.measured.interval else "")
        + f", where it needed {score.prediction.supports_if}"
        for score in round.scores
        if score.verdict == "partial"
    ]
    return f"There is no effect of the size claimed: {'; '.join(found)}."


def _why_inconclusive(round: Round) -> str:
    # A subgroup that is uncertain by itself is no reason where they are supported together.
    scores = [score for score in round.scores if not (score.prediction.subgroup and round.subgroups_supported)]
    uncertain = [score for score in scores if score.verdict == "uncertain"]
    noisy = [score.id for score in uncertain if not score.measured.no_interval]
    reasons = [f"Chance could explain the result of {_listed(noisy)}."] if noisy else []
    for reason in dict.fromkeys(filter(None, (score.measured.no_interval for score in uncertain))):
        alike = [score.id for score in uncertain if score.measured.no_interval == reason]
        reasons.append(f"No sound interval can be had for {_listed(alike)}: {reason}.")
    if disputed := [score.id for score in scores if score.verdict == "disputed"]:
        reasons.append(f"The recompute did not bear out {_listed(disputed)}.")
    if round.halves_disagree:
        reasons.append("The open half of the rows speaks against it.")
    if all(score.measured.these_rows_only for score in round.scores):
        reasons.append("Its predictions are exact, and describe only these rows (see --sampling census).")
    if needed := round.rows_to_tell:
        measured = next(score.measured for score in round.scores if score.rows_to_tell == needed)
        sampling = read_sampling(measured.sampling)
        more = ", in more clusters," if sampling.cluster else ", over a longer time," if sampling.series else ""
        rows = counted(needed, "counted case" if sampling.counts else "row")
        reasons.append(f"Roughly {rows}{more} would tell; there are {measured.rows:,}.")
    return " ".join(reasons)


def _listed(ids: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(ids[:-1]), ids[-1]]))


def _memories(inquiry: Inquiry) -> tuple[Memory, ...]:
    """The hypothesis is worth filing if numbers bear on it and none has refuted it."""
    last, hypothesis = inquiry.rounds[-1], inquiry.definition.hypothesis
    own = [round for round in inquiry.rounds if round.hypothesis == hypothesis]
    if (inquiry.ending and not last.is_enough) or (rules.VERIFIED - {"uncertain"}).isdisjoint(last.verdicts):
        return ()
    if any("refuted" in round.verdicts for round in own):
        return ()
    whose = "" if own else "Of the hypothesis that it replaced: "
    evidence = [
        f"{whose}{score.prediction.text} ({score.prediction.quantity}: {ledger.numbers(score)[0]}, {score.verdict})"
        for score in last.scores
    ]
    evidence.append(f"{(inquiry.ending or 'not converged').capitalize()}; {scope(inquiry)}.")
    weight = WEIGHTS[inquiry.confidence[0] if inquiry.ending == "converged" else "low"]
    side = Side(statement=hypothesis, source="loop", confidence=weight, evidence=tuple(evidence))
    return (Memory(topic=inquiry.claim, sides=(side,)),)
