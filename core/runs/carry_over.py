"""A halted run of an earlier release that does not fit today's flow gets a new journal, and is played from its start.

`engine/journal/reuse.py` then gives it what still holds of the old one.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from disputatio.core.engine.acts import Note
from disputatio.core.engine.flow import Upgraded, flow_of
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE, Drift
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import Answer
from disputatio.core.engine.run import method_info
from disputatio.core.methods.table import METHODS
from disputatio.core.report.run_view import RunView
from disputatio.core.runs.flows import rehearse
from disputatio.core.workspace.withholding import withheld


def check_fit(folder: RunFolder, events: Sequence[ev.Event], given: Mapping[str, Answer]) -> Upgraded | None:
    """None if the run can go on from its journal, or the inputs with which to carry it over. Else it raises Drift."""
    view = RunView(events)
    started = view.started
    if started.format == ev.FORMAT:
        rehearse(folder, events, given)
        return None
    stored = json.loads(folder.get(started.inputs))
    upgraded = flow_of(METHODS[started.card.name]).upgrade(stored, started)
    cwd = Path(started.cwd)
    if (safe := _without_withheld(inputs := upgraded.inputs if upgraded else stored, cwd)) != inputs:
        upgraded = Upgraded(safe, upgraded.stale if upgraded else ())
    if upgraded is None:
        try:
            rehearse(folder, events, given)
        except Drift:
            upgraded = Upgraded(stored)
    if upgraded and view.settings.independence == "pinned":
        raise Drift(
            f"Run {view.id} is binding, and an earlier release began it under other rules, so it cannot go on. Nothing "
            f"was called or changed. Start it anew in {started.cwd} with: {_command(view, stored)}"
        )
    return upgraded


def _without_withheld(stored: Any, cwd: Path) -> Any:
    """A file that came in with its folder, and that today's rules hold back, leaves every `Material` in the inputs."""
    if not isinstance(stored, dict):
        return stored
    if not {"files", "named", "skipped"} <= stored.keys():
        return {key: _without_withheld(value, cwd) for key, value in stored.items()}
    reasons = withheld(cwd / path for path in stored["files"] if path not in stored["named"])
    dropped = {path: reasons[cwd / path] for path in stored["files"] if cwd / path in reasons}
    kept = {path: text for path, text in stored["files"].items() if path not in dropped}
    return stored | {"files": kept, "skipped": stored["skipped"] | dropped}


def _command(view: RunView, inputs: dict[str, Any]) -> str:
    spec, case = METHODS[view.started.card.name], inputs["case"]
    values = view.started.values or {  # format 1 did not keep them
        "paths": case["subject"]["named"],
        "diff": inputs["pins"]["range"],
        "binding": True,
        "file": case["material"]["named"],
        "charge": case["charge"],
    }
    words = []
    for option in spec.options:
        given = values.get(option.name) or []
        for value in given if isinstance(given, list) else [given]:
            words += [] if option is spec.argument else [option.flag]
            words += [] if value is True else [str(value)]
    seats = [word for seat, party in view.settings.seats.items() for word in (f"--{seat[0]}", party.name)]
    return shlex.join(["disputatio", spec.name, *words, *seats])


def carried_over(folder: RunFolder, old: Sequence[ev.Event], journal: bytes, upgraded: Upgraded) -> list[ev.Event]:
    """Keeps the old `journal` in the folder, and gives the first events of the new one."""
    view = RunView(old)
    name = f"events-{view.started.format}.jsonl"
    folder.write(name, journal, durable=True)
    anew = {
        "format": ev.FORMAT,
        "card": method_info(METHODS[view.started.card.name]),
        "inputs": folder.put(json.dumps(upgraded.inputs)),
        "settings": view.settings,
        "carried": ev.CarriedOver(journal=name, stale=upgraded.stale, **asdict(view.transcript.own)),
    }
    first_call = next((event.seq for event in old if isinstance(event, ev.CallEvent)), len(old) + 1)
    events: list[ev.Event] = [view.started.model_copy(update=anew)]
    for event in old:
        is_note = isinstance(event, ev.ActReceived) and isinstance(event.act, Note) and not event.key
        is_warning = isinstance(event, ev.Warned) and (event.degrades or event.seq < first_call)
        if is_note or is_warning or event.key.startswith(f"{ASIDE}/followup"):
            events.append(event.model_copy(update={"seq": len(events) + 1, "reused": True, "lanes": {}}))
    return events
