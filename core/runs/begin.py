"""The three ways to get a Session. Each raises InputError, having stored and paid for nothing, or returns one."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from disputatio.core.base.config import load_config
from disputatio.core.base.options import SETTINGS, checked_values, grants_of
from disputatio.core.engine.acts import Note
from disputatio.core.engine.calls.seating import reseat, seat_changes
from disputatio.core.engine.flow import RunRequest, flow_of
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.file import TORN_NOTE, encode, read_journal
from disputatio.core.engine.journal.fork import kept_events
from disputatio.core.engine.journal.replay import Replay
from disputatio.core.engine.journal.store import RunFolder, Store
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.moderator import REPLY, Answer
from disputatio.core.engine.run import method_info
from disputatio.core.engine.settings import Settings, family
from disputatio.core.errors import InputError, StoreError, cannot_write
from disputatio.core.methods.table import METHODS
from disputatio.core.report.run_view import RunView
from disputatio.core.runs.carry_over import carried_over, check_fit
from disputatio.core.runs.prepare import Prepared, caveats, independence_warnings, prepare
from disputatio.core.runs.seats import settings_anew
from disputatio.core.runs.session import Session


def start(request: RunRequest) -> Session:
    prepared = prepare(request)
    plan, settings = prepared.plan, prepared.settings
    with ExitStack() as held:
        folder = _new_folder(request.runs, held)
        started = ev.RunStarted(
            seq=1,
            at=round(time.time(), 3),
            run=folder.id,
            card=method_info(METHODS[prepared.spec.stored_as or prepared.spec.name]),
            title=plan.title,
            cwd=str(request.cwd),
            inputs=folder.put(plan.inputs.model_dump_json()),
            material=folder.put(json.dumps(dict(plan.material))),
            values=_own_values(prepared),
            settings=settings,
            roles=tuple(role.name for role, times in plan.calls.items() if times),
            writes=plan.writes,
            grants=tuple(dict.fromkeys([*grants_of(prepared.spec.options, prepared.request.values), *plan.grants])),
            command=prepared.spec.name if prepared.spec.stored_as else "",
            branch=plan.branch,
            recall=prepared.request.values["recall"],
            about=request.about,
        )
        session = _opened(folder, [started], held)
        for text in independence_warnings(prepared.spec, settings):
            session.recorder.warn(text, degrades=True)
        for text in (*caveats(settings), *plan.warnings):
            session.recorder.warn(text)
        return session.keeping(held)


def resume(
    folder: RunFolder,
    values: Mapping[str, Any] | None = None,
    *,
    answer: str | None = None,
    fields: Mapping[str, str] | None = None,
    note: str = "",
    reply: Mapping[str, Any] | None = None,
    lasting: bool = True,
) -> Session:
    """`values` are settings given anew. `note` goes to all parties, unless the answer itself needs a text."""
    with ExitStack() as held:
        held.enter_context(folder.held())
        contents = read_journal(folder.journal)
        view = RunView(contents.events)
        asked = Replay.of(contents.events).question
        decided = _answer(asked, answer, fields or {}, note, reply)
        given = {asked.key: decided.model_copy(update={"lasting": lasting})} if asked and decided else {}
        if view.status == "finished":
            if note:
                raise InputError(f"Run {view.id} has finished. To try it with a note, use `disputatio fork`.")
            session = Session(folder, contents.events, contents.size, held)
            session.recorder.change(remember=view.settings.remember or bool((values or {}).get("remember")))
            return session.keeping(held)
        spec, settings = _anew(view, values)
        seat_changes(view.settings, settings, flow_of(spec).cast)
        upgraded = check_fit(folder, contents.events, given)
        folder.claim()
        if upgraded:
            session = _opened(
                folder, carried_over(folder, contents.events, folder.journal.read_bytes(), upgraded), held
            )
        else:
            session = Session(folder, contents.events, contents.size, held)
        session.given = given
        _go_on(session, spec, settings, "" if decided and decided.text else note)
        if contents.torn:
            session.recorder.warn(TORN_NOTE)
        return session.keeping(held)


def fork(source: RunFolder, at: str, values: Mapping[str, Any] | None = None, *, note: str = "") -> Session:
    """`at` is a role, such as `lead-r2`, or a call's path."""
    events = kept_events(read_journal(source.journal).events, at)
    view = RunView(events)
    spec, settings = _anew(view, values)
    spoken = [event for event in events if isinstance(event, ev.Replied)]
    heard = {name for event in spoken for name in (event.seat, event.role, family(event.role))}
    fresh = [name for name in settings.seats | settings.roles if name not in heard]
    seat_changes(view.settings, settings, flow_of(spec).cast, fresh)
    upgraded = check_fit(source, events, {})
    with ExitStack() as held:
        folder = _new_folder(Store(source.path.parent), held)
        anew = {"run": folder.id, "forked_from": source.id, "at": time.time(), "carried": None}
        events[0] = events[0].model_copy(update=anew)
        _copy_files(source, folder, events)
        if upgraded:
            events = carried_over(folder, events, b"".join(map(encode, events)), upgraded)
        session = _opened(folder, events, held)
        _go_on(session, spec, settings, note, fresh)
        return session.keeping(held)


def _own_values(prepared: Prepared) -> dict[str, Any]:
    own = (option for option in prepared.spec.options if option not in SETTINGS)
    return {
        option.name: value for option in own if (value := prepared.request.values[option.name]) != option.checked(None)
    }


def _new_folder(store: Store, held: ExitStack) -> RunFolder:
    folder = store.create()
    held.enter_context(folder.held())
    folder.claim()
    return folder


def _opened(folder: RunFolder, events: Sequence[ev.Event], held: ExitStack) -> Session:
    lines = b"".join(map(encode, events))
    folder.write(folder.journal, lines, durable=True)
    return Session(folder, events, len(lines), held)


def _copy_files(source: RunFolder, folder: RunFolder, events: Sequence[ev.Event]) -> None:
    calls = [f"calls/{event.folder}" for event in events if isinstance(event, ev.CallStarted)]
    try:
        for name in ("blobs", *calls):
            if (source.path / name).is_dir():
                shutil.copytree(source.path / name, folder.path / name)
    except OSError as error:
        raise cannot_write(folder.path, error) from None


def _anew(view: RunView, values: Mapping[str, Any] | None) -> tuple[MethodSpec, Settings]:
    card = view.started.card
    spec = METHODS.get(card.name)
    if spec is None:
        raise StoreError(f"Run {view.id} needs the method {card.name}, which is not installed.")
    settings = settings_anew(spec, checked_values(SETTINGS, values or {}), view.settings, load_config())
    return spec, settings


def _answer(
    asked: ev.Asked | None, key: str | None, fields: Mapping[str, str], note: str, reply: Mapping[str, Any] | None
) -> Answer | None:
    if reply is not None:
        if not (asked and asked.question.role):
            raise InputError("This run is not waiting for a reply from the seat `you`.")
        if key not in (None, REPLY) or fields:
            raise InputError("--reply goes with neither --answer nor --set.")
        return Answer(key=REPLY, reply=dict(reply))
    if key is None:
        if fields:
            raise InputError("--set goes with --answer.")
        return None
    if asked is None:
        raise InputError("This run is not waiting for an answer. Resume it without --answer.")
    option = asked.question.option(key)
    answer = Answer(key=key, text=note if option.needs or option.prompt else "", values=dict(fields))
    asked.question.check(answer)
    return answer


def _go_on(session: Session, spec: MethodSpec, settings: Settings, note: str, fresh: Sequence[str] = ()) -> None:
    session.recorder.write(ev.RunResumed())
    reseat(session.recorder, settings, flow_of(spec).cast, fresh)
    for text in caveats(settings):
        session.recorder.warn(text)
    if note.strip():
        session.recorder.write(ev.ActReceived(act=Note(text=note)))
