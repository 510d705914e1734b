"""The rules of the devil's advocate."""

from itertools import count
from typing import Annotated, Literal

from disputatio.core.base.plain import counted
from disputatio.core.engine.blocks import Bullets, Outcome, Paragraph
from disputatio.core.engine.calls.replies import Reply, steer
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.roles import RECALLED, Role
from disputatio.core.engine.run import Run
from disputatio.core.methods.advocate.verdict import grave, held, worst
from disputatio.core.review.details import Details
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.ledger_text import open_contradictions
from disputatio.core.review.objection import ids
from disputatio.core.review.opening import LEAD, OPENING, STATE, known_sections, lay_out
from disputatio.core.review.replies import Critique
from disputatio.core.review.subject.case import Case, case_of
from disputatio.core.review.subject.write_back import hand_over


class Assessment(Critique):
    conditions: Annotated[list[str], steer("What must be done before this may go ahead.")] = []
    risks: Annotated[list[str], steer("What could still go wrong if it does.")] = []
    verdict: Literal["APPROVE", "CONDITIONAL", "REJECT"]


CRITIC = Role("critic", "b", Assessment, ("topic", "charge", RECALLED, "subject", *STATE), stable=4)


async def advocate(run: Run, case: Case) -> Outcome:
    exchange = Exchange(run, await lay_out(run, case), LEAD)
    ledger = exchange.ledger
    for number in count(1):
        async with run.round(number, pause=False):
            heard = await exchange.hear_critics(CRITIC, number)
            await exchange.checkpoint()
            given = worst(reply.verdict for reply in heard.replies)
            verdict = held(given, ledger.unsettled)
            last = not ledger.unsettled or await run.at_cap(number)
            if not last:
                await exchange.hear_lead()
            exchange.end_round(verdict)
            if last:
                break

    handed = await hand_over(run, exchange.subject, write=case.write)
    forcing = grave(ledger.unsettled)
    conditions = [f"{objection.id}: {objection.text}" for objection in forcing]
    conditions += dict.fromkeys(condition for reply in heard.replies for condition in reply.conditions)
    risks = list(dict.fromkeys(risk for reply in heard.replies for risk in reply.risks))
    headline = f"The verdict is {verdict.lower()}, after {counted(number, 'round')}."
    if verdict != given:
        headline += f" Code lowered it from {given.lower()}, because of unsettled {', '.join(ids(forcing))}."
    if handed.refused:
        headline += f" {handed.refused}"
    elif not (handed.in_place or case.topic):
        headline += " It is on the revised text, which was not written back."
    run.publish("verdict", "Verdict", Paragraph(text=f"VERDICT: {verdict}"), order=1)
    for title, items in (("Conditions", conditions), ("Risks", risks)):
        run.publish(title.lower(), title, *([Bullets(items=tuple(items))] if items else []))
    lowered = verdict != given
    Details(verdict=verdict, critic_verdict=given, lowered=lowered, conditions=conditions, risks=risks).publish(run)
    memories = open_contradictions(case.title, ledger.unsettled)
    return Outcome(
        name=verdict.lower(), settled=verdict == "APPROVE" and not handed.refused, headline=headline, memories=memories
    )


def plan(request: RunRequest) -> Plan[Case]:
    case = case_of(request, show_all=True)
    rounds = request.values["max_rounds"]
    calls: dict[Role[Reply], int] = {
        OPENING: int(bool(case.topic)),
        CRITIC: rounds * max(len(request.values["b"]), 1),
        LEAD: rounds - 1,
    }
    warnings = [*case.subject.warnings, *case.material.warnings]
    return Plan(case.title, case, calls, known_sections(case), reads=case.reads, warnings=warnings, writes=case.write)


FLOW = Flow(Case, plan, advocate, roles=(OPENING, CRITIC, LEAD), opposed=(("lead", "critic"),))
