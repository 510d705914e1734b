"""Objections that a test backs, and that code runs. Only the options are here, so that `--help` stays quick."""

from disputatio.core.base.options import Option

RUN_TOOL = "run"
SECTION = "proofs"

PROVE = Option("prove", "Let the parties run commands on a copy of the project, in a sandbox.", "flag", grant="run")
CHECK = Option(
    "check",
    "Run the project's own tests on the subject and on each fix. Implies --prove.",
    metavar="COMMAND",
    repeat=True,
    grant="run",
)
REQUIRE_PROOF = Option(
    "require_proof", "Pass unless an objection is proved or the moderator's, or a check fails.", "flag", grant="run"
)
_BOUNDS = (
    Option(
        "proof_timeout",
        "The limit for one command in the sandbox. Default: 120.",
        "number",
        "SECONDS",
        minimum=0.001,
        grant="never",
    ),
    Option("sandbox_read", "Let the sandbox read this too.", "path", "PATH", repeat=True, grant="never"),
    Option("sandbox_env", "Pass this variable into the sandbox.", metavar="NAME", repeat=True, grant="never"),
)

SANDBOX_OPTIONS = (PROVE, *_BOUNDS)
OPTIONS = (PROVE, CHECK, REQUIRE_PROOF, *_BOUNDS)
