"""The rules of a discussion."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from disputatio.core.base.places import repository_root
from disputatio.core.base.plain import counted
from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Memory, Outcome, Paragraph, Side
from disputatio.core.engine.calls.replies import Reply, steer
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.halts import CallFailure, Stopped
from disputatio.core.engine.material import named_files, required_text
from disputatio.core.engine.roles import READING, Role
from disputatio.core.engine.run import Run
from disputatio.core.errors import InputError
from disputatio.core.methods.discuss import conclusion
from disputatio.core.parties.protocol import PartySpec
from disputatio.core.review import opening
from disputatio.core.review.critiques import Heard
from disputatio.core.review.details import Details
from disputatio.core.review.exchange import Exchange, OnFailure
from disputatio.core.review.ledger import MOST_NEW
from disputatio.core.review.ledger_text import open_contradictions
from disputatio.core.review.objection import Objection, at_least
from disputatio.core.review.opening import OPENING, known_sections, lay_out
from disputatio.core.review.replies import Critique, Point, Restatement
from disputatio.core.review.subject.case import POSITION, Case
from disputatio.core.workspace.names import relative


class Ready(Reply):
    ok: bool


class Suggestion(Point):
    alternative: Annotated[str, steer("A better way, where you have one; else empty.")] = ""


class Challenge(Critique):
    objections: Annotated[list[Suggestion], steer("Strongest first.", maxItems=MOST_NEW)] = []  # type: ignore[assignment]
    goal_settled: Annotated[bool, steer("True when what remains would not change the answer.")] = False
    verdict: Literal["NO FURTHER OBJECTIONS", "OBJECTIONS REMAIN"]


PREFLIGHT = Role(
    "preflight", "b", Ready, (), effort="low", timeout=60, retries=0, corrects=False, person_says=(("ok", True),)
)
LEAD = replace(opening.LEAD, reply=Restatement)
CRITIC = Role("critic", "b", Challenge, LEAD.sees, stable=LEAD.stable, tools=READING)


class Options(Stored):
    out: str | None
    no_read: bool
    max_rounds: int


class Inputs(Stored):
    case: Case
    out: str | None  # a file or a folder; None keeps the conclusion with the run


async def discuss(run: Run, inputs: Inputs) -> Outcome:
    case = inputs.case
    async with run.phase("preflight", "Preflight", pause=False):
        await run.ask(PREFLIGHT, {}, on_failure=_give_up)

    exchange = None
    try:
        exchange = Exchange(run, await lay_out(run, case, _once_more()), LEAD, on_failure=_once_more)
        ended_by = await _rounds(run, exchange)
    except (CallFailure, Stopped) as halt:
        with run.aside("cut-short"):
            cause = [f"The cause: {halt}"] if isinstance(halt, CallFailure) else []
            await _conclude(run, inputs, exchange, "error" if cause else "stopped", cause)
        raise

    exchange.close()
    await _conclude(run, inputs, exchange, ended_by, [])
    converged = ended_by != "cap"
    position = Memory(
        topic=case.title, sides=(Side(statement=exchange.subject.draft.current[POSITION], source="lead"),)
    )
    tensions = () if ended_by == "goal_settled" else open_contradictions(case.title, exchange.ledger.unsettled)
    return Outcome(
        name="converged" if converged else "round_cap",
        settled=converged,
        headline=conclusion.ENDINGS[ended_by],
        memories=(position,) * converged + tensions,
    )


async def _rounds(run: Run, exchange: Exchange) -> str:
    for number in count(1):
        async with run.round(number, pause=False):
            heard = await exchange.hear_critics(CRITIC, number)
            before = exchange.ledger.open
            await exchange.checkpoint()
            moderator_opened_one = any(objection not in before for objection in exchange.ledger.open)
            goes_on = moderator_opened_one or exchange.ledger.waiting or _has_unanswered(exchange.ledger.open)
            ended_by = None if goes_on else convergence(heard, anything_raised=bool(exchange.ledger.all))
            if not ended_by:
                await exchange.hear_lead()
            exchange.end_round("NO FURTHER OBJECTIONS" if ended_by == "no_objections" else "OBJECTIONS REMAIN")
            if ended_by or await run.at_cap(number):
                break
    return ended_by or "cap"


def _has_unanswered(objections: Sequence[Objection]) -> bool:
    return any(at_least(objection.severity, "high") and not objection.ruling for objection in objections)


def convergence(heard: Heard[Challenge], *, anything_raised: bool) -> str | None:
    """Only the critic's reply counts. One that says that objections remain, and never named any, settles nothing."""
    [reply] = heard.replies
    if reply.verdict == "NO FURTHER OBJECTIONS" and not heard.objects:
        return "no_objections"
    if reply.goal_settled:
        return "goal_settled"
    if anything_raised and not heard.new and not any(response.moved for response in heard.maintained):
        return "repeats"
    return None


async def _give_up(failure: CallFailure) -> None:
    failure.kind = "failed"  # in a discussion, an unusable reply exits like any failed call
    raise failure


def _once_more() -> OnFailure:
    tries = count()

    async def handle(failure: CallFailure) -> None:
        if next(tries) or failure.kind in ("passing", "too_large"):  # a passing fault has had its retries
            await _give_up(failure)

    return handle


def _name(party: PartySpec) -> str:
    """Without an address or a folder, which mean nothing elsewhere."""
    return party.model.rpartition("/")[2] or party.kind


async def _conclude(run: Run, inputs: Inputs, exchange: Exchange | None, ended_by: str, cause: list[str]) -> None:
    position, objections = (exchange.subject.draft.current[POSITION], exchange.ledger.all) if exchange else ("", [])
    case = inputs.case
    seats = " and ".join(map(_name, run.settings.seats.values()))
    how = [*cause, f"{counted(exchange.ledger.round if exchange else 0, 'round')} between {seats}."]
    if run.degraded:
        how.append("The run was degraded, so this is not independent confirmation.")
    own_words = case.topic + (exchange.subject.draft.original[POSITION] if exchange else "")
    parts = conclusion.sections(
        position, objections, ended_by, how, conclusion.for_outsiders(objections, own_words, run.cwd)
    )
    for part in parts:
        run.publish(part.id, part.title, *part.blocks)

    def save() -> str:
        goal, today, cut_short = case.topic, date.today(), ended_by in ("error", "stopped")
        text = conclusion.document(goal, parts, today, cut_short=cut_short)
        kept = run.folder.write("conclusion.md", text)
        if inputs.out is None:
            return str(kept)
        out = run.cwd / inputs.out
        try:
            return str(conclusion.save(text, out / conclusion.default_name(goal, today) if out.is_dir() else out))
        except OSError as error:
            run.warn(f"The conclusion could not be saved at {out} ({error.strerror}), so it is kept with the run.")
            return str(kept)

    path = await run.draw("conclusion", str, save)
    Details(ended_by=ended_by, conclusion=path).publish(run)
    run.publish("saved", "Conclusion", Paragraph(text=f"Saved as {path}"), order=11)
    run.say(f"The conclusion is saved as {path}")


def plan(request: RunRequest) -> Plan[Inputs]:
    goal = required_text(request, "goal", "Should we split the billing service?")
    given = request.options(Options)
    out = None if request.read_only else os.path.expanduser(given.out or ".")  # noqa: PTH111 (Path's may raise)
    if out and not (request.cwd / out).is_dir() and not (request.cwd / out).parent.is_dir():
        raise InputError(f"--out: there is no folder {Path(out).parent}.")
    material = named_files(request)
    root = None if given.no_read else repository_root(request.cwd)
    reads = (*([relative(root, request.cwd)] if root else []), *material.named)
    case = Case(topic=goal, material=material, reads=reads)
    rounds = given.max_rounds
    calls: dict[Role[Reply], int] = {PREFLIGHT: 1, OPENING: 1, CRITIC: rounds, LEAD: rounds}
    inputs, sections = Inputs(case=case, out=out), known_sections(case)
    return Plan(case.title, inputs, calls, sections, case.reads, "both", material.warnings, writes=out is not None)


FLOW = Flow(Inputs, plan, discuss, roles=(PREFLIGHT, OPENING, CRITIC, LEAD), opposed=(("lead", "critic"),))
