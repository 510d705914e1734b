"""What a debate says of itself: its standing, the critics' verdict and the headline."""

from disputatio.core.base.plain import counted, one_line
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Table
from disputatio.core.engine.run import Run
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.inputs import Inputs
from disputatio.core.review.ledger_text import place_of
from disputatio.core.review.objection import ids
from disputatio.core.review.policy import Ending, Policy, Standing
from disputatio.core.review.roles import AGREEMENT, DISPUTE
from disputatio.core.workspace.change_set import INDEX

_MOST_NAMED = 12


def publish_standing(run: Run, inputs: Inputs) -> None:
    case, change = inputs.case, inputs.change
    run.detail(
        binding=inputs.pins is not None,
        scope=list(inputs.scope),
        exclude=list(case.exclude),
        digests=inputs.digests,
        tolerate=inputs.tolerate,
        require_proof=bool(inputs.proving and inputs.proving.require),
        since=inputs.earlier and inputs.earlier.run,
        **({"head": inputs.head} if case.is_project else {}),
        **({"range": change.range, "base": change.base, "change": change.outline()} if change else {}),
        **({"parts": len(inputs.parts)} if change else {}),
    )
    if inputs.pins:
        lines = ["This debate is binding: it covers the bytes in its manifest, and nothing else."]
    else:
        lines = ["This debate is advisory: a second opinion, not a gate."]
    if change and not inputs.pins:
        head = change.commit or ("the index" if change.head == INDEX else "the working files")
        lines.append(f"It is about the change from {change.base} to {head}.")
    elif case.is_project and not inputs.pins:
        head = f" For context, HEAD was {inputs.head}." if inputs.head else ""
        lines.append(f"The files were not pinned, and may have changed while they were read.{head}")
        run.detail(head=inputs.head)
    if case.subject.outline and not (case.patch or case.subject.files):
        lines.append("The subject was too large to show. The parties had an outline, and tools to read.")
    if earlier := inputs.earlier:
        since = "" if earlier.changed else " The subject has not changed since."
        lines.append(f"It carries on the ledger of run {earlier.run}.{since}")
    blocks: list[Block] = [Paragraph(text=line) for line in lines]
    if case.first_release and inputs.listed_only and not inputs.pins:
        blocks.append(Bullets(items=tuple(f"listed, not shown: {p} ({why})" for p, why in inputs.listed_only.items())))
    run.publish("standing", "Standing", *blocks, order=65)


def publish_verdict(run: Run, *, agreed: bool, said_so: bool) -> None:
    verdict = AGREEMENT if agreed else DISPUTE
    blocks = [Paragraph(text=f"VERDICT: {verdict}")]
    if said_so and not agreed:
        blocks.append(
            Paragraph(text="The critic's reply claimed to agree while a point stood open, which does not count.")
        )
    run.publish("verdict", "The critic's last verdict", *blocks, order=1)
    run.detail(verdict=verdict)


def publish_what_passed(exchange: Exchange, ending: Ending) -> None:
    """What is unsettled, and did not stand in the way."""
    run = exchange.run
    for objection in ending.tolerated:
        exchange.ledger.tolerate(objection.id, f"Its severity, {objection.severity}, is tolerated.")
    exchange.announce()
    for name, objections in {"tolerated": ending.tolerated, "unproved": ending.unproved}.items():
        if objections:
            rows = tuple((o.id, o.severity, o.status, place_of(o), one_line(o.text, 200)) for o in objections)
            table = Table(columns=("Id", "Severity", "Status", "Place", "Text"), rows=rows)
            run.publish(name, name.capitalize(), table, order=5)
    run.detail(tolerated=ids(ending.tolerated), unproved=ids(ending.unproved))


def _named(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def headline(ending: Ending, standing: Standing, policy: Policy, exchange: Exchange) -> str:
    if not standing.reviewed:
        return ending.gap or "The change has no file to review, so no model was called."
    ledger, unsettled = exchange.ledger, standing.unsettled
    rounds, critic = counted(ledger.round, "round"), "critics" if len(exchange.critics) > 1 else "critic"
    said = [f"This review cannot pass. {ending.gap}"] if ending.gap else []
    groups: dict[str, list[str]] = {}
    if standing.agreed:
        said.append(f"The {critic} agreed after {rounds}, with {counted(len(ledger.all), 'objection')} settled.")
    elif ending.by_policy:
        grave = f" above {policy.tolerate}" if policy.tolerate else ""
        said.append(f"After {rounds} nothing{' proved' if policy.require_proof else ''}{grave} is unsettled.")
        groups = {"Tolerated": ids(ending.tolerated), "Unproved": ids(ending.unproved)}
    elif not unsettled:
        said.append(f"After {rounds} no objection is unsettled, but the {critic} did not agree.")
    else:
        groups = {
            f"Unsettled after {rounds}": ids(unsettled),
            "Proved": ids(o for o in unsettled if o.proof and o.proof.holds_open and not o.proof.check),
            "Confirmed defects": ids(o for o in unsettled if o.confirmed),
            "Conceded, and not reviewed by a critic": ids(o for o in unsettled if o.unreviewed and not o.confirmed),
        }
    said += [f"{title}: {_named(names)}." for title, names in groups.items() if names]
    if standing.unwritten and (standing.agreed or ending.by_policy):
        said.append("That is for the revised text, which was not written back.")
    if ending.passes and ending.name == "dispute_remains":
        said.append(f"Nothing unsettled is as severe as {policy.fail_on}.")
    return " ".join(said)
