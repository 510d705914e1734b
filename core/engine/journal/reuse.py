"""What a run that was carried over takes from the journal of the release that began it.

Replies, draws, answers and acts are found by their paths. One is used again only while the ledger stands as it did
when it was given, and only until its branch has had to make a call of its own.
"""

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from disputatio.core.engine.acts import LedgerAct
from disputatio.core.engine.journal import events as ev
from disputatio.core.engine.journal import scope
from disputatio.core.engine.journal.replay import Replay

Standing = dict[tuple[str, str, str], tuple[str, str, object]]


def _standing(events: Iterable[ev.Event]) -> Standing:
    """Each entry's text, status and proof, as the current branch of the flow knows them."""
    here = scope.current.get()
    return {
        (e.within, e.entry.group, e.entry.id): (
            e.entry.text,
            e.entry.status,
            (e.entry.data.get("proof") or {}).get("status"),
        )
        for e in events
        if isinstance(e, ev.EntryChanged) and not scope.beside(e.lanes, here.lanes)
    }


class Reuse:
    """With no `old` events, as in every run of this release, it has nothing to give."""

    def __init__(self, old: Sequence[ev.Event], state: Replay, write: Callable[[ev.Event], ev.Event]) -> None:
        self._old, self._state, self._write = old, state, write
        self._past = Replay.of(old) if old else Replay(state.started)
        self._stale = state.started.carried.stale if state.started.carried else ()
        state.attempts |= self._past.attempts  # so that no new call takes the folder of an old one

    @property
    def _is_live(self) -> bool:
        lanes = scope.current.get().lanes
        return any(not scope.beside(call.lanes, lanes) for call in self._state.paid)

    def _stands_as_at(self, event: ev.Event) -> bool:
        return not self._is_live and _standing(self._old[: event.seq]) == _standing(self._state.entries)

    def _is_stale(self, role: str) -> bool:
        return any(fnmatchcase(role, stale) for stale in self._stale)

    def _copy(self, event: ev.Event) -> None:
        self._write(event.model_copy(update={"reused": True}))

    def reply(self, key: str, role: str, is_valid: Callable[[dict[str, Any]], bool]) -> None:
        """Journal the old call at this path: whole if its reply still holds, or as far as it had come."""
        old, begun = self._past.replies.get(key), self._past.conversations[key].turns
        last = old or (begun[-1] if begun else None)
        if last is None or self._state.turns[key] or self._is_stale(role):
            return
        if self._stands_as_at(last) and (old is None or is_valid(old.reply)):
            for event in self._old:
                if isinstance(event, ev.CallEvent) and event.key == key:
                    self._copy(event)

    def draw(self, key: str) -> None:
        if (old := self._past.values.get(key)) and not self._is_live:
            self._copy(old)

    def answer(self, key: str, asked: ev.Asked, fits: Callable[[Any], bool]) -> None:
        old = self._past.answers.get(key)
        if old and self._stands_as_at(old) and fits(old.answer):
            if old.answer.by == "moderator":
                self._copy(asked)
            self._copy(old)

    def typed_reply(self, asked: ev.Asked, role: str) -> None:
        """What a person had typed for a role, which the old run did not live to enter."""
        if asked.key not in self._state.answers and not self._is_stale(role):
            self.answer(asked.key, asked, lambda answer: answer.reply is not None)

    def has_moved_on(self, key: str) -> bool:
        """Whether this is the path of the question on which the old run waited, but no longer the same question."""
        asked = self._past.question
        return asked is not None and asked.key == key and key not in self._state.asked and not self._stands_as_at(asked)

    def acts(self, checkpoint: str) -> None:
        """Receive again the acts that took effect here and, past the old run's last checkpoint, those that waited."""
        due = list(self._past.applied.get(checkpoint, ()))
        if checkpoint not in self._past.values:
            due += [act for act in self._past.pending.values() if isinstance(act, LedgerAct)]
        for act in due:
            if act not in self._state.acts and self._names_the_same(act):
                self._copy(ev.ActReceived(act=act))

    def _names_the_same(self, act: LedgerAct) -> bool:
        then, now = _standing(self._old), _standing(self._state.entries)
        named = [(scope.current.get().within, "", id.strip().upper()) for id in act.ids]
        return all(name in then and name in now and then[name][0] == now[name][0] for name in named)

    def account(self) -> str:
        """How much was used again, or nothing for a run that was not carried over."""
        if not (carried := self._state.started.carried):
            return ""
        reused = sum(reply.reused for reply in self._state.replies.values())
        return (
            f"An earlier release began this run, so it was played again under today's rules: {reused} of its "
            f"{len(self._past.replies)} finished calls were reused. Its old journal is kept as {carried.journal}."
        )
