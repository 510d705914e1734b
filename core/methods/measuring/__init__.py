"""What the methods that measure share. A model says what to look at; what was found is stated by code."""

from disputatio.core.methods.measuring.blocks import gauge, measure_blocks, number_text, result_words
from disputatio.core.methods.measuring.by_hand import by_hand
from disputatio.core.methods.measuring.hand_back import FAILED, HandBack, measure_each, measure_one
from disputatio.core.methods.measuring.measurer import Measurer
from disputatio.core.methods.measuring.replies import (
    Condition,
    Measure,
    Taken,
    can_both_hold,
    exclusive_hints,
    require_exclusive,
)
from disputatio.core.methods.measuring.sources import Sources, sources_of

__all__ = [
    "FAILED",
    "Condition",
    "HandBack",
    "Measure",
    "Measurer",
    "Sources",
    "Taken",
    "by_hand",
    "can_both_hold",
    "exclusive_hints",
    "gauge",
    "measure_blocks",
    "measure_each",
    "measure_one",
    "number_text",
    "require_exclusive",
    "result_words",
    "sources_of",
]
