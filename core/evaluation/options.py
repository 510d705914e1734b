"""The options of an evaluation: its own, and those that it hands to every debate."""

from dataclasses import replace

from disputatio.core.base.options import Option
from disputatio.core.methods.debate import SPEC

# The scores depend on these, so an evaluation goes on only with the values that it began with.
FIXED = ("a", "b", "preset", "single_model", "role", "effort", "max_rounds", "language", "charge")
CHANGEABLE = ("timeout", "max_output_tokens", "send_secrets")
FOR_PROOFS = ("proof_timeout", "sandbox_read", "sandbox_env")

_DEBATE = {option.name: option for option in SPEC.options}

OPTIONS = (
    Option(
        "arms",
        "What to compare, with commas between: single, vote, debate, proved.",
        metavar="LIST",
        default="single,vote,debate",
    ),
    Option("votes", "The calls that make a vote.", "int", "N", default=3, minimum=2),
    Option("first", "Take only the first N pairs.", "int", "N", minimum=1),
    Option("jobs", "The runs that go on at once.", "int", "N", default=4, minimum=1),
    Option(
        "out", "The folder for the runs and the report. Name it again to go on. Default: a new one.", "path", "FOLDER"
    ),
    replace(_DEBATE["budget"], help="Stop before a call could take the cost of the whole evaluation past this."),
    replace(_DEBATE["max_calls"], help="Stop before the whole evaluation would pass this number of calls."),
    *(_DEBATE[name] for name in (*FIXED, *CHANGEABLE, *FOR_PROOFS)),
)
