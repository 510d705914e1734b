"""Blocks as Markdown that also reads well in a terminal. Outside text stays as typed, and cannot start a line."""

import re
from collections.abc import Iterable

from disputatio.core.plain import one_line, visible
from disputatio.core.run import blocks
from disputatio.core.views.report import Report

CHECK_MARKS = {True: "✓ passed", False: "✗ failed", None: "– not judged"}


def gauge_line(gauge: blocks.Gauge) -> str:
    value = "no number" if gauge.value is None else f"{gauge.value:.4g}"
    marks = "; ".join(f"{mark.label} if {mark.op} {mark.value:g}" for mark in gauge.marks)
    return f"{gauge.label + ': ' if gauge.label else ''}{value} ({marks})"


def _row(cells: Iterable[str]) -> str:
    escaped = (re.sub(r"(\\*)\|", r"\1\1\\|", one_line(cell)) for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _item(text: str) -> str:
    return f"- {one_line(text)}"


def block_markdown(block: blocks.Block) -> str:
    match block:
        case blocks.Paragraph():
            return one_line(block.text)
        case blocks.Quote():
            return "\n".join(f"> {line}".rstrip() for line in visible(block.text).strip("\n").split("\n"))
        case blocks.Bullets():
            return "\n".join(map(_item, block.items))
        case blocks.Pairs():
            return "\n".join(_item(f"**{name}**: {value}") for name, value in block.items)
        case blocks.Table():
            return "\n".join([_row(block.columns), "|" + "---|" * len(block.columns), *map(_row, block.rows)])
        case blocks.Code():
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", block.text))])
            return f"{fence}{block.language}\n{visible(block.text).rstrip(chr(10))}\n{fence}"
        case blocks.Checklist():
            notes = ((check, f": {check.note}" if check.note else "") for check in block.items)
            return "\n".join(_item(f"{CHECK_MARKS[check.passed]} · {check.label}{note}") for check, note in notes)
        case blocks.Gauge():
            return one_line(gauge_line(block))


def sections_markdown(sections: Iterable[blocks.Section]) -> str:
    parts: list[str] = []
    for section in sections:
        parts.extend([f"## {one_line(section.title)}", *filter(None, map(block_markdown, section.blocks))])
    return "\n\n".join(parts) + "\n"


def report_markdown(report: Report) -> str:
    head = f"# {one_line(report.title)}\n\n**{report.standing}**: {one_line(report.headline)}"
    return f"{head}\n\n{sections_markdown(report.sections)}"
