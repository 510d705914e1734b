"""Objections that a test backs, and that code runs. Only the options are here, so that `--help` stays quick."""

from disputatio.core.base.options import GATE, PROVING, Option, under

RUN_TOOL = "run"
SECTION = "proofs"

PROVE, CHECK, *_BOUNDS = under(
    PROVING,
    Option("prove", "Let the models run commands on a copy of the project, in a sandbox.", "flag", grant="run"),
    Option(
        "check",
        "Run this test command on the code, and again on each fix. It turns on --prove.",
        metavar="COMMAND",
        repeat=True,
        grant="run",
    ),
    Option(
        "proof_timeout",
        "How long one command in the sandbox may take. Default: 120, and 600 for a check.",
        "number",
        "SECONDS",
        minimum=0.001,
        grant="never",
    ),
    Option("sandbox_read", "Let the sandbox read this too.", "path", "PATH", repeat=True, grant="never"),
    Option("sandbox_env", "Pass this variable into the sandbox.", metavar="NAME", repeat=True, grant="never"),
)
REQUIRE_PROOF = Option(
    "require_proof",
    "Let a model's finding fail the run only if a test proves it. Your own findings and failing checks still fail it.",
    "flag",
    grant="run",
    group=GATE,
)

SANDBOX_OPTIONS = (PROVE, *_BOUNDS)
OPTIONS = (PROVE, CHECK, REQUIRE_PROOF, *_BOUNDS)
