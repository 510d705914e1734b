"""Two sealed solutions, then a rule for when each is right."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.measuring.options import CORPUS

SPEC = MethodSpec(
    name="lift",
    summary="Two sealed solutions, then a rule for when each is right.",
    fits="For a question that sensible people would decide differently, and that no one experiment settles.",
    package=__name__,
    argument=Option("question", "The question to decide.", metavar="QUESTION"),
    own_options=(
        *CORPUS,
        Option("max_lift_attempts", "How often the architect may try. Default: 2.", "int", "N", minimum=1),
    ),
    rounds=2,
    seats=("Seat A", "Seat B"),
    ledger="Divergences",
    phases=("Contract", "Sealed", "Mapped", "Adjudicated", "Preserved", "Lifted"),
    hands_to=("infer", "advocate", "loop"),
)
