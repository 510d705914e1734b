"""Finding the run that a command names."""

from disputatio.cli import output
from disputatio.core.base.plain import one_line
from disputatio.core.engine.journal.store import RunFolder, Store


def find_run(name: str) -> RunFolder:
    """For `last`, it says which run that is."""
    folder = Store.of().find(name)
    if name == "last":
        output.tell(
            f"`last` is run {folder.id}, on {one_line(str(folder.first_event.get('title', '')), 80).rstrip('.')}."
        )
    return folder
