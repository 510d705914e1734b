"""Who plays each role of a lift, and all that it may see."""

from disputatio.core.engine.roles import CORPUS_INPUT_LIMIT, MEASURING, RECALLED, Role
from disputatio.core.measuring.hand_back import FAILED
from disputatio.core.methods.lift.replies import Attempt, Audit, Comparison, Draft, Review, Ruling, Solution, Steelman

_RIVALS = ("contract", "solution_x", "solution_y")
_MAPPED = (*_RIVALS, "ledger", "adjudications")
_PRESERVED = (*_MAPPED, "preservation")

CONTRACT = Role("contract", "a", Draft, ("files", "profile", RECALLED, "question"))
SOLVER = Role("solver", "ab", Solution, ("files", "profile", "contract"), stable=3, sealed=True)
MAPPER = Role("mapper", "b", Comparison, ("files", "profile", *_RIVALS), effort="low")
ARBITER = Role(
    "arbiter",
    "b",
    Ruling,
    ("contract", "corpus", "ledger", "adjudications", FAILED),
    stable=3,
    tools=MEASURING,
    input_limit=CORPUS_INPUT_LIMIT,
)
STEELMAN = Role("steelman", "ab", Steelman, _MAPPED)
REVIEW = Role("review", "ab", Review, ("contract", "solution", "steelman"), stable=2)
REPAIR = Role("repair", "ab", Steelman, (*_RIVALS, "steelman", "review"))
REREVIEW = Role("rereview", "ab", Review, REVIEW.sees, stable=2, template="lift/review")
ARCHITECT = Role("architect", "a", Attempt, (*_PRESERVED, "last_attempt", "last_audit"), stable=len(_PRESERVED))
AUDIT = Role("audit", "b", Audit, (*_PRESERVED, "attempt"), stable=len(_PRESERVED))

ROLES = (CONTRACT, SOLVER, MAPPER, ARBITER, STEELMAN, REVIEW, REPAIR, REREVIEW, ARCHITECT, AUDIT)

# The architect and the auditor are not among these, since the auditor's seat follows the architect's party.
OPPOSED = (
    ("solver-a", "solver-b"),
    ("steelman-a", "review-b"),
    ("steelman-b", "review-a"),
    ("repair-a", "rereview-b"),
    ("repair-b", "rereview-a"),
)
