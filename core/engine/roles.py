"""A role is data: who plays it, what it may see and use, and the shape of its reply."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from disputatio.core.engine.calls.replies import Reply

R = TypeVar("R", bound=Reply, covariant=True)

INPUT_LIMIT = 100_000
CORPUS_INPUT_LIMIT = 300_000
READING = ("list_files", "read_file", "search")
MEASURING = (*READING, "measure")
RECALLED = "recalled"  # a role that lists this section gets the register's related entries under `--recall`


@dataclass(frozen=True)
class Role(Generic[R]):
    name: str  # a call may add a suffix, as in `critic-r2`; the template is prompts/METHOD/NAME.md
    seat: str  # "a" or "b"; "ab" where each call names its seat
    reply: type[R]
    sees: tuple[str, ...]  # in the order of the prompt: what stays the same comes first
    stable: int = 1  # how many of those stay the same from call to call
    tools: tuple[str, ...] = ()
    tool_calls: int = 24
    input_limit: int = INPUT_LIMIT
    effort: str | None = None  # beaten only by an effort given for this role
    timeout: float | None = None  # the run's own applies if it is shorter
    retries: int = 2  # after a passing fault
    corrects: bool = True  # a reply that breaks the rules gets one request to correct it
    sealed: bool = False
    rare: bool = False  # most runs never ask it, so the likely cost leaves it out
    person_says: tuple[tuple[str, object], ...] = ()  # the reply that `you` is taken to give, unasked
    template: str = ""  # as FOLDER/NAME, where roles share one
