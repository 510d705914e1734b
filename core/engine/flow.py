"""What a method gives the engine: how to check an order, and how to run it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from disputatio.core.base.options import Grant
from disputatio.core.base.stored import Stored
from disputatio.core.engine.blocks import Outcome
from disputatio.core.engine.calls.replies import Reply
from disputatio.core.engine.independence import Cast
from disputatio.core.engine.journal.events import RunStarted
from disputatio.core.engine.journal.store import Store
from disputatio.core.engine.method_spec import MethodSpec
from disputatio.core.engine.roles import Role
from disputatio.core.engine.run import Run
from disputatio.core.engine.settings import Independence, Settings
from disputatio.core.sandbox.settings import SandboxSettings

Inputs = TypeVar("Inputs", bound=Stored)
Options = TypeVar("Options", bound=Stored)


@dataclass(frozen=True)
class RunRequest:
    """What the user asked for. A flow's `plan` gets it with every option present and `max_rounds` settled."""

    method: str
    values: Mapping[str, Any]
    cwd: Path = field(default_factory=Path.cwd)
    texts: Mapping[str, str] = field(default_factory=dict)  # material that is in no file, by name; "-" is stdin
    about: str = ""  # the contradiction in the register that the run works on
    read_only: bool = False  # nothing may be written among the user's files
    may_run: bool = True  # a default may start commands in the sandbox
    store: Store | None = None  # where its run is kept, if not with the project's
    settings: Callable[[], Settings] | None = None  # those that the run will have, once they are known

    @property
    def runs(self) -> Store:
        return self.store or Store.of(self.cwd)

    def options(self, kind: type[Options]) -> Options:
        """The values as a model that declares those which it needs."""
        return kind.model_validate(self.values)


@dataclass(frozen=True)
class Plan(Generic[Inputs]):
    title: str
    inputs: Inputs  # stored with the run: all that `Flow.run` gets, now and on a resume
    calls: Mapping[Role[Reply], int]  # the most times that each role is asked
    material: Mapping[str, str]  # the sections known at the start, for `--dry-run` and the check of size
    reads: Sequence[str] = ()  # what tools may read; empty when no role gets any
    independence: Independence = "optional"
    warnings: Sequence[str] = ()
    rounds: int | None = None  # the cap, where an option of the method's own sets it
    writes: bool = False  # among the user's files
    sandbox: SandboxSettings | None = None  # where its commands run, for `--dry-run`
    grants: tuple[Grant, ...] = ()  # what it does by default that an option would have asked for
    branch: str = ""  # that it reviews


@dataclass(frozen=True)
class Upgraded:
    """The inputs that an earlier release stored, under today's rules."""

    inputs: dict[str, Any]
    stale: tuple[str, ...] = ()  # globs of the roles whose old prompts lacked something that they now hold


@dataclass(frozen=True)
class Flow(Generic[Inputs]):
    inputs: type[Inputs]
    plan: Callable[[RunRequest], Plan[Inputs]]  # calls no model and writes nothing; raises InputError
    run: Callable[[Run, Inputs], Awaitable[Outcome]]
    roles: tuple[Role[Reply], ...]
    opposed: tuple[tuple[str, str], ...] = ()  # roles that lose independence if `--role` gives them one model
    # For a run of an earlier release. It gives None if the stored inputs serve as they are.
    upgrade: Callable[[dict[str, Any], RunStarted], Upgraded | None] = lambda inputs, started: None

    @property
    def cast(self) -> Cast:
        return Cast({role.name: role.seat for role in self.roles}, self.opposed)


def flow_of(spec: MethodSpec) -> Flow[Any]:
    flow: Flow[Any] = import_module(f"{spec.package}.flow").FLOW
    return flow
