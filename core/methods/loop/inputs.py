"""What a loop is given, checked before anything is stored or paid for."""

from disputatio.core.base.options import MissingOption
from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Plan, RunRequest
from disputatio.core.engine.material import named_files, required_text
from disputatio.core.engine.roles import INPUT_LIMIT, Role
from disputatio.core.errors import InputError
from disputatio.core.measuring.hand_back import HAND_BACKS
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.sources import Sources, sources_of
from disputatio.core.methods.loop import roles
from disputatio.core.workspace.names import relative


class Inputs(Stored):
    claim: str  # with `abduce` only a direction, which may be empty
    files: str
    corpus: Sources
    holdout: Sources
    tolerance: float
    rotate: bool
    abduce: bool
    require_both: bool

    @property
    def with_intervals(self) -> bool:
        """False for a run from before them, which also has no picture and offers no edits."""
        return bool(self.corpus.sampling)


def plan(order: RunRequest) -> Plan[Inputs]:
    abduce, rounds = order["abduce"], order["max_rounds"]
    _check_flags(order)
    claim = (order["claim"] or "").strip() if abduce else required_text(order, "claim", "Long bills are shallow")
    corpus, holdout = sources_of(order, "corpus"), sources_of(order, "holdout")
    if not corpus:
        raise MissingOption("loop needs data to measure. Give --corpus with a file, a folder or a glob.", CORPUS[0])
    material = named_files(order, whole=INPUT_LIMIT)
    if holdout:
        _check_apart(order, holdout, corpus.over([*corpus.patterns, *material.named]))

    tolerance, warnings = order["tolerance"], material.warnings
    if tolerance > 1:
        warnings.append(f"--tolerance takes a fraction, so {tolerance:g} was read as {tolerance:g}%.")
        tolerance /= 100
    inputs = Inputs(
        claim=claim,
        files=material.section,
        corpus=corpus,
        holdout=holdout,
        tolerance=tolerance,
        rotate=order["rotate"],
        abduce=abduce,
        require_both=order["require_both"],
    )
    calls: dict[Role[Reply], int] = {
        roles.ABDUCTION: int(abduce),
        roles.SELECTION: int(abduce),
        roles.DEFINITION: 1,
        roles.DEDUCTION: rounds,
        roles.INDUCTION: rounds * (1 + HAND_BACKS),
        roles.RECOMPUTE: rounds * (1 + HAND_BACKS),
        roles.ARBITRATION: rounds,
    }
    return Plan(
        one_line(claim or f"A hypothesis from {', '.join(corpus.patterns)}", 80),
        inputs,
        calls,
        {"direction" if abduce else "claim": claim, "files": inputs.files},
        reads=(*corpus.patterns, *holdout.patterns),
        independence="distinct" if abduce else "optional",
        warnings=warnings,
    )


def _check_flags(order: RunRequest) -> None:
    if order["holdout"] and not order["abduce"]:
        raise InputError("--holdout goes with --abduce. To test your own claim on fresh data, give that as --corpus.")
    if order["abduce"] and order["rotate"]:
        raise InputError("--abduce cannot go with --rotate: B would deduce from a hypothesis that it proposed.")
    if order["abduce"] and order["single_model"]:
        raise InputError("--abduce cannot go with --single-model: one model would propose and choose the hypothesis.")


def _check_apart(order: RunRequest, holdout: Sources, seen: Sources) -> None:
    if both := sorted(set(holdout.files(order.cwd)) & set(seen.files(order.cwd))):
        raise InputError(
            f"{relative(both[0], order.cwd)} is in --holdout and also in --corpus or --file, where abduction would "
            "see it. Keep the held-out files apart."
        )
