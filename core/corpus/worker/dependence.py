"""How the rows of one table depend on each other, as far as one measure is concerned, and the spread that follows."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from disputatio.core.corpus.account import Structure
from disputatio.core.corpus.dialect import name
from disputatio.core.corpus.intervals import estimate
from disputatio.core.corpus.intervals.draws import MOST_NUMBERED, CountDraws, Draws, Source, Stretches
from disputatio.core.corpus.intervals.drift import Series, require_one_steady
from disputatio.core.corpus.intervals.estimate import Distorted, Unsound
from disputatio.core.corpus.intervals.reruns import OutOfTime, Rerunnable, Reruns
from disputatio.core.corpus.intervals.sampling import AUTO, FEWEST, Sampling
from disputatio.core.corpus.intervals.spread import Spread, added, is_wider
from disputatio.core.corpus.intervals.trees import Distortion, Usage
from disputatio.core.corpus.worker.request import Measured

RESAMPLES = 400
SMALL_ROWS = 20_000
SMALL_ROWS_FOR_A_SCRIPT = 1_000  # it is run once for each sample, where a query is run on all of them at once

_FEW_RESAMPLES = 40
_PARTS, _PARTS_FOR_A_SCRIPT = 180, 90
_PART_UNITS = 10  # the fewest in a part that is measured alone
_CLUSTER_BLOCKS = 100
_CHANCE_OF_CLUSTERS, _CHANCE_OF_BURSTS = 0.05, 0.01


class OfAHalf(Unsound):
    """The measure grows with the number of rows, and it was given only half of them."""


@dataclass(frozen=True)
class Sampled:
    spread: Spread
    plain: Spread | None  # if the rows were independent
    influence: dict[str, Sequence[float]]  # of each block, for each way in which the rows were dealt


@dataclass
class TableSampler:
    source: Source
    asked: Sampling
    structure: Structure
    names: Collection[str]  # of the columns that the measure uses, in lower case
    usage: Usage
    joined: Sequence[Series]  # other tables, that describe its rows
    distortions: Sequence[Distortion]
    measured: Measured
    half: bool
    deadline: float
    shown: Mapping[str, str]  # what to call a column that the user has not seen
    _applied: Sampling = field(init=False)
    _parts_mislead: bool = False  # each gives a number, but their mean is not the number of the whole
    _influence: dict[str, Sequence[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        counts = self.structure.counts if self.structure.counts.casefold() in self.names else ""
        self._applied = Sampling(counts=counts) if self.asked.kind == AUTO else self.asked

    @property
    def sampling(self) -> Sampling:
        """As far as it has been found."""
        found = self._applied
        series = tuple(self.shown.get(column, column) for column in found.series)
        return replace(found, cluster=self.shown.get(found.cluster, found.cluster), series=series)

    @property
    def size(self) -> int:
        if not self._applied.counts:
            return self.source.rows
        total = f"SELECT coalesce(sum({name(self._applied.counts)}), 0) FROM {self.source.stored}"
        return int(self.source.connection.execute(total).fetchall()[0][0])

    def sample(self, measure: Rerunnable) -> Sampled:
        series = self.asked.series or self._time()
        if self.half:
            self._require_no_total(measure)
        self._choose_for_distortions(series)
        plain = None if self._applied.cluster or self.distortions else self._independent(measure, series)
        parts = [self._of_clusters(measure, plain), self._of_series(measure, series, plain) if series else None]
        if not (spreads := [part for part in parts if part] or ([plain] if plain else [])):
            raise Distorted("repeated rows would distort it")
        return Sampled(added(spreads), plain, self._influence)

    def _require_no_total(self, measure: Rerunnable) -> None:
        with measure.until(self.deadline):
            is_total = estimate.doubles(Reruns(measure, Draws(self.source)), 1, 0, measure.value)
            if self.distortions and not is_total:  # a count of distinct values does not double, but it adds up
                keys = (key for key in self.source.columns if key.casefold() in self.distortions[0].keys)
                halves = Reruns(measure, Draws(self.source, next(keys, ""))).on_blocks(2, [(0,), (1,)])
                is_total = math.isclose(sum(filter(None, halves)), measure.value, rel_tol=0.1)
            if is_total:
                raise OfAHalf("it is a count or a total, which half of the rows cannot show")

    def _time(self) -> tuple[str, ...]:
        """A time that the measure names, or else the likeliest. One that it averages is its subject, not its clock."""
        times = [one for one in self.structure.times if not any(part.casefold() in self.usage.averaged for part in one)]
        times.sort(key=lambda one: not any(part.casefold() in self.names for part in one))
        return times[0] if times and self.asked.kind == AUTO else ()

    def _choose_for_distortions(self, series: Sequence[str]) -> None:
        """What repeated rows would distort is sound if it stays within a cluster, or within a time."""
        if self._applied.counts:
            if self._applied.counts.casefold() not in self.names:
                raise Unsound(f"it does not use the counts in {self._applied.counts}")
            self.distortions = ()
        if not self.distortions:
            return
        keys = frozenset.intersection(*(one.keys for one in self.distortions))
        units = self.structure.units if self.asked.kind == AUTO else [self.asked.cluster]
        if cluster := next((unit for unit in units if unit.casefold() in keys), ""):
            self._applied = replace(self._applied, cluster=cluster)
        elif self.asked.cluster or not (series and keys.issuperset(map(str.casefold, series))):
            raise Distorted(f"repeated rows would distort it, since it has {self.distortions[0].what}")

    def _independent(self, measure: Rerunnable, series: Sequence[str]) -> Spread | None:
        counts = self._applied.counts
        draws = CountDraws(self.source, counts) if counts else Draws(self.source)
        try:
            spread = self._spread(measure, draws, may_repeat=True)
        except Distorted:
            if series and set(map(str.casefold, series)) <= set(self.names):  # it may sum up each time by itself
                return None
            raise
        self._influence[draws.unit] = spread.influence
        return replace(spread, error=max(spread.error, self.measured.fitted_error or 0))

    def _of_clusters(self, measure: Rerunnable, plain: Spread | None) -> Spread | None:
        if self._applied.cluster:
            column, draws = self._applied.cluster, Draws(self.source, self._applied.cluster)
        elif widest := plain and self.asked.kind == AUTO and self._widest_unit(measure, plain):
            column, draws = widest
            self._applied = replace(self._applied, cluster=column)
        else:
            return None
        # A cluster that is drawn twice would be taken for one by a measure that groups by its label.
        spread = self._spread(measure, draws, may_repeat=column.casefold() not in self.names)
        self._influence.setdefault(f"cluster {column}", spread.influence)
        return spread

    def _widest_unit(self, measure: Rerunnable, plain: Spread) -> tuple[str, Draws] | None:
        """Of the columns whose units raise the measure's variance, the one that raises it most."""
        found = []
        for column in (unit for unit in self.structure.units if unit.casefold() not in self.usage.averaged):
            draws = Draws(self.source, column)
            with suppress(Unsound):  # with no number without one of its values, it is no unit
                spread = self._roughly(measure, Reruns(measure, draws))
                self._influence[f"cluster {column}"] = spread.influence
                if is_wider(spread, _well_known(plain), _CHANCE_OF_CLUSTERS):
                    found.append((spread.error, column, draws))
        return max(found, key=lambda one: one[0])[1:] if found else None

    def _roughly(self, measure: Rerunnable, reruns: Reruns) -> Spread:
        if not self._is_small and (spread := self._by_parts(measure, reruns)):
            return spread
        blocks = _CLUSTER_BLOCKS if self._is_small else estimate.LARGE_BLOCKS
        with measure.until(self.deadline):
            return estimate.jackknife(self._influence_of(reruns, min(reruns.units, blocks)))

    def _by_parts(self, measure: Rerunnable, reruns: Reruns) -> Spread | None:
        """More parts tell a variance better, but each may lack a group, and a script is run once for each."""
        most = _PARTS if measure.query else _PARTS_FOR_A_SCRIPT if reruns.rows <= MOST_NUMBERED else 0
        for count in (most, estimate.LARGE_BLOCKS):
            if 0 < count * _PART_UNITS <= reruns.units and not self._parts_mislead:
                with suppress(OutOfTime, Unsound), measure.until(_halfway_to(self.deadline)):
                    try:
                        return estimate.by_parts(reruns, count)
                    except Distorted:
                        self._parts_mislead = count == estimate.LARGE_BLOCKS
        return None

    def _influence_of(self, reruns: Reruns, blocks: int) -> list[float]:
        return (estimate.influence_despite_ties if self._is_small else estimate.influence_of)(reruns, blocks)

    def _of_series(self, measure: Rerunnable, columns: tuple[str, ...], plain: Spread | None) -> Spread | None:
        with measure.until(self.deadline):
            stretches = Stretches(self.source, columns)
            try:
                influence = self._influence_of(Reruns(measure, stretches), stretches.units)
            except Unsound:
                if plain and not self.asked.series:
                    return None
                raise Unsound(
                    "it has no number without one stretch of time, so a series cannot show its error"
                ) from None
            self._influence[f"time {','.join(columns)}"] = influence
            if plain and not self.asked.series and not self._is_a_series(influence, plain):
                return None
            self._applied = replace(self._applied, series=columns)
            own = Series(self.source, columns, (*self.structure.units, self._applied.counts))
            require_one_steady([own, *self.joined], self.names, self.usage)
            if measure.hardly_varies and sum(map(bool, influence)) < FEWEST:
                return plain
            return estimate.over_time(influence, plain.error if plain else 0)

    def _is_a_series(self, influence: Sequence[float], plain: Spread) -> bool:
        """A log, or a measure that reads only a few times, is one only if it shows bursts."""
        if not self.structure.sampled and sum(map(bool, influence)) >= FEWEST:
            return True
        longer = [sum(influence[start : start + 5]) for start in range(0, len(influence), 5)]
        spreads = (estimate.jackknife(one) for one in (influence, longer) if len(one) > 1)
        return any(is_wider(spread, _well_known(plain), _CHANCE_OF_BURSTS) for spread in spreads)

    @property
    def _is_small(self) -> bool:
        return self.source.rows <= (SMALL_ROWS if self.measured.query else SMALL_ROWS_FOR_A_SCRIPT)

    def _spread(self, measure: Rerunnable, draws: Draws, *, may_repeat: bool) -> Spread:
        """By the best way that the size of the table and the time limit allow."""
        reruns, small = Reruns(measure, draws), self._is_small
        if isinstance(draws, CountDraws) and not small:
            with measure.until(self.deadline):
                return estimate.by_few_resamples(reruns, _FEW_RESAMPLES)
        if small and may_repeat:
            with suppress(OutOfTime), measure.until(_halfway_to(self.deadline)):
                return estimate.by_resampling(reruns, RESAMPLES)
            small = False
        if not small and (spread := self._by_parts(measure, reruns)):
            return spread
        with measure.until(self.deadline):
            known = self._parts_mislead and draws.unit == "row"
            return estimate.by_leaving_out(reruns, small=small, may_repeat=may_repeat, in_every_block=known)


def _well_known(plain: Spread) -> Spread:
    """Both variances of a test come from the same rows, so only the chance of the resamples is left in this one."""
    return replace(plain, freedom=RESAMPLES if plain.seen[0] <= plain.seen[1] else plain.freedom)


def _halfway_to(deadline: float) -> float:
    """Leaves time for a cheaper way."""
    return (time.monotonic() + deadline) / 2
