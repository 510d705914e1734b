"""The daily form of `debate --diff`: it chooses its own subject, and follows on from the last review."""

from dataclasses import replace

from disputatio.core.base.options import Option
from disputatio.core.methods import debate

_LEFT_OUT = ("topic", "write")
_HELP = {
    "diff": "Review this git range in place of the branch.",
    "since": "Follow on from this run, or a file of its --json. Default: this branch's last review.",
    "tolerate": "Pass once no unsettled finding is more severe than this. Default: low.",
    "prove": "Run proofs and checks even on someone else's commits, or fail if there is no sandbox.",
    "allow_empty": "A review always allows that.",
}

SPEC = replace(
    debate.SPEC,
    name="review",
    summary="Review this branch, and prove what is wrong with it.",
    fits="For your own work, every day: the branch with its uncommitted files, and only what changed since last time.",
    package=__name__,
    stored_as="debate",
    argument=Option("paths", "Review only these files, folders or globs of the change.", "path", "PATH", repeat=True),
    own_options=(
        Option("base", "Review from where this branch left REF. Default: the default branch.", metavar="REF"),
        Option("fresh", "Do not follow on from this branch's last review.", "flag"),
        Option("no_prove", "Run no proof and no check.", "flag"),
        *(
            replace(option, help=_HELP.get(option.name, option.help))
            for option in debate.SPEC.own_options
            if option.name not in _LEFT_OUT
        ),
    ),
)
