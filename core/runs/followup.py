"""One question to a party about a run. It is journalled beside the flow, so it changes no outcome and no record."""

import json
from contextlib import closing
from typing import Annotated, Any

from disputatio.core.engine.blocks import Block, Paragraph, Quote, Section
from disputatio.core.engine.calls.alone import call_alone
from disputatio.core.engine.calls.call import Call
from disputatio.core.engine.calls.replies import Reply, Words, steer
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.file import Journal, read_journal
from disputatio.core.engine.journal.recorder import Recorder, Watcher
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.roles import Role
from disputatio.core.errors import Exit, InputError
from disputatio.core.parties import naming
from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.report.contents import whole_report
from disputatio.core.report.markdown import sections_markdown
from disputatio.core.report.run_view import RunView
from disputatio.core.runs import history


class FollowUp(Reply):
    answer: Annotated[Words, steer("Your answer, in plain prose.", maxLength=6000)]


FOLLOWUP = Role(
    "followup", "ab", FollowUp, ("subject", "report", "earlier_followups", "question"), stable=2, template="followup"
)
_SECTION = "followups"
_NOT_SHOWN = (_SECTION, "about", "failures", "question", "ledger")  # the threads hold all that the ledger's table does
_ROOM = 85_000  # tokens for the subject and the report


async def ask(
    folder: RunFolder, question: str, seat: str | None = None, watcher: Watcher | None = None
) -> dict[str, Any]:
    """The follow-up as `--json` gives it. A failed call is a result, with `error` set."""
    if not question.strip():
        raise InputError("The question is empty.")
    with folder.held():
        contents = read_journal(folder.journal)
        view = RunView(contents.events)
        seat = _seat(view, seat)
        earlier = view.details.get(_SECTION, [])
        key = f"{ASIDE}/followup-{view.seq}"
        call = Call(
            key,
            view.card.name,
            FOLLOWUP,
            FOLLOWUP.name,
            seat,
            _sections(folder, view, earlier) | {"question": question},
            {"method": view.card.name, "seat": view.seat_title(seat)},
        )
        party = view.settings.seats[seat]
        asked = {"seat": seat, "party": party.label, "question": question.strip()}
        ending: dict[str, Any]
        with closing(Journal(folder.journal, contents.size)) as journal:
            recorder = Recorder(folder, journal, contents.events, watcher or Watcher())
            try:
                reply = await call_alone(recorder, call, party)
            except CallFailure as failure:
                ending = {"answer": None, "error": failure.failure.model_dump(), "exit_code": failure.exit_code}
            else:
                _file(recorder, key, view, [*earlier, asked | {"answer": reply.answer}])
                ending = {"answer": reply.answer, "error": None, "exit_code": Exit.SETTLED}
        if view.status != "running":  # the summary of a killed run would claim that it goes on
            history.save(folder, RunView(read_journal(folder.journal).events))
    return {"format": 1, "run": view.id, **asked, **ending}


def _seat(view: RunView, seat: str | None) -> str:
    models = [name for name, party in view.settings.seats.items() if not naming.is_person(party)]
    if seat is None and models:
        return "b" if "b" in models else models[0]
    if seat is None or seat.lower() not in models:
        raise InputError(f"--seat takes a seat in which a model sat. This run has: {', '.join(models) or 'none'}.")
    return seat.lower()


def _sections(folder: RunFolder, view: RunView, earlier: list[dict[str, str]]) -> dict[str, str]:
    report = whole_report(view)
    parts = [section for section in report.sections if section.id not in _NOT_SHOWN]
    account = f"{report.title}\n{report.standing}: {report.headline}\n\n{sections_markdown(parts)}"
    subject = _subject(folder, view.started)
    if estimate_tokens(subject + account) > _ROOM:
        subject = "The subject is too large to show. You have only what the report quotes of it."
    said = [f"Question: {one['question']}\n{view.seat_title(one['seat'])}: {one['answer']}" for one in earlier]
    return {"subject": subject, "report": account, "earlier_followups": "\n\n".join(said)}


def _subject(folder: RunFolder, started: ev.RunStarted) -> str:
    sections = json.loads(folder.get(started.material or started.inputs))  # format 1 kept only the inputs
    return "\n\n".join(_passages(sections, ""))


def _passages(stored: object, name: str) -> list[str]:
    """Every text under its name. A single word is a hash, a path or a switch."""
    if isinstance(stored, dict):
        return [text for key, value in stored.items() for text in _passages(value, key)]
    return [f"[{name}]\n{stored}"] if isinstance(stored, str) and len(stored.split(maxsplit=1)) > 1 else []


def _file(recorder: Recorder, key: str, view: RunView, followups: list[dict[str, str]]) -> None:
    blocks: list[Block] = []
    for one in followups:
        blocks += [Paragraph(text=f"To {view.seat_title(one['seat'])}: {one['question']}"), Quote(text=one["answer"])]
    recorder.write(ev.DetailsSet(key=key, details={_SECTION: followups}))
    section = Section(id=_SECTION, title="Asked afterwards", blocks=tuple(blocks), order=90)
    recorder.write(ev.Published(key=key, section=section))
