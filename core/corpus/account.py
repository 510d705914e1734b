"""What a corpus holds and what was left out of it: for the journal, for prompts and for the user."""

from pydantic import BaseModel, ConfigDict

from disputatio.core.corpus.dialect import name
from disputatio.core.plain import counted, one_line

_OUTLINE_CHARS = 40_000
_LISTED = 10


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Table(Frozen):
    name: str
    rows: int
    columns: dict[str, str]  # name -> DuckDB type
    sample: list[list[str | None]]
    paths: list[str]


class UnreadableRows(Frozen):
    path: str
    count: int
    first: list[int]  # a few of their numbers


class Account(Frozen):
    tables: list[Table] = []
    skipped: dict[str, str] = {}  # path -> reason
    unreadable: list[UnreadableRows] = []
    notes: list[str] = []  # choices made in reading, such as which row is the header
    hashes: dict[str, str] = {}  # path -> SHA-256, for each file that was loaded

    def outline(self) -> str:
        """For prompts: the schema, row counts and a few rows."""
        blocks = [_outline(table) for table in self.tables]
        room = _OUTLINE_CHARS
        for position, table in enumerate(self.tables):
            room -= len(blocks[position])
            if room < 0:
                blocks[position] = f"Table {table.name}: {counted(table.rows, 'row')}; DESCRIBE it for its columns."
        return "\n\n".join([*blocks, "\n".join(self.warnings())]).strip()

    def summary(self) -> str:
        """One line for the user."""
        tables = some([f"{table.name} ({counted(table.rows, 'row')})" for table in self.tables])
        return f"Loaded {counted(len(self.hashes), 'file')}: {tables}"

    def warnings(self) -> list[str]:
        """Skipped files, unreadable rows and notes, a line each; long lists are counted."""
        lines = []
        if self.skipped:
            reasons = some([f"{path} ({reason})" for path, reason in self.skipped.items()])
            lines.append(f"Skipped {counted(len(self.skipped), 'file')}: {reasons}")
        if self.unreadable:
            places = some([f"{rows.count:,} in {rows.path} (first at row {rows.first[0]})" for rows in self.unreadable])
            lines.append(f"{counted(sum(rows.count for rows in self.unreadable), 'row')} could not be read: {places}")
        lines += self.notes[:_LISTED]
        if len(self.notes) > _LISTED:
            lines.append(f"There are {counted(len(self.notes) - _LISTED, 'more note')} in the journal.")
        return lines

    def changed_since(self, earlier: "Account") -> list[str]:
        """Files whose content differs, or that came or went."""
        return sorted({path for path, _ in self.hashes.items() ^ earlier.hashes.items()})


def _outline(table: Table) -> str:
    columns = ", ".join(
        f"{column if column.isidentifier() else name(column)} {one_line(kind, 400)}"
        for column, kind in table.columns.items()
    )
    rows = [" | ".join("NULL" if cell is None else one_line(cell) for cell in row) for row in table.sample]
    heading = f"Table {table.name}: {counted(table.rows, 'row')}, from {some(table.paths)}"
    return "\n".join([heading, f"Columns: {columns}", *["First rows:"] * bool(rows), *rows])


def some(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else "")
