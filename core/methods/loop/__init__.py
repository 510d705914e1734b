"""The dialectic loop: a claim about data, tested and refined."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import ROUNDS, MethodSpec
from disputatio.core.measuring.options import CORPUS

SPEC = MethodSpec(
    name="loop",
    summary="Test and refine a claim against data.",
    fits="For a claim about tables, logs or code that numbers could refute.",
    package=__name__,
    argument=Option("claim", "The claim to test. With --abduce it is only a direction, and optional.", metavar="CLAIM"),
    own_options=(
        *CORPUS,
        Option(
            "tolerance",
            "How far a number and its recompute may differ, as a fraction: 0.01 is 1%.",
            "number",
            "FRACTION",
            default=0.01,
            minimum=0,
        ),
        Option("rotate", "Swap deduction and induction between the seats every other round.", "flag"),
        Option("abduce", "Let B propose the hypothesis from the corpus.", "flag"),
        Option(
            "holdout",
            "Test the final hypothesis once on this data, which no role sees. With auto, half of the corpus is "
            "sealed for that; this is the default with --abduce.",
            "path",
            "PATH",
            repeat=True,
        ),
    ),
    rounds=3,
    seats=("Holder", "Tester"),
    ledger="Predictions",
    phases=("Definition", ROUNDS),
)
