"""A run as one self-contained document. The table of formats is quick to import; what draws each comes late."""

import glob
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from disputatio.core.base.atomic import replace_file
from disputatio.core.base.text import reading_as
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError

if TYPE_CHECKING:
    from disputatio.core.engine.journal.events import Event
    from disputatio.core.report.run_view import RunView
    from disputatio.core.review.stored_review import Review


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


def _markdown(run: _Run, *, full: bool = False) -> str:
    from disputatio.core.report.markdown import report_markdown
    from disputatio.core.runs.reports import report_of

    return report_markdown(report_of(run.view, run.folder, full=full))


def _html(run: _Run) -> str:
    from disputatio.core.report.html import report_html
    from disputatio.core.runs.reports import report_of

    return report_html(run.view, report_of(run.view))


def _json(run: _Run) -> str:
    from disputatio.core.report.masks import public_event
    from disputatio.core.report.result import result_of

    return _as_json(result_of(run.view, run.folder) | {"events": list(map(public_event, run.events))})


def _review(run: _Run) -> "Review":
    from disputatio.core.review.stored_review import Review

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
    from disputatio.core.review.stored_review import Review

    return patch(Review.with_secrets(run.folder))


def _sql(run: _Run) -> str:
    from disputatio.core.measuring.sql_script import sql_script

    return sql_script(run.folder)


def _has_measures(view: "RunView") -> bool:
    return view.card.name in ("loop", "infer", "lift")


def _is_review(view: "RunView") -> bool:
    return view.card.name in ("debate", "discuss", "advocate")


def _has_edits(view: "RunView") -> bool:
    from disputatio.core.review.exports.patch import all_edits
    from disputatio.core.review.stored_review import Review

    return bool(all_edits(Review(view)))


FORMATS = {
    "md": Format(".md", "the report", _markdown),
    "full": Format(
        ".md", "the report, with every board and each finding's whole thread", partial(_markdown, full=True), _is_review
    ),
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

    run = _Run(folder, *loading.load(folder))
    with reading_as(run.view.settings.encoding):
        document = FORMATS[format].draw(run)
    return document.encode(errors="replace") if isinstance(document, str) else document


def export(folder: RunFolder, format: str) -> str:
    return export_bytes(folder, format).decode(errors="replace")


def export_to(path: Path, folder: RunFolder, format: str) -> None:
    """A file is replaced whole or not at all, and never one that the run read."""
    document = export_bytes(folder, format)
    if path.is_file() and any(os.path.exists(known) and path.samefile(known) for known in _inputs(folder)):  # noqa: PTH110
        raise InputError(f"{path} is one of the files of run {folder.id}, so it was not replaced. Name another.")
    try:
        if path.exists() and not path.is_file():  # a pipe, or a terminal
            path.write_bytes(document)
        else:
            replace_file(path, document)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _inputs(folder: RunFolder) -> Iterator[Path]:
    """The files that the run was given or has read, and its own."""
    from disputatio.core.report.loading import load

    view = load(folder)[1]
    cwd = Path(view.started.cwd)

    def named_in(stored: object, key: str) -> Iterator[str]:
        if isinstance(stored, dict):
            yield from stored if key == "files" else ()
            yield from (name for inner, value in stored.items() for name in named_in(value, inner))
        elif isinstance(stored, list):
            yield from (name for value in stored for name in named_in(value, key))
        elif isinstance(stored, str) and key in ("named", "patterns", "path", "since", "outline"):
            yield from stored.split("\n")
            if key == "patterns":  # all that a corpus's folder holds is data
                for pattern in (stored, f"{stored}/**"):
                    yield from glob.glob(pattern, root_dir=cwd, recursive=True)  # noqa: PTH207

    stored = [json.loads(folder.get(view.started.inputs)), view.started.values]
    yield from (cwd / name for name in (*named_in(stored, ""), *view.transcript.files_read) if "\0" not in name)
    yield from (folder.journal, folder.path / "record.json")
