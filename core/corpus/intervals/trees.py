"""What DuckDB's parse tree says of a query: its tables and columns, and whatever repeated rows would distort."""

import itertools
import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import duckdb

from disputatio.core.corpus.dialect import literal

Node = dict[str, Any]
Tables = frozenset[str]

TERM = "__term"  # the alias of the column whose coefficient a model gives

_OF_NEIGHBOURS = {"lag", "lead", "row_number", "first_value", "last_value", "nth_value", "fill"}
_SUMMING = {"avg", "mean", "sum", "median", "quantile", "quantile_cont", "quantile_disc", "stddev", "stddev_samp"}
_NESTED = (dict, list)
_Defined = Mapping[str, tuple[Node, Any]]  # a WITH clause's query, and the clauses that it can see


@dataclass(frozen=True)
class Distortion:
    what: str
    tables: Tables
    keys: frozenset[str]  # the columns within whose groups it stays


class Usage:
    """Of one or more queries. Names are in lower case, as DuckDB compares them."""

    def __init__(self, aggregates: Collection[str]) -> None:
        self._aggregates = aggregates
        self._read: list[str] = []
        self.columns: set[str] = set()
        self.averaged: set[str] = set()  # the columns that are themselves summed up, as in avg(column)
        self._related: list[list[set[str]]] = []  # the columns of each argument
        self._made_of: dict[str, set[str]] = {}  # by alias
        self.joined: list[Tables] = []  # the rows of one select or describe those of another
        self.distortions: list[Distortion] = []

    @property
    def tables(self) -> set[str]:
        return set(self._read)

    @property
    def related(self) -> set[str]:
        """The columns whose values go into a correlation, a slope or the term of a model, under whatever alias."""
        return self._sources({TERM}.union(*itertools.chain(*self._related)))

    @property
    def self_related(self) -> set[str]:
        """Those that go into both sides, as when two series share one column."""
        sides = [list(map(self._sources, call)) for call in self._related if len(call) == 2]
        return {column for first, second in sides for column in first & second}

    def _sources(self, names: set[str]) -> set[str]:
        for _ in self._made_of:
            names = names | {column for alias in names for column in self._made_of.get(alias, ())}
        return names

    def add(self, tree: Node) -> None:
        self._query(tree, {}, outermost=True)

    def _query(self, node: Node, defined: _Defined, *, outermost: bool = False) -> Tables:
        """The tables whose rows come out of it one by one, without having been aggregated."""
        for entry in node.get("cte_map", {}).get("map", []):
            defined = {**defined, entry["key"].casefold(): (entry["value"], defined)}
        if node["type"] != "SELECT_NODE":
            rows = self._below([child for key, child in node.items() if key != "cte_map"], defined)
            if node["type"] == "SET_OPERATION_NODE" and not node["setop_all"]:
                self._distorts("a set operation, which drops repeated rows", rows, None)
            return rows
        start = len(self._read)
        rows = self._source(node["from_table"], defined)
        clauses = {key: child for key, child in node.items() if key not in ("cte_map", "from_table")}
        sources = frozenset(self._read[start:])
        for key, clause in clauses.items():
            self._subqueries(clause, defined, rows, sources if key == "where_clause" else frozenset())
        own = list(nodes(clauses, skip="subquery"))
        self.columns |= columns_in(own)
        calls = [one for one in own if one.get("class") == "FUNCTION" and one["function_name"] in self._aggregates]
        self._made_of |= {one["alias"].casefold(): _values_in(one) for one in node["select_list"] if one["alias"]}
        for call in calls:
            if call["function_name"].startswith(("corr", "covar_", "regr_")):
                self._related.append(list(map(_values_in, arguments(call))))
            if call["function_name"] in _SUMMING:
                self.averaged |= columns_in([one for one in arguments(call)[:1] if one["class"] == "COLUMN_REF"])
            if call["distinct"] or call["function_name"] == "approx_count_distinct":
                self._distorts("a count of distinct values", rows, [call, node["group_expressions"]])
        if calls or node["group_expressions"] or node["aggregate_handling"] == "FORCE_AGGREGATES":
            return frozenset()
        for one in own:
            if one.get("class") == "WINDOW" and (one["function_name"] in _OF_NEIGHBOURS or "_ROWS" in _frame(one)):
                self._distorts(f"{one['function_name']}() over neighbouring rows", rows, one["partitions"])
            if one.get("type") == "DISTINCT_MODIFIER" and not outermost:
                self._distorts("a selection of distinct rows", rows, node["select_list"])
        return rows

    def _source(self, node: Node, defined: _Defined) -> Tables:
        if node["type"] == "BASE_TABLE":
            table = node["table_name"].casefold()
            if table in defined and not node["schema_name"]:
                return self._below(*defined[table])
            self._read.append(table)
            return frozenset([table])
        if node["type"] == "JOIN":
            left, right = self._source(node["left"], defined), self._source(node["right"], defined)
            keys = [node.get("condition"), *({"column_names": [key]} for key in node["using_columns"])]
            self.columns |= columns_in(list(nodes(keys)))
            self._distorts("a join of a table with itself", left & right, keys)
            if left and right:
                self.joined.append(left | right)
            return left | right
        if node["type"] == "PIVOT":
            self.columns |= columns_in(list(nodes(node, skip="source")))
            rows = self._source(node["source"], defined)
            return frozenset() if node["aggregates"] else rows
        return self._below(node, defined)

    def _subqueries(self, clause: object, defined: _Defined, rows: Tables, filtered: Tables) -> None:
        for node in nodes(clause, skip="subquery"):
            if node.get("class") == "SUBQUERY":
                start = len(self._read)
                self._distorts("a join of a table with itself", rows & self._below(node["subquery"], defined), node)
                if filtered or rows:
                    self.joined.append(filtered | rows | frozenset(self._read[start:]))

    def _below(self, tree: object, defined: _Defined) -> Tables:
        if isinstance(tree, dict) and str(tree.get("type")).endswith("_NODE"):
            return self._query(tree, defined)
        return frozenset(table for child in children(tree) for table in self._below(child, defined))

    def _distorts(self, what: str, tables: Tables, keys: object) -> None:
        if tables:
            self.distortions.append(Distortion(what, tables, frozenset(columns_in(list(nodes(keys))))))


def aggregates_rows(tree: Node, aggregates: Collection[str]) -> bool:
    """Whether any cell of its result could speak for more than one row."""
    return any(
        node.get("class") == "WINDOW"
        or (node.get("class") == "FUNCTION" and node["function_name"] in aggregates)
        or node.get("show_type") == "SUMMARY"
        for node in nodes(tree)
    )


def parsed(connection: duckdb.DuckDBPyConnection, query: str) -> dict[str, Any]:
    """DuckDB's whole answer: `error`, or else `statements`, each with its `node`."""
    found: Node = json.loads(connection.execute(f"SELECT json_serialize_sql({literal(query)})").fetchall()[0][0])
    return found


def written(connection: duckdb.DuckDBPyConnection, tree: Node) -> str:
    """A query as DuckDB itself would write it, with no comment."""
    whole = json.dumps({"error": False, "statements": [{"node": tree}]})
    return str(connection.execute(f"SELECT json_deserialize_sql({literal(whole)})").fetchall()[0][0])


def selects(tree: object, clauses: tuple[Node, ...] = ()) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each SELECT, the outer ones first, with the WITH clauses that it can see."""
    if isinstance(tree, dict) and "cte_map" in tree:
        own = tuple(tree["cte_map"]["map"])
        if tree["type"] == "SELECT_NODE":
            yield tree, (*clauses, *own)
        for number, clause in enumerate(own):
            yield from selects(clause, (*clauses, *own[:number]))
        tree, clauses = [child for key, child in tree.items() if key != "cte_map"], (*clauses, *own)
    for child in children(tree):
        if isinstance(child, _NESTED):
            yield from selects(child, clauses)


def arguments(call: Node) -> list[Node]:
    return [argument["expression"] for argument in call["arguments"]]


def nodes(tree: object, skip: str = "") -> Iterator[Node]:
    """All objects in it, except those under the key `skip`."""
    waiting = [tree]
    while waiting:
        if isinstance(one := waiting.pop(), dict):
            yield one
            waiting += [child for key, child in reversed(one.items()) if key != skip and isinstance(child, _NESTED)]
        elif isinstance(one, list):
            waiting += reversed(one)


def children(tree: object) -> list[object]:
    return list(tree.values()) if isinstance(tree, dict) else tree if isinstance(tree, list) else []


def columns_in(found: list[Node]) -> set[str]:
    """Every part of a dotted name, since the first may be a table or a column of records."""
    return {part.casefold() for node in found for part in node.get("column_names", ())}


def _values_in(tree: object) -> set[str]:
    """The columns of an expression, but for those that it only compares."""
    compared = [one for one in nodes(tree) if one.get("class") in ("COMPARISON", "BETWEEN")]
    return columns_in(list(nodes(tree))) - columns_in(list(nodes(compared)))


def _frame(window: Node) -> str:
    return f"{window['start']} {window['end']}"
