"""What `debate`, `discuss` and `advocate` share: one ledger of objections, and the exchange over it."""

from disputatio.core.base.options import Option

ACTS = ("object", "uphold", "dismiss", "split", "merge", "grade")
JOBS = 4
PART_TOKENS = 40_000

TOPIC = Option("topic", "Argue over the lead's answer to this, in place of a document.", metavar="TEXT")
CHARGE = Option("charge", "What to attack, and what is out of scope.", metavar="TEXT")
WRITE = Option("write", "Apply the lead's edits to the original files at the end.", "flag", grant="write")
