"""`install`: a skill for a coding agent, or a pre-push hook. A file is ours while its last line has its digest."""

import hashlib
import os
import shlex
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

from disputatio.core.base import places
from disputatio.core.base.atomic import content_of, replace_file
from disputatio.core.errors import InputError
from disputatio.core.workspace.git import Repository

HOOK = "pre-push"
_FOLDERS = {"claude": ".claude", "codex": ".agents"}
TARGETS = (*_FOLDERS, HOOK)
_SCRIPT = """#!/bin/sh
# Reviews the commits that are being pushed. `git push --no-verify` skips it.
PATH="$PATH":{folder}
if ! disputatio pre-push --help >/dev/null 2>&1; then
    echo "warning: disputatio cannot be run, so this push is not reviewed." >&2
    exit 0
fi
exec disputatio pre-push "$@"
"""


def _stamped(text: bytes, target: str) -> bytes:
    digest = hashlib.sha256(text).hexdigest()[:16]
    words = f"Written by `disputatio install`, which leaves it alone once it is edited. {digest}"
    return text + (f"# {words}\n" if target == HOOK else f"<!-- {words} -->\n").encode()


def _is_ours(data: bytes, target: str) -> bool:
    lines = data.replace(b"\r\n", b"\n").splitlines(keepends=True)
    return b"".join(lines) == _stamped(b"".join(lines[:-1]), target)


def _skill_path(target: str, cwd: Path, *, user: bool) -> Path:
    top = Path.home() if user else places.repository_root(cwd) or cwd.resolve()
    moved = os.environ.get("CLAUDE_CONFIG_DIR") if user and target == "claude" else None
    path = (Path(moved).expanduser() if moved else top / _FOLDERS[target]) / "skills/disputatio/SKILL.md"
    if not user and not path.resolve().is_relative_to(top):
        raise InputError(f"{path} lies behind a link that leads out of this project, so nothing was changed.")
    return path


def _hook_path(cwd: Path, *, user: bool) -> Path:
    def git(*arguments: str) -> str:  # `Repository` hides the hooks from git
        return os.fsdecode(subprocess.run(["git", *arguments], cwd=cwd, capture_output=True).stdout).removesuffix("\n")

    for_all = Path(git("config", "--global", "--includes", "--type=path", "core.hooksPath"))
    if user and not for_all.is_absolute():
        raise InputError(
            "Git has one hook for every project only where core.hooksPath names a folder, and it then ignores each "
            "project's own hooks. If you want that, run `git config --global core.hooksPath ~/.config/git/hooks` "
            "and then this again. Or else leave out --user."
        )
    if user:
        return for_all / HOOK
    root = Repository(cwd).root
    folder = root / git("-C", str(root), "rev-parse", "--git-path", "hooks")
    if folder == for_all:
        raise InputError(f"Git runs the hooks in {folder} for every project of yours. If you want that, add --user.")
    return folder / HOOK


def install(target: str, cwd: Path, *, user: bool = False, remove: bool = False) -> dict[str, Any]:
    """Gives the JSON result. Its `action` is written, updated, unchanged, removed or absent."""
    if target not in TARGETS:
        raise InputError(f"There is nothing to install for {target!r}. Choose among {', '.join(TARGETS)}.")
    if target == HOOK:
        path, text = _hook_path(cwd, user=user), _SCRIPT.format(folder=shlex.quote(sysconfig.get_path("scripts")))
    else:
        path, text = _skill_path(target, cwd, user=user), Path(__file__).with_name("skill.md").read_text("utf-8")
    new = _stamped(os.fsencode(text) if target == HOOK else text.encode(), target)
    try:
        old = content_of(path)
        if path.is_symlink() or (old is not None and not _is_ours(old, target)):
            cure = 'To review from your own hook, add this line to it: disputatio pre-push "$@" || exit 1'
            cure = "Delete it yourself if you mean to." if remove else cure if target == HOOK else "Move it away first."
            raise InputError(f"{path} is your own, or was edited, so it was left as it is. {cure}")
        if remove:
            action = "removed" if old else "absent"
            path.unlink(missing_ok=True)
            with suppress(OSError):  # they stay if they hold anything else
                for folder in path.parents[: 0 if target == HOOK or not old else 3]:
                    folder.rmdir()
        else:
            action = "unchanged" if old == new else "updated" if old else "written"
            path.parent.mkdir(parents=True, exist_ok=True)
            if old != new:
                replace_file(path, new)
            if target == HOOK:
                path.chmod(path.stat().st_mode | 0o111)
    except OSError as error:
        raise InputError(f"Cannot change {path}: {error.strerror}.") from None
    return {"format": 1, "target": target, "path": str(path), "action": action}
