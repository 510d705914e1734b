"""Stored runs, for reading. A listing reads each run's cached summary, and imports the engine only if that is stale."""

import html
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.errors import StoreError

if TYPE_CHECKING:
    from disputatio.core.report.run_view import RunView

PAGE = 50
_ABOUT = b"\n## This run\n"  # the end of a report, whose path would match too much
_SUMMARY = "summary.json"
_SUMMARY_VERSION = 3  # raise it when the result gains a key; an older summary is then worked out again


@dataclass(frozen=True)
class Listing:
    results: list[dict[str, Any]]  # newest first
    problems: list[str]  # runs that could not be read
    more: int  # older runs, left out


def command_of(result: dict[str, Any]) -> str:
    """What the user typed. A review is stored as a debate."""
    return str(result["details"].get("command") or result["method"])


def _cached(folder: RunFolder) -> dict[str, Any] | None:
    with suppress(OSError, StoreError, ValueError, KeyError, TypeError):
        summary = json.loads((folder.path / _SUMMARY).read_bytes())
        if (summary["version"], summary["journal"]) == (_SUMMARY_VERSION, _stamp(folder)):
            return {**summary["result"], "dir": str(folder.path), "report": str(folder.report)}
    return None


def _stamp(folder: RunFolder) -> list[int]:
    try:
        status = folder.journal.stat()
    except OSError as error:
        raise StoreError(f"Cannot read {folder.journal}: {error.strerror}.") from None
    return [status.st_size, status.st_mtime_ns]


def result(folder: RunFolder) -> dict[str, Any]:
    if cached := _cached(folder):
        return cached
    from disputatio.core.report.loading import load
    from disputatio.core.report.result import result_of

    stamp, view = _stamp(folder), load(folder)[1]
    found = result_of(view, folder)
    if view.status != "running":
        with suppress(StoreError):
            _keep_summary(folder, stamp, found)
    return found


def _keep_summary(folder: RunFolder, stamp: list[int], result: dict[str, Any]) -> None:
    folder.write(_SUMMARY, json.dumps({"version": _SUMMARY_VERSION, "journal": stamp, "result": result}))


def _searchable(path: str) -> bytes:
    """The report holds the title and the ledger. Strings, since a Path for each of many runs would be slow."""
    for name in ("report.md", "state.md"):
        with suppress(OSError), open(f"{path}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read().partition(_ABOUT)[0]
    with suppress(StoreError):
        known = result(RunFolder(Path(path)))
        return "\n".join([known["title"], *(entry["text"] for entry in known["ledger"])]).encode(errors="replace")
    return b""


def _matching(store: Store, search: str) -> list[str]:
    """The runs that have every word. A report escapes some marks for Markdown, so those are taken out again."""
    words = search.casefold().replace("\\", "").split()

    def has_all(run: str) -> bool:
        data = _searchable(f"{store.path}/{run}").replace(b"\\", b"")
        text = data.lower().decode("latin-1") if search.isascii() else data.decode(errors="replace").casefold()
        text = html.unescape(text) if any(mark in search for mark in "<>&@") else text
        return all(word in text or word in run for word in words)

    return list(filter(has_all, store.ids()))


def listing(store: Store, limit: int | None = PAGE, search: str = "") -> Listing:
    ids = _matching(store, search) if search.strip() else store.ids()
    results, problems = [], []
    for folder in store.folders(ids[:limit]):
        try:
            results.append(result(folder))
        except StoreError as error:
            problems.append(str(error))
    return Listing(results, problems, len(ids) - len(ids[:limit]))


def save_state(folder: RunFolder, view: "RunView") -> str:
    from disputatio.core.report.markdown import report_markdown
    from disputatio.core.runs.reports import report_of

    text = report_markdown(report_of(view, folder))
    folder.write("state.md", text)
    return text


def save(folder: RunFolder, view: "RunView") -> None:
    """Write the files that follow from the journal."""
    from disputatio.core.report.result import result_of

    folder.write(folder.report, save_state(folder, view))
    _keep_summary(folder, _stamp(folder), result_of(view, folder))
