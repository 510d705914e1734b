"""What the methods that measure share. A model says what to look at; what was found is stated by code."""

from disputatio.core.methods.measuring.blocks import (
    gauge,
    interval_text,
    measure_blocks,
    missing_words,
    number_text,
    result_words,
)
from disputatio.core.methods.measuring.by_hand import by_hand
from disputatio.core.methods.measuring.hand_back import FAILED, HandBack, measure_each, measure_one
from disputatio.core.methods.measuring.measurer import Drawn, Measurer, Terms
from disputatio.core.methods.measuring.replies import (
    AnyMeasure,
    Condition,
    Drawing,
    Exact,
    Measure,
    Taken,
    can_both_hold,
    exclusive_hints,
    read_condition,
    require_exclusive,
)
from disputatio.core.methods.measuring.sources import Sources, sources_of
from disputatio.core.methods.measuring.verdicts import judge, rows_to_tell, why_uncertain

__all__ = [
    "FAILED",
    "AnyMeasure",
    "Condition",
    "Drawing",
    "Drawn",
    "Exact",
    "HandBack",
    "Measure",
    "Measurer",
    "Sources",
    "Taken",
    "Terms",
    "by_hand",
    "can_both_hold",
    "exclusive_hints",
    "gauge",
    "interval_text",
    "judge",
    "measure_blocks",
    "measure_each",
    "measure_one",
    "missing_words",
    "number_text",
    "read_condition",
    "require_exclusive",
    "result_words",
    "rows_to_tell",
    "sources_of",
    "why_uncertain",
]
