"""Blocks as Markdown that also reads well in a terminal. Outside text stays text: no HTML, image, link or @mention."""

import re
from collections.abc import Iterable, Iterator

from disputatio.core.base.plain import one_line, visible
from disputatio.core.engine import blocks
from disputatio.core.report.contents import Report

CHECK_MARKS = {True: "✓ passed", False: "✗ failed", None: "– not judged"}

_LIVE = r"<(?![\s=\d]|$)|&(?=#?\w+;)|(?<=!)\[|(?<=\])[(:]|(?<![A-Za-z0-9])@(?=\w)"
_ANY_LIVE = re.compile(rf"{_LIVE}|```|~~~")
_TO_ESCAPE = re.compile(rf"{_LIVE}|\\(?=[!-/:-@\[-`{{-~]|$)|`|~(?=~~)|(?<![A-Za-z0-9])_(?=_?[A-Za-z]\w*__)")
_ESCAPES = {"<": "&lt;", "&": "&amp;", "@": "@\u200b"}  # a backslash does not stop a mention on GitHub
# A span that every renderer takes for one: a backtick that follows an address or a bracket may belong to that.
_SPAN = re.compile(r"(?<!\S)([(\"'*_]*)((`{1,2})(?!`)(?:[^`|]|(?<!`)(?!\3(?!`))`+(?!`)){1,500}?(?<!`)\3(?!`))")
_FENCE = re.compile(r"(`{3,20})[\w+-]*")


def inert(line: str) -> str:
    """One line that renders as text, with its code spans. Emphasis is left alone, but for names like __init__."""
    parts, done = [], 0
    for span in _SPAN.finditer(line):
        parts += [_escaped(line[done : span.start(2)]), span[2]]
        done = span.end()
    return "".join([*parts, _escaped(line[done:])])


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\{found[0]}", text)


def _line(text: str) -> str:
    """As typed, where nothing in it could come alive."""
    line = one_line(text)
    return inert(line) if _ANY_LIVE.search(line) else line


def code_span(text: str) -> str:
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    if len(ticks) > 20:  # renderers give up on very long runs
        return _escaped(one_line(text))
    return f"{ticks} {one_line(text)} {ticks}" if "`" in text or not text.strip() else f"`{one_line(text)}`"


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{visible(text).rstrip(chr(10))}\n{fence}"


def _quoted(text: str) -> Iterator[str]:
    """A fence at the margin is kept, with the code in it as typed."""
    fence, is_live = "", _ANY_LIVE.search(text)
    for line in visible(text).strip("\n").split("\n"):
        if fence and re.fullmatch(rf"\s*{fence}+\s*", line):
            yield fence
            fence = ""
        elif not fence and (opening := _FENCE.fullmatch(line.rstrip())):
            fence = opening[1]
            yield line
        else:
            yield inert(line) if is_live and not fence else line


def gauge_line(gauge: blocks.Gauge) -> str:
    line = "no number" if gauge.value is None else f"{gauge.value:.4g}"
    if gauge.interval:
        line += f", interval {gauge.interval[0]:.4g} to {gauge.interval[1]:.4g}"
    if gauge.verdict:
        line += f": {gauge.verdict}"
    if gauge.marks:
        line += f" ({'; '.join(f'{mark.label} if {mark.op} {mark.value:g}' for mark in gauge.marks)})"
    return f"{gauge.label}: {line}" if gauge.label else line


def _cell(text: str) -> str:
    return re.sub(r"(\\*)\|", r"\1\1\\|", _line(text))


def _table(table: blocks.Table) -> str:
    rows = [list(map(_cell, row)) for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) if table.aligned else 0 for column in zip(*rows, strict=False)]
    first, *rest = (f"| {' | '.join(map(str.ljust, row, [*widths, *[0] * len(row)]))} |" for row in rows)
    return "\n".join([first, "|" + "".join(f"{'-' * max(width + 2, 3)}|" for width in widths), *rest])


def _item(text: str) -> str:
    return f"- {_line(text)}"


def _paragraph(text: str) -> str:
    return re.sub(r"^(?=#{1,6} |>)", r"\\", _line(text))


def block_markdown(block: blocks.Block) -> str:
    match block:
        case blocks.Paragraph():
            return _paragraph(block.text)
        case blocks.Quote():
            return "\n".join(f"> {line}".rstrip() for line in _quoted(block.text))
        case blocks.Bullets():
            return "\n".join(map(_item, block.items))
        case blocks.Pairs():
            return "\n".join(_item(f"**{name}**: {value}") for name, value in block.items)
        case blocks.Chart():
            return "\n\n".join(filter(None, [_paragraph(block.title), _table(block)]))
        case blocks.Table():
            return _table(block)
        case blocks.Code():
            return code_block(block.text, re.sub(r"[^\w+-]", "", block.language))
        case blocks.Checklist():
            notes = ((check, f": {check.note}" if check.note else "") for check in block.items)
            return "\n".join(_item(f"{CHECK_MARKS[check.passed]} · {check.label}{note}") for check, note in notes)
        case blocks.Gauge():
            return _paragraph(gauge_line(block))


def sections_markdown(sections: Iterable[blocks.Section]) -> str:
    parts: list[str] = []
    for section in sections:
        parts.extend([f"## {_line(section.title)}", *filter(None, map(block_markdown, section.blocks))])
    return "\n\n".join(parts) + "\n"


def report_markdown(report: Report) -> str:
    head = f"# {_line(report.title)}\n\n{_line(f'**{report.standing}**: {report.headline}')}"
    return f"{head}\n\n{sections_markdown(report.sections)}"
