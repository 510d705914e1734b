"""A discussion to a written conclusion, under a standing critic."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import ROUNDS, MethodSpec
from disputatio.core.review import ACTS

SPEC = MethodSpec(
    name="discuss",
    summary="Reach a written conclusion, under a standing critic.",
    fits="For an open question, where you want a reasoned position and its remaining tensions on paper.",
    package=__name__,
    argument=Option("goal", "The question to settle.", metavar="GOAL"),
    own_options=(
        Option("out", "Where to save the conclusion. No file is ever overwritten.", "path", "PATH", grant="write"),
        Option("no_read", "Do not let the parties read the current repository.", "flag"),
    ),
    rounds=6,
    seats=("Lead", "Critic"),
    ledger="Objections",
    phases=("Preflight", "Opening", ROUNDS),
    acts=ACTS,
    hands_to=("lift",),
)
