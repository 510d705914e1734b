"""The data that the user named for measures, as it is stored with a run."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict

from disputatio.core.base.stored import Stored
from disputatio.core.corpus.account import Account, Column, some
from disputatio.core.corpus.dialect import NUMERIC
from disputatio.core.corpus.intervals.sampling import AUTO, FEWEST, ROWS, read_sampling
from disputatio.core.corpus.measures import DEFAULT_TIMEOUT
from disputatio.core.corpus.reading import Reading
from disputatio.core.corpus.snapshot import find_corpus
from disputatio.core.engine.flow import Upgraded
from disputatio.core.engine.journal.events import RunStarted
from disputatio.core.errors import InputError


class DataOptions(Stored):
    """The options of CORPUS, and `--file`. Those that say how tables are read are further fields."""

    model_config = ConfigDict(extra="allow")

    corpus: tuple[str, ...] = ()
    file: tuple[str, ...] = ()
    sampling: str | None = None
    measure_timeout: float = DEFAULT_TIMEOUT

    def sources(self, named: Sequence[str], cwd: Path, *, with_files: bool = False) -> "Sources":
        """What is `named` must hold something by itself, whatever `--file` adds."""
        reading = Reading.chosen(self.model_extra or {}).model_dump()
        sources = Sources(**reading, sampling=str(read_sampling(self.sampling or AUTO)), timeout=self.measure_timeout)
        if named:
            find_corpus(named, cwd)
        return sources.over([*named, *(self.file if with_files else ())])


class Sources(Reading, Stored):
    patterns: tuple[str, ...] = ()
    sampling: Annotated[str, AfterValidator(lambda text: text or AUTO)] = AUTO  # the first release stored none
    timeout: float = DEFAULT_TIMEOUT  # of one measure

    @property
    def counts(self) -> str:
        """The column by which a model weights its rows: the user's, AUTO for the one that was found, or none."""
        return read_sampling(self.sampling).counts or ("" if self.sampling == ROWS else AUTO)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def over(self, patterns: Sequence[str]) -> Self:
        return self.model_copy(update={"patterns": tuple(dict.fromkeys(patterns))})

    def files(self, cwd: Path) -> list[Path]:
        """The real paths of what would be loaded, or an InputError when that is nothing."""
        return find_corpus(self.patterns, cwd)


def upgrade_of(inputs: dict[str, Any], started: RunStarted) -> Upgraded | None:
    """Carries a run of an earlier release over, so that its measures are taken again, if its data is still there."""
    try:
        Sources.model_validate(inputs.get("sources") or inputs["corpus"]).files(Path(started.cwd))
    except InputError:
        return None
    return Upgraded(inputs)


def check_sampling(sources: Sources, account: Account) -> None:
    """An InputError unless the columns that the sampling names are there, and can serve."""
    sampling = read_sampling(sources.sampling)
    columns = [column for table in account.tables for column in table.profile]

    def named(name: str) -> list[Column]:
        return [column for column in columns if column.name.casefold() == name.casefold()]

    if lacking := [name for name in sampling.columns if not named(name)]:
        names = some(list(dict.fromkeys(column.name for column in columns)))
        raise InputError(f"--sampling {sampling}: no table has a column {lacking[0]}. There are: {names}.")
    if sampling.counts and (wrong := [column for column in named(sampling.counts) if not _holds_counts(column)]):
        held = f"{wrong[0].type}: {wrong[0].values_text()}"
        raise InputError(f"--sampling {sampling}: counts are whole numbers from 0, but {wrong[0].name} is {held}.")
    times = math.prod(max(column.distinct for column in named(part)) for part in sampling.series)
    if sampling.series and times < FEWEST:
        raise InputError(f"--sampling {sampling}: a series needs {FEWEST} times or more, and this has {times}.")


def _holds_counts(column: Column) -> bool:
    if not NUMERIC.fullmatch(column.type):
        return False
    known = [float(value) for value in (column.low, column.high, *dict(column.commonest)) if value is not None]
    return all(value >= 0 and value.is_integer() for value in known)
