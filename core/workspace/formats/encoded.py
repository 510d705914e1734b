"""Pictures and the like that stand in a text as base64. Each is shown as a short name, and put back after an edit.

Nothing is left out that could be run: not text, a program or an archive, nor data of an unknown kind in a file of code.
"""

import base64
import hashlib
import re

from disputatio.core.errors import InputError

_LEAST_CHARS, _MOST_WORDS = 1_000, 2_000
_B64 = "[A-Za-z0-9+/]"
_ONE_LINE = rf"{_B64}{{{_LEAST_CHARS},}}+={{0,2}}"
_WRAPPED = rf"{_B64}{{60,}}+(?:(?:\n|\\n|&#10;| ) *+{_B64}{{60,}}+){{12,}}+={{0,2}}"
_NOT_RUN = re.compile(r"\.(md|markdown|rst|txt|adoc|org|tex|eml|log|csv|tsv)$", re.IGNORECASE)
_MARKUP = re.compile(r"\.(svg|html?|xml|ipynb|fod[tsp])$", re.IGNORECASE)
_DECLARED = re.compile(
    r"data:((?:image|audio|video|font)/[\w.+-]+|application/[\w-]*font[\w-]*)(;[\w=-]+)*;base64,\s*$"
)
_MEDIA = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF|wOF[F2]|OTTO|\0\x01\0\0|ID3|OggS|fLaC|....ftyp", re.DOTALL)
_MAY_RUN = re.compile(  # programs, archives, compressed data and pickles
    rb"\x7fELF|MZ|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|\0asm|#!|%PDF-|\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd"
    rb"|\x78[\x01\x5e\x9c\xda]|\x80[\x02-\x05]|\xac\xed|.\0[ -~]\0[ -~]\0"
)
_NAME = re.compile(r"\[[\w/.+ -]+ left out: [\d,]+ characters, [0-9a-f]{12}")


def shortened(text: str, name: str) -> tuple[str, dict[str, str]]:
    """The text with as many lines as before, and what each name in it stands for."""
    is_prose = bool(_NOT_RUN.search(name)) and not text.startswith("#!")
    forms = f"{_ONE_LINE}|{_WRAPPED}" if is_prose or _MARKUP.search(name) else _ONE_LINE
    left_out: dict[str, str] = {}

    def replaced(run: re.Match[str]) -> str:
        declared = _DECLARED.search(text, max(run.start() - 100, 0), run.start())
        label = label_of(run[0], declared[1] if declared else "", may_be_unknown=is_prose)
        if label is None or label in text:
            return run[0]
        left_out[shown := label + "\n…" * run[0].count("\n")] = run[0]
        return shown

    return re.sub(rf"(?<!{_B64})(?<!\\)(?:{forms})", replaced, text), left_out


def label_of(encoded: str, kind: str, *, may_be_unknown: bool = False) -> str | None:
    """None if the data must be shown. Any words inside it are, since a picture can carry a script."""
    digits = re.sub(r"\\n|&#10;|[^A-Za-z0-9+/]", "", encoded)
    data = base64.b64decode(digits[: len(digits) // 4 * 4])
    is_opaque = may_be_unknown and len(set(digits)) > 50  # unlike hexadecimal digits, or a gene
    if _MAY_RUN.match(data) or re.search(rb"PK(\x03\x04[\x0a\x14\x2d]\0|\x05\x06\0\0)", data):
        return None
    if not (kind or is_opaque or _MEDIA.match(data)) or "svg" in kind:
        return None
    words = b" ".join(re.findall(rb"[\t-\r -~]{24,}", data)).decode()
    if len(words) > min(_MOST_WORDS, len(data) // 2) or "\ufffd" not in data[:-4].decode(errors="replace").replace(
        "\0", "\ufffd"
    ):
        return None
    inside = f"; it holds the text {words!a}" if words else ""
    digest = hashlib.sha256(encoded.encode(errors="replace")).hexdigest()[:12]
    return f"[{kind or 'encoded data'} left out: {len(encoded):,} characters, {digest}{inside}]"


def restored(text: str, before: str, left_out: dict[str, str]) -> str:
    """`before` is the shortened text that `text` revises."""
    if not left_out:
        return text
    text = re.sub("|".join(map(re.escape, left_out)), lambda name: left_out[name[0]], text)
    own = re.sub("|".join(map(re.escape, left_out)), "", before)
    if text.count(" left out: ") > own.count(" left out: ") and set(_NAME.findall(text)) - set(_NAME.findall(own)):
        raise InputError("The edit changes the name of data that was left out. Keep all of that name, or none of it.")
    return text
