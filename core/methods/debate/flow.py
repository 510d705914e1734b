"""The rules of a debate."""

from itertools import count

from disputatio.core.methods.debate import roles
from disputatio.core.methods.debate.inputs import Inputs, inputs_of
from disputatio.core.methods.debate.manifest import Manifest
from disputatio.core.methods.debate.record import write_record
from disputatio.core.methods.debate.roles import AGREEMENT, DISPUTE, BindingJudgement
from disputatio.core.methods.objections.briefs import open_contradictions
from disputatio.core.methods.objections.exchange import Exchange
from disputatio.core.methods.objections.ledger import Ledger, at_least, ids
from disputatio.core.methods.objections.opening import OPENING, known_sections, lay_out
from disputatio.core.methods.objections.write_back import hand_over
from disputatio.core.plain import counted
from disputatio.core.run.blocks import Block, Bullets, Outcome, Paragraph
from disputatio.core.run.calls.replies import Reply
from disputatio.core.run.flow import Flow, Order, Plan
from disputatio.core.run.roles import Role
from disputatio.core.run.run import Run


async def debate(run: Run, inputs: Inputs) -> Outcome:
    case, cast = inputs.case, roles.BINDING if inputs.pins else roles.ADVISORY
    _publish_standing(run, inputs)
    subject = await lay_out(run, case)
    binding = inputs.pins is not None
    exchange = Exchange(
        run, case, subject, cast.lead, cast.recheck, facts={"binding": binding}, defects_are_final=binding
    )
    ledger = exchange.ledger
    manifest = Manifest(exchange, inputs.pins) if inputs.pins else None
    if manifest:
        exchange.more_sections = manifest.sections
        manifest.publish()
        if case.commit:
            await manifest.explore()

    in_extra_exchange = False
    for number in count(1):
        async with run.round(number, pause=False):
            heard = await exchange.hear_critics(cast.critic, number)
            critiques = zip(exchange.critics, heard.replies, strict=True)
            wanted = [(seat, want) for seat, r in critiques if isinstance(r, BindingJudgement) for want in r.requests]
            requested = await manifest.take(wanted) if manifest else 0
            said_so = all(reply.verdict == AGREEMENT for reply in heard.replies)
            agreed = said_so and not (heard.objects or requested or ledger.unsettled)
            await exchange.checkpoint()
            agreed = agreed and not ledger.unsettled
            _publish_verdict(run, agreed=agreed, said_so=said_so)
            if not agreed:
                await exchange.hear_lead()
            exchange.end_round(AGREEMENT if agreed else DISPUTE)
            if agreed or (_only_defects_left(ledger) and not requested):
                break
            if await run.at_cap(number):
                if in_extra_exchange or not requested:
                    break
                in_extra_exchange = True

    exchange.close()
    in_place = await hand_over(run, subject, write=case.write) or case.as_submitted
    name = "dispute_remains" if not agreed else "agreement" if in_place or not binding else "agreement_if_revised"
    if manifest:
        manifest.publish()
        record = await run.step("record", str, lambda: write_record(exchange, manifest, name))
        run.detail(record=record)
        run.publish("record", "Record", Paragraph(text=f"Check it with: disputatio verify {record}"), order=71)
    passes = not agreed and _passes_anyway(inputs, ledger, manifest)
    return Outcome(
        name=name,
        settled=name == "agreement" or passes,
        headline=_headline(name, exchange, revised=not in_place)
        + (f" Nothing unsettled is as severe as {inputs.fail_on}." if passes else ""),
        memories=open_contradictions(inputs.title, ledger.unsettled),
    )


def _only_defects_left(ledger: Ledger) -> bool:
    return bool(ledger.unsettled) and all(objection.confirmed for objection in ledger.unsettled)


def _passes_anyway(inputs: Inputs, ledger: Ledger, manifest: Manifest | None) -> bool:
    """`--fail-on`. In a binding debate, a confirmed defect or an open request never passes."""
    if inputs.fail_on is None or (manifest and (manifest.has_open or any(o.confirmed for o in ledger.unsettled))):
        return False
    return not any(at_least(objection.severity, inputs.fail_on) for objection in ledger.unsettled)


def _headline(name: str, exchange: Exchange, *, revised: bool) -> str:
    ledger = exchange.ledger
    rounds, critic = counted(ledger.round, "round"), "critics" if len(exchange.critics) > 1 else "critic"
    if name != "dispute_remains":
        agreed = f"The {critic} agreed after {rounds}, with {counted(len(ledger.all), 'objection')} settled."
        return agreed + " That is for the revised text, which was not written back." * revised
    if not ledger.unsettled:
        return f"After {rounds} no objection is unsettled, but the {critic} did not agree."
    headline = f"Unsettled after {rounds}: {', '.join(ids(ledger.unsettled))}."
    if defects := ids(objection for objection in ledger.unsettled if objection.confirmed):
        return f"{headline} Confirmed defects: {', '.join(defects)}."
    unreviewed = ids(objection for objection in ledger.unsettled if objection.unreviewed)
    return headline + (f" No critic has reviewed the concessions on {', '.join(unreviewed)}." if unreviewed else "")


def _publish_verdict(run: Run, *, agreed: bool, said_so: bool) -> None:
    verdict = AGREEMENT if agreed else DISPUTE
    blocks = [Paragraph(text=f"VERDICT: {verdict}")]
    if said_so and not agreed:
        blocks.append(
            Paragraph(text="The critic's reply claimed to agree while a point stood open, which does not count.")
        )
    run.publish("verdict", "The critic's last verdict", *blocks, order=1)
    run.detail(verdict=verdict)


def _publish_standing(run: Run, inputs: Inputs) -> None:
    run.detail(binding=inputs.pins is not None)
    if inputs.pins:
        text = "This debate is binding: it covers the bytes in its manifest, and nothing else."
        run.publish("standing", "Standing", Paragraph(text=text), order=65)
        return
    blocks: list[Block] = [Paragraph(text="This debate is advisory: a second opinion, not a gate.")]
    if inputs.case.is_project:
        head = f" For context, HEAD was {inputs.head}." if inputs.head else ""
        blocks.append(Paragraph(text=f"The files were not pinned, and may have changed while they were read.{head}"))
        run.detail(head=inputs.head)
    if inputs.case.subject.outline and not (inputs.case.patch or inputs.case.subject.files):
        blocks.append(
            Paragraph(text="The subject was too large to show. The parties had an outline, and tools to read.")
        )
    if inputs.listed_only:
        blocks.append(Bullets(items=tuple(f"listed, not shown: {p} ({why})" for p, why in inputs.listed_only.items())))
    run.publish("standing", "Standing", *blocks, order=65)


def plan(order: Order) -> Plan[Inputs]:
    inputs = inputs_of(order)
    case, cast = inputs.case, roles.BINDING if inputs.pins else roles.ADVISORY
    rounds = order["max_rounds"] + (inputs.pins is not None)
    calls: dict[Role[Reply], int] = {
        OPENING: int(bool(case.topic)),
        roles.EXPLORATION: int(bool(case.commit)),
        cast.critic: rounds * max(len(order["b"]), 1),
        cast.lead: rounds,
        cast.recheck: rounds,
    }
    return Plan(
        inputs.title,
        inputs,
        calls,
        known_sections(case),
        reads=case.reads,
        independence="pinned" if inputs.pins else "both",
        warnings=[*case.subject.warnings, *case.material.warnings],
        writes=case.write,
    )


FLOW = Flow(
    Inputs,
    plan,
    debate,
    roles=(OPENING, roles.ADVISORY.critic, roles.ADVISORY.lead, roles.ADVISORY.recheck, roles.EXPLORATION),
    opposed=(("lead", "critic"), ("recheck", "critic")),
)
