"""What a method tells the views. They draw these without knowing any method's rules."""

from typing import Annotated, Any, Literal

from pydantic import Field

from disputatio.core.base.stored import Stored

Tone = Literal["open", "pending", "good", "bad", "warn", "muted"]
Shape = Literal["bars", "line", "scatter"]
LEDGER_ORDER = 50
CHART_ROWS = 200


class Paragraph(Stored):
    """One line in the product's own voice. Long outside text belongs in a `Quote`."""

    kind: Literal["paragraph"] = "paragraph"
    text: str


class Quote(Stored):
    kind: Literal["quote"] = "quote"
    text: str


class Bullets(Stored):
    kind: Literal["bullets"] = "bullets"
    items: tuple[str, ...]


class Pairs(Stored):
    kind: Literal["pairs"] = "pairs"
    items: tuple[tuple[str, str], ...]


class Table(Stored):
    kind: Literal["table"] = "table"
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    aligned: bool = False  # its columns are padded in Markdown, to be read in a terminal


class Chart(Table):
    """A table to be drawn. A view that cannot draw shows it as the table that it is.

    The first column runs along the axis, and each other column of numbers is a series. A further column of words
    splits the rows into series instead. An empty cell is a missing value.
    """

    kind: Literal["chart"] = "chart"  # type: ignore[assignment]
    shape: Shape
    title: str = ""
    rows: tuple[tuple[str, ...], ...] = Field(max_length=CHART_ROWS)
    bounds: tuple[str, str] | None = None  # the two columns that hold the ends of each row's error bar
    from_zero: bool = False  # both scales include zero, so that ratios can be read off


class Code(Stored):
    kind: Literal["code"] = "code"
    text: str
    language: str = ""


class Check(Stored):
    label: str
    passed: bool | None
    note: str = ""


class Checklist(Stored):
    kind: Literal["checklist"] = "checklist"
    items: tuple[Check, ...]


class Mark(Stored):
    """A threshold: values that satisfy `op value` count as `tone`."""

    op: Literal["<", "<=", ">", ">=", "==", "!="]
    value: float
    label: str
    tone: Tone


class Gauge(Stored):
    """A number against its thresholds. Gauges that follow each other are drawn as one picture."""

    kind: Literal["gauge"] = "gauge"
    label: str = ""
    value: float | None
    marks: tuple[Mark, ...]
    interval: tuple[float, float] | None = None
    verdict: str = ""  # a word shown beside it
    tone: Tone | None = None  # of the number and its verdict; without it, that of the threshold which all of it meets


Block = Annotated[
    Paragraph | Quote | Bullets | Pairs | Table | Chart | Code | Checklist | Gauge, Field(discriminator="kind")
]


class Section(Stored):
    """A part of the report, and a board in the console. A later one with the same id replaces it."""

    id: str
    title: str
    blocks: tuple[Block, ...]
    order: int = 10  # below LEDGER_ORDER it comes before the ledger


class Entry(Stored):
    """A row of the ledger: an objection, a divergence, a prediction or a hypothesis."""

    id: str
    text: str
    title: str = ""  # a short form of the text, for lists
    status: str
    tone: Tone
    rank: str = ""  # its severity or type
    evidence: str = ""  # a few words on what code checked
    gauge: Gauge | None = None
    flag: str = ""  # a word shown beside the status, such as "deadlock"
    settled: bool = False
    group: str = ""  # tells entries apart where ids start again, as in each round
    data: dict[str, Any] = {}  # more keys for this entry in the JSON result


class Side(Stored):
    statement: str
    source: str
    confidence: float = 0.5
    when: str = ""  # the condition under which it holds
    evidence: tuple[str, ...] = ()


class Memory(Stored):
    """What `--remember` files: one side is a claim, more are a contradiction, and conditions make a mirror pair."""

    topic: str
    sides: tuple[Side, ...]


class Outcome(Stored):
    name: str
    settled: bool  # decides between exit 0 and exit 1
    headline: str  # the result in a sentence or two; the report opens with it
    memories: tuple[Memory, ...] = ()
    verdict: str = ""  # shown in place of a name that would mislead: a loop converges on a refutation too
    tone: Tone | None = None  # of the verdict; without it, `settled` decides


class MethodInfo(Stored):
    """The part of a method's declaration that views need, kept so that they never ask the method."""

    name: str
    seats: tuple[str, str]
    ledger: str
    phases: tuple[str, ...]
    acts: tuple[str, ...]
