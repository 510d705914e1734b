"""A program: reads a PDF or a .docx from stdin, and prints its text as Markdown or the reason why it cannot.

It imports nothing of ours, and bounds its own memory and time in case its parent dies."""

import io
import logging
import math
import re
import sys
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

MAX_PAGES = 500
MAX_UNPACKED_BYTES = 128 * 2**20
MAX_CHARS = 4_000_000
MEMORY_BYTES = 2**30
CPU_SECONDS = 30
REFUSED = 3  # the exit code when it prints a reason in place of the text

_TABLE_SECONDS = 10  # finding a PDF's tables takes a second reading, which a long one goes without
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_UNSHOWN = (f"{_W}del", f"{_W}moveFrom", "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback")
_MARKS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": None, "\r": None})
_BULLET = re.compile(r"[^\w#%]|\w{1,2}[.)]")
_TOO_LARGE = "Give a part of it."


class Refusal(Exception):
    """Its message follows the file's name."""


def _table(rows: list[list[str]]) -> list[str]:
    width = max(map(len, rows))
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows]
    first, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return [first, "|" + "---|" * width, *rest]


def _squeezed(text: str) -> str:
    return "".join(text.split())


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError

    try:
        reader = PdfReader(io.BytesIO(data))
        is_locked = reader.is_encrypted and not reader.decrypt("")
    except DependencyError:
        is_locked = True
    if is_locked:
        raise Refusal("is encrypted. Save a copy with no password.")
    if len(reader.pages) > MAX_PAGES:
        raise Refusal(f"has {len(reader.pages):,} pages, over the limit of {MAX_PAGES}. {_TOO_LARGE}")
    pages = [_page(page) for page in reader.pages]
    if not any(text.strip() for text, _ in pages):
        raise Refusal("has no text: it may be a scan. Run it through OCR first.")
    sizes = Counter[int]()
    for _, pieces in pages:
        for size, text in pieces:
            sizes[size] += len(text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    levels = sorted((size for size in sizes if size >= 1.15 * body), reverse=True)
    parts = []
    for number, (page, (text, pieces)) in enumerate(zip(reader.pages, pages, strict=True), 1):
        if text.strip():
            headings = {_squeezed(words): min(levels.index(size) + 1, 6) for size, words in pieces if size in levels}
            parts.append("\n".join(_page_lines(text, headings, _rows(page))))
        elif (drawn := page.get_contents()) is not None and drawn.get_data().strip():
            parts.append(f"[Page {number} has no text: it may be a scan.]")
    return "\n\n".join(parts)


def _page(page: Any) -> tuple[str, list[tuple[int, str]]]:
    """Its text, and each piece of a line with the size of its letters."""
    pieces: list[tuple[int, str]] = []

    def visit(text: str, placing: list[float], matrix: list[float], font: object, size: float) -> None:
        points = round(abs(size or 0) * math.hypot(*matrix[2:4]) * math.hypot(*placing[2:4]))
        pieces.extend((points, line) for line in text.split("\n") if line.strip())

    return page.extract_text(visitor_text=visit), pieces


def _rows(page: Any) -> dict[str, list[str]]:
    """The lines that wide gaps divide into cells."""
    if time.process_time() > _TABLE_SECONDS:
        return {}
    try:
        lines = page.extract_text(extraction_mode="layout").split("\n")
    except Exception:  # the plain reading stands
        return {}
    rows = (re.split(" {3,}", line.strip()) for line in lines)
    return {_squeezed("".join(cells)): cells for cells in rows if len(cells) > 1 and not _BULLET.fullmatch(cells[0])}


def _page_lines(text: str, headings: dict[str, int], rows: dict[str, list[str]]) -> Iterator[str]:
    lines = [line.rstrip() for line in text.strip().split("\n")]
    for width, group in groupby(_joined(lines, rows), key=lambda line: len(rows.get(_squeezed(line), ()))):
        run = list(group)
        if width and len(run) > 1:
            yield from _table([rows[_squeezed(line)] for line in run])
        else:
            yield from (f"{'#' * n} {line.strip()}" if (n := headings.get(_squeezed(line))) else line for line in run)


def _joined(lines: list[str], rows: dict[str, list[str]]) -> Iterator[str]:
    """Some writers give each cell a line of its own."""
    widths = sorted({len(cells) for cells in rows.values()}, reverse=True)
    at = 0
    while at < len(lines):
        count = next(
            (
                n
                for n in widths
                if rows.get(_squeezed("".join(lines[at : at + n]))) == [*map(str.strip, lines[at : at + n])]
            ),
            1,
        )
        yield " ".join(lines[at : at + count])
        at += count


def docx_text(data: bytes) -> str:
    from docx import Document
    from docx.oxml.parser import parse_xml

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()  # zipfile gives no more of a member than its stated size
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise Refusal(f"unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MB. {_TOO_LARGE}")
        if any(member.flag_bits & 1 for member in members):
            raise Refusal("is encrypted. Save a copy with no password.")
        asides = [
            (found[1], parse_xml(archive.read(member)))
            for member in members
            if (found := re.fullmatch(r"word/(header|footer|footnote|endnote|comment)(s|\d*)\.xml", member.filename))
        ]
    document = Document(io.BytesIO(data))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    blocks = list(_blocks(document.element.body, styles))
    if not blocks:
        raise Refusal("has no text: it may be empty, or a scan. Run a scan through OCR first.")
    for kind, part in asides:
        for note in [part] if kind in ("header", "footer") else part:
            if text := " ".join(_blocks(note, styles)):
                blocks.append(f"[{' '.join(filter(None, [kind, note.get(f'{_W}id')]))}: {text}]")
    return "\n\n".join(blocks)


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    for element in _children(parent, "p", "tbl"):
        if element.tag == f"{_W}tbl":
            rows = [list(_cells(row, styles)) for row in _children(element, "tr")]
            if any(cell for row in rows for cell in row):
                yield "\n".join(_table(rows))
        elif text := "".join(_words(element)).strip():
            yield _lead_in(element, styles) + text


def _children(parent: Any, *tags: str) -> Iterator[Any]:
    """Also those inside wrappers such as content controls."""
    for child in parent:
        if child.tag in [f"{_W}{tag}" for tag in tags]:
            yield child
        elif child.tag not in _UNSHOWN:
            yield from _children(child, *tags)


def _cells(row: Any, styles: dict[str, str]) -> Iterator[str]:
    for cell in _children(row, "tc"):
        yield " ".join(_blocks(cell, styles))
        yield from [""] * (min(int(_value(cell, f"{_W}tcPr/{_W}gridSpan") or 1), 63) - 1)


def _value(element: Any, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else str(found.get(f"{_W}val", ""))


def _lead_in(paragraph: Any, styles: dict[str, str]) -> str:
    style = styles.get(_value(paragraph, f"{_W}pPr/{_W}pStyle") or "", "")
    if heading := re.fullmatch(r"heading ([1-9])|title", style):
        return "#" * min(int(heading[1] or 1), 6) + " "
    depth = _value(paragraph, f"{_W}pPr/{_W}numPr/{_W}ilvl")
    if depth is not None or style.startswith(("list bullet", "list number")):
        return "  " * min(int(depth or 0), 8) + "- "
    return ""


def _words(element: Any) -> Iterator[str]:
    """As if tracked changes were accepted. The text of a box is included."""
    for child in element:
        if child.tag == f"{_W}t" or str(child.tag).endswith("/math}t"):
            yield child.text or ""
        elif child.tag in _MARKS:
            yield _MARKS[child.tag]
        elif reference := re.search(r"}(footnote|endnote|comment)Reference$", str(child.tag)):
            yield f"[{reference[1]} {child.get(f'{_W}id')}]"
        elif child.tag not in (*_UNSHOWN, f"{_W}pPr"):
            yield "\n" if child.tag == f"{_W}p" else ""
            yield from _words(child)


def _set_limits() -> None:
    with suppress(ImportError, ValueError, OSError):  # the parent's clock remains
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS + 1, CPU_SECONDS + 1))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def read(data: bytes, kind: str) -> str:
    try:
        text = pdf_text(data) if kind == "pdf" else docx_text(data)
    except Refusal:
        raise
    except Exception as error:  # a damaged file can make either library raise anything
        if isinstance(error, MemoryError) or type(error).__name__ == "LimitReachedError":
            raise Refusal(f"unpacks to over the limit of what can be read. {_TOO_LARGE}") from None
        raise Refusal("is damaged. Open it and save it again, or export it as text.") from None
    if len(text) > MAX_CHARS:
        raise Refusal(f"has over the limit of {MAX_CHARS:,} characters. {_TOO_LARGE}")
    return text.translate(_LIGATURES) + "\n"


if __name__ == "__main__":
    _set_limits()
    logging.disable()
    try:
        sys.stdout.buffer.write(read(sys.stdin.buffer.read(), sys.argv[1]).encode(errors="replace"))
    except Refusal as refusal:
        print(refusal, end="")
        sys.exit(REFUSED)
