"""A run as one page that loads nothing and runs nothing. The template escapes every value."""

from collections import Counter
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from disputatio.core.plain import visible
from disputatio.core.views import html_blocks
from disputatio.core.views.html_paths import path_hider
from disputatio.core.views.markdown import gauge_line
from disputatio.core.views.prose import reply_lines
from disputatio.core.views.report import entry_name, entry_status, report_of
from disputatio.core.views.run_view import RunView

_GLYPHS = {"open": "●", "pending": "◐", "good": "✓", "bad": "✗", "warn": "!", "muted": "–"}


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def report_html(view: RunView) -> str:
    hide = path_hider(view)

    def shown(value: object) -> object:
        return visible(hide(value)) if isinstance(value, str) and not isinstance(value, Markup) else value

    pages = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=shown, trim_blocks=True, lstrip_blocks=True
    )
    report = report_of(view)
    speeches = view.transcript.speeches.values()
    pages.globals.update(
        view=view,
        report=report,
        stylesheet=Markup(_source("report.css")),
        started=datetime.fromtimestamp(view.started.at, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        statuses=Counter((thread.entry.status, thread.entry.tone) for thread in report.threads),
        phases=[(phase, list(spoken)) for phase, spoken in groupby(speeches, lambda speech: speech.phase)],
        glyphs=_GLYPHS,
        side=partial(_side, view),
        entry_name=entry_name,
        entry_status=entry_status,
        reply_lines=reply_lines,
        gauge_line=gauge_line,
        scale=html_blocks.scale,
        diff_lines=html_blocks.diff_lines,
    )
    return pages.from_string(_source("report.html")).render() + "\n"


def _side(view: RunView, who: str) -> str:
    """The class that colours whoever made a move."""
    return ("lead" if who == "a" else "critic") if who in view.settings.seats else "chair"
