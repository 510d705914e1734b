"""What a run asks of the register. In a project that has none, each look-up is one `stat` and imports nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from disputatio.core.claims.location import register_path

if TYPE_CHECKING:
    from disputatio.core.claims.model import Claim, Record

RECALLED_CLAIMS = 12
_SHORT_TEXT = 20  # different words
_LONGEST_ENTRY = 3_000  # characters


@dataclass(frozen=True)
class Related:
    claims: "tuple[Claim, ...]" = ()  # those in no contradiction
    contradictions: "tuple[Record, ...]" = ()
    text: str = ""  # all of it, for a section of a prompt

    @property
    def ids(self) -> list[str]:
        return [*(record.id for record in self.contradictions), *(claim.id for claim in self.claims)]

    @property
    def high(self) -> "tuple[Record, ...]":
        """The high and critical ones that wait for a person."""
        return tuple(record for record in self.contradictions if record.escalated)


def critical(project: Path | None = None, *, besides: str | None = None) -> "list[Record]":
    """The contradictions that stop every run, gravest first. A run on one of them names it in `besides`."""
    path = register_path(project)
    if not path.exists():
        return []
    from disputatio.core.claims import rules
    from disputatio.core.claims.tables import load_policy, opened

    with opened(path, "read", load_policy()) as tables:
        records = [tables.record(name) for name in tables.reaching(tables.policy.lowest_critical)]
    stopping = [record for record in records if record.escalated and record.level == "critical"]
    # With two of them, each would otherwise forbid the run on the other.
    if besides and besides.strip().upper() in {record.id for record in stopping}:
        return []
    return rules.most_pressing_first(stopping)


def waiting(record_ids: Sequence[str], project: Path | None = None) -> "list[Record]":
    """Those of them that wait for a person now."""
    from disputatio.core.claims.tables import load_policy, opened

    with opened(register_path(project), "read", load_policy()) as tables:
        return [record for record in map(tables.find_record, record_ids) if record and record.escalated]


def related(text: str, project: Path | None = None) -> Related:
    """By shared words. A long text shares one with almost anything, so it needs two, or all of a topic's."""
    path = register_path(project)
    if not path.exists():
        return Related()
    from disputatio.core.claims import rules, wording
    from disputatio.core.claims.tables import load_policy, opened
    from disputatio.core.claims.words import stems

    words = stems(text)

    def is_close(claim: "Claim") -> bool:
        shared = words & stems(f"{claim.statement} {claim.topic} {claim.value}")
        return len(words) <= _SHORT_TEXT or len(shared) > 1 or set() < stems(claim.topic) <= words

    with opened(path, "read", load_policy()) as tables:
        found = [*filter(is_close, tables.search(text, 5 * RECALLED_CLAIMS))][:RECALLED_CLAIMS]
        homes = {claim: tables.holding(claim.id) for claim in found}
        names = dict.fromkeys(name for held_in in homes.values() for name in held_in)
        records = rules.most_pressing_first(map(tables.record, names))
    claims = [claim for claim, held_in in homes.items() if not held_in]
    parts = [*map(wording.record_text, records), *map(wording.claim_text, claims)]
    return Related(tuple(claims), tuple(records), "\n\n".join(map(_excerpt, parts)))


def _excerpt(entry: str) -> str:
    rest = len(entry) - _LONGEST_ENTRY
    return f"{entry[:_LONGEST_ENTRY]} [... and {rest:,} more characters]" if rest > 0 else entry
