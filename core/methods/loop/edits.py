"""In interactive mode the moderator may change thresholds before anything is measured, and queries afterwards."""

from collections.abc import Mapping

from disputatio.core.engine.blocks import Pairs
from disputatio.core.engine.calls.replies import BadReply
from disputatio.core.engine.moderator import STOP, Choice, FormField, Question
from disputatio.core.engine.run import Run
from disputatio.core.measuring.blocks import result_words
from disputatio.core.measuring.replies import Measure, read_condition
from disputatio.core.methods.loop import ledger
from disputatio.core.methods.loop.inquiry import Round
from disputatio.core.methods.loop.replies import Prediction, check_conditions

_GO_ON = (Choice(key="continue", label="Go on"), STOP)
_CONDITIONS = {"supports_if": "is supported if", "refutes_if": "is refuted if"}


async def thresholds(run: Run, predictions: Mapping[str, Prediction], *, census: bool) -> dict[str, Prediction]:
    """The predictions that were changed. After a mistake the question comes again, with all that was typed."""
    typed = {f"{id}.{name}": str(getattr(one, name)) for id, one in predictions.items() for name in _CONDITIONS}
    text = "Deduction is done. You may change the thresholds, before anything is measured."
    while True:
        form = (
            FormField(
                name=f"{id}.{name}", label=f"{id} {words}", value=typed[f"{id}.{name}"], kind="line", about=one.quantity
            )
            for id, one in predictions.items()
            for name, words in _CONDITIONS.items()
        )
        shown = Pairs(items=tuple((id, one.text) for id, one in predictions.items()))
        question = Question(text=text, options=_GO_ON, form=tuple(form), blocks=(shown,))
        typed = question.filled(await run.consult("thresholds", question, default="continue", modes=("interactive",)))
        try:
            read = {id: _with_thresholds(id, one, typed, census=census) for id, one in predictions.items()}
        except BadReply as mistake:
            text = f"The thresholds cannot be used. {mistake}"
        else:
            return {id: one for id, one in read.items() if one != predictions[id]}


def _with_thresholds(id: str, prediction: Prediction, typed: Mapping[str, str], *, census: bool) -> Prediction:
    given = {name: typed[f"{id}.{name}"] for name in _CONDITIONS}
    changes = {name: read_condition(text) for name, text in given.items() if text != str(getattr(prediction, name))}
    changed = prediction.model_copy(update=changes)
    check_conditions(changed, f"The two conditions of {id}", census=census)
    return changed


async def queries(run: Run, round: Round) -> dict[tuple[str, str], Measure]:
    """Those that were changed, by the prediction's id and `measure` or `recompute`."""
    taken = {
        (score.id, which): result
        for score in round.scores
        for which, result in (("measure", score.measured), ("recompute", score.recomputed))
    }
    code = {key: result.measure.code if result.measure else "" for key, result in taken.items()}
    question = Question(
        text="Induction is done. You may change a query, and it will be run again.",
        options=_GO_ON,
        form=tuple(
            FormField(name=".".join(key), label=" ".join(key), value=code[key], about=result_words(result))
            for key, result in taken.items()
        ),
        blocks=tuple(ledger.gauge_of(score, f"{score.id}: {score.prediction.quantity}") for score in round.scores),
    )
    typed = question.filled(await run.consult("queries", question, default="continue", modes=("interactive",)))
    return {
        key: Measure.model_validate((dict(result.measure) if result.measure else {"language": "sql"}) | {"code": new})
        for key, result in taken.items()
        if (new := typed[".".join(key)].strip()) and new != code[key].strip()
    }
