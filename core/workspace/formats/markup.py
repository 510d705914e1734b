"""How a document's meaning is written as text, whichever format it came in."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

CPU_SECONDS = 30
DAMAGED = "is damaged, or too large to read. Open it and save it again, or export it as text."
ENCRYPTED = "is encrypted. Save a copy with no password."
UNKNOWN_SIGN = "sign that has no known letter|signs that have no known letter"

# Fonts that draw other signs for the usual codes: from 0x20, from 0xA0, and the few of Wingdings that mean something.
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
)
_SIGNS = {
    "symbol": dict(enumerate(_SYMBOL[0], 0x20)) | dict(enumerate(_SYMBOL[1], 0xA0)) | {0xF1: "⟩", 0xF2: "∫"},
    "wingdings": dict(zip(b" JLlno\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", " ☺☹●■☐▪☐➢←→➔✗✓☒☑", strict=True)),
}


class Refusal(Exception):
    """Its message follows the file's name."""


def over_limit(verb: str, limit: str) -> Refusal:
    return Refusal(f"{verb} over the limit of {limit}. Give a part of it.")


class Run(NamedTuple):
    text: str
    script: str = ""  # ^ for raised text, and _ for lowered
    struck: bool = False
    hidden: bool = False


def signs(text: str, font: str) -> str:
    """What a font of symbols shows for these codes. Other fonts show them as they are."""
    if not re.fullmatch(r"symbol(mt)?|w[ie][nb]g?dings ?\d?", font := font.lower()):
        return text
    known = _SIGNS.get(font.removesuffix("mt"), {})
    return re.sub("[ -\xff\uf020-\uf0ff]", lambda code: known.get(ord(code[0]) & 0xFF, "\ufffd"), text)


def marked(runs: Iterable[Run]) -> str:
    """As in `10^6`, `H_(2)O`, `~~not~~` and `[hidden: text]`."""
    parts = []
    for (struck, hidden), alike in groupby(runs, lambda run: run[2:]):
        text = ""
        for script, same in reversed([(key, list(same)) for key, same in groupby(alike, lambda run: run.script)]):
            piece = "".join(run.text for run in same)
            is_plain = re.fullmatch(r"\s*[-−+]?[^\W_]+\s*", piece) and not (piece[-1] + text[:1]).isalnum()
            is_plain = is_plain or (not text and piece.isalnum())
            text = (_around(piece, *((script, "") if is_plain else (f"{script}(", ")"))) if script else piece) + text
        text = _around(text, "~~", "~~") if struck else text
        parts.append(_around(text, "[hidden: ", "]") if hidden else text)
    return "".join(parts)


def _around(text: str, before: str, after: str) -> str:
    return text.replace(words, f"{before}{words}{after}", 1) if (words := text.strip()) else text


def table(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows]
    first, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([first, "|" + "---|" * width, *rest])
