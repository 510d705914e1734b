"""Objections and all that is done with them: `review`, `debate`, `discuss` and `advocate` share this folder.

Only the options are here, so that `--help` stays quick.
"""

from disputatio.core.base.options import Option

ACTS = ("object", "retract", "uphold", "dismiss", "reopen", "split", "merge", "grade")
JOBS = 4
PART_TOKENS = 40_000

TOPIC = Option("topic", "Argue over the lead's answer to this, in place of a document.", metavar="TEXT")
CHARGE = Option("charge", "What to attack, and what is out of scope.", metavar="TEXT")
WRITE = Option("write", "Apply the lead's edits to the original files at the end.", "flag", grant="write")
