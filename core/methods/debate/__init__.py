"""A lead defends and revises, and a critic attacks."""

from disputatio.core.base.options import GATE, LIMITS, SEVERITIES, SUBJECT, Option, under
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.review import ACTS, CHARGE, JOBS, PART_TOKENS, TOPIC, WRITE, proofs

SPEC = MethodSpec(
    name="debate",
    summary="One model attacks a document, and another revises it.",
    fits="For a plan, a document, a folder or a diff that you want reviewed and improved.",
    package=__name__,
    argument=Option("paths", "Files, folders or globs; - for standard input.", "path", "PATH", repeat=True),
    own_options=(
        TOPIC,
        Option("diff", "Review a git range, such as main...HEAD. Any PATH narrows it.", metavar="RANGE"),
        CHARGE,
        WRITE,
        *under(
            SUBJECT,
            Option("staged", "Review what is staged for the next commit.", "flag"),
            Option("exclude", "Leave these files out of a diff or a folder.", metavar="GLOB", repeat=True),
            Option(
                "since",
                "Take up the findings of an earlier run: its id, a file of its --json, or `last`.",
                metavar="RUN",
            ),
        ),
        *under(
            GATE,
            Option(
                "tolerate",
                "Stop and pass once no finding that is left is more severe than this.",
                choices=(*SEVERITIES, "none"),
            ),
            Option(
                "fail_on", "Argue to the end, and exit 1 only for a finding at least this severe.", choices=SEVERITIES
            ),
            Option(
                "binding", "Make the run a gate: judge fixed files, and write a record that `verify` checks.", "flag"
            ),
            Option("allow_empty", "Exit 0 when a diff has no file to review.", "flag"),
        ),
        *under(
            LIMITS,
            Option("critic_only", "Take a quick look: stop after the critic's first reply.", "flag"),
            Option(
                "jobs", f"How many parts of a large diff to review at once. Default: {JOBS}.", "int", "N", minimum=1
            ),
            Option("part_size", f"How large each part may be. Default: {PART_TOKENS}.", "int", "TOKENS", minimum=100),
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
