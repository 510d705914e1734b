"""A lead defends and revises, and a critic attacks."""

from disputatio.core.base.options import SEVERITIES, Option
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.review import ACTS, CHARGE, JOBS, PART_TOKENS, TOPIC, WRITE, proofs

SPEC = MethodSpec(
    name="debate",
    summary="A lead defends and revises, a critic attacks.",
    fits="For a plan, a document, a folder or a diff that you want reviewed and improved.",
    package=__name__,
    argument=Option("paths", "Files, folders or globs; - for standard input.", "path", "PATH", repeat=True),
    own_options=(
        TOPIC,
        Option("diff", "Review a git range, such as main...HEAD. Any PATH narrows it.", metavar="RANGE"),
        Option("staged", "Review what is staged for the next commit.", "flag"),
        Option("exclude", "Leave these files out of a diff or a folder.", metavar="GLOB", repeat=True),
        Option(
            "since",
            "Follow on from an earlier run, a file of its --json, or `last`: the newest on this branch or these files.",
            metavar="RUN",
        ),
        CHARGE,
        WRITE,
        Option("tolerate", "Pass once no unsettled finding is more severe than this.", choices=(*SEVERITIES, "none")),
        Option("fail_on", "Exit 0 when every unsettled objection is less severe than this.", choices=SEVERITIES),
        Option("binding", "Pin what is judged, and write a record that `verify` checks.", "flag"),
        Option("allow_empty", "Exit 0 when a diff has no file to review.", "flag"),
        Option("critic_only", "Stop after the critic's first reply, and call no lead.", "flag"),
        Option("jobs", f"How many parts of a large diff to review at once. Default: {JOBS}.", "int", "N", minimum=1),
        Option(
            "part_size",
            f"The most of a diff that one prompt holds. Default: {PART_TOKENS}.",
            "int",
            "TOKENS",
            minimum=100,
        ),
        *proofs.OPTIONS,
    ),
    rounds=5,
    seats=("Lead", "Critic"),
    ledger="Objections",
    acts=ACTS,
    panel=True,
    hands_to=("lift",),
)
