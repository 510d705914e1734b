"""A lead defends and revises, and a critic attacks."""

from disputatio.core.method_spec import MethodSpec
from disputatio.core.methods.objections import ACTS, CHARGE, TOPIC, WRITE
from disputatio.core.options import SEVERITIES, Option

SPEC = MethodSpec(
    name="debate",
    summary="A lead defends and revises, a critic attacks.",
    fits="For a plan, a document, a folder or a diff that you want reviewed and improved.",
    package=__name__,
    argument=Option("paths", "Files, folders or globs; - for standard input.", "path", "PATH", repeat=True),
    own_options=(
        TOPIC,
        Option("diff", "Review a git range, such as main...HEAD. Any PATH narrows it.", metavar="RANGE"),
        CHARGE,
        WRITE,
        Option("fail_on", "Exit 0 when every unsettled objection is less severe than this.", choices=SEVERITIES),
        Option("binding", "Pin what is judged, and write a record that `verify` checks.", "flag"),
    ),
    rounds=5,
    seats=("Lead", "Critic"),
    ledger="Objections",
    acts=ACTS,
    panel=True,
    hands_to=("lift",),
)
