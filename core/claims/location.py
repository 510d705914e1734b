"""Where a project's register is. Finding that it has none must not cost an import of SQLite."""

from pathlib import Path

from disputatio.core.base import places


def register_path(project: Path | None = None) -> Path:
    return places.project_dir(project) / "register.sqlite3"
