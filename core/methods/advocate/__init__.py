"""A devil's advocate stress-tests one proposal, to a verdict."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.review import ACTS, CHARGE, TOPIC, WRITE

SPEC = MethodSpec(
    name="advocate",
    summary="Stress-test one proposal, to a verdict.",
    fits="For a decision on one proposal: approve, approve on conditions, or reject.",
    package=__name__,
    argument=Option("paths", "The proposal: files, or - for standard input.", "path", "PATH", repeat=True),
    own_options=(TOPIC, CHARGE, WRITE),
    rounds=3,
    seats=("Lead", "Advocate"),
    ledger="Concerns",
    acts=ACTS,
    panel=True,
    hands_to=("lift",),
)
