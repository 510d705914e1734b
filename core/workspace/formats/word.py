"""A Word document as Markdown, with its tracked changes accepted."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from docx import Document
from docx.oxml.parser import parse_xml

from disputatio.core.workspace.formats.markup import (
    ENCRYPTED,
    UNKNOWN_SIGN,
    Refusal,
    Run,
    marked,
    over_limit,
    signs,
    table,
)

MAX_UNPACKED_BYTES = 128 * 2**20

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_UNSHOWN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OBJECTS = {
    "pic": "picture",
    "imagedata": "picture",
    "chart": "chart",
    "relIds": "diagram",
    "altChunk": "attached file",
    "OLEObject": "embedded object",
    "control": "ActiveX field",
}
_PARTS_OF_FORMULAS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "lim": "_({})", "mr": "[{}]"}
_DELIMITERS = (("beg", "("), ("sep", "|"), ("end", ")"))
_FORMATS = ("position", "vertAlign", "strike", "dstrike", "vanish", "color")
_PARTS = re.compile(r"word/(header|footer|footnote|endnote|comment|numbering)s?\d*\.xml")
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v"}


def markdown(data: bytes, lost: Counter[str]) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()  # zipfile gives no more of a member than its stated size
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise over_limit("unpacks to", f"{MAX_UNPACKED_BYTES // 2**20} MB")
        if any(member.flag_bits & 1 for member in members):
            raise Refusal(ENCRYPTED)
        if b"purl.oclc.org/ooxml" in archive.read("_rels/.rels"):
            raise Refusal("is saved as Strict Open XML, which cannot be read. Save it as an ordinary Word document.")
        parts = [
            (found[1], parse_xml(archive.read(member)))
            for member in members
            if (found := _PARTS.fullmatch(member.filename))
        ]
    document = Document(io.BytesIO(data))
    reader = _Reader(document.styles.element, dict(parts).get("numbering", ()), lost)
    blocks = list(reader.blocks(document.element.body))
    if all(re.fullmatch(r"(\[picture\]|\s)*", block) for block in blocks):
        raise Refusal("has no text: it may be empty, or a scan. Run a scan through OCR first.")
    for kind, part in parts:
        for note in [part] if kind in ("header", "footer") else part:
            if text := " ".join(reader.blocks(note)):
                blocks.append(f"[{' '.join(filter(None, [kind, note.get(f'{_W}id')]))}: {text}]")
    text = "\n\n".join(blocks)
    lost[UNKNOWN_SIGN] += text.count("\ufffd")
    return text


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, path: str, otherwise: str = "") -> str:
    """Of the element at this path, whatever its namespace. One with no value is a switch, and is on."""
    found = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    if found is None:
        return otherwise
    values = (str(value) for key, value in found.items() if key.endswith(("}val", "}ascii", "}asciiTheme")))
    return next(values, "" if path.endswith("rFonts") else "1")


def _children(parent: Any, *tags: str) -> Iterator[Any]:
    """Also those inside wrappers such as content controls."""
    for child in parent:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSHOWN:
            yield from _children(child, *tags)


class _Reader:
    def __init__(self, styles: Any, numbering: Any, lost: Counter[str]) -> None:
        self._styles = {style.get(f"{_W}styleId"): style for style in _children(styles, "style")}
        self._lists = {one.get(f"{_W}numId"): one for one in _children(numbering, "num")}
        self._shapes = {one.get(f"{_W}abstractNumId"): one for one in _children(numbering, "abstractNum")}
        self._counts: dict[object, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self._lost = lost

    def blocks(self, parent: Any) -> Iterator[str]:
        for element in _children(parent, "p", "tbl", "altChunk"):
            if _tag(element) == "tbl":
                rows = [list(self._cells(row)) for row in _children(element, "tr") if not _value(row, "trPr/del")]
                if any(cell for row in rows for cell in row):
                    yield table(rows)
                continue
            styles = self._inherited(_value(element, "pPr/pStyle"))
            text = marked(self._runs([element] if _tag(element) == "altChunk" else element, styles, Run(""))).strip()
            label = self._label([element, *styles]) if text or not _value(element, "pPr/rPr/del") else ""
            heading = re.fullmatch(r"heading ([1-9])|title", _value(styles[0], "name").lower()) if styles else None
            if text:
                yield ("#" * min(int(heading[1] or 1), 6) + f" {label.lstrip()}" if heading else label) + text

    def _cells(self, row: Any) -> Iterator[str]:
        yield from [""] * min(int(_value(row, "trPr/gridBefore", "0")), 63)
        for cell in _children(row, "tc"):
            yield " ".join(self.blocks(cell))
            yield from [""] * (min(int(_value(cell, "tcPr/gridSpan", "1")), 63) - 1)

    def _inherited(self, id: str) -> list[Any]:
        """A style, and those that it is based on."""
        styles: list[Any] = []
        while (style := self._styles.get(id)) is not None and style not in styles:
            styles.append(style)
            id = _value(style, "basedOn")
        return styles

    def _label(self, sources: list[Any]) -> str:
        """The number or the bullet of a list's item. Word stores no number, so the items are counted."""
        id, depth = (_first(sources, f"pPr/numPr/{key}") for key in ("numId", "ilvl"))
        if (own := self._lists.get(id)) is None:
            return ""
        shape = self._shapes.get(_value(own, "abstractNumId"))
        if linked := self._inherited(_value(shape, "numStyleLink")):
            shape = self._shapes.get(_value(self._lists.get(_first(linked, "pPr/numPr/numId")), "abstractNumId"))
        levels = {
            int(one.get(f"{_W}ilvl", 0)): one for one in _children([*(() if shape is None else shape), own], "lvl")
        }
        at, counts = min(int(depth or 0), 8), self._counts.setdefault(shape, {})
        restart = _first([one for one in own if one.get(f"{_W}ilvl") == str(at)], "startOverride")
        counts[at] = counts[at] + 1 if at in counts else int(_value(levels.get(at), "start", "0"))
        if restart and (id, at) not in self._begun:
            counts[at] = int(restart)
        self._begun.add((id, at))
        for deeper in [level for level in counts if level > at]:
            del counts[deeper]
        if _value(levels.get(at), "numFmt", "bullet") == "bullet":
            return "  " * at + "- "

        def number(place: re.Match[str]) -> str:
            level = levels.get(int(place[1]) - 1)
            count = counts.setdefault(int(place[1]) - 1, int(_value(level, "start", "0")))
            return _numeral(count, "decimal" if _value(levels[at], "isLgl") else _value(level, "numFmt"))

        label = re.sub(r"%(\d)", number, _value(levels[at], "lvlText"))
        return "  " * at + f"{label} " if label else ""

    def _runs(self, parent: Any, styles: list[Any], look: Run, font: str = "") -> Iterator[Run]:
        for child in parent:
            tag = _tag(child)
            if tag == "t":
                yield look._replace(text=signs(child.text or "", font))
            elif tag == "sym":
                yield look._replace(text=signs(chr(int(child.get(f"{_W}char"), 16)), child.get(f"{_W}font", "")))
            elif tag in _MARKS:
                yield look._replace(text=_MARKS[tag])
            elif tag in ("footnoteReference", "endnoteReference", "commentReference"):
                yield Run(f"[{tag.removesuffix('Reference')} {child.get(f'{_W}id')}]")
            elif tag in _OBJECTS:
                self._lost[_OBJECTS[tag]] += 1
                yield Run(f"[{_OBJECTS[tag]}]")
            elif tag == "checkBox":
                yield Run("☒" if _is_on(_value(child, "checked") or _value(child, "default")) else "☐")
            elif tag == "ddList":
                entries = [entry.get(f"{_W}val") for entry in _children(child, "listEntry")]
                yield from map(Run, entries[int(_value(child, "result", "0")) :][:1])
            elif tag == "oMath":
                yield Run(self._formula(child))
            elif tag == "txbxContent":
                yield Run("\n" + "\n".join(self.blocks(child)) + "\n")
            elif tag == "r":
                sources = [child, *self._inherited(_value(child, "rPr/rStyle")), *styles]
                yield from self._runs(child, styles, _look(sources), _first(sources, "rPr/rFonts"))
            elif tag not in _UNSHOWN:
                yield from self._runs(child, styles, look, font)

    def _formula(self, element: Any) -> str:
        """On one line, as in `(a+b)/(2)`."""
        tag = _tag(element)
        if tag == "t" or tag.endswith("Pr") or tag in _UNSHOWN:
            return element.text or "" if tag == "t" else ""
        parts = [text for child in element if (text := self._formula(child))]
        if tag == "d":
            before, between, after = (_value(element, f"dPr/{key}Chr", sign) for key, sign in _DELIMITERS)
            return before + between.join(parts) + after
        if tag == "nary":
            return _value(element, "naryPr/chr", "∫") + "".join(parts[:-1]) + " " + "".join(parts[-1:])
        if tag in ("rad", "acc", "bar"):
            name = {"rad": "root" if len(parts) > 1 else "√", "bar": "bar"}.get(tag) or "accent" + _value(
                element, "accPr/chr", "^"
            )
            return f"{name}({', '.join(parts)})"
        text = {"mr": ", ", "eqArr": "; ", "func": " "}.get(tag, "").join(parts)
        return _PARTS_OF_FORMULAS.get(tag, "{}").format(text) if text else ""


def _first(sources: list[Any], path: str) -> str:
    return next((value for source in sources if (value := _value(source, path))), "")


def _is_on(value: str) -> bool:
    return value not in ("", "0", "false", "off")


def _look(sources: list[Any]) -> Run:
    """A run's own format comes before that of its styles."""
    settings = {_tag(one) for source in sources for one in source.iterfind("{*}rPr/*")}
    get = {key: _first(sources, f"rPr/{key}") if key in settings else "" for key in _FORMATS}
    raised = float(re.sub("[a-z]", "", get["position"]) or 0)  # in half points; a slight shift only aligns
    script = {"superscript": "^", "subscript": "_"}.get(
        get["vertAlign"], "^" if raised > 3 else "_" if raised < -3 else ""
    )
    is_hidden = _is_on(get["vanish"]) or (get["color"].upper() == "FFFFFF" and not _may_have_ground(sources))
    return Run("", script, _is_on(get["strike"]) or _is_on(get["dstrike"]), is_hidden)


def _may_have_ground(sources: list[Any]) -> bool:
    """Whether white letters may stand on a colour."""
    around = list(sources[0].iterancestors())
    shades = (shade for source in (*sources, around[0]) for shade in source.iterfind("{*}*/{*}shd"))
    return (
        any(_tag(one) in ("tc", "txbxContent", "hdr", "ftr") for one in around)
        or _tag(around[-1][0]) == "background"
        or any(shade.get(f"{_W}fill", "auto").upper() not in ("AUTO", "FFFFFF") for shade in shades)
        or bool(_first(sources, "rPr/highlight"))
    )


def _numeral(number: int, form: str) -> str:
    text = f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith("Letter") and 0 < number < 1_000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4_000:
        text = ""
        for worth, letters in (_ROMAN | {4: "iv", 1: "i"}).items():
            text, number = text + letters * (number // worth), number % worth
    return text.upper() if form.startswith("upper") else text
