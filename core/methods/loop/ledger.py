"""Predictions as entries of the ledger: registered first, then given their numbers."""

from collections.abc import Mapping
from typing import Any

from disputatio.core.engine.blocks import Block, Bullets, Entry, Gauge, Tone
from disputatio.core.engine.run import Run
from disputatio.core.measuring.blocks import gauge, interval_text, measure_blocks, number_text
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.verdicts import judged, why_uncertain
from disputatio.core.methods.loop.inquiry import Score
from disputatio.core.methods.loop.replies import Prediction

_TONES: dict[str, Tone] = {
    "supported": "good",
    "refuted": "bad",
    "uncertain": "warn",
    "partial": "warn",
    "disputed": "warn",
    "unverified": "muted",
}


def register(run: Run, round: int, seat: str, predictions: Mapping[str, Prediction], move: str = "registered") -> None:
    for id, prediction in predictions.items():
        terms = f"{prediction.quantity} (supported if {prediction.supports_if}; refuted if {prediction.refutes_if})"
        run.enter(_registered(round, id, prediction), seat, move, terms)


def enter_score(run: Run, round: int, score: Score) -> None:
    blocks: list[Block] = []
    for name, taken in (("measure", score.measured), ("recompute", score.recomputed)):
        whose = ", as the moderator wrote it" if name in score.edited else ""
        blocks += measure_blocks(taken, name.capitalize() + whose)
    if score.examples:
        blocks.append(Bullets(items=tuple(map(str, score.examples))))
    run.enter(_scored(round, score), "code", f"marked {score.verdict}", _why(score), blocks)


def enter_edit(run: Run, round: int, score: Score, which: str) -> None:
    run.enter(_scored(round, score), "moderator", f"changed the {which}")


def _scored(round: int, score: Score) -> Entry:
    value, recomputed = numbers(score)
    if score.measured.interval:
        value += f" ({interval_text(score.measured.interval)})"
    changes = {
        "status": score.verdict,
        "tone": _TONES[score.verdict],
        "settled": score.verdict not in ("disputed", "unverified"),
        "evidence": f"{value}, recomputed {recomputed}" if score.verdict != "unverified" else "no number",
        "gauge": gauge_of(score),
        "flag": "edited" if score.edited else "",
        "data": row_of(round, score),
    }
    return _registered(round, score.id, score.prediction).model_copy(update=changes)


def gauge_of(score: Score, label: str = "") -> Gauge:
    shown = {"label": label, "verdict": verdict_words(score) if label else "", "tone": _TONES[score.verdict]}
    return _gauge(score.prediction, score.measured).model_copy(update=shown)


def verdict_words(score: Score) -> str:
    limited = score.verdict == "supported" and not score.supports
    return "supported, in these rows" if limited else score.verdict


def _gauge(prediction: Prediction, found: Taken | None) -> Gauge:
    return gauge(found, (prediction.supports_if, "supported", "good"), (prediction.refutes_if, "refuted", "bad"))


def numbers(score: Score) -> tuple[str, str]:
    """Fractions get three digits, unless that would hide a disagreement or cross a threshold."""

    def text(value: float | None) -> str:
        if value is None:
            return "none"
        short, conditions = float(f"{value:.3g}"), score.prediction.conditions
        harmless = score.verdict != "disputed" and judged(*conditions, short) == judged(*conditions, value)
        return number_text(short if abs(value) < 1 and harmless else value)

    return text(score.measured.value), text(score.recomputed.value)


def row_of(round: int, score: Score) -> dict[str, Any]:
    chart = score.drawn.chart if score.drawn else None
    measures = {"measure": score.measured, "recompute": score.recomputed}
    examples = [{"text": one.text, "counter": one.counter, "verified": one.found} for one in score.examples]
    return {
        "round": round,
        "id": score.id,
        **score.measured.facts,
        **score.prediction.model_dump(),
        "value": score.measured.value,
        "recomputed": score.recomputed.value,
        "verdict": score.verdict,
        **{name: taken.measure and taken.measure.model_dump() for name, taken in measures.items()},
        **{f"{name}_error": taken.error or None for name, taken in measures.items()},
        "examples": examples,
        "edited": list(score.edited),
        "rows_needed": score.rows_to_tell,
        "table": chart and chart.model_dump(mode="json", include={"title", "shape", "columns", "rows"}),
    }


def _registered(round: int, id: str, prediction: Prediction) -> Entry:
    return Entry(
        id=id,
        group=f"R{round}",
        text=prediction.text,
        status="registered",
        tone="pending",
        rank="counter-test" if prediction.counter_test else "test",
        gauge=_gauge(prediction, None),
        data={"round": round, **prediction.model_dump()},
    )


def _why(score: Score) -> str:
    value, recomputed, prediction = score.measured.value, score.recomputed.value, score.prediction
    if value is None:
        return "its measure gave no number"
    if recomputed is None:
        return "the recompute gave no number, so nothing confirms the measure"
    if score.verdict == "uncertain":
        met_if = prediction.supports_if if prediction.supports_if.holds(value) else prediction.refutes_if
        return f"{numbers(score)[0]} is {met_if}, but {why_uncertain(score.measured)}"
    if score.verdict != "disputed":
        met = {"supported": f"is {prediction.supports_if}", "refuted": f"is {prediction.refutes_if}"}
        whole = ", as is all of its interval" if score.verdict in met and score.measured.interval else ""
        return (
            f"{numbers(score)[0]} {met.get(score.verdict, 'meets neither condition')}{whole}, and the recompute agrees"
        )
    first, second = judged(*prediction.conditions, value), judged(*prediction.conditions, recomputed)
    if first != second:
        return f"the measure would make it {first}, and the recompute {second}"
    return "the two numbers differ by more than the tolerance"
