"""The rules of the dialectic loop. Whoever holds the claim does not test it."""

from itertools import count

from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.flow import Flow
from disputatio.core.engine.run import Run
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.replies import exclusive_hints
from disputatio.core.measuring.seal import SealedMeasurer
from disputatio.core.methods.loop import answer, edits, ledger, prompt_sections, report, roles, rules
from disputatio.core.methods.loop.abduction import Start, abduce
from disputatio.core.methods.loop.inputs import Inputs, plan, upgrade
from disputatio.core.methods.loop.inquiry import Inquiry
from disputatio.core.methods.loop.replies import Prediction, check_deduction, prediction_ids
from disputatio.core.methods.loop.trial import Trial


async def loop(run: Run, inputs: Inputs) -> Outcome:
    report.announce(run, inputs.claim)
    sealed = SealedMeasurer(run, inputs.corpus, inputs.holdout) if inputs.holdout or inputs.halved else None
    measurer = sealed or Measurer(run, inputs.corpus)
    await measurer.refresh()
    start = await abduce(run, inputs, measurer) if inputs.abduce else Start(claim=inputs.claim, abduced=False)

    async with run.phase("definition", "Definition"):
        sections = {"corpus": measurer.outline, "files": inputs.files, "claim": start.claim}
        definition = await run.ask(roles.DEFINITION, sections)
        corpus_id = sealed.seal.corpus_id if sealed else measurer.account.fingerprint
        inquiry = Inquiry(start.claim, start.abduced, definition, corpus_id, sealed.seal if sealed else None)
        report.publish(run, inquiry, inputs)

    for number in count(1):
        async with run.round(number, pause=False):
            if number > 1:
                await measurer.refresh()
            predictions, edited = await _deduce(run, inputs, measurer, inquiry, number)
            trial = Trial(run, measurer, inputs, inquiry, predictions, edited)
            await _test(run, inputs, inquiry, trial, list(predictions))
            await _arbitrate(run, inputs, measurer, inquiry, number)
            at_cap = not inquiry.ending and await run.at_cap(number)
            if sealed and rules.is_final(inquiry.tested[-1], at_cap=at_cap):
                await _confirm(run, inputs, sealed, inquiry, trial)
            if inquiry.ending or at_cap:
                break
    return answer.outcome_of(inquiry)


async def _confirm(run: Run, inputs: Inputs, measurer: SealedMeasurer, inquiry: Inquiry, trial: Trial) -> None:
    async with run.phase("confirmation", "The sealed rows", pause=False):
        inquiry.add(await trial.confirm(measurer, inquiry.rounds[-1], halved=inputs.halved))
        inquiry.seal = measurer.seal
        report.publish(run, inquiry, inputs)
        run.say(f"On the sealed rows: {answer.tally(inquiry.rounds[-1])}.")


async def _deduce(
    run: Run, inputs: Inputs, measurer: Measurer, inquiry: Inquiry, number: int
) -> tuple[dict[str, Prediction], list[str]]:
    """The predictions, and the ids of those whose thresholds the moderator changed."""
    holder, _ = rules.seats_of(number, rotate=inputs.rotate)
    async with run.phase("deduction", "Deduction", pause=False):
        reply = await run.ask(
            roles.DEDUCTION,
            {"corpus": measurer.outline, **prompt_sections.standing(inquiry, inquiry.rounds)},
            suffix=f"r{number}",
            seat=holder,
            hints=exclusive_hints("predictions.supports_if", "predictions.refutes_if"),
            check=lambda reply: check_deduction(reply, census=measurer.may_be_a_census),
        )
        predictions = prediction_ids(reply.predictions)
        ledger.register(run, number, holder, predictions)
        edited = await edits.thresholds(run, predictions, census=measurer.may_be_a_census)
        ledger.register(run, number, "moderator", edited, "changed the thresholds")
        return predictions | edited, list(edited)


async def _test(run: Run, inputs: Inputs, inquiry: Inquiry, trial: Trial, ids: list[str]) -> None:
    async with run.phase("induction", "Induction", pause=False):
        while ids:
            inquiry.add(await trial.attempt(ids))
            report.publish(run, inquiry, inputs)
            ids = await trial.to_retry(inquiry.rounds[-1])
        while edited := await trial.edit(inquiry.rounds[-1]):
            inquiry.add(edited)
            report.publish(run, inquiry, inputs)


async def _arbitrate(run: Run, inputs: Inputs, measurer: Measurer, inquiry: Inquiry, number: int) -> None:
    *earlier, round = inquiry.rounds
    sections = {
        "corpus": measurer.outline,
        **prompt_sections.standing(inquiry, earlier),
        "first_hypothesis": inquiry.first_hypothesis if inquiry.changes else "",
        "false_if": inquiry.definition.false_if,
        "scorecard": prompt_sections.scorecard(round),
        "evidence": prompt_sections.evidence(round),
    }
    async with run.phase("arbitration", "Arbitration"):
        reply = await run.ask(roles.ARBITRATION, sections, suffix=f"r{number}")
        inquiry.arbitrate(reply, degraded=await run.step("degraded", bool, lambda: run.degraded))
        if reply.changed:
            run.revise(f"Round {number}", f"-{round.hypothesis}\n+{reply.hypothesis}\n")
        report.publish(run, inquiry, inputs)
        change = f"The hypothesis is now: {reply.hypothesis}" if reply.changed else "The hypothesis is unchanged."
        run.say(f"Round {number}: {answer.tally(round)}. {change}")


FLOW = Flow(Inputs, plan, loop, roles.ROLES, roles.OPPOSED, upgrade)
