"""Whether a flow that is run again takes the path that its journal recorded.

Each branch of a flow left a sequence of marks: its calls, steps, questions and facts. On a replay it must meet them
again in that order. Only when a branch has met them all may it do something new.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from disputatio.core.engine.journal import events as ev
from disputatio.core.errors import StoreError

ASIDE = "aside"  # the scope of what happens to a run but is no part of its flow
CALL, STEP, QUESTION = "call", "step", "question"

_NOT_OF_THE_FLOW = re.compile(rf"({ASIDE}|cut-short-\d+)/")  # format 1 had the second
_COUNTER = re.compile(r"#\d+$")


class Drift(StoreError):
    """The flow is not the one that wrote the journal."""


@dataclass(frozen=True)
class Mark:
    kind: str
    key: str
    about: frozenset[str] = frozenset()  # two marks with the same key must have some of this in common
    line: int = field(default=0, compare=False)

    def __str__(self) -> str:
        about = f" ({', '.join(sorted(self.about))})" if self.about else ""
        return f"the {self.kind if self.kind in (CALL, STEP, QUESTION) else 'fact'} `{self.key}`{about}"

    def is_same(self, other: "Mark") -> bool:
        alike = self.about == other.about or bool(self.about & other.about)
        return (self.kind, self.key) == (other.kind, other.key) and alike

    @property
    def counts(self) -> bool:
        """What the register asks depends on the register as it is now."""
        return not _NOT_OF_THE_FLOW.match(self.key) and not (self.kind == QUESTION and self.key.startswith("register/"))

    @property
    def may_be_passed(self) -> bool:
        """Questions about the present, such as a limit or a failure, are in no scope and are never asked again."""
        return self.kind == QUESTION and "/" not in self.key


def mark_of(event: ev.Event) -> Mark | None:
    about: Iterable[str] = ()
    match event:
        case ev.CallEvent():
            return Mark(CALL, event.key, frozenset([event.role]), event.seq)
        case ev.Recorded():
            return Mark(STEP, event.key, line=event.seq)
        case ev.Asked() | ev.Answered():
            return Mark(QUESTION, event.key, line=event.seq)
        case ev.ActApplied():
            return None
        case ev.EntryChanged():
            about = [event.move]
        case ev.DetailsSet():
            about = event.details
        case ev.Revised():
            about = [event.label]
    # A fact is known by its place in its own branch. Its counter depends on how the branches took turns.
    return Mark(type(event).__name__, _COUNTER.sub("", event.key), frozenset(about), event.seq) if event.key else None


class Trail:
    """The marks of a journal that the flow has yet to meet."""

    def __init__(self, events: Iterable[ev.Event]) -> None:
        self._branches: defaultdict[frozenset[tuple[str, int]], deque[Mark]] = defaultdict(deque)
        begun: set[tuple[str, str]] = set()
        for event in events:
            if (mark := mark_of(event)) and mark.counts and (mark.kind, mark.key) not in begun:
                self._branch(event.lanes).append(mark)
                if mark.kind in (CALL, QUESTION):  # these take several events
                    begun.add((mark.kind, mark.key))

    def _branch(self, lanes: Mapping[str, int]) -> deque[Mark]:
        return self._branches[frozenset(lanes.items())]

    def meet(self, mark: Mark, lanes: Mapping[str, int]) -> bool:
        """Whether the journal has it. Drift if it has something else here."""
        branch = self._branch(lanes)
        while mark.counts and branch:
            recorded = branch.popleft()
            if recorded.is_same(mark):
                return True
            if not recorded.may_be_passed:
                raise Drift(f"line {recorded.line} of its journal has {recorded}, where the flow comes to {mark}")
        return False

    def pass_over(self, scope: str) -> None:
        """The flow does not enter this scope again."""
        for lanes, branch in self._branches.items():
            self._branches[lanes] = deque(mark for mark in branch if not mark.key.startswith(f"{scope}/"))

    def check_all_met(self) -> None:
        if left := [mark for branch in self._branches.values() for mark in branch if not mark.may_be_passed]:
            first = min(left, key=lambda mark: mark.line)
            raise Drift(f"line {first.line} of its journal has {first}, which the flow does not come to")
