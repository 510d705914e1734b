"""What a loop is given, checked before anything is stored or paid for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disputatio.core.base.options import MissingOption
from disputatio.core.base.plain import one_line
from disputatio.core.base.stored import Stored
from disputatio.core.corpus.intervals.sampling import AUTO
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.flow import Plan, RunRequest, Upgraded
from disputatio.core.engine.journal.events import RunStarted
from disputatio.core.engine.material import named_files, required_text
from disputatio.core.engine.roles import INPUT_LIMIT, Role
from disputatio.core.errors import InputError
from disputatio.core.measuring.hand_back import HAND_BACKS
from disputatio.core.measuring.options import CORPUS
from disputatio.core.measuring.sources import DataOptions, Sources, upgrade_of
from disputatio.core.methods.loop import roles
from disputatio.core.workspace.names import relative


class Options(DataOptions):
    claim: str | None
    holdout: tuple[str, ...]
    tolerance: float
    rotate: bool
    abduce: bool
    require_both: bool
    single_model: bool
    max_rounds: int


class Inputs(Stored):
    claim: str  # with `abduce` only a direction, which may be empty
    files: str
    corpus: Sources
    holdout: Sources
    halved: bool = False  # half of the corpus is sealed
    tolerance: float
    rotate: bool
    abduce: bool
    require_both: bool


def upgrade(inputs: dict[str, Any], started: RunStarted) -> Upgraded | None:
    """An earlier release showed its roles every row, so none is sealed. Its arbitrations saw a holdout's numbers."""
    return (
        Upgraded(inputs, ("arbitration-*",)) if Inputs.model_validate(inputs).holdout else upgrade_of(inputs, started)
    )


def plan(request: RunRequest) -> Plan[Inputs]:
    options = request.options(Options)
    abduce, rounds = options.abduce, options.max_rounds
    _check_flags(options)
    claim = (options.claim or "").strip() if abduce else required_text(request, "claim", "Long bills are shallow")
    halved = options.holdout == (AUTO,) or (abduce and not options.holdout)
    corpus = options.sources(options.corpus, request.cwd)
    holdout = options.sources(() if halved else options.holdout, request.cwd)
    if not corpus:
        raise MissingOption("loop needs data to measure. Give --corpus with a file, a folder or a glob.", CORPUS[0])
    material = named_files(request, whole=INPUT_LIMIT)
    if holdout or halved:
        _check_apart(request.cwd, corpus, holdout, material.named)

    tolerance, warnings = options.tolerance, material.warnings
    if tolerance > 1:
        warnings.append(f"--tolerance takes a fraction, so {tolerance:g} was read as {tolerance:g}%.")
        tolerance /= 100
    inputs = Inputs(
        claim=claim,
        files=material.section,
        corpus=corpus,
        holdout=holdout,
        halved=halved,
        tolerance=tolerance,
        rotate=options.rotate,
        abduce=abduce,
        require_both=options.require_both,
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


def _check_flags(options: Options) -> None:
    if AUTO in options.holdout and len(options.holdout) > 1:
        raise InputError("--holdout takes either auto or paths, not both. For a file called auto, write ./auto.")
    if options.abduce and options.rotate:
        raise InputError("--abduce cannot go with --rotate: B would deduce from a hypothesis that it proposed.")
    if options.abduce and options.single_model:
        raise InputError("--abduce cannot go with --single-model: one model would propose and choose the hypothesis.")


def _check_apart(cwd: Path, corpus: Sources, holdout: Sources, named: Sequence[str]) -> None:
    """No role may be shown a file that holds sealed rows. Notes that lie beside the data hold none."""
    if holdout and (both := sorted(set(holdout.files(cwd)) & set(corpus.over([*corpus.patterns, *named]).files(cwd)))):
        raise InputError(
            f"{relative(both[0], cwd)} is in --holdout and also in --corpus or --file, where the roles would see it. "
            "Keep the held-out files apart."
        )
    shown = set(corpus.over(named).files(cwd)) if named and not holdout else set()
    if both := sorted(path for path in shown.intersection(corpus.files(cwd)) if path.suffix not in (".md", ".rst")):
        raise InputError(
            f"{relative(both[0], cwd)} is in --corpus, half of which is sealed, and also in --file, which is shown "
            "whole. Leave it out of one of them."
        )
