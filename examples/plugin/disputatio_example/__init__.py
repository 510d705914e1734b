"""The declaration of the method `estimate`. Keep its imports light: `--help` loads it."""

from disputatio.core.base.options import Option
from disputatio.core.engine.method_spec import MethodSpec

SPEC = MethodSpec(
    name="estimate",
    summary="Two sealed estimates of one number.",
    fits="For a quantity that you cannot measure yet.",
    package=__name__,
    argument=Option("quantity", "What to estimate.", metavar="QUANTITY"),
    rounds=1,
    seats=("First", "Second"),
    ledger="Estimates",
    phases=("Sealed",),
)
