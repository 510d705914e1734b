"""A corpus's profile, for the console, the report and the `profile` command."""

from typing import Any

from disputatio.core.base.plain import counted, one_line
from disputatio.core.corpus import account as corpus
from disputatio.core.engine.blocks import Block, Bullets, Paragraph, Table

_TABLES, _COLUMNS = 30, 60


def profile_blocks(account: corpus.Account, *, whole: bool = False) -> tuple[Block, ...]:
    """Unless `whole`, very long lists are cut, and the blocks say so."""
    blocks: list[Block] = [Paragraph(text=f"{account.summary()}.")]
    tables = account.tables if whole else account.tables[:_TABLES]
    for table in tables:
        rows = _rows(table)
        shown = rows if whole else rows[:_COLUMNS]
        size = f"{counted(table.rows, 'row')} of {counted(len(rows), 'column')}"
        cut = f" (the first {len(shown)} are shown)" if len(shown) < len(rows) else ""
        blocks.append(Paragraph(text=f"Table {table.name}: {size}{cut}, from {corpus.some(table.paths)}"))
        headings = ("Column", "Type", "Missing", "Distinct", "Values") if table.profile else ("Column", "Type")
        blocks.append(Table(columns=headings, rows=tuple(shown)))
    remarks = account.warnings(len(account.notes)) if whole else account.warnings()
    if left_out := len(account.tables) - len(tables):
        remarks.insert(0, f"And {counted(left_out, 'more table')}, which `disputatio profile` lists.")
    if whole:  # a run says which of them it applied
        remarks += account.sampling_hints()
    return (*blocks, Bullets(items=tuple(remarks))) if remarks else tuple(blocks)


def profile_json(account: corpus.Account) -> dict[str, Any]:
    tables = [
        {
            "name": table.name,
            "rows": table.rows,
            "paths": table.paths,
            "columns": [_column_json(column) for column in table.profile],
            "hints": [{"sampling": sampling, "reason": why} for sampling, why in table.structure.hints.items()],
        }
        for table in account.tables
    ]
    return {
        "format": 1,
        "tables": tables,
        "notes": account.notes,
        "skipped": account.skipped,
        "unreadable": [rows.model_dump() for rows in account.unreadable],
    }


def _column_json(column: corpus.Column) -> dict[str, Any]:
    return column.model_dump() | {"commonest": [{"value": value, "count": times} for value, times in column.commonest]}


def _rows(table: corpus.Table) -> list[tuple[str, ...]]:
    if not table.profile:
        return list(table.columns.items())
    return [
        (
            column.name,
            one_line(column.type, 40),
            _missing(column.missing, table.rows),
            column.distinct_text(),
            column.values_text(),
        )
        for column in table.profile
    ]


def _missing(missing: int, rows: int) -> str:
    if not missing:
        return "0"
    share = missing / rows
    return f"{missing:,} ({'<1%' if share < 0.01 else '>99%' if 0.99 < share < 1 else f'{share:.0%}'})"
