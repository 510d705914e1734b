"""Finds the function around a hunk by its indentation, which serves for most languages as people lay them out."""

import re
from collections.abc import Sequence

from disputatio.core.workspace.change_set import Hunk

MAX_LINES, MAX_CHARS = 60, 4_000  # that are added on either side of a hunk

_OPENS_A_FUNCTION = re.compile(
    r"(?!(?:\} )?(?:if|elif|else|for|foreach|while|switch|match|case|catch|except|with|return|raise|assert|try|using"
    r"|class|struct|when)\b)"
    r"(?:(?:[\w()]+ ){0,5}(?:defp?|fn|func?|function|sub|proc|it|test)\b"  # by its keyword
    r"|.*(?:=>|\bfunction\b.*\)) *[{(]$"  # as a value
    r"|[\w:<>\[\],.*&~?@ -]+\([^;]*$)"  # as in C and Java
)
_CONTINUES = re.compile(r"[)\]].*[{:]$|\)$|\{$|where\b|throws\b|(?:rescue|ensure)\b")  # a signature, or a body
_CLOSES = re.compile(r"[})]|end\b")
_IS_APART = ("#", "//", "/*", "*")  # comments, and directives at the margin

Line = tuple[int, str]  # its indentation, and its text without that


def _line(text: str) -> Line:
    code = text[:300].lstrip()
    return min(len(text), 300) - len(code), code.rstrip()


def _start(lines: Sequence[str], index: int, depth: int) -> int | None:
    """The first line of the outermost function that is near, looking up from `index` for lines less deep."""
    start = None
    for number in range(min(index, len(lines) - 1), max(index - MAX_LINES, -1), -1):
        indent, code = _line(lines[number])
        if code and indent < depth and not code.startswith(_IS_APART) and not _CONTINUES.match(code):
            depth, start = indent, number if _OPENS_A_FUNCTION.match(code) else start
        if not depth:
            break
    return start


def _end(lines: Sequence[str], start: int, index: int) -> int:
    """The line after the function's last."""
    depth, end = _line(lines[start])[0], index + 1
    for number in range(index + 1, min(index + 1 + MAX_LINES, len(lines))):
        indent, code = _line(lines[number])
        if code and (indent > depth or _CONTINUES.match(code)):
            end = number + 1
        elif code and not code.startswith(_IS_APART):
            return number + 1 if indent == depth and _CLOSES.match(code) else end
    return end


def _changes(hunk: Hunk) -> list[tuple[int, int]]:
    """For each changed line that has code: the last line of the head at or above it, and the depth to look under."""
    index, changes = hunk.new_start - 1 - bool(hunk.new_lines), []
    for text in hunk.text.split("\n")[1:-1]:
        index += text[0] in " +"
        if text[0] in "+-" and (line := _line(text[1:]))[1]:
            changes.append((index, line[0] + (text[0] == "+")))
    return changes


def _context(lines: Sequence[str]) -> list[str]:
    """As many as fit, from the first."""
    kept, size = [], 0
    for line in lines[:MAX_LINES]:
        if (size := size + len(line) + 2) > MAX_CHARS:
            break
        kept.append(f" {line}\n".replace("\r", "␍"))
    return kept


def with_functions(hunks: Sequence[Hunk], lines: Sequence[str]) -> list[Hunk]:
    """The hunks, with `above` and `below` filled in from the head's lines."""
    starts = [hunk.new_start - bool(hunk.new_lines) for hunk in hunks]
    widened, taken = [], 0
    for hunk, first, limit in zip(hunks, starts, [*starts[1:], len(lines)], strict=False):
        last, changes = first + hunk.new_lines, _changes(hunk)
        above, below = [], []
        if changes and (start := _start(lines, *changes[0])) is not None:
            while start > taken and lines[start - 1].lstrip().startswith(("@", "#[")):
                start -= 1
            above = _context(lines[max(start, taken) : first][::-1])[::-1]
        if changes and (start := _start(lines, *changes[-1])) is not None:
            below = _context(lines[last : min(_end(lines, start, changes[-1][0]), limit)])
        taken = last + len(below)
        widened.append(hunk.model_copy(update={"above": "".join(above), "below": "".join(below)}))
    return widened
