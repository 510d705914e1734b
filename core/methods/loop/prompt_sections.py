"""The sections of the loop's prompts."""

from collections.abc import Iterable, Mapping, Sequence

from disputatio.core.measuring.blocks import missing_words, result_words
from disputatio.core.measuring.replies import Taken
from disputatio.core.methods.loop.inquiry import Inquiry, Round, Score
from disputatio.core.methods.loop.replies import Candidate, Prediction


def standing(inquiry: Inquiry, earlier: Sequence[Round]) -> dict[str, str]:
    return {
        "hypothesis": inquiry.definition.hypothesis,
        "extraction_rule": inquiry.definition.extraction_rule,
        "earlier_scorecards": "\n\n".join(f"{_heading(round)}\n\n{scorecard(round)}" for round in earlier),
    }


def candidates(proposed: Sequence[Candidate]) -> str:
    return "\n\n".join(
        "\n".join([f"{number}. {candidate.hypothesis}", *(f"{name}: {text}" for name, text in grounds(candidate))])
        for number, candidate in enumerate(proposed, 1)
    )


def grounds(candidate: Candidate) -> tuple[tuple[str, str], ...]:
    pairs = [("Observed", text) for text in candidate.observations]
    pairs += [("Alternative", candidate.alternative), ("Told apart by", candidate.discriminator)]
    return tuple((name, text) for name, text in pairs if text)


def predictions(registered: Mapping[str, Prediction]) -> str:
    return "\n\n".join(_prediction(id, prediction) for id, prediction in registered.items())


def quantities(registered: Mapping[str, Prediction]) -> str:
    return "\n".join(f"{id}: {prediction.quantity}" for id, prediction in registered.items())


def scorecard(round: Round) -> str:
    rows = (
        f"{_prediction(score.id, score.prediction)}\n"
        f"Measured: {result_words(score.measured)}\n"
        f"Recomputed: {result_words(score.recomputed)}\n"
        + (f"Sampling: {score.measured.sampling}\n" if score.measured.sampling else "")
        + (f"Missing values: {missing_words(score.measured)}\n" if score.measured.missing else "")
        + f"Verdict: {score.verdict}"
        for score in round.scores
    )
    return "\n\n".join(filter(None, [*rows, round.subgroup_words]))


def evidence(round: Round) -> str:
    missed = "\n".join(f"The tester also noticed (not checked by code): {text}" for text in round.missed)
    return "\n\n".join(filter(None, [*map(_evidence, round.scores), missed]))


def earlier_evidence(earlier: Iterable[Round]) -> str:
    return "\n\n".join(f"Round {round.number}\n\n{evidence(round)}" for round in earlier)


def _heading(round: Round) -> str:
    return f"Round {round.number} tested: {round.hypothesis}"


def _prediction(id: str, prediction: Prediction) -> str:
    flags = {"counter-test": prediction.counter_test, "subgroup": prediction.subgroup, "exact": prediction.exact}
    kinds = [kind for kind, applies in flags.items() if applies]
    name = f"{id} ({', '.join(kinds)})" if kinds else id
    return (
        f"{name}: {prediction.text}\n"
        f"Quantity: {prediction.quantity}\n"
        f"Supported if {prediction.supports_if}; refuted if {prediction.refutes_if}"
    )


def _evidence(score: Score) -> str:
    rival = [_code(f"{score.id} recompute", score.recomputed)] if score.verdict == "disputed" else []
    return "\n".join([_code(f"{score.id} measure", score.measured), *rival, *map(str, score.examples)])


def _code(label: str, taken: Taken) -> str:
    return f"{label} ({taken.measure.label}):\n{taken.measure.code}" if taken.measure else f"{label}: none"
