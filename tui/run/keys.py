"""The run screen's keys. Capitals show something; small letters act on the run, and yield to a question's answers."""

from dataclasses import replace

from textual.binding import Binding

from disputatio.tui.keymap import bind


def _group(title: str, *bindings: Binding) -> list[Binding]:
    return [replace(binding, group=Binding.Group(title)) for binding in bindings]


def _act(key: str, kind: str, about: str) -> Binding:
    return bind(key, f"act('{kind}')", kind, f"run.{kind}", about)


ACTS = _group(
    "Moderate",
    _act("p", "pause", "Pause after the running call"),
    _act("p", "proceed", "Let a paused run go on"),
    _act("n", "note", "Send a note to one party or all"),
    _act("o", "object", "Raise an objection of your own"),
    _act("u", "uphold", "Uphold an objection"),
    _act("d", "dismiss", "Dismiss an objection"),
    _act("v", "grade", "Change an objection's severity"),
    _act("vertical_line", "split", "Split an objection into parts"),
    _act("ampersand", "merge", "Merge objections into one"),
    _act("m", "mode", "Switch mode: auto, deadlock or interactive"),
    _act("plus", "extend", "Extend the cap on rounds"),
    _act("w", "seat", "Change who sits in a seat"),
    _act("x", "cancel", "Cancel the running call"),
    _act("s", "stop", "Stop, with an interim report"),
)

KEYS = [
    *_group("Moderate", bind("space", "acts", "moderate", "run.acts", "List all that you can do now", show=True)),
    *ACTS,
    *_group(
        "Moving about",
        bind("tab", "cycle(1)", "pane", "run.next_pane", "Next pane", show=True),
        bind("shift+tab", "cycle(-1)", "Previous pane", "run.previous_pane"),
        bind("z", "zoom", "zoom", "run.zoom", "Zoom this pane, or back out", show=True),
        bind("escape", "back", "back", "run.back", "Back: out of a zoom, to the present, then home"),
        bind("q", "app.quit", "quit", "run.quit", "Quit the console"),
    ),
    *_group(
        "The run",
        bind("r", "resume", "resume", "run.resume", "Resume this run"),
        bind("R", "report", "report", "run.report", "Show the report, or the interim one", show=True),
        bind("D", "diff", "diff", "run.diff", "Show the diff by round", show=True),
        bind("T", "timeline", "timeline", "run.timeline", "List the phases, with time and cost", show=True),
        bind("P", "prompts", "prompts", "run.prompts", "Show the exact prompt of any call", show=True),
        bind("B", "boards", "boards", "run.boards", "Go between the ledger and the boards"),
        bind("L", "log", "log", "run.log", "Show the warnings and the log"),
        bind("left_square_bracket", "travel(-1)", "earlier", "run.earlier", "Go back to the phase before"),
        bind("right_square_bracket", "travel(1)", "later", "run.later", "Go on to the phase after"),
        bind("F", "fork", "fork", "run.fork", "Fork the run at any call"),
        bind("a", "command('ask')", "ask", "run.ask", "Ask a party about this entry, or about the run"),
        bind("A", "command('apply')", "apply", "run.apply", "Put this entry's edits, or all, into your working tree"),
        bind("S", "command('again')", "review again", "run.again", "Review again, with this ledger carried over"),
        bind("V", "command('verify')", "verify", "run.verify", "Check the record against the files as they are now"),
        bind("X", "command('retest')", "retest", "run.retest", "Run the measures on new data, with no call"),
        bind("E", "command('export')", "export", "run.export", "Export in one of several formats"),
        bind("M", "remember", "remember", "run.remember", "File the result in the register of claims"),
        bind("C", "register", "register", "run.register", "Open the register of claims"),
    ),
]
