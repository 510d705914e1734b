"""The stage that brings an earlier review's ledger, and the user's dismissals, before the parties."""

from collections.abc import Sequence
from typing import Any

from disputatio.core.parties.prices import estimate_tokens
from disputatio.core.review.critiques import Heard
from disputatio.core.review.details import Details
from disputatio.core.review.exchange import Exchange
from disputatio.core.review.follow_up.carrying import Earlier
from disputatio.core.review.ledger_text import in_brief
from disputatio.core.review.objection import Objection
from disputatio.core.review.stage import Stage
from disputatio.core.workspace.quotes import quote_occurs

_SHOWN_TOKENS = 12_000  # of what has changed, in one prompt
_LEAST_QUOTE = 4


def changed_since(earlier: Earlier, paths: Sequence[str]) -> str:
    """For a prompt that is about these files."""
    if not earlier.changed:
        return "Nothing has changed since the earlier review."
    diffs, named, left = [], [], _SHOWN_TOKENS
    for path in paths:
        if (diff := earlier.changes[path]) and (tokens := estimate_tokens(diff)) <= left:
            diffs.append(diff)
            left -= tokens
        else:
            named.append(path)
    lines = [f"Changed, and the difference is not shown here: {', '.join(named)}"] if named else []
    elsewhere = "Other files have changed, but none of these." if earlier.changes else "What changed is not known."
    return "\n".join([*lines, "".join(diffs)]).strip() or elsewhere


def is_new(earlier: Earlier, quote: str) -> bool:
    """Whether these words stand on lines that were added or removed since."""
    if len(quote.strip()) < _LEAST_QUOTE:
        return False
    for diff in earlier.changes.values():
        for mark in "+-":
            lines = [line[1:] for line in diff.split("\n")[2:] if line.startswith(mark)]
            if any(quote_occurs(words, "\n".join(lines)) for words in (quote, quote.strip().removeprefix(mark))):
                return True
    return False


class FollowUp(Stage):
    def __init__(self, earlier: Earlier | None, dismissed: Sequence[Objection], exchange: Exchange) -> None:
        self._exchange, self._earlier = exchange, earlier
        self._dismissed = {f"D{number}": objection for number, objection in enumerate(dismissed, 1)}
        self._passed_over = 0

    async def start(self) -> None:
        exchange = self._exchange
        for entry in self._earlier.entries if self._earlier else ():
            owners = entry.owners if entry.owners and set(entry.owners) <= set(exchange.critics) else exchange.critics
            here = entry.changed(owners=owners, part=exchange.subject.part_of(entry.path, entry.line))
            exchange.ledger.carry(here, self._earlier.why.get(entry.id, "") if self._earlier else "")
        exchange.announce()

    def remembered(self, part: int) -> dict[str, Objection]:
        """Those of this part's files that the ledger does not have."""
        subject = self._exchange.subject
        entered = {objection.fingerprint for objection in self._exchange.ledger.all}
        own = {None, *subject.files_in(part)}
        return {
            id: objection
            for id, objection in self._dismissed.items()
            if objection.fingerprint not in entered and (objection.path in own or subject.parts == 1)
        }

    def sections(self, part: int) -> dict[str, str]:
        subject = self._exchange.subject
        sections = {"dismissed_earlier": "\n".join(in_brief(*each) for each in self.remembered(part).items())}
        if self._earlier:
            own = set(subject.files_in(part))
            paths = [path for path in self._earlier.changes if path in own or subject.part_of(path) == part]
            sections["changed_since"] = changed_since(self._earlier, paths)
        return sections

    async def after_critics(self, heard: Heard[Any]) -> None:
        if heard.passed_over:
            self._passed_over += len(set(heard.passed_over))
            Details(passed_over=self._passed_over).publish(self._exchange.run)
