"""Writing into the user's files, for `--write` and `apply`: all of them, or none."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from disputatio.core.base.atomic import replace_files
from disputatio.core.errors import InputError
from disputatio.core.workspace.names import relative, unescaped


def confined(cwd: Path, top: Path, path: str) -> Path:
    """For a path that a model chose: it must stay in the project, out of .git, and cross no link."""
    file = Path(os.path.normpath(cwd / unescaped(path).replace("\0", "?")))
    if not file.is_relative_to(top) or ".git" in (part.lower() for part in file.relative_to(top).parts):
        raise InputError(f"{path} is not one of the project's files.")
    if os.path.realpath(file) != str(file):
        raise InputError(f"{path} is a link, or lies behind one.")
    return file


def write_files(cwd: Path, contents: Mapping[str, bytes]) -> None:
    """An InputError names the file that could not be written; nothing has then changed."""
    targets = {cwd / unescaped(path): data for path, data in contents.items()}
    made: list[Path] = []
    try:
        for folder in sorted({parent for file in targets for parent in file.parents if not parent.exists()}):
            folder.mkdir()
            made.append(folder)
        replace_files(targets)
    except OSError as error:
        for folder in reversed(made):
            with suppress(OSError):
                folder.rmdir()
        raise InputError(f"{relative(error.filename, cwd)} cannot be written: {error.strerror}.") from None
