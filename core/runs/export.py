"""A run as one self-contained document. The table of formats is quick to import; what draws each comes late."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError

if TYPE_CHECKING:
    from disputatio.core.engine.journal.events import Event
    from disputatio.core.report.run_view import RunView
    from disputatio.core.review.exports.findings import Review


class _Run(NamedTuple):
    folder: RunFolder
    events: "list[Event]"
    view: "RunView"


@dataclass(frozen=True)
class Format:
    suffix: str
    about: str
    draw: Callable[[_Run], str | bytes]
    fits: Callable[["RunView"], bool] = lambda view: True  # whether a menu should offer it


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def _markdown(run: _Run) -> str:
    from disputatio.core.report.contents import report_of
    from disputatio.core.report.markdown import report_markdown

    return report_markdown(report_of(run.view, run.folder))


def _html(run: _Run) -> str:
    from disputatio.core.report.html import report_html

    return report_html(run.view)


def _json(run: _Run) -> str:
    from disputatio.core.engine.journal.events import event_json
    from disputatio.core.report.result import result_of

    return _as_json(result_of(run.view, run.folder) | {"events": list(map(event_json, run.events))})


def _review(run: _Run) -> "Review":
    from disputatio.core.review.exports.findings import Review

    return Review(run.view)


def _comment(run: _Run) -> str:
    from disputatio.core.review.exports.comment import comment

    return comment(_review(run))


def _github(run: _Run) -> str:
    from disputatio.core.review.exports.github import github

    return _as_json(github(_review(run)))


def _sarif(run: _Run) -> str:
    from disputatio.core.review.exports.sarif import sarif

    return _as_json(sarif(_review(run)))


def _patch(run: _Run) -> bytes:
    from disputatio.core.review.exports.patch import patch

    return patch(_review(run))


def _sql(run: _Run) -> str:
    from disputatio.core.measuring.sql_script import sql_script

    return sql_script(run.folder)


def _has_measures(view: "RunView") -> bool:
    return view.card.name in ("loop", "infer", "lift")


def _is_review(view: "RunView") -> bool:
    return "binding" in view.details or any("severity" in thread.entry.data for thread in view.ledger)


def _has_edits(view: "RunView") -> bool:
    from disputatio.core.review.exports.findings import Review

    return bool(view.details.get("diff")) or any(finding.fix for finding in Review(view).findings)


FORMATS = {
    "md": Format(".md", "the report", _markdown),
    "html": Format(".html", "one page for a colleague, with nothing to load", _html),
    "json": Format(".json", "the result and every event", _json),
    "comment": Format(".md", "the verdict and the unsettled findings, in short", _comment, _is_review),
    "github": Format(".json", "a review with comments on the lines", _github, lambda view: "change" in view.details),
    "sarif": Format(".sarif", "the findings, for code scanning and editors", _sarif, _is_review),
    "patch": Format(".patch", "the edits, for git apply", _patch, _has_edits),
    "sql": Format(".sql", "the measures, as a script for DuckDB", _sql, _has_measures),
}


def formats_for(view: "RunView") -> list[str]:
    return [name for name, format in FORMATS.items() if format.fits(view)]


def format_of(path: Path | None) -> str:
    """By a file's ending; md if that says nothing."""
    suffix = path.suffix.lower() if path else ""
    suffix = {".htm": ".html", ".diff": ".patch"}.get(suffix, suffix)
    return next((name for name, format in FORMATS.items() if format.suffix == suffix), "md")


def export_bytes(folder: RunFolder, format: str) -> bytes:
    """UTF-8, but for a patch, which has the bytes of the files that it changes."""
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose among {', '.join(FORMATS)}.")
    from disputatio.core.report import loading

    document = FORMATS[format].draw(_Run(folder, *loading.load(folder)))
    return document.encode(errors="replace") if isinstance(document, str) else document


def export(folder: RunFolder, format: str) -> str:
    return export_bytes(folder, format).decode(errors="replace")


def export_to(path: Path, folder: RunFolder, format: str) -> None:
    document = export_bytes(folder, format)
    try:
        path.write_bytes(document)  # in place, since it may be a pipe or /dev/stdout
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
