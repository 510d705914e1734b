"""The data that the user named for measures, as it is stored with a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from disputatio.core.corpus.measures import DEFAULT_TIMEOUT
from disputatio.core.corpus.snapshot import DateOrder, DecimalMark, find_corpus
from disputatio.core.run.flow import Order
from disputatio.core.run.stored import Stored


class Sources(Stored):
    patterns: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    timeout: float = DEFAULT_TIMEOUT  # of one measure

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def over(self, patterns: Sequence[str]) -> Self:
        return self.model_copy(update={"patterns": tuple(dict.fromkeys(patterns))})

    def files(self, cwd: Path) -> list[Path]:
        """The real paths of what would be loaded, or an InputError when that is nothing."""
        return find_corpus(self.patterns, cwd)


def sources_of(order: Order, option: str = "corpus", *, with_files: bool = False) -> Sources:
    """For a plan. What `option` names must hold something by itself, whatever `--file` adds."""
    named = [order[option]] if isinstance(order[option], str) else order[option] or []
    sources = Sources(decimal=order["decimal"], date_order=order["date_order"], timeout=order["measure_timeout"])
    if named:
        find_corpus(named, order.cwd)
    return sources.over([*named, *(order["file"] if with_files else ())])
