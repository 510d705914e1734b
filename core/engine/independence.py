"""Whether the parties of a run are independent checks of each other. This is the one place that says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from disputatio.core.engine.settings import Settings, family
from disputatio.core.errors import InputError
from disputatio.core.parties import naming
from disputatio.core.parties.protocol import PartySpec


@dataclass(frozen=True)
class Cast:
    seats: Mapping[str, str] = field(default_factory=dict)  # of each role, as in `Role.seat`
    opposed: Sequence[tuple[str, str]] = ()  # roles of which one checks the other


def lapses(settings: Settings, cast: Cast) -> list[str]:
    """A warning for each way in which one model checks itself. InputError if the run may not be degraded."""
    if settings.independence == "pinned" and any(map(naming.is_person, _critics(settings, cast))):
        raise InputError("`you` cannot be the critic of a binding run: its record stands for a model's review.")
    found = list(dict.fromkeys([*_shared_seats(settings), *_shared_roles(settings, cast)]))
    if found and settings.independence in ("distinct", "pinned"):
        raise InputError(f"This run needs a different model on each side, and cannot be degraded. {found[0]}")
    return found


def moves(before: Settings, after: Settings, fresh: Sequence[str] = ()) -> list[str]:
    """A warning for each change of party, but for seats and roles that are still `fresh`. InputError if refused."""
    held = {name: party.label for name, party in (before.seats | before.roles).items()}
    found = [
        f"The moderator moved {'seat ' + name.upper() if name in after.seats else name} to {party.label} in mid-run."
        for name, party in (after.seats | after.roles).items()
        if name not in fresh and party.label != held.get(name)
    ]
    if found and after.independence == "pinned":
        raise InputError("A binding run cannot change a seat, since that would degrade it. Start a new run.")
    return found


def _same(one: PartySpec, other: PartySpec) -> bool:
    return naming.same_model(one, other) or (naming.is_person(one) and naming.is_person(other))


def _shared_seats(settings: Settings) -> Iterator[str]:
    seats = list(settings.seats.items())
    for index, (seat, party) in enumerate(seats):
        if twin := next((name for name, other in seats[:index] if _same(party, other)), None):
            yield (
                f"Seats {twin.upper()} and {seat.upper()} hold the same model ({party.label}), "
                "so their agreement is not independent confirmation."
            )


def _players(settings: Settings, cast: Cast, name: str) -> list[tuple[str, PartySpec]]:
    """Each seat that plays a role, with each party that may speak for it in some round."""
    role = family(name)
    sides = name[-1] if name != role else cast.seats[role]
    players = []
    for seat in (seat for seat in settings.seats if seat[0] in sides):
        calls = [f"{role}-{seat[0]}"]
        if cast.seats[role] != "ab":
            calls = [role, *(given for given in settings.roles if family(given) == role)]
        players += [(seat, settings.party(call, seat)) for call in calls]
    return players


def _critics(settings: Settings, cast: Cast) -> list[PartySpec]:
    roles = [role for role, seat in cast.seats.items() if seat == "b"]
    by_role = [party for role in roles for _, party in _players(settings, cast, role)]
    return [*(settings.seats[seat] for seat in settings.critics), *by_role]


def _shared_roles(settings: Settings, cast: Cast) -> Iterator[str]:
    """What `--role` adds to the seats' own lapses."""
    moved = {family(name) for name in settings.roles} & cast.seats.keys()
    opposed = list(cast.opposed)
    if settings.independence == "pinned":  # whatever one side does there shapes what the other is judged on
        leading, opposing = ([role for role, seat in cast.seats.items() if seat == side] for side in "ab")
        opposed += product(leading, opposing)
    for one, other in opposed:
        for (_, first), (_, second) in product(_players(settings, cast, one), _players(settings, cast, other)):
            if {family(one), family(other)} & moved and _same(first, second):
                yield (
                    f"The roles {one} and {other} are played by the same model ({first.label}), "
                    "so one is no independent check of the other."
                )
    for role in sorted(role for role in moved if cast.seats[role] == "b"):
        for (seat, first), (other_seat, second) in combinations(_players(settings, cast, role), 2):
            if seat != other_seat and _same(first, second):
                yield f"One model ({first.label}) plays {role} for the whole panel, so its members are not independent."
