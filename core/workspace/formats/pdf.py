"""A PDF as Markdown. PDFium finds the letters; where they stand tells what is raised, struck, hidden or in a table."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from disputatio.core.workspace.formats.layout import Letter, Line, Rule, lines_of, page_text
from disputatio.core.workspace.formats.markup import ENCRYPTED, UNKNOWN_SIGN, Refusal, over_limit, signs

MAX_PAGES = 500

_MATH_FONT = re.compile("CMEX|CMMI|Math|STIX|MT-?Extra", re.IGNORECASE)
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_PARTS = (attrgetter("real"), attrgetter("imag"))
_PIXELS = 1_000  # along the longer side of a page, to see whether a text shows


def markdown(data: bytes, lost: Counter[str]) -> str:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Refusal(ENCRYPTED) from None
        raise
    if len(document) > MAX_PAGES:
        raise over_limit(f"has {len(document):,} pages,", str(MAX_PAGES))
    document.init_forms()
    lost["form of the kind XFA"] += document.get_formtype() > raw.FORMTYPE_ACRO_FORM
    lost["attached file"] += document.count_attachments()
    pages = []
    for page in document:
        pages.append(_Page(page, lost).read())
        page.close()
    sizes = Counter[int]()
    for line in (line for lines, _ in pages for line in lines):
        sizes[line.size] += len(line.text)
    if not sizes:
        raise Refusal("has no text: it may be a scan. Run it through OCR first.")
    levels = sorted((size for size in sizes if size >= 1.15 * sizes.most_common(1)[0][0]), reverse=True)
    parts = []
    for number, (lines, asides) in enumerate(pages, 1):
        if asides and not lines:
            lost["page with no text, which may be a scan|pages with no text, which may be scans"] += 1
            asides = [f"[Page {number} has no text: it may be a scan.]"]
        parts.append("\n".join([*page_text(lines, levels), *asides]))
    text = "\n\n".join(filter(None, parts))
    lost[UNKNOWN_SIGN] += text.count("\ufffd")
    return text


class _Look(NamedTuple):
    size: float
    direction: complex
    font: str
    hidden: bool


class _Found(NamedTuple):
    text: str
    origin: complex
    low: complex  # two corners of its box
    high: complex
    look: _Look


def _is_near(found: _Found, start: complex, end: complex) -> bool:
    middle = (start + end) / 2
    return found.low.imag < middle.imag < found.high.imag or (
        found.look.direction.imag != 0 and found.low.real < middle.real < found.high.real
    )


def _numbers(function: Callable[..., int], kind: Any, count: int, *arguments: Any) -> list[Any]:
    """What PDFium gives through pointers."""
    values = [kind() for _ in range(count)]
    function(*arguments, *values)
    return [value.value for value in values]


def _string(function: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := function(*arguments, None, 0))
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())


class _Page:
    """Points are complex numbers, so that one product turns a page that lies on its side."""

    def __init__(self, page: Any, lost: Counter[str]) -> None:
        self._page, self._lost = page, lost
        self._text = page.get_textpage()
        self._looks: dict[bytes, _Look] = {}
        self._strokes: list[tuple[complex, complex]] = []
        self._strikes: list[tuple[complex, complex]] = []  # those strokes that are no side of a shape
        self._fields: list[tuple[str, complex, complex]] = []
        self._asides: list[str] = []

    def read(self) -> tuple[list[Line], list[str]]:
        """Its lines, and what stands beside them: comments, and the names of pictures."""
        self._draw()
        self._annotate()
        found = list(self._words())
        directions = Counter(look.direction for *_, look in found)
        turn = directions.most_common(1)[0][0].conjugate() if found else 1
        letters = []
        for text, origin, one, other, look in found:
            own = look.direction.conjugate()
            left, right = sorted(((one * own).real, (other * own).real))
            letters.append(Letter(text, left, right, round((origin * own).imag, 1), look.size, look.hidden))
        rules, strikes = (
            [Rule.between(a * turn, b * turn) for a, b in some] for some in (self._strokes, self._strikes)
        )
        fields = [(text, Rule.between(one * turn, other * turn)) for text, one, other in self._fields]
        has_formulas = any(_MATH_FONT.search(look.font) for look in self._looks.values())
        self._lost["page's layout of formulas|pages' layouts of formulas"] += has_formulas
        if not found and self._strokes:
            self._asides.append("[drawing]")
        return lines_of(letters, rules, strikes, fields), self._asides

    def _words(self) -> Iterator[_Found]:
        """Letter by letter only where a word may not be all alike, since that takes several times as long."""
        page = self._text.raw
        codes = (raw.FPDFText_GetUnicode(page, at) for at in range(self._text.count_chars()))
        text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        for word in re.finditer(r"([^ \t\r\n]+)([ \t]?)", text):
            start, end = word.span(1)
            is_one = bytes(raw.FPDFText_GetTextObject(page, start)) == bytes(raw.FPDFText_GetTextObject(page, end - 1))
            found = self._found(word[1], start, end - 1) if is_one else None
            if found and not any(_is_near(found, *ends) for ends in self._strikes):
                yield found
            else:
                for at in range(start, end):
                    if letter := self._found(text[at], at, at):
                        yield (found := letter)
            if found and word[2]:
                yield found._replace(text=" ")

    def _found(self, text: str, first: int, last: int) -> _Found | None:
        page, x, y, one, other = self._text.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_RECTF()
        if not (owner := raw.FPDFText_GetTextObject(page, first)):
            return None
        look = self._looks.get(bytes(owner)) or self._looks.setdefault(bytes(owner), self._look(first, owner))
        raw.FPDFText_GetCharOrigin(page, first, x, y)
        raw.FPDFText_GetLooseCharBox(page, first, one)
        raw.FPDFText_GetLooseCharBox(page, last, other)
        if raw.FPDFText_HasUnicodeMapError(page, first) == 1:
            text = "\ufffd" * len(text)
        elif not text.isprintable():  # 2 is a hyphen at the end of a line
            text = re.sub("[\uf020-\uf0ff]", lambda sign: signs(sign[0], look.font.removeprefix("Open")), text)
            text = re.sub("[\0-\x1f\ue000-\uf8ff]", "\ufffd", text.replace("\2", "-"))
        low = complex(min(one.left, other.left), min(one.bottom, other.bottom))
        high = complex(max(one.right, other.right), max(one.top, other.top))
        return _Found(text, complex(x.value, y.value), low, high, look)

    def _look(self, at: int, owner: Any) -> _Look:
        matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(200)
        raw.FPDFText_GetMatrix(self._text, at, matrix)
        raw.FPDFText_GetFontInfo(self._text, at, name, len(name), None)
        size = raw.FPDFText_GetFontSize(self._text, at)
        along = complex(matrix.a, matrix.b) * math.copysign(1, size) or 1
        size = abs(size * (matrix.a * matrix.d - matrix.b * matrix.c) / abs(along))
        *colour, alpha = _numbers(raw.FPDFText_GetFillColor, ctypes.c_uint, 4, self._text, at)
        is_unpainted = raw.FPDFTextObj_GetTextRenderMode(owner) in (3, 7) or min(colour) > 235 or alpha < 20
        origin = _numbers(raw.FPDFText_GetCharOrigin, ctypes.c_double, 2, self._text, at)
        left, bottom, right, top = self._bounds
        is_outside = not (left - size <= origin[0] <= right and bottom - size <= origin[1] <= top)
        hidden = size < 1.5 or is_outside or (is_unpainted and not self._shows(at))
        direction = complex(round((along / abs(along)).real, 1), round((along / abs(along)).imag, 1))
        return _Look(size, direction / abs(direction), name.value.decode("latin-1").rpartition("+")[2], hidden)

    @cached_property
    def _bounds(self) -> Any:
        return self._page.get_bbox()

    @cached_property
    def _picture(self) -> Any:
        return self._page.render(scale=_PIXELS / max(self._page.get_size()), grayscale=True)

    def _shows(self, at: int) -> bool:
        """White text shows on a dark ground, and the invisible text of a scan stands for what is under it."""
        picture, last = self._picture, min(at + 2, self._text.count_chars() - 1)
        place = picture.get_posconv(self._page).to_bitmap
        left, bottom, right, top = self._text.get_charbox(at, loose=True)
        reach = (right - left) * (last - at)  # the first letter may be a space
        (x0, x1), (y0, y1) = map(sorted, zip(place(left, bottom), place(right + reach, top), strict=True))
        rows = range(max(y0, 0), min(y1 + 1, picture.height))
        greys = [
            grey
            for y in rows
            for grey in memoryview(picture.buffer).cast("B")[y * picture.stride :][max(x0, 0) : x1 + 1]
        ]
        return bool(greys) and max(greys) - min(greys) > 30

    def _draw(self) -> None:
        curves = 0
        for thing in self._page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]):
            if thing.type == raw.FPDF_PAGEOBJ_IMAGE:
                self._asides.append("[picture]")
                continue
            matrix, holder = thing.get_matrix(), thing.container
            while holder:
                matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
            shapes: list[list[complex]] = []
            for at in range(min(raw.FPDFPath_CountSegments(thing), 2_000)):
                segment = raw.FPDFPath_GetPathSegment(thing, at)
                point = complex(*matrix.on_point(*_numbers(raw.FPDFPathSegment_GetPoint, ctypes.c_float, 2, segment)))
                if not shapes or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
                    shapes.append([])
                shapes[-1].append(point)
            for shape in shapes:
                steps = [(a, b, min(abs((b - a).real), abs((b - a).imag)) < 0.5) for a, b in pairwise(shape)]
                straight = [(a, b) for a, b, is_straight in steps if is_straight and abs(b - a) > 2]
                curves += sum(abs(b - a) > 8 for a, b, is_straight in steps if not is_straight)
                self._strokes += straight
                if min(max(map(part, shape)) - min(map(part, shape)) for part in _PARTS) < 2.5:
                    self._strikes += straight[:1]
        self._asides = [*self._asides[:1], *(["[drawing]"] if curves > 2 else [])]
        self._lost["page's pictures or drawings|pages' pictures or drawings"] += bool(self._asides)

    def _annotate(self) -> None:
        form = self._page.formenv
        for at in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note, box = raw.FPDFPage_GetAnnot(self._page, at), raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(note, box)
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind == raw.FPDF_ANNOT_WIDGET:
                value = _string(raw.FPDFAnnot_GetStringValue, note, b"V")
                if form and raw.FPDFAnnot_GetFormFieldType(form, note) in _BOXES:
                    value = "x" if raw.FPDFAnnot_IsChecked(form, note) else ""
                elif form:
                    value = _chosen(form, note) or _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
                self._fields.append((f"[{value or ' '}]", complex(box.left, box.bottom), complex(box.right, box.top)))
            elif kind != raw.FPDF_ANNOT_POPUP and (text := _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")):
                self._asides += [f"[comment: {text}]"] * (kind != raw.FPDF_ANNOT_LINK)
            for part in range(raw.FPDFAnnot_CountAttachmentPoints(note)) if kind == raw.FPDF_ANNOT_STRIKEOUT else ():
                raw.FPDFAnnot_GetAttachmentPoints(note, part, quad := raw.FS_QUADPOINTSF())
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                self._strikes.append((complex(min(xs), sum(ys) / 4), complex(max(xs), sum(ys) / 4)))
            raw.FPDFPage_CloseAnnot(note)


def _chosen(form: Any, note: Any) -> str:
    """A list shows the labels of its choices, and stores their codes."""
    chosen = [
        at for at in range(raw.FPDFAnnot_GetOptionCount(form, note)) if raw.FPDFAnnot_IsOptionSelected(form, note, at)
    ]
    return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, note, at) for at in chosen)
