"""What a corpus holds and what was left out of it: for the journal, for prompts and for the user."""

import hashlib

from pydantic import BaseModel, ConfigDict

from disputatio.core.base.plain import counted, one_line
from disputatio.core.corpus.dialect import name

TEXT_TABLES = ("files", "lines")

_OUTLINE_CHARS = 40_000
_LISTED, _NOTES = 10, 30


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Column(Frozen):
    """What one column holds, taken by itself."""

    name: str
    type: str
    missing: int
    distinct: int
    approximate: bool = False  # `distinct` is an estimate
    low: str | None = None
    high: str | None = None
    commonest: tuple[tuple[str, int], ...] = ()  # values, and how often each occurs

    def distinct_text(self) -> str:
        return f"about {self.distinct:,}" if self.approximate else f"{self.distinct:,}"

    def values_text(self) -> str:
        """The commonest values if they are all there is, or else the range, or else a few of the commonest."""
        listed = ", ".join(f"{one_line(value) or '(blank)'} ({times:,})" for value, times in self.commonest)
        repeats = any(times > 1 for _, times in self.commonest)
        if len(self.commonest) == self.distinct and (repeats or self.low is None or self.distinct == 1):
            return listed
        if self.low is not None:
            return f"{self.low} to {self.high}"
        return f"{listed}, …" if listed else ""


class Structure(Frozen):
    """The ways in which a table's rows may be other than an independent sample."""

    times: tuple[tuple[str, ...], ...] = ()  # the likeliest first; one time may span several columns
    units: tuple[str, ...] = ()  # columns whose values recur
    counts: str = ""  # the column that says for how many cases a row stands
    sampled: tuple[str, ...] = ()  # of text: the files whose lines are a sample, as those of a log are

    @property
    def hints(self) -> dict[str, str]:
        """Each sampling that may apply, as `--sampling` takes it, and why."""
        if self.sampled:
            return {"rows": f"the lines of {some(list(self.sampled))} are taken as a sample"}
        counts = f"{self.counts} looks like a count, so each row may stand for that many cases"
        return {
            **({f"counts:{self.counts}": counts} if self.counts else {}),
            **{f"series:{','.join(time)}": f"{' with '.join(time)} looks like a time" for time in self.times},
            **{f"cluster:{unit}": f"the values of {unit} recur, so rows may belong together" for unit in self.units},
        }


class Table(Frozen):
    name: str
    rows: int
    columns: dict[str, str]  # name -> DuckDB type
    sample: list[list[str | None]]
    paths: list[str]
    profile: tuple[Column, ...] = ()  # empty in the runs of the first release
    structure: Structure = Structure()

    @property
    def is_text(self) -> bool:
        """No table of data is given one of these names."""
        return self.name in TEXT_TABLES

    def missing(self) -> dict[str, int]:
        return {column.name: column.missing for column in self.profile if column.missing}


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

    def outline(self, *, rows: bool = True) -> str:
        """For prompts: each table's profile and a few rows. When room runs out, its columns, or only its name."""
        blocks, room = [], _OUTLINE_CHARS
        for table in self.tables:
            heading = f"Table {table.name}: {counted(table.rows, 'row')}"
            named = f"{heading}, from {some(table.paths)}"
            sample = _sample(table) if rows else []
            forms = ([named, *_profile(table), *sample], [named, _columns(table), *sample], [named, _columns(table)])
            fitting = (block for form in forms if len(block := "\n".join(form)) <= room)
            blocks.append(next(fitting, f"{heading}; DESCRIBE it for its columns."))
            room -= len(blocks[-1])
        return "\n\n".join([*blocks, "\n".join(self.warnings())]).strip()

    def sampling_hints(self) -> list[str]:
        return [
            f"In {table.name}, {reason} ({sampling})."
            for table in self.tables
            for sampling, reason in table.structure.hints.items()
        ]

    def summary(self) -> str:
        """One line for the user."""
        tables = some([f"{table.name} ({counted(table.rows, 'row')})" for table in self.tables])
        return f"Loaded {counted(len(self.hashes), 'file')}: {tables}"

    def warnings(self, most: int = _NOTES) -> list[str]:
        """Skipped files, unreadable rows and notes, a line each; long lists are counted."""
        lines = []
        if self.skipped:
            reasons = some([f"{path} ({reason})" for path, reason in self.skipped.items()])
            lines.append(f"Skipped {counted(len(self.skipped), 'file')}: {reasons}")
        if self.unreadable:
            places = some([f"{rows.count:,} in {rows.path} (first at row {rows.first[0]})" for rows in self.unreadable])
            lines.append(f"{counted(sum(rows.count for rows in self.unreadable), 'row')} could not be read: {places}")
        lines += self.notes[:most]
        if len(self.notes) > most:
            lines.append(f"And {counted(len(self.notes) - most, 'more note')}, which `disputatio profile` lists.")
        return lines

    @property
    def fingerprint(self) -> str:
        """The same for the same contents, whatever the files are called."""
        return hashlib.sha256(" ".join(sorted(set(self.hashes.values()))).encode()).hexdigest()[:16]

    def changed_since(self, earlier: "Account") -> list[str]:
        """Files whose content differs, or that came or went."""
        return sorted({path for path, _ in self.hashes.items() ^ earlier.hashes.items()})


def _profile(table: Table) -> list[str]:
    if not table.profile:
        return [_columns(table)]
    lines = ["Columns:"]
    for column in table.profile:
        missing = f"{column.missing:,} missing" if column.missing else ""
        facts = "; ".join(filter(None, [missing, f"{column.distinct_text()} distinct", column.values_text()]))
        lines.append(f"- {_declared(column.name, column.type)}: {facts}")
    return lines


def _columns(table: Table) -> str:
    return "Columns: " + ", ".join(_declared(column, kind) for column, kind in table.columns.items())


def _declared(column: str, kind: str) -> str:
    return f"{column if column.isidentifier() else name(column)} {one_line(kind, 400)}"


def _sample(table: Table) -> list[str]:
    rows = [" | ".join("NULL" if cell is None else one_line(cell) for cell in row) for row in table.sample]
    return ["First rows:", *rows] if rows else []


def some(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else "")
