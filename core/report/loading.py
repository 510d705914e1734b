"""A stored run as a view. Nothing else in this folder reads a file."""

from disputatio.core.engine.journal.events import Event
from disputatio.core.engine.journal.file import TORN_NOTE, read_journal
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.report.run_view import RunView


def load(folder: RunFolder, *, masks: bool = True) -> tuple[list[Event], RunView]:
    """A run whose process has died is shown as interrupted."""
    contents = read_journal(folder.journal)
    view = RunView(contents.events, masks=masks)
    if (view.status == "running" or contents.torn) and not folder.is_live():
        contents = read_journal(folder.journal)  # it may have ended just now
        view = RunView(contents.events, masks=masks)
        view.mark_interrupted()
        if contents.torn:
            view.warnings.append(TORN_NOTE)
    return contents.events, view
