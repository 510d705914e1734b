"""What a person does to the register. Each asks what it must, and gives the id to show next, or None if called off.

Call them in a worker. They raise InputError, and those that call a party also CallFailure.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from disputatio.core.base.plain import one_line
from disputatio.core.claims import checks
from disputatio.core.claims.model import FACTORS, Claim, Record
from disputatio.core.claims.register import Register
from disputatio.core.errors import InputError
from disputatio.core.methods.table import METHODS
from disputatio.tui.form.screen import FormScreen
from disputatio.tui.form.spec import Values, new_run
from disputatio.tui.shell import Shell
from disputatio.tui.threads import in_background, in_thread
from disputatio.tui.widgets.dialogs import Confirm, Field, Menu, MenuItem, Prompt

if TYPE_CHECKING:
    from disputatio.core.engine.flow import RunRequest
    from disputatio.core.parties.protocol import PartySpec

Typed = Mapping[str, str]
_SYNTHESIS = "synthesis"


def _sides(record: Record, verb: str = "") -> list[MenuItem]:
    return [
        MenuItem(side, f"{verb} {side}", str(number) if number < 10 else "", one_line(claims[0].statement, 300))
        for number, (side, claims) in enumerate(record.sides.items(), 1)
    ]


class Acts:
    def __init__(self, app: Shell, working: Callable[[str], None]) -> None:
        """`working` shows what is being waited for."""
        self._app, self._working = app, working

    async def _typed(
        self,
        title: str,
        fields: Sequence[Field],
        change: Callable[[Typed], str],
        about: str = "",
        check: Callable[[Typed], object] = lambda typed: None,
    ) -> str | None:
        """If the register refuses, the dialog comes back with what was typed."""
        while (typed := await self._app.push_screen_wait(Prompt(title, fields, about=about, check=check))) is not None:
            try:
                return await in_thread(partial(change, typed))
            except InputError as error:
                self._app.complain(error)
                fields = [replace(field, value=typed[field.name]) for field in fields]
        return None

    async def resolve(self, record: Record) -> str | None:
        synthesis = MenuItem(_SYNTHESIS, "Synthesis", "s", "write a statement that takes the place of all")
        side = await self._app.push_screen_wait(Menu(f"Resolve {record.id}", [*_sides(record, "Keep"), synthesis]))
        note = Field("note", "Why", kind="text", hint="optional; it is kept with the decision")
        if side is None:
            return None
        if side != _SYNTHESIS:
            return await self._typed(
                f"Keep {side}", [note], lambda t: Register().resolve(record.id, keep=side, note=t["note"]).id
            )
        return await self._typed(
            f"A synthesis for {record.id}",
            [Field("text", "What holds instead", kind="text", required=True), note],
            lambda typed: Register().resolve(record.id, synthesis=typed["text"], note=typed["note"]).id,
        )

    async def next_step(self, record: Record) -> str | None:
        if (step := record.next_step) is None:
            return None
        if step.act == "test":
            await self.test(record, step.claim)
            return None
        changed: str | None = await getattr(self, step.act)(record)
        return changed

    async def ask(self, record: Record) -> None:
        contexts = ", ".join(rule.when for rule in record.bridge_rules)
        field = Field("context", "Where you stand", hint=one_line(contexts, 70))
        if (typed := await self._app.push_screen_wait(Prompt(f"What holds in {record.id}?", [field]))) is not None:
            answer = await in_thread(lambda: Register().ask(record.id, typed["context"]))
            self._app.notify(answer.reason, title=one_line(answer.value or "Undecided", 200), timeout=15)

    async def reopen(self, record: Record) -> str | None:
        return await in_thread(lambda: Register().reopen(record.id).id)

    async def bridge(self, record: Record) -> str | None:
        if not (side := await self._app.push_screen_wait(Menu("Which side holds somewhere?", _sides(record)))):
            return None
        field = Field("when", "Context", record.sides[side][0].context, hint="such as production", required=True)
        about = "It answers when the topic is asked in this context."
        return await self._typed(
            f"Where {side} holds", [field], lambda t: Register().bridge(record.id, t["when"], side).id, about
        )

    async def evidence(self, record: Record) -> str | None:
        if not (side := await self._app.push_screen_wait(Menu("Evidence for which side?", _sides(record)))):
            return None

        def weight(typed: Typed) -> float:
            return checks.weight(typed["weight"])

        fields = [Field("note", "What was found", kind="text"), Field("weight", "Weight", "0.5", required=True)]
        return await self._typed(
            f"Evidence for {side}",
            fields,
            lambda typed: Register().add_evidence(record.id, side, weight(typed), typed["note"]).id,
            check=weight,
        )

    async def add(self) -> str | None:
        def values(typed: Typed) -> dict[str, Any]:
            return {**typed, **{name: checks.number(name, typed[name]) for name in ("confidence", *FACTORS)}}

        fields = [
            Field("statement", kind="text", hint="The statement"),
            Field("topic", "Topic", hint="claims on one topic with different values contradict"),
            *(Field(name, name.capitalize()) for name in ("value", "context", "source", "domain")),
            *(Field(name, name.capitalize(), hint="0 to 1; 0.5 if empty") for name in ("confidence", *FACTORS)),
        ]

        def store(typed: Typed) -> str:
            added = Register().add(**values(typed))
            return next((record.id for record in added.contradictions), added.claim)

        return await self._typed("A new claim", fields, store, check=checks.claim)

    async def _party(self, job: str) -> "PartySpec | None":
        """One who may be called, with the user's consent."""

        def at_hand() -> "PartySpec | None":
            from disputatio.core.claims.calls import party_at_hand

            return party_at_hand()

        party = await in_thread(at_hand)
        from disputatio.core.parties import naming
        from disputatio.tui.setup.screen import SetupScreen

        if party is None and await self._app.push_screen_wait(SetupScreen()) is not None:
            party = await in_thread(at_hand)
        if party is None:
            return None
        caveat = f" {naming.PRESETS['trial'].note}" if naming.is_trial(party) else ""
        if not await self._app.push_screen_wait(Confirm(f"Have {party.label} {job}? It is one call.{caveat}", "Call")):
            return None
        self._working(f"Waiting for {party.label} to {job}…")
        return party

    async def rewrite(self, record: Record) -> str | None:
        if not (party := await self._party(f"draft a rewrite of {record.id}")):
            return None
        from disputatio.core.claims.calls import draft_rewrite

        return await in_background(lambda: Register().propose_rewrite(record.id, draft_rewrite(party, record)).id)

    async def accept(self, record: Record) -> str | None:
        question = f"Put the drafted rewrite into effect? That resolves {record.id}."
        if not await self._app.push_screen_wait(Confirm(question, "Accept")):
            return None
        return await in_thread(lambda: Register().accept_rewrite(record.id).id)

    async def check(self, claim: Claim) -> str | None:
        if not (party := await self._party(f"check {claim.id} against the claims most like it")):
            return None
        from disputatio.core.claims.calls import judge

        added = await in_background(lambda: Register().check(claim.id, partial(judge, party)))
        return next((record.id for record in added.contradictions), added.claim)

    async def lift(self, record: Record) -> None:
        def order(values: Values) -> "RunRequest":
            from disputatio.core.runs.register import lift_order

            return lift_order(record.id, values)

        about = f"Look for a rule that says when each side of {record.id} is right. Its conditions become bridge rules."
        await self._form(f"lift on {record.id}", about, ("lift", record.id), order)

    async def test(self, record: Record, side: str | None = None) -> None:
        if side is None:
            side = await self._app.push_screen_wait(Menu("Test which side against data?", _sides(record)))
        if not side:
            return

        def order(values: Values) -> "RunRequest":
            from disputatio.core.runs.register import loop_order

            return loop_order(record.id, side, values)

        about = f"Test “{one_line(record.sides[side][0].statement, 70)}”. Its fate becomes evidence in {record.id}."
        await self._form(f"test of {side}", about, ("test", record.id, "--claim", side), order)

    async def _form(
        self, title: str, about: str, command: tuple[str, ...], order: Callable[[Values], "RunRequest"]
    ) -> None:
        method = await in_thread(lambda: order({}).method)
        form_spec = new_run(METHODS[method], title, about, ("claims", *command), order)
        self._app.push_screen(FormScreen(replace(form_spec, options=form_spec.options[1:])))
