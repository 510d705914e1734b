"""Where runs meet the project's register of claims. The register itself is loaded only where there is work for it."""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.claims import lookup
from disputatio.core.claims.location import register_path
from disputatio.core.engine.blocks import Code, Paragraph, Section
from disputatio.core.engine.flow import RunRequest
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.journal.store import RunFolder
from disputatio.core.engine.moderator import STOP, Choice, Question
from disputatio.core.engine.roles import RECALLED
from disputatio.core.engine.run import Run
from disputatio.core.engine.settings import Mode
from disputatio.core.errors import InputError
from disputatio.core.report import loading
from disputatio.core.report.run_view import RunView

if TYPE_CHECKING:
    from disputatio.core.claims import Register
    from disputatio.core.claims.filing import Filed
    from disputatio.core.claims.model import Record
    from disputatio.core.claims.results import Finished

KEY = "register"  # the scope of these steps, apart from any method's own
_TO_CHECK = f"{KEY}/remembered/to-check"
_REPORT_ORDER = 80


class _Recalled(Stored):
    ids: list[str]
    text: str


class Watch:
    """It keeps a run from making a call while the register holds a critical contradiction."""

    def __init__(self, started: ev.RunStarted) -> None:
        self._about = started.about
        self._path = register_path(Path(started.cwd))
        self._one_at_a_time = asyncio.Lock()  # calls that start together ask once

    async def stop_for_critical(self, run: Run) -> None:
        if not self._path.exists():
            return
        async with self._one_at_a_time:
            while stopping := await asyncio.to_thread(lookup.critical, run.cwd, besides=self._about):
                await run.interject(KEY, _question(stopping, "I have resolved it; go on"))


async def recall(run: Run, started: ev.RunStarted) -> None:
    if started.recall:
        with run.scope(KEY):
            await _recall(run, started)


def _question(records: "list[Record]", go_on: str) -> Question:
    from disputatio.core.claims import wording

    first, *others = records
    more = f"\nSo it is with {', '.join(record.id for record in others)}." if others else ""
    return Question(text=wording.escalation(first) + more, options=(Choice(key="continue", label=go_on), STOP))


def _texts(stored: object) -> Iterator[str]:
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict | list):
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from _texts(part)


def related_to(title: str, inputs: str, cwd: Path) -> lookup.Related:
    """What `--recall` finds for a run, given its method's inputs as JSON."""
    return lookup.related("\n".join([title, *_texts(json.loads(inputs))]), cwd)


async def _recall(run: Run, started: ev.RunStarted) -> None:
    async def related() -> lookup.Related:
        return await asyncio.to_thread(related_to, started.title, run.folder.get(started.inputs), run.cwd)

    async def high() -> list[str]:
        return [record.id for record in (await related()).high if record.id != started.about]

    async def entries() -> _Recalled:
        found = await related()
        return _Recalled(ids=found.ids, text=found.text)

    if held := await run.step("high", list[str], high):
        for record in await asyncio.to_thread(lookup.waiting, held, run.cwd):
            question = _question([record], "Go on, showing the parties both sides as they stand")
            await run.consult(record.id, question, default="continue", modes=get_args(Mode))
    recalled = await run.step("recalled", _Recalled, entries)  # after any pause, so that it has what was decided
    run.offer(RECALLED, recalled.text)
    run.detail(recalled=recalled.ids)
    run.say(f"Recalled from the register: {', '.join(recalled.ids) or 'nothing related'}.")
    if recalled.text:
        run.publish("recalled", "Recalled from the register", Code(text=recalled.text), order=_REPORT_ORDER)


def after_run(recorder: Recorder, view: RunView) -> None:
    """It runs again on every resume of a finished run, which mends a crash or a failure between the two stores."""
    if not view.outcome:
        return
    try:
        if view.started.about and "contradiction" not in view.details:
            from disputatio.core.claims import results, wording

            record = results.record_on(view.started.about, _finished(view))
            line = f"Recorded on {wording.headline(record)}. `disputatio claims show {record.id}` shows it."
            _announce(recorder, "contradiction", record.id, line)
        if view.settings.remember and "remembered" not in view.details:
            claims, contradictions, line = _file(view)
            if unchecked := _for_the_judge(view, claims):
                recorder.once(_TO_CHECK, ev.Said(text=f"To compare with earlier claims: {', '.join(unchecked)}."))
            _announce(recorder, "remembered", {"claims": claims, "contradictions": contradictions}, line)
    except InputError as error:
        recorder.warn(f"The result was not filed: {error} `disputatio resume {view.id}` tries again.")


def _for_the_judge(view: RunView, claim_ids: Sequence[str]) -> list[str]:
    """Those that are like an earlier claim. The others are checked by that very fact."""
    from disputatio.core.claims import Judgement, Register

    register, waiting = Register(view.started.cwd), []
    for claim_id in claim_ids:
        if not register.claim(claim_id).checked:
            if register.candidates(claim_id):
                waiting.append(claim_id)
            else:
                register.apply_judgement(claim_id, [], Judgement())
    return waiting


async def check_remembered(recorder: Recorder, view: RunView) -> None:
    """Have a judge compare what `after_run` filed with the rest of the register. A failure only warns."""
    if _TO_CHECK not in recorder.state.written or not (filed := view.details.get("remembered")):
        return
    from disputatio.core.claims import Register, calls

    register = Register(view.started.cwd, agent=True)
    try:
        for claim_id in _for_the_judge(view, filed["claims"]):
            await calls.check_in_run(recorder, register, claim_id)
    except (InputError, CallFailure) as error:
        recorder.warn(_unchecked_line(error))
    with suppress(InputError):
        if records := _clashes(register, filed["claims"], filed["contradictions"]):
            both = [*filed["contradictions"], *(record.id for record in records)]
            _announce(recorder, "remembered", filed | {"contradictions": both}, _clash_line(records), step="clashes")


def _clashes(register: "Register", claim_ids: Sequence[str], known: Sequence[str]) -> "list[Record]":
    found = {record.id: record for claim_id in claim_ids for record in register.holding(claim_id)}
    return [record for name, record in found.items() if name not in known]


def _clash_line(records: "list[Record]") -> str:
    from disputatio.core.claims import wording

    clashes = "; ".join(f"{record.id} ({wording.subject(record, 60)})" for record in records)
    return (
        f"It joins a contradiction with earlier claims: {clashes}. `disputatio claims show {records[0].id}` has more."
    )


def _unchecked_line(error: Exception) -> str:
    return f"What was filed is not yet compared with earlier claims; `disputatio claims check` does that. {error}"


def _announce(recorder: Recorder, name: str, value: object, line: str, step: str = "") -> None:
    step = step or name
    section = Section(id=step, title="In the register", blocks=(Paragraph(text=line),), order=_REPORT_ORDER)
    recorder.once(f"{KEY}/{step}/say", ev.Said(text=line))
    recorder.once(f"{KEY}/{step}/section", ev.Published(section=section))
    recorder.once(f"{KEY}/{step}/details", ev.DetailsSet(details={name: value}))


def _finished(view: RunView) -> "Finished":
    from disputatio.core.claims.results import Finished

    if not view.outcome:
        raise InputError(f"Run {view.id} has no outcome, so there is nothing to remember yet.")
    return Finished(view.id, view.card.name, view.outcome, view.details, Path(view.started.cwd))


def _file(view: RunView) -> tuple[list[str], list[str], str]:
    """The ids of the claims and of the contradictions, and a line for the user."""
    from disputatio.core.claims import results

    run = _finished(view)
    if not run.outcome.memories:
        return [], [], "This run left no open objection and no finding, so there is nothing to remember."
    filed = results.remember(run)
    return list(filed.claims), list(filed.contradictions), _filed_line(filed)


def _filed_line(filed: "Filed") -> str:
    kinds = {"claim": filed.claims, "contradiction": filed.contradictions}
    what = " and ".join(f"{counted(len(ids), noun)} ({', '.join(ids)})" for noun, ids in kinds.items() if ids)
    return f"{'Filed' if filed.new else 'Already'} in the register: {what or 'nothing'}."


def remember(folder: RunFolder) -> str:
    """File a finished run's result, once however often it is asked. Gives a line for the user; raises InputError.

    It may call a judge, and blocks meanwhile.
    """
    from disputatio.core.claims import Register, calls

    view = loading.load(folder)[1]
    claims, contradictions, line = _file(view)
    register = Register(view.started.cwd, agent=True)
    try:
        for claim_id in _for_the_judge(view, claims):
            register.check(claim_id, partial(calls.judge, calls.judge_of_run(view.settings)))
    except (InputError, CallFailure) as error:
        return f"{line} {_unchecked_line(error)}"
    records = _clashes(register, claims, contradictions)
    return f"{line} {_clash_line(records)}" if records else line


def lift_order(contradiction_id: str, values: Mapping[str, Any]) -> RunRequest:
    """A lift on a contradiction, whose result is recorded on it. `values` are lift's other options."""
    from disputatio.core.claims import Register, results

    record = Register().contradiction(contradiction_id)
    texts = {f"Contradiction {record.id}": results.lift_material(record)}
    return RunRequest("lift", {**values, "question": results.lift_question(record)}, texts=texts, about=record.id)


def loop_order(contradiction_id: str, claim_id: str | None, values: Mapping[str, Any]) -> RunRequest:
    """A loop on one side of a contradiction, by default its first, whose result is recorded on it."""
    from disputatio.core.claims import Register, checks, results

    record = Register().contradiction(contradiction_id)
    claim = checks.member(record, claim_id) if claim_id else record.claims[0]
    return RunRequest("loop", {**values, "claim": results.stated(claim)}, about=record.id)
