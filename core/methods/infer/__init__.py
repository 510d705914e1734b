"""Strong inference: a cause found by eliminating its rivals."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.measuring.options import CORPUS
from disputatio.core.review.proofs import SANDBOX_OPTIONS

SPEC = MethodSpec(
    name="infer",
    summary="Find a cause by eliminating rivals.",
    fits="For a bug, an outage or a slowdown whose cause is unknown.",
    package=__name__,
    argument=Option("problem", "The fault to explain.", metavar="PROBLEM"),
    own_options=(*CORPUS, *SANDBOX_OPTIONS),
    rounds=10,
    seats=("Experimenter", "Theorist"),
    ledger="Hypotheses",
)
