"""Choosing where a fork begins, and what is different in it."""

from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.base.options import MODES
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.errors import InputError
from disputatio.core.parties.naming import parse_party
from disputatio.core.report.run_view import RunView
from disputatio.core.runs import begin
from disputatio.tui.run.state import RunState
from disputatio.tui.shell import Shell
from disputatio.tui.widgets.dialogs import Field, Menu, MenuItem, Prompt


async def _chosen_call(app: Shell, run: RunState) -> str | None:
    """The cursor starts on the first call after what is on the screen."""
    view = run.now
    speeches = list(view.transcript.speeches.values())
    items = [
        MenuItem(s.key, s.role + "".join(s.key.partition("#")[1:]), about=f"{view.seat_title(s.seat)} · {s.phase}")
        for s in speeches
    ]
    later = (speech for speech in speeches if speech.first_seq > run.view.seq)
    return await app.push_screen_wait(Menu("Fork: which call is made anew?", items, next(later, speeches[-1]).key))


def _settings(view: RunView, typed: dict[str, str]) -> dict[str, Any]:
    lead, critics = typed["a"].strip(), [name.strip() for name in typed["b"].split(",") if name.strip()]
    for name in filter(None, (lead, *critics)):
        parse_party(name, load_config())
    if critics and len(critics) != len(view.settings.critics):
        raise InputError(f"Name as many parties as sit opposite the lead now, which is {len(view.settings.critics)}.")
    return {"a": lead or None, "b": critics, "mode": typed["mode"]}


async def fork_run(app: Shell, folder: RunFolder, run: RunState, call: str = "") -> None:
    """Call it in a worker."""
    if not (at := call or await _chosen_call(app, run)):
        return
    view = run.now
    seats = view.settings.seats
    fields = [
        Field("note", "A note for all parties", kind="text", hint="optional"),
        Field("a", view.card.seats[0], hint=seats["a"].label),
        Field("b", view.card.seats[1], hint=", ".join(seats[seat].label for seat in view.settings.critics)),
        Field("mode", "Mode", view.settings.mode, "choice", MODES),
    ]
    about = "Every step before it is kept, and not paid for again."
    title = f"Fork at {view.transcript.speeches[at].role}"
    if typed := await app.push_screen_wait(Prompt(title, fields, about=about, check=lambda v: _settings(view, v))):
        values = _settings(view, typed)
        app.open_run(lambda more: begin.fork(folder, at, {**values, **more}, note=typed["note"]))
