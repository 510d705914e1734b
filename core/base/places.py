"""Where config, runs, registers and caches live."""

import hashlib
import os
import re
from pathlib import Path

APP = "disputatio"


def _place(under_home: str, platform_kind: str) -> Path:
    if home := os.environ.get("DISPUTATIO_HOME"):
        return Path(home).expanduser().absolute() / under_home
    import platformdirs

    return Path(getattr(platformdirs.PlatformDirs(APP, appauthor=False), platform_kind))


def config_dir() -> Path:
    return _place("", "user_config_dir")


def state_dir() -> Path:
    return _place("", "user_state_dir")


def cache_dir() -> Path:
    return _place("cache", "user_cache_dir")


def repository_root(folder: Path) -> Path | None:
    """The top of the git working tree that holds `folder`."""
    folder = folder.resolve()
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def project_root(folder: Path | None = None) -> Path:
    """The git repository, the same for all its worktrees, or else the folder itself."""
    folder = (folder or Path.cwd()).resolve()
    root = repository_root(folder)
    if root is None:
        return folder
    try:
        git_dir = root / (root / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
        common = (git_dir / (git_dir / "commondir").read_text("utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary checkout or a submodule
        return root
    return common.parent if common.name == ".git" else common


def project_dir(folder: Path | None = None) -> Path:
    """The folder that holds a project's runs and register. It may not exist yet."""
    return state_of(project_root(folder))


def state_of(root: Path) -> Path:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", root.name).strip("-")[:40] or "project"
    return state_dir() / "projects" / f"{name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:10]}"


def make_private(folder: Path) -> Path:
    """Create a folder and any missing parents, readable by their owner only."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
