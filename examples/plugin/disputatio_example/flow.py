"""Both seats estimate a number apart, and code says whether they are close."""

import math

from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Entry, Outcome
from disputatio.core.engine.calls.replies import Reply, Words
from disputatio.core.engine.flow import Flow, Plan, RunRequest
from disputatio.core.engine.material import required_text
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run


class Inputs(Stored):
    quantity: str


class Guess(Reply):
    reason: Words
    value: float


GUESSER = Role("guesser", "ab", Guess, sees=("quantity",), sealed=True, template="disputatio_example:guesser")


def plan(request: RunRequest) -> Plan[Inputs]:
    quantity = required_text(request, "quantity", "Orders a day next year")
    return Plan(quantity, Inputs(quantity=quantity), calls={GUESSER: 2}, material={"quantity": quantity})


async def estimate(run: Run, inputs: Inputs) -> Outcome:
    async with run.phase("sealed", "Sealed"):
        sections = {"quantity": inputs.quantity}
        guesses = await run.together(*(run.ask(GUESSER, sections, suffix=seat, seat=seat) for seat in "ab"))
        for seat, guess in zip("ab", guesses, strict=True):
            entry = Entry(id=seat.upper(), text=f"{guess.value:g}", status="given", tone="muted")
            run.enter(entry, by=seat, move="estimated", reason=guess.reason)
    close = math.isclose(guesses[0].value, guesses[1].value, rel_tol=0.2)
    headline = f"The estimates are {'within' if close else 'not within'} 20% of each other."
    return Outcome(name="close" if close else "apart", settled=close, headline=headline)


FLOW = Flow(Inputs, plan, estimate, roles=(GUESSER,))
