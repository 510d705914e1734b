"""Who may see what. No role after `definition` has a section for the user's claim or for abduction."""

from disputatio.core.engine.roles import CORPUS_INPUT_LIMIT, MEASURING, RECALLED, Role
from disputatio.core.measuring.hand_back import FAILED
from disputatio.core.methods.loop import replies

ABDUCTION = Role(
    "abduction",
    "b",
    replies.Abduction,
    ("corpus", "files", RECALLED, "direction"),
    tools=MEASURING,
    input_limit=CORPUS_INPUT_LIMIT,
)
SELECTION = Role("selection", "a", replies.Selection, ("corpus", "direction", "candidates"))
DEFINITION = Role("definition", "a", replies.Definition, ("claim", "files", RECALLED, "corpus"))
DEDUCTION = Role("deduction", "a", replies.Deduction, ("corpus", "hypothesis", "extraction_rule", "earlier_scorecards"))
INDUCTION = Role(
    "induction",
    "b",
    replies.Induction,
    ("corpus", "hypothesis", "extraction_rule", "earlier_scorecards", "earlier_evidence", "predictions", FAILED),
    tools=MEASURING,
    input_limit=CORPUS_INPUT_LIMIT,
    sealed=True,  # from a person who plays the recompute
)
RECOMPUTE = Role(
    "recompute",
    "a",
    replies.Recompute,
    ("corpus", "extraction_rule", "quantities", FAILED),
    tools=MEASURING,
    input_limit=CORPUS_INPUT_LIMIT,
)
ARBITRATION = Role(
    "arbitration",
    "a",
    replies.Arbitration,
    (
        "corpus",
        "earlier_scorecards",
        "first_hypothesis",
        "hypothesis",
        "extraction_rule",
        "false_if",
        "scorecard",
        "evidence",
    ),
)

ROLES = (ABDUCTION, SELECTION, DEFINITION, DEDUCTION, INDUCTION, RECOMPUTE, ARBITRATION)
OPPOSED = (("deduction", "induction"), ("induction", "recompute"), ("abduction", "selection"))
