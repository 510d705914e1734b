"""The run screen's keys. Capitals show something; small letters act on the run, and yield to a question's answers."""

from dataclasses import replace

from textual.binding import Binding

from disputatio.tui.keymap import bind


def _group(title: str, *bindings: Binding) -> list[Binding]:
    return [replace(binding, group=Binding.Group(title)) for binding in bindings]


def _act(key: str, kind: str, about: str, *, show: bool = False) -> Binding:
    return bind(key, f"act('{kind}')", kind, f"run.{kind}", about, show=show)


_ACTS = _group(
    "Moderate",
    bind("A", "apply", "apply", "run.apply", "Preview this fix, or all, and write it into your files", show=True),
    _act("d", "dismiss", "Dismiss this objection", show=True),
    _act("d", "reopen", "Reopen this objection", show=True),
    _act("o", "object", "Raise an objection of your own, at this line", show=True),
    bind("e", "subject('editor')", "edit", "run.editor", "Open the file at this line in your editor", show=True),
    bind("U", "undo", "undo", "run.undo", "Undo your last decision, or the last fix that you applied", show=True),
    _act("p", "pause", "Pause after the running call"),
    _act("p", "proceed", "Let a paused run go on"),
    _act("n", "note", "Send a note to one party or all"),
    _act("u", "uphold", "Uphold this objection, so that the lead must concede"),
    _act("v", "grade", "Change this objection's severity"),
    _act("vertical_line", "split", "Split this objection into parts"),
    _act("ampersand", "merge", "Merge objections into one"),
    _act("m", "mode", "Switch mode: auto, deadlock or interactive"),
    _act("plus", "extend", "Extend the cap on rounds"),
    _act("w", "seat", "Change who sits in a seat"),
    _act("x", "cancel", "Cancel the running call"),
    _act("s", "stop", "Stop, with an interim report"),
)

KEYS = [
    *_ACTS,
    *_group(
        "Moving about",
        bind("t", "transcript(True)", "transcript", "run.transcript", "Show the whole transcript", show=True),
        bind("t", "transcript(False)", "subject", "run.subject", "Show the subject again", show=True),
        bind("space", "acts", "more", "run.acts", "List all that you can do now", show=True),
        bind("J", "step(1)", "Next entry of the ledger", "run.next_entry"),
        bind("K", "step(-1)", "Previous entry of the ledger", "run.previous_entry"),
        bind("right_curly_bracket", "subject('change', 1)", "Next change or edit", "run.next_change"),
        bind("left_curly_bracket", "subject('change', -1)", "Previous change or edit", "run.previous_change"),
        bind("greater_than_sign", "subject('file', 1)", "Next file", "run.next_file"),
        bind("less_than_sign", "subject('file', -1)", "Previous file", "run.previous_file"),
        bind("W", "subject('whole')", "Show the whole file, or only its changes", "run.whole"),
        bind("i", "subject('viewed')", "Mark this file as viewed, and go to the next", "run.viewed"),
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
        bind("B", "boards", "boards", "run.boards", "Show the boards: what the run has established"),
        bind("L", "log", "log", "run.log", "Show the warnings and the log"),
        bind("left_square_bracket", "travel(-1)", "earlier", "run.earlier", "Go back to the phase before"),
        bind("right_square_bracket", "travel(1)", "later", "run.later", "Go on to the phase after"),
        bind("F", "fork", "fork", "run.fork", "Fork the run at any call"),
        bind("a", "command('ask')", "ask", "run.ask", "Ask a party about this entry, or about the run"),
        bind("S", "command('again')", "review again", "run.again", "Review again, with this ledger carried over"),
        bind("V", "command('verify')", "verify", "run.verify", "Check the record against the files as they are now"),
        bind("X", "command('retest')", "retest", "run.retest", "Run the measures on new data, with no call"),
        bind("E", "command('export')", "export", "run.export", "Export in one of several formats"),
        bind("M", "remember", "remember", "run.remember", "File the result in the register of claims"),
        bind("C", "register", "register", "run.register", "Open the register of claims"),
    ),
]
_COMMANDS = ("resume", "report", "ask", "again", "verify", "retest", "export", "fork", "remember")
MENU = {*(binding.id for binding in _ACTS), *(f"run.{name}" for name in _COMMANDS)}
