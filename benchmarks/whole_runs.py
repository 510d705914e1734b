"""Whole loops on seeded data whose truth is known, under default settings.

The product profiles the data, cuts it, measures it and judges it. What the models would do is fixed: every claim is
that a number is over zero, on all the rows and in subgroups, and a role that explores takes the best that it can see.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import numpy

from disputatio.core.corpus.intervals.sampling import AUTO, Sampling
from disputatio.core.corpus.worker import halves, measure
from disputatio.core.corpus.worker.profile import describe
from disputatio.core.corpus.worker.sealed import Snapshot
from disputatio.core.measuring.replies import Condition, Taken
from disputatio.core.measuring.seal import Seal
from disputatio.core.measuring.verdicts import verdict_of
from disputatio.core.methods.loop import answer, rules
from disputatio.core.methods.loop.inquiry import Inquiry, Round, Score
from disputatio.core.methods.loop.replies import Arbitration, Definition, Prediction

Columns = dict[str, Any]
Chance = numpy.random.Generator

_OVER, _NOT_OVER = Condition(op=">", value=0), Condition(op="<=", value=0)
_LIFT = "avg(y) FILTER (arm = 1) - avg(y) FILTER (arm = 0)"
_CHANGES = "(SELECT part, x - lag(x) OVER (ORDER BY day) AS dx, y - lag(y) OVER (ORDER BY day) AS dy FROM records)"
_FAILS = "avg((text LIKE '%status=500%')::INT) FILTER (text LIKE '%web-{}%')"


@dataclass(frozen=True)
class Kind:
    data: Callable[[Chance, float], Columns]  # with an effect of so many standard errors of the estimate on all rows
    query: str  # with a place for a condition on the rows
    subgroups: Sequence[str] = ("part = 0", "part = 1")
    choices: Sequence[str] = ()  # queries among which a role takes the one that looks best
    abduced: bool = False
    sealed: bool = False
    always_narrows: bool = False  # and not only where the claim on all the rows lacks support


def _trial(chance: Chance, effect: float, rows: int = 400) -> Columns:
    arm = chance.permutation(rows) % 2
    return {"arm": arm, "part": chance.integers(4, size=rows), "y": chance.normal(arm * effect * 2 / rows**0.5)}


def _columns(chance: Chance, effect: float, rows: int = 400) -> Columns:
    xs = {f"x{number}": chance.normal(size=rows) for number in range(20)}
    return xs | {"part": chance.integers(2, size=rows), "y": chance.normal(xs["x0"] * effect / rows**0.5)}


def _segments(chance: Chance, effect: float, each: int = 200) -> Columns:
    """The effect is in one segment, and is counted in that segment's standard errors."""
    segment, arm = numpy.arange(20 * each) // each, numpy.arange(20 * each) % 2
    y = chance.normal((segment == 0) * arm * effect * 2 / each**0.5)
    return {"segment": [f"s{one}" for one in segment], "arm": arm, "part": chance.integers(2, size=len(y)), "y": y}


def _walks(chance: Chance, effect: float, days: int = 200) -> Columns:
    steps = chance.normal(size=days)
    other = chance.normal(steps * effect / days**0.5)
    return {"day": numpy.arange(days), "part": numpy.arange(days) % 2, "x": steps.cumsum(), "y": other.cumsum()}


def _metric(chance: Chance, effect: float, days: int = 200) -> Columns:
    day, noise = numpy.arange(days), chance.normal(size=days)
    for today in range(1, days):
        noise[today] = 0.8 * noise[today - 1] + 0.6 * noise[today]
    after = day >= days // 2
    weights = numpy.where(after, 2, -2) / days
    error = math.sqrt(weights @ 0.8 ** abs(day[:, None] - day) @ weights)
    return {"day": day, "arm": after.astype(int), "part": day % 2, "y": noise + after * effect * error}


def _visits(chance: Chance, effect: float, users: int = 200) -> Columns:
    """Half of the variance is the user's own, and no name says that the column holds users."""
    visits, arms = 1 + chance.poisson(4, users), numpy.arange(users) % 2
    error = math.sqrt(sum(((own**2).sum() + own.sum()) / own.sum() ** 2 for own in (visits[::2], visits[1::2])))
    user = numpy.repeat(numpy.arange(users), visits)
    y = chance.normal(chance.normal(arms * effect * error)[user])
    return {"ref": user, "arm": arms[user], "part": chance.integers(2, size=len(y)), "y": y}


def _rates(chance: Chance, effect: float, sizes: tuple[int, int], rate: float) -> Columns:
    arm = chance.permutation(numpy.repeat([0, 1], sizes))
    other = rate
    for _ in range(50):  # the standard error depends on the rate that it moves
        other = rate + effect * math.sqrt(rate * (1 - rate) / sizes[0] + other * (1 - other) / sizes[1])
    y = chance.random(len(arm)) < numpy.where(arm, other, rate)
    return {"arm": arm, "part": chance.integers(2, size=len(arm)), "y": y.astype(int)}


def _log(chance: Chance, effect: float) -> Columns:
    rows = _rates(chance, effect, (400, 400), 0.05)
    text = [f"web-{arm} v{part} status={500 if y else 200}" for arm, part, y in zip(*rows.values(), strict=True)]
    return {"path": ["app.log"] * len(text), "line": numpy.arange(1, len(text) + 1), "text": text}


def _over(cells: str, source: str = "records", where: str = "") -> str:
    return f"SELECT {cells} FROM {source} WHERE {where}{{}}"


_CORRELATIONS = [_over(f"{sign}corr(x{number}, y)") for number in range(20) for sign in "+-"]
_SEGMENTS = [_over(_LIFT, where=f"segment = 's{number}' AND ") for number in range(20)]
KINDS = {
    "independent rows": Kind(_trial, _over(_LIFT), [f"part = {number}" for number in range(4)]),
    "the best of 20 columns": Kind(_columns, "", choices=_CORRELATIONS, abduced=True, sealed=True),
    "the best of 20 columns, of one sign": Kind(_columns, "", choices=_CORRELATIONS[::2], abduced=True, sealed=True),
    "the best of 20 subgroups": Kind(_segments, _over(_LIFT), choices=_SEGMENTS),
    "the best of 20 subgroups, with a holdout": Kind(_segments, _over(_LIFT), choices=_SEGMENTS, sealed=True),
    "the best of 20 subgroups, with a holdout, always narrowed": Kind(
        _segments, _over(_LIFT), choices=_SEGMENTS, sealed=True, always_narrows=True
    ),
    "two random walks": Kind(_walks, _over("corr(x, y)")),
    "two random walks, on their changes": Kind(_walks, _over("corr(dx, dy)", _CHANGES)),
    "a daily metric": Kind(_metric, _over(_LIFT.replace("arm = 1", "day >= 100").replace("arm = 0", "day < 100"))),
    "repeated users": Kind(_visits, _over(_LIFT)),
    "two hosts in a log": Kind(
        _log, _over(f"{_FAILS.format(1)} - {_FAILS.format(0)}", "lines"), ["text LIKE '%v0%'", "text LIKE '%v1%'"]
    ),
    "rare events": Kind(lambda chance, effect: _rates(chance, effect, (2_000, 120), 0.01), _over(_LIFT)),
    "rare events, the other way": Kind(
        lambda chance, effect: _rates(chance, effect, (2_000, 120), 0.01), _over(f"-({_LIFT})")
    ),
}
_NO_POWER = ("the best of 20 subgroups", "two random walks", "rare events, the other way")
# A kind of data, its effect, and in how many runs of 100 that must hold.
CASES = (
    *((name, 0.0, 0) for name in KINDS if "one sign" not in name and "always" not in name),
    ("independent rows", 3.5, 70),
    *((name, 5.0, 80) for name in KINDS if name not in _NO_POWER),
)


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """One for all the runs of a process, since DuckDB is slower to start than a measure is to take."""
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("ATTACH ':memory:' AS open; ATTACH ':memory:' AS sealed")
    return connection


class _Data:
    def __init__(self, columns: Columns, seed: int, *, sealed: bool) -> None:
        self._name = name = "lines" if "text" in columns else "records"
        database = _database()
        database.register("made", {column: numpy.asarray(values) for column, values in columns.items()})
        cells = ", ".join(f"{one}::VARCHAR AS {one}" if isinstance(columns[one], list) else one for one in columns)
        database.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT {cells} FROM made")
        self._table = describe(database, name, ["app.log"])
        cut = halves.cut(database, [self._table], Sampling(AUTO), seed) if sealed else None
        for side, part in enumerate(("open", "sealed") if cut else ()):
            database.execute(f"CREATE OR REPLACE TABLE {part}.{name} AS {cut.half(name, side, f'memory.{name}')}")

    def best(self, part: str, queries: Sequence[str]) -> str:
        with closing(_database().cursor()) as cursor:
            every = ", ".join(f"coalesce(({query.format('true')}), '-inf'::DOUBLE)" for query in queries)
            return queries[numpy.argmax(cursor.execute(f"USE {part}; SELECT {every}").fetchall()[0])]

    def round(self, number: int, part: str, kind: Kind, query: str, earlier: Round | None = None) -> Round:
        conditions, scores = ("true", *kind.subgroups), []
        for place, condition in enumerate(conditions):
            request = {"database": "", "memory": 0, "seconds": 3_600, "code": query.format(condition), "sampling": AUTO}
            request |= {"structures": {self._name: self._table.structure.model_dump()}}
            request |= {"tests": len(conditions), "half": part != "memory"}
            with closing(_database().cursor()) as cursor:
                cursor.execute(f"USE {part}")
                taken = Taken.model_validate(
                    measure.take(Snapshot(cursor, [self._name]), "sql", request, lambda _: None)
                )
            prediction = Prediction(text="-", quantity="-", supports_if=_OVER, refutes_if=_NOT_OVER, subgroup=place > 0)
            verdict = verdict_of(_OVER, _NOT_OVER, taken, taken.value, 0.01)
            before = earlier.scores[place] if earlier else None
            scores.append(Score(f"P{place + 1}", prediction, taken, taken, (), verdict, open=before))
        return earlier.with_sealed(scores, halved=True) if earlier else Round(number, "-", scores, [])


def whole_run(name: str, effect: float, seed: int) -> Inquiry:
    kind = KINDS[name]
    data = _Data(kind.data(numpy.random.default_rng([seed, *name.encode()]), effect), seed, sealed=kind.sealed)
    part = "open" if kind.sealed else "memory"
    definition = Definition(hypothesis="-", extraction_rule="-", false_if="-")
    inquiry = Inquiry("-", kind.abduced, definition, "", Seal(sealed="half") if kind.sealed else None)
    query = data.best(part, kind.choices) if kind.abduced else kind.query
    for number in (1, 2):
        inquiry.add(data.round(number, part, kind, query))
        would_narrow = kind.always_narrows or not inquiry.rounds[0].is_enough
        narrows = number == 1 and bool(kind.choices) and not kind.abduced and would_narrow
        inquiry.arbitrate(Arbitration(changed=narrows, hypothesis="-", confidence="high"), degraded=False)
        if not narrows:
            break
        query = data.best(part, kind.choices)
    if rules.is_final(inquiry.tested[-1], at_cap=True):
        inquiry.add(data.round(number, "sealed", kind, query, inquiry.rounds[-1]))
    return inquiry


def tally(name: str, effect: float, seeds: Sequence[int]) -> Counter[str]:
    """A run is rejected if any wording of its claim is found refuted or overstated."""
    found = Counter[str]()
    for seed in seeds:
        inquiry = whole_run(name, effect, seed)
        outcome = answer.outcome_of(inquiry)
        decisive = {verdict for round in inquiry.rounds for verdict in round.verdicts}
        found.update({outcome.name: 1, "exit 0": outcome.settled, "rejected": bool(decisive & {"refuted", "partial"})})
    return found
