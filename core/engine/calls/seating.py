"""The parties of a run: connecting to them, and seating others."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.halts import CallFailure
from disputatio.core.engine.independence import Cast, lapses, moves
from disputatio.core.engine.journal.recorder import Recorder
from disputatio.core.engine.roles import Role
from disputatio.core.engine.settings import Settings, for_role
from disputatio.core.errors import InputError
from disputatio.core.parties import naming, prices
from disputatio.core.parties.connect import connect
from disputatio.core.parties.protocol import Fault, Party, PartySpec, Usage

_HEAD_START = 0.1  # seconds for the first request to leave before another SDK's import competes with it


def check_prices(settings: Settings) -> None:
    for party in (*settings.seats.values(), *settings.roles.values()) if settings.budget is not None else ():
        if prices.cost(party, Usage(input_tokens=1, output_tokens=1)) is None:
            raise InputError(
                f"--budget needs a price for every model, and {party.label} has none. "
                "Define the party with its prices in config.toml, or use --max-calls."
            )


class Seating:
    def __init__(self, recorder: Recorder, roles: Sequence[Role[Reply]]) -> None:
        self._recorder = recorder
        self._roles = roles
        self._parties: dict[PartySpec, Party] = {}
        self._preparing: dict[PartySpec, asyncio.Task[None]] = {}
        self._warming: asyncio.Task[None] | None = None

    @property
    def _settings(self) -> Settings:
        return self._recorder.state.settings

    def _needed(self, calling: str = "") -> dict[str, PartySpec]:
        """The seats that have a role in this run."""
        sides = "".join(role.seat for role in self._roles) + calling
        return {seat: party for seat, party in self._settings.seats.items() if seat[0] in sides}

    async def ready(self, spec: PartySpec) -> Party:
        await self._prepare(spec)
        self._warming = self._warming or asyncio.create_task(self._warm_the_rest())
        return self._parties[spec]

    async def _prepare(self, spec: PartySpec) -> None:
        if spec not in self._preparing:
            self._parties[spec] = self._parties.get(spec) or connect(spec)
            self._preparing[spec] = asyncio.create_task(self._parties[spec].prepare(self._recorder.watcher.on_progress))
        try:
            await asyncio.shield(self._preparing[spec])
        except Fault:
            self._preparing.pop(spec, None)
            raise

    async def _warm_the_rest(self) -> None:
        await asyncio.sleep(_HEAD_START)
        for spec in (*self._needed().values(), *self._settings.roles.values()):
            with suppress(Fault):  # the call that needs this party will meet the fault and report it
                if not naming.is_person(spec):
                    await self._prepare(spec)

    async def aclose(self) -> None:
        tasks = [*self._preparing.values(), *([self._warming] if self._warming else [])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for party in self._parties.values():
            await party.aclose()

    def check_all_present(self, role: str, calling: str) -> None:
        """Find a missing key or program before anything is paid for, whichever seat is about to be called."""
        for name, party in self._settings.roles.items():
            if cause := naming.missing(party):
                raise CallFailure("unavailable", cause, party=party.label, role=name, seat=calling)
        for seat, party in self._needed(calling).items():
            if (cause := naming.missing(party)) and not self.stand_in(seat, party, cause):
                played = role if seat == calling else next(iter(self._roles_of(seat)), role)
                raise CallFailure("unavailable", cause, party=party.label, role=played, seat=seat)

    def _roles_of(self, seat: str) -> list[str]:
        return [role.name for role in self._roles if seat[0] in role.seat and role.name not in self._settings.roles]

    def stand_in(self, seat: str, absent: PartySpec, cause: str, role: str = "") -> bool:
        """Let A take an unavailable B's seat, where the method allows it. On a panel, nobody speaks for another."""
        settings = self._settings
        lead = settings.seats["a"]
        replaceable = settings.critics == (seat,) and for_role(settings.roles, role) is None
        if settings.independence != "optional" or not replaceable or absent == lead or naming.is_person(lead):
            return False
        if settings.seats[seat] == absent:  # a parallel call may have moved the seat already
            self._recorder.warn(
                f"Seat {seat.upper()} ({absent.label}) is unavailable: {cause.rstrip('.')}. "
                f"Going on with {lead.label} alone, so these roles lose their second model: "
                f"{', '.join(self._roles_of(seat))}. Agreement is not independent confirmation.",
                degrades=True,
            )
            self._recorder.change(seats=settings.seats | {seat: lead})
        return True


def seat_changes(before: Settings, changed: Settings, cast: Cast, fresh: Sequence[str] = ()) -> list[str]:
    """What a change of settings does to the run's independence. InputError if it is refused."""
    moved, lost = moves(before, changed, fresh), lapses(changed, cast)
    check_prices(changed)
    return moved + lost if fresh or (changed.seats, changed.roles) != (before.seats, before.roles) else []


def reseat(recorder: Recorder, changed: Settings, cast: Cast, fresh: Sequence[str] = ()) -> None:
    """Adopt the moderator's settings."""
    for text in seat_changes(recorder.state.settings, changed, cast, fresh):
        recorder.warn(text, degrades=True)
    recorder.change(**dict(changed))
