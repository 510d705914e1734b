"""Stored runs, for reading. A listing reads each run's cached summary, and imports the engine only if that is stale."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from disputatio.core.errors import StoreError
from disputatio.core.run.journal.store import RunFolder, Store

if TYPE_CHECKING:
    from disputatio.core.run.journal.events import Event
    from disputatio.core.views.run_view import RunView

PAGE = 50
_SUMMARY = "summary.json"


@dataclass(frozen=True)
class Listing:
    results: list[dict[str, Any]]  # newest first
    problems: list[str]  # runs that could not be read
    more: int  # older runs, left out


def load(folder: RunFolder) -> "tuple[list[Event], RunView]":
    from disputatio.core.run.journal.file import TORN_NOTE, read_journal
    from disputatio.core.views.run_view import RunView

    contents = read_journal(folder.journal)
    view = RunView(contents.events)
    if (view.status == "running" or contents.torn) and not folder.is_live():
        contents = read_journal(folder.journal)  # it may have ended just now
        view = RunView(contents.events)
        view.mark_interrupted()
        view.warnings.extend([TORN_NOTE] * contents.torn)
    return contents.events, view


def _cached(folder: RunFolder) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder.path / _SUMMARY).read_bytes())
        if summary["journal"] == _stamp(folder):
            return {**summary["result"], "dir": str(folder.path), "report": str(folder.report)}
    return None


def _stamp(folder: RunFolder) -> list[int]:
    status = folder.journal.stat()
    return [status.st_size, status.st_mtime_ns]


def result(folder: RunFolder) -> dict[str, Any]:
    if cached := _cached(folder):
        return cached
    from disputatio.core.views.result import result_of

    return result_of(load(folder)[1], folder)


def listing(store: Store, limit: int | None = PAGE) -> Listing:
    ids = store.ids()
    results, problems = [], []
    for folder in store.folders(ids[:limit]):
        try:
            results.append(result(folder))
        except StoreError as error:
            problems.append(str(error))
    return Listing(results, problems, len(ids) - len(ids[:limit]))


def save_state(folder: RunFolder, view: "RunView") -> str:
    from disputatio.core.views.markdown import report_markdown
    from disputatio.core.views.report import report_of

    text = report_markdown(report_of(view, folder))
    folder.write("state.md", text)
    return text


def save(folder: RunFolder, view: "RunView") -> None:
    """Write the files that follow from the journal."""
    from disputatio.core.views.result import result_of

    folder.write(folder.report, save_state(folder, view))
    folder.write(_SUMMARY, json.dumps({"journal": _stamp(folder), "result": result_of(view, folder)}))
