"""What to tell someone who follows a run without the console."""

from disputatio.core.base.plain import one_line, visible
from disputatio.core.engine.journal import events as ev
from disputatio.core.errors import Exit
from disputatio.core.report.contents import failure_line
from disputatio.core.report.masks import without_secrets
from disputatio.core.report.run_view import RunView
from disputatio.core.report.transcript import activity_line

RESUMABLE = ("waiting", "failed", "interrupted", "stopped")


def _line(view: RunView, event: ev.Event) -> str | None:
    match event:
        case ev.Warned():
            return f"warning: {event.text}"
        case ev.Said():
            return event.text
        case ev.PhaseStarted():
            return f"── {view.phase}"
        case ev.CallStarted(purpose="reply"):
            return f"{event.role} · {event.party} …"
        case ev.CallFailed(retry_in=None) | ev.ReplyRefused(final=True):
            return None  # the run's last word names it
        case ev.CallEvent():
            activity = activity_line(event)
            return activity and f"{event.role} · {activity}"
        case ev.EntryChanged():
            entry = event.entry
            earlier = view.threads[event.within, entry.group, entry.id].moves[:-1]
            if event.by == "code" and any((one.move, one.reason) == (event.move, event.reason) for one in earlier):
                return None
            is_new = not earlier
            words = entry.title or entry.text if is_new else event.reason
            rank = f" ({entry.rank})" if is_new and entry.rank else ""
            is_sentence = not {"it", "its"}.isdisjoint(event.move.split())  # as "withdrew it", which needs a subject
            who = f"· {view.seat_title(event.by)} " if is_sentence else ""
            return f"{entry.id}{rank} {who}{event.move}" + (f": {words}" if words else "")
        case ev.ActApplied():
            act = view.acts[event.received].act
            return f"{act.by} {act.told(view.seat_title)}" + (f" (refused: {event.refused})" if event.refused else "")
    return None


def progress_line(view: RunView, event: ev.Event) -> str | None:
    """One safe line for an event that the view has just applied, if it deserves one."""
    line = _line(view, without_secrets(event)) if not isinstance(event, ev.Recorded | ev.TurnFinished) else None
    return one_line(line) if line else None


def last_words(view: RunView) -> list[str]:
    """Why a run has no outcome, and the command that takes it further."""
    if view.status not in RESUMABLE:
        return []
    resume = f"disputatio resume {view.id}"
    if (question := view.question) and question.role:
        return [
            f"{question.text} Its prompt and schema are in: disputatio show {view.id}",
            f"Reply with: {resume} --reply FILE",
        ]
    if question := view.question:
        options = [f"  {option.key}: {one_line(option.label)}" for option in question.options]
        asked = f"Waiting for the moderator: {one_line(question.text)}"
        return [asked, *options, f"Answer with: {resume} --answer KEY [--note TEXT]"]
    first, *output = failure_line(view.error).split("\n") if view.error else [f"The run was {view.status}."]
    cause = [f"error: {one_line(first)}" if view.error else first, *(f"  {visible(line)}" for line in output)]
    return cause if view.exit_code == Exit.USAGE else [*cause, f"To go on: {resume}"]
