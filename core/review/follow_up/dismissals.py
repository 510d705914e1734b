"""The points that the user has dismissed in this project, in one file beside its runs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

from disputatio.core.base import places
from disputatio.core.base.atomic import replace_file
from disputatio.core.base.stored import Stored
from disputatio.core.errors import StoreError, cannot_write
from disputatio.core.review.objection import Objection
from disputatio.core.review.project_file import Dismissal
from disputatio.core.workspace.names import relative

FORMAT = 1


class Decision(Stored):
    """The user's last word on one point."""

    dismissal: Dismissal
    at: float
    reopened: bool = False


class _File(Stored):
    format: int = FORMAT
    decisions: tuple[Decision, ...] = ()


def dismissals_path(cwd: Path) -> Path:
    return places.project_dir(cwd) / "dismissals.json"


def top_of(cwd: Path) -> Path:
    return places.repository_root(cwd) or cwd.resolve()


def branch_key(branch: str, scope: Sequence[str]) -> str:
    """Where a dismissal with no quoted lines holds: on a branch, or else on the same documents."""
    return branch or ", ".join(sorted(scope))


def dismissal_of(objection: Objection, cwd: Path, branch: str) -> Dismissal:
    path = relative(cwd.resolve() / objection.path, top_of(cwd)) if objection.path else ""
    lines = objection.quoted_lines or ""
    return Dismissal(
        text=objection.text,
        why=objection.dismissal.reason if objection.dismissal else "",
        path=path,
        lines=lines,
        side=objection.side,
        branch="" if lines else branch,
        base=objection.dismissal.base if objection.dismissal else "",
        fingerprint=objection.fingerprint,
    )


def decisions(cwd: Path) -> dict[str, Decision]:
    """By fingerprint."""
    path = dismissals_path(cwd)
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise StoreError(f"{path} has a newer format than this release reads. Upgrade Disputatio.")
        return {decision.dismissal.fingerprint: decision for decision in _File.model_validate(content).decisions}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, ValidationError, RecursionError):
        raise StoreError(
            f"{path} is damaged, and was left as it is. Mend it, or move it away to forget them."
        ) from None


def remember(cwd: Path, made: Sequence[Decision]) -> None:
    """Of two decisions on one point, the later one stands."""
    from filelock import FileLock

    path = dismissals_path(cwd)
    try:
        places.make_private(path.parent)
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            known = decisions(cwd)
            latest = _latest([*known.values(), *made])
            if latest != known:
                replace_file(
                    path, _File(decisions=tuple(latest.values())).model_dump_json(indent=1).encode(), private=True
                )
    except OSError as error:
        raise cannot_write(path, error) from None


def _latest(every: Iterable[Decision]) -> dict[str, Decision]:
    return {decision.dismissal.fingerprint: decision for decision in sorted(every, key=lambda decision: decision.at)}
