"""The exchange itself: the critics speak, the lead rules, and the moderator steps in between."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.review import ledger_text, questions, replies
from disputatio.core.review.acts import Chair, reserved_ids
from disputatio.core.review.critiques import Checked, Heard, Turn, enter_critiques
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import Cited, Objection, ids
from disputatio.core.review.replies import Critique, Defence, Point, ProposedEdit, Response
from disputatio.core.review.rules import Rules
from disputatio.core.review.stage import Stage
from disputatio.core.review.subject.case import POSITION
from disputatio.core.review.subject.revised import Made, Subject

T = TypeVar("T")
C = TypeVar("C", bound=Critique)
R = TypeVar("R", bound=Reply)
OnFailure = Callable[[CallFailure], Awaitable[None]]

_UNIFORM = 3  # this many rulings, all the same, earn a recheck


class Exchange:
    def __init__(
        self,
        run: Run,
        subject: Subject,
        lead: Role[Defence],
        *,
        recheck: Role[Defence] | None = None,
        rules: Rules | None = None,
        stages: Sequence[Callable[["Exchange"], Stage]] = (),
        on_failure: Callable[[], OnFailure | None] = lambda: None,  # makes a handler for each call
    ) -> None:
        self.run, self.subject, self.case, self.lead = run, subject, subject.case, lead
        self.ledger = Ledger(rules, reserved_ids(run.acts))
        self.critics = run.settings.critics  # their number never changes
        self._recheck, self._on_failure = recheck, on_failure
        self._chair = Chair(self.ledger, self.critics, subject.base, subject.part_for)
        self.stages = [stage(self) for stage in stages]

    def sections(self, part: int) -> dict[str, str]:
        own = [o for o in self.ledger.all if o.part == part and not o.out_of_scope]
        sections = {
            "topic": self.case.topic,
            "charge": self.case.charge,
            "material": self.case.material.section,
            **self.subject.sections(part),
            "ledger": ledger_text.ledger_section(own, self.ledger.rules),
            "edits_that_failed": "\n".join(why for id, why in self.subject.failed_edits if id in ids(own)),
        }
        for stage in self.stages:
            sections |= stage.sections(part)
        return sections

    async def ask(self, role: Role[R], part: int, sections: Mapping[str, str] | None = None, **options: Any) -> R:
        """With all that the exchange holds on one part, of which the role gets what it declares."""
        case, subject, rules = self.case, self.subject, self.ledger.rules
        facts = {
            "review": bool(subject.base),
            "binding": rules.binding,
            "round": self.ledger.round,
            "cite": case.is_project,
            "as_submitted": case.as_submitted,
            "gate": rules.gate,
            "panel": len(self.critics) > 1,
            "part": part + 1,
            "parts": subject.parts,
            "prove": rules.proving,
        }
        tools = (*subject.tools, *(tool for stage in self.stages for tool in stage.tools))
        suffix = "-".join(filter(None, [options.pop("suffix", ""), f"p{part + 1}" if subject.parts > 1 else ""]))
        return await self.run.ask(
            role,
            {name: text for name, text in self.sections(part).items() if name in role.sees} | dict(sections or {}),
            suffix=suffix,
            facts=facts | options.pop("facts", {}),
            tools=[tool for tool in tools if tool.name in role.tools],
            files=[*subject.files_in(part), *(case.material.files if "material" in role.sees else ())],
            on_failure=self._on_failure(),
            **options,
        )

    @contextmanager
    def scope(self, part: int, seat: str = "") -> Iterator[None]:
        """Tells apart the steps of parts and of a panel's critics, where there are several."""
        with ExitStack() as scopes:
            if self.subject.parts > 1:
                scopes.enter_context(self.run.scope(f"p{part + 1}"))
            if seat and len(self.critics) > 1:
                scopes.enter_context(self.run.scope(seat))
            yield

    async def in_each(self, parts: Sequence[int], work: Callable[[int], Awaitable[T]]) -> list[T]:
        if self.subject.parts == 1:
            return [await work(0)]
        return await self._together([(part, "") for part in parts], lambda part, _: work(part))

    async def _together(self, turns: Sequence[tuple[int, str]], work: Callable[[int, str], Awaitable[T]]) -> list[T]:
        room = {seat: asyncio.Semaphore(self.subject.jobs) for _, seat in turns}

        async def one(part: int, seat: str) -> T:
            with self.scope(part, seat):
                async with room[seat]:
                    return await work(part, seat)

        return await self.run.together(*(one(*turn) for turn in turns))

    def announce(self) -> None:
        for objection, move in self.ledger.take_news():
            entry = ledger_text.entry_of(objection)
            self.run.enter(entry, move.by, move.kind, move.reason, ledger_text.blocks_of(objection, move))

    def _remembered(self, parts: Sequence[int]) -> dict[str, Objection]:
        return {id: one for stage in self.stages for part in parts for id, one in stage.remembered(part).items()}

    async def hear_critics(
        self, role: Role[C], round: int, parts: Sequence[int] = (0,), *, capped: bool = True
    ) -> Heard[C]:
        """All at once, each against the ledger as it stood before any of them spoke."""
        self.ledger.round = round
        turns = [(part, seat) for part in parts for seat in self.critics]
        spoken = await self._together(turns, lambda part, seat: self._criticise(role, part, seat)) if turns else []
        for part in parts:
            self.ledger.seen_by_critics(part)
        self.ledger.admit()
        heard = enter_critiques(spoken, self.ledger, self._remembered(parts), capped=capped)
        self.announce()
        for stage in self.stages:
            await stage.after_critics(heard)
        return heard

    async def _criticise(self, role: Role[C], part: int, seat: str) -> Turn[C]:
        ledger, remembered = self.ledger, self._remembered([part])
        reply = await self.ask(
            role,
            part,
            suffix=f"r{ledger.round}",
            seat=seat,
            facts={"due": ids(ledger.owed(seat, part)), "to_prove": replies.to_prove(ledger, seat, part)},
            hints=replies.critique_hints(ledger, seat, part, remembered),
            check=lambda reply: replies.check_critique(reply, ledger, seat, part, remembered),
        )
        reply = replies.to_the_point(reply, ledger, seat, part)

        def look_up() -> list[Checked]:
            items: list[Point | Response] = [*reply.objections, *reply.responses]
            return [self._checked(item) for item in items]

        return Turn(seat, part, reply, await self.run.step("quotes", list[Checked], look_up))

    def _checked(self, item: Point | Response) -> Checked:
        read = sorted({path for use in self.run.tools_used() for path in use.paths})
        promise, blame = getattr(item, "promise", None), getattr(item, "blame", None)
        return Checked(
            place=self.subject.place(item.quote, item.citation, read),
            promise=promise and self.subject.cited(promise.quote, promise.citation),
            blame=blame and self.subject.blame(blame.how, blame.quote, blame.citation),
        )

    async def hear_lead(self) -> None:
        """Until nothing is open: the moderator may open more after a ruling, and the critics answer only rulings."""
        broken: set[str] = set()
        while True:
            if self.ledger.open:
                await self._rule()
            reopened = ids(self.ledger.open)  # by a proof that the lead's edits broke again: that is for the next round
            await self.checkpoint()
            while stuck := [o for o in self.ledger.in_play if o.deadlocked and not o.stuck and o.id not in broken]:
                broken.add(stuck[0].id)
                await self._break_deadlock(stuck[0])
                await self.checkpoint()
            if set(ids(self.ledger.open)) <= set(reopened):
                return

    async def _rule(self) -> None:
        ledger = self.ledger
        parts = sorted({objection.part for objection in ledger.open})
        edits: list[ProposedEdit] = []
        for part, (defence, quotes) in zip(parts, await self.in_each(parts, self._defend), strict=True):
            defence = defence.model_copy(update={"edits": replies.attributed(defence, ledger)})
            with self.scope(part):
                question = questions.review_question(defence, ledger)
                answer = await self.run.consult("review", question, default="accept", modes=("interactive",))
            reviewed = questions.as_reviewed(defence, answer.values)
            replies.enter_defence(reviewed.reply, ledger, reviewed.rewritten, quotes)
            for id, dropped in reviewed.dropped.items():
                ledger.drop_edits(id, dropped, sum(edit.objection == id for edit in reviewed.reply.edits))
            edits += reviewed.reply.edits
            self.announce()
        if edits and any(stage.bars_edits for stage in self.stages):
            self.run.say("The lead's last edits were not made: the debate ends here, so no critic would see them.")
            return
        made = await self.make(edits)
        for stage in self.stages:
            await stage.after_edits(made)

    async def _defend(self, part: int) -> tuple[Defence, dict[str, Cited]]:
        """The lead's reply, and what code found of the quotes in its rulings."""
        ledger = self.ledger
        cited = dict.fromkeys(objection.path for objection in ledger.open_in(part) if objection.path)
        options: dict[str, Any] = {
            "suffix": f"r{ledger.round}",
            "facts": {"due": ids(ledger.open_in(part))},
            "hints": replies.defence_hints(ledger, part),
            "check": lambda reply: replies.check_defence(reply, ledger, part),
            "editable": self.subject.editable(part, list(cited)),
        }
        reply = replies.within_part(await self.ask(self.lead, part, **options), ledger, part)
        free = _free_rulings(reply, ledger)
        if self._recheck and len(free) >= _UNIFORM and len(set(free)) == 1:
            options["facts"] |= {"ruling": free[0]}
            first = {"your_first_reply": reply.model_dump_json()}
            reply = replies.within_part(await self.ask(self._recheck, part, first, **options), ledger, part)
        quoting = [(ruled.id, ruled.quote, ruled.citation) for ruled in reply.standing if ruled.quote]

        def look_up() -> dict[str, Cited]:
            return {id: self.subject.cited(quote, citation) for id, quote, citation in quoting}

        quotes = await self.run.step("rulings", dict[str, Cited], look_up) if quoting else {}
        return reply.model_copy(update={"edits": reply.edits_to(self.subject.draft.current.get(POSITION, ""))}), quotes

    async def make(self, edits: Sequence[ProposedEdit]) -> Made:
        """Give the subject the lead's edits. Returns those that fitted, by objection."""
        made = await self.subject.edit(edits, f"Round {self.ledger.round}")
        for id, own in made.items():
            self.ledger.set_edits(id, own)
        self.announce()
        return made

    async def _break_deadlock(self, objection: Objection) -> None:
        with self.run.scope(objection.id):
            question = questions.deadlock_question(objection)
            answer = await self.run.consult("deadlock", question, default="continue", modes=("deadlock",))
            if answer.key == "lift":
                await self._lift(objection)
            elif answer.key == "uphold":
                self.ledger.uphold(objection.id, answer.text)
            elif answer.key == "dismiss":
                self.ledger.dismiss(objection.id, answer.text, base=self.subject.base, lasting=answer.lasting)
            elif answer.by == "default":
                self.ledger.mark_stuck(objection.id)
            self.announce()

    async def _lift(self, objection: Objection) -> None:
        sides = "\n".join(f"{who}: {words}" for who, words in questions.sides_of(objection))
        question = f"A review is stuck on this point. What should be done about it?\n{sides}"
        subject = self.subject.as_it_stands(objection.part)
        outcome = await self.run.inner("lift", {"question": question}, {"subject": subject})
        self.run.note(f"A lift on {objection.id} ended as {outcome.name}. {outcome.headline}", by="lift")

    async def checkpoint(self) -> None:
        await self.run.checkpoint("acts", self._chair.apply, self.announce)

    def end_round(self, verdict: str) -> None:
        self.run.say(ledger_text.round_line(self.ledger, self.run.max_rounds, verdict))

    def close(self) -> None:
        self.ledger.close()
        self.announce()


def _free_rulings(reply: Defence, ledger: Ledger) -> list[str]:
    """Those that a recheck could change: not forced by the moderator or by a proof, and not given before."""

    def is_free(objection: Objection, ruling: str) -> bool:
        was_given = objection.ruling is not None and objection.ruling.startswith(ruling)
        return not (objection.upheld or was_given or (objection.proved and ruling == "concede"))

    free: list[str] = [ruled.ruling for ruled in reply.standing if is_free(ledger[ruled.id], ruled.ruling)]
    return free + [piece.ruling for split in reply.splits for piece in split.parts] + [m.ruling for m in reply.merges]
