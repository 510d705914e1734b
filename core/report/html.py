"""A run as one page that loads nothing and runs nothing. The templates escape every value."""

from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime
from functools import cache, partial
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from markupsafe import Markup

from disputatio.core.base.plain import visible
from disputatio.core.engine.blocks import Chart
from disputatio.core.report import chart_scales
from disputatio.core.report.contents import Report, entry_name, entry_status
from disputatio.core.report.html_blocks import diff_lines
from disputatio.core.report.html_paths import path_hider
from disputatio.core.report.html_pictures import Figure, figure_of, limit_labels
from disputatio.core.report.markdown import gauge_line
from disputatio.core.report.prose import reply_lines
from disputatio.core.report.run_view import RunView

_GLYPHS = {"open": "●", "pending": "◐", "good": "✓", "bad": "✗", "warn": "!", "muted": "–"}
_hide: ContextVar[Callable[[str], str]] = ContextVar("hide", default=str)  # every text of a page passes through it


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


@pass_context  # else Jinja would apply it to constants once, as it compiles
def _shown(_: object, value: object) -> object:
    return visible(_hide.get()(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _figure(chart: Chart) -> Figure | None:
    # A label is cut to fit, and half a path would no longer be hidden.
    return figure_of(chart.model_copy(update={"rows": tuple(tuple(map(_hide.get(), row)) for row in chart.rows)}))


@cache
def pages() -> Environment:
    """For a template that extends `html_page.html` and draws blocks."""
    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda place: f"{place:.2%}"
    environment.globals.update(
        stylesheet=Markup(_source("report.css")),
        glyphs=_GLYPHS,
        diff_lines=diff_lines,
        figure=_figure,
        gauge_layout=chart_scales.gauge_layout,
        gauge_line=gauge_line,
        gauge_tone=chart_scales.gauge_tone,
        limit_labels=limit_labels,
        number=chart_scales.number_label,
    )
    return environment


def report_html(view: RunView, report: Report) -> str:
    speeches = view.transcript.speeches.values()
    hiding = copy_context()
    hiding.run(_hide.set, path_hider(view))
    page = hiding.run(
        pages().get_template("report.html").render,
        view=view,
        report=report,
        started=datetime.fromtimestamp(view.started.at, UTC).strftime("%Y-%m-%d %H:%M UTC"),
        statuses=Counter((thread.entry.status, thread.entry.tone) for thread in report.threads),
        phases=[(phase, list(spoken)) for phase, spoken in groupby(speeches, lambda speech: speech.phase)],
        side=partial(_side, view),
        entry_name=entry_name,
        entry_status=entry_status,
        reply_lines=reply_lines,
    )
    return page + "\n"


def _side(view: RunView, who: str) -> str:
    """The class that colours whoever made a move."""
    return ("lead" if who == "a" else "critic") if who in view.settings.seats else "chair"
