"""What a method declares about itself. It is cheap to import, so that `--help` and the first frame are quick."""

from dataclasses import dataclass

from disputatio.core.base.options import COMMON, Option

ROUNDS = "Round {n}"  # among a method's phases, this stands for every round up to the cap


@dataclass(frozen=True)
class MethodSpec:
    name: str
    summary: str
    fits: str  # when to choose it
    package: str  # its `flow` module holds FLOW
    argument: Option
    rounds: int
    seats: tuple[str, str]  # what A and B are called
    ledger: str  # what its ledger holds
    own_options: tuple[Option, ...] = ()
    phases: tuple[str, ...] = (ROUNDS,)
    acts: tuple[str, ...] = ()  # the acts on ledger entries that its checkpoints apply
    panel: bool = False  # `--b` may be repeated
    hands_to: tuple[str, ...] = ()  # methods that it may run inside itself, or switch to
    stored_as: str = ""  # another method whose flow it runs, with defaults of its own

    @property
    def options(self) -> tuple[Option, ...]:
        return (self.argument, *(own for own in self.own_options if own not in COMMON), *COMMON)
