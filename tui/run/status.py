"""What the panel under the panes says when no question is up: how the run stands, and what can be done next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from disputatio.core.report.contents import failure_line, standing
from disputatio.tui.run.header import result_line, run_status
from disputatio.tui.run.state import RunState
from disputatio.tui.text.passages import Passage, paragraphs

_AFTERWARDS = {
    "run.resume": "resume",
    "run.report": "report",
    "run.ask": "ask",
    "run.apply": "apply",
    "run.again": "review again",
    "run.verify": "verify",
    "run.retest": "retest",
    "run.diff": "diff",
    "run.export": "export",
    "run.fork": "fork",
    "run.remember": "remember",
    "run.back": "home",
    "run.quit": "quit",
}
_IN_THE_PAST = {"run.fork": "fork from here", "run.earlier": "earlier", "run.later": "later", "run.back": "back to now"}


@dataclass(frozen=True)
class Status:
    title: str = ""
    tone: str = "muted"
    passages: Sequence[Passage] = ()
    offers: Mapping[str, str] = field(default_factory=dict)  # labels, by the id of their binding


def status_of(run: RunState, *, is_playing: bool, is_asking: bool, is_brief: bool) -> Status:
    """With `is_brief`, a result takes no panel: the line above the subject has it."""
    view = run.now
    if past := run.past:
        took = f"That phase took {past.tally}."
        text = f"A question waits for you. {took}" if is_asking else took
        return Status(f"◂ At the end of {past.title}", "pending", paragraphs(text), _IN_THE_PAST)
    if is_playing:
        if view.paused:
            return Status("‖ Paused", "warn", paragraphs("No new call goes out."), {"run.proceed": "go on"})
        return Status()
    title = run_status(view).plain
    if view.status == "running":
        return Status(title, "pending", paragraphs("Another process is playing this run. You are watching it."))
    if view.outcome:
        return Status() if is_brief else Status(title, standing(view)[1], paragraphs(result_line(run)), _AFTERWARDS)
    if view.error:
        return Status(title, "bad", paragraphs(failure_line(view.error)), _AFTERWARDS)
    return Status(title, "pending", paragraphs("It has no outcome yet. Every finished step is kept."), _AFTERWARDS)
