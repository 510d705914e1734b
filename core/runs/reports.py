"""The report of any run."""

from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.report.contents import Report, whole_report
from disputatio.core.report.run_view import RunView


def report_of(view: RunView, folder: RunFolder | None = None, *, full: bool = False) -> Report:
    """A debate's opens with what to do, and has its whole threads only if `full`."""
    report = whole_report(view, folder)
    if view.card.name != "debate":
        return report
    from disputatio.core.review.exports.report import short_report
    from disputatio.core.review.stored_review import Review

    return short_report(Review(view), report, full=full)
