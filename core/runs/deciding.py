"""`dismiss`, `reopen`, `object` and `apply` on a stored run, for every front end. Each gives its JSON result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.engine import acts
from disputatio.core.engine.acts import Front
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.store import RunFolder, RunIsLive
from disputatio.core.errors import InputError
from disputatio.core.report.loading import load
from disputatio.core.review import decisions, project_file
from disputatio.core.review.apply import Applied
from disputatio.core.review.apply import apply as make_edits
from disputatio.core.review.stored_review import Review
from disputatio.core.runs import history


def _result(folder: RunFolder, ids: Sequence[str], **more: Any) -> dict[str, Any]:
    view = load(folder)[1]
    history.save(folder, view)
    ledger = [finding.as_json() for finding in Review(view).findings if finding.id in ids]
    return {"format": 1, "run": folder.id, "ids": list(ids), "ledger": ledger, **more}


def _each(ids: Sequence[str]) -> list[tuple[str]]:
    if not ids:
        raise InputError("Name at least one finding, such as O3.")
    return [(id,) for id in dict.fromkeys(id.strip().upper() for id in ids)]


def dismiss(folder: RunFolder, cwd: Path, ids: Sequence[str], why: str, *, share: bool, front: Front) -> dict[str, Any]:
    """With `share`, a finding that is already dismissed is only written to the project's file."""
    if not why.strip():
        raise InputError("Say why with --why. Later critics are given your reason.")
    named, done = _each(ids), set()
    if share:
        if (root := places.repository_root(cwd)) is None:
            raise InputError(f"--share writes {project_file.NAME} into a git repository, and this folder is in none.")
        project_file.working_review_keys(root)
        done = {finding.id for finding in Review(load(folder)[1]).findings if finding.status == "dismissed"}
    decisions.decide(
        folder, [acts.Dismiss(ids=one, text=why.strip(), front=front) for one in named if one[0] not in done]
    )
    every = [id for (id,) in named]
    return _result(folder, every, shared=share and decisions.share(folder, cwd, every))


def reopen(folder: RunFolder, cwd: Path, ids: Sequence[str], *, front: Front, unshare: bool = True) -> dict[str, Any]:
    every = decisions.decide(folder, [acts.Reopen(ids=one, front=front) for one in _each(ids)])
    return _result(folder, every, shared=unshare and decisions.share(folder, cwd, every))


def object(folder: RunFolder, cwd: Path, text: str, at: str, severity: str, *, front: Front) -> dict[str, Any]:
    act = decisions.objection(Review.with_secrets(folder), cwd, text, at, severity)
    return _result(folder, decisions.decide(folder, [act.model_copy(update={"front": front})]))


def apply(
    folder: RunFolder,
    cwd: Path,
    ids: Sequence[str] = (),
    *,
    check: bool = False,
    with_proofs: bool = False,
    is_last: bool = False,
    encoding: str | None = None,
    front: Front,
) -> Applied:
    """`is_last` says that the user named the run only as `last`, which must then be a review of this branch."""
    applied = make_edits(folder, cwd, ids, check=check, with_proofs=with_proofs, same_branch=is_last, encoding=encoding)
    if applied.ok and not check:
        try:
            note_applied(folder, applied.act.model_copy(update={"front": front}))
        except RunIsLive:
            applied.notes.append("The run is still going on, so its report will not say that these were applied.")
    return applied


def note_applied(folder: RunFolder, act: acts.Applied) -> None:
    with decisions.recording(folder) as (recorder, _):
        received = recorder.write(ev.ActReceived(act=act)).seq
        recorder.write(ev.ActApplied(key=f"{ASIDE}/decision-{received}", received=received))
    history.save(folder, load(folder)[1])
