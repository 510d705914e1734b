"""The exchange itself: the critics speak, the lead rules, and the moderator steps in between."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.review import ledger_text, questions, replies
from disputatio.core.review.acts import Acts
from disputatio.core.review.case import POSITION, Case
from disputatio.core.review.critiques import Heard, Turn, enter_critiques, with_evidence
from disputatio.core.review.ledger import Ledger
from disputatio.core.review.objection import Objection, ids
from disputatio.core.review.proofs.prover import Prover
from disputatio.core.review.proofs.results import Result
from disputatio.core.review.replies import Critique, Defence, Edit
from disputatio.core.review.rules import FirstRules, Rules
from disputatio.core.review.subject import Subject
from disputatio.core.workspace.quotes import Evidence

T = TypeVar("T")
C = TypeVar("C", bound=Critique)
R = TypeVar("R", bound=Reply)
OnFailure = Callable[[CallFailure], Awaitable[None]]

_UNIFORM = 3  # this many rulings, all the same, earn a recheck


@dataclass
class Exchange:
    run: Run
    case: Case
    subject: Subject
    lead: Role[Defence]
    recheck: Role[Defence] | None = None
    rules: Rules = field(default_factory=Rules)
    facts: Mapping[str, Any] = field(default_factory=dict)
    on_failure: Callable[[], OnFailure | None] = lambda: None  # makes a handler for each call
    defects_are_final: bool = False
    jobs: int = 1  # how many parts are worked on at once
    prover: Prover | None = None
    more_sections: list[Callable[[int], Mapping[str, str]]] = field(default_factory=list)  # each takes the part
    takes_edits: Callable[[], bool] = lambda: True

    def __post_init__(self) -> None:
        self.ledger = Ledger(FirstRules(self.case.as_submitted) if self.case.first_release else self.rules)
        self.critics = self.run.settings.critics  # their number never changes
        self._acts = Acts(self.ledger, self.critics, self.subject.part_named_in, self.defects_are_final)

    def sections(self, part: int) -> dict[str, str]:
        own = [objection for objection in self.ledger.all if objection.part == part]
        sections = {
            "topic": self.case.topic,
            "charge": self.case.charge,
            "material": self.case.material.section,
            **self.subject.sections(part),
            "proofs": self.prover.section(ids(own)) if self.prover else "",
            "ledger": ledger_text.ledger_section(own, self.ledger.rules),
            "edits_that_failed": "\n".join(why for id, why in self.subject.failed_edits if id in ids(own)),
        }
        for more in self.more_sections:
            sections |= more(part)
        return sections

    async def ask(self, role: Role[R], part: int, sections: Mapping[str, str] | None = None, **options: Any) -> R:
        """With all that the exchange holds on one part, of which the role gets what it declares."""
        case, subject = self.case, self.subject
        facts = {
            **dict.fromkeys(("review", "since", "binding"), False),
            "round": self.ledger.round,
            "cite": case.is_project,
            "as_submitted": case.as_submitted,
            "gate": self.ledger.rules.gate,
            "panel": len(self.critics) > 1,
            "part": part + 1,
            "parts": subject.parts,
            "prove": self.prover is not None,
        }
        tools = (*subject.tools, *([self.prover.tool] if self.prover else []))
        suffix = "-".join(filter(None, [options.pop("suffix", ""), f"p{part + 1}" if subject.parts > 1 else ""]))
        return await self.run.ask(
            role,
            {name: text for name, text in self.sections(part).items() if name in role.sees} | dict(sections or {}),
            suffix=suffix,
            facts={**facts, **self.facts, **options.pop("facts", {})},
            tools=[tool for tool in tools if tool.name in role.tools],
            files=[*subject.files_in(part), *(case.material.files if "material" in role.sees else ())],
            on_failure=self.on_failure(),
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
        room = {seat: asyncio.Semaphore(self.jobs) for _, seat in turns}

        async def one(part: int, seat: str) -> T:
            with self.scope(part, seat):
                async with room[seat]:
                    return await work(part, seat)

        return await self.run.together(*(one(*turn) for turn in turns))

    def announce(self) -> None:
        for objection, move in self.ledger.take_news():
            entry = ledger_text.entry_of(objection)
            self.run.enter(entry, move.by, move.kind, move.reason, ledger_text.blocks_of(objection, move))

    def enter_proofs(self, results: Mapping[str, Result]) -> None:
        for id, result in results.items():
            self.ledger.set_proof(id, result)
        self.announce()

    async def hear_critics(self, role: Role[C], round: int, parts: Sequence[int] = (0,)) -> Heard[C]:
        """All at once, each against the ledger as it stood before any of them spoke."""
        self.ledger.round = round
        turns = [(part, seat) for part in parts for seat in self.critics]
        spoken = await self._together(turns, lambda part, seat: self._criticise(role, part, seat))
        heard = enter_critiques(spoken, self.ledger)
        for left_out in heard.left_out:
            self.run.warn(
                f"Round {round}: a reply may bring {replies.MOST_NEW} new objections, "
                f"so these were not entered: {'; '.join(left_out)}"
            )
        self.announce()
        if self.prover:
            self.enter_proofs(await self.prover.prove(heard.offers))
        return heard

    async def _criticise(self, role: Role[C], part: int, seat: str) -> Turn[C]:
        ledger = self.ledger
        reply = await self.ask(
            role,
            part,
            suffix=f"r{ledger.round}",
            seat=seat,
            facts={"due": ids(ledger.owed(seat, part))},
            hints=replies.critique_hints(ledger, seat, part),
            check=lambda reply: replies.check_critique(reply, ledger, seat, part),
        )
        reply = replies.to_the_point(reply, ledger, seat, part)

        def look_up() -> list[Evidence | bool | None]:
            read = sorted({path for use in self.run.tools_used() for path in use.paths})
            return [self.subject.find(item.quote, item.citation, read) for item in with_evidence(reply)]

        found = await self.run.step("quotes", list[Evidence | bool | None], look_up)  # release 1 kept only the bool
        return Turn(seat, part, reply, [one if isinstance(one, Evidence) else Evidence(verified=one) for one in found])

    async def hear_lead(self) -> None:
        """Until nothing is open: the moderator may open more after a ruling, and the critics answer only rulings."""
        broken: set[str] = set()
        while True:
            if self.ledger.open:
                await self._rule()
            reopened = ids(self.ledger.open)  # by a proof that the lead's edits broke again: that is for the next round
            await self.checkpoint()
            while stuck := [o for o in self.ledger.unsettled if o.deadlocked and o.id not in broken]:
                broken.add(stuck[0].id)
                await self._break_deadlock(stuck[0])
                await self.checkpoint()
            if set(ids(self.ledger.open)) <= set(reopened):
                return

    async def _rule(self) -> None:
        ledger = self.ledger
        parts = sorted({objection.part for objection in ledger.open})
        defences = await self.in_each(parts, self._defend)
        edits: list[Edit] = []
        for part, defence in zip(parts, defences, strict=True):
            with self.scope(part):
                question = questions.review_question(defence, ledger)
                answer = await self.run.consult("review", question, default="accept", modes=("interactive",))
            reply, rewritten = questions.as_reviewed(defence, answer.values)
            ruled_on = replies.enter_defence(reply, ledger, rewritten)
            edits += [replies.attributed(edit, ruled_on, ledger) for edit in reply.edits]
            self.announce()
        await self._edit(edits)

    async def _defend(self, part: int) -> Defence:
        ledger = self.ledger
        cited = dict.fromkeys(o.evidence.path for o in ledger.open_in(part) if o.evidence.path)
        options: dict[str, Any] = {
            "suffix": f"r{ledger.round}",
            "facts": {"due": ids(ledger.open_in(part))},
            "hints": replies.defence_hints(ledger, part),
            "check": lambda reply: replies.check_defence(reply, ledger, part),
            "editable": self.subject.editable(part, list(cited)),
        }
        reply = replies.within_part(await self.ask(self.lead, part, **options), ledger, part)
        free = [ruled.ruling for ruled in reply.standing if not ledger[ruled.id].upheld]
        free += [piece.ruling for split in reply.splits for piece in split.parts] + [m.ruling for m in reply.merges]
        if self.recheck and len(free) >= _UNIFORM and len(set(free)) == 1:
            options["facts"] |= {"ruling": free[0]}
            first = {"your_first_reply": reply.model_dump_json()}
            reply = replies.within_part(await self.ask(self.recheck, part, first, **options), ledger, part)
        return reply.model_copy(update={"edits": reply.edits_to(self.subject.draft.current.get(POSITION, ""))})

    async def _edit(self, edits: Sequence[Edit]) -> None:
        if edits and not self.takes_edits():
            self.run.say("The lead's last edits were not made: the debate ends here, so no critic would see them.")
            return
        made = await self.subject.edit(edits, f"Round {self.ledger.round}")
        if self.case.first_release:
            return
        for id, replacements in made.items():
            self.ledger.set_edits(id, replacements)
        self.announce()
        if self.prover:  # a later edit can undo the fix of one that is resolved
            standing = [o.id for o in self.ledger.all if o.unsettled or (o.status == "resolved" and o.proved)]
            self.enter_proofs(await self.prover.after_edits(made, standing))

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
        subject = self.subject.as_it_stands(objection.part)
        outcome = await self.run.inner("lift", {"question": question}, {"subject": subject})
        self.run.note(f"A lift on {objection.id} ended as {outcome.name}. {outcome.headline}", by="lift")

    async def checkpoint(self) -> None:
        await self.run.checkpoint("acts", self._acts.apply, self.announce)

    def end_round(self, verdict: str) -> None:
        self.run.say(ledger_text.round_line(self.ledger, self.run.max_rounds, verdict))

    def close(self) -> None:
        self.ledger.close()
        self.announce()
