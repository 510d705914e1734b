"""A Jupyter notebook as its cells and their text output, and an edit of that text put back into the right cells."""

import hashlib
import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from disputatio.core.errors import InputError
from disputatio.core.workspace.formats.encoded import label_of

_HEADER = re.compile(r"# %% \[(?:(code|markdown|raw) cell(?: [\w-]+)?|output)\].*")
_OUTPUT = "# %% [output]"
_GAP = re.compile(r"[\s,:]*")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, and no text may hold them
_TEXTS = ("text/markdown", "text/latex", "text/plain")
# What a browser may run. It is shown wherever it stands.
_ACTIVE = re.compile(
    r"<[\w:]*(script|iframe|frame|object|embed|link|meta|base|form)\b|[\s/\"']on\w+\s*=|(java|ecma)script|srcdoc|_esm",
    re.IGNORECASE,
)


@dataclass
class _Cell:
    header: str
    source: str
    output: list[str]
    start: int = 0  # in the file's text
    end: int = 0

    @property
    def lines(self) -> list[str]:
        """A line of the source that would pass for a header gets one more #."""
        source = re.sub(r"(?m)^(?=#+ %% \[)", "#", self.source).split("\n")
        return [self.header, *source, *([_OUTPUT, *self.output] if self.output else [])]


class Notebook:
    """A ValueError for a text that is no notebook of format 4."""

    def __init__(self, raw: str) -> None:
        self._raw = raw
        self.pictures = 0
        try:
            self._book = json.loads(raw)
            self._start, self._end = _members(raw, raw.index("{"))["cells"]
            spans = _members(raw, self._start).values()
            self._cells = [self._cell(cell, *span) for cell, span in zip(self._book["cells"], spans, strict=True)]
            metadata = dict(self._book.get("metadata") or {})
            metadata.pop("language_info", None)
            kernel = json.dumps((metadata.pop("kernelspec", None) or {}).get("name", "none"))
            rest = {key: value for key, value in self._book.items() if key != "cells"} | {"metadata": metadata}
            self._opening = [f"# A Jupyter notebook, shown by cells. Its kernel is {kernel}.", *_active(rest)]
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(error) from None

    @property
    def text(self) -> str:
        return "\n".join([*self._opening, *(line for cell in self._cells for line in cell.lines)]) + "\n"

    def place(self, line: int) -> tuple[int, int | None]:
        """For a line of `text`: the line of the file, and the number of the cell."""
        line -= len(self._opening) + 1
        for number, cell in enumerate(self._cells if line >= 0 else (), 1):
            if line < len(cell.lines):
                at = cell.start
                if 0 < line <= cell.source.count("\n") + 1:
                    at = _members(self._raw, at)["source"][0]
                    parts = _members(self._raw, at).values() if self._raw[at] == "[" else ()
                    for start, end in parts:
                        at, line = start, line - json.loads(self._raw[start:end]).count("\n")
                        if line <= 0:
                            break
                return self._raw.count("\n", 0, at) + 1, number
            line -= len(cell.lines)
        return 1, None

    def revised(self, text: str) -> str:
        """The file's text. Only the cells that differ are written anew."""
        if text == self.text:
            return self._raw
        opening, cells = _parsed(text)
        if opening != self._opening:
            raise InputError("The edit changes what stands above the notebook's first cell. Only cells can be edited.")
        old, written = self._cells, []
        before, after = ([tuple(cell.lines) for cell in side] for side in (old, cells))
        opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        free = [cell for verb, low, high, _, _ in opcodes if verb != "equal" for cell in old[low:high]]
        for verb, low, high, first, last in opcodes:
            if verb == "equal":
                written += [self._raw[cell.start : cell.end] for cell in old[low:high]]
            for cell in cells[first:last] if verb != "equal" else ():
                alike = [one for one in free if one.header.split()[4:] == cell.header.split()[4:]]
                if cell.header.endswith(" cell]"):  # with no id, it may only take the place of one like it
                    alike = [
                        one
                        for one in alike
                        if one.header == cell.header and (one in old[low:high] or one.lines == cell.lines)
                    ]
                was = max(alike, key=lambda one: (one.output == cell.output, _likeness(one, cell)), default=None)
                free = [one for one in free if one is not was]
                written.append(self._written(cell, was, len(written)))
        gap = self._raw[self._start + 1 : old[0].start] if old else "\n  "
        between = self._raw[old[0].end : old[1].start] if len(old) > 1 else f",{gap}"
        closing = self._raw[old[-1].end : self._end] if old else "\n ]"
        return f"{self._raw[: self._start]}[{gap}{between.join(written)}{closing}{self._raw[self._end :]}"

    def _written(self, cell: _Cell, was: _Cell | None, position: int) -> str:
        if cell.output and cell.output != (was.output if was else []):
            raise InputError("The edit changes a cell's output, which only running the notebook can. Edit its source.")
        kind = cell.header.split()[2].removeprefix("[")
        stored = json.loads(self._raw[was.start : was.end]) if was else {"cell_type": kind, "metadata": {}}
        if not was and self._book.get("nbformat_minor", 0) >= 5:
            stored["id"] = hashlib.sha256(f"{self._raw}{position}".encode(errors="replace")).hexdigest()[:8]
        if kind != "code":
            stored = {key: value for key, value in stored.items() if key not in ("execution_count", "outputs")}
        elif "outputs" not in stored or (was and was.output and not cell.output):
            stored |= {"execution_count": None, "outputs": []}
            stored.pop("attachments", None)
        lines = re.findall(r"[^\n]*\n|[^\n]+", cell.source)
        stored |= {"cell_type": kind, "source": cell.source if isinstance(stored.get("source"), str) else lines}
        indent = re.match(r"\s*\{\n([ \t]*)", self._raw)
        step = indent[1] if indent else None
        is_ascii = self._raw.isascii() and bool(re.search(r"\\u(?!00[0-7])", self._raw))
        text = json.dumps(stored, indent=step, ensure_ascii=is_ascii, sort_keys=not was)
        return text.replace("\n", "\n" + 2 * (step or ""))

    def _cell(self, cell: dict[str, Any], start: int, end: int) -> _Cell:
        tags = (cell.get("metadata") or {}).get("tags")
        header = f"# %% [{cell['cell_type']} cell{' ' + cell['id'] if 'id' in cell else ''}]"
        if not _HEADER.fullmatch(header) or "]" in header[:-1]:
            raise ValueError(header)
        output = [text for one in cell.get("outputs") or () for text in self._output(one)]
        output += [text for bundle in (cell.get("attachments") or {}).values() for text in self._bundle(bundle)]
        lines = [f"#> {line}".rstrip() for text in output for line in _plain(text).splitlines()]
        lines += _active({key: value for key, value in cell.items() if key not in ("source", "outputs", "attachments")})
        source = re.sub("\r\n?", "\n", "".join(cell["source"]))
        if _NO_TEXT.search(source):
            raise ValueError(header)
        return _Cell(header + (f" tags: {json.dumps(tags)}" if tags else ""), source, lines, start, end)

    def _output(self, output: dict[str, Any]) -> Iterator[str]:
        if output["output_type"] == "stream":  # a progress bar writes its line over and over
            yield "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in "".join(output["text"]).split("\n"))
        elif output["output_type"] == "error":
            yield "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
        else:
            yield from self._bundle(output["data"])

    def _bundle(self, forms: dict[str, Any]) -> Iterator[str]:
        """One result comes in several forms. Its plainest text is shown, and the other forms are named."""
        texts = {kind: "".join(form) if _is_text(form) else json.dumps(form) for kind, form in forms.items()}
        shown = next((kind for kind in _TEXTS if kind in texts), "text/html")
        if "text/html" in texts and re.fullmatch(r"<[^\n]*>", texts.get(shown, "")):
            shown = "text/html"  # the plain form only names an object
        for kind, text in texts.items():
            is_encoded = kind.startswith(("image/", "audio/", "video/", "application/pdf")) and "svg" not in kind
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
            if kind == shown or _is_active(f"{kind} {text}"):
                yield text
            elif is_encoded or not kind.startswith("text/"):
                self.pictures += 1
                named = f"[{kind} left out: {len(text):,} characters, {digest}]"
                yield (label_of(text, kind) or text) if is_encoded and kind != "application/pdf" else named


def _plain(output: str) -> str:
    return _NO_TEXT.sub("\ufffd", _COLOURS.sub("", output))


def _is_text(form: object) -> bool:
    return isinstance(form, str) or (isinstance(form, list) and all(isinstance(line, str) for line in form))


def _is_active(text: str) -> bool:
    plain = html.unescape(text)
    return bool(_ACTIVE.search(plain) or "javascript:" in re.sub(r"\s|\\[tnr]", "", plain).lower())


def _active(metadata: object) -> list[str]:
    text = json.dumps(metadata)
    return [f"#> metadata: {text}"] if _is_active(re.sub(r"\\[tnrf]", " ", text)) else []


def _likeness(one: _Cell, other: _Cell) -> int:
    return len(set(one.source.split()) & set(other.source.split()))


def _members(raw: str, at: int) -> dict[object, tuple[int, int]]:
    """Where each value of the JSON object or list at `at` starts and ends, by its key or its position."""
    spans: dict[object, tuple[int, int]] = {}
    decoder, is_object, at = json.JSONDecoder(), raw[at] == "{", at + 1

    def skipped(at: int) -> int:
        gap = _GAP.match(raw, at)
        return gap.end() if gap else at

    while raw[at := skipped(at)] not in "]}":
        key, at = decoder.raw_decode(raw, at) if is_object else (len(spans), at)
        start, at = skipped(at), decoder.raw_decode(raw, skipped(at))[1]
        spans[key] = start, at
    return spans


def _parsed(text: str) -> tuple[list[str], list[_Cell]]:
    """The lines above the first cell, and the cells."""
    sections: list[list[str]] = [[]]
    for line in text.removesuffix("\n").split("\n"):
        if _HEADER.fullmatch(line):
            sections.append([])
        sections[-1].append(line)
    cells: list[_Cell] = []
    for header, *lines in sections[1:]:
        if not header.startswith(_OUTPUT):
            cells.append(_Cell(header, re.sub(r"(?m)^#(?=#+ %% \[)", "", "\n".join(lines)), []))
        elif cells:
            cells[-1].output += filter(str.strip, lines)
    return sections[0], cells
