"""Two solutions that know nothing of each other, and the draw that hides which seat wrote which."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from disputatio.core.engine.blocks import Paragraph
from disputatio.core.methods.lift.dossier import Dossier, as_pairs, as_section
from disputatio.core.methods.lift.replies import Solution, check_solution
from disputatio.core.methods.lift.roles import SOLVER

SEATS = ("a", "b")
_ORDER = 60


@dataclass(frozen=True)
class Rival:
    label: str
    seat: str  # with `party`, the key: for the report, and never for a prompt
    party: str
    solution: Solution

    def __str__(self) -> str:
        return f"{self.label}: {self.solution.conclusion}"


class Rivals(NamedTuple):
    x: Rival
    y: Rival


async def solve(dossier: Dossier, seat: str) -> Solution:
    solution = await dossier.ask(SOLVER, seat, check=check_solution)
    blocks = Paragraph(text="Sealed: no other party has seen it."), as_pairs(solution)
    dossier.run.publish(f"solution-{seat}", f"Seat {seat.upper()}'s solution", *blocks, order=_ORDER)
    return solution


async def draw(dossier: Dossier, a: Solution, b: Solution) -> Rivals:
    run, solutions = dossier.run, {"a": a, "b": b}
    # A run's id is random and in no prompt. As the seed, it gives the same draw after a crash just before this step.
    seats = await run.draw("draw", list[str], lambda: random.Random(run.folder.id).sample(SEATS, 2))
    rivals = Rivals(
        *(
            Rival(label, seat, dossier.played_by[f"solver-{seat}"], solutions[seat])
            for label, seat in zip("XY", seats, strict=True)
        )
    )
    for place, rival in enumerate(rivals):
        dossier.sections[f"solution_{rival.label.lower()}"] = as_section(rival.solution)
        key = Paragraph(text=f"{rival.label} is seat {rival.seat.upper()} ({rival.party}). No party was told this.")
        title = f"Solution {rival.label}"
        run.publish(f"solution-{rival.seat}", title, key, as_pairs(rival.solution), order=_ORDER + place)
    run.detail(
        key={rival.label: rival.seat for rival in rivals},
        solutions={seat: solution.model_dump() for seat, solution in solutions.items()},
    )
    return rivals
