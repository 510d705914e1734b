"""Outside text made harmless for a terminal: shown as typed, with control characters made visible."""

import re
from collections.abc import Callable

# C0 and C1 controls but tab and newline; line separators; marks that reorder text; lone surrogates.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400
# What GitHub Actions, Azure Pipelines and TeamCity obey in a job's output. A match ends with the character to spoil.
_CI_COMMAND = re.compile(
    r"(?:^|(?<=\r))[^\S\r\n]*:(?=:(?:error|warning|notice|debug|(?:end)?group|echo|\w+-[\w-]+)\b)"
    r"|##(?:vso|teamcity)?\[",
    re.MULTILINE | re.IGNORECASE,
)


def _picture(match: re.Match[str]) -> str:
    code = ord(match.group())
    if code < 0x20:
        return chr(_CONTROL_PICTURES + code)
    return "␡" if code == 0x7F else f"<U+{code:04X}>"


def visible(text: str) -> str:
    return _HIDDEN.sub(_picture, text.replace("\r\n", "\n"))


def inert(text: str, spelling: Callable[[str], str] = "\\{}".format) -> str:
    """With one character of each CI command spelled otherwise: by default as Markdown escapes it, `##\\[error]`.

    An invisible character would not do, since .NET passes over those when it compares texts."""
    return _CI_COMMAND.sub(lambda found: found[0][:-1] + spelling(found[0][-1]), text)


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(visible(text).split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
