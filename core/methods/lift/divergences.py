"""The ledger of divergences: where each goes, and what a ruling or a number does to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from disputatio.core.engine.blocks import Entry, Gauge, Tone
from disputatio.core.measuring.blocks import gauge, number_text, result_words
from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.measuring.results import DivergenceRow, number_of
from disputatio.core.measuring.verdicts import favoured, rows_to_tell, why_uncertain
from disputatio.core.methods.lift.replies import Comparison, Difference, Kind, Ruling

Route = Literal["term", "contract", "experiment", "lift", "none"]
Status = Literal[
    "minor", "open", "registered", "dissolved", "settled", "deferred", "unverified", "inconclusive", "uncertain",
    "lifted", "irreducible",
]  # fmt: skip

ROUTES: dict[Kind, Route] = {
    "semantic": "term",
    "constraint": "contract",
    "empirical": "experiment",
    "causal": "experiment",
    "normative": "lift",
    "uncertainty": "lift",
}
_ROUTE_WORDS = {"term": "fix the term", "contract": "check the contract", "experiment": "experiment", "lift": "lift"}
_TONES: dict[Status, Tone] = {
    "minor": "muted",
    "open": "open",
    "registered": "pending",
    "dissolved": "good",
    "settled": "good",
    "lifted": "good",
    "deferred": "warn",
    "unverified": "warn",
    "inconclusive": "warn",
    "uncertain": "warn",
    "irreducible": "bad",
}


@dataclass
class Divergence:
    id: str
    point: Difference
    route: Route
    status: Status
    finding: str = ""  # of an experiment: what it is, never what it showed
    wins: tuple[Condition, Condition] | None = None  # for X, and for Y
    taken: Taken | None = None
    winner: str | None = None

    @property
    def stands(self) -> bool:
        return self.status not in ("minor", "dissolved", "settled")

    @property
    def awaited(self) -> bool:
        """Its experiment has no result, or one that may be noise, and a lift must be conditional on that."""
        return self.status in ("deferred", "unverified", "uncertain")

    def rule(self, ruling: Ruling) -> None:
        self.finding = ruling.finding
        if ruling.settles is not False:
            self.status = "dissolved" if self.route == "term" else "settled"
            self.winner = None if ruling.favours == "neither" else ruling.favours
        else:
            self.route = "lift"

    def register(self, ruling: Ruling) -> None:
        self.finding = ruling.finding
        if ruling.x_wins_if and ruling.y_wins_if:
            self.wins, self.status = (ruling.x_wins_if, ruling.y_wins_if), "registered"
        elif self.point.type == "causal":
            self.route = "lift"
        else:
            self.status = "deferred"

    def observe(self, taken: Taken) -> None:
        assert self.wins
        self.taken = taken
        if taken.value is None:
            self.status = "unverified" if taken.error else "deferred"
            return
        side = favoured(taken, *self.wins)
        self.winner = side if side in ("X", "Y") else None
        self.status = "settled" if self.winner else "uncertain" if side is None else "inconclusive"

    @property
    def conditions(self) -> str:
        return f"X wins if the number is {self.wins[0]}, and Y if it is {self.wins[1]}." if self.wins else ""

    @property
    def result(self) -> str:
        """What routing came to, as a sentence."""
        whose = f", for {self.winner}" if self.winner else ", for neither side"
        if self.status == "uncertain" and self.taken and self.wins and self.value is not None:
            rows = rows_to_tell(self.taken, *self.wins)
            return (
                f"These data cannot tell: the experiment came to {number_text(self.value)}, but "
                f"{why_uncertain(self.taken, *self.wins)}. It settles nothing"
                + (f"; about {rows:,} rows might." if rows else ".")
            )
        if self.awaited:
            failed = "Its measure gave no number" if self.status == "unverified" else "The experiment is deferred"
            return f"{failed}, so the result is not known."
        if self.taken:
            came_to = f"The experiment came to {result_words(self.taken)}"
            return f"{came_to}, which settles it{whose}." if self.winner else f"{came_to}, which fits neither side."
        if self.status == "dissolved":
            return f"Dissolved by fixing the term{whose}."
        if self.status == "settled":
            return f"Settled by the contract{whose}."
        passed_on = self.route == "lift" and ROUTES[self.point.type] != "lift"
        return "The arbiter could not settle it." if passed_on else ""

    @property
    def account(self) -> str:
        if self.route != "experiment":
            return f"{self.result} {self.finding}".strip()
        experiment = f"Experiment: {self.finding}\n" if self.finding else ""
        return experiment + f"{self.conditions} {self.result}".strip()

    @property
    def gauge(self) -> Gauge | None:
        if not self.wins:
            return None
        return gauge(self.taken, (self.wins[0], "X wins", "good"), (self.wins[1], "Y wins", "good"))

    @property
    def value(self) -> float | None:
        return self.taken.value if self.taken else None

    @property
    def entry(self) -> Entry:
        number = result_words(self.taken) if self.taken and self.value is not None else ""
        x_wins, y_wins = self.wins or (None, None)
        routed = DivergenceRow(
            route=self.route,
            finding=self.finding,
            x_wins_if=x_wins,
            y_wins_if=y_wins,
            value=self.value,
            by=self.taken.by if self.taken and number else None,
            winner=self.winner,
        )
        return Entry(
            id=self.id,
            text=self.point.text,
            status=self.status,
            tone=_TONES[self.status],
            rank=self.point.type,
            evidence=": ".join(filter(None, (_ROUTE_WORDS.get(self.route), number))),
            gauge=self.gauge,
            flag=f"for {self.winner}" if self.winner else "",
            settled=not self.stands or self.status == "lifted",
            data=self.point.model_dump()
            | routed.model_dump()
            | (number_of(self.taken).as_json() if self.taken else {}),
        )


class Ledger:
    def __init__(self, comparison: Comparison) -> None:
        self.shared_core = comparison.shared_core
        self.opposed = comparison.opposed
        self.all = [
            Divergence(f"D{number}", point, ROUTES[point.type], "open")
            if point.load_bearing
            else Divergence(f"D{number}", point, "none", "minor")
            for number, point in enumerate(comparison.divergences, 1)
        ]

    def on(self, *routes: Route) -> list[Divergence]:
        return [one for one in self.all if one.route in routes]

    @property
    def standing(self) -> list[Divergence]:
        return [one for one in self.all if one.stands]

    @property
    def settled(self) -> list[Divergence]:
        return [one for one in self.all if one.status in ("dissolved", "settled")]

    @property
    def chosen(self) -> str | None:
        """The side that every point went to, if all are settled and none went to the other."""
        winners = {one.winner for one in self.settled if one.winner}
        return winners.pop() if len(winners) == 1 and not self.standing else None

    @property
    def awaited(self) -> list[str]:
        return [one.id for one in self.all if one.awaited]

    @property
    def empirical(self) -> str:
        if self.awaited:
            return "uncertain" if all(one.status == "uncertain" for one in self.all if one.awaited) else "deferred"
        return "done" if self.on("experiment") else "not_applicable"

    @property
    def section(self) -> str:
        shared = [f"Shared core: {self.shared_core}"] if self.shared_core else []
        return "\n\n".join([*shared, *map(_described, self.all)])


def _described(one: Divergence) -> str:
    point = one.point
    weight = "load-bearing" if point.load_bearing else "minor"
    return f"{one.id} ({point.type}, {weight}): {point.text}\nX holds: {point.x_premise}\nY holds: {point.y_premise}"


def adjudications(divergences: Sequence[Divergence]) -> str:
    return "\n\n".join(f"{one.id}: {one.account}" for one in divergences if one.account)
