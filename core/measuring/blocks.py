"""How measures are shown, in the console and the report alike."""

import math
from collections.abc import Iterable

from disputatio.core.base.plain import one_line
from disputatio.core.corpus.intervals.sampling import read_sampling
from disputatio.core.engine.blocks import Block, Code, Gauge, Mark, Paragraph, Tone
from disputatio.core.measuring.replies import Condition, Taken

_MUCH_MISSING = 0.05


def number_text(value: float) -> str:
    """Six digits, and all those before the point of a count."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def interval_text(interval: tuple[float, float]) -> str:
    """To about three digits of its width, which is all that resamples can vouch for."""
    low, high = interval
    places = 2 - math.floor(math.log10(high - low)) if 0 < high - low < math.inf else 6
    ends = (round(end, places) or float(f"{end:.1g}") for end in interval)  # an end beside zero keeps its side
    return " to ".join(f"{end:.12g}" for end in ends)


def result_words(taken: Taken) -> str:
    if taken.value is None:
        return f"unverified: {one_line(taken.error, 300)}" if taken.error else "deferred"
    remarks = {
        "entered by the moderator": taken.by == "moderator",
        f"95% interval {interval_text(taken.interval or (0, 0))}": taken.interval,
        f"no sound interval: {taken.no_interval}": taken.no_interval,
        "exact: of these rows only": taken.these_rows_only,
        f"exploratory: {taken.exploratory}": taken.exploratory,
    }
    said = "; ".join(remark for remark, applies in remarks.items() if applies)
    return f"{number_text(taken.value)} ({said})" if said else number_text(taken.value)


def sampling_words(taken: Taken) -> str:
    if not taken.sampling:
        return ""
    resampled = f"; resampled: {', '.join(taken.resampled)}" if taken.interval else ""
    return f"Sampling: {taken.sampling}{resampled}"


def sampling_sentence(results: Iterable[Taken]) -> str:
    """For an answer: how the rows were taken, wherever that was not as an independent sample."""
    samplings = dict.fromkeys(taken.sampling for taken in results if taken.sampling and not taken.exact)
    found = [read_sampling(one) for one in samplings if read_sampling(one).columns]
    found = [one for one in found if not any(set(one.columns) < set(other.columns) for other in found)]
    said = "; ".join(f"{one} ({one.meaning})" for one in found)
    return f"Sampling: {said}." if said else ""


def missing_words(taken: Taken) -> str:
    return "; ".join(_missing(taken, column) for column in taken.missing)


def missing_warnings(taken: Taken) -> list[str]:
    return [
        f"{_missing(taken, column)} ({count / taken.missing_of[column]:.0%}). A measure that leaves them out is "
        "biased if they differ from the rest."
        for column, count in taken.missing.items()
        if count > _MUCH_MISSING * taken.missing_of[column]
    ]


def _missing(taken: Taken, column: str) -> str:
    return f"{column} is missing in {taken.missing[column]:,} of {taken.missing_of[column]:,} rows"


def gauge(found: Taken | float | None, *thresholds: tuple[Condition, str, Tone], label: str = "") -> Gauge:
    marks = tuple(Mark(op=when.op, value=when.value, label=meaning, tone=tone) for when, meaning, tone in thresholds)
    if not isinstance(found, Taken):
        return Gauge(label=label, value=found, marks=marks)
    tone: Tone | None = "warn" if found.no_interval else None
    return Gauge(label=label, value=found.value, marks=marks, interval=found.interval, tone=tone)


def measure_blocks(taken: Taken, label: str = "Measure") -> tuple[Block, ...]:
    blocks: list[Block] = [Paragraph(text=f"{label}: {result_words(taken)}")]
    if taken.measure:
        model = taken.measure.model_words
        blocks += [Paragraph(text=f"It is {model}:")] if model else []
        blocks.append(Code(text=taken.measure.code, language="sql" if model else taken.measure.language))
    if taken.printed:
        blocks += [Paragraph(text="It printed:"), Code(text=taken.printed)]
    if remarks := [remark for remark in (sampling_words(taken), missing_words(taken)) if remark]:
        blocks.append(Paragraph(text=f"{'. '.join(remarks)}."))
    return tuple(blocks)
