"""The daily form of `debate --diff`: it chooses its own subject, and follows on from the last review."""

from dataclasses import replace
from typing import Any

from disputatio.core.base.options import OTHER, PROVING, SUBJECT, Option
from disputatio.core.methods import debate

_LEFT_OUT = ("topic", "write")
_CHANGED: dict[str, dict[str, Any]] = {
    "diff": {"help": "Review this git range in place of the branch.", "group": SUBJECT},
    "since": {"help": "Take up the findings of this run, or a file of its --json. Default: this branch's last review."},
    "tolerate": {"help": "Stop and pass once no finding that is left is more severe than this. Default: low."},
    "prove": {"help": "Run tests even on someone else's commits, and fail if there is no sandbox."},
    "allow_empty": {"help": "It changes nothing here: a review with no file always exits 0.", "group": OTHER},
}

SPEC = replace(
    debate.SPEC,
    name="review",
    summary="Review this branch, and prove what is wrong with it.",
    fits="It takes the branch with its uncommitted files. A second review looks only at what has changed.",
    package=__name__,
    stored_as="debate",
    argument=Option("paths", "Review only these files, folders or globs of the change.", "path", "PATH", repeat=True),
    own_options=(
        Option("base", "Review from where this branch left REF. Default: the default branch.", metavar="REF"),
        Option("pr", "Review this GitHub pull request. Your checkout stays as it is.", metavar="NUMBER|URL"),
        Option("fresh", "Start again, without the findings of the last review.", "flag"),
        Option("no_prove", "Run no test at all.", "flag", group=PROVING),
        *(
            replace(option, **_CHANGED.get(option.name, {}))
            for option in debate.SPEC.own_options
            if option.name not in _LEFT_OUT
        ),
    ),
)
