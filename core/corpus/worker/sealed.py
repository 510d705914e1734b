"""A snapshot opened for a model's SQL: one SELECT at a time, over the corpus and nothing else."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import duckdb

from disputatio.core.base.plain import counted
from disputatio.core.corpus.dialect import literal, name
from disputatio.core.corpus.intervals.trees import Node, aggregates_rows, children, nodes, parsed
from disputatio.core.corpus.worker.sql import Connection, connect, count
from disputatio.core.errors import InputError

SHOWN_ROWS = 20
READS_NOTHING = "The measure reads nothing from the corpus. Its number must be computed from the data."

_SHOWN_CHARS = 300
_UNKNOWN_TABLE = re.compile(r"Table with name (.+?) does not exist")
_WITHHELD = "Its result is withheld until your conditions are registered."
_TABLE_FUNCTIONS = {"unnest", "range", "generate_series", "json_each", "json_tree"}
_MOST_FOR_ONE_THREAD = 100_000  # rows
_AGGREGATING_MACROS = ("geomean", "geometric_mean", "wavg", "weighted_avg", "json_group_array", "json_group_object")
_AGGREGATES: set[str] = set()


def sealed(database: str, memory: int) -> tuple[Connection, list[str]]:
    """A connection that can reach nothing else and whose settings are locked, and the names of the tables."""
    connection = connect(database, memory // 2, read_only=True)
    tables = [row[0] for row in connection.execute("SHOW TABLES").fetchall()]
    # One thread adds up in one order, and on few rows it is no slower.
    if all(count(connection, table) <= _MOST_FOR_ONE_THREAD for table in tables):
        connection.execute("SET threads = 1")
    connection.execute(
        "SET temp_directory = ''; SET enable_external_access = false;"
        "SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true"
    )
    return connection, tables


class Snapshot:
    def __init__(self, connection: Connection, tables: list[str]) -> None:
        self.connection, self.tables = connection, tables
        self.catalog = name(connection.execute("SELECT current_database()").fetchall()[0][0])
        self.instead: dict[str, str] = {}  # queries that are run in place of a measure's own
        self.was_read = False
        self.opened_a_file = False
        self.asked: dict[str, Node] = {}  # the queries so far, with their parse trees

    @property
    def aggregates(self) -> set[str]:
        if not _AGGREGATES:  # DuckDB is slow to list them
            query = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
            _AGGREGATES.update((row[0] for row in self.connection.execute(query).fetchall()), _AGGREGATING_MACROS)
        return _AGGREGATES

    def select(self, query: str, most: int) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Column names, and up to `most` rows."""
        try:
            tree = self.admit(query)
            relation = self.connection.sql(self.instead.get(query) or without_terminator(query))
            columns, zoned = relation.columns, [str(kind) == "TIMESTAMP WITH TIME ZONE" for kind in relation.types]
            if any(zoned):  # Python could take those only with a further library; the zone is always UTC
                relation = relation.project(", ".join(f"#{n}{'::TIMESTAMP' * one}" for n, one in enumerate(zoned, 1)))
            rows = relation.limit(most).fetchall()
        except (duckdb.Error, RecursionError, UnicodeError) as error:
            raise self.refusal(error) from error
        tables = {table.casefold() for table in self.tables}
        self.was_read = self.was_read or (bool(tables & _sources(tree, {})) and _depends_on_rows(tree))
        return columns, rows

    def columns_if_aggregated(self, query: str) -> list[str] | None:
        """The names that a query with an aggregate would give. It is checked, and not run."""
        try:
            if not aggregates_rows(self.admit(query), self.aggregates):
                return None
            return list(self.connection.sql(without_terminator(query)).columns)
        except (duckdb.Error, RecursionError, UnicodeError) as error:
            raise self.refusal(error) from error

    def file_text(self, path: str) -> str | None:
        self.opened_a_file = True
        found = self.connection.execute(f"SELECT text FROM {name('files')} WHERE path = {literal(path)}").fetchall()
        return found[0][0] if found else None

    def refusal(self, error: Exception) -> InputError:
        """For an unknown table, DuckDB would suggest one of its own."""
        if unknown := _UNKNOWN_TABLE.search(str(error)):
            return InputError(f"There is no table {unknown[1]}. Select from: {', '.join(self.tables)}."[:1500])
        return InputError(str(error)[:1500])

    def admit(self, query: str) -> Node:
        if query not in self.asked:
            self.asked[query] = self._parse(query)
        return self.asked[query]

    def _parse(self, query: str) -> Node:
        found = parsed(self.connection, query)
        if found["error"] and found["error_type"] == "parser":
            raise InputError(f"Parser Error: {found['error_message']}")
        only_select = InputError("Only a single SELECT statement is allowed.")
        if found["error"] or len(found["statements"]) != 1 or "\0" in query:
            raise only_select
        tree: Node = found["statements"][0]["node"]
        for node in nodes(tree):
            if str(node.get("type")).startswith(("INSERT_", "UPDATE_", "DELETE_", "MERGE_", "COPY_")):
                raise only_select
            if node.get("type") == "TABLE_FUNCTION":
                function = node["function"].get("function_name", "")
                if function.lower() not in _TABLE_FUNCTIONS:
                    raise InputError(f"{function}() is not allowed. Select from: {', '.join(self.tables)}.")
        return tree


def run_sql(snapshot: Snapshot, code: str) -> dict[str, Any]:
    columns, rows = snapshot.select(code, SHOWN_ROWS + 1)
    lines = [" | ".join(columns), *(" | ".join(map(shown, row)) for row in rows[:SHOWN_ROWS])]
    if len(rows) > SHOWN_ROWS:
        lines.append(f"[Cut after {SHOWN_ROWS} rows.]")
    output = "\n".join(lines if rows else [*lines, "[No rows.]"])
    if len(rows) == 1 and len(columns) == 1:
        return finding(rows[0][0], output, was_read=snapshot.was_read)
    size = (
        f"{counted(len(rows), 'row') if len(rows) <= SHOWN_ROWS else 'many rows'} of {counted(len(columns), 'column')}"
    )
    return {"output": output, "error": f"A measure is one number, but this gave {size}."}


def run_table(snapshot: Snapshot, code: str, most: int) -> dict[str, Any]:
    columns, rows = snapshot.select(code, most)
    if not snapshot.was_read:
        raise InputError("The table reads nothing from the corpus.")
    return {"columns": columns, "rows": [[_cell(value) for value in row] for row in rows]}


def _cell(value: object) -> float | str | None:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return None if value is None else shown(value)


def finding(value: object, output: str, *, was_read: bool) -> dict[str, Any]:
    """What a measure came to: a value, or the reason why it has none."""
    if not was_read:
        return {"output": output, "error": READS_NOTHING}
    try:
        if isinstance(value, int | float | Decimal) and math.isfinite(value):
            return {"output": output, "value": float(value)}
    except OverflowError:
        value = math.inf
    return {"output": output, "error": f"The measure came to {shown(value)}, which is not a finite number."}


def shown(value: object) -> str:
    text = "NULL" if value is None else " ".join(str(value).split())
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]} [cut]"


def without_terminator(query: str) -> str:
    """A relation wraps its query, which a semicolon before a closing comment would break."""
    encoded = query.encode()  # tokens are placed by the byte
    for start, _ in reversed(duckdb.tokenize(query)):
        if encoded[start : start + 1] == b";":
            encoded = encoded[:start]
        elif not encoded[start:].startswith((b"--", b"/*")):
            break
    return encoded.decode()


def _sources(tree: object, defined: dict[str, set[str]]) -> set[str]:
    """The stored tables that a query draws on. A WITH clause counts only where it is used."""
    if isinstance(tree, dict):
        for entry in tree.get("cte_map", {}).get("map", []):
            defined = defined | {entry["key"].casefold(): _sources(entry["value"], defined)}
        if tree.get("type") == "BASE_TABLE":
            table = tree["table_name"].casefold()
            return {table} if tree["schema_name"] else defined.get(table, {table})
        tree = {key: child for key, child in tree.items() if key != "cte_map"}
    return {table for child in children(tree) for table in _sources(child, defined)}


def _depends_on_rows(tree: Node) -> bool:
    """False for `SELECT 0.9 FROM records`, which names a table and takes nothing from it."""
    return "select_list" not in tree or any(
        node.get("class") in ("COLUMN_REF", "STAR", "WINDOW", "POSITIONAL_REFERENCE")
        or node.get("function_name") in ("count", "count_star", "sum")
        or node.get("type") == "BASE_TABLE"
        for node in nodes(tree["select_list"])
    )


def rows_only(snapshot: Snapshot, language: str, code: str, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Rows are shown. Of anything that could sum them up, only whether it is in order."""
    if language == "sql":
        columns = snapshot.columns_if_aggregated(code)
        if columns is None:
            return {"output": run()["output"]}
        return {"output": f"The query is valid, and gives {counted(len(columns), 'column')}. {_WITHHELD}"}
    try:
        gives = "gives a number" if "value" in run() else "gives no number that could serve as a measure"
    except InputError as error:
        trace, _, message = str(error).rpartition("\n")
        raise InputError(f"{trace}\n{re.sub(r'[0-9]+', '#', message)}".strip()) from error
    return {"output": f"The {'script' if language == 'python' else 'model'} runs, and {gives}. {_WITHHELD}"}
