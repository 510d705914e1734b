"""Predictions as entries of the ledger: registered first, then given their numbers."""

from collections.abc import Mapping

from disputatio.core.engine.blocks import Block, Bullets, Entry, Gauge, Tone
from disputatio.core.engine.run import Run
from disputatio.core.measuring.blocks import gauge, interval_text, measure_blocks, number_text
from disputatio.core.measuring.replies import Taken
from disputatio.core.measuring.results import Earlier, ExampleRow, ScoreRow, number_of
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
    if score.open:  # its thread has the queries already
        run.enter(_scored(round, score), "code", f"marked {score.verdict} on the sealed rows", _why(score))
        return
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
        "flag": "edited" if score.edited else "sealed" if score.open else "",
        "data": row_of(round, score).as_json(),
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


def row_of(round: int, score: Score) -> ScoreRow:
    chart, earlier = score.drawn.chart if score.drawn else None, score.open
    return ScoreRow(
        **dict(number_of(score.measured)) | dict(score.prediction),
        round=round,
        id=score.id,
        recomputed=score.recomputed.value,
        verdict=score.verdict,
        measure=score.measured.measure,
        recompute=score.recomputed.measure,
        measure_error=score.measured.error or None,
        recompute_error=score.recomputed.error or None,
        examples=tuple(ExampleRow(text=one.text, counter=one.counter, verified=one.found) for one in score.examples),
        edited=score.edited,
        rows_needed=score.rows_to_tell,
        table=chart.model_dump(mode="json", include={"title", "shape", "columns", "rows"}) if chart else None,
        open=earlier
        and Earlier(value=earlier.measured.value, interval=earlier.measured.interval, verdict=earlier.verdict),
    )


def _registered(round: int, id: str, prediction: Prediction) -> Entry:
    return Entry(
        id=id,
        group=f"R{round}",
        text=prediction.text,
        status="registered",
        tone="pending",
        rank="subgroup" if prediction.subgroup else "counter-test" if prediction.counter_test else "test",
        gauge=_gauge(prediction, None),
        data={"round": round, **prediction.model_dump()},
    )


def _why(score: Score) -> str:
    value, recomputed, prediction = score.measured.value, score.recomputed.value, score.prediction
    if value is None:
        return "its measure gave no number"
    if recomputed is None:
        return "the recompute gave no number, so nothing confirms the measure"
    shown, has_interval = numbers(score)[0], bool(score.measured.interval)
    if score.verdict == "uncertain":
        return f"it came to {shown}, but {why_uncertain(score.measured, prediction.supports_if)}"
    if score.verdict == "supported":
        whole = ", as is all of its interval" if has_interval else ""
        return f"{shown} is {prediction.supports_if}{whole}, and the recompute agrees"
    if score.verdict != "disputed":
        met = f"is {prediction.refutes_if}" if score.verdict == "refuted" else "meets neither condition"
        none = f", none of its interval is {prediction.supports_if}" if has_interval else ""
        return f"{shown} {met}{none}, and the recompute agrees"
    first, second = judged(*prediction.conditions, value), judged(*prediction.conditions, recomputed)
    if first != second:
        return f"the measure would make it {first}, and the recompute {second}"
    return "the two numbers differ by more than the tolerance"
