"""How measures and the corpus are shown, in the console and the report alike."""

from collections.abc import Sequence

from disputatio.core.corpus.account import Account, some
from disputatio.core.methods.measuring.replies import Condition, Taken
from disputatio.core.plain import one_line
from disputatio.core.run.blocks import Block, Bullets, Code, Gauge, Mark, Paragraph, Table, Tone

_LISTED_TABLES = 30


def number_text(value: float) -> str:
    """Six digits, and all those before the point of a count."""
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def result_words(taken: Taken) -> str:
    if taken.value is None:
        return f"unverified: {one_line(taken.error, 300)}" if taken.error else "deferred"
    return number_text(taken.value) + " (entered by the moderator)" * (taken.by == "moderator")


def gauge(value: float | None, *thresholds: tuple[Condition, str, Tone], label: str = "") -> Gauge:
    marks = [Mark(op=when.op, value=when.value, label=meaning, tone=tone) for when, meaning, tone in thresholds]
    return Gauge(label=label, value=value, marks=tuple(marks))


def measure_blocks(taken: Taken, label: str = "Measure") -> tuple[Block, ...]:
    code = [Code(text=taken.measure.code, language=taken.measure.language)] if taken.measure else []
    return (Paragraph(text=f"{label}: {result_words(taken)}"), *code)


def account_blocks(account: Account, reloads: Sequence[str]) -> tuple[Block, ...]:
    rows = [
        (table.name, f"{table.rows:,}", some(list(table.columns)), some(table.paths))
        for table in account.tables[:_LISTED_TABLES]
    ]
    remarks = (*account.warnings(), *reloads)
    return (
        Paragraph(text=f"{account.summary()}."),
        Table(columns=("Table", "Rows", "Columns", "From"), rows=tuple(rows)),
        *([Bullets(items=remarks)] if remarks else []),
    )
