"""A project is known by its folder, so after a move its runs and its register must be brought along."""

from contextlib import suppress
from pathlib import Path

from disputatio.core.base import places
from disputatio.core.base.plain import counted
from disputatio.core.engine.journal.store import Store
from disputatio.core.errors import InputError, cannot_write


def adopt(old_root: Path, cwd: Path | None = None) -> str:
    """Gives a line for the user. Nothing is overwritten."""
    old_root, root = old_root.resolve(), places.project_root(cwd)
    source, target = places.state_of(old_root), places.state_of(root)
    if source == target or not source.is_dir():
        raise InputError(f"No other project was kept for {old_root}. Name the folder as it was before the move.")
    others = [path for path in source.iterdir() if path.name != "runs"]
    if taken := [path for path in others if (target / path.name).exists()]:
        raise InputError(
            f"This project has a {taken[0].name} too, so nothing was moved. Keep its claims with `disputatio claims "
            f"export`, delete {target / taken[0].name}, adopt again, and import them."
        )
    old, new = Store(source / "runs"), Store(target / "runs")
    folders = list(old.folders(old.ids()))
    try:
        places.make_private(new.path)
        for folder in folders:
            with folder.held():
                if (began_in := folder.cwd) and began_in.is_relative_to(old_root):
                    folder.move_cwd(root / began_in.relative_to(old_root))
                folder.path.rename(new.path / folder.id)
        for path in others:
            path.rename(target / path.name)
    except OSError as error:
        raise cannot_write(target, error) from None
    with suppress(OSError):
        old.path.rmdir()
    with suppress(OSError):
        source.rmdir()
    return f"Adopted {counted(len(folders), 'run')}{' and the register' if others else ''} from {old_root}."
