"""A run as one self-contained document."""

import json
from pathlib import Path

from disputatio.core.errors import InputError
from disputatio.core.launch import history
from disputatio.core.run.journal.events import event_json
from disputatio.core.run.journal.store import RunFolder
from disputatio.core.views.markdown import report_markdown
from disputatio.core.views.report import report_of
from disputatio.core.views.result import result_of


def export(folder: RunFolder, format: str) -> str:
    events, view = history.load(folder)
    if format == "json":
        return json.dumps(result_of(view, folder) | {"events": list(map(event_json, events))}, indent=2) + "\n"
    if format == "html":
        from disputatio.core.views.html import report_html

        return report_html(view)
    return report_markdown(report_of(view, folder))


def export_to(path: Path, folder: RunFolder, format: str) -> None:
    document = export(folder, format)
    try:
        path.write_text(document, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
