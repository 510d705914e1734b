"""The sections of the prompts of strong inference."""

from collections.abc import Mapping

from disputatio.core.measuring.blocks import missing_words, result_words
from disputatio.core.measuring.replies import Condition
from disputatio.core.methods.infer.board import Board, Experiment, Hypothesis, Reviewed


def standing(board: Board) -> dict[str, str]:
    return {
        "hypotheses": "\n\n".join(map(hypothesis, board.hypotheses.values())),
        "log": "\n\n".join(_experiment(step) if isinstance(step, Experiment) else _review(step) for step in board.log),
    }


def hypothesis(one: Hypothesis) -> str:
    lines = [f"{one.id} ({one.status}): {one.rival.text}"]
    if one.status != "eliminated":
        lines += [f"{name}: {text}" for name, text in grounds(one)]
    return "\n".join(lines)


def grounds(one: Hypothesis) -> tuple[tuple[str, str], ...]:
    pairs = ("Grounds", "; ".join(one.rival.grounds)), ("Would be ruled out by", one.rival.ruled_out_by)
    return tuple((name, text) for name, text in pairs if text)


def terms(expectations: Mapping[str, Condition]) -> tuple[str, ...]:
    return tuple(f"{id} holds if {when}" for id, when in expectations.items())


def registered(text: str, expectations: Mapping[str, Condition]) -> str:
    return "\n".join([text, *terms(expectations)])


def marks(experiment: Experiment) -> str:
    results = {**experiment.marks, **dict.fromkeys(experiment.uncertain, "uncertain")}
    return ", ".join(f"{id} {result}" for id, result in results.items()) or "nothing was decided"


def _experiment(experiment: Experiment) -> str:
    taken, measure = experiment.taken, experiment.taken.measure
    return "\n".join(
        [
            f"Round {experiment.round}, experiment: {registered(experiment.text, experiment.expectations)}",
            *([f"Measure ({measure.label}):\n{measure.code}"] if measure else []),
            *([f"It printed:\n{taken.printed}"] if taken.printed else []),
            f"Result: {result_words(taken)}",
            *([f"Missing values: {missing_words(taken)}"] if taken.missing else []),
            f"So: {marks(experiment)}",
        ]
    )


def _review(step: Reviewed) -> str:
    return f"Round {step.round}, review of {step.id}: not upheld. {step.review.reason}"
