"""The rows of a reply's form, drawn."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from disputatio.tui.seat.brief import Brief
from disputatio.tui.seat.rows import Path, Row
from disputatio.tui.seat.shape import Shape
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs
from disputatio.tui.widgets.fields import choices_line

_WIDEST_LABEL = 22
_MOST_LINES = 6  # of one text
_SIDES = {"old": styles.BAD, "new": styles.GOOD}  # of an edit


def choices_of(shape: Shape) -> list[Any]:
    return [None, *shape.choices] if shape.nullable else list(shape.choices)


def word_for(choice: Any) -> str:
    if isinstance(choice, bool):
        return "yes" if choice else "no"
    return "none" if choice is None else str(choice)


def _value(row: Row) -> Text:
    if row.shape.kind == "choice":
        return choices_line([word_for(choice) for choice in choices_of(row.shape)], word_for(row.value))
    if row.is_missing:
        return Text.styled("needed", f"italic {styles.WARN}")
    if row.value in (None, ""):
        return Text.styled("empty", f"italic {styles.MUTED}")
    lines = str(row.value).strip("\n").split("\n")
    shown = untrusted.text("\n".join(lines[:_MOST_LINES]), _SIDES.get(str(row.path[-1]), ""))
    if len(lines) > _MOST_LINES:
        shown.append(f"\n… and {len(lines) - _MOST_LINES:,} more lines", styles.MUTED)
    return shown


def _passage(row: Row, brief: Brief, widest: int, edits: Path | None) -> Passage:
    margin = Text("  " * row.depth)
    match row.kind:
        case "title" if not row.depth:
            return heading(row.label)
        case "item" if row.id:
            first, _, rest = brief.about(row.id).partition("\n")
            words = [untrusted.text(first, "bold"), *([untrusted.text(rest, styles.MUTED)] if rest else [])]
            return hanging(margin, Text("\n").join(words))
        case "title" | "item":
            return hanging(margin, untrusted.line(row.label, "bold"))
        case "add":
            what = "Add another" if row.value else f"Add {row.label.lower()}"
            what = "Edit the subject" if row.path == edits else what
            return hanging(margin, Text.assemble(("+ ", styles.KEY), untrusted.line(what, styles.ACCENT)))
        case "more":
            return hanging(margin, untrusted.line(f"▸ more: {row.label}", styles.MUTED))
    label = untrusted.line(row.label, styles.MUTED)
    label.truncate(max(widest, label.cell_len) + 2, pad=True)
    return hanging(margin + label, _value(row))


def form_passages(rows: Sequence[Row], brief: Brief, edits: Path | None = None) -> tuple[list[Passage], dict[int, Row]]:
    """All that is drawn, and the rows that the cursor can rest on by their places in it.

    `edits` is the list that is made by editing the subject.
    """
    widths: dict[object, int] = {}
    for row in rows:
        if row.kind == "field" and len(row.label) <= _WIDEST_LABEL:
            widths[row.path[:-1]] = max(widths.get(row.path[:-1], 0), len(row.label))
    passages, stops = paragraphs(brief.summary, styles.MUTED), {}
    for before, row in zip([None, *rows], rows, strict=False):
        if before is None or (len(row.path) == 1 and (row.kind == "title" or before.depth > row.depth)):
            passages.append(gap())
        if row.kind not in ("title", "item"):
            stops[len(passages)] = row
        passages.append(_passage(row, brief, widths.get(row.path[:-1], 0), edits))
    return passages, stops
