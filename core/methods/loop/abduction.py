"""With `--abduce`: B proposes hypotheses from the corpus, A chooses, and one sentence goes on to the loop."""

from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Block, Pairs, Paragraph
from disputatio.core.engine.calls.schema import one_of
from disputatio.core.engine.halts import CallFailure, Stopped
from disputatio.core.engine.moderator import STOP, Choice, FormField, Question
from disputatio.core.engine.run import Run
from disputatio.core.measuring.measurer import Measurer
from disputatio.core.methods.loop import prompt_sections, roles
from disputatio.core.methods.loop.inputs import Inputs
from disputatio.core.methods.loop.replies import Abduction, Selection, check_abduction, check_selection

_WITHOUT_B = (
    Choice(key="retry", label="Try again"),
    Choice(key="claim", label="Run an ordinary loop on a claim of yours", needs="text", prompt="the claim to test"),
    Choice(key="stop", label="End here; the run can be resumed"),
)


class Start(Stored):
    claim: str
    abduced: bool


class _Proposal(Stored):
    """Exactly one of the two is set."""

    abduction: Abduction | None = None
    own_claim: str = ""


class _OwnClaim(Exception):
    """The moderator gave up on abduction, and gave this claim instead."""


async def abduce(run: Run, inputs: Inputs, measurer: Measurer) -> Start:
    async with run.phase("abduction", "Abduction", pause=False):
        proposal = await run.detour("proposal", _Proposal, lambda: _propose(run, inputs, measurer))
        if proposal.abduction:
            return Start(claim=await _select(run, inputs, measurer, proposal.abduction), abduced=True)
        run.require("both" if inputs.require_both else "optional")
        run.say("Going on as an ordinary loop, on the moderator's claim.")
        return Start(claim=proposal.own_claim, abduced=False)


async def _propose(run: Run, inputs: Inputs, measurer: Measurer) -> _Proposal:
    async def without_b(failure: CallFailure) -> None:
        try:
            answer = await run.interject("without-b", Question(text=str(failure), options=_WITHOUT_B), if_present=True)
        except Stopped:
            raise failure from None
        if answer is None:
            raise _with_the_ways_on(failure)
        if answer.key == "claim":
            raise _OwnClaim(answer.text.strip())

    sections = {"corpus": measurer.outline, "files": inputs.files, "direction": inputs.claim}
    try:
        reply = await run.ask(
            roles.ABDUCTION,
            sections,
            tools=measurer.tools,
            check=check_abduction,
            on_failure=without_b,
        )
    except _OwnClaim as given:
        return _Proposal(own_claim=str(given))
    return _Proposal(abduction=reply)


def _with_the_ways_on(failure: CallFailure) -> CallFailure:
    if failure.kind != "unavailable" or failure.seat != "b":
        return failure
    message = (
        f"{failure.failure.message.rstrip('.')}. --abduce cannot go on without B: resume to retry, "
        "end here, or run an ordinary loop on a claim of your own, without --abduce."
    )
    party, role = failure.failure.party or "", failure.failure.role or ""
    return CallFailure(failure.kind, message, party=party, role=role, seat=failure.seat)


async def _select(run: Run, inputs: Inputs, measurer: Measurer, proposed: Abduction) -> str:
    hypotheses = {str(number): candidate.hypothesis for number, candidate in enumerate(proposed.candidates, 1)}
    shown: list[Block] = [
        Pairs(items=((f"Candidate {number}", candidate.hypothesis), *prompt_sections.grounds(candidate)))
        for number, candidate in enumerate(proposed.candidates, 1)
    ]
    _publish(run, inputs, shown)
    run.detail(direction=inputs.claim, candidates=[candidate.model_dump() for candidate in proposed.candidates])
    selection = await run.ask(
        roles.SELECTION,
        {
            "corpus": measurer.outline,
            "direction": inputs.claim,
            "candidates": prompt_sections.candidates(proposed.candidates),
        },
        hints={"choice": one_of(range(1, len(hypotheses) + 1))},
        check=lambda reply: check_selection(reply, len(hypotheses)),
    )
    question = _question(selection, hypotheses, shown)
    answer = await run.consult("choice", question, default="accept", modes=("interactive",), if_present=True)
    chosen = hypotheses[str(selection.choice)]
    worded = answer.text if answer.key == "edit" else question.filled(answer)["hypothesis"]
    claim = hypotheses.get(answer.key) or worded.strip() or chosen

    choices = [(f"The holder chose candidate {selection.choice}", selection.reason or "No reason was given.")]
    if claim != chosen:
        choices.append(("The moderator chose instead", claim))
    _publish(run, inputs, [*shown, Pairs(items=tuple(choices))])
    return claim


def _question(selection: Selection, hypotheses: dict[str, str], shown: list[Block]) -> Question:
    chosen = str(selection.choice)
    return Question(
        text=f"The holder chose candidate {chosen}. Which hypothesis shall be tested?",
        blocks=(*shown, Pairs(items=(("The holder's reason", selection.reason),))),
        form=(FormField(name="hypothesis", label=f"Candidate {chosen}", value=hypotheses[chosen]),),
        options=(
            Choice(key="accept", label=f"Test candidate {chosen}, as worded here"),
            *(Choice(key=number, label=f"Test candidate {number}") for number in hypotheses if number != chosen),
            Choice(key="edit", label="Word it yourself", needs="text", prompt="the hypothesis to test"),
            STOP,
        ),
    )


def _publish(run: Run, inputs: Inputs, blocks: list[Block]) -> None:
    direction = [Pairs(items=(("Direction", inputs.claim),))] if inputs.claim else []
    caveat = Paragraph(text="The observations are the tester's own, and were no part of the test.")
    run.publish("abduction", "Abduction", *direction, *blocks, caveat, order=6)
