"""Who sits where, and the limits. These may change while a run goes on, so no flow branches on them unrecorded."""

import re
from collections.abc import Mapping
from typing import Literal, TypeVar

from disputatio.core.base.stored import Stored
from disputatio.core.parties.protocol import PartySpec

T = TypeVar("T")

Mode = Literal["auto", "interactive", "deadlock"]
Independence = Literal[
    "optional",  # A may stand in for an unavailable B
    "both",  # an unavailable B is a failure
    "distinct",  # and one model in both seats is refused
    "pinned",  # and so is a change of seat
]


class Settings(Stored):
    seats: dict[str, PartySpec]  # "a", "b", and "b2"... for a panel
    roles: dict[str, PartySpec] = {}
    effort: str | None = None
    role_efforts: dict[str, str] = {}
    independence: Independence = "optional"
    mode: Mode = "auto"
    max_rounds: int = 1
    chosen_cap: bool = False  # the user set `max_rounds`, so it holds for a method that the run switches to
    language: str | None = None
    timeout: float | None = None  # None: it grows with the output cap
    max_output_tokens: int | None = None
    budget: float | None = None
    max_calls: int | None = None
    encoding: str | None = None
    remember: bool = False
    send_secrets: bool = False

    @property
    def critics(self) -> tuple[str, ...]:
        return tuple(seat for seat in self.seats if seat != "a")

    def party(self, role: str, seat: str) -> PartySpec:
        return for_role(self.roles, role) or self.seats[seat]


def whole(role: str) -> str:
    """`critic-r1` for `critic-r1-p2`, which has one part of a large subject."""
    return re.sub(r"-p\d+$", "", role)


def family(role: str) -> str:
    """`critic` for `critic-r2-p3` or `critic-proof`, `solver` for `solver-a`, `arbiter` for `arbiter-d1`."""
    return re.sub(r"-([rd](\d+|[NKnk])|[ab]|proof|fix)$", "", whole(role))


def for_role(table: Mapping[str, T], role: str) -> T | None:
    return table.get(role) or table.get(whole(role)) or table.get(family(role))
