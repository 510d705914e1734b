"""The dialectic loop: a claim about data, tested and refined."""

from disputatio.core.method_spec import MethodSpec
from disputatio.core.options import CORPUS, Option

SPEC = MethodSpec(
    name="loop",
    summary="Test and refine a claim against data.",
    fits="For a claim about tables, logs or code that numbers could refute.",
    package=__name__,
    argument=Option("claim", "The claim to test.", metavar="CLAIM"),
    own_options=(*CORPUS,),
    rounds=3,
    seats=("Holder", "Tester"),
    ledger="Predictions",
)
