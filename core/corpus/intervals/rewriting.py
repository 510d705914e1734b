"""Two things that running a query again cannot show, and that are found by rewriting it: lags, and rare events."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb

from disputatio.core.corpus.intervals.spread import Rare
from disputatio.core.corpus.intervals.trees import Node, arguments, columns_in, nodes, parsed, selects, written

TIME, UNIT = "__time", "__series"  # further columns of a table of changes

_FEW = 30  # events, from which the normal law serves
_MOST_GROUPS = 12  # in more, no one count weighs much
_COUNTS = ("count", "count_star", "count_if", "countif")
_MEANS = ("avg", "mean")
_NO_LIMIT = 1e9  # cases, where it is not known among how many a count was taken
_HERE = "__here"


class Writer:
    """Turns parts of a parse tree into SQL, and back."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(query).fetchall()

    def tree(self, query: str) -> Node:
        tree: Node = parsed(self.connection, query)["statements"][0]["node"]
        return tree

    @cached_property
    def _bare(self) -> Node:
        return self.tree(f"SELECT {_HERE}")

    def text(self, expression: Node) -> str:
        query = written(self.connection, self._bare | {"select_list": [expression | {"alias": ""}]})
        return f"({query.removeprefix('SELECT ')})"

    def alone(self, select: Node, clauses: Sequence[Node], more: str, *, instead: bool = False) -> str:
        """One SELECT of a query, with `more` columns after its own. Or with those `instead`, over all its source."""
        base = self._bare | {"from_table": select["from_table"]} if instead else select
        cells = [*(() if instead else select["select_list"]), *self._bare["select_list"]]
        query = written(self.connection, base | {"select_list": cells, "cte_map": {"map": list(clauses)}})
        return query.replace(_HERE, more)

    def changed(self, tree: Node, part: Node, new: str) -> str:
        """The query with `new` in place of one of its expressions."""
        here = self._bare["select_list"][0] | {"alias": part["alias"]}
        return written(self.connection, copy.deepcopy(tree, {id(part): here})).replace(_HERE, new)


@dataclass(frozen=True)
class Changes:
    """The rows that a SELECT with lags gives. Samples are taken of these, so that no lag reaches across a gap."""

    table: str
    stored: str
    query: str  # that made them
    order: tuple[str, ...]  # the columns by which the lags are ordered
    within: tuple[str, ...]  # and partitioned


def without_lags(writer: Writer, tree: Node, made: list[Changes]) -> str | None:
    """The query over tables of changes, which are created and added to `made`. None if it has no lag."""
    if not any(_lags(select) for select, _ in selects(tree)):
        return None
    tree = copy.deepcopy(tree)
    while lagged := next((found for found in selects(tree) if _lags(found[0])), None):
        select, clauses = lagged
        window = _lags(select)[0]
        orders = [order["expression"] for order in window["orders"]]
        hidden = f"dense_rank() OVER (ORDER BY {', '.join(map(writer.text, orders))}) AS {TIME}"
        hidden += f", hash({', '.join(map(writer.text, window['partitions'])) or 0}) AS {UNIT}"
        table = f"__changes_{len(made)}"
        stored, query = f"temp.main.{table}_rows", writer.alone(select, clauses, hidden)
        writer.connection.execute(f"CREATE TEMP TABLE {stored} AS {query}; CREATE TEMP VIEW {table} AS FROM {stored}")
        made.append(Changes(table, stored, query, _names(orders), _names(window["partitions"])))
        select.clear()
        select.update(writer.tree(f"SELECT * EXCLUDE ({TIME}, {UNIT}) FROM {table}"))
    return written(writer.connection, tree)


def _lags(select: Node) -> list[Node]:
    own = nodes([select["select_list"], select["qualify"]], skip="subquery")
    windows = [one for one in own if one.get("class") == "WINDOW" and one["orders"]]
    return [one for one in windows if one["function_name"] in ("lag", "lead") or one["start_expr"] or one["end_expr"]]


def _names(expressions: Sequence[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one["column_names"][-1] for one in nodes(list(expressions)) if "column_names" in one))


@dataclass(frozen=True)
class _Cell:
    """What one count, sum or mean came to in one group of rows."""

    call: Node
    sql: tuple[str, str, str]  # of the call, of its events and of its cases
    events: float
    cases: float
    size: float  # of one event
    twin: int  # its place among the groups in which it came to the same, or 0 if there is no other
    divides: bool


def rare_counts(writer: Writer, tree: Node, counts: str, change: Callable[[str], float | None]) -> list[Rare]:
    """The counts and rates in a query that rest on few events. `change` is what another query adds to the measure.

    `counts` is the column that says for how many cases a row stands, if any.
    """
    divisions = [one for one in nodes(tree) if one.get("function_name") in ("/", "//") and one["arguments"]]
    divisors = [part for one in divisions for part in nodes(arguments(one)[-1])]
    cells: list[_Cell] = []
    for select, clauses in selects(tree):
        with suppress(duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException, duckdb.DataError):
            cells += _cells(writer, select, clauses, counts.casefold(), divisors)
    totals = [cell.events for cell in cells if cell.divides]
    found = []
    for cell in cells:
        is_mean = cell.call["function_name"] in _MEANS
        cases = cell.cases if is_mean else min((total for total in totals if total >= cell.events), default=_NO_LIMIT)
        if cell.divides or not cases or min(cell.events, cases - cell.events) >= _FEW:
            continue
        call, events, of = cell.sql
        step = 1 if cell.events <= cases / 2 else -1
        there = f"{events} = {cell.events} AND {of} = {cell.cases}"
        there += f" AND row_number() OVER (PARTITION BY {events}, {of}) = {cell.twin}" if cell.twin else ""
        moved = f"coalesce({call}, 0) + {step * cell.size / (cases if is_mean else 1)}"
        if slope := change(writer.changed(tree, cell.call, f"(CASE WHEN {there} THEN {moved} ELSE {call} END)")):
            found.append(Rare(cell.events, cases, step * slope))
    return found


def _cells(writer: Writer, select: Node, clauses: Sequence[Node], counts: str, divisors: list[Node]) -> Iterator[_Cell]:
    calls = [
        one
        for one in nodes(select["select_list"], skip="subquery")
        if one.get("class") == "FUNCTION" and one["function_name"] in (*_COUNTS, *_MEANS, "sum") and not one["distinct"]
    ]
    if not calls:
        return
    terms = [_terms(writer, call, counts) for call in calls]
    listed = ", ".join(f"[{', '.join(f'({part})::DOUBLE' for part in parts)}]" for _, parts in terms)
    groups = writer.rows(f"FROM ({writer.alone(select, clauses, listed)}) LIMIT {_MOST_GROUPS + 1}")
    for number, (call, (amount, parts)) in enumerate(zip(calls, terms, strict=True)):
        found = [group[number - len(calls)] for group in groups] if len(groups) <= _MOST_GROUPS else []
        divides = any(call is one for one in divisors) or call["alias"].casefold() in columns_in(divisors)
        for place, (events, cases, low, high, size) in enumerate(found):
            is_flag = low == high and high in (1, 100)
            if not is_flag and (events > cases / 2 or events >= _FEW):
                continue
            if size is None:  # with no event here, the other rows say how large one is
                [(size,)] = writer.rows(writer.alone(select, clauses, _size(amount), instead=True))
            alike = [other for other, group in enumerate(found) if group[:2] == [events, cases]]
            twin = alike.index(place) + 1 if len(alike) > 1 else 0
            yield _Cell(call, (writer.text(call), parts[0], parts[1]), events, cases, size or 1, twin, divides)


def _terms(writer: Writer, call: Node, counts: str) -> tuple[str, list[str]]:
    """What a call sums up; and SQL for its events, its cases, and the least, greatest and typical size of an event."""
    function = call["function_name"]
    if function in _COUNTS or (function == "sum" and counts in columns_in(list(nodes(call["arguments"])))):
        return "1", [f"coalesce({writer.text(call)}, 0)", "0", "1", "1", "1"]
    amount = f"{writer.text(arguments(call)[0])}::DOUBLE"
    kept = f" FILTER ({writer.text(call['filter'])})" if call["filter"] else ""
    event = f"nullif({amount}, 0)"
    ends = (f"{end}({event}){kept}" for end in ("min", "max"))
    return amount, [f"count({event}){kept}", f"count({amount}){kept}", *ends, _size(amount, kept)]


def _size(amount: str, kept: str = "") -> str:
    return f"sign(sum({amount}){kept}) * sqrt(avg(pow(nullif({amount}, 0), 2)){kept})"
