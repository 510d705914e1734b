"""The rules of the dialectic loop. Whoever holds the claim does not test it."""

from itertools import count

from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.flow import Flow
from disputatio.core.engine.run import Run
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.measuring.replies import exclusive_hints
from disputatio.core.methods.loop import answer, edits, ledger, prompt_sections, report, roles, rules
from disputatio.core.methods.loop.abduction import Start, abduce
from disputatio.core.methods.loop.inputs import Inputs, plan
from disputatio.core.methods.loop.inquiry import Inquiry
from disputatio.core.methods.loop.replies import Prediction, check_deduction, prediction_ids
from disputatio.core.methods.loop.trial import Trial


async def loop(run: Run, inputs: Inputs) -> Outcome:
    report.announce(run, inputs.claim)
    corpus = Measurer(run, inputs.corpus)
    measurer = Measurer(run, inputs.holdout, title="Holdout") if inputs.holdout else corpus
    await corpus.refresh()
    held_out = measurer is not corpus and await _kept_apart(run, measurer, corpus)
    start = await abduce(run, inputs, corpus) if inputs.abduce else Start(claim=inputs.claim, abduced=False)

    async with run.phase("definition", "Definition"):
        sections = {"corpus": measurer.outline, "files": inputs.files, "claim": start.claim}
        definition = await run.ask(roles.DEFINITION, sections)
        inquiry = Inquiry(
            start.claim, start.abduced, start.abduced and not held_out, definition, measurer.account.fingerprint
        )
        report.publish(run, inquiry, inputs)

    for number in count(1):
        async with run.round(number, pause=False):
            if number > 1:
                await measurer.refresh()
            predictions, edited = await _deduce(run, inputs, measurer, inquiry, number)
            await _test(
                run, inputs, inquiry, Trial(run, measurer, inputs, inquiry, predictions, edited), list(predictions)
            )
            await _arbitrate(run, inputs, measurer, inquiry, number)
            if inquiry.converged or inquiry.inconclusive or await run.at_cap(number):
                break
    return answer.outcome_of(inquiry)


async def _kept_apart(run: Run, holdout: Measurer, corpus: Measurer) -> bool:
    await holdout.refresh()
    seen = set(corpus.account.hashes.values())
    if copies := [path for path, digest in holdout.account.hashes.items() if digest in seen]:
        run.warn(f"The holdout repeats the corpus ({', '.join(copies[:5])}), so a test on it is still in-sample.")
    return not copies


async def _deduce(
    run: Run, inputs: Inputs, measurer: Measurer, inquiry: Inquiry, number: int
) -> tuple[dict[str, Prediction], list[str]]:
    """The predictions, and the ids of those whose thresholds the moderator changed."""
    holder, _ = rules.seats_of(number, rotate=inputs.rotate)
    async with run.phase("deduction", "Deduction", pause=not inputs.with_intervals):
        reply = await run.ask(
            roles.DEDUCTION,
            {"corpus": measurer.outline, **prompt_sections.standing(inquiry, inquiry.rounds)},
            suffix=f"r{number}",
            seat=holder,
            hints=exclusive_hints("predictions.supports_if", "predictions.refutes_if"),
            check=check_deduction,
        )
        predictions = prediction_ids(reply.predictions)
        ledger.register(run, number, holder, predictions)
        edited = await edits.thresholds(run, predictions) if inputs.with_intervals else {}
        ledger.register(run, number, "moderator", edited, "changed the thresholds")
        return predictions | edited, list(edited)


async def _test(run: Run, inputs: Inputs, inquiry: Inquiry, trial: Trial, ids: list[str]) -> None:
    async with run.phase("induction", "Induction", pause=not inputs.with_intervals):
        while ids:
            inquiry.add(await trial.attempt(ids))
            report.publish(run, inquiry, inputs)
            ids = await trial.to_retry(inquiry.rounds[-1])
        while inputs.with_intervals and (edited := await trial.edit(inquiry.rounds[-1])):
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


FLOW = Flow(Inputs, plan, loop, roles.ROLES, roles.OPPOSED)
