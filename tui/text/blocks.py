"""A method's blocks, drawn. Each becomes passages, so that a long one costs only what is in view."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from disputatio.core.engine import blocks
from disputatio.tui.text import styles, untrusted
from disputatio.tui.text.charts import chart_lines
from disputatio.tui.text.code import Painter
from disputatio.tui.text.gauges import gauge_passage
from disputatio.tui.text.passages import Passage, gap, hanging, heading, paragraphs

_CHECKS = {True: ("passed", "good"), False: ("failed", "bad"), None: ("not judged", "muted")}
_WIDEST_NAME = 22


def _chart(block: blocks.Chart, width: int) -> list[Text] | Group | Table:
    if lines := chart_lines(block, width):
        return lines
    return Group(untrusted.text(block.title, "bold"), _table(block, width)) if block.title else _table(block, width)


def _table(block: blocks.Table, width: int) -> Table:
    if width < 14 * len(block.columns) and any(sum(map(len, row)) + 3 * len(row) > width for row in block.rows):
        return _records(block)
    wraps = any(sum(map(len, row)) + 3 * len(row) > width for row in block.rows)
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, border_style=styles.MUTED, show_lines=wraps)
    for name in block.columns:
        table.add_column(untrusted.text(name), overflow="fold")
    for row in block.rows:
        table.add_row(*map(untrusted.text, row))
    return table


def _records(block: blocks.Table) -> Table:
    """A table too wide for the screen, a row at a time."""
    grid = Table.grid(padding=(0, 2))
    for number, row in enumerate(block.rows):
        if number:
            grid.add_row()
        for name, cell in zip(block.columns, row, strict=False):
            if cell:
                grid.add_row(untrusted.text(name, styles.MUTED), untrusted.text(cell))
    return grid


def _code(block: blocks.Code) -> Iterator[Passage]:
    lines = block.text.rstrip("\n").split("\n")
    if block.language != "diff":
        yield from Painter(" " * len(lines), lines, block.language).passages()
        return
    path = ""
    for is_body, group in groupby(lines, lambda line: line[:1] in "+- " and not line.startswith(("--- a/", "+++ b/"))):
        rows = list(group)
        if is_body:
            yield from Painter([row[:1] or " " for row in rows], [row[1:] for row in rows], path).passages()
        else:
            names = (re.match(r"(?:\+\+\+ b/|@@ (?!-))([^:]*)", row) for row in rows)
            path = next((name[1] for name in names if name), path)
            yield from paragraphs("\n".join(rows), styles.ACCENT)


def _pairs(block: blocks.Pairs) -> Iterator[Passage]:
    names = [untrusted.line(name, styles.MUTED) for name, _ in block.items]
    widest = max((name.cell_len for name in names), default=0)
    for name, (_, value) in zip(names, block.items, strict=True):
        if widest > _WIDEST_NAME:
            yield hanging(Text(), Text.assemble(name, "  ", untrusted.text(value)))
        else:
            yield hanging(name + " " * (widest + 2 - name.cell_len), untrusted.text(value))


def _checklist(block: blocks.Checklist) -> Iterator[Passage]:
    marks = [styles.status(*_CHECKS[check.passed]) for check in block.items]
    widest = max((mark.cell_len for mark in marks), default=0)
    for mark, check in zip(marks, block.items, strict=True):
        words = Text.assemble(untrusted.text(check.label, "bold"), "  ", untrusted.text(check.note))
        yield hanging(mark + " " * (widest + 2 - mark.cell_len), words)


def block_passages(block: blocks.Block) -> list[Passage]:
    match block:
        case blocks.Paragraph():
            return paragraphs(block.text)
        case blocks.Quote():
            rule = Text("▎ ", styles.MUTED)
            return [
                hanging(rule, line, rule) for line in untrusted.text(block.text.strip("\n")).split(allow_blank=True)
            ]
        case blocks.Bullets():
            return [hanging(Text("• ", styles.MUTED), untrusted.text(item)) for item in block.items]
        case blocks.Pairs():
            return list(_pairs(block))
        case blocks.Table():
            words = "\n".join(" ".join(row) for row in (block.columns, *block.rows))
            if isinstance(block, blocks.Chart):
                return [Passage(partial(_chart, block), untrusted.editable(f"{block.title}\n{words}"))]
            return [Passage(partial(_table, block), untrusted.editable(words))]
        case blocks.Code():
            return list(_code(block))
        case blocks.Checklist():
            return list(_checklist(block))
        case blocks.Gauge():
            return [gauge_passage(block)]


def blocks_passages(blocks: Iterable[blocks.Block]) -> list[Passage]:
    return [passage for block in blocks for passage in (gap(), *block_passages(block))][1:]


def sections_passages(sections: Iterable[blocks.Section]) -> list[Passage]:
    parts = ((gap(), heading(section.title), *blocks_passages(section.blocks)) for section in sections)
    return [passage for part in parts for passage in part][1:]
