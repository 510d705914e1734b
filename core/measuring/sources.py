"""The data that the user named for measures, as it is stored with a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from disputatio.core.base.stored import Stored
from disputatio.core.corpus.account import Account, Column, some
from disputatio.core.corpus.dialect import NUMERIC
from disputatio.core.corpus.intervals.sampling import AUTO, read_sampling
from disputatio.core.corpus.measures import DEFAULT_TIMEOUT
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.snapshot import find_corpus
from disputatio.core.engine.flow import RunRequest
from disputatio.core.errors import InputError


class Sources(Reading, Stored):
    patterns: tuple[str, ...] = ()
    sampling: str = ""  # none in a run from before intervals, which goes on by the rules that it began with
    timeout: float = DEFAULT_TIMEOUT  # of one measure

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def over(self, patterns: Sequence[str]) -> Self:
        return self.model_copy(update={"patterns": tuple(dict.fromkeys(patterns))})

    def files(self, cwd: Path) -> list[Path]:
        """The real paths of what would be loaded, or an InputError when that is nothing."""
        return find_corpus(self.patterns, cwd)


def sources_of(order: RunRequest, option: str = "corpus", *, with_files: bool = False) -> Sources:
    """For a plan. What `option` names must hold something by itself, whatever `--file` adds."""
    named = [order[option]] if isinstance(order[option], str) else order[option] or []
    sampling = read_sampling(order.values.get("sampling") or AUTO)
    reading = Reading.chosen(order.values).model_dump()
    sources = Sources(**reading, sampling=str(sampling), timeout=order["measure_timeout"])
    if named:
        find_corpus(named, order.cwd)
    return sources.over([*named, *(order["file"] if with_files else ())])


def check_sampling(sources: Sources, account: Account) -> None:
    """An InputError unless the column that the sampling names is there, and can serve."""
    sampling = read_sampling(sources.sampling or AUTO)
    if not sampling.column:
        return
    columns = [column for table in account.tables for column in table.profile]
    named = [column for column in columns if column.name.casefold() == sampling.column.casefold()]
    if not named:
        names = some(list(dict.fromkeys(column.name for column in columns)))
        raise InputError(f"--sampling {sampling}: no table has a column {sampling.column}. There are: {names}.")
    if sampling.kind == "counts" and (wrong := [column for column in named if not _holds_counts(column)]):
        held = f"{wrong[0].type}: {wrong[0].values_text()}"
        raise InputError(f"--sampling {sampling}: counts are whole numbers from 0, but {wrong[0].name} is {held}.")


def _holds_counts(column: Column) -> bool:
    if not NUMERIC.fullmatch(column.type):
        return False
    known = [float(value) for value in (column.low, column.high, *dict(column.commonest)) if value is not None]
    return all(value >= 0 and value.is_integer() for value in known)
