"""An experiment that no measure can make: a person runs it, or nobody."""

from collections.abc import Sequence

from disputatio.core.engine.blocks import Block
from disputatio.core.engine.moderator import STOP, Choice, Question, number_in
from disputatio.core.engine.run import Run
from disputatio.core.measuring.replies import Taken

_OPTIONS = (
    Choice(key="result", label="I ran it: enter the result", needs="number", prompt="the number that it came to"),
    Choice(key="defer", label="Defer it"),
    STOP,
)


async def by_hand(run: Run, name: str, text: str, blocks: Sequence[Block] = (), entry: str = "") -> Taken:
    question = Question(text=text, options=_OPTIONS, blocks=tuple(blocks), entry=entry)
    answer = await run.consult(
        f"by-hand-{name}", question, default="defer", modes=("interactive", "deadlock"), if_present=True
    )
    return Taken(value=number_in(answer.text), by="moderator") if answer.key == "result" else Taken()
