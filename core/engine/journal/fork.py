"""Which events a fork keeps: those before the chosen call, and those of the branches that ran beside it."""

from collections.abc import Sequence

from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal.drift import ASIDE
from disputatio.core.engine.journal.scope import beside
from disputatio.core.engine.settings import whole
from disputatio.core.errors import InputError


def _chosen(events: Sequence[ev.Event], at: str) -> list[ev.CallStarted]:
    """The first call of a role, with the same role's calls beside it (a panel). `at` may also be a call's path."""
    calls = [event for event in events if isinstance(event, ev.CallStarted) and not event.key.startswith(f"{ASIDE}/")]
    fitting = [call for call in calls if call.key == at] or [
        call for call in calls if at.rpartition("/")[2] in (call.role, whole(call.role))
    ]
    if not fitting:
        roles = ", ".join(dict.fromkeys(call.role for call in calls)) or "none"
        raise InputError(f"This run has no call {at!r}. Its calls are: {roles}.")
    return [fitting[0], *(call for call in fitting if beside(call.lanes, fitting[0].lanes))]


def kept_events(events: Sequence[ev.Event], at: str) -> list[ev.Event]:
    """Renumbered and marked as inherited."""
    chosen = _chosen(events, at)
    kept: list[ev.Event] = []
    numbers: dict[int, int] = {}
    inherited = [e for e in events if e.seq < chosen[0].seq or all(beside(e.lanes, call.lanes) for call in chosen)]
    spoken = any(isinstance(event, ev.Replied) for event in inherited)
    for event in inherited:
        if isinstance(event, ev.Warned) and event.degrades and not spoken:  # the fork's own seats will be judged
            continue
        changes: dict[str, object] = {"seq": len(kept) + 1, "inherited": True}
        if isinstance(event, ev.ActApplied):
            if event.received not in numbers:
                continue
            changes["received"] = numbers[event.received]
        numbers[event.seq] = len(kept) + 1
        kept.append(event.model_copy(update=changes))
    return kept
