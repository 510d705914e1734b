"""The exchange itself: the critics speak, the lead rules, and the moderator steps in between."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from disputatio.core.methods.objections import briefs, questions, replies
from disputatio.core.methods.objections.case import Case
from disputatio.core.methods.objections.ledger import MODERATOR, Ledger, NotAllowed, Objection, Response, ids
from disputatio.core.methods.objections.replies import Critique, Defence, Point
from disputatio.core.methods.objections.subject import Subject
from disputatio.core.options import SEVERITIES
from disputatio.core.plain import one_line
from disputatio.core.run.blocks import Pairs
from disputatio.core.run.calls.replies import Reply
from disputatio.core.run.halts import ActRefused, CallFailure
from disputatio.core.run.moderator import Act
from disputatio.core.run.roles import Role
from disputatio.core.run.run import Run

C = TypeVar("C", bound=Critique)
R = TypeVar("R", bound=Reply)
OnFailure = Callable[[CallFailure], Awaitable[None]]

_UNIFORM = 3  # this many rulings, all the same, earn a recheck


@dataclass(frozen=True)
class Heard(Generic[C]):
    replies: list[C]
    new: int
    maintained: list[Response]

    @property
    def objects(self) -> bool:
        return bool(self.new or self.maintained)


@dataclass
class Exchange:
    run: Run
    case: Case
    subject: Subject
    lead: Role[Defence]
    recheck: Role[Defence] | None = None
    more_sections: Callable[[], Mapping[str, str]] = dict
    facts: Mapping[str, Any] = field(default_factory=dict)
    on_failure: Callable[[], OnFailure | None] = lambda: None  # makes a handler for each call
    defects_are_final: bool = False  # not even the moderator may dismiss one

    def __post_init__(self) -> None:
        self.ledger = Ledger(as_submitted=self.case.as_submitted)
        self.critics = self.run.settings.critics  # their number never changes

    async def ask(self, role: Role[R], sections: Mapping[str, str] | None = None, **options: Any) -> R:
        """With all that the exchange holds, of which the role gets the part that it declares."""
        case = self.case
        everything = {
            "topic": case.topic,
            "charge": case.charge,
            "material": case.material.section,
            "subject": self.subject.section,
            "ledger": briefs.ledger_section(self.ledger),
            "edits_that_failed": "\n".join(self.subject.failed_edits),
            **self.more_sections(),
        }
        facts = {"round": self.ledger.round, "cite": case.is_project, "as_submitted": case.as_submitted}
        return await self.run.ask(
            role,
            {name: text for name, text in everything.items() if name in role.sees} | dict(sections or {}),
            facts={**facts, "panel": len(self.critics) > 1, **self.facts, **options.pop("facts", {})},
            tools=self.subject.tools if role.tools else (),
            files=[*self.subject.shown, *(case.material.files if "material" in role.sees else ())],
            on_failure=self.on_failure(),
            **options,
        )

    def announce(self) -> None:
        for objection, move in self.ledger.take_news():
            given = {"Quote": objection.quote, "Citation": objection.citation, "Alternative": objection.alternative}
            items = tuple((name, text) for name, text in given.items() if text and move.kind == "raised")
            blocks = [Pairs(items=items)] if items else []
            self.run.enter(briefs.entry_of(objection), move.by, move.kind, move.reason, blocks)

    async def hear_critics(self, role: Role[C], round: int) -> Heard[C]:
        """All at once, each against the ledger as it stood before any of them spoke."""
        self.ledger.round = round

        async def speak(seat: str) -> tuple[C, list[bool | None]]:
            reply = await self.ask(
                role,
                suffix=f"r{round}",
                seat=seat,
                facts={"due": ids(self.ledger.ruled_for(seat))},
                hints=replies.critique_hints(self.ledger, seat),
                check=lambda reply: replies.check_critique(reply, self.ledger, seat),
            )
            read = self.run.files_read()
            marks = await self.run.step(
                "quotes", list[bool | None], lambda: [self.subject.check(p, read) for p in reply.objections]
            )
            return reply, marks

        async def in_own_scope(seat: str) -> tuple[C, list[bool | None]]:
            with self.run.scope(seat):
                return await speak(seat)

        spoken = await self.run.together(*map(in_own_scope if len(self.critics) > 1 else speak, self.critics))
        critiques = {seat: reply for seat, (reply, _) in zip(self.critics, spoken, strict=True)}
        maintained = self._enter_responses(critiques)
        new = sum(
            self._enter_points(seat, r.objections, marks) for seat, (r, marks) in zip(self.critics, spoken, strict=True)
        )
        self.announce()
        return Heard(list(critiques.values()), new, maintained)

    def _enter_responses(self, critiques: Mapping[str, Critique]) -> list[Response]:
        said: defaultdict[str, dict[str, Response]] = defaultdict(dict)
        for seat, reply in critiques.items():
            for response in reply.responses:
                said[response.id][seat] = Response(response.stance, response.reason, response.moved)
            for point in reply.objections:
                if point.repeats and not self.ledger[point.repeats].unsettled:
                    self.ledger.note_repeat(point.repeats, seat, point.text)
                elif point.repeats and getattr(said[point.repeats].get(seat), "stance", None) != "maintain":
                    said[point.repeats][seat] = Response("maintain", point.text, moved=False)
        for id in filter(said.__contains__, ids(self.ledger.all)):
            self.ledger.hear(id, said[id])
        return [response for by_seat in said.values() for response in by_seat.values() if response.stance == "maintain"]

    def _enter_points(self, seat: str, points: Sequence[Point], marks: Sequence[bool | None]) -> int:
        new = [(point, mark) for point, mark in zip(points, marks, strict=True) if not point.repeats]
        # Past the limit the least severe wait, so that a long list cannot hide a grave point.
        by_weight = sorted(range(len(new)), key=lambda index: SEVERITIES.index(new[index][0].severity))
        for index in sorted(by_weight[: replies.MOST_NEW]):
            point, mark = new[index]
            alternative = getattr(point, "alternative", "")
            self.ledger.add(
                Objection(point.text, point.severity, (seat,), point.quote, point.citation, mark, alternative), seat
            )
        if left_out := [one_line(new[index][0].text, 100) for index in by_weight[replies.MOST_NEW :]]:
            self.run.warn(
                f"Round {self.ledger.round}: a reply may bring {replies.MOST_NEW} new objections, "
                f"so these were not entered: {'; '.join(left_out)}"
            )
        return min(len(new), replies.MOST_NEW)

    async def hear_lead(self) -> None:
        """Until nothing is open: the moderator may open more after a ruling, and the critics answer only rulings."""
        broken: set[str] = set()
        while True:
            if self.ledger.open:
                await self._rule()
            await self.checkpoint()
            while stuck := [o for o in self.ledger.unsettled if o.deadlocked and o.id not in broken]:
                broken.add(stuck[0].id)
                await self._break_deadlock(stuck[0])
                await self.checkpoint()
            if not self.ledger.open:
                return

    async def _rule(self) -> None:
        ledger = self.ledger
        options: dict[str, Any] = {
            "suffix": f"r{ledger.round}",
            "facts": {"due": ids(ledger.open)},
            "hints": replies.defence_hints(ledger),
            "check": lambda reply: replies.check_defence(reply, ledger),
        }
        reply = await self.ask(self.lead, **options)
        free = [ruled.ruling for ruled in reply.standing if not ledger[ruled.id].upheld]
        free += [part.ruling for split in reply.splits for part in split.parts] + [m.ruling for m in reply.merges]
        if self.recheck and len(free) >= _UNIFORM and len(set(free)) == 1:
            options["facts"] |= {"ruling": free[0]}
            reply = await self.ask(self.recheck, {"your_first_reply": reply.model_dump_json(indent=1)}, **options)
        question = questions.review_question(reply, ledger)
        answer = await self.run.consult("review", question, default="accept", modes=("interactive",))
        reply, rewritten = questions.as_reviewed(reply, answer.values)
        replies.enter_defence(reply, ledger, rewritten)
        self.announce()
        await self.subject.edit(reply.edits, f"Round {ledger.round}")

    async def _break_deadlock(self, objection: Objection) -> None:
        with self.run.scope(objection.id):
            question = questions.deadlock_question(objection)
            answer = await self.run.consult("deadlock", question, default="continue", modes=("deadlock",))
            if answer.key == "lift":
                await self._lift(objection)
            elif answer.key != "continue":
                (self.ledger.uphold if answer.key == "uphold" else self.ledger.dismiss)(objection.id, answer.text)
            self.announce()

    async def _lift(self, objection: Objection) -> None:
        sides = "\n".join(f"{who}: {words}" for who, words in questions.sides_of(objection))
        question = f"A review is stuck on this point. What should be done about it?\n{sides}"
        outcome = await self.run.inner("lift", {"question": question}, {"subject": self.subject.section})
        self.run.note(f"A lift on {objection.id} ended as {outcome.name}. {outcome.headline}", by="lift")

    async def checkpoint(self) -> None:
        await self.run.checkpoint("acts", self._apply, self.announce)

    def _apply(self, act: Act) -> None:
        named = [id.strip().upper() for id in act.ids]
        try:
            if act.kind == "object":
                if not act.text.strip() or act.severity not in SEVERITIES:
                    raise NotAllowed(f"An objection needs a text, and a severity among {', '.join(SEVERITIES)}.")
                self.ledger.add(Objection(act.text.strip(), act.severity, self.critics), MODERATOR)
            elif act.kind == "merge":
                self.ledger.merge(named, act.text, MODERATOR)
            elif len(named) != 1:
                raise NotAllowed(f"To {act.kind}, name exactly one objection.")
            elif act.kind == "split":
                self.ledger.split(named[0], act.parts, MODERATOR)
            elif act.kind == "uphold":
                self.ledger.uphold(named[0], act.text)
            elif self.defects_are_final and self.ledger[named[0]].confirmed:
                raise NotAllowed(f"{named[0]} is a confirmed defect, which a binding run cannot dismiss.")
            else:
                self.ledger.dismiss(named[0], act.text)
        except NotAllowed as error:
            raise ActRefused(str(error)) from None

    def end_round(self, verdict: str) -> None:
        self.run.say(briefs.round_line(self.ledger, self.run.max_rounds, verdict))

    def close(self) -> None:
        self.ledger.close()
        self.announce()
