"""The styles and glyphs of text. The colours are ANSI names, which each theme maps to its own."""

from collections.abc import Iterable

from rich.text import Text

from disputatio.tui.text import untrusted

MUTED = "bright_black"
FAINT = "bright_white"  # rules, in the colour of frames
ACCENT = "blue"
GOOD = "green"
WARN = "yellow"
BAD = "red"
LEAD = "cyan"
CRITIC = "magenta"
KEY = f"bold {ACCENT}"
# For a line of a diff: its sign, its background, and its changed words. Themes give these bright colours as tints.
SIDES = {
    "-": (BAD, "on bright_red", "bold on bright_yellow"),
    "+": (GOOD, "on bright_green", "bold on bright_blue"),
    " ": ("", "", ""),
}

# A status never rests on colour alone.
TONES = {
    "open": ("●", WARN),
    "pending": ("◐", ACCENT),
    "good": ("✓", GOOD),
    "bad": ("✗", BAD),
    "warn": ("!", WARN),
    "muted": ("–", MUTED),
}
RANKS = {"critical": f"bold {BAD}", "high": BAD, "medium": WARN}


def status(word: str, tone: str) -> Text:
    glyph, colour = TONES[tone]
    return untrusted.line(f"{glyph} {word}", colour)


def rank(word: str) -> Text:
    return untrusted.line(word, RANKS.get(word, MUTED))


def seat_style(seat: str) -> str:
    return LEAD if seat == "a" else CRITIC if seat.startswith("b") else ACCENT


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with `right` at its end. Where they do not both fit, `left` is cut."""
    line = left.copy()
    line.truncate(max(width - right.cell_len - 2, 1) if right else width, overflow="ellipsis")
    return Text.assemble(line, " " * (width - line.cell_len - right.cell_len), right, no_wrap=True, overflow="ellipsis")


def ruled(left: Text, right: Text, width: int) -> Text:
    """As `spread`, with a rule between the two."""
    line, tail = left.copy(), Text.assemble(" ", right) if right else right
    line.truncate(max(width - tail.cell_len - 2, 1), overflow="ellipsis")
    return Text.assemble(line, " ", ("─" * (width - line.cell_len - tail.cell_len - 1), FAINT), tail, no_wrap=True)


def flowed(pieces: Iterable[Text], width: int) -> list[Text]:
    """As many to a line as fit, and none broken."""
    lines: list[Text] = []
    for piece in pieces:
        if lines and lines[-1].cell_len + 3 + piece.cell_len <= width:
            lines[-1].append("   ").append(piece)
        else:
            lines.append(Text.assemble(piece))
            lines[-1].truncate(width, overflow="ellipsis")
    return lines


def labelled(labels: Iterable[tuple[float, str]], width: int) -> Text:
    """The labels of an axis, each around its place from 0 to 1. One that would touch the last is left out."""
    line = Text()
    for place, words in sorted(labels):
        label = untrusted.line(words, MUTED)
        start = max(min(round(place * (width - 1)) - (label.cell_len - 1) // 2, width - label.cell_len), 0)
        if label.cell_len <= width and (start > line.cell_len or not line):
            line.append(" " * (start - line.cell_len)).append(label)
    return line.append(" " * (width - line.cell_len))
